//! Stores the strips of a map.

use super::block::Block;
use super::cut::Strips;
use super::node::{Node, ROOM};
use crate::nest::Form;
use crate::routine::Track;
use crate::simd::Room;

/// Stores a formula's values in a block, and tells whether it met a zero divisor.
///
/// # Safety
/// As for [`Kernel::run`](crate::routine::Kernel::run) of the nest with that form. `root` is the node of `formula`, and
/// [fits](Node::fits).
pub unsafe fn store(
    formula: *const u8,
    root: &'static Node,
    form: &Form,
    tracks: &[Track],
    extents: [usize; 2],
) -> bool {
    let mut room = Room::<ROOM>::UNINIT;
    // SAFETY: the caller's promise. Each strip lies within the block.
    unsafe {
        let (mut block, room) = (Block::new(formula, root, form, tracks, extents, 0), room.first());
        let cols = block.cols.min(block.len);
        let mut strips =
            Strips::new([block.planes, block.rows, block.cols, form.width], [block.len / cols, cols]);
        while let Some(strip) = strips.next() {
            block.store(strip, room);
        }
        block.fault
    }
}
