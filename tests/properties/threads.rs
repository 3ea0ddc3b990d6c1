//! What threads must not change, and what they must not touch.

use std::sync::Barrier;

use rayon::prelude::*;
use tensor_expr::{Batch, Tensor, ViewMut, tensor_expr};

use crate::support::{Case, on_threads};

fn assert_bits_ignore_the_thread_count(work: impl Fn() -> Vec<f32> + Sync) {
    let bits = |threads| on_threads(threads, &work).into_iter().map(f32::to_bits).collect::<Vec<_>>();
    let alone = bits(1);
    for threads in [2, 5] {
        assert!(bits(threads) == alone, "the bits differ on {threads} threads");
    }
}

#[test]
fn sums_have_the_same_bits_on_any_number_of_threads() {
    let mut case = Case::new(0);
    let data = case.reals(&[720_000]);
    for shape in [[600, 1200], [240_000, 3], [2, 360_000]] {
        let x = data.reshape(&shape).dense::<2>();
        assert_bits_ignore_the_thread_count(|| {
            let (all, cols, rows) = tensor_expr!((sum(x), sum(x, axis = 0), mean(x, axis = 1)));
            [all.into_vec(), cols.into_vec(), rows.into_vec()].concat()
        });
    }
}

#[test]
fn a_serial_call_has_the_bits_of_a_parallel_one() {
    let x = Case::new(0).reals(&[500, 1100]).dense::<2>();
    let parallel = on_threads(4, || tensor_expr!(var(x, axis = 0) + sum(x.T[::-1])));
    assert_eq!(tensor_expr!(#![serial] var(x, axis = 0) + sum(x.T[::-1])), parallel);
}

#[test]
fn math_and_row_totals_have_the_same_bits_on_any_number_of_threads() {
    let x = Case::new(0).reals(&[331, 457]).dense::<2>();
    assert_bits_ignore_the_thread_count(|| tensor_expr!(tanh(x) * x).into_vec());
    assert_bits_ignore_the_thread_count(|| tensor_expr!(softmax(x, axis = 1)).into_vec());
}

#[test]
fn a_large_product_is_exact_on_any_number_of_threads() {
    let (m, k, n) = (131, 130, 129);
    let a = Tensor::from_fn([m, k], |[i, p]| (i + p) as f32);
    let b = Tensor::from_fn([k, n], |[p, j]| if p % 2 == 0 { j as f32 } else { 1.0 });
    let want = Tensor::from_fn([m, n], |[i, j]| ((65 * i + 64 * 65) * j + 65 * i + 65 * 65) as f32);
    for threads in [1, 2, 5, 200] {
        assert_eq!(on_threads(threads, || tensor_expr!(a @ b)), want, "{threads} threads");
    }
}

#[test]
fn calls_nest_inside_the_callers_own_parallel_loop() {
    let x = Tensor::full([700, 800], 1_i64);
    let totals: Vec<_> =
        on_threads(3, || (0..4).into_par_iter().map(|k| tensor_expr!(sum(x * k)).item()).collect());
    assert_eq!(totals, [0, 560_000, 1_120_000, 1_680_000]);
}

/// A loop that read and wrote back the gaps of its target would undo some of its siblings' updates.
#[test]
fn sibling_views_of_interleaved_channels_lose_no_update() {
    const PASSES: u8 = 40;
    for channels in [2, 3, 4] {
        let mut data = vec![0_u8; 3000 * channels];
        let mut planes =
            ViewMut::from_strided([channels, 3000], [1, channels as isize], 0, &mut data).unwrap();
        let start = &Barrier::new(channels);
        std::thread::scope(|scope| {
            for (gain, mut plane) in (1_u8..).zip(Batch::from_outer_mut(&mut planes)) {
                scope.spawn(move || {
                    start.wait();
                    for _ in 0..PASSES / 2 {
                        tensor_expr!(plane += gain; plane[::-1] = plane + (gain as u8));
                    }
                });
            }
        });
        assert_eq!(data, (1..=channels as u8).map(|gain| gain * PASSES).collect::<Vec<_>>().repeat(3000));
    }
}

#[test]
fn a_float_sum_under_a_scatter_of_integers_keeps_its_bits() {
    let terms = Tensor::from_fn([20, 30_011], |[i, j]| ((i * 7919 + j) % 1009) as f32 / 500.0);
    let ids: Vec<usize> = (0..30_011).map(|i| i % 50).collect();
    let counted = || {
        let mut totals = [0_i64; 50];
        tensor_expr!(totals[ids] += (sum(exp(terms), axis = 0) * 1e7) as i64);
        totals
    };
    assert_eq!(on_threads(3, counted), on_threads(1, counted));
}
