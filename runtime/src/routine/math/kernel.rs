//! The math functions as kernels, and on constants.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use super::{Binary, Unary};
use crate::element::{Algebra, Arithmetic, DType, Number, Primitive, with_primitive};
use crate::routine::grid::pieces;
use crate::routine::{Kernel, Track};
use crate::simd::Tier;
use crate::simd::lanes::{LaneFloat, LaneFunction, map};

/// A function of one or two arguments.
#[derive(Clone, Copy)]
pub enum Function {
    #[cfg_attr(not(feature = "complex"), allow(dead_code, reason = "only complex numbers ask which"))]
    Unary(Unary),
    /// `Pow` takes integers too.
    Binary(Binary),
}

/// A [`Function`] as a type.
pub trait Elementary {
    fn kernel<T: Primitive>() -> Math;

    /// Its value on constants. A function of one argument ignores the second.
    fn on_constants(first: Number, second: Number) -> Number {
        let kernel = Self::kernel::<f64>();
        if let (Function::Binary(Binary::Pow), Number::Int(base), Number::Int(exponent)) =
            (kernel.function, first, second)
        {
            return Number::Int(base.raised(exponent));
        }
        let mut values: [f64; 3] = [0.0, first.cast(), second.cast()];
        // SAFETY: each operand is one `f64`.
        unsafe {
            kernel.run(&values.each_mut().map(|value| Track::of(std::ptr::from_mut(value).cast())), 1, 1)
        };
        Number::Float(values[0])
    }
}

/// The output, the two inputs, the rows and the columns.
pub(super) type Block<'b> = ([&'b Track; 3], usize, usize);
type ForType = unsafe fn(Function, Block<'_>);

/// A function on inputs and an output of one type, whose rows are contiguous, unless the second input is one
/// element. It panics on a type that the function does not take.
#[derive(Clone, Copy)]
pub struct Math {
    function: Function,
    typed: Option<ForType>,
}

impl Math {
    /// The kernel of `function`, whose type is `F`.
    #[inline(always)]
    pub(super) const fn new<F: LaneFunction<N>, const N: usize>(
        function: Function,
        dtype: DType,
        in_f32: ForType,
    ) -> Self {
        let typed: Option<ForType> = match (function, dtype) {
            (_, DType::F32) => Some(in_f32),
            (_, DType::F64) => Some(floats::<F, f64, N>),
            #[cfg(feature = "complex")]
            (_, DType::Complex32 | DType::Complex64) => {
                Some(if dtype.size() == 8 { in_complex32 } else { in_complex64 })
            }
            (Function::Binary(Binary::Pow), _) => {
                with_primitive!(optional integer T = dtype => integers::<T>)
            }
            _ => None,
        };
        Self { function, typed }
    }

    pub fn arity(&self) -> usize {
        if matches!(self.function, Function::Binary(_)) { 2 } else { 1 }
    }
}

impl Kernel for Math {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let typed = self.typed.expect("the element type of a math function");
        // SAFETY: the caller's promise.
        unsafe { typed(self.function, ([&tracks[0], &tracks[1], &tracks[self.arity()]], rows, cols)) };
        false
    }
}

/// The kernel of a function for the type `T`.
pub struct Applied<T>(Math, PhantomData<T>);

impl<T: Primitive> Applied<T> {
    #[inline(always)]
    pub fn of<F: Elementary>() -> Self {
        Self(F::kernel::<T>(), PhantomData)
    }

    #[inline(always)]
    pub fn kernel(&self) -> Math {
        self.0
    }
}

/// # Safety
/// As for [`each_row`].
pub(super) unsafe fn floats<F: LaneFunction<N>, T: LaneFloat, const N: usize>(_: Function, block: Block<'_>) {
    // SAFETY: the caller's promise.
    unsafe {
        each_row(block, &|inputs, out| {
            map::<F, T, N>(Tier::current(), std::array::from_fn(|k| inputs[k]), out)
        })
    }
}

/// # Safety
/// As for [`each_row`].
unsafe fn integers<T: Arithmetic>(_: Function, block: Block<'_>) {
    // SAFETY: the caller's promise.
    unsafe { each_row(block, &integer_power::<T>) }
}

/// The functions of complex numbers share most of their code, so the library compiles it.
#[cfg(feature = "complex")]
macro_rules! complex {
    ($($name:ident $T:ident;)*) => {$(
        #[inline(never)]
        unsafe fn $name(function: Function, block: Block<'_>) {
            // SAFETY: the caller's promise.
            unsafe { each_row(block, &|inputs, out| super::complex::apply::<$T>(function, Tier::current(), inputs, out)) }
        }
    )*};
}

#[cfg(feature = "complex")]
complex! {
    in_complex32 f32;
    in_complex64 f64;
}

type Slices<'f, T> = dyn Fn([&[T]; 2], &mut [MaybeUninit<T>]) + 'f;

/// The copies of a second input that is one element.
const REPEATED: usize = 512;

/// Calls `apply` with each row of the two inputs and the output, or with each piece of it.
///
/// # Safety
/// As for [`Kernel::run`], with rows of `T` as [`Math`] asks.
#[inline(never)]
unsafe fn each_row<T: Copy>(([out, a, b], rows, cols): Block<'_>, apply: &Slices<'_, T>) {
    let (mut copies, is_repeated) = ([const { MaybeUninit::uninit() }; REPEATED], b.col == 0 && cols > 1);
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
