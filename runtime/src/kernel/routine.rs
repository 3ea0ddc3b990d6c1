//! The kernels that are compiled in the library: math stages, and the parts of built-in functions.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::{Input, Inputs, Kernel, Lane, Output, Spreading, Summing, Sums, map_block, sum_block};
use crate::element::{Arithmetic, DType, Number, Primitive, with_primitive};
use crate::ops::math::{Binary, Unary};
use crate::simd::Tier;
use crate::strided::Bounds;

/// A library kernel. The `DType` is that of its inputs, and of its output unless said.
#[derive(Clone, Copy)]
pub enum Routine {
    Unary(Unary, DType),
    /// `Pow` takes integers too.
    Binary(Binary, DType),
    Subtract(DType),
    Divide(DType),
    SquaredDifference(DType),
    DivideBy(f64, DType),
    SquareRoot(DType),
    /// Of a value, the extreme, and a position: the position where they are equal or NaN, else `i64::MAX`.
    /// The position and the output are `i64`.
    PositionOfMatch(DType),
    /// From an `i64` position to `f64`: evenly spaced values that end on `stop` at position `last`.
    Ramp {
        start: f64,
        stop: f64,
        last: i64,
    },
    Locate(Locate, DType),
    /// Adds two results of `Locate`.
    AddOffsets,
}

/// Turns an index into an `i64` distance from the axis's lowest address, or `i64::MAX` if it is dropped.
/// The distance is in bounds even for a strict index that is not.
#[derive(Clone, Copy)]
pub struct Locate {
    pub bounds: Bounds,
    pub size: usize,
    pub stride: isize,
}

impl Locate {
    #[inline(always)]
    fn distance(self, position: i64) -> i64 {
        let from_lowest = if self.stride < 0 { self.size as i64 - 1 - position } else { position };
        from_lowest * self.stride.abs() as i64
    }

    #[inline(always)]
    fn bounded(self, index: i64) -> i64 {
        let from_end = (self.bounds == Bounds::Strict) & (index < 0);
        let wanted = index + if from_end { self.size as i64 } else { 0 };
        let position = wanted.min(self.size as i64 - 1).max(0);
        let dropped = (self.bounds == Bounds::Dropped) & (wanted as u64 >= self.size as u64);
        if dropped { i64::MAX } else { self.distance(position) }
    }

    #[inline(always)]
    fn wrapped<T: Primitive>(self, index: T) -> i64 {
        let size = self.size.max(1) as i64;
        let near: i64 = index.saturate_to();
        // Most periodic indices are within one period of the axis, and need no division.
        let position = if (-size..size).contains(&near) {
            near + if near < 0 { size } else { 0 }
        } else if near < 0 {
            near.rem_euclid(size)
        } else {
            (index.cast_to::<u64>() % size as u64) as i64
        };
        self.distance(position)
    }
}

impl Routine {
    /// Whether it costs enough to be worth storing, rather than computing twice.
    pub fn is_heavy(&self) -> bool {
        matches!(self, Self::Unary(..) | Self::Binary(..))
    }

    /// The value of a math stage on constants.
    pub fn on_constants(self, first: Number, second: Number) -> Number {
        let (a, b, mut out) = ([first.cast::<f64>()], [second.cast::<f64>()], [MaybeUninit::new(0.0)]);
        match (self, first, second) {
            (Self::Binary(Binary::Pow, _), Number::Int(base), Number::Int(exponent)) => {
                return Number::Int(base.raised(exponent));
            }
            (Self::Unary(function, _), ..) => function.apply_f64(Tier::current(), &a, &mut out),
            (Self::Binary(function, _), ..) => function.apply_f64(Tier::current(), &a, &b, &mut out),
            _ => panic!("only math stages take constants"),
        }
        // SAFETY: it was initialised when made.
        Number::Float(unsafe { out[0].assume_init() })
    }
}

/// Calls `apply` with each row of the inputs and the output, or once if the rows follow each other.
///
/// # Safety
/// As for [`Kernel::run`], with `COUNT` inputs and an output of type `T`.
unsafe fn each_row<T, const COUNT: usize>(
    inputs: &[Input],
    out: Output,
    apply: impl Fn([&[T]; COUNT], &mut [MaybeUninit<T>]),
) -> bool {
    let dense = inputs.iter().all(|input| input.is_dense(out.cols * size_of::<T>()));
    let (rows, cols) = if dense { (1, out.rows * out.cols) } else { (out.rows, out.cols) };
    for row in 0..rows {
        // SAFETY: the caller's promise.
        unsafe {
            let sources = std::array::from_fn(|k| std::slice::from_raw_parts(inputs[k].row(row), cols));
            apply(
                sources,
                std::slice::from_raw_parts_mut(out.ptr.cast::<MaybeUninit<T>>().add(row * cols), cols),
            );
        }
    }
    false
}

/// [`Routine::SquaredDifference`] of `T`, which is what a variance adds up.
struct Squares<T>(PhantomData<T>);

