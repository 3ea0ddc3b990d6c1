//! A formula as data, which code that is not generic can follow.

use super::loops::Loop;
use crate::nest::function::Facts;

/// The bytes that hold all the strips of one nest.
pub(super) const ROOM: usize = 32 << 10;
/// The length of a whole strip is a multiple of this. That keeps each room aligned, and holds whole steps of a fold.
pub(super) const LEAST: usize = 32;
/// The strips that a fold needs beside those of its formula.
pub(super) const FOLD_ROOMS: usize = 5;

/// One operation, and all that is under it.
#[derive(Clone, Copy)]
pub struct Node {
    pub(super) action: Action,
    /// Where it lies within the formula above it.
    pub(super) offset: usize,
    /// The size of its value.
    pub(super) size: usize,
    /// The bytes that it needs for each element of a strip. Its own values come first.
    pub(super) room: usize,
}

#[derive(Clone, Copy)]
pub enum Action {
    /// The elements of an operand, of which the output is number 0.
    Operand(usize),
    /// One value, which this writes from the formula at its first argument to its second.
    Constant(unsafe fn(*const u8, *mut u8)),
    /// The function that lies at that offset within the formula.
    Applied { each: Loop, offset: usize, facts: Facts, arguments: &'static [Node] },
}

impl Node {
    /// What only a nest can compute. It [fits](Node::fits) no room.
    pub const FUSED: Self = Self { action: Action::Operand(0), offset: 0, size: 0, room: ROOM };

    /// One whose value is a `T`.
    pub const fn of<T>(action: Action) -> Self {
        let mut node = Self { action, offset: 0, size: size_of::<T>(), room: size_of::<T>() };
        if let Action::Applied { arguments, .. } = action {
            let (mut start, mut k) = (node.start_of_arguments(arguments), 0);
            while k < arguments.len() {
                if start + arguments[k].room > node.room {
                    node.room = start + arguments[k].room;
                }
                (start, k) = (start + arguments[k].size, k + 1);
            }
        }
        node
    }

    /// The same for a function that has no size, and needs no facts.
    pub const fn plain<T>(each: Loop, arguments: &'static [Self]) -> Self {
        Self::of::<T>(Action::Applied { each, offset: 0, facts: Facts::NONE, arguments })
    }

    /// The same as a field of another formula.
    pub const fn at(self, offset: usize) -> Self {
        Self { offset: self.offset + offset, ..self }
    }

    pub const fn is_constant(&self) -> bool {
        matches!(self.action, Action::Constant(_))
    }

    /// Whether there is room for the shortest strips.
    pub const fn fits(&self) -> bool {
        (FOLD_ROOMS * self.size + self.room) * LEAST <= ROOM
    }

    /// Where in its room the values of its arguments start. It overwrites the first, if that has its size.
    #[inline(always)]
    pub(super) const fn start_of_arguments(&self, arguments: &[Self]) -> usize {
        if arguments[0].size == self.size { 0 } else { self.size }
    }
}
