//! `exp`, `log` and powers of complex numbers, from the real functions on a few hundred parts at a time.

use std::hint::select_unpredictable as select;
use std::mem::MaybeUninit;

use num_complex::Complex;

use super::{Binary, Function, Unary, binary, unary};
use crate::element::{Algebra, Float, Primitive};
use crate::simd::Tier;
use crate::simd::lanes::{LaneFloat, LaneFunction, map};

const STEP: usize = 256;
/// Powers with a whole exponent below this are products, which are exact where they can be.
const MULTIPLIED: f64 = 100.0;

type Room<T> = [MaybeUninit<T>; STEP];

/// Fills `out` with the values of a function. One of one argument ignores the second.
pub fn apply<T: Float + LaneFloat>(
    function: Function,
    tier: Tier,
    [a, b]: [&[Complex<T>]; 2],
    out: &mut [MaybeUninit<Complex<T>>],
) {
    for ((a, b), out) in a.chunks(STEP).zip(b.chunks(STEP)).zip(out.chunks_mut(STEP)) {
        match function {
            Function::Unary(Unary::Exp) => exp(tier, a, out),
            Function::Unary(Unary::Log) => log(tier, a, out),
            Function::Binary(Binary::Pow) => pow(tier, a, b, out),
            _ => panic!("this function is not defined on complex numbers"),
        }
    }
}

fn room<T: Copy>() -> Room<T> {
    [const { MaybeUninit::uninit() }; STEP]
}

/// Writes `value` of each element to the start of `out`, and gives those.
#[inline(always)]
fn mapped<'o, X: Copy, T>(
    tier: Tier,
    from: &[X],
    out: &'o mut [MaybeUninit<T>],
    value: impl Fn(usize, X) -> T,
) -> &'o [T] {
    tier.run_on(
        &mut out[..from.len()],
        #[inline(always)]
        |_, out| {
            for at in 0..from.len().min(out.len()) {
                out[at].write(value(at, from[at]));
            }
        },
    );
    // SAFETY: so many have been written.
    unsafe { std::slice::from_raw_parts(out.as_ptr().cast(), from.len()) }
}

/// The values of a real function.
#[inline(never)]
fn real<'o, F: LaneFunction<N>, T: LaneFloat, const N: usize>(
    tier: Tier,
    _: F,
    inputs: [&[T]; N],
    out: &'o mut Room<T>,
) -> &'o [T] {
    map::<F, T, N>(tier, inputs, &mut out[..inputs[0].len()]);
    // SAFETY: so many have been written.
    unsafe { std::slice::from_raw_parts(out.as_ptr().cast(), inputs[0].len()) }
}

fn exp<T: Float + LaneFloat>(tier: Tier, z: &[Complex<T>], out: &mut [MaybeUninit<Complex<T>>]) {
    let [a, b, c, d, e] = &mut [room(); 5];
    // A part may be finite where the modulus is not, which is then applied in two halves.
    let (limit, zero) = (T::of_i64(if size_of::<T>() == 4 { 88 } else { 709 }), T::zero());
    let x = mapped(
        tier,
        z,
        a,
        #[inline(always)]
        |_, z| select(z.re > limit, z.re * T::of_f32(0.5), z.re),
    );
    let y = mapped(
        tier,
        z,
        b,
        #[inline(always)]
        |_, z| z.im,
    );
    let (size, cos, sin) =
        (real(tier, unary::Exp, [x], c), real(tier, unary::Cos, [y], d), real(tier, unary::Sin, [y], e));
    mapped(
        tier,
        z,
        out,
        #[inline(always)]
        move |at, z| {
            // SAFETY: each has an element for each of `z`.
            let (size, cos, sin) =
                unsafe { (*size.get_unchecked(at), *cos.get_unchecked(at), *sin.get_unchecked(at)) };
            let (again, is_lost) = (
                select(z.re > limit, size, T::one()),
                cos.is_unordered() & (z.re.absolute() == T::extreme(true)),
            );
            let (re, im) = (size * cos * again, size * sin * again);
            Complex::new(
                select(is_lost, size, re),
                select(z.im == zero, z.im, select(is_lost & (size == zero), zero, im)),
            )
        },
    );
}

/// The real part is that of the longer side, plus a term for the shorter. Neither overflows, nor loses digits near 1.
fn log<T: Float + LaneFloat>(tier: Tier, z: &[Complex<T>], out: &mut [MaybeUninit<Complex<T>>]) {
    let [a, b, c, d, e, f, g] = &mut [room(); 7];
    let x = mapped(
        tier,
        z,
        a,
        #[inline(always)]
        |_, z| z.re,
    );
    let y = mapped(
        tier,
        z,
        b,
        #[inline(always)]
        |_, z| z.im,
    );
    let longer = mapped(
        tier,
        z,
        c,
        #[inline(always)]
        |_, z| z.re.absolute().greater(z.im.absolute()),
    );
    let squares = mapped(
        tier,
        z,
        d,
        #[inline(always)]
        |_, z| {
            let (x, y) = (z.re.absolute(), z.im.absolute());
            let ratio = select(x == y, T::one(), x.lesser(y) / x.greater(y));
            ratio * ratio
        },
    );
    let angle = real(tier, binary::Atan2, [y, x], e);
    let (main, rest) = (real(tier, unary::Log, [longer], f), real(tier, unary::Log1p, [squares], g));
    mapped(
        tier,
        z,
        out,
        #[inline(always)]
        move |at, z| {
            // SAFETY: each has an element for each of `z`.
            let (main, rest, angle) =
                unsafe { (*main.get_unchecked(at), *rest.get_unchecked(at), *angle.get_unchecked(at)) };
            let infinity = T::extreme(true);
            let is_infinite = (z.re.absolute() == infinity) | (z.im.absolute() == infinity);
            Complex::new(select(is_infinite, infinity, main + rest * T::of_f32(0.5)), angle)
        },
    );
}

/// In `f64`, since the error of the logarithm grows with the exponent.
fn pow<T: Float>(
    tier: Tier,
    bases: &[Complex<T>],
    exponents: &[Complex<T>],
    out: &mut [MaybeUninit<Complex<T>>],
) {
    let [a, b] = &mut [room::<Complex<f64>>(); 2];
    log(
        tier,
        mapped(
            tier,
            bases,
            a,
            #[inline(always)]
            |_, base| base.cast_to(),
        ),
        b,
    );
    // SAFETY: `log` has written an element for each base, and `exp` then does.
    unsafe {
        let product = mapped(
            tier,
            exponents,
            a,
            #[inline(always)]
            |at, exponent| b[at].assume_init() * exponent.cast_to::<Complex<f64>>(),
        );
        exp(tier, product, b);
        for (at, (&base, &exponent)) in bases.iter().zip(exponents).enumerate() {
            let [re, im] = exponent.parts_as::<f64>();
            let is_zero = base == Complex::of_i64(0) && exponent != base;
            out[at].write(match re as i32 {
                _ if is_zero && re > 0.0 => Complex::of_i64(0),
                _ if is_zero => Complex::of_parts([f64::NAN; 2]),
                whole if im == 0.0 && re.abs() < MULTIPLIED && f64::from(whole) == re => {
                    base.raised(whole.into())
                }
                _ => b[at].assume_init().cast_to(),
            });
        }
    }
}
