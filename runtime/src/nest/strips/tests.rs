use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::element::Primitive;
use crate::{Fixed, Tensor, tensor_expr};

thread_local! {
    /// While strips are asked for, the number of calls that have run in them.
    static CALLS: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Whether the test on this thread wants its formulas computed in strips.
pub fn are_asked_for() -> bool {
    CALLS.get().inspect(|calls| CALLS.set(Some(calls + 1))).is_some()
}

fn compare<T: Primitive>(text: &str, compute: impl Fn() -> Vec<T>) {
    let bits = || compute().into_iter().map(|value| value.cast_to::<f64>().to_bits()).collect::<Vec<_>>();
    let fused = bits();
    CALLS.set(Some(0));
    assert!(bits() == fused, "{text}: the bits differ");
    assert!(CALLS.take() > Some(0), "{text}: no strip ran");
}

macro_rules! same_bits {
    ($case:expr; $([$($program:tt)*])*) => {$(
        compare(&format!("{} for {:?}", stringify!($($program)*), $case), || tensor_expr!($($program)*).to_vec());
    )*};
}

/// Values whose sum rounds differently in nearly any other order.
fn rough<const RANK: usize>(index: [usize; RANK]) -> f32 {
    let hash =
        index.iter().fold(1_u32, |hash, &at| (hash ^ at as u32).wrapping_mul(0x9e37_79b1).rotate_left(13));
    hash as i32 as f32 / (1 << (20 + hash % 8)) as f32
}

const MATRICES: [[usize; 2]; 12] = [
    [1, 1],
    [3, 7],
    [70, 8],
    [5, 33],
    [131, 47],
    [700, 3],
    [9, 223],
    [6, 300],
    [203, 65],
    [2, 2100],
    [5, 4137],
    [1, 40_001],
];

#[test]
fn sums_of_rows_and_of_columns_keep_their_order() {
    for extents in MATRICES {
        let (x, y) = (Tensor::from_fn(extents, rough), Tensor::from_fn(extents, |[a, b]| rough([b, a])));
        same_bits!(extents;
            [sum(x, axis = 1)] [sum(x, axis = 0)] [sum(x, keepdims = true)] [sum(x[:, ::2], keepdims = true)]
            [mean(x as f64 / 3, axis = 1)] [var(x, axis = 1)] [std(x, axis = 0)] [sum(x.T * y.T, axis = 0)]
            [sum(x * y + x[::-1] * y[::-1] - x[:, ::-1], axis = 1)] [sum(x * y + x[::-1], axis = 0)]
            [max(x, axis = 1)] [min(x + y, axis = 0)] [sum(x as i32, axis = 1)] [any(x > 2000, axis = 1)]
        );
    }
}

#[test]
fn sums_with_lanes_and_static_columns_keep_their_order() {
    macro_rules! check {
        ($($lanes:literal)*) => {$(for [rows, cols] in [[1, 5], [3, 41], [70, 9], [2, 2500], [150, 2]] {
            let x = Tensor::from_fn((rows, cols, Fixed::<$lanes>), rough);
            same_bits!([rows, cols, $lanes];
                [sum(x, axis = 1)] [sum(x, axis = [0, 1])] [mean(x, axis = 2)] [sum(x, axis = 0)]
                [sum(x[:, 1:], axis = [0, 1])] [sum(x[:, ::2], keepdims = true)] [sum(x, axis = [1, 2])]
                [sum(x[:, 0], keepdims = true)] [max(x, axis = [0, 1])]
            );
        })*};
    }
    check!(2 3 4 7 40);
}

#[test]
fn taps_planes_and_contractions_keep_their_order() {
    for [count, rows, cols] in [[1, 4, 6], [3, 20, 70], [90, 5, 9], [2, 70, 300]] {
        let x = Tensor::from_fn([count, rows, cols], rough);
        let (taps, tiny) = (Tensor::from_fn((Fixed::<3>, Fixed::<3>), rough), (Fixed::<3>, Fixed::<3>));
        let stack = Tensor::from_fn((count * rows, tiny.0, tiny.1), rough);
        same_bits!([count, rows, cols];
            [sum(x[:, 1:, 1:], axis = 0)] [sum(x[:, 1:, 1:], axis = 1)] [sum(x[:, 1:, 1:], axis = [0, 2])]
            [sum(x[:, 1:, 1:], axis = [0, 1])] [sum(x[:, 1:, 1:], keepdims = true)]
            [sum(windows(windows(x[0], 3, axis = 0), 3, axis = 1) * taps, axis = [2, 3])] [stack @ taps] [stack @ stack]
            [sum((x[0, :, None] - x[-1]) ** 2, axis = -1)] [sum(abs(x[0].T[:, None] - x[-1].T), axis = -1)]
        );
    }
}

#[test]
fn a_permuted_tensor_may_have_one_element_along_any_axis() {
    for [a, b, c] in [[3, 100, 1], [1, 100, 3], [100, 1, 3], [1, 1, 100], [100, 100, 1]] {
        let (x, deep) = (Tensor::from_fn([a, b, c], rough), Tensor::from_fn([2, a, b + 1, c], rough));
        same_bits!([a, b, c];
            [sum(x.T, axis = 1)] [sum(permute(x, [2, 0, 1]), axis = 2)] [max(x.T, axis = [1, 2])]
            [sum(permute(deep[:, :, 1:], [3, 0, 1, 2]), axis = [2, 3])]
        );
    }
}

#[test]
fn a_deep_formula_has_shorter_strips() {
    for extents in [[3, 700], [90, 5]] {
        let x = Tensor::from_fn(extents, |index| f64::from(rough(index)) / 2047.0);
        same_bits!(extents;
            [1 + x * (2 + x * (3 + x * (4 + x * (5 + x * (6 + x * 7)))))]
            [sum(1 + x * (2 + x * (3 + x * (4 + x * (5 + x * (6 + x * 7))))), axis = 1)]
        );
    }
}

#[test]
fn a_row_of_any_ends_at_its_answer() {
    let (x, calls) = (Tensor::from_fn([20_000], |[at]| at), AtomicUsize::new(0));
    let is_sought = |at: usize| {
        calls.fetch_add(1, Ordering::Relaxed);
        at == 3000
    };
    compare("any", || vec![tensor_expr!(any(map(is_sought, x), keepdims = true))[[0]]]);
    assert!(calls.into_inner() < 10_000);
}

#[test]
fn maps_read_and_write_any_layout() {
    for [rows, cols] in [[1, 1], [3, 7], [700, 3], [5, 1030], [40, 70]] {
        let x = Tensor::from_fn([rows, cols], rough);
        let image = Tensor::from_fn((rows, cols, Fixed::<3>), |index| (rough(index) as i32) as u8);
        same_bits!([rows, cols];
            [x * x[::-1, ::-1] + x[:, :1] - x[0] / 3] [where(x > 0, floor(x), x as i16 % 7)] [x.T * 2]
            [(image[:, ::-1] - [1.5, 2.0, 3.0]) * x[:, :, None]] [stack([x + 1, x * 2], axis = -1)]
            [permute(image * 0.5, [2, 0, 1])] [image > 100] [map(f32::to_bits, x)]
        );
        compare("an update", || {
            let mut out = image.clone();
            tensor_expr!(out[:, ::2, 1] += out[:, ::2, 1] / 3 > x[:, ::2]; out = max(out, 9u8) * out);
            out.to_vec()
        });
    }
}
