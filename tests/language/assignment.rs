//! Writing in place.

use tensor_expr::{Tensor, tensor, tensor_expr};

use crate::support::grid;

#[test]
fn a_value_is_promoted_and_broadcast_to_the_selection() {
    let (mut t, bytes) = (Tensor::<f64, _>::zeros([2, 3]), [1_u8, 2]);
    tensor_expr!(t[:, 1:] = bytes; t.T[0] = [0.1, 7]);
    assert_eq!(t, tensor![[0.1, 1.0, 2.0], [7.0, 1.0, 2.0]]);
}

#[test]
fn each_update_works_in_the_targets_type() {
    let (mut t, mut floats, count) = ([250_u8, 7], [1.0_f32], 9_i64);
    tensor_expr!(t += 10; t *= 3; t -= 13);
    assert_eq!(t, [255, 38]);
    tensor_expr!(t %= 100; t &= 0x3e; t |= 1; t ^= 2; t <<= count; t >>= 2; floats /= 4);
    assert_eq!((t, floats), ([26, 18], [0.25]));
}

#[test]
fn a_scalar_variable_can_be_a_target() {
    let (mut total, x) = (1.0_f64, [2.0, 3.0]);
    tensor_expr!(total += sum(x) * total);
    assert_eq!(total, 6.0);
}

#[test]
fn the_right_side_is_read_before_anything_is_written() {
    let (mut x, mut small) = (vec![1, 2, 3, 4], [[1, 2], [3, 4]]);
    tensor_expr!(x[1:] = x[:-1]);
    assert_eq!(x, [1, 1, 2, 3]);
    tensor_expr!(x += x[0]; x[x[0]] = x[-1] * 2);
    assert_eq!(x, [2, 2, 8, 4]);
    tensor_expr!(small -= small[0]; small = small.T);
    assert_eq!(small, [[0, 2], [0, 2]]);
}

#[test]
fn a_divisor_that_is_the_target_does_not_hide_that_the_index_is_too() {
    let len = 20_000;
    let mut t: Vec<i64> = (0..len).map(|at| (at + 5000) % (len - 1) + 1).collect();
    let mut want = t.clone();
    t.iter().for_each(|&at| want[at as usize] %= at);
    tensor_expr!(t[t] %= t);
    assert!(t == want);
}

#[test]
fn repeated_indices_keep_the_last_value_and_apply_every_update() {
    let (mut t, i) = ([0, 0, 0], [2, 0, 2, -1]);
    tensor_expr!(t[i] = [1, 2, 3, 4]);
    assert_eq!(t, [2, 0, 4]);
    tensor_expr!(t[i] *= 2; t[[1, 1]] += 5);
    assert_eq!(t, [4, 10, 32]);
}

#[test]
fn targets_may_be_chained_permuted_and_paired() {
    let mut t = grid(2, 3);
    tensor_expr!(t[::-1][0][[0, 2]] = -1; permute(t, [1, 0])[1] += [100, 200]; at(t.mT, [0, 2], 0) = 7);
    assert_eq!(t, tensor![[7, 101, 7], [-1, 211, -1]]);
}

#[test]
fn dropped_skips_whatever_is_outside_the_axis() {
    let (mut t, far) = ([[0, 0], [0, 0]], 2);
    tensor_expr!(t[dropped([-1, 1, far]), 0] = [1, 2, 3]; t[dropped(far)] = 9);
    tensor_expr!(t[clamped(far), wrapped(-1)] = 4);
    assert_eq!(t, [[0, 0], [2, 4]]);
}

#[test]
fn a_zero_divisor_under_a_mask_fails_only_where_it_is_used() {
    let (mut t, divisors, zero) = (vec![7, 8, 9], vec![2, 0, 5], 0);
    tensor_expr!(t[divisors != 0] %= divisors[divisors != 0]);
    assert_eq!(t, [1, 8, 4]);
    assert_fails!({ t[t > 1] %= zero } => DivideByZero);
    assert_fails!({ t[[0, 1, 2]] %= divisors } => DivideByZero);
    assert_eq!(t, [1, 8, 4]);
}

#[test]
fn a_target_is_never_resized() {
    let (mut t, long) = (vec![1], vec![1, 2, 3]);
    assert_fails!({ t = long } => Shape, "[3]", "[1]");
    assert_fails!({ t += long } => Shape, "[3]", "[1]");
    assert_fails!({ t[t > 0] = long } => Shape, "[3]", "[1]");
    assert_eq!(t, [1]);
}

#[test]
fn a_target_that_is_read_in_place_keeps_its_shape_and_layout_in_the_expression() {
    let named = |layout: &str| Tensor::full([2, 2], 1).with_layout(layout).unwrap();
    let (mut plain, wide) = (Tensor::full([2, 2, 2], 1), vec![1, 2, 3]);
    let (rows, columns) = (named("HW"), named("WH"));
    // A sum of rank 3 has no layout, so the two never meet.
    tensor_expr!(plain = plain + rows + columns);
    assert_eq!(plain.to_vec(), [3; 8]);
    let mut image = plain.clone().with_layout("CHW").unwrap();
    assert_fails!({ image = image + plain + columns } => Layout, "CHW", "WH");
    assert_fails!({ plain = (plain + wide) * 2 } => Shape, "[2, 2, 2]", "[3]", "`(plain + wide)`");
}

#[test]
fn a_target_is_read_in_place_beside_its_other_uses() {
    let (mut x, y) = (vec![1, 2, 3], vec![1, 0, 1]);
    tensor_expr!(x = x * x - x[::-1] + x[0]);
    assert_eq!(x, [-1, 3, 9]);
    tensor_expr!(x[:] += x * max(x));
    assert_eq!(x, [-10, 30, 90]);
    tensor_expr!(x = (x + max(y)) * y);
    assert_eq!(x, [-9, 0, 91]);
    assert_fails!({ x = idiv(100, x) } => DivideByZero);
    assert_eq!(x, [-9, 0, 91]);
    // Too many inputs for one region.
    tensor_expr!(x = x + y + y + y + y + y + y + y + y + y + y + y + y + y + y + y + y + y + x);
    assert_eq!(x, [-1, 0, 199]);

    let (mut count, mut flag, mut none) = (255_u8, false, [0_u8; 0]);
    tensor_expr!(count = count - 55; flag = !flag; none = none * none);
    assert_eq!((count, flag), (200, true));
    assert_fails!({ count = count * 2 } => Overflow, "400");
}
