//! Iterators and `Tensor::concat` on any strides.

use std::collections::VecDeque;

use tensor_expr::Tensor;

use crate::support::{Array, assert_same, for_each_shape, for_each_shape_within};

#[test]
fn each_element_is_met_once_from_either_end() {
    for_each_shape_within::<3>(12_000, |case, shape| {
        let want = case.array::<i32>(&shape, -99..=99);
        let mut x = want.placed::<3>(case);
        assert!(x.iter().eq(&want.data));
        let (mut left, mut elements) = (VecDeque::from(want.data.clone()), x.iter_mut());
        while !left.is_empty() {
            assert_eq!(elements.len(), left.len());
            let (element, wanted) = if case.one_in(2) {
                (elements.next(), left.pop_front())
            } else {
                (elements.next_back(), left.pop_back())
            };
            assert_eq!(element.as_deref(), wanted.as_ref());
            *element.unwrap() += 1000;
        }
        assert!(elements.next().is_none() && elements.next_back().is_none());
        x.assert_holds(&want.map(|element| element + 1000));
    });
}

#[test]
fn each_part_along_the_first_axis_is_met_once() {
    for_each_shape_within::<3>(12_000, |case, shape| {
        let want = case.array::<i16>(&shape, -99..=99);
        let mut x = want.placed::<3>(case);
        assert_eq!(x.outer_iter().len(), shape[0]);
        assert!(x.outer_iter().flatten().eq(&want.data));
        x.outer_iter_mut().rev().flatten().for_each(|element| *element *= 2);
        x.assert_holds(&want.map(|element| element * 2));
    });
}

#[test]
fn parts_are_joined_along_any_axis() {
    for_each_shape::<3>(|case, shape| {
        let (axis, mut other) = (case.below(3), shape);
        other[axis] = case.below(4);
        let (a, b) = (case.array::<u8>(&shape, 0..=99), case.array::<u8>(&other, 0..=99));
        let (x, y) = (a.placed::<3>(case), b.placed::<3>(case));
        assert_same(
            Tensor::concat(&[y.view(), x.view(), y.view()], axis).unwrap(),
            &Array::concat(&[&b, &a, &b], axis),
        );
    });
}
