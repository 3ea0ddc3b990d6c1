//! Subscripts and `at`: what they select, for reading and for writing alike.

use smallvec::SmallVec;

use super::pick::{Part, Picked};
use super::{Arg, Builder, Cursor, Item, Selector};
use crate::element::{DType, Number};
use crate::error::{Result, ensure};
use crate::kernel::Locate;
use crate::plan::graph::{Base, Id, Leaf, Op};
use crate::strided::{Bounds, Extents, Layout, Memory};

/// What a selector selects.
pub(super) struct Selection {
    /// The selected elements. With `picked`, these are at position 0 of each indexed axis.
    pub view: Id,
    pub picked: Option<Picked>,
    /// A scalar index was dropped, so nothing is to be written.
    pub dropped: bool,
}

/// An index, once its value or node is known.
#[derive(Clone, Copy)]
pub(super) enum Index<'a> {
    Scalar(i128),
    List(&'a [Arg<'a>]),
    Tensor(Id),
    Mask(Id),
}

/// A selection from a node, and the index tensors that it has met so far.
pub(super) struct Selecting {
    base: Id,
    pub cursor: Cursor,
    /// Each index tensor, and the number of the result's axes up to its last.
    parts: SmallVec<[(Part, usize); 2]>,
}

impl<'a> Builder<'a> {
    /// Reads a selection.
    pub fn read(&mut self, x: Id, selector: &Selector<'a>) -> Result<Id> {
        let selection = self.select(x, selector)?;
        self.gather(x, &selection)
    }

    pub(super) fn gather(&mut self, x: Id, selection: &Selection) -> Result<Id> {
        ensure!(!selection.dropped, Index, "only a target can drop an index");
        let (view, node) = (selection.view, self[selection.view]);
        let (Some(Picked { index, pick, shift }), Some(table)) = (selection.picked, self.memory(view)) else {
            return Ok(view);
        };
        if node.extents.count() == 0 {
            return Ok(view);
        }
        ensure!(self[x].extents.count() > 0, Index, "only a target can drop an index");
        let span = self.materialize(x)?.span();
        let leaf = Leaf { base: Base::Table(table.ptr), offset: shift, strides: table.strides };
        let table = self.push(Op::Leaf(leaf), node.dtype, node.extents, &[]);
        let id = self.push(
            Op::Gather { pick, span: (span.start, span.end) },
            node.dtype,
            node.extents,
            &[table, index],
        );
        self[id].layout = node.layout;
        Ok(id)
    }

    pub(super) fn select(&mut self, x: Id, selector: &Selector<'a>) -> Result<Selection> {
        match *selector {
            Selector::Subscript(items) => self.subscript(x, items, false),
            Selector::At(indices) => self.at(x, indices),
            Selector::Permute(order) => {
                Ok(Selection { view: self.permute(x, order)?, picked: None, dropped: false })
            }
        }
    }

