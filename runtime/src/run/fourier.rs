//! `fft` and its kin. Short lines along the last axis are transformed tile by tile, and any others all at once.

use std::alloc::Layout;

use super::axis::each_line;
use super::context::Cx;
use super::deferred::defer;
use super::value::Value;
use super::work::{Lines, Whole, Work};
use crate::element::DType;
use crate::error::{Result, ensure};
use crate::routine::fourier::{Fourier, GROUP, STACK_BYTES, Transform};
use crate::routine::pack::Grid;
use crate::schedule::limits::LONGEST_LINE;
use crate::strided::{Extents, LAST, MAX_RANK, Memory};
use crate::tensor::Storage;

/// The transform of each line along an axis. The inverse of a real one gives `len` samples.
pub fn transform<'a>(
    cx: Cx<'a>,
    x: Value<'a>,
    which: Fourier,
    len: Option<usize>,
    axis: i32,
    text: &'static str,
) -> Result<Value<'a>> {
    let (axis, part) = (x.extents.axis(axis)?, x.dtype.part());
    assert!(
        matches!(part, DType::F32 | DType::F64)
            && x.dtype.is_complex() != (which == Fourier::Rfft)
            && len.is_some() == (which == Fourier::Irfft),
        "the arguments of a transform"
    );
    let (given, slot) = (x.extents[axis], x.extents.slot_of(axis));
    ensure!(given > 0, Shape, "axis {axis} of shape {} is empty, and has no transform", x.extents);
    ensure!(len != Some(0), Shape, "a transform cannot give 0 samples");
    let transform = Transform { which, part, len: len.unwrap_or(given), given };
    let dtype = match (which, part) {
        (Fourier::Irfft, _) => part,
        (_, DType::F32) => DType::Complex32,
        _ => DType::Complex64,
    };
    let (extents, cost) = (
        x.extents.resized(axis, transform.results())?,
        part.size() * (8 + 2 * transform.len.ilog2() as usize),
    );
    let is_short = given.saturating_mul(x.dtype.size()).max(transform.results().saturating_mul(dtype.size()))
        <= LONGEST_LINE;
    let work = match slot == LAST && is_short && transform.room(1) <= STACK_BYTES {
        true => Work::Lines(Lines { kernel: cx.put(transform)?, cost }),
        false => Work::Whole(cx.put(Along { transform, slot, cost })?),
    };
    // SAFETY: the transform takes the lines of `x`, and gives those of the result.
    unsafe { defer(cx, work, &mut [x], extents, x.layout, dtype, text) }
}

struct Along {
    transform: Transform,
    slot: usize,
    /// That of one element.
    cost: usize,
}

impl Whole for Along {
    fn cost(&self, _: &[Value<'_>], out: &Extents) -> usize {
        out.count().saturating_mul(self.cost)
    }

    unsafe fn compute(&self, cx: Cx<'_>, inputs: &[Value<'_>], out: &Memory) -> Result<()> {
        let (from, &Self { ref transform, slot, .. }) = (&inputs[0].memory(), self);
        let lines = out.extents.narrowed(slot, 1);
        // Neighbours along the last of the other axes are a group.
        let inner = (0..MAX_RANK).rfind(|&own| lines.slots()[own] > 1).unwrap_or(slot);
        let (across, outer) = (lines.slots()[inner], lines.narrowed(inner, 1));
        let group = if inner > slot { GROUP.min(across) } else { 1 };
        let (groups, room) = (across.div_ceil(group), transform.room(group));
        cx.note_heap();
        each_line(
            cx.threads,
            outer.count() * groups,
            self.cost(inputs, &out.extents),
            &|memory: &mut Option<Storage>, first, count| {
                let memory = match memory {
                    Some(memory) => memory,
                    None => memory.insert(Storage::on_heap(room / 8, Layout::new::<u64>(), true)?),
                };
                for (number, start) in
                    (first..first + count).map(|task| (task / groups, task % groups * group))
                {
                    let [from, to] = [from, out].map(|side @ Memory { strides, .. }| Grid {
                        ptr: side.at(outer.offset_of(number, strides) + start as isize * strides[inner]),
                        row: strides[inner],
                        col: strides[slot],
                    });
                    // SAFETY: the caller's promise. Each group has its own part of `out`, and each thread its own memory.
                    unsafe {
                        transform.run_in(memory.as_mut_ptr(), group, group.min(across - start), from, to)
                    };
                }
                Ok(())
            },
        )
    }
}
