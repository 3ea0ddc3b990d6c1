//! Literals, Rust scalars and lists of them.

#[test]
fn a_constant_promotes_as_i32_or_f32_whatever_its_rust_type() {
    let (bytes, floats, wide, narrow) = ([100_u8], [1.0_f32], 0.5_f64, 1_u8);
    assert_gives!({ bytes + 200 } => i32[1], [300]);
    assert_gives!({ bytes + narrow } => i32[1], [101]);
    assert_gives!({ bytes * 0.75 } => f32[1], [75.0]);
    assert_gives!({ floats * wide } => f32[1], [0.5]);
}

#[test]
fn a_suffix_or_a_cast_makes_an_ordinary_value() {
    let (bytes, dt) = ([200_u8], 0.1_f64);
    assert_gives!({ bytes + 100u8 } => u8[1], [44]);
    assert_gives!({ bytes * (dt as f64) } => f64[1], [20.0]);
    assert_gives!({ bytes + [1u8, 2] } => u8[2], [201, 202]);
    assert_gives!({ 300 as u8 } => u8[], 44);
}

#[test]
fn a_constant_keeps_every_digit_until_it_meets_a_tensor() {
    let (doubles, longs, big) = ([1.0_f64], [0_i64], 1_u64 << 40);
    assert_gives!({ doubles * 0.1 } => f64[1], [0.1]);
    assert_gives!({ let third = 1 / 3; doubles * third } => f64[1], [1.0 / 3.0]);
    assert_gives!({ doubles * sqrt(2) } => f64[1], [std::f64::consts::SQRT_2]);
    assert_gives!({ longs + idiv(big * big, big * 2) + 1 } => i64[1], [(1 << 39) + 1]);
    assert_gives!({ doubles * [0.1, big] } => f64[2], [0.1, big as f64]);
}

#[test]
fn a_constant_on_its_own_becomes_i32_or_f32() {
    let (n, flags) = (3_usize, [true, false]);
    assert_gives!({ n + 1 } => i32[], 4);
    assert_gives!({ n / 2 } => f32[], 1.5);
    assert_gives!({ n > 2 } => bool[], true);
    assert_gives!({ [n, 1] } => i32[2], [3, 1]);
    assert_gives!({ where(flags, 0.1, 2) } => f32[2], [0.1, 2.0]);
    assert_gives!({ arange(2) * 0.5 } => f32[2], [0.0, 0.5]);
}

#[test]
fn a_constant_that_does_not_fit_is_an_overflow_error_with_its_value() {
    let (ints, mut bytes, big, negative) = ([1], [7_u8, 7], 1_u64 << 31, -1);
    assert_fails!({ ints + big } => Overflow, "2147483648", "i32");
    assert_fails!({ bytes = negative } => Overflow, "-1", "u8");
    assert_fails!({ bytes += [1, big] } => Overflow, "2147483648", "u8");
    assert_fails!({ ints * (big ** 5) } => Overflow, "i128");
    assert_fails!({ ints[big ** 5] } => Overflow, "i128");
    assert_eq!(bytes, [7, 7]);
}

#[test]
fn a_constant_divided_by_zero_is_an_error() {
    let (x, zero) = ([1, 2], 0);
    assert_fails!({ x + idiv(4, zero) } => DivideByZero);
    assert_fails!({ x[:4 % zero] } => DivideByZero);
    assert_fails!({ (idiv(4, zero) > 0) * x } => DivideByZero);
}
