//! Cuts the rows of a sum into chains, so that no total takes many more than [`CHAIN`] additions in sequence.

use std::mem::MaybeUninit;

use arrayvec::ArrayVec;

use super::form::{CHAIN, GROUP};
use super::{Form, MAX_INPUTS};
use crate::routine::{Accumulator, Kernel, Track};

/// The chains that one call of a nest may add up.
pub const JOINED_CHAINS: usize = 16;
/// The rows of one chain, if they are added a [`GROUP`] at a time. That leaves room for those after the last group.
pub const GROUPED_CHAIN: usize = (GROUP as usize - 1) * CHAIN;
/// The totals of one chain, in 16 KB.
type Room = [u128; 1024];

impl Form {
    /// Whether it is a sum of one block of rows, which it takes in groups.
    pub const fn cuts_rows(&self) -> bool {
        self.loops == 2 && !self.holds_totals && self.groups_rows() && !self.reduced.has(self.col())
    }
}

/// Sums each chain of rows apart, and adds that to the totals.
///
/// # Safety
/// As for [`Kernel::run`]. The kernel has that form, which [cuts rows](Form::cuts_rows), and that accumulator. All rows
/// have the same totals, which are contiguous.
#[inline(never)]
pub unsafe fn in_chains(
    kernel: &dyn Kernel,
    form: &Form,
    accumulator: &Accumulator,
    tracks: &[Track],
    rows: usize,
    cols: usize,
) -> bool {
    let (mut room, mut fault) = (MaybeUninit::<Room>::uninit(), false);
    let mut piece = tracks.iter().copied().collect::<ArrayVec<_, { 1 + MAX_INPUTS }>>();
    let (own, most) = (room.as_mut_ptr().cast::<u8>(), size_of::<Room>() / accumulator.size);
    for (col, row) in
        (0..cols).step_by(most).flat_map(|col| (0..rows).step_by(GROUPED_CHAIN).map(move |row| (col, row)))
    {
        for ((part, track), expect) in piece.iter_mut().zip(tracks).zip(&form.operands) {
            part.ptr = expect.address(track, row, col);
        }
        let (totals, len) = (std::mem::replace(&mut piece[0].ptr, own), most.min(cols - col));
        // SAFETY: the caller's promise. The piece lies within the block, and there is room for its totals.
        unsafe {
            (accumulator.start)(own, len);
            fault |= kernel.run(&piece, GROUPED_CHAIN.min(rows - row), len);
            (accumulator.join)(totals, own, len);
        }
    }
    fault
}
