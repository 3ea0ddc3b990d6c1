//! Subscripts and `at`: what they select, for reading and for writing alike.

use smallvec::SmallVec;

use super::pick::{Part, Picked};
use super::{Arg, Builder, Order};
use crate::element::{DType, Number};
use crate::error::{Result, ensure};
use crate::kernel::Locate;
use crate::plan::graph::{Base, Id, Leaf, Op};
use crate::strided::{Bounds, Extents, Layout, MAX_RANK, Memory, Reindex, Run};

/// One entry of a subscript.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// Start, stop and step.
    Slice([Option<Arg<'a>>; 3]),
    /// Start and end, and whether the end is included.
    Range([Option<Arg<'a>>; 2], bool),
    Index(Arg<'a>, Bounds),
    Newaxis(Option<u8>),
    Ellipsis,
}

/// One step from an operand to a target. No step reaches an element twice, except through an index tensor.
#[derive(Clone, Copy)]
pub enum Selector<'a> {
    Subscript(&'a [Item<'a>]),
    At(&'a [(Arg<'a>, Bounds)]),
    Permute(Order),
}

impl<'a> Selector<'a> {
    pub fn visit_inputs(&self, visit: &mut dyn FnMut(Arg<'a>)) {
        match *self {
            Self::Subscript(items) => items.iter().for_each(|item| match item {
                Item::Slice(parts) => parts.iter().flatten().for_each(|&part| visit(part)),
                Item::Range(parts, _) => parts.iter().flatten().for_each(|&part| visit(part)),
                Item::Index(index, _) => visit(*index),
                Item::Newaxis(_) | Item::Ellipsis => {}
            }),
            Self::At(indices) => indices.iter().for_each(|&(index, _)| visit(index)),
            Self::Permute(_) => {}
        }
    }
}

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

/// A selection that is made axis by axis.
pub(super) struct Cursor {
    base: Id,
    extents: Extents,
    layout: Layout,
    /// The next axis of the base.
    pub axis: usize,
    map: Reindex,
    names: SmallVec<[Option<u8>; MAX_RANK]>,
    /// Each index tensor, and the number of the result's axes up to its last.
    parts: SmallVec<[(Part, usize); 2]>,
    dropped: bool,
}

impl Cursor {
    pub fn new(builder: &Builder<'_>, base: Id) -> Self {
        let (extents, layout, (map, names, parts)) =
            (builder[base].extents, builder[base].layout, Default::default());
        Self { base, extents, layout, axis: 0, map, names, parts, dropped: false }
    }

    fn size(&self) -> usize {
        self.extents[self.axis]
    }

    fn walk(&mut self, run: Run) -> Result<()> {
        self.names.push(self.layout.name(self.axis));
        self.axis += 1;
        self.map.walk(self.extents.slot_of(self.axis - 1), run)
    }

    /// Keeps the next axes whole.
    pub fn keep(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.walk(Run::whole(self.size())))
    }

    /// Adds axes that do not walk the base. One alone may take a name.
    fn insert(&mut self, sizes: &[usize], name: Option<u8>) -> Result<()> {
        self.names.extend(sizes.iter().map(|_| name.filter(|_| sizes.len() == 1)));
        sizes.iter().try_for_each(|&size| self.map.repeat(size))
    }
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

