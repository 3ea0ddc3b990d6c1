//! The operations that only re-index a value.

use smallvec::SmallVec;

use super::context::Cx;
use super::value::Value;
use crate::error::{Error, Result, ensure, error};
use crate::nest::route::{AxisSource, Route};
use crate::shape::rank::Rank;
use crate::strided::{Extents, LAST, Layout, MAX_RANK, each_slot, flat_stride, reshaped};

/// An integer that counts elements. `what` names it in an error.
#[inline]
pub fn size_of(size: i128, what: &str) -> Result<usize> {
    ensure!(size >= 0, Shape, "{what} {size} is negative");
    ensure!(size <= isize::MAX as i128, TooLarge, "{what} {size} is too large");
    Ok(size as usize)
}

impl<'a, R: Rank> Value<'a, R> {
    /// The axes of a route that was worked out for this rank, without names. Any that it drops have extent 1.
    #[inline(always)]
    pub(crate) fn routed<To: Rank>(&self, route: &Route) -> Value<'a, To> {
        let mut view = self.first_as(route.rank);
        view.layout = Layout::NONE;
        each_slot!(slot in To::SLOTS => if let AxisSource::Slot(old, _) = route.sources[slot] {
            view.set(slot, self.size(old), self.stride(old));
        });
        view
    }

    /// Like [`Value::routed`], with the names of the axes.
    #[inline(always)]
    pub(crate) fn routed_with_names<To: Rank>(&self, route: &Route) -> Value<'a, To> {
        let mut view = self.routed(route);
        if route.is_in_order & (route.rank == self.rank()) {
            view.layout = self.layout;
        } else if route.rank > 0 && (route.names_an_axis || !self.layout.is_none()) {
            view.layout = route.layout(self.layout, self.rank());
        }
        view
    }

    /// [`Value::reshape`] to as many axes as `To` has. Dense elements in memory need only new strides.
    #[inline(always)]
    pub(crate) fn reshaped<To: Rank>(
        &self,
        cx: Cx<'a>,
        wanted: &[i128],
        text: &'static str,
    ) -> Value<'a, To> {
        let (mut view, mut count, mut fits) = (self.first_as::<To>(To::SLOTS), 1_usize, self.is_dense());
        each_slot!(turn in To::SLOTS => {
            let axis = LAST - turn;
            let size = wanted[axis] as usize;
            view.set(axis + MAX_RANK - To::SLOTS, size, count as isize);
            let (product, wraps) = count.overflowing_mul(size);
            (count, fits) = (product, fits & !wraps & (size as i128 == wanted[axis]));
        });
        if fits & (count > 0) & (count == self.shape().count()) {
            return view.named(Layout::NONE);
        }
        let mut own = self.untyped();
        Value::settled(cx, text, self.dtype, cx.check().and_then(|()| own.reshape(cx, wanted)))
    }

    /// Checks that a slot has extent 1.
    #[inline(always)]
    pub(crate) fn can_squeeze(&self, slot: usize) -> Result<()> {
        #[cold]
        fn refusal(extents: Extents, slot: usize) -> Error {
            error!(
                Shape,
                "cannot squeeze axis {} of shape {extents}: its size is not 1",
                slot - extents.slot_of(0)
            )
        }
        if self.size(slot) == 1 { Ok(()) } else { Err(refusal(self.shape(), slot)) }
    }

    /// The elements whose last two positions are equal, with the axes of [`Route::diagonal`].
    #[inline(always)]
    pub(crate) fn diagonal<To: Rank>(&self, route: &Route) -> Value<'a, To> {
        let (mut view, len) = (self.routed::<To>(route), self.size(LAST - 1).min(self.size(LAST)));
        view.set(LAST, len, self.stride(LAST - 1).wrapping_add(self.stride(LAST)));
        view
    }

    /// Turns the axes of [`Route::windows`] into windows, which start along the slot before `slot`. If that fails, each
    /// has one element.
    #[inline(always)]
    pub(crate) fn slide(&mut self, slot: usize, size: i128, step: i128) -> Result<()> {
        /// The number of windows, for the arguments that need a closer look.
        #[cold]
        fn checked(mut extents: Extents, slot: usize, size: i128, step: i128) -> Result<usize> {
            let (size, step) = (size_of(size, "the window size")?, size_of(step, "the step")?);
            ensure!(
                size > 0 && step > 0,
                Shape,
                "windows need a size and a step above 0, not {size} and {step}"
            );
            let (mut sizes, len) = (*extents.slots(), extents.slots()[slot]);
            (sizes[slot], sizes[LAST]) = (len.checked_sub(size).map_or(0, |rest| rest / step + 1), size);
            extents = Extents::try_slots(sizes, extents.rank())?;
            Ok(extents.slots()[slot])
        }
        self.set(LAST, 1, 0);
        // Only long windows, or windows on a vast value, can have more elements than can be counted.
        let (len, mut count) = (self.size(slot - 1), 1);
        each_slot!(own in R::SLOTS => count *= self.size(own));
        let is_plain = |number: i128| (1..1 << (isize::BITS / 2 - 1)).contains(&number);
        let starts = if is_plain(size) & is_plain(step) & is_plain(count as i128) && size as usize <= len {
            (len - size as usize) / step as usize + 1
        } else {
            checked(self.shape(), slot - 1, size, step)?
        };
        let stride = self.stride(slot - 1);
        self.set(slot - 1, starts, stride.wrapping_mul(step as isize));
        self.set(LAST, size as usize, stride);
        Ok(())
    }
}

