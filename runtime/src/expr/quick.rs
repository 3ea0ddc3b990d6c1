//! Finds out whether a region's operands are contiguous and need no checks, so that it needs no planner.
//!
//! All of this is inlined into the caller. For small static shapes it folds down to the arithmetic.

use crate::element::DType;

/// The macro cuts regions at this many inputs.
pub const MAX_INPUTS: usize = 16;

/// How a source can be read without the planner.
#[derive(Clone, Copy)]
pub enum Access<'a> {
    /// It cannot.
    Planned,
    /// As contiguous elements with these extents and no layout.
    Dense(*const u8, &'a [usize]),
    /// As the statement's target.
    Target,
}

// SAFETY: the pointer stands for a shared borrow of elements for `'a`.
unsafe impl Sync for Access<'_> {}

/// The inputs of a region, and whether they allow a shortcut.
pub struct Quick<'a> {
    /// Whether each input is dense, and has extents with which `extents` end.
    pub usable: bool,
    /// Whether each input has exactly `extents`, and none is the target.
    pub uniform: bool,
    /// Whether the region calls the user's closure.
    pub opaque: bool,
    /// The extents of the highest rank so far.
    pub extents: Option<&'a [usize]>,
    target: Option<(*const u8, DType)>,
    pub bound: Bound,
}

/// Where the inputs are.
#[derive(Clone, Copy)]
pub struct Bound {
    pub pointers: [*const u8; MAX_INPUTS],
    /// The number of elements in each input, and the size of one.
    pub periods: [(usize, usize); MAX_INPUTS],
}

impl<'a> Quick<'a> {
    /// `target` is dense, if given.
    #[inline(always)]
    pub fn new(target: Option<(*const u8, DType, &'a [usize])>) -> Self {
        Self {
            usable: true,
            uniform: true,
            opaque: false,
            extents: target.map(|(.., extents)| extents),
            target: target.map(|(ptr, dtype, _)| (ptr, dtype)),
            bound: Bound { pointers: [std::ptr::null(); MAX_INPUTS], periods: [(0, 0); MAX_INPUTS] },
        }
    }

    #[inline(always)]
    pub fn bind(&mut self, slot: usize, access: Access<'a>, dtype: DType) {
        let (ptr, ours) = match (access, self.target, self.extents) {
            (Access::Dense(ptr, extents), ..) => (ptr, extents),
            (Access::Target, Some((ptr, theirs)), Some(extents)) if theirs == dtype => {
                self.uniform = false;
                (ptr, extents)
            }
            _ => return self.usable = false,
        };
        let theirs = self.extents.unwrap_or(ours);
        let (long, short) = if ours.len() > theirs.len() { (ours, theirs) } else { (theirs, ours) };
        self.usable &= ends_with(long, short) && (self.target.is_none() || ours.len() <= theirs.len());
        self.uniform &= ours.len() == theirs.len();
        self.extents = Some(long);
        self.bound.pointers[slot] = ptr;
        self.bound.periods[slot] = (product(ours), dtype.size());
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
