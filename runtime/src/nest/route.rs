//! Where each axis of a view comes from. rustc works this out, and both steps and axis names follow it.
//!
//! What only rustc calls is `#[inline]`, so that no machine code is made for it.

use super::Pattern;
use crate::strided::{LAST, Layout, MAX_RANK};

/// The most items in a subscript: one for each old axis and each new one, and `...`.
pub const MAX_MOVES: usize = 2 * MAX_RANK + 1;

/// What one item of a subscript does to the axes.
#[derive(Clone, Copy)]
pub enum Move {
    /// Keeps an axis, with this step if it is a literal.
    Walk(Option<isize>),
    /// Adds an axis of extent 1, perhaps with a name.
    Insert(Option<u8>),
    Ellipsis,
    /// An index, which replaces the axes that it `covers` with those that it `gives`. A number gives none.
    Pick {
        covers: usize,
        gives: usize,
        is_mask: bool,
    },
}

/// The source of one axis of a view.
#[derive(Clone, Copy)]
pub enum AxisSource {
    /// An old slot, and the step along it.
    Slot(usize, Option<isize>),
    New(Option<u8>),
}

/// The axes of a view, by slot.
#[derive(Clone, Copy)]
pub struct Route {
    pub rank: usize,
    pub sources: [AxisSource; MAX_RANK],
    /// For each item of a subscript: the first old slot that it covers, and the new slot after the last that it gives.
    pub stands: [(usize, usize); MAX_MOVES],
    /// Whether there is a list, an index tensor or a mask, so that the result is no view.
    pub picks: bool,
    /// Whether its axes are old ones that follow each other as they did.
    pub is_in_order: bool,
    /// Whether a new axis has a name.
    pub names_an_axis: bool,
}

impl Route {
    const EMPTY: Self = Self {
        rank: 0,
        sources: [AxisSource::New(None); MAX_RANK],
        stands: [(0, 0); MAX_MOVES],
        picks: false,
        is_in_order: true,
        names_an_axis: false,
    };

    /// Adds a last axis.
    #[inline]
    const fn push(&mut self, source: AxisSource) {
        assert!(self.rank < MAX_RANK, "a tensor has at most 6 axes");
        let [_, a, b, c, d, e] = self.sources;
        self.is_in_order &= match (e, source) {
            (AxisSource::Slot(before, _), AxisSource::Slot(old, _)) => before + 1 == old,
            (_, source) => self.rank == 0 && matches!(source, AxisSource::Slot(..)),
        };
        (self.sources, self.rank) = ([a, b, c, d, e, source], self.rank + 1);
    }

    /// Adds the old slots in `from..to` as they are.
    #[inline]
    const fn keep(&mut self, mut from: usize, to: usize) {
        while from < to {
            self.push(AxisSource::Slot(from, Some(1)));
            from += 1;
        }
    }

    /// A subscript on `rank` axes. The indices of `at` are `paired`, and share the axes that they give.
    #[inline]
    pub const fn subscript(moves: &[Option<Move>; MAX_MOVES], rank: usize, paired: bool) -> Self {
        let (mut route, mut skipped, mut count, mut slot) = (Self::EMPTY, rank, 0, MAX_RANK - rank);
        while count < MAX_MOVES
            && let Some(item) = moves[count]
        {
            (skipped, count) = (skipped - item.covers(0), count + 1);
        }
        let mut at = 0;
        while at < count
            && let Some(item) = moves[at]
        {
            assert!(!paired || matches!(item, Move::Pick { .. }), "`at` takes only indices");
            match item {
                Move::Walk(step) => route.push(AxisSource::Slot(slot, step)),
                Move::Insert(name) => {
                    route.names_an_axis |= name.is_some();
                    route.push(AxisSource::New(name));
                }
                Move::Ellipsis => route.keep(slot, slot + skipped),
                Move::Pick { covers, gives, .. } => {
                    route.picks |= item.picks();
                    let (rank, keeps_name) = (
                        if paired { gives } else { route.rank + gives },
                        covers == 1 && gives == 1 && !paired,
                    );
                    while route.rank < rank {
                        route.push(if keeps_name {
                            AxisSource::Slot(slot, None)
                        } else {
                            AxisSource::New(None)
                        });
                    }
                }
            }
            route.stands[at] = (slot, route.rank);
            (slot, at) = (slot + item.covers(skipped), at + 1);
        }
        assert!(slot <= MAX_RANK, "a subscript takes at most one `...`");
        let shared = route.rank;
        route.keep(slot, MAX_RANK);
        while at > 0 {
            at -= 1;
            route.stands[at].1 = MAX_RANK - route.rank + if paired { shared } else { route.stands[at].1 };
        }
        route
    }

