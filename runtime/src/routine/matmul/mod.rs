//! The product of two strided matrices, on one thread.
//!
//! | Method | Takes |
//! |---|---|
//! | `tiny` | Floats with a right operand of at most 8 by 4, or of 8 by 8 under at most 12 rows |
//! | `dots` | A few rows or columns, where the other operand is contiguous along the depth |
//! | `tiles` | All else. Under a few rows, the right operand streams past in place. |
//!
//! Methods add in different orders, and only some fuse multiplications with additions. One is chosen for a whole
//! product, and gives each element the same bits wherever it lies and however the product is cut.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod dots;
mod lanes;
#[cfg(test)]
mod tests;
mod tiles;
mod tiny;

use super::contraction::{Depth, Tiler};
use super::grid::Grid;
use super::{Kernel, Track, instance};
use crate::element::DType;
use crate::simd::Tier;
use lanes::Multiplicand;

/// The most terms that a tile adds in registers.
pub const CHAIN: usize = 256;
/// The most terms of one call for dot products, each of which spreads them over a register.
pub const DOT_CHAIN: usize = 1024;
/// Hardware prefetchers follow about this many rows at once.
const STREAMS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Method {
    Tiny,
    Dots,
    Tiles,
    Streams,
}

/// The kernel of one product. Its inputs are the left and the right operand, with any steps, and it takes a [`Depth`].
/// Integers wrap.
#[derive(Clone, Copy)]
pub struct Product {
    tier: Tier,
    typed: ForType,
    pub method: Method,
    /// Whether it runs as `out.T = b.T @ a.T`.
    is_turned: bool,
    /// The number of columns that the whole has as it is run, which decides the kind of vector.
    cols: usize,
}

impl Product {
    /// For `m` by `k` times `k` by `n`, of a type that is `F32`, `F64` or an integer.
    #[inline(always)]
    pub fn new(
        tier: Tier,
        (dtype, multiplier): (DType, Multiplier),
        [m, k, n]: [usize; 3],
        a: &Track,
        b: &Track,
    ) -> Self {
        let (size, is_deep) = (dtype.size().max(2), k >= 32);
        let is_thin = n * size < 32;
        let (method, is_turned) = match () {
            _ if dtype.is_float() && tiny::suits([m, k, n]) => (Method::Tiny, false),
            _ if is_deep && a.lane == 1 && (is_thin || n * size <= 48 && k >= 128) => (Method::Dots, true),
            _ if is_deep && b.lane == 1 && m <= (k / 8).min(32) => (Method::Dots, false),
            _ if is_thin && a.row == 1 && m >= 16 => (Method::Streams, true),
            _ if m <= 6 && b.col == 1 && !Tiler::takes(b, size, k) => (Method::Streams, false),
            _ => (Method::Tiles, false),
        };
        Self { tier, typed: multiplier.on(dtype), method, is_turned, cols: if is_turned { m } else { n } }
    }

    /// # Safety
    /// As for [`Kernel::run`], with elements of `T`.
    unsafe fn run_as<T: Multiplicand>(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (own, rows, cols) = match *tracks {
            [ref out, ref a, ref b] if self.is_turned => {
                (&[out.transposed(), b.transposed(), a.transposed()][..], cols, rows)
            }
            _ => (tracks, rows, cols),
        };
        // SAFETY: the caller's promise, which holds for the transposes too.
        unsafe {
            match self.method {
                Method::Tiny => tiny::multiply::<T>(own, rows, cols),
                Method::Dots => dots::multiply::<T>(self.tier, own, rows, cols),
                Method::Tiles => tiles::multiply::<T>(self.tier, self.cols, CHAIN, own, rows, cols),
                Method::Streams => tiles::multiply::<T>(self.tier, self.cols, STREAMS, own, rows, cols),
            }
        }
    }
}

impl Kernel for Product {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise, and the function is for a type of the size of the elements.
        unsafe { (self.typed)(self, tracks, rows, cols) };
        false
    }
}

type ForType = unsafe fn(&Product, &[Track], usize, usize);

instance! {
    /// The product of a type. Wrapping integers have the same bits whether signed or not.
    Multiplier: ForType = |dtype| match dtype {
        DType::F32 => Some(in_f32),
        DType::F64 => Some(in_f64),
        DType::U8 | DType::I8 => Some(Product::run_as::<u8>),
        DType::U16 | DType::I16 => Some(Product::run_as::<u16>),
        DType::U32 | DType::I32 => Some(Product::run_as::<u32>),
        DType::U64 | DType::I64 => Some(Product::run_as::<u64>),
        _ => None,
    }
}

/// The library compiles the products of floats itself, since each would add seconds to every build of a user's crate.
macro_rules! precompiled {
    ($($name:ident $T:ident;)*) => {$(
        #[inline(never)]
        unsafe fn $name(product: &Product, tracks: &[Track], rows: usize, cols: usize) {
            // SAFETY: the caller's promise.
            unsafe { product.run_as::<$T>(tracks, rows, cols) }
        }
    )*};
}

precompiled! {
    in_f32 f32;
    in_f64 f64;
}

/// The operands of one call, as matrices.
#[derive(Clone, Copy)]
struct Block {
    out: Grid,
    a: Grid,
    b: Grid,
    depth: Depth,
}

impl Block {
    #[inline(always)]
    fn of(tracks: &[Track]) -> Self {
        let [out, a, b] = tracks else { panic!("a product has two inputs") };
        Self {
            out: out.grid(),
            a: Grid { col: a.lane, ..a.grid() },
            b: Grid { row: b.lane, ..b.grid() },
            depth: Depth::of(out),
        }
    }
}
