//! The two nests around a formula, and the way into their loops, which are in `store.rs` and `totals.rs`.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::align::{aligned, wants_cutting};
use super::chains::{GROUPED_CHAIN, in_chains};
use super::fold::{Fold, Totals};
use super::form::{Copied, MAX_UNROLLED};
use super::position::Position;
use super::store::store;
use super::{Form, Formed, Formula, MAX_INPUTS, Stretched};
#[cfg(debug_assertions)]
use super::{store::block, strips};
use crate::routine::{Copying, Kernel, Track};
use crate::simd::SimdLevel::{Avx2, Avx512, Baseline};
use crate::simd::{Body, Need, SimdLevel, Tier};

/// A kernel with the form `Self::Form`.
pub trait Compiled: Kernel {
    type Form: Formed;

    /// The same work in a form that suits some large inputs better: [`Stretched`], which only a tier that
    /// [has](Tier::has_common) it can run, [`Copied`], or a contraction.
    const VARIANT: Option<Variant<Self>> = None;

    /// Like [`Kernel::run`], but inlined if it is a nest.
    ///
    /// # Safety
    /// As for [`Kernel::run`], but an input of a [`MapNest`] may overlap the output. The form is unrolled.
    #[inline(always)]
    unsafe fn run_unrolled(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.run(tracks, rows, cols) }
    }
}

/// The way from a kernel to another for the same work, and the form of that.
pub type Variant<K> = (fn(&K) -> &dyn Kernel, &'static Form);

/// The loops of the form `S` that store the formula `F`.
#[repr(transparent)]
pub struct MapNest<F, S>(F, PhantomData<fn() -> S>);

/// The loops of the form `S` that fold the formula `F` with `O`. They write totals, or add to them if the form
/// updates.
#[repr(transparent)]
pub struct FoldNest<F, S, O>(pub(super) F, PhantomData<fn() -> (S, O)>);

/// A kernel of the library, which its maker has matched to the form `S`.
#[repr(transparent)]
pub struct Routine<K, S>(pub K, pub PhantomData<fn() -> S>);

impl<K: Kernel, S: Formed> Kernel for Routine<K, S> {
    #[inline(always)]
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        const { assert!(!S::FORM.has_planes, "a routine takes one block") };
        // SAFETY: the caller's promise.
        unsafe { self.0.run(tracks, rows, cols) }
    }
}

impl<K: Kernel, S: Formed> Compiled for Routine<K, S> {
    type Form = S;
}

/// The loops of the nest `N`, which ask what its [`Kernel::run`] does.
pub(super) type Loops<N> = unsafe fn(&N, &[Track], usize, usize) -> bool;

/// The [`Loops`] of a nest around the formula `$F`: its `in_strips` in a debug build, if the formula fits, and else `$fused`.
/// The library's own tests ask for either.
macro_rules! strips_or {
    ($F:ident, $fused:expr) => {
        match () {
            #[cfg(all(debug_assertions, not(test)))]
            _ if $F::NODE.fits() => Self::in_strips,
            #[cfg(all(debug_assertions, test))]
            _ if $F::NODE.fits() => |nest, tracks, rows, cols| {
                let loops: Loops<Self> =
                    if strips::are_asked_for() { Self::in_strips } else { const { $fused } };
                // SAFETY: the caller's promise, and the formula fits.
                unsafe { loops(nest, tracks, rows, cols) }
            },
            _ => $fused,
        }
    };
}
pub(super) use strips_or;

macro_rules! nests {
    ($($name:ident [$($fold:ident)?];)*) => {$(
        impl<F: Formula, S: Formed $(, $fold: Fold)?> $name<F, S $(, $fold)?> {
            #[inline(always)]
            pub fn of(formula: &F) -> &Self {
                // SAFETY: the nest is transparent.
                unsafe { &*std::ptr::from_ref(formula).cast() }
            }

            const LOOPS: Loops<Self> =
                strips_or!(F, if S::FORM.has_planes { Planes::<Self, S>::enter } else { enter::<Self, S> });
        }

        impl<F: Formula, S: Formed $(, $fold: Fold)?> Kernel for $name<F, S $(, $fold)?> {
            #[inline(never)]
            unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
                // SAFETY: the caller's promise.
                unsafe {
                    if const { S::FORM.is_routine } {
                        Copying(size_of::<F::Value>()).between(&tracks[0], &tracks[1 + F::SUMMARY.first_input()], rows, cols);
                        false
                    } else if const { S::FORM.is_unrolled } {
                        Body::run(self, Baseline, tracks, rows, cols)
                    } else if const { S::FORM.writes_lines() } && wants_cutting(&tracks[0], rows, cols, size_of::<F::Value>()) {
                        aligned(self, S::FORM, tracks, rows, cols)
                    } $(else if const { S::FORM.cuts_rows() && Totals::<F::Value, $fold>::ACCUMULATOR.rounds }
                        && rows > GROUPED_CHAIN
                        && tracks[0].row == 0
                        && (tracks[0].col == 1 || cols == 1)
                    {
                        in_chains(self, S::FORM, Totals::<F::Value, $fold>::ACCUMULATOR, tracks, rows, cols)
                    })? else {
                        Self::LOOPS(self, tracks, rows, cols)
                    }
                }
            }
        }
    )*};
}

