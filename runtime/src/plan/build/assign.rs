//! Assignment in two halves: `prepare` does all that can fail, and `commit` writes.

use std::cmp::Ordering;

use super::pick::Picked;
use super::select::{Index, Selection};
use super::views::AxisList;
use super::{Arg, Builder, Item, Selector};
use crate::element::{DType, Number};
use crate::error::{Result, ensure};
use crate::kernel::Kernel;
use crate::plan::graph::{Id, Op};
use crate::plan::run::{Scatter, ScatterBlock, Sink};
use crate::strided::{Extents, Layout, Memory};

/// About a quarter of a last-level cache, which the inputs and other threads need too.
const VAST: usize = 8 << 20;

/// A statement that writes. Whoever makes one may write its target, and has matched `mode` to `dtype`.
pub struct Assignment<'a> {
    /// Gives distinct elements of memory.
    pub target: Arg<'a>,
    pub selectors: &'a [Selector<'a>],
    pub value: Arg<'a>,
    pub dtype: DType,
    pub mode: Mode<'a>,
}

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Replace,
    /// The value is a region that also reads the element that it overwrites.
    Update,
    /// The selection may hold lists, index tensors and masks.
    Indexed(Indexed<'a>),
}

/// One operator, in the forms that indexed targets need.
#[derive(Clone, Copy)]
pub struct Indexed<'a> {
    pub scatter: ScatterBlock,
    /// Takes a mask and a value, and reads the element that it overwrites.
    pub masked: &'a dyn Kernel,
    /// Whether a value of zero is an error.
    pub divides: bool,
}

/// A write that can no longer fail.
#[derive(Clone, Copy)]
pub enum Prepared {
    Nothing,
    Store(Id, Sink),
    Scatter(Scatter),
}

