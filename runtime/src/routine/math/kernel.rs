//! The math functions as kernels, and on constants.

use std::mem::MaybeUninit;
use std::slice;

use super::{Binary, Unary};
use crate::element::{Algebra, Arithmetic, DType, Number, with_primitive};
use crate::routine::grid::pieces;
use crate::routine::{Kernel, Track};
use crate::simd::Tier;
use crate::simd::lanes::Real;

/// A function of one or two arguments.
#[derive(Clone, Copy)]
pub enum Function {
    Unary(Unary),
    /// `Pow` takes integers too.
    Binary(Binary),
}

impl Function {
    /// Fills `out` with its values. A function of one argument ignores the second.
    #[inline(always)]
    pub(super) fn apply<T: Real>(self, tier: Tier, [a, b]: [&[T]; 2], out: &mut [MaybeUninit<T>]) {
        match self {
            Self::Unary(function) => function.apply(tier, [a], out),
            Self::Binary(function) => function.apply(tier, [a, b], out),
        }
    }

    /// Its value on constants. A function of one argument ignores the second.
    pub fn on_constants(self, first: Number, second: Number) -> Number {
        if let (Self::Binary(Binary::Pow), Number::Int(base), Number::Int(exponent)) = (self, first, second) {
            return Number::Int(base.raised(exponent));
        }
        let mut out = [MaybeUninit::new(0.0)];
        self.apply::<f64>(Tier::current(), [&[first.cast()], &[second.cast()]], &mut out);
        // SAFETY: it was initialised when made.
        Number::Float(unsafe { out[0].assume_init() })
    }
}

/// A function on inputs and an output of one type, whose rows are contiguous, unless the second input is one
/// element. It panics on a type that the function
/// does not take.
#[derive(Clone, Copy)]
pub struct Math(pub Function, pub DType);

impl Kernel for Math {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (&Self(function, dtype), tier) = (self, Tier::current());
        let second = if matches!(function, Function::Binary(_)) { 2 } else { 1 };
        let block = ([&tracks[0], &tracks[1], &tracks[second]], rows, cols);
        // SAFETY: the caller's promise, and each arm reads the type that it has matched.
        unsafe {
            match (function, dtype) {
                (_, DType::F32) => each_row::<f32>(block, |inputs, out| function.apply(tier, inputs, out)),
                (_, DType::F64) => each_row::<f64>(block, |inputs, out| function.apply(tier, inputs, out)),
                #[cfg(feature = "complex")]
                (_, DType::Complex32) => {
                    each_row(block, |inputs, out| super::complex::apply::<f32>(function, tier, inputs, out))
                }
                #[cfg(feature = "complex")]
                (_, DType::Complex64) => {
                    each_row(block, |inputs, out| super::complex::apply::<f64>(function, tier, inputs, out))
                }
                (Function::Binary(Binary::Pow), _) => {
                    with_primitive!(integer T = dtype => each_row(block, integer_power::<T>))
                }
                _ => panic!("this function is not defined on {dtype}"),
            }
        }
        false
    }
}

/// The copies of a second input that is one element.
const REPEATED: usize = 512;

/// Calls `apply` with each row of the two inputs and the output, or with each piece of it.
///
/// # Safety
/// As for [`Kernel::run`], with rows of `T` as [`Math`] asks.
#[inline(always)]
unsafe fn each_row<T: Copy>(
    ([out, a, b], rows, cols): ([&Track; 3], usize, usize),
    apply: impl Fn([&[T]; 2], &mut [MaybeUninit<T>]),
) {
    let (mut copies, is_repeated) = ([MaybeUninit::uninit(); REPEATED], b.col == 0 && cols > 1);
    // SAFETY: the caller's promise, and no piece is longer than the copies that are written.
    unsafe {
        if is_repeated {
            copies[..cols.min(REPEATED)].fill(MaybeUninit::new(*b.at::<T>(0, 0)));
        }
        for row in 0..rows {
            for part in pieces(cols, if is_repeated { REPEATED } else { cols }) {
                let second = if is_repeated {
                    copies.as_ptr().cast()
                } else {
                    b.at::<T>(row, part.start).cast_const()
                };
                let inputs =
                    [a.at(row, part.start), second].map(|first| slice::from_raw_parts(first, part.len()));
                apply(inputs, slice::from_raw_parts_mut(out.at(row, part.start), part.len()));
            }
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