impl<'a> Value<'a> {
    /// Gives it a new axis of extent 1 in `slot`, as [`Pattern::with_axis_at`](crate::nest::Pattern::with_axis_at) does,
    /// and no names.
    pub(crate) fn insert_axis(&mut self, slot: usize) {
        let rank = self.rank();
        assert!(rank < MAX_RANK, "there is no room for another axis");
        self.extents = Extents::of_slots(*self.sizes(), rank + usize::from(rank + slot >= LAST));
        each_slot!(own in self.rank() => if own < slot {
            self.set(own, self.size(own + 1), self.stride(own + 1));
        });
        self.set(slot, 1, 0);
        self.layout = Layout::NONE;
    }

    /// The slots with these names.
    pub(super) fn slots_named(&self, names: &str) -> Result<SmallVec<[usize; MAX_RANK]>> {
        let mut slots = SmallVec::new();
        for name in names.chars() {
            let axis = self.layout.axis_named(name)?;
            let slot = self.extents.slot_of(axis);
            ensure!(
                !slots.contains(&slot),
                Layout,
                "axis {axis} of {:?} is named twice",
                self.layout.as_str()
            );
            slots.push(slot);
        }
        Ok(slots)
    }

    /// The axes with these names last, in that order, after the others.
    pub(crate) fn named_last(self, names: &str) -> Result<Self> {
        let (named, first) = (self.slots_named(names)?, self.extents.slot_of(0));
        let slots = (first..MAX_RANK).filter(|slot| !named.contains(slot)).chain(named.iter().copied());
        let numbers: SmallVec<[i32; MAX_RANK]> = slots.map(|slot| (slot - first) as i32).collect();
        Ok(self.routed_with_names(&Route::permutation(&numbers, self.extents.rank())))
    }

    /// The axes in the order of `names`, which are all of them.
    pub(crate) fn permuted_by(self, names: &str) -> Result<Self> {
        let (permuted, count) = (self.named_last(names)?, names.len());
        ensure!(
            count == self.extents.rank(),
            Shape,
            "{count} axes cannot be a permutation of shape {}",
            self.extents
        );
        Ok(permuted)
    }

    /// A reduction over the axes of `whole` with these names, with each put back with extent 1.
    pub(crate) fn named_back(mut self, whole: &Self, names: &str) -> Result<Self> {
        let mut named = whole.slots_named(names)?;
        assert!(self.rank() + named.len() == whole.rank(), "the rank of a value");
        named.sort_unstable();
        named.into_iter().rev().for_each(|slot| self.insert_axis(slot));
        Ok(self.named(whole.layout))
    }

    pub(crate) fn broadcast_to(mut self, extents: Extents) -> Result<Self> {
        self.extents.fill(&extents)?;
        self.normalise();
        Ok(Self { extents, layout: Layout::NONE, ..self })
    }

    /// One of `wanted` may be -1, which takes what is left. The elements are copied if strides cannot express it.
    pub(crate) fn reshape(&mut self, cx: Cx<'a>, wanted: &[i128]) -> Result<Self> {
        if self.deferred.is_some() {
            self.isolate(cx)?;
        }
        let extents = self.resized(wanted)?;
        let copy = || Ok(Self { extents, strides: extents.row_major(), ..self.gathered(cx)? });
        self.under(extents).map_or_else(copy, Ok)
    }

    /// The same with no copy.
    pub(crate) fn reshape_view(&self, wanted: &[i128]) -> Result<Self> {
        let (extents, strides) = (self.resized(wanted)?, &self.strides[self.extents.slot_of(0)..]);
        self.under(extents).ok_or_else(|| {
            error!(
                Shape,
                "no view has shape {extents} over shape {} with strides {strides:?}; drop the `&` to copy",
                self.extents
            )
        })
    }

    /// Its elements under other extents with the same count, if strides can express that.
    #[inline]
    fn under(&self, extents: Extents) -> Option<Self> {
        let strides = match flat_stride(&self.extents, &self.strides) {
            Some(1) => extents.row_major(),
            _ => reshaped(&self.extents, &self.strides, &extents)?,
        };
        Some(Self { extents, strides, layout: Layout::NONE, ..*self })
    }

    /// The extents that `reshape` gives.
    #[inline]
    fn resized(&self, wanted: &[i128]) -> Result<Extents> {
        let (mut sizes, mut open, count, rank) = ([1; MAX_RANK], None, self.extents.count(), wanted.len());
        assert!(rank <= MAX_RANK, "a tensor has at most 6 axes");
        each_slot!(slot in rank => match wanted[slot + rank - MAX_RANK] {
            -1 if open.is_none() => open = Some(slot),
            size => sizes[slot] = size_of(size, "the extent")?,
        });
        let known = Extents::try_slots(sizes, rank)?.count();
        each_slot!(slot in rank => if open == Some(slot) && known > 0 {
            sizes[slot] = count / known;
        });
        let extents = Extents::of_slots(sizes, rank);
        ensure!(
            extents.count() == count && (open.is_none() || known > 0),
            Shape,
            "cannot reshape the {count} elements of shape {} to {wanted:?}",
            self.extents
        );
        Ok(extents)
    }
}