impl<T: Arithmetic> Summing for Squares<T> {
    unsafe fn sum(&self, tier: Tier, inputs: &[Input], out: Output, sums: Sums) {
        // SAFETY: the caller's promise: there are two inputs of type `T`.
        unsafe {
            sum_block::<Inputs<2>, _>(
                tier,
                inputs,
                out,
                sums,
                #[inline(always)]
                |lane: Lane| {
                    let difference = lane.get::<T>(0).minus(lane.get(1));
                    difference.times(difference)
                },
            );
        }
    }
}

impl Kernel for Routine {
    fn summing(&self) -> Option<&dyn Summing> {
        match self {
            Self::SquaredDifference(DType::F32) => Some(&Squares::<f32>(PhantomData)),
            Self::SquaredDifference(DType::F64) => Some(&Squares::<f64>(PhantomData)),
            _ => None,
        }
    }

    fn spreading(&self) -> Spreading {
        Spreading::of(match self {
            Self::Subtract(_) | Self::Divide(_) | Self::SquaredDifference(_) => 2,
            Self::PositionOfMatch(_) => 3,
            _ => 0,
        })
    }

    unsafe fn run(&self, tier: Tier, inputs: &[Input], out: Output) -> bool {
        macro_rules! map {
            ($spreadable:literal, |$($name:ident: $t:ty = $slot:literal),*| $body:expr) => {
                map_block::<Inputs<$spreadable>, _>(tier, inputs, out, #[inline(always)] move |lane: Lane, _: &mut bool| {
                    $(let $name = lane.get::<$t>($slot);)*
                    $body
                })
            };
        }
        // SAFETY: each arm reads the inputs that its variant documents, which the caller has supplied.
        unsafe {
            match *self {
                Self::Unary(f, DType::F32) => each_row(inputs, out, |[x], out| f.apply_f32(tier, x, out)),
                Self::Unary(f, _) => each_row(inputs, out, |[x], out| f.apply_f64(tier, x, out)),
                Self::Binary(f, DType::F32) => {
                    each_row(inputs, out, |[a, b], out| f.apply_f32(tier, a, b, out))
                }
                Self::Binary(f, DType::F64) => {
                    each_row(inputs, out, |[a, b], out| f.apply_f64(tier, a, b, out))
                }
                Self::Binary(_, dtype) => {
                    with_primitive!(integer T = dtype => each_row(inputs, out, integer_power::<T>))
                }
                Self::Subtract(dtype) => {
                    with_primitive!(float T = dtype => map!(2, |a: T = 0, b: T = 1| a - b))
                }
                Self::Divide(dtype) => {
                    with_primitive!(float T = dtype => map!(2, |a: T = 0, b: T = 1| a / b))
                }
                Self::SquaredDifference(dtype) => {
                    with_primitive!(float T = dtype => map!(2, |a: T = 0, b: T = 1| (a - b) * (a - b)))
                }
                Self::DivideBy(n, dtype) => {
                    with_primitive!(float T = dtype => map!(0, |a: T = 0| a / T::of_f64(n)))
                }
                Self::SquareRoot(dtype) => {
                    with_primitive!(float T = dtype => map!(0, |a: T = 0| a.sqrt()))
                }
                Self::PositionOfMatch(dtype) => with_primitive!(
                    [U8 u8 U16 u16 U32 u32 U64 u64 F32 f32 F64 f64] T = dtype.unsigned() =>
                    map!(3, |value: T = 0, extreme: T = 1, position: i64 = 2| {
                        if (value == extreme) | value.partial_cmp(&value).is_none() { position } else { i64::MAX }
                    })
                ),
                Self::Ramp { start, stop, last } => {
                    let step = (stop - start) / last.max(1) as f64;
                    map!(0, |at: i64 = 0| if at == 0 { start } else if at == last { stop } else { start + at as f64 * step })
                }
                Self::Locate(locate @ Locate { bounds: Bounds::Wrapped, .. }, dtype) => {
                    with_primitive!(integer T = dtype => wrap::<T>(locate, inputs[0], out))
                }
                Self::Locate(locate, dtype) => {
                    with_primitive!(integer T = dtype => map!(0, |index: T = 0| locate.bounded(index.saturate_to())))
                }
                Self::AddOffsets => {
                    map!(0, |a: i64 = 0, b: i64 = 1| (a as u64 + b as u64).min(i64::MAX as u64))
                }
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

/// A scalar loop, since it divides.
///
/// # Safety
/// As for [`Kernel::run`], with one input of type `T` and an output of `i64`.
unsafe fn wrap<T: Primitive>(locate: Locate, input: Input, out: Output) -> bool {
    for row in 0..out.rows {
        for col in 0..out.cols {
            // SAFETY: the caller's promise.
            unsafe {
                out.ptr
                    .cast::<i64>()
                    .add(row * out.cols + col)
                    .write(locate.wrapped(*input.row::<T>(row).add(col)))
            };
        }
    }
    false
}