    pub(super) fn index(&mut self, source: Arg<'a>) -> Result<Index<'a>> {
        // A list keeps its integers at full width, so that any bad one is an `Index` error.
        if let Some(items) = source.items() {
            return Ok(Index::List(items));
        }
        if source.constant().is_some() {
            return self.integer(source).map(Index::Scalar);
        }
        let id = self.node(source)?;
        Ok(match (self[id].dtype, self[id].extents.rank()) {
            (DType::Bool, _) => Index::Mask(id),
            (_, 0) => Index::Scalar(self.item(id)?.cast()),
            _ => Index::Tensor(id),
        })
    }

    /// The number of the base's axes that an item stands for.
    pub(super) fn width(&mut self, item: &Item<'a>) -> Result<usize> {
        Ok(match *item {
            Item::Newaxis(_) | Item::Ellipsis => 0,
            Item::Index(source, _) => match self.index(source)? {
                Index::Mask(mask) => self[mask].extents.rank(),
                _ => 1,
            },
            Item::Slice(_) | Item::Range(..) => 1,
        })
    }

    /// Starts a selection from `base` whose items cover `used` axes.
    pub(super) fn start(&self, base: Id, used: usize) -> Result<Selecting> {
        let cursor = Cursor::new(self[base].extents, self[base].layout, used)?;
        Ok(Selecting { base, cursor, parts: SmallVec::new() })
    }

    /// With `keep_masked`, a mask only checks its axes, and leaves them whole.
    pub(super) fn subscript(&mut self, x: Id, items: &[Item<'a>], keep_masked: bool) -> Result<Selection> {
        let used = items.iter().map(|item| self.width(item)).sum::<Result<usize>>()?;
        let mut state = self.start(x, used)?;
        for item in items {
            match *item {
                Item::Index(source, bounds) => match self.index(source)? {
                    Index::Mask(mask) => self.mask_axes(&mut state, mask, keep_masked)?,
                    index => self.index_axis(&mut state, index, bounds)?,
                },
                _ => state.cursor.step(item, |part| self.integer(part))?,
            }
        }
        self.finish(state)
    }

    fn mask_axes(&mut self, state: &mut Selecting, mask: Id, keep: bool) -> Result<()> {
        let Selecting { base, cursor, parts } = state;
        let (extents, axis) = (self[mask].extents, cursor.axis);
        let covered = &cursor.extents[axis..axis + extents.rank()];
        ensure!(
            *extents == *covered,
            Shape,
            "a mask of shape {extents} does not fit the extents {covered:?} from axis {axis}"
        );
        if keep {
            return cursor.keep(extents.rank());
        }
        let base = self.materialize(*base)?;
        let part = self.mask_part(mask, &base, axis)?;
        cursor.insert(&self[part.index].extents, cursor.layout.name(axis).filter(|_| extents.rank() == 1))?;
        parts.push((part, cursor.map.rank()));
        cursor.axis += extents.rank();
        Ok(())
    }

    /// Replaces the next axis with those of an integer index.
    pub(super) fn index_axis(
        &mut self,
        state: &mut Selecting,
        index: Index<'a>,
        bounds: Bounds,
    ) -> Result<()> {
        let name = state.cursor.layout.name(state.cursor.axis);
        if let Some(part) = self.pick_from(state, index, bounds)? {
            state.cursor.insert(&self[part.index].extents, name)?;
            state.parts.push((part, state.cursor.map.rank()));
        }
        Ok(())
    }

    /// Checks an index against the next axis, and uses that axis up. A scalar needs no more.
    fn pick_from(
        &mut self,
        Selecting { base, cursor, .. }: &mut Selecting,
        index: Index<'a>,
        mut bounds: Bounds,
    ) -> Result<Option<Part>> {
        let (axis, size) = (cursor.axis, cursor.size());
        let index = match index {
            Index::Scalar(index) => return cursor.pin(index, bounds).map(|()| None),
            Index::List(items) => {
                let positions = items.iter().map(|&item| bounds.locate(self.integer(item)?, axis, size));
                let positions = positions.collect::<Result<SmallVec<[_; 8]>>>()?;
                bounds = if positions.contains(&None) { Bounds::Dropped } else { Bounds::Strict };
                let position = |at: usize| Number::Int(positions[at].map_or(-1, |position| position as i128));
                self.filled(DType::I64, Extents::new(&[items.len()])?, position)?
            }
            Index::Tensor(index) | Index::Mask(index) => {
                self.check_index(index, bounds, axis, size)?;
                index
            }
        };
        cursor.axis += 1;
        let Memory { extents, strides, .. } = self.materialize(*base)?;
        Ok(Some(Part {
            index,
            locate: Locate { bounds, size, stride: strides[extents.slot_of(axis)] },
            shift: 0,
        }))
    }

    fn at(&mut self, x: Id, indices: &[(Arg<'a>, Bounds)]) -> Result<Selection> {
        let (mut state, mut shared) = (self.start(x, indices.len())?, Extents::SCALAR);
        state.cursor.layout = Layout::NONE;
        for &(source, bounds) in indices {
            let index = self.index(source)?;
            if let Some(part) = self.pick_from(&mut state, index, bounds)? {
                shared = shared.broadcast(&self[part.index].extents)?;
                state.parts.push((part, 0));
            }
        }
        state.cursor.insert(&shared, None)?;
        state.parts.iter_mut().for_each(|(_, end)| *end = shared.rank());
        self.finish(state)
    }

    /// Keeps the axes that are left, and makes the nodes.
    pub(super) fn finish(&mut self, Selecting { base, mut cursor, parts }: Selecting) -> Result<Selection> {
        let layout = cursor.finish()?;
        let view = self.reindex(base, &cursor.map)?;
        let (view, mut placed) = (self.named(view, layout), SmallVec::<[Part; 2]>::new());
        for (part, end) in parts {
            let index =
                self.insert_axes(part.index, self[part.index].extents.rank(), cursor.map.rank() - end)?;
            placed.push(Part { index, ..part });
        }
        let picked = if placed.is_empty() { None } else { Some(self.combine(&placed)?) };
        Ok(Selection { view, picked, dropped: cursor.dropped })
    }
}
