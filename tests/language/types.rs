//! Promotion and casts.

use tensor_expr::{Tensor, shape, tensor_expr};

#[test]
fn promotion_follows_dali_in_either_order() {
    macro_rules! promotions {
        ($($a:ident $b:ident => $t:ident),*) => {$(
            let (a, b): ([$a; 1], [$b; 1]) = ([$a::MAX], [$b::MIN]);
            let (ab, ba): (Tensor<$t, shape![1]>, Tensor<$t, shape![1]>) =
                tensor_expr!((max(a, b), min(b, a)));
            assert_eq!((ab[[0]], ba[[0]]), (a[0] as $t, b[0] as $t));
        )*};
    }
    promotions! {
        u8 u8 => u8, u8 u32 => u32, i8 i64 => i64, u8 i8 => i16, u8 i16 => i16, u16 i8 => i32, u32 i32 => i64,
        isize u8 => i64, usize u8 => u64, usize usize => usize, u64 f32 => f32, f32 f64 => f64
    }
}

#[test]
fn bool_yields_to_any_number() {
    let (flags, bytes) = ([true, false], [5_i8, 5]);
    assert_gives!({ flags * bytes } => i8[2], [5, 0]);
    assert_gives!({ flags + 0.5 } => f32[2], [1.5, 0.5]);
    assert_gives!({ flags * flags } => bool[2], [true, false]);
}

#[test]
fn signed_and_unsigned_integers_compare_exactly() {
    let (big, small) = ([u64::MAX, 1 << 63, 0], [-1_i64, i64::MIN, 0]);
    assert_gives!({ big > small } => bool[3], [true, true, false]);
    assert_gives!({ small == big } => bool[3], [false, false, true]);
    assert_gives!({ big >= -1 } => bool[3], [true, true, true]);
    assert_gives!({ big + 1 } => i64[3], [0, i64::MIN + 1, 1]);
}

#[test]
fn casts_are_rusts() {
    let (floats, ints) = ([-1.9_f32, 300.7, f32::NAN, f32::INFINITY], [-1, 256, 0]);
    assert_gives!({ floats as u8 } => u8[4], [0, 255, 0, 255]);
    assert_gives!({ floats as i32 } => i32[4], [-1, 300, 0, i32::MAX]);
    assert_gives!({ floats as bool } => bool[4], [true, true, true, true]);
    assert_gives!({ ints as u8 } => u8[3], [255, 0, 0]);
    assert_gives!({ ints as bool as f64 } => f64[3], [1.0, 1.0, 0.0]);
}

#[test]
fn saturate_rounds_half_away_and_clamps() {
    let (floats, ints) = ([0.499_999_97_f32, 0.5, -2.5, 1e9, f32::NAN], [-5_i64, i64::MAX]);
    assert_gives!({ saturate::<i8>(floats) } => i8[5], [0, 1, -3, 127, 0]);
    assert_gives!({ saturate::<u32>(ints) } => u32[2], [0, u32::MAX]);
}
