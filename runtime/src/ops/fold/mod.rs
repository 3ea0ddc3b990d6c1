//! Reduces a block along its rows or down its columns.
//!
//! For the blocks named at each function, the order of operations depends only on the tier and the extents,
//! never on addresses, so results repeat exactly. Partial sums are kept in many lanes and joined as a tree,
//! which keeps every chain of additions below about 64. Other blocks are folded too, in longer chains.

mod block;
mod columns;
mod kernels;
mod operator;
mod rows;
#[cfg(test)]
mod tests;

use self::block::Block;
use self::kernels::Kernels;
use self::operator::{Lanes, Operator};
use crate::element::DType;
use crate::simd::{SimdLevel, Tier, bytes};

/// How elements are combined.
///
/// `Sum` and `Prod` take `F32`, `F64`, `U64` and `I64`; integers wrap. `Min` and `Max` take every type but
/// the storage-only ones; a NaN wins, and the sign of a zero is unspecified.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fold {
    /// Addition.
    Sum,
    /// Multiplication.
    Prod,
    /// The least.
    Min,
    /// The greatest.
    Max,
}

/// Sets `out[r]` to the fold of row `r`, combined with the old `out[r]` if `accumulate`.
///
/// Sums keep their accuracy up to 2048 columns. Equal rows give equal results, wherever they are.
///
/// # Safety
/// `rows` and `cols` are at least 1. Each row is `cols` contiguous, aligned and initialised elements of
/// `dtype`, and starts `row_stride` elements after the one before. `out` has room for `rows` aligned
/// elements, which are initialised if `accumulate`, and overlaps no row.
///
/// # Panics
/// If `fold` does not take `dtype`.
#[expect(clippy::too_many_arguments, reason = "a block is passed as plain scalars")]
pub unsafe fn each_row(
    tier: Tier,
    fold: Fold,
    dtype: DType,
    rows: usize,
    cols: usize,
    from: *const u8,
    row_stride: isize,
    out: *mut u8,
    accumulate: bool,
) {
    let block = Block::new(dtype, rows, cols, from, row_stride);
    // SAFETY: the caller's promise.
    unsafe { rows::fold(Kernels::of(tier, fold, dtype), &block, out, accumulate) }
}

/// Sets `out[c]` to the fold of column `c`, combined with the old `out[c]` if `accumulate`.
///
/// Sums keep their accuracy up to 32 rows or, in a dense block of fewer than 32 columns, 4096 elements.
///
/// # Safety
/// As for [`each_row`], but `out` has `cols` elements.
///
/// # Panics
/// If `fold` does not take `dtype`.
#[expect(clippy::too_many_arguments, reason = "a block is passed as plain scalars")]
pub unsafe fn each_column(
    tier: Tier,
    fold: Fold,
    dtype: DType,
    rows: usize,
    cols: usize,
    from: *const u8,
    row_stride: isize,
    out: *mut u8,
    accumulate: bool,
) {
    let block = Block::new(dtype, rows, cols, from, row_stride);
    // SAFETY: the caller's promise.
    unsafe { columns::fold(Kernels::of(tier, fold, dtype), &block, cols, out, accumulate) }
}

impl Kernels {
    /// The widest loops that `tier` has.
    #[inline(always)]
    fn of(tier: Tier, fold: Fold, dtype: DType) -> &'static Self {
        use operator::*;
        let tiers = match (fold, dtype) {
            (Fold::Sum, DType::F32) => SumF32::TIERS,
            (Fold::Sum, DType::F64) => SumF64::TIERS,
            (Fold::Sum, DType::U64 | DType::I64) => Sum64::TIERS,
            (Fold::Prod, DType::F32) => ProdF32::TIERS,
            (Fold::Prod, DType::F64) => ProdF64::TIERS,
            (Fold::Prod, DType::U64 | DType::I64) => Prod64::TIERS,
            (Fold::Min, DType::U8 | DType::Bool) => MinU8::TIERS,
            (Fold::Max, DType::U8 | DType::Bool) => MaxU8::TIERS,
            (Fold::Min, DType::I8) => MinI8::TIERS,
            (Fold::Max, DType::I8) => MaxI8::TIERS,
            (Fold::Min, DType::U16) => MinU16::TIERS,
            (Fold::Max, DType::U16) => MaxU16::TIERS,
            (Fold::Min, DType::I16) => MinI16::TIERS,
            (Fold::Max, DType::I16) => MaxI16::TIERS,
            (Fold::Min, DType::U32) => MinU32::TIERS,
            (Fold::Max, DType::U32) => MaxU32::TIERS,
            (Fold::Min, DType::I32) => MinI32::TIERS,
            (Fold::Max, DType::I32) => MaxI32::TIERS,
            (Fold::Min, DType::U64) => MinU64::TIERS,
            (Fold::Max, DType::U64) => MaxU64::TIERS,
            (Fold::Min, DType::I64) => MinI64::TIERS,
            (Fold::Max, DType::I64) => MaxI64::TIERS,
            (Fold::Min, DType::F32) => MinF32::TIERS,
            (Fold::Max, DType::F32) => MaxF32::TIERS,
            (Fold::Min, DType::F64) => MinF64::TIERS,
            (Fold::Max, DType::F64) => MaxF64::TIERS,
            _ => unsupported(fold, dtype),
        };
        &tiers[usize::from(tier.level() > SimdLevel::Baseline)]
    }

    const fn vector<V: Lanes, Op: Operator>(narrower: &'static Self) -> Self {
        Self {
            width: V::BYTES,
            narrower: Some(narrower),
            short_rows: rows::short::<V, Op>,
            long_rows: rows::long::<V, Op>,
            columns: columns::vector::<V, Op>,
        }
    }
}

#[cold]
fn unsupported(fold: Fold, dtype: DType) -> ! {
    panic!("there is no {fold:?} fold of {dtype:?}")
}

/// The loops of an operator, from narrow to wide.
trait Compiled: Operator + Sized {
    const SCALAR: Kernels = Kernels {
        width: size_of::<Self::Element>(),
        narrower: None,
        short_rows: rows::scalar::<Self>,
        long_rows: rows::scalar::<Self>,
        columns: columns::scalar::<Self>,
    };
    const PORTABLE: Kernels = Kernels::vector::<bytes::Portable, Self>(&Self::SCALAR);
    #[cfg(target_arch = "x86_64")]
    const WIDEST: Kernels = Kernels::vector::<bytes::Avx2, Self>(&Self::PORTABLE);
    #[cfg(not(target_arch = "x86_64"))]
    const WIDEST: Kernels = Self::PORTABLE;
    /// For the baseline, and for every other tier.
    const TIERS: &'static [Kernels; 2] = &[Self::PORTABLE, Self::WIDEST];
}

impl<Op: Operator> Compiled for Op {}
