//! Walks a subscript over the axes of its operand. This is the part that needs no graph.

use super::{Arg, Item};
use crate::error::{Error, Result, ensure};
use crate::strided::{Bounds, Extents, Layout, MAX_RANK, Reindex, Run};

/// A selection that is made axis by axis.
pub struct Cursor {
    pub extents: Extents,
    pub layout: Layout,
    /// The next axis of the operand.
    pub axis: usize,
    pub map: Reindex,
    /// A scalar index was dropped, so nothing is to be written.
    pub dropped: bool,
    /// The axes that `...` stands for.
    unused: usize,
    /// For each axis of `map`.
    names: [Option<u8>; MAX_RANK],
}

impl Cursor {
    /// Starts on a subscript whose items cover `used` axes.
    #[inline]
    pub fn new(extents: Extents, layout: Layout, used: usize) -> Result<Self> {
        ensure!(used <= extents.rank(), Index, "{used} subscripts are too many for shape {extents}");
        let (map, unused) = (Reindex::default(), extents.rank() - used);
        Ok(Self { extents, layout, axis: 0, map, dropped: false, unused, names: [None; MAX_RANK] })
    }

    /// The extent of the next axis.
    pub fn size(&self) -> usize {
        self.extents[self.axis]
    }

    /// Applies an item in which every argument is one integer, which `integer` finds.
    #[inline]
    pub fn step<'a, Failure: From<Error>>(
        &mut self,
        item: &Item<'a>,
        mut integer: impl FnMut(Arg<'a>) -> Result<i128, Failure>,
    ) -> Result<(), Failure> {
        let mut bound = |part: Option<Arg<'a>>| part.map(&mut integer).transpose();
        Ok(match *item {
            Item::Slice([None, None, None]) => self.keep(1),
            Item::Slice([start, stop, step]) => {
                self.walk(Run::slice([bound(start)?, bound(stop)?, bound(step)?], self.size())?)
            }
            Item::Range([start, end], inclusive) => {
                self.walk(Run::range(bound(start)?, bound(end)?, inclusive, self.axis, self.size())?)
            }
            Item::Index(index, bounds) => self.pin(integer(index)?, bounds),
            Item::Newaxis(name) => self.newaxis(name),
            Item::Ellipsis => {
                let count = std::mem::take(&mut self.unused);
                self.keep(count)
            }
        }?)
    }

    #[inline]
    fn walk(&mut self, run: Run) -> Result<()> {
        self.map.walk(self.extents.slot_of(self.axis), run)?;
        self.names[self.map.rank() - 1] = self.layout.name(self.axis);
        self.axis += 1;
        Ok(())
    }

    /// Keeps the next axes whole.
    #[inline]
    pub fn keep(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.walk(Run::whole(self.size())))
    }

    /// Holds the next axis at one index.
    pub fn pin(&mut self, index: i128, bounds: Bounds) -> Result<()> {
        let position = bounds.locate(index, self.axis, self.size())?;
        self.map.pin(self.extents.slot_of(self.axis), position.unwrap_or(0));
        self.dropped |= position.is_none();
        self.axis += 1;
        Ok(())
    }

    fn newaxis(&mut self, name: Option<u8>) -> Result<()> {
        let rank = self.extents.rank();
        ensure!(
            name.is_none() || rank == 0 || !self.layout.is_none(),
            Layout,
            "a named new axis needs a layout, but the other {rank} have no names"
        );
        self.insert(&[1], name)
    }

    /// Adds axes that do not walk the operand. One alone may take a name.
    pub fn insert(&mut self, sizes: &[usize], name: Option<u8>) -> Result<()> {
        sizes.iter().try_for_each(|&size| {
            self.map.repeat(size)?;
            self.names[self.map.rank() - 1] = name.filter(|_| sizes.len() == 1);
            Ok(())
        })
    }

    /// Keeps the axes that are left, and gives the layout of the selection.
    #[inline]
    pub fn finish(&mut self) -> Result<Layout> {
        self.keep(self.extents.rank() - self.axis)?;
        Ok(Layout::of_names(self.names[..self.map.rank()].iter().copied()))
    }
}