    /// The axes with these numbers, which must be each of `rank` axes once.
    #[inline]
    pub const fn permutation(numbers: &[i32], rank: usize) -> Self {
        let (mut route, mut seen) = (Self::EMPTY, 0_u8);
        while route.rank < numbers.len() {
            let slot = slot_of(numbers[route.rank], rank);
            seen |= 1 << slot;
            route.push(AxisSource::Slot(slot, Some(1)));
        }
        assert!(seen.count_ones() as usize == rank && route.rank == rank, "these axes are no permutation");
        route
    }

    /// All axes, with the last `count` in reverse.
    #[inline]
    pub const fn reversal(count: usize, rank: usize) -> Self {
        assert!(count <= rank, "there are too few axes");
        let mut route = Self::EMPTY;
        route.keep(MAX_RANK - rank, MAX_RANK - count);
        while route.rank < rank {
            route.push(AxisSource::Slot(LAST - (route.rank + count - rank), Some(1)));
        }
        route
    }

    /// Windows along the axis `number`, whose starts are `step` apart.
    #[inline]
    pub const fn windows(number: i32, step: Option<isize>, rank: usize) -> Self {
        let (mut route, slot) = (Self::EMPTY, slot_of(number, rank));
        route.keep(MAX_RANK - rank, slot);
        route.push(AxisSource::Slot(slot, step));
        route.keep(slot + 1, MAX_RANK);
        route.keep(slot, slot + 1);
        route
    }

    /// With one axis in place of the last two, whose step is their sum.
    #[inline]
    pub const fn diagonal(rank: usize) -> Self {
        assert!(rank >= 2, "there are too few axes");
        let mut route = Self::EMPTY;
        route.keep(MAX_RANK - rank, LAST - 1);
        route.push(AxisSource::Slot(LAST, None));
        route
    }

    /// With a new axis that has this number among the result's.
    #[inline]
    pub const fn insertion(number: i32, rank: usize) -> Self {
        let (mut route, after) = (Self::EMPTY, slot_of(number, rank + 1) + 1);
        route.keep(MAX_RANK - rank, after);
        route.push(AxisSource::New(None));
        route.keep(after, MAX_RANK);
        route
    }

    /// Without the slots whose bits are set.
    #[inline]
    pub const fn removal(slots: u8, rank: usize) -> Self {
        let (mut route, mut slot) = (Self::EMPTY, MAX_RANK - rank);
        while slot < MAX_RANK {
            route.keep(slot, slot + 1 - (slots >> slot & 1) as usize);
            slot += 1;
        }
        route
    }

    /// The pattern of a view of `from` that has these static extents. What an index picks is a dense copy.
    #[inline]
    pub const fn pattern(&self, from: &Pattern, extents: [Option<usize>; MAX_RANK]) -> Pattern {
        if self.picks {
            return Pattern::dense(self.rank, extents);
        }
        let (mut pattern, mut slot) =
            (Pattern { rank: self.rank, extents, steps: [Some(0); MAX_RANK], ..*from }, MAX_RANK - self.rank);
        while slot < MAX_RANK {
            if let (AxisSource::Slot(old, step), true) = (self.sources[slot], pattern.varies(slot)) {
                pattern.steps[slot] = match (from.steps[old], step) {
                    (Some(old), Some(step)) => old.checked_mul(step),
                    _ => None,
                };
            }
            slot += 1;
        }
        pattern
    }

    /// The names of the view's axes, given those of the `rank` old ones.
    #[cold]
    pub fn layout(&self, old: Layout, rank: usize) -> Layout {
        Layout::of_names(self.sources[MAX_RANK - self.rank..].iter().map(|source| match *source {
            AxisSource::Slot(slot, _) => old.name(slot + rank - MAX_RANK),
            AxisSource::New(name) => name,
        }))
    }
}

impl Move {
    /// The number of old axes that it uses, if `...` stands for `skipped`.
    #[inline]
    const fn covers(self, skipped: usize) -> usize {
        match self {
            Self::Walk(_) => 1,
            Self::Insert(_) => 0,
            Self::Ellipsis => skipped,
            Self::Pick { covers, .. } => covers,
        }
    }

    /// Whether it is a list, an index tensor or a mask.
    #[inline]
    pub const fn picks(self) -> bool {
        matches!(self, Self::Pick { gives: 1.., .. })
    }
}

/// The slot of the axis `number`, which counts from the end if negative.
#[inline]
pub const fn slot_of(number: i32, rank: usize) -> usize {
    assert!(rank <= MAX_RANK && -(rank as i32) <= number && number < rank as i32, "there is no such axis");
    (if number < 0 { MAX_RANK as i32 + number } else { (MAX_RANK - rank) as i32 + number }) as usize
}
