//! Tuples as targets, Rust's own indexing, Python's floats, `Fixed::<N>`, and views through functions.

use std::cell::Cell;

use tensor_expr::{Batch, Tensor, View, ViewMut, shape, tensor, tensor_expr, try_tensor_expr};

use crate::support::grid;

#[test]
fn a_tuple_reads_everything_before_it_writes() {
    let (mut x, mut y, mut at) = (vec![1, 2, 3], vec![4, 5, 6], [0_i32, 1]);
    tensor_expr!((x[0], x[1]) = (x[1], x[0]));
    assert_eq!(x, [2, 1, 3]);
    tensor_expr!((x, y) = (y, x + y));
    assert_eq!((&x[..], &y[..]), (&[4, 5, 6][..], &[6, 6, 9][..]));
    tensor_expr!((at, x[at], y[x > 4], x[0]) = (2, [-1, -2], 0, 7));
    assert_eq!((at, &x[..], &y[..]), ([2, 2], &[7, -2, 6][..], &[6, 0, 0][..]));
}

#[test]
fn a_tuple_with_a_fault_writes_nothing() {
    let (mut x, mut y, bad, zero) = (vec![1, 2], vec![3, 4], [0, 5], [0, 1]);
    assert_fails!({ (x, y[bad]) = (0, 9) } => Index, "index 5");
    assert_fails!({ (x, y[:1]) = (y, x) } => Shape);
    assert_fails!({ (x, y) = (y, idiv(x, zero)) } => DivideByZero);
    assert_fails!({ (x, y) = (y, { i64::MAX }) } => Overflow);
    assert_eq!((x, y), (vec![1, 2], vec![3, 4]));

    let (mut a, mut b) =
        (Batch::from(vec![grid(1, 2), grid(1, 2)]), Batch::from(vec![grid(2, 2), grid(1, 2)]));
    assert_fails!({ (a, b[1]) = (7, 8) } => Index, "sample 1");
    assert_eq!((&a[0], &b[0]), (&grid(1, 2), &grid(2, 2)));
    tensor_expr!((a, b[0]) = (b[-1:] + 1, a[0, ::-1]));
    assert_eq!((a[0].to_vec(), b[0].to_vec()), (vec![11, 12], vec![1, 0, 10, 11]));
}

#[test]
fn default_floats_in_a_tuple_take_the_width_of_their_targets() {
    let (mut x, mut y) = ([0.0_f64; 2], [0.0_f32; 2]);
    tensor_expr!((y, x) = (arange(2) * 0.1, arange(2) * 0.1));
    assert_eq!((x, y), ([0.0, 0.1], [0.0, 0.1]));
}

struct Layer {
    w: Vec<f32>,
    g: Vec<f32>,
    inner: Vec<(Vec<f32>, f32)>,
}

fn layers() -> Vec<Layer> {
    [1.0, 2.0].map(|k| Layer { w: vec![k, 2.0 * k], g: vec![k; 2], inner: vec![(vec![k; 2], 3.0)] }).into()
}

#[test]
fn brackets_before_a_field_are_rusts() {
    let (mut l, i, r) = (layers(), 1, 0.5);
    assert_gives!({ l[i].w[::-1] * l[i - 1].inner[0].1 } => f32[_], [12.0, 6.0]);
    tensor_expr!(l[i].w -= r * l[i].g);
    tensor_expr!(l[0].w = l[0].w[::-1] + l[0].w * l[0].g);
    tensor_expr!(l[i].inner[0].0 += l[i].w * l[i].inner[0].1);
    assert_eq!([&l[0].w[..], &l[1].w, &l[1].inner[0].0], [[3.0, 3.0], [1.0, 3.0], [5.0, 11.0]]);
    tensor_expr!(let old = l[0].w * 2; l[i].w = 0; l[i].g = old + l[i].w; (l[0].g, l[i].g) = (l[i].g, l[0].g));
    assert_eq!([&l[0].g[..], &l[1].g], [[6.0, 6.0], [1.0, 1.0]]);
    tensor_expr!(&mut l[i].w[1:])[[0]] = 4.0;
    assert_eq!(tensor_expr!(&l[i].w[::-1]).to_vec(), [4.0, 0.0]);
}

#[test]
fn equal_brackets_in_a_statement_are_evaluated_once() {
    let (mut l, count) = (layers(), Cell::new(0));
    let next = || count.replace(count.get() + 1);
    tensor_expr!(l[next()].w += l[next()].g + l[next()].w);
    assert_gives!({ l[next()].w + l[next()].g } => f32[_], [4.0, 6.0]);
    assert_eq!((count.get(), &l[0].w[..]), (2, &[3.0, 5.0][..]));
}