    /// With `keep_masked`, a mask only checks its axes, and leaves them whole.
    pub(super) fn subscript(&mut self, x: Id, items: &[Item<'a>], keep_masked: bool) -> Result<Selection> {
        let mut cursor = Cursor::new(self, x);
        let (rank, used) =
            (cursor.extents.rank(), items.iter().map(|item| self.width(item)).sum::<Result<usize>>()?);
        ensure!(used <= rank, Index, "{used} subscripts are too many for shape {}", cursor.extents);
        let mut unused = rank - used;
        for item in items {
            let mut value = |part: Option<Arg<'a>>| part.map(|part| self.integer(part)).transpose();
            match *item {
                Item::Slice([None, None, None]) => cursor.keep(1)?,
                Item::Slice([start, stop, step]) => {
                    cursor.walk(Run::slice([value(start)?, value(stop)?, value(step)?], cursor.size())?)?
                }
                Item::Range([start, end], inclusive) => {
                    cursor.walk(Run::range(
                        value(start)?,
                        value(end)?,
                        inclusive,
                        cursor.axis,
                        cursor.size(),
                    )?)?;
                }
                Item::Newaxis(name) => {
                    let unnamed = rank > 0 && cursor.layout.is_none();
                    ensure!(
                        name.is_none() || !unnamed,
                        Layout,
                        "a named new axis needs a layout, but the other {rank} have no names"
                    );
                    cursor.insert(&[1], name)?;
                }
                Item::Ellipsis => cursor.keep(std::mem::take(&mut unused))?,
                Item::Index(source, bounds) => match self.index(source)? {
                    Index::Mask(mask) => self.mask_axes(&mut cursor, mask, keep_masked)?,
                    index => self.index_axis(&mut cursor, index, bounds)?,
                },
            }
        }
        self.finish(cursor)
    }

    fn mask_axes(&mut self, cursor: &mut Cursor, mask: Id, keep: bool) -> Result<()> {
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
        let base = self.materialize(cursor.base)?;
        let part = self.mask_part(mask, &base, axis)?;
        cursor.insert(&self[part.index].extents, cursor.layout.name(axis).filter(|_| extents.rank() == 1))?;
        cursor.parts.push((part, cursor.map.rank()));
        cursor.axis += extents.rank();
        Ok(())
    }

    /// Replaces the next axis with those of an integer index.
    pub(super) fn index_axis(&mut self, cursor: &mut Cursor, index: Index<'a>, bounds: Bounds) -> Result<()> {
        let name = cursor.layout.name(cursor.axis);
        if let Some(part) = self.pick_from(cursor, index, bounds)? {
            cursor.insert(&self[part.index].extents, name)?;
            cursor.parts.push((part, cursor.map.rank()));
        }
        Ok(())
    }

    /// Checks an index against the next axis, and uses that axis up. A scalar needs no more.
    fn pick_from(
        &mut self,
        cursor: &mut Cursor,
        index: Index<'a>,
        mut bounds: Bounds,
    ) -> Result<Option<Part>> {
        let (axis, size, slot) = (cursor.axis, cursor.size(), cursor.extents.slot_of(cursor.axis));
        cursor.axis += 1;
        let index = match index {
            Index::Scalar(index) => {
                let position = bounds.locate(index, axis, size)?;
                cursor.dropped |= position.is_none();
                cursor.map.pin(slot, position.unwrap_or(0));
                return Ok(None);
            }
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
        let Memory { strides, .. } = self.materialize(cursor.base)?;
        Ok(Some(Part { index, locate: Locate { bounds, size, stride: strides[slot] }, shift: 0 }))
    }

    fn at(&mut self, x: Id, indices: &[(Arg<'a>, Bounds)]) -> Result<Selection> {
        let (mut cursor, mut shared) = (Cursor::new(self, x), Extents::SCALAR);
        ensure!(
            indices.len() <= cursor.extents.rank(),
            Index,
            "{} indices are too many for shape {}",
            indices.len(),
            cursor.extents
        );
        cursor.layout = Layout::NONE;
        for &(source, bounds) in indices {
            let index = self.index(source)?;
            if let Some(part) = self.pick_from(&mut cursor, index, bounds)? {
                shared = shared.broadcast(&self[part.index].extents)?;
                cursor.parts.push((part, 0));
            }
        }
        cursor.insert(&shared, None)?;
        cursor.parts.iter_mut().for_each(|(_, end)| *end = shared.rank());
        self.finish(cursor)
    }

    /// Keeps the axes that are left, and makes the nodes.
    pub(super) fn finish(&mut self, mut cursor: Cursor) -> Result<Selection> {
        cursor.keep(cursor.extents.rank() - cursor.axis)?;
        let view = self.reindex(cursor.base, &cursor.map)?;
        let view = self.named(view, Layout::of_names(cursor.names));
        let mut parts = SmallVec::<[Part; 2]>::new();
        for (part, end) in cursor.parts {
            let index =
                self.insert_axes(part.index, self[part.index].extents.rank(), cursor.map.rank() - end)?;
            parts.push(Part { index, ..part });
        }
        let picked = if parts.is_empty() { None } else { Some(self.combine(&parts)?) };
        Ok(Selection { view, picked, dropped: cursor.dropped })
    }
}