nests! {
    MapNest [];
    FoldNest [O];
}

/// With AVX2, LLVM leaves fewer bytes than this to a scalar loop, in which an extreme becomes a branch. The baseline takes
/// four at a time.
const FEW_BYTES: usize = 8;

/// # Safety
/// As `nest` asks, whose form is `S`.
#[inline(always)]
unsafe fn enter<B: Body<Operand = Track>, S: Formed>(
    nest: &B,
    tracks: &[Track],
    rows: usize,
    cols: usize,
) -> bool {
    let tier = if const { S::FORM.has_byte_totals() } && cols < FEW_BYTES {
        Tier::BASELINE
    } else {
        Tier::current()
    };
    // SAFETY: the caller's promise.
    unsafe { tier.enter(nest, tracks, rows, cols) }
}

/// The nest `B`, whose form is `S`, inside a loop over planes.
#[repr(transparent)]
struct Planes<B, S>(B, PhantomData<S>);

impl<B: Body<Operand = Track>, S: Formed> Planes<B, S> {
    /// # Safety
    /// As `nest` asks, in each plane.
    #[inline(always)]
    unsafe fn enter(nest: &B, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise, and this type is transparent.
        unsafe { enter::<_, S>(&*std::ptr::from_ref(nest).cast::<Self>(), tracks, rows, cols) }
    }
}

impl<B: Body<Operand = Track>, S: Formed> Body for Planes<B, S> {
    type Operand = Track;
    const LEVELS: (SimdLevel, SimdLevel) = B::LEVELS;
    const NEED: Need = B::NEED;

    #[inline(always)]
    unsafe fn run(&self, level: SimdLevel, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (mut room, count) = (MaybeUninit::<[Track; 1 + MAX_INPUTS]>::uninit(), const { S::FORM.count });
        let (mut planes, mut fault) = (tracks[0].planes, false);
        // SAFETY: the caller's promise, and there is room for each track.
        unsafe {
            room.as_mut_ptr().cast::<Track>().copy_from_nonoverlapping(tracks.as_ptr(), count);
            let own = std::slice::from_raw_parts_mut(room.as_mut_ptr().cast::<Track>(), count);
            loop {
                fault |= self.0.run(level, own, rows, cols);
                planes -= 1;
                if planes == 0 {
                    return fault;
                }
                let mut k = 0;
                while k < count {
                    own[k].ptr = own[k].moved(own[k].plane, S::FORM.operands[k].size).ptr;
                    k += 1;
                }
            }
        }
    }
}

impl<F: Formula, S: Formed> MapNest<F, S> {
    /// # Safety
    /// As for [`Kernel::run`], and the formula fits.
    #[cfg(debug_assertions)]
    unsafe fn in_strips(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            strips::store((&raw const self.0).cast(), &F::NODE, S::FORM, tracks, block::<S>(rows, cols))
        }
    }

    #[inline(always)]
    fn stretched(&self) -> &dyn Kernel {
        MapNest::<F, Stretched<S>>::of(&self.0)
    }

    #[inline(always)]
    fn copied(&self) -> &dyn Kernel {
        MapNest::<F, Copied<S>>::of(&self.0)
    }
}

impl<F: Formula, S: Formed> Body for MapNest<F, S> {
    type Operand = Track;
    const LEVELS: (SimdLevel, SimdLevel) = match S::FORM.is_stretched {
        true => (Avx2, Avx2),
        false => (Baseline, if S::FORM.need_of_wide_registers().is_some() { Avx512 } else { Avx2 }),
    };
    const NEED: Need = if let Some(need) = S::FORM.need_of_wide_registers() { need } else { Need::Nothing };

    #[inline(always)]
    unsafe fn run(&self, level: SimdLevel, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { store::<F, S>(&self.0, Position::first(S::FORM, level, tracks.as_ptr()), rows, cols) }
    }
}

impl<F: Formula, S: Formed> Compiled for MapNest<F, S> {
    type Form = S;

    const VARIANT: Option<Variant<Self>> = match S::FORM.columns() {
        _ if S::FORM.splits_stack() => Some((Self::copied, Copied::<S>::FORM)),
        0 => None,
        _ => Some((Self::stretched, Stretched::<S>::FORM)),
    };

    #[inline(always)]
    unsafe fn run_unrolled(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (mut values, mut fault) = ([const { MaybeUninit::uninit() }; MAX_UNROLLED], false);
        let (first, width) = (Position::first(S::FORM, Baseline, tracks.as_ptr()), S::FORM.width);
        let position = |at: usize| Position {
            row: (at / width / cols) as isize,
            col: (at / width % cols) as isize,
            lane: (at % width) as isize,
            ..first
        };
        // SAFETY: the caller's promise. Nothing is written until all is read.
        unsafe {
            let mut at = 0;
            while at < rows * cols * width {
                let mut here = position(at);
                if const { S::FORM.updates } {
                    here.overwrites::<F::Value>(*here.of(0));
                }
                values[at] = MaybeUninit::new(self.0.value(&here, &mut fault));
                at += 1;
            }
            let mut at = 0;
            while at < rows * cols * width {
                *position(at).of(0) = values[at];
                at += 1;
            }
        }
        fault
    }
}
