//! The math functions as kernels, and on constants.

use std::mem::MaybeUninit;
use std::slice;

use super::{Binary, Unary};
use crate::element::{Arithmetic, DType, Number, with_primitive};
use crate::routine::{Kernel, Track};
use crate::simd::Tier;

/// A function of one or two arguments.
#[derive(Clone, Copy)]
pub enum Function {
    Unary(Unary),
    /// `Pow` takes integers too.
    Binary(Binary),
}

impl Function {
    /// Its value on constants. A function of one argument ignores the second.
    pub fn on_constants(self, first: Number, second: Number) -> Number {
        let (a, b, mut out) = ([first.cast::<f64>()], [second.cast::<f64>()], [MaybeUninit::new(0.0)]);
        match (self, first, second) {
            (Self::Binary(Binary::Pow), Number::Int(base), Number::Int(exponent)) => {
                return Number::Int(base.raised(exponent));
            }
            (Self::Unary(function), ..) => function.apply_f64(Tier::current(), &a, &mut out),
            (Self::Binary(function), ..) => function.apply_f64(Tier::current(), &a, &b, &mut out),
        }
        // SAFETY: it was initialised when made.
        Number::Float(unsafe { out[0].assume_init() })
    }
}

/// A function on inputs and an output of one type, whose rows are contiguous. It panics on a type that the function
/// does not take.
#[derive(Clone, Copy)]
pub struct Math(pub Function, pub DType);

impl Kernel for Math {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (tier, block) = (Tier::current(), (tracks, rows, cols));
        // SAFETY: the caller's promise, and each arm reads the type that it has matched.
        unsafe {
            match *self {
                Self(Function::Unary(f), DType::F32) => each_row(block, |[x], out| f.apply_f32(tier, x, out)),
                Self(Function::Unary(f), DType::F64) => each_row(block, |[x], out| f.apply_f64(tier, x, out)),
                Self(Function::Binary(f), DType::F32) => {
                    each_row(block, |[a, b], out| f.apply_f32(tier, a, b, out))
                }
                Self(Function::Binary(f), DType::F64) => {
                    each_row(block, |[a, b], out| f.apply_f64(tier, a, b, out))
                }
                Self(Function::Binary(Binary::Pow), dtype) => {
                    with_primitive!(integer T = dtype => each_row(block, integer_power::<T>))
                }
                Self(_, dtype) => panic!("this function is not defined on {}", dtype.name()),
            }
        }
        false
    }
}

/// Calls `apply` with each row of the inputs and the output.
///
/// # Safety
/// As for [`Kernel::run`], with contiguous rows of `T`.
#[inline(always)]
unsafe fn each_row<T, const COUNT: usize>(
    (tracks, rows, cols): (&[Track], usize, usize),
    apply: impl Fn([&[T]; COUNT], &mut [MaybeUninit<T>]),
) {
    for row in 0..rows {
        // SAFETY: the caller's promise.
        unsafe {
            let inputs = std::array::from_fn(|k| slice::from_raw_parts(tracks[1 + k].at(row, 0), cols));
            apply(inputs, slice::from_raw_parts_mut(tracks[0].at(row, 0), cols));
        }
    }
}

/// Square-and-multiply on a few elements at a time, so that the steps vectorise.
fn integer_power<T: Arithmetic>([bases, exponents]: [&[T]; 2], out: &mut [MaybeUninit<T>]) {
    const LANES: usize = 32;
    for ((bases, exponents), out) in
        bases.chunks(LANES).zip(exponents.chunks(LANES)).zip(out.chunks_mut(LANES))
    {
        let (mut result, mut square, mut rest) =
            ([T::of_i64(1); LANES], [T::of_i64(1); LANES], [0_u64; LANES]);
        for (k, (&base, &exponent)) in bases.iter().zip(exponents).enumerate() {
            if exponent < T::of_i64(0) {
                result[k] = base.raised(exponent.cast_to());
            } else {
                (square[k], rest[k]) = (base, exponent.cast_to());
            }
        }
        for bit in 0..u64::BITS - rest.iter().fold(0, |all, bits| all | bits).leading_zeros() {
            for k in 0..LANES {
                result[k] = result[k].times(if rest[k] >> bit & 1 == 1 { square[k] } else { T::of_i64(1) });
                square[k] = square[k].times(square[k]);
            }
        }
        out.iter_mut().zip(result).for_each(|(out, value)| _ = out.write(value));
    }
}
