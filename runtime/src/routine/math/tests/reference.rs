//! True values, and distances from them in units in the last place (ULP).
//!
//! `f32` results are judged against `f64` library functions, and `f64` results against double-double.

use super::function::Function;
use super::long::{LN_2, LN_10, Long, ONE, sin_cos};
use crate::routine::math::{Binary, Unary};

/// `f(-x) / f(x)`, if that is constant.
pub fn symmetry(function: Unary) -> Option<f64> {
    use Unary::*;
    match function {
        Cbrt | Sin | Tan | Asin | Atan | Sinh | Tanh | Asinh | Atanh | Erf => Some(-1.0),
        Cos | Cosh => Some(1.0),
        Rsqrt | Exp | Exp2 | Expm1 | Log | Log2 | Log10 | Log1p | Acos | Acosh | Erfc | Sigmoid => None,
    }
}

/// The value to about 1 ULP of `f64`, with C99's special values.
///
/// The trigonometric functions and inverse hyperbolics come from `libm`, as std's can lose digits. The
/// guards skip the C library's slow reporting of domain errors, which would dominate the sweep.
#[inline(always)]
pub fn double(function: Function, x: f64, y: f64) -> f64 {
    use Unary::*;
    let function = match function {
        Function::Binary(Binary::Pow) => return x.powf(y),
        Function::Binary(Binary::Atan2) => return x.atan2(y),
        Function::Unary(function) => function,
    };
    match function {
        Log | Log2 | Log10 if x < 0.0 => f64::NAN,
        Log1p if x < -1.0 => f64::NAN,
        Asin | Acos | Atanh if x.abs() > 1.0 => f64::NAN,
        Acosh if x < 1.0 => f64::NAN,
        Exp | Exp2 | Expm1 | Sinh | Cosh if x > 1100.0 => f64::INFINITY,
        Exp | Exp2 | Sigmoid if x < -1100.0 => 0.0,
        Sigmoid if x > 1100.0 => 1.0,
        Rsqrt => 1.0 / x.sqrt(),
        Cbrt => x.cbrt(),
        Exp => x.exp(),
        Exp2 => x.exp2(),
        Expm1 => x.exp_m1(),
        Log => x.ln(),
        Log2 => x.log2(),
        Log10 => x.log10(),
        Log1p => x.ln_1p(),
        Sin => libm::sin(x),
        Cos => libm::cos(x),
        Tan => libm::tan(x),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Asinh => libm::asinh(x),
        Acosh => libm::acosh(x),
        Atanh => libm::atanh(x),
        Erf => libm::erf(x),
        Erfc => libm::erfc(x),
        Sigmoid if x < 0.0 => x.exp() / (1.0 + x.exp()),
        Sigmoid => 1.0 / (1.0 + (-x).exp()),
    }
}

/// A [`Long`] times a power of two, so that it keeps its digits in the subnormal range.
pub type Scaled = (Long, i32);

/// The value to about 90 bits.
pub fn long(function: Function, x: f64, y: f64) -> Scaled {
    let rough = double(function, x, y);
    let ordinary = |value: f64| value.is_finite() && value != 0.0;
    let (value, scale) = match function {
        Function::Unary(function) if ordinary(x) && ordinary(rough) => {
            long_unary(function, if symmetry(function).is_some() { x.abs() } else { x })
        }
        Function::Binary(function) if ordinary(x) && ordinary(y) && ordinary(rough) => {
            long_binary(function, x.abs(), y)
        }
        _ => return (rough.into(), 0),
    };
    (if (value.0 < 0.0) == (rough < 0.0) { value } else { -value }, scale)
}

