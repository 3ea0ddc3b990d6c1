//! Complex numbers as elements, and their exactly specified operations. None branches, so their loops vectorise.

use std::hint::select_unpredictable as select;

use num_complex::Complex;

use super::primitive::conversions;
use super::real::two_to;
use super::{Algebra, AnyElement, DType, Divisible, Float, Multiply, Primitive};

#[diagnostic::do_not_recommend]
impl<T: Float> AnyElement for Complex<T> {}

impl<T: Float> Primitive for Complex<T> {
    const DTYPE: DType = if size_of::<T>() == 4 { DType::Complex32 } else { DType::Complex64 };
    const LIMITS: (i128, i128) = T::LIMITS;

    #[inline(always)]
    fn cast_to<To: Primitive>(self) -> To {
        To::of_parts([self.re, self.im])
    }
    conversions!(of_i64: i64, of_u64: u64, of_i128: i128, of_f32: f32, of_f64: f64 => |x| Self::new(x.cast_to(), T::zero()));
    #[inline(always)]
    fn parts_as<P: Primitive>(self) -> [P; 2] {
        [self.re.cast_to(), self.im.cast_to()]
    }
    #[inline(always)]
    fn of_parts<P: Primitive>([re, im]: [P; 2]) -> Self {
        Self::new(re.cast_to(), im.cast_to())
    }
    #[inline(always)]
    fn in_order(self) -> impl PartialOrd {
        T::nan()
    }
    #[inline(always)]
    fn saturate_to<To: Primitive>(self) -> To {
        self.re.saturate_to()
    }
    #[inline(always)]
    fn merged(self, other: Self) -> Self {
        Self::new(self.re.merged(other.re), self.im.merged(other.im))
    }
}

impl<T: Float> Multiply for Complex<T> {
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self * other
    }
}

#[diagnostic::do_not_recommend]
impl<T: Float> Algebra for Complex<T> {
    type OnePart = T;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }
    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }
    #[inline(always)]
    fn negated(self) -> Self {
        -self
    }
    #[inline(always)]
    fn absolute(self) -> T {
        self.re.hypotenuse(self.im)
    }
    #[inline(always)]
    fn raised(self, exponent: i128) -> Self {
        let (one, wide) = (Complex::of_i64(1), self.cast_to::<Complex<f64>>());
        let (mut square, mut rest) =
            (if exponent < 0 { one.over(wide) } else { wide }, exponent.unsigned_abs());
        // A factor of 1 would turn an infinite part into NaN.
        let mut power = None;
        while rest != 0 {
            if rest & 1 == 1 {
                power = Some(if let Some(power) = power { power * square } else { square });
            }
            (square, rest) = (square * square, rest >> 1);
        }
        power.unwrap_or(one).cast_to()
    }
}

/// The parts in `f64`, scaled so that their squares are in range, then the root of that scale and its reciprocal.
#[inline(always)]
fn scaled<T: Float>(z: Complex<T>) -> ([f64; 2], f64, f64) {
    let [x, y] = z.parts_as::<f64>();
    if const { size_of::<T>() == 4 } {
        return ([x, y], 1.0, 1.0);
    }
    let longer = select(x.abs() > y.abs(), x.abs(), y.abs());
    let (is_large, is_small) = (longer > const { two_to(400) }, longer < const { two_to(-400) });
    let (down, up) = const { (two_to(-300), two_to(300)) };
    let root = select(is_large, down, select(is_small, up, 1.0));
    ([x * (root * root), y * (root * root)], root, select(is_large, up, select(is_small, down, 1.0)))
}

#[diagnostic::do_not_recommend]
impl<T: Float> Divisible for Complex<T> {
    /// As in NumPy, a zero divisor divides each part, and an infinite one gives zero.
    #[inline(always)]
    fn over(self, divisor: Self) -> Self {
        let (([a, b], _, back), ([c, d], root, _)) = (scaled(self), scaled(divisor));
        let square = c * c + d * d;
        let is_infinite = square == f64::INFINITY;
        let (c, d) = (select(square == 0.0, 1.0, select(is_infinite, 0.0, c)), select(is_infinite, 0.0, d));
        let (re, im, factor) = (a * c + b * d, b * c - a * d, root * back);
        if const { size_of::<T>() == 4 } {
            let reciprocal = 1.0 / square;
            Self::of_parts([re * reciprocal, im * reciprocal])
        } else {
            Self::of_parts([re / square * factor * factor, im / square * factor * factor])
        }
    }

    /// With the special values of C99.
    #[inline(always)]
    fn square_root(self) -> Self {
        let (([x, y], _, back), im) = (scaled(self), self.im.cast_to::<f64>());
        let larger = (0.5 * (x.abs() + (x * x + y * y).sqrt())).sqrt() * back;
        let larger = select(x.abs() == f64::INFINITY, f64::INFINITY, larger);
        let smaller = select(larger == 0.0, 0.0, im.abs() / (larger + larger));
        let is_left = self.re < T::zero();
        let part = {
            #[inline(always)]
            |one, other| select(im.abs() == f64::INFINITY, f64::INFINITY, select(is_left, one, other))
        };
        Self::of_parts([part(smaller, larger), part(larger, smaller).copysign(im)])
    }

    #[inline(always)]
    fn to_the_half(self) -> Self {
        self.square_root()
    }
}
