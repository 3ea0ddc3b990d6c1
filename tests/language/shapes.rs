//! Functions that rearrange or create elements.

use crate::support::grid;

#[test]
fn reshape_and_broadcast_are_static_where_literal() {
    let (x, n) = (grid(2, 3), 3);
    assert_gives!({ reshape(x.T, [-1, 3]) } => i32[_, 3], [[0, 10, 1], [11, 2, 12]]);
    assert_gives!({ broadcast_to(x[1], [2, n]) } => i32[2, _], [[10, 11, 12], [10, 11, 12]]);
    assert_shape!({ squeeze(unsqueeze(x, -1)[:1], 0) } => i32[_, 1], [3, 1]);
}

#[test]
fn extents_that_cannot_work_are_shape_errors() {
    let (x, zero, negative) = (grid(2, 3), 0, -2);
    assert_fails!({ reshape(x, [4, -1]) } => Shape, "6", "4");
    assert_fails!({ reshape(x[:0], [zero, -1]) } => Shape);
    assert_fails!({ broadcast_to(x, [3, 3]) } => Shape, "[2, 3]", "[3, 3]");
    assert_fails!({ squeeze(x, 1) } => Shape, "[2, 3]");
    assert_fails!({ concat([x, x.T], axis = 0) } => Shape, "[2, 3]", "[3, 2]");
    assert_fails!({ stack([x, x[:1]], axis = 0) } => Shape, "[2, 3]", "[1, 3]");
    assert_fails!({ zeros::<u8>([negative]) } => Shape, "-2");
    assert_fails!({ windows(x, zero, axis = 0) } => Shape);
    assert_fails!({ pad(x[:0], [1, 0], axis = 0, mode = "edge") } => Shape);
}

#[test]
fn joins_promote_and_keep_the_other_axes_static() {
    let (a, b) = ([[1_u8, 2]], grid(1, 2));
    assert_gives!({ concat([a, b], axis = 0) } => i32[_, 2], [[1, 2], [0, 1]]);
    assert_gives!({ stack([b, a * 0.5], axis = -1) } => f32[1, 2, 2], [[[0.0, 0.5], [1.0, 1.0]]]);
}

#[test]
fn roll_pad_and_windows_follow_numpy() {
    let x = [1_u8, 2, 3];
    assert_gives!({ roll(x, -4, axis = 0) } => u8[3], [2, 3, 1]);
    assert_gives!({ pad(x, [1, 2], axis = 0) } => u8[_], [0, 1, 2, 3, 0, 0]);
    assert_gives!({ pad(x, [3, 1], axis = 0, mode = "reflect") } => u8[_], [2, 3, 2, 1, 2, 3, 2]);
    assert_gives!({ pad(x, [0, 4], axis = 0, mode = "wrap") } => u8[_], [1, 2, 3, 1, 2, 3, 1]);
    assert_gives!({ windows(x, 2, axis = 0) } => u8[_, 2], [[1, 2], [2, 3]]);
    assert_shape!({ windows(x, 4, axis = 0, step = 2) } => u8[_, 4], [0, 4]);
}

#[test]
fn ranges_and_fills_need_no_operand() {
    let (x, n) = (grid(2, 3), 2);
    assert_gives!({ arange(3) } => i64[3], [0, 1, 2]);
    assert_gives!({ arange::<f32>(n) } => f32[_], [0.0, 1.0]);
    assert_gives!({ linspace::<f64>(-1e308, 1e308, 5) } => f64[5], [-1e308, -5e307, 0.0, 5e307, 1e308]);
    assert_gives!({ linspace::<f64>(0.1, 0.7, 2) } => f64[2], [0.1, 0.7]);
    assert_gives!({ linspace::<f32>(1, 0, n + 3) } => f32[_], [1.0, 0.75, 0.5, 0.25, 0.0]);
    assert_gives!({ full([n, 1], 7u8) + zeros::<u8>([2]) } => u8[_, 2], [[7, 7], [7, 7]]);
    assert_gives!({ shape(x) } => i64[2], [2, 3]);
}
