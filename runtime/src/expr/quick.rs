//! Finds out whether a region's operands are contiguous and need no checks, so that it needs no planner.
//!
//! This can be inlined into the caller. For small static shapes it then folds away.

use crate::element::DType;
use crate::plan::build::Access;

/// The macro cuts regions at this many inputs.
pub const MAX_INPUTS: usize = 16;

/// Where an input is.
#[derive(Clone, Copy)]
pub struct Slot {
    pub first: *const u8,
    /// The number of its elements, and the size of one.
    pub len: usize,
    pub size: usize,
}

impl Slot {
    pub const EMPTY: Self = Self { first: std::ptr::null(), len: 0, size: 0 };
}

/// Dense elements that a statement writes, and their extents.
pub type Destination<'a> = (*mut u8, DType, &'a [usize]);

/// The inputs of a region, and whether they allow a shortcut.
pub struct Quick<'a, 's> {
    /// Whether each input is dense, and has extents with which `extents` end.
    pub usable: bool,
    /// Whether each input has exactly `extents`, and none is the target.
    pub uniform: bool,
    /// Whether the region calls the user's closure.
    pub opaque: bool,
    /// The extents of the highest rank so far.
    pub extents: Option<&'a [usize]>,
    target: Option<(*const u8, DType)>,
    slots: &'s mut [Slot],
}

impl<'a, 's> Quick<'a, 's> {
    #[inline(always)]
    pub fn new(target: Option<Destination<'a>>, slots: &'s mut [Slot]) -> Self {
        let (extents, target) = match target {
            Some((first, dtype, extents)) => (Some(extents), Some((first.cast_const(), dtype))),
            None => (None, None),
        };
        Self { usable: true, uniform: true, opaque: false, extents, target, slots }
    }

    #[inline(always)]
    pub fn bind(&mut self, slot: usize, access: Access<'a>, dtype: DType) {
        let (first, ours) = match (access, self.target, self.extents) {
            (Access::Dense(first, theirs, extents), ..) if theirs == dtype => (first, extents),
            (Access::Target, Some((first, theirs)), Some(extents)) if theirs == dtype => {
                self.uniform = false;
                (first, extents)
            }
            _ => return self.usable = false,
        };
        let theirs = self.extents.unwrap_or(ours);
        let (long, short) = if ours.len() > theirs.len() { (ours, theirs) } else { (theirs, ours) };
        self.usable &= ends_with(long, short) && (self.target.is_none() || ours.len() <= theirs.len());
        self.uniform &= ours.len() == theirs.len();
        self.extents = Some(long);
        self.slots[slot] = Slot { first, len: product(ours), size: dtype.size() };
    }
}

#[inline(always)]
fn ends_with(long: &[usize], short: &[usize]) -> bool {
    let (mut axis, mut equal) = (0, true);
    while axis < short.len() {
        equal &= short[axis] == long[long.len() - short.len() + axis];
        axis += 1;
    }
    equal
}

/// A loop rather than an iterator: it is compiled once for each operand.
#[inline(always)]
pub fn product(extents: &[usize]) -> usize {
    let (mut axis, mut product) = (0, 1);
    while axis < extents.len() {
        product *= extents[axis];
        axis += 1;
    }
    product
}
