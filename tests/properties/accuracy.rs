//! The rounding error of sums grows with the logarithm of their length, along any axis.

use tensor_expr::{Tensor, View, tensor_expr};

use crate::support::{Array, assert_close};

/// Sequential `f32` sums of this many tenths are off by about 1%, and sums of 64 runs by about 0.01%.
const LEN: usize = 1 << 20;
const TOLERANCE: f64 = 2e-6;

fn tenths(shape: &[usize], count: usize) -> Array<f64> {
    Array::scalar(0.1_f32 as f64 * count as f64).broadcast(shape)
}

#[test]
fn the_mean_of_more_ones_than_f32_can_count_is_one() {
    let ones = vec![1.0_f32; 1 << 25];
    assert_eq!(tensor_expr!(mean(ones)).item(), 1.0);
}

#[test]
fn long_sums_are_accurate_along_inner_and_outer_axes() {
    let data = vec![0.1_f32; 3 * LEN];
    let (tall, wide) =
        (View::from_slice([LEN, 3], &data).unwrap(), View::from_slice([3, LEN], &data).unwrap());
    assert_close(tensor_expr!(sum(tall, axis = 0)), &tenths(&[3], LEN), TOLERANCE);
    assert_close(tensor_expr!(sum(wide, axis = 1)), &tenths(&[3], LEN), TOLERANCE);
    assert_close(tensor_expr!(sum(tall[::-1, :2])), &tenths(&[], 2 * LEN), TOLERANCE);

    let rows = View::from_slice([LEN / 16, 48], &data).unwrap();
    assert_close(tensor_expr!(sum(rows, axis = 0)), &tenths(&[48], LEN / 16), TOLERANCE);
    assert_close(tensor_expr!(sum(rows[:, :40])), &tenths(&[], LEN / 16 * 40), TOLERANCE);
    let cube = View::from_slice([LEN / 8, 3, 8], &data).unwrap();
    assert_close(tensor_expr!(sum(cube, axis = [0, 2])), &tenths(&[3], LEN), TOLERANCE);
}

#[test]
fn a_long_sum_of_a_broadcast_value_is_accurate() {
    let row = Tensor::full([2], 0.1_f32);
    assert_close(tensor_expr!(sum(broadcast_to(row, [LEN, 2]), axis = 0)), &tenths(&[2], LEN), TOLERANCE);
}

#[test]
fn the_deviation_of_a_long_offset_column_is_accurate() {
    let x = Tensor::from_fn([LEN / 4, 2], |[i, _]| if i % 2 == 0 { 9999.0_f32 } else { 10001.0 });
    assert_close(tensor_expr!(std(x, axis = 0)), &Array::new(&[2], vec![1.0; 2]), 1e-5);
}
