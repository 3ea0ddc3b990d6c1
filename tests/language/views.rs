//! `&x[..]` and `&mut x[..]`.

use tensor_expr::{Tensor, View, ViewMut, shape, tensor, tensor_expr};

use crate::support::grid;

#[test]
fn a_view_points_into_its_operand() {
    let x = tensor![[0, 1, 2], [10, 11, 12]];
    let row: View<'_, i32, shape![2]> = tensor_expr!(&x[1, 1:]);
    assert!(std::ptr::eq(row.as_slice().unwrap(), &x.as_slice()[4..]));
    let turned: View<'_, i32, shape![3, 2]> = tensor_expr!(&x.T);
    assert!(std::ptr::eq(&turned[[2, 1]], &x[[1, 2]]));
    let moved: View<'_, i32, shape![3, 1, 2]> = tensor_expr!(&permute(x[None, ::-1], [2, 0, 1]));
    assert_eq!(moved.to_vec(), [10, 0, 11, 1, 12, 2]);
}

#[test]
fn a_view_of_a_view_outlives_it() {
    fn last_column<'a>(x: View<'a, i32, shape![_, _]>) -> View<'a, i32, shape![_]> {
        let inner = tensor_expr!(&x[::-1]);
        let borrowed = &inner;
        tensor_expr!(&borrowed[:, -1])
    }
    assert_eq!(last_column(grid(2, 3).view()).to_vec(), [12, 2]);
}

#[test]
fn views_of_references_can_be_returned() {
    fn evens(x: &[u8]) -> View<'_, u8, shape![_]> {
        tensor_expr!(&x[::2])
    }
    fn top(x: &mut Tensor<i32, shape![_, _]>) -> ViewMut<'_, i32, shape![_]> {
        tensor_expr!(&mut x[0])
    }
    assert_eq!(evens(&[1, 2, 3]).to_vec(), [1, 3]);
    let mut x = grid(2, 2);
    top(&mut x)[[1]] = 7;
    assert_eq!(x.to_vec(), [0, 7, 10, 11]);
}

#[test]
fn a_mutable_view_writes_through_and_can_be_narrowed_again() {
    let mut x = grid(2, 3);
    let mut right = tensor_expr!(&mut x[:, 1:].T);
    let mut corner = tensor_expr!(&mut right[-1, ::-1]);
    tensor_expr!(corner = [-1, -2]);
    tensor_expr!(right[0] += right[1]);
    assert_eq!(x, tensor![[0, -1, -2], [10, 10, -1]]);
}

#[test]
fn a_tuple_may_hold_views_and_values() {
    let (x, mut y) = (grid(2, 2), [0, 0]);
    let (row, mut target, total) = tensor_expr!((&x[1], &mut y[::-1], sum(x)));
    tensor_expr!(target = row);
    assert_eq!((y, total.item()), ([11, 10], 22));
}

#[test]
fn a_view_may_be_empty_and_is_checked_like_any_subscript() {
    let (x, bad) = (grid(2, 3), 2);
    let empty = tensor_expr!(&x[5:, ::-1]);
    assert_eq!((empty.shape(), empty.as_slice()), ([0, 3], Some(&[][..])));
    assert_fails!({ &x[bad] } => Index, "index 2", "size 2");
}
