//! Sizes and indices near overflow, and small stacks.

use tensor_expr::{Batch, ErrorKind, Fixed, Tensor, View, shape, tensor_expr};

use crate::support::{assert_error, grid, panic_message};

/// More elements than any allocator gives, though their bytes can be counted.
const HUGE: usize = 1 << (usize::BITS - 4);

#[test]
fn a_size_that_overflows_is_too_large() {
    let (x, most) = (grid(2, 2), isize::MAX);
    let (tall, wide) = ([HUGE, 1], [1, HUGE]);
    let [tall, wide] = [tall, wide].map(|shape| View::from_strided(shape, [0, 0], 0, &[1_u8]).unwrap());
    assert_fails!({ tall + wide } => TooLarge);
    assert_fails!({ tall @ wide } => TooLarge);
    assert_fails!({ zeros::<u8>([HUGE, 16]) } => TooLarge);
    assert_fails!({ zeros::<f64>([HUGE, 4]) } => TooLarge);
    assert_fails!({ arange(usize::MAX) } => TooLarge);
    assert_fails!({ pad(x, [most, most], axis = 0) } => TooLarge);
    assert_fails!({ windows(wide, idiv(HUGE, 2), axis = 1) } => TooLarge);
    assert_error(Tensor::from_vec([HUGE, 16], vec![0_u8; 0]), ErrorKind::TooLarge, &[]);
    assert_error(View::from_strided([HUGE, HUGE], [0, 0], 0, &[0]), ErrorKind::TooLarge, &[]);
}

#[test]
fn memory_that_the_allocator_refuses_is_an_error_or_a_panic_and_never_an_abort() {
    let (endless, mut t) = (View::from_strided([HUGE], [0], 0, &[1_u8]).unwrap(), [7_u8]);
    assert_fails!({ endless + endless } => TooLarge);
    assert_fails!({ t = sort(endless, axis = 0)[0] } => TooLarge);
    assert_fails!({ t = endless[endless > 0][0] } => TooLarge);
    assert_eq!(t, [7]);
    assert_error(Batch::from(vec![endless]).stack(), ErrorKind::TooLarge, &[]);
    assert!(panic_message(|| Tensor::<u8, _>::zeros([HUGE])).contains("cannot allocate"));
    assert!(panic_message(|| endless.to_vec()).contains("cannot allocate"));
}

#[test]
fn no_sample_is_written_when_a_later_one_cannot_have_its_memory() {
    let x: Batch<_> =
        [2, HUGE].map(|len| View::from_strided([len], [0], 0, &[1_u8]).unwrap()).into_iter().collect();
    let mut t = Batch::from(vec![Tensor::scalar(7_u8); 2]);
    assert_fails!({ t = sort(x, axis = 0)[0] } => TooLarge, "sample 1");
    assert_eq!(t.stack().unwrap().to_vec(), [7, 7]);
}

#[test]
fn a_small_part_of_a_huge_value_costs_only_that_part() {
    assert_gives!({ (arange(HUGE) * 2)[-2:] } => i64[_], [2 * HUGE as i64 - 4, 2 * HUGE as i64 - 2]);
    assert_shape!({ zeros::<u8>([HUGE, 0]).T + 1u8 } => u8[0, _], [0, HUGE]);
}

#[test]
fn extreme_indices_are_ordinary_bad_ones() {
    let (x, lowest, highest) = (vec![1, 2, 3], [i64::MIN], [u64::MAX]);
    assert_fails!({ x[lowest] } => Index, "index -9223372036854775808 ");
    assert_fails!({ x[highest] } => Index, "index 18446744073709551615 ");
    assert_fails!({ x[(i64::MIN)] } => Index, "index -9223372036854775808 ");
    assert_fails!({ x[[0, u64::MAX]] } => Index, "index 18446744073709551615 ");
    assert_fails!({ x[..=(usize::MAX)] } => Index);
    assert_gives!({ x[wrapped(lowest)] * 10 + x[clamped(lowest)] } => i32[1], [21]);
    assert_gives!({ let mut y = x; y[dropped(lowest)] = 0; y[dropped(highest)] = 0; y } => i32[_], [1, 2, 3]);
}

#[test]
fn extreme_slices_and_shifts_do_not_overflow() {
    let (x, low, high) = (grid(3, 2), i64::MIN, u64::MAX);
    assert_gives!({ x[low:high:high, high:low:low] } => i32[_, _], [[1]]);
    assert_gives!({ roll(x[:, 0], low, axis = 0) } => i32[_], [20, 0, 10]);
    assert_gives!({ windows(x[:, 0], 2, axis = 0, step = i64::MAX) } => i32[_, 2], [[0, 10]]);
}

#[test]
fn a_large_static_tensor_works_on_a_small_stack() {
    let work = || {
        let mut x: Tensor<u8, shape![3, 2048, 2048]> =
            Tensor::zeros((Fixed::<3>, Fixed::<2048>, Fixed::<2048>));
        tensor_expr!(x[2, -1, -1] = 5);
        let y: Tensor<u8, shape![3, 2048, 2048]> = tensor_expr!(#![serial] let mut y = x; y[2] += x[2]; y);
        y.clone()[[2, 2047, 2047]]
    };
    assert_eq!(std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap(), 10);
}

#[test]
fn a_few_elements_of_a_vast_lazy_value_can_be_selected() {
    let (x, n) = (vec![1.0_f64, 2.0, 3.0], 1_usize << 62);
    assert_gives!({ arange(n)[-1] } => i64[], (1 << 62) - 1);
    assert_gives!({ linspace::<f64>(0, 1, n)[-1] } => f64[], 1.0);
    assert_gives!({ pad(x, [n, 0], mode = "wrap")[:3] } => f64[_], [3.0, 1.0, 2.0]);
    assert_gives!({ pad(x, [0, n], mode = "reflect")[-3:] } => f64[_], [1.0, 2.0, 3.0]);
    assert_gives!({ pad(x[::2], [n, 0])[::n] } => f64[_], [0.0, 1.0]);
}

#[test]
fn a_target_far_inside_a_join_is_read_before_it_is_written() {
    for power in 1..=62 {
        let (mut y, n) = (vec![1, 2, 3], 1_usize << power);
        tensor_expr!(y[:2] = pad(y, [n, 0])[::n][:2]);
        assert_eq!(y, [0, 1, 3], "2^{power}");
        tensor_expr!(y[1:] = pad(y[::-2], [n, 0])[::n] + y[2]);
        assert_eq!(y, [0, 3, 6], "2^{power}");
    }
}

#[test]
fn too_many_empty_samples_panic_and_do_not_abort() {
    let empty = Tensor::<u8, _>::zeros([1 << 50, 0]);
    assert!(panic_message(|| tensor_expr::Batch::from_outer(&empty)).contains("1125899906842624 samples"));
}
