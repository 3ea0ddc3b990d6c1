//! Walks a subscript over the axes of its operand. Each item is told its slots, which are constants after inlining.

use super::value::Value;
use crate::error::{Error, Result, error};
use crate::nest::route::Route;
use crate::strided::{Bounds, Extents, Layout, MAX_RANK, Run, Sizes, Strides, each_slot};

/// What a subscript selects.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// With index tensors, these are the elements at position 0 of each indexed axis, and the new axes have extent 1.
    pub view: Value<'a>,
    /// A scalar index was dropped, so nothing is to be written.
    pub is_dropped: bool,
}

/// A selection that is made axis by axis. The axes after the last item are in their slots from the start.
pub struct Cursor<'a> {
    pub(super) from: Value<'a>,
    sizes: Sizes,
    strides: Strides,
    offset: isize,
    is_dropped: bool,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(from: Value<'a>) -> Self {
        Self { from, sizes: *from.sizes(), strides: from.strides, offset: from.offset, is_dropped: false }
    }

    /// The number by which an error names a slot.
    #[inline(always)]
    pub fn axis(&self, from: usize) -> usize {
        from + self.from.extents.rank() - MAX_RANK
    }

    #[inline(always)]
    pub fn size(&self, from: usize) -> usize {
        self.from.sizes()[from]
    }

    #[inline(always)]
    fn walk(&mut self, from: usize, to: usize, run: Run) {
        // An empty slice may start past the end, and the stride of a single element is arbitrary. Neither is followed.
        let stride = self.from.strides[from];
        self.offset = self.offset.wrapping_add(stride.wrapping_mul(run.start as isize));
        (self.sizes[to], self.strides[to]) = (run.len, stride.wrapping_mul(run.step));
    }

    /// Keeps `count` axes whole.
    #[inline(always)]
    pub fn keep(&mut self, from: usize, to: usize, count: usize) {
        each_slot!(slot in count => {
            let k = MAX_RANK - 1 - slot;
            self.walk(from + k, to + k, Run::whole(self.from.sizes()[from + k]))
        });
    }

    #[inline(always)]
    pub fn slice(
        &mut self,
        from: usize,
        to: usize,
        start: Option<isize>,
        stop: Option<isize>,
        step: isize,
    ) -> Result<()> {
        #[cold]
        fn refusal() -> Error {
            error!(Index, "the step of a slice is 0")
        }
        if step == 0 {
            return Err(refusal());
        }
        self.walk(from, to, Run::slice(start, stop, step, self.from.sizes()[from]));
        Ok(())
    }

    #[inline(always)]
    pub fn range(
        &mut self,
        from: usize,
        to: usize,
        start: Option<i128>,
        end: Option<i128>,
        inclusive: bool,
    ) -> Result<()> {
        self.walk(from, to, Run::range(start, end, inclusive, self.axis(from), self.from.sizes()[from])?);
        Ok(())
    }

    /// Holds an axis at one index.
    #[inline(always)]
    pub fn pin(&mut self, from: usize, index: i128, bounds: Bounds) -> Result<()> {
        match bounds.locate(index, self.axis(from), self.from.sizes()[from])? {
            Some(position) => {
                self.offset =
                    self.offset.wrapping_add(self.from.strides[from].wrapping_mul(position as isize))
            }
            None => self.is_dropped = true,
        }
        Ok(())
    }

    /// Adds `count` axes of extent 1.
    #[inline(always)]
    pub fn insert(&mut self, to: usize, count: usize) {
        each_slot!(slot in count => {
            let at = to + MAX_RANK - 1 - slot;
            (self.sizes[at], self.strides[at]) = (1, 0)
        });
    }

    /// The selection, whose axes follow `route`.
    #[inline(always)]
    pub fn finish(self, route: &Route) -> Result<Selection<'a>> {
        #[cold]
        fn names(route: &Route, old: Layout, rank: usize) -> Result<Layout> {
            if route.names_an_axis && rank > 0 && old.is_none() {
                return Err(error!(
                    Layout,
                    "a named new axis needs a layout, but the other {rank} have no names"
                ));
            }
            Ok(route.layout(old, rank))
        }
        let (mut sizes, mut strides, from) = ([1; MAX_RANK], [0; MAX_RANK], self.from);
        each_slot!(slot in route.rank => (sizes[slot], strides[slot]) = (self.sizes[slot], self.strides[slot]));
        let layout = if route.names_an_axis {
            names(route, from.layout, from.extents.rank())?
        } else if from.layout.is_none() {
            from.layout
        } else {
            route.layout(from.layout, from.extents.rank())
        };
        let view = Value {
            offset: self.offset,
            extents: Extents::of_slots(sizes, route.rank),
            strides,
            layout,
            ..from
        };
        Ok(Selection { view, is_dropped: self.is_dropped })
    }
}

impl<'a> Selection<'a> {
    /// The elements, for reading.
    #[inline(always)]
    pub fn read(self) -> Result<Value<'a>> {
        if self.is_dropped { Err(cannot_drop()) } else { Ok(self.view) }
    }
}

#[cold]
pub(super) fn cannot_drop() -> Error {
    error!(Index, "only a target can drop an index")
}
