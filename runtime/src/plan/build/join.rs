//! Values made of pieces: `concat`, `stack`, `roll` and `pad`.
//!
//! No piece is copied. The pass that consumes the result is cut at the seams instead.

use smallvec::SmallVec;

use super::Builder;
use super::select::Index;
use crate::error::{Result, ensure};
use crate::plan::graph::{Id, Ids, Op};
use crate::strided::{Bounds, Extents, Layout, MAX_RANK, Run};

/// What `pad` adds.
#[derive(Clone, Copy, PartialEq)]
pub enum Padding {
    Constant,
    Edge,
    Reflect,
    Wrap,
}

impl Builder<'_> {
    pub fn concat(&mut self, parts: &[Id], axis: i32) -> Result<Id> {
        let (first, mut names) = (self[parts[0]].extents, Layout::NONE);
        let axis = first.axis(axis)?;
        for &part in parts {
            let theirs = self[part].extents;
            let fits = theirs.rank() == first.rank()
                && (0..first.rank()).all(|k| k == axis || theirs[k] == first[k]);
            ensure!(fits, Shape, "cannot join shapes {first} and {theirs} along axis {axis}");
            names = names.merge(self[part].layout)?;
        }
        self.join(parts, axis, self[parts[0]].layout)
    }

    pub fn stack(&mut self, parts: &[Id], axis: i32) -> Result<Id> {
        let first = self[parts[0]].extents;
        let mut layers = Ids::new();
        for &part in parts {
            ensure!(
                self[part].extents == first,
                Shape,
                "cannot stack shapes {first} and {}",
                self[part].extents
            );
            layers.push(self.unsqueeze(part, axis)?);
        }
        self.concat(&layers, axis)
    }

    /// `parts` differ only along `axis`.
    fn join(&mut self, parts: &[Id], axis: usize, layout: Layout) -> Result<Id> {
        let (dtype, first) = (self[parts[0]].dtype, self[parts[0]].extents);
        assert!(parts.iter().all(|&part| self[part].dtype == dtype), "joining different types");
        let total = parts.iter().fold(0_usize, |total, &part| total.saturating_add(self[part].extents[axis]));
        let (extents, slot) = (first.resized(axis, total)?, first.slot_of(axis));
        let (mut pieces, mut start) = (SmallVec::<[(usize, Id); 8]>::new(), 0);
        for &part in parts.iter().filter(|_| extents.count() > 0) {
            let (len, back) = (self[part].extents[axis], -(start as isize));
            if len > 0 {
                let placed =
                    self.relay(part, extents, &|strides| Some((back.wrapping_mul(strides[slot]), *strides)))?;
                pieces.push((start, placed.expect("strides can express a shift")));
                start += len;
            }
        }
        let joined =
            if pieces.is_empty() { self.zeros(dtype, extents) } else { self.split(&pieces, extents, slot) };
        Ok(self.named(joined, layout))
    }

    /// A balanced tree of choices between pieces, each given with its start.
    fn split(&mut self, pieces: &[(usize, Id)], extents: Extents, slot: usize) -> Id {
        let (low, high) = pieces.split_at(pieces.len() / 2);
        if low.is_empty() {
            return high[0].1;
        }
        let strides: [isize; MAX_RANK] = std::array::from_fn(|at| (at == slot) as isize);
        let position = self.positions(extents, -(high[0].0 as isize), strides);
        let inputs = [position, self.split(low, extents, slot), self.split(high, extents, slot)];
        let dtype = self[inputs[1]].dtype;
        self.push(Op::Split, dtype, extents, &inputs)
    }

    pub fn roll(&mut self, x: Id, shift: i128, axis: i32) -> Result<Id> {
        let axis = self[x].extents.axis(axis)?;
        let size = self[x].extents[axis];
        let moved = shift.rem_euclid(size.max(1) as i128) as usize;
        let tail = self.slice(x, axis, Run { start: size - moved, len: moved, step: 1 })?;
        let head = self.slice(x, axis, Run::whole(size - moved))?;
        self.join(&[tail, head], axis, self[x].layout)
    }

    /// `value` is the constant, if it is not zero.
    pub fn pad(
        &mut self,
        x: Id,
        [before, after]: [usize; 2],
        axis: i32,
        mode: Padding,
        value: Option<Id>,
    ) -> Result<Id> {
        let (extents, axis) = (self[x].extents, self[x].extents.axis(axis)?);
        let (size, dtype) = (extents[axis], self[x].dtype);
        let extends = size > 0 || mode == Padding::Constant || before + after == 0;
        ensure!(extends, Shape, "axis {axis} of shape {extents} is empty, and only a constant can pad it");
        let mut margin = |len: usize, is_before: bool| {
            let last = size.saturating_sub(1);
            let (start, step) = match (mode, is_before) {
                (Padding::Constant, _) => {
                    let value = value.unwrap_or_else(|| self.zeros(dtype, Extents::SCALAR));
                    return self.broadcast_to(value, extents.resized(axis, len)?);
                }
                (Padding::Edge, _) => (if is_before { 0 } else { last }, 0),
                (_, true) if len > last => return self.periodic(x, axis, mode, -(len as isize), len),
                (_, false) if len > last => return self.periodic(x, axis, mode, size as isize, len),
                (Padding::Reflect, true) => (len, -1),
                (Padding::Reflect, false) => (last.saturating_sub(1), -1),
                (Padding::Wrap, true) => (size - len, 1),
                (Padding::Wrap, false) => (0, 1),
            };
            self.slice(x, axis, Run { start, len, step })
        };
        let parts = [margin(before, true)?, x, margin(after, false)?];
        self.join(&parts, axis, self[x].layout)
    }

    /// `len` elements from position `first` of the endless repetition, or reflection, of an axis.
    fn periodic(&mut self, x: Id, axis: usize, mode: Padding, first: isize, len: usize) -> Result<Id> {
        let inner = self[x].extents[axis].saturating_sub(2);
        let way_back = self.slice(
            x,
            axis,
            Run { start: inner, len: if mode == Padding::Reflect { inner } else { 0 }, step: -1 },
        )?;
        let (period, extents) = (self.join(&[x, way_back], axis, Layout::NONE)?, Extents::new(&[len])?);
        let (index, mut state) =
            (self.positions(extents, first, extents.row_major()), self.start(period, 0)?);
        state.cursor.keep(axis)?;
        self.index_axis(&mut state, Index::Tensor(index), Bounds::Wrapped)?;
        let selection = self.finish(state)?;
        self.gather(period, &selection)
    }
}