#[test]
fn an_index_from_another_macro_is_another_place() {
    macro_rules! with_first {
        ($l:ident, $other:ident) => {{
            let i = 0;
            tensor_expr!($l[i].w + $l[$other].w)
        }};
    }
    let (l, i) = (layers(), 1);
    assert_eq!(with_first!(l, i).to_vec(), [3.0, 6.0]);
}

#[test]
fn pythons_floats_are_numbers() {
    let x = tensor![2.0_f64];
    assert_gives!({ x * .5 + .25e1 - -.125 } => f64[1], [3.625]);
    assert_gives!({ [1.e-5, 1.e - 5, 1. e-5, 2.E+2, 3.e2, . 05] + x * 0 } => f64[6], [1e-5, 1e-5, 1e-5, 200.0, 300.0, 0.05]);
    assert_gives!({ 1.e-1f32 + 0.exp() } => f32[], 1.1_f32);
    assert_gives!({ x ** .5 == sqrt(2) } => bool[1], [true]);
}

#[test]
fn a_const_can_be_a_static_extent() {
    const TWO: usize = 2;
    const ONE: usize = 1;
    fn frames<const N: usize>(x: &[i32]) -> Tensor<i32, shape![_, N]> {
        tensor_expr!(windows(x, Fixed::<N>) + zeros::<i32>([Fixed::<N>]))
    }
    let x = vec![1, 2, 3, 4];
    assert_eq!(frames::<3>(&x).to_vec(), [1, 2, 3, 2, 3, 4]);
    assert_gives!({ reshape(x, [-1, Fixed::<TWO>]) + arange(Fixed::<ONE>) } => i64[_, 2], [[1, 2], [3, 4]]);
    assert_gives!({ linspace::<f32>(0, 1, Fixed::<{ TWO + 1 }>) * Fixed::<2> } => f32[3], [0.0, 1.0, 2.0]);
    assert_gives!({ eye::<u8>(Fixed::<TWO>) + bincount(x - 1 & 1, Fixed::<TWO>) } => u64[2, 2], [[3, 2], [2, 3]]);
}

#[test]
fn functions_that_only_reindex_give_views() {
    let (x, n) = (grid(2, 3), 3);
    let view: View<i32, shape![_, 2]> = tensor_expr!(&reshape(x, [n, 2])[::-1]);
    assert_eq!(view.to_vec(), [11, 12, 2, 10, 0, 1]);
    assert_eq!(tensor_expr!(&flip(squeeze(unsqueeze(x, 1), 1), axis = -1)).to_vec(), [2, 1, 0, 12, 11, 10]);
    assert_eq!(tensor_expr!(&diagonal(x[:, 1:])).to_vec(), [1, 12]);
    assert_eq!(tensor_expr!(&broadcast_to(x[0, :2], [2, 2])).to_vec(), [0, 1, 0, 1]);
    let frames = tensor_expr!(&x[1].windows(2));
    assert_eq!(frames.to_vec(), [10, 11, 11, 12]);
    assert!(std::ptr::eq(&frames[[1, 0]], &x[[1, 1]]));
    assert_fails!({ &reshape(x.T, [-1]) } => Shape, "no view has shape [6] over shape [3, 2]");
    assert_fails!({ &reshape(x, [4, -1])[3] } => Shape, "cannot reshape");
    assert_fails!({ &broadcast_to(x, [n, n]) } => Shape, "does not broadcast");
}

#[test]
fn distinct_elements_can_be_viewed_mutably() {
    let mut x = grid(2, 3);
    let mut view: ViewMut<i32, shape![_]> = tensor_expr!(&mut flip(reshape(x, [shape(x)[0] * 3])));
    tensor_expr!(view[:2] = -1);
    let mut view = tensor_expr!(&mut diagonal(unsqueeze(x, 0)).squeeze(0));
    view[[0]] = 5;
    assert_eq!(x.to_vec(), [5, 1, 2, 10, -1, -1]);
    assert!(try_tensor_expr!(&mut reshape(x[:, :2], [4])).is_err());
}

#[test]
fn the_diagonal_is_a_target() {
    let mut x = grid(3, 3);
    tensor_expr!(diagonal(x) += x[0] + diagonal(x)[::-1]);
    tensor_expr!(diagonal(x[1:])[[1]] = 0);
    assert_eq!(x.to_vec(), [22, 1, 2, 10, 23, 12, 20, 0, 24]);
}

#[test]
fn a_target_that_would_have_to_grow_says_so() {
    let (mut cache, new) = (grid(2, 3), grid(1, 3));
    assert_fails!({ cache = concat([cache, new]) } => Shape, "[3, 3]", "[2, 3]", "never resized");
    assert_fails!({ new[..=usize::MAX] } => Index, "out of bounds for axis 0 with size 1");
}