impl<'a> Builder<'a> {
    /// Applies selectors that hold no index tensor. Also tells whether an index was dropped.
    pub fn select_view(&mut self, mut x: Id, selectors: &[Selector<'a>]) -> Result<(Id, bool)> {
        let mut dropped = false;
        for selector in selectors {
            let selection = self.select(x, selector)?;
            ensure!(selection.picked.is_none(), Index, "a list, tensor or mask cannot give a view");
            (x, dropped) = (selection.view, dropped | selection.dropped);
        }
        Ok((x, dropped))
    }

    pub fn prepare(&mut self, assignment: &Assignment<'a>) -> Result<Prepared> {
        let Assignment { target, selectors, value, dtype, mode } = *assignment;
        let (value, whole) = (self.typed(value, dtype)?, self.typed(target, dtype)?);
        let (Mode::Indexed(indexed), [leading @ .., last]) = (mode, selectors) else {
            assert!(!matches!(mode, Mode::Indexed(_)), "an indexed target without a subscript");
            let (view, dropped) = self.select_view(whole, selectors)?;
            self.check_fits(value, self[view].extents, self[view].layout)?;
            return if dropped {
                Ok(Prepared::Nothing)
            } else {
                self.prepare_store(value, view, matches!(mode, Mode::Update))
            };
        };
        let (base, skipped) = self.select_view(whole, leading)?;
        let (selection, mask, value) = match self.select_for_blend(base, last, value)? {
            Some((selection, mask, value)) => (selection, Some(mask), value),
            None => {
                let selection = self.select(base, last)?;
                self.check_fits(value, self[selection.view].extents, self[selection.view].layout)?;
                (selection, None, value)
            }
        };
        let Selection { view, picked, dropped } = selection;
        if skipped || dropped || self[view].extents.count() == 0 {
            return Ok(Prepared::Nothing);
        }
        // A value that is the whole target shares its node, which a snapshot would point elsewhere.
        let everything = self.sink(whole, false);
        if indexed.divides {
            self.refuse_zeros(value)?;
        }
        if let Some(picked) = picked {
            return self.prepare_scatter(&everything, view, picked, value, indexed.scatter);
        }
        let mask = mask.map_or_else(|| self.constant(Number::Int(1), DType::Bool), Ok)?;
        let (op, extents) =
            (Op::Fused { kernel: indexed.masked, fault: None, opaque: false }, self[view].extents);
        // A subscript that the macro would refuse can put them on the wrong axes.
        [mask, value].iter().try_for_each(|&input| self[input].extents.fill(&extents))?;
        let blend = self.push(op, dtype, extents, &[mask, value]);
        self.prepare_store(blend, view, true)
    }

    fn check_fits(&self, value: Id, extents: Extents, layout: Layout) -> Result<()> {
        self[value].extents.fill(&extents)?;
        self[value].layout.merge(layout).map(drop)
    }

    /// If the one index is a mask and the value is the same for each true position, no list of positions is
    /// needed. This gives the selection with the masked axes whole, and the mask and the value to suit it.
    fn select_for_blend(
        &mut self,
        base: Id,
        selector: &Selector<'a>,
        value: Id,
    ) -> Result<Option<(Selection, Id, Id)>> {
        let Selector::Subscript(items) = *selector else { return Ok(None) };
        let used = items.iter().map(|item| self.width(item)).sum::<Result<usize>>()?;
        let unused = self[base].extents.rank().saturating_sub(used);
        // The mask, and how many axes of the result come before it.
        let (mut found, mut axes) = (None, 0);
        for item in items {
            axes += match *item {
                Item::Index(source, _) => match self.index(source)? {
                    Index::Scalar(_) => 0,
                    Index::Mask(mask) if found.is_none() => {
                        found = Some((mask, axes));
                        0
                    }
                    _ => return Ok(None),
                },
                Item::Ellipsis => unused,
                _ => 1,
            };
        }
        let Some((mask, before)) = found else { return Ok(None) };
        let selection = self.subscript(base, items, true)?;
        let (extents, layout, width) =
            (self[selection.view].extents, self[selection.view].layout, self[mask].extents.rank());
        let after = extents.rank() - before - width;
        let sizes = extents[..before].iter().chain(&[1]).chain(&extents[before + width..]);
        let one = Extents::new(&sizes.copied().collect::<AxisList>())?;
        if self[value].extents.fill(&one).is_err() {
            return Ok(None);
        }
        self.check_fits(value, one, if width == 1 { layout } else { Layout::NONE })?;
        let value = match self[value].extents.rank().checked_sub(after) {
            Some(axis) if axis > 0 => self.insert_axes(value, axis, width.saturating_sub(1))?,
            _ => value,
        };
        Ok(Some((selection, self.insert_axes(mask, width, after)?, value)))
    }

    fn refuse_zeros(&mut self, divisors: Id) -> Result<()> {
        let size = self.snapshot(divisors)?.dtype.size();
        self.inspect(divisors, &|run, len| {
            // SAFETY: `run` holds `len` integers of this size.
            let bytes = unsafe { std::slice::from_raw_parts(run, len * size) };
            ensure!(
                bytes.chunks(size).all(|n| n.iter().any(|&byte| byte != 0)),
                DivideByZero,
                "an integer is divided by zero"
            );
            Ok(())
        })
    }

    fn sink(&self, view: Id, updates: bool) -> Sink {
        let memory = self.memory(view).expect("a target is memory");
        let bytes = (memory.extents.count() * memory.dtype.size()).saturating_mul(self.samples);
        Sink {
            memory,
            updates,
            shared: self.reads_target,
            is_vast: bytes >= VAST && !updates && !self.reads_target,
            shift: Ordering::Equal,
        }
    }

    fn may_fail(&self, id: Id) -> bool {
        matches!(self[id].op, Op::Fused { fault: Some(_), .. })
    }

    /// Whether computing `root` while writing could fail midway, or read what `is_stale` says was overwritten.
    /// A stage that may fail runs now; any other runs before the write in any case.
    fn is_risky(&mut self, root: Id, is_stale: impl Fn(&Self, Id) -> bool) -> Result<bool> {
        if (0..self.len()).any(|id| self.may_fail(id)) {
            self.run_stages(&[root])?;
        } else if !self.reads_target {
            return Ok(false);
        }
        Ok(self.elementwise(&[root]).iter().any(|&id| self.may_fail(id) || is_stale(self, id)))
    }

    fn prepare_store(&mut self, value: Id, view: Id, updates: bool) -> Result<Prepared> {
        let sink = self.sink(view, updates);
        if !self
            .is_risky(value, |graph, id| sink.is_read_by(graph, id) && !sink.is_in_step_with(graph, id))?
        {
            return Ok(Prepared::Store(value, sink));
        }
        let nodes = self.elementwise(&[value]);
        if !nodes.iter().any(|&id| self.may_fail(id) || self.pending(id).is_some())
            && let Some(shift) = sink.shift_of(self, &nodes)
        {
            return Ok(Prepared::Store(value, Sink { shift, ..sink }));
        }
        let Memory { dtype, extents, .. } = sink.memory;
        let extents = if updates { extents } else { self[value].own_extents() };
        let result = self.temporary(dtype, extents)?;
        // SAFETY: the temporary is new, has the type of both nodes, and is filled before it is updated.
        unsafe {
            if updates {
                self.write(view, &Sink::fresh(result))?;
            }
            self.write(value, &Sink { updates, ..Sink::fresh(result) })?;
        }
        Ok(Prepared::Store(self.load(&result), Sink::fresh(sink.memory)))
    }

    fn prepare_scatter(
        &mut self,
        everything: &Sink,
        view: Id,
        picked: Picked,
        values: Id,
        combine: ScatterBlock,
    ) -> Result<Prepared> {
        let table = self.sink(view, false).memory;
        for input in [picked.index, values] {
            if self.is_risky(input, |graph, id| everything.is_read_by(graph, id))? {
                self.snapshot(input)?;
            }
        }
        let table = Memory { ptr: table.at(picked.shift), ..table };
        Ok(Prepared::Scatter(Scatter { table, index: picked.index, pick: picked.pick, values, combine }))
    }

    /// Stages run in `commit`, before it writes, and may be refused their memory. That is too late once
    /// another sample is written, so a batch runs those that could ask for much now.
    pub fn run_huge_stages(&mut self, prepared: &Prepared) -> Result<()> {
        const HUGE: usize = 1 << 26;
        if (0..self.len()).all(|id| self[id].extents.count() < HUGE) {
            return Ok(());
        }
        match *prepared {
            Prepared::Nothing => Ok(()),
            Prepared::Store(value, _) => self.run_stages(&[value]),
            Prepared::Scatter(scatter) => self.run_stages(&[scatter.index, scatter.values]),
        }
    }

    /// # Safety
    /// This builder made `prepared`, from an assignment that keeps its promises.
    pub unsafe fn commit(&mut self, prepared: &Prepared) -> Result<()> {
        // SAFETY: `prepare` has checked the types and extents, and removed every read of stale elements.
        unsafe {
            match prepared {
                Prepared::Nothing => Ok(()),
                Prepared::Store(value, sink) => self.write(*value, sink),
                Prepared::Scatter(scatter) => self.scatter(scatter),
            }
        }
    }
}