/// Right but for the sign. A symmetric function gets a positive argument.
fn long_unary(function: Unary, value: f64) -> Scaled {
    use Unary::*;
    // Near zero, the odd functions that take this branch are linear to far more than 100 bits.
    if value.abs() < 1e-100
        && matches!(function, Expm1 | Log1p | Tan | Asin | Atan | Sinh | Tanh | Asinh | Atanh | Erf)
    {
        let slope = if function == Erf { Long::from(1e-50).erf() / 1e-50 } else { ONE };
        return (Long::from(value).scaled(200) * slope, -200);
    }
    let x = Long::from(value);
    let leg = || ((ONE - x) * (ONE + x)).sqrt();
    let unscaled = match function {
        Rsqrt => return (x.ln() * -0.5).exp_parts(),
        Cbrt => return (x.ln() / 3.0).exp_parts(),
        Exp => return x.exp_parts(),
        Exp2 => return (x * LN_2).exp_parts(),
        Expm1 if value > 100.0 => return x.exp_parts(),
        Sigmoid if value < -100.0 => return x.exp_parts(),
        Sinh | Cosh if value > 100.0 => return (x - LN_2).exp_parts(),
        Erfc if value > 2.0 => return x.erfc_parts(),
        Erfc if value < -8.0 => ONE * 2.0,
        Erfc if value.abs() < 1e-100 => ONE,
        Expm1 if value < -100.0 => -ONE,
        Sigmoid | Tanh if value > 100.0 => ONE,
        Erf if value > 8.0 => ONE,
        Asinh | Acosh if value > 1e100 => x.ln() + LN_2,
        Expm1 => x.expm1(),
        Log => x.ln(),
        Log2 => x.ln() / LN_2,
        Log10 => x.ln() / LN_10,
        Log1p => x.ln_1p(),
        Sin => sin_cos(value).0,
        Cos => sin_cos(value).1,
        Tan => {
            let (sin, cos) = sin_cos(value);
            sin / cos
        }
        Asin => x.atan2(leg()),
        Acos => leg().atan2(x),
        Atan => return long_binary(Binary::Atan2, value, 1.0),
        Sinh => (x.expm1() - (-x).expm1()) * 0.5,
        Cosh => (x.exp() + (-x).exp()) * 0.5,
        Tanh => (x * 2.0).expm1() / ((x * 2.0).exp() + 1.0),
        Asinh => (x + x * x / ((x * x + 1.0).sqrt() + 1.0)).ln_1p(),
        Acosh => (x + ((x - 1.0) * (x + 1.0)).sqrt()).ln(),
        Atanh => (x.ln_1p() - (-x).ln_1p()) * 0.5,
        Erf => x.erf(),
        Erfc => ONE - x.erf(),
        Sigmoid => ONE / ((-x).exp() + 1.0),
    };
    (unscaled, 0)
}

/// For a positive `a`.
fn long_binary(function: Binary, a: f64, b: f64) -> Scaled {
    let (a_exponent, b_exponent) = (libm::ilogb(a), libm::ilogb(b));
    let (a, b) = (Long::from(a), Long::from(b));
    match function {
        Binary::Pow => (a.ln() * b).exp_parts(),
        Binary::Atan2 if b.0 > 0.0 && a_exponent < b_exponent - 100 => {
            (a.scaled(-a_exponent) / b.scaled(-b_exponent), a_exponent - b_exponent)
        }
        Binary::Atan2 => {
            let exponent = a_exponent.max(b_exponent);
            (a.scaled(-exponent).atan2(b.scaled(-exponent)), 0)
        }
    }
}

/// The error in ULP. It has no branches, so that the sweep's loop is vectorised.
#[inline(always)]
pub fn f32_error(got: f32, truth: f64) -> f32 {
    let binade = (truth.to_bits() & f64::INFINITY.to_bits()).max(f64::from(f32::MIN_POSITIVE).to_bits());
    let per_ulp = f64::from_bits(((2 * 1023 + 23) << 52) - binade);
    let distance = ((f64::from(got) - truth) * per_ulp).abs() as f32;
    let rounded = truth as f32;
    let comparable =
        got.is_finite() & rounded.is_finite() & (got.is_sign_negative() == rounded.is_sign_negative());
    let agree = (got.is_nan() & rounded.is_nan()) | (got.to_bits() == rounded.to_bits());
    let otherwise = if agree { 0.0 } else { f32::INFINITY };
    if comparable { distance } else { otherwise }
}

/// The error in ULP.
pub fn f64_error(got: f64, (truth, scale): Scaled) -> f64 {
    let rounded = truth.scaled(scale).0;
    if !(got.is_finite() && rounded.is_finite() && got.is_sign_negative() == rounded.is_sign_negative()) {
        let agree = (got.is_nan() && rounded.is_nan()) || got == rounded && got != 0.0;
        return if agree { 0.0 } else { f64::INFINITY };
    }
    let last_place = libm::ilogb(rounded).max(-1022) - 52;
    let distance = (Long::from(got).scaled(-last_place) - truth.scaled(scale - last_place)).0.abs();
    if distance.is_nan() { f64::INFINITY } else { distance }
}
