//! What programs allocate. The allocator counts for each thread, so the tests keep to one: the programs are
//! `#![serial]`, or too small for the pool.

mod counting;

use counting::{LIMIT, Usage, usage};
use tensor_expr::{Batch, ErrorKind, Fixed, Tensor, shape, tensor, tensor_expr, try_tensor_expr};

/// Room for a few blocks. Every temporary that a test rules out is several times larger.
const BLOCKS: usize = 256 << 10;

/// Checks that a program never holds more than its result, of that many bytes, and a few blocks.
macro_rules! assert_needs {
    ($result:expr, { $($program:tt)* }) => {{
        let Usage { live, peak, .. } = usage(|| tensor_expr!(#![serial] $($program)*));
        let result: usize = $result;
        assert!((result..result + BLOCKS).contains(&(peak as usize)), "{peak} bytes to give {result}");
        assert_eq!(live, 0, "leaked bytes");
    }};
}

const SIDE: usize = 512;
/// The size of [`matrix`].
const MATRIX: usize = SIDE * SIDE * 4;

fn matrix() -> Tensor<f32, shape![_, _]> {
    Tensor::full([SIDE, SIDE], 0.5)
}

#[test]
fn small_static_arithmetic_never_allocates() {
    let (mut p, v, dt, m) = ([1.0_f32; 3], [2.0_f32; 3], 0.5, tensor![[1.0_f32, 2.0], [3.0, 4.0]]);
    assert_eq!(usage(|| tensor_expr!(p += v * dt)).calls, 0);
    assert_eq!(usage(|| tensor_expr!(p = p[::-1] / sqrt(sum(p * p)))).calls, 0);
    assert_eq!(usage(|| tensor_expr!(exp(m.T) @ m + 1)).calls, 0);
}

#[test]
fn up_to_64_bytes_of_elements_need_no_heap() {
    assert_eq!(usage(|| Tensor::full([16], 1_u32).clone()).calls, 0);
    assert_eq!(usage(|| Tensor::full([17], 1_u32)).calls, 1);
}

#[test]
fn views_allocate_nothing() {
    let mut x = matrix();
    assert_eq!(usage(|| tensor_expr!(&x[::-2, 3:].T).len()).calls, 0);
    assert_eq!(usage(|| tensor_expr!(&mut x[5]).len()).calls, 0);
}

#[test]
fn an_elementwise_program_allocates_only_its_result() {
    let (a, b, img) = (matrix(), matrix(), Tensor::full((SIDE, SIDE, Fixed::<3>), 9_u8));
    assert_eq!(usage(|| tensor_expr!(#![serial] a * b + a)).calls, 1);
    assert_needs!(MATRIX, { let t = a * b.T; let u = t + a[::-1]; where(u > 0, u * t, b[0]) });
    assert_needs!(MATRIX, { b / (1 + exp(a * 2)) * cos(a[0]) });
    assert_needs!(3 * MATRIX, { permute((img[:, ::-1] - [1.0, 2.0, 3.0]) / 2, [2, 0, 1]) });
}

#[test]
fn a_write_allocates_nothing_unless_it_overlaps_or_can_fail_midway() {
    let (a, mut t, mut img, k) = (matrix(), matrix(), Tensor::full([SIDE, SIDE, 3], 9), 7);
    assert_eq!(usage(|| tensor_expr!(#![serial] t = a * a + t)).calls, 0);
    assert_needs!(0, { t[::-1] += tanh(a.T) });
    assert_needs!(0, {
        let step = a * 0.1;
        t -= step * step
    });
    assert_needs!(0, { t[:256] = t[256:] * 2 });
    assert_needs!(0, { img[..., 0] = img[..., 1] + img[..., 2] });
    assert_needs!(0, { img %= k });
}

#[test]
fn an_overlapping_write_needs_one_copy_of_the_selection() {
    let mut t = matrix();
    assert_needs!(MATRIX, { t = t.T * t + t[::-1] });
}

#[test]
fn gathers_make_no_full_size_temporary() {
    let (lut, img, table) = ([0.5_f32; 256], Tensor::full([SIDE, SIDE], 9_u8), matrix());
    let (ids, pos) = (vec![3_i64; SIDE], matrix());
    assert_needs!(MATRIX, { lut[img] * 2 });
    assert_needs!(MATRIX, { table[ids] + pos });
    assert_needs!(MATRIX, { table[ids, wrapped(ids + 1)] });
    assert_needs!(MATRIX, { at(table, img, clamped(img + 1)) });
}

#[test]
fn a_medium_sum_of_a_selection_keeps_only_its_mask_on_the_heap() {
    let (len, mut total) = (160_000, 0.0);
    let x = Tensor::from_fn([len], |[at]| (at % 4) as f32 - 2.0);
    let Usage { peak, .. } = usage(|| total = tensor_expr!(#![serial] sum(x[x < 0.0])).item());
    assert_eq!(total, -120_000.0);
    assert!((len..len + len / 8).contains(&(peak as usize)), "{peak} bytes");
}

#[test]
fn scatters_and_blends_make_no_list_of_positions() {
    let (mut t, mut counts, img) = (matrix(), [0_u32; 256], Tensor::full([SIDE, SIDE], 9_u8));
    assert_needs!(0, { t[t > 0] = 1 });
    assert_needs!(0, { counts[idiv(img, 2)] += 1 });
}

#[test]
fn reductions_never_build_the_broadcast_product() {
    let (x, c, i) = (Tensor::full([SIDE, 32], 1.0_f32), Tensor::full([64, 32], 2.0_f32), vec![1; SIDE]);
    assert_needs!(SIDE * 64 * 4, { sum((x[:, None] - c) ** 2, axis = -1) });
    assert_needs!(32 * 32 * 4, { (x[i].unsqueeze(-1) * x[:, None]).sum(dim = 0) });
}

#[test]
fn row_wise_programs_need_only_a_tile() {
    let (x, mut t) = (matrix(), matrix());
    assert_needs!(MATRIX, { softmax(x, axis = -1) });
    assert_needs!(MATRIX, { let e = exp(x - max(x, axis = 1)[:, None]); e / sum(e, axis = 1)[:, None] });
    assert_needs!(0, { t = (t - mean(t, axis = 1, keepdims = true)) / std(t, axis = 1, keepdims = true) });
    assert_needs!(0, { var(x) + argmax(x) });
}

#[test]
fn functions_that_only_reindex_copy_nothing() {
    let (x, mut t) = (matrix(), matrix());
    assert_needs!(0, { t = roll(x, 1, axis = 0) + roll(x, -1, axis = 1) - 2 * x });
    assert_needs!(0, { t = pad(x, [1, 1], axis = 1, mode = "edge")[:, 2:] + x });
    assert_needs!(0, { t = concat([x[9:], x[:9]], axis = 0) * 2 });
    assert_needs!(0, { sum(windows(reshape(x, [-1]), 3, axis = 0)) + sum(broadcast_to(x[0], [SIDE, SIDE])) });
    assert_needs!(0, { x.T @ x[0] });
}

#[test]
fn a_batch_of_views_lands_in_a_dense_buffer_without_a_copy() {
    let (x, mut out) = (Tensor::full([2, SIDE, SIDE], 1_u8), Tensor::<f32, _>::zeros([2, SIDE, SIDE]));
    let (samples, mut targets) = (Batch::from_outer(&x), Batch::from_outer_mut(&mut out));
    assert_needs!(0, { targets = samples[:, ::-1] * 0.5 });
    assert_needs!(0, { &samples[1:] });
}

#[test]
fn errors_and_panics_leak_nothing() {
    let x = Tensor::from_fn([100, 100], |[i, j]| (9999 - 100 * i - j) as i32);
    assert_eq!(usage(|| try_tensor_expr!(#![serial] idiv(sort(x, axis = 1), x)).unwrap_err()).live, 0);
    // Unlike `panic!`, this prints nothing, which would allocate in the test harness.
    let refuse = |x: i32| if x == 0 { std::panic::resume_unwind(Box::new(())) } else { x };
    let work = || tensor_expr!(#![serial] map(refuse, x) + sort(x, axis = 1));
    assert_eq!(usage(|| std::panic::catch_unwind(work).unwrap_err()).live, 0);
}

/// Runs `work` with only that many bytes to allocate.
fn within<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    usage(|| ());
    LIMIT.set(bytes as isize);
    let result = work();
    LIMIT.set(isize::MAX);
    result
}

#[test]
fn a_chain_of_stored_values_holds_two_at_a_time() {
    let x = matrix();
    let chain = usage(|| {
        tensor_expr! {
            #![serial]
            let a = sort(x, axis = 1);
            let b = cumsum(a + a.T, axis = 0);
            let c = cumsum(b + b.T, axis = 0);
            let d = cumsum(c + c.T, axis = 0);
            let e = cumsum(d + d.T, axis = 0);
            let f = cumsum(e + e.T, axis = 0);
            max(f + f.T)
        }
    });
    assert!((chain.peak as usize) < 3 * MATRIX + BLOCKS, "{} bytes", chain.peak);
}

#[test]
fn a_reduction_of_a_reduction_stores_neither_operand() {
    let points = Tensor::full([SIDE, 3], 0.5_f32);
    assert_needs!(0, { sum(min(sum((points[:, None] - points) ** 2, axis = -1), axis = 1)) });
    assert_needs!(0, { max(sum((points[:, None] - points) ** 2, axis = -1)) });
}

#[test]
fn a_write_to_a_batch_keeps_nothing_for_each_sample() {
    let mut x: Batch<_> = (0..20_000).map(|at| tensor![at, 1, 2, 3]).collect();
    assert_needs!(0, { x = x[::-1] });
    assert_needs!(0, { x[[0, 2]] += 1 });
    assert_eq!(x[7].as_slice(), [4, 2, 2, 7]);
}

#[test]
fn a_batch_reports_refused_memory() {
    let many: Batch<_> = (0..20_000).map(|at| Tensor::full([2 + at % 5], 1)).collect();
    let large = Batch::from(vec![matrix()]);
    let errors = [
        within(BLOCKS, || try_tensor_expr!(#![serial] many * 2).unwrap_err()),
        within(BLOCKS, || try_tensor_expr!(#![serial] &many[1:]).unwrap_err()),
        within(2 * MATRIX + BLOCKS, || large.permute(&[0; 3]).unwrap_err()),
    ];
    assert_eq!(errors.map(|error| error.kind()), [ErrorKind::TooLarge; 3]);
}

#[test]
fn a_statement_that_is_refused_memory_writes_nothing() {
    let before = Tensor::from_fn([SIDE, SIDE], |[i, j]| (i * SIDE + j) as f32);
    for bytes in [1 << 10, 100 << 10, MATRIX / 2] {
        let mut x = before.clone();
        let error = within(bytes, || try_tensor_expr!(#![serial] x = exp(x.T) + x[::-1]).unwrap_err());
        assert!(error.kind() == ErrorKind::TooLarge && x == before, "with {bytes} bytes");
    }
}
