//! Index tensors and masks: checks them, and combines them into the one index that a gather takes.

use super::Builder;
use crate::element::{DType, Number, Primitive, with_primitive};
use crate::error::Result;
use crate::kernel::{Locate, Routine};
use crate::ops::fold::{self, Fold};
use crate::ops::indexed::Pick;
use crate::plan::graph::Id;
use crate::simd::Tier;
use crate::strided::{Bounds, Extents, Memory, reach, reshaped};

/// One index, and the axis that it picks from.
#[derive(Clone, Copy)]
pub struct Part {
    pub index: Id,
    pub locate: Locate,
    /// The offset of position 0, in elements.
    pub shift: isize,
}

/// All the indices of a selection, as one.
#[derive(Clone, Copy)]
pub struct Picked {
    pub index: Id,
    pub pick: Pick,
    pub shift: isize,
}

impl Builder<'_> {
    /// Reports the first element of `index` that `bounds` refuses.
    pub(super) fn check_index(&mut self, index: Id, bounds: Bounds, axis: usize, size: usize) -> Result<()> {
        let dtype = self[index].dtype;
        let (low, high) = with_primitive!(integer T = dtype => T::LIMITS);
        if [low, high].iter().all(|&extreme| bounds.allows(extreme, size)) {
            return Ok(());
        }
        self.inspect(index, &|run, len| {
            // SAFETY: `run` holds `len` elements of `dtype`, and `extreme` has room for one.
            let read = |ptr| unsafe { Number::read(ptr, dtype) }.cast::<i128>();
            let extreme = |fold| {
                let mut extreme = 0_u64;
                // SAFETY: as above.
                unsafe {
                    fold::each_row(
                        Tier::current(),
                        fold,
                        dtype,
                        1,
                        len,
                        run,
                        0,
                        (&raw mut extreme).cast(),
                        false,
                    )
                };
                read((&raw const extreme).cast())
            };
            if bounds.allows(extreme(Fold::Max), size)
                && (low == 0 || bounds.allows(extreme(Fold::Min), size))
            {
                return Ok(());
            }
            (0..len).try_for_each(|at| {
                bounds.locate(read(run.wrapping_add(at * dtype.size())), axis, size).map(drop)
            })
        })
    }

    /// The `usize` positions of true in a mask, in row-major order.
    pub fn nonzero(&mut self, mask: Id) -> Result<Id> {
        let positions = self.positions_of_true(mask)?;
        Ok(self.load(&positions))
    }

    fn positions_of_true(&mut self, mask: Id) -> Result<Memory> {
        assert_eq!(self[mask].dtype, DType::Bool, "the element type of a mask");
        let mask = self.dense(mask)?;
        // SAFETY: these are the mask's elements, and its pointer is not null even if there are none.
        let flags = unsafe { std::slice::from_raw_parts(mask.ptr, mask.extents.count()) };
        let count = flags.chunks(255).map(|chunk| chunk.iter().sum::<u8>() as usize).sum();
        // Each position is written whether or not it is kept, so one more needs room.
        let room = self.temporary(usize::DTYPE, Extents::new(&[count + 1])?)?;
        let mut kept = 0;
        for (first, chunk) in (0..).step_by(64).zip(flags.chunks(64)) {
            if chunk.iter().fold(0, |any, flag| any | flag) != 0 {
                for (at, &flag) in (first..).zip(chunk) {
                    // SAFETY: `kept` is at most `count`.
                    unsafe { room.ptr.cast::<usize>().add(kept).write(at) };
                    kept += flag as usize;
                }
            }
        }
        self.has_run = true;
        Ok(Memory::dense(room.ptr, room.dtype, Extents::of_checked(&[count])))
    }

    /// The index that a mask stands for, on the axes of `base` from `axis`. Its extents are theirs.
    pub(super) fn mask_part(&mut self, mask: Id, base: &Memory, axis: usize) -> Result<Part> {
        let (extents, positions) = (self[mask].extents, self.positions_of_true(mask)?);
        let mut strides = [0; _];
        strides[extents.slot_of(0)..]
            .copy_from_slice(&base.strides[base.extents.slot_of(axis)..][..extents.rank()]);
        let flat = Extents::of_checked(&[extents.count()]);
        let (size, stride, shift) = match reshaped(&extents, &strides, &flat) {
            Some(strides) => (extents.count(), strides[flat.slot_of(0)], 0),
            None => {
                let (low, high) = reach(&extents, &strides);
                let (low, high) = (low as isize, high as isize);
                // SAFETY: the positions are a temporary that nothing else refers to yet.
                let list = unsafe {
                    std::slice::from_raw_parts_mut(positions.ptr.cast::<usize>(), positions.extents.count())
                };
                list.iter_mut().for_each(|at| *at = (extents.offset_of(*at, &strides) - low) as usize);
                ((high - low) as usize + 1, 1, low)
            }
        };
        Ok(Part {
            index: self.load(&positions),
            locate: Locate { bounds: Bounds::Strict, size, stride },
            shift,
        })
    }

    /// Combines checked indices, which already lie on their axes of the result.
    pub(super) fn combine(&mut self, parts: &[Part]) -> Result<Picked> {
        if let [Part { index, locate: Locate { bounds: Bounds::Strict, size, stride }, shift }] = *parts {
            return Ok(Picked { index, pick: Pick { dtype: self[index].dtype, size, stride }, shift });
        }
        let (mut sum, mut size, mut shift) = (None, 1, 0);
        for &Part { index, locate, shift: own } in parts {
            let (span, dtype) = (locate.size.saturating_sub(1) as isize * locate.stride, self[index].dtype);
            (size, shift) = (size + span.unsigned_abs(), shift + own + span.min(0));
            // SAFETY: `Locate` is told the index's type, and both routines give `i64`.
            sum = Some(unsafe {
                let distance = self.routine(Routine::Locate(locate, dtype), DType::I64, &[index])?;
                sum.map_or(Ok(distance), |sum| {
                    self.routine(Routine::AddOffsets, DType::I64, &[sum, distance])
                })?
            });
        }
        Ok(Picked {
            index: sum.expect("there is an index"),
            pick: Pick { dtype: DType::I64, size, stride: 1 },
            shift,
        })
    }
}
