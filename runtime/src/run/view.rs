//! The operations that only re-index a value.

use smallvec::SmallVec;

use super::context::Cx;
use super::value::Value;
use crate::error::{Error, Result, ensure, error};
use crate::nest::route::{Origin, Route};
use crate::strided::{Extents, LAST, Layout, MAX_RANK, each_slot, flat_stride, reshaped};

/// An integer that counts elements. `what` names it in an error.
#[inline(always)]
pub fn size_of(size: i128, what: &str) -> Result<usize> {
    #[cold]
    fn refusal(size: i128, what: &str) -> Error {
        if size < 0 {
            error!(Shape, "{what} {size} is negative")
        } else {
            error!(TooLarge, "{what} {size} is too large")
        }
    }
    if size as u128 <= isize::MAX as u128 { Ok(size as usize) } else { Err(refusal(size, what)) }
}

impl<'a> Value<'a> {
    /// Checks the rank for which a route was worked out.
    #[inline(always)]
    pub(crate) fn has_rank(&self, rank: usize) -> Result<()> {
        #[cold]
        fn refusal(ours: usize, rank: usize) -> Error {
            error!(Shape, "a value of rank {ours} stands where one of rank {rank} should")
        }
        if self.extents.rank() == rank { Ok(()) } else { Err(refusal(self.extents.rank(), rank)) }
    }

    /// The axes of a route that was worked out for this rank, without names. Any that it drops have extent 1.
    #[inline(always)]
    pub(crate) fn routed(self, route: &Route) -> Self {
        let (mut sizes, mut strides) = ([1; MAX_RANK], [0; MAX_RANK]);
        each_slot!(slot in route.rank => if let Origin::Slot(old, _) = route.origins[slot] {
            (sizes[slot], strides[slot]) = (self.sizes()[old], self.strides[old]);
        });
        Self { extents: Extents::of_slots(sizes, route.rank), strides, layout: Layout::NONE, ..self }
    }

    /// Like [`Value::routed`], with the names of the axes.
    #[inline(always)]
    pub(crate) fn routed_with_names(self, route: &Route) -> Self {
        let layout =
            if self.layout.is_none() { self.layout } else { route.layout(self.layout, self.extents.rank()) };
        self.routed(route).named(layout)
    }

    /// With a new axis of extent 1 in `slot`, as [`Pattern::with_axis_at`](crate::nest::Pattern::with_axis_at) has.
    #[inline(always)]
    pub(crate) fn with_axis_at(self, slot: usize) -> Self {
        let (rank, mut sizes, mut strides) = (self.extents.rank(), *self.sizes(), self.strides);
        each_slot!(at in MAX_RANK => if at < slot {
            (sizes[at], strides[at]) = (self.sizes()[(at + 1) % MAX_RANK], self.strides[(at + 1) % MAX_RANK]);
        });
        (sizes[slot], strides[slot]) = (1, 0);
        assert!(rank < MAX_RANK, "there is no room for another axis");
        Self {
            extents: Extents::of_slots(sizes, rank + usize::from(rank + slot >= LAST)),
            strides,
            layout: Layout::NONE,
            ..self
        }
    }

    /// With axes of extent 1 after its own, which then end before the slot `end`.
    #[inline(always)]
    pub(super) fn ending_at(mut self, end: usize) -> Self {
        each_slot!(_slot in MAX_RANK - end => self = self.with_axis_at(LAST));
        self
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
        if self.sizes()[slot] == 1 { Ok(()) } else { Err(refusal(self.extents, slot)) }
    }

    /// Windows along `slot`, for which [`Route::windows`] was worked out.
    #[inline(always)]
    pub(crate) fn windows(self, route: &Route, slot: usize, size: usize, step: usize) -> Result<Self> {
        #[cold]
        fn refusal(size: usize, step: usize) -> Error {
            error!(Shape, "windows need a size and a step above 0, not {size} and {step}")
        }
        if size == 0 || step == 0 {
            return Err(refusal(size, step));
        }
        let mut view = self.routed(route);
        let (mut sizes, len) = (*view.sizes(), self.sizes()[slot]);
        (sizes[slot - 1], sizes[LAST]) = (if len < size { 0 } else { (len - size) / step + 1 }, size);
        view.strides[slot - 1] = view.strides[slot - 1].wrapping_mul(step as isize);
        view.extents = Extents::of_slots(sizes, route.rank);
        // Only long windows, or windows on a vast value, can have more elements than can be counted.
        if (size | self.extents.count().wrapping_sub(1)) >> (isize::BITS / 2 - 1) != 0 {
            Extents::new(&{ view.extents })?;
        }
        Ok(view)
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
    pub(crate) fn named_back(self, whole: &Self, names: &str) -> Result<Self> {
        let mut named = whole.slots_named(names)?;
        self.has_rank(whole.extents.rank() - named.len())?;
        named.sort_unstable();
        Ok(named.into_iter().rev().fold(self, Self::with_axis_at).named(whole.layout))
    }

    pub(crate) fn broadcast_to(mut self, extents: Extents) -> Result<Self> {
        self.extents.fill(&extents)?;
        self.normalise();
        Ok(Self { extents, layout: Layout::NONE, ..self })
    }

    /// One of `wanted` may be -1, which takes what is left. The elements are copied if strides cannot express it.
    #[inline(always)]
    pub(crate) fn reshape<const N: usize>(self, cx: Cx<'a>, wanted: [i128; N]) -> Result<Self> {
        #[cold]
        fn refusal(old: Extents, wanted: &[i128]) -> Error {
            error!(Shape, "cannot reshape the {} elements of shape {old} to {wanted:?}", old.count())
        }
        assert!(N <= MAX_RANK, "a tensor has at most 6 axes");
        let (mut sizes, mut open, count) = ([1; MAX_RANK], None, self.extents.count());
        each_slot!(slot in N => match wanted[slot + N - MAX_RANK] {
            -1 if open.is_none() => open = Some(slot),
            size => sizes[slot] = size_of(size, "the extent")?,
        });
        let known = Extents::try_slots(sizes, N)?.count();
        each_slot!(slot in N => if open == Some(slot) && known > 0 {
            sizes[slot] = count / known;
        });
        let extents = Extents::of_slots(sizes, N);
        if extents.count() != count || open.is_some() && known == 0 {
            return Err(refusal(self.extents, &{ wanted }));
        }
        let whole = match flat_stride(&self.extents, &self.strides) {
            Some(1) => Self { strides: extents.row_major(), ..self },
            _ => self.restrided(cx, extents)?,
        };
        Ok(Self { extents, layout: Layout::NONE, ..whole })
    }

    /// The elements, or a copy of them, with the strides of `new`.
    fn restrided(self, cx: Cx<'a>, new: Extents) -> Result<Self> {
        Ok(match reshaped(&self.extents, &self.strides, &new) {
            Some(strides) => Self { strides, ..self },
            None => Self { strides: new.row_major(), ..self.gathered(cx)? },
        })
    }
}
