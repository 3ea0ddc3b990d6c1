//! Decodes a detector's boxes from anchors, measures the overlap of every pair, and keeps the best.

mod support;

use std::f32::consts::LN_2;

use support::assert_close;
use tensor_expr::{Tensor, shape, tensor, tensor_expr};

/// Left, top, right, bottom.
type Boxes = Tensor<f32, shape![_, 4]>;

/// An anchor is a centre and a size. Its offsets are a shift, in units of that size, and a log scale.
fn decode(anchors: &[[f32; 4]], offsets: &[[f32; 4]]) -> Boxes {
    let corners = tensor_expr! {
        let centre = anchors[:, :2] + offsets[:, :2] * anchors[:, 2:];
        let half = anchors[:, 2:] * exp(offsets[:, 2:]) / 2;
        concat([centre - half, centre + half], axis = 1)
    };
    // `concat` leaves the joined extent to run time.
    corners.with_shape().expect("two corners have four coordinates")
}

/// Intersection over union, with a row for each box of `a` and a column for each of `b`.
fn overlap(a: &Boxes, b: &Boxes) -> Tensor<f32, shape![_, _]> {
    tensor_expr! {
        let sides = min(a[:, None, 2:], b[:, 2:]) - max(a[:, None, :2], b[:, :2]);
        let shared = prod(max(sides, 0), axis = -1);
        let (area_a, area_b) = (prod(a[:, 2:] - a[:, :2], axis = 1), prod(b[:, 2:] - b[:, :2], axis = 1));
        where(shared > 0, shared / (area_a[:, None] + area_b - shared), 0)
    }
}

/// The positions of the boxes with the `k` highest scores, without any that overlaps a better one by over `most`.
fn best(boxes: &Boxes, scores: &[f32], k: usize, most: f32) -> Tensor<usize, shape![_]> {
    let (_, ranked) = tensor_expr!(topk(scores, k));
    let candidates = tensor_expr!(boxes[ranked]);
    let iou = overlap(&candidates, &candidates);
    tensor_expr!(ranked[all(triu(iou, k = 1) <= most, axis = 0)])
}

fn main() {
    let anchors = [[2.0, 2.0, 4.0, 4.0], [2.0, 2.0, 4.0, 4.0], [10.0, 2.0, 2.0, 2.0]];
    let offsets = [[0.0, 0.0, 0.0, 0.0], [0.5, 0.0, 0.0, 0.0], [0.0, 0.0, LN_2, 0.0]];
    let boxes = decode(&anchors, &offsets);
    let want = tensor![[0.0, 0.0, 4.0, 4.0], [2.0, 0.0, 6.0, 4.0], [8.0, 1.0, 12.0, 3.0]];
    assert_close(&boxes, &want.with_shape().unwrap(), 1e-5);

    let iou = overlap(&boxes, &boxes);
    println!("boxes\n{boxes:.1}\nintersection over union\n{iou:.3}");
    let want = tensor![[1.0, 1.0 / 3.0, 0.0], [1.0 / 3.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    assert_close(&iou, &want.into_dyn(), 1e-6);

    assert_eq!(best(&boxes, &[0.8, 0.9, 0.7], 3, 0.3).to_vec(), [1, 2]);
    assert_eq!(best(&boxes, &[0.8, 0.9, 0.7], 2, 0.5).to_vec(), [1, 0]);

    // An image with no detections needs no special case.
    assert!(best(&decode(&[], &[]), &[], 3, 0.5).as_slice().is_empty());
    assert_eq!(overlap(&decode(&[], &[]), &boxes).shape(), [0, 3]);
}

#[test]
fn matches_worked_values() {
    main();
}
