//! The first or the last few of a line's order, in one scan that keeps them in a heap.

use std::collections::{BinaryHeap, TryReserveError};

use super::key::Keyed;
use super::keys::Keys;
use crate::simd::Tier;

/// This many contiguous elements are tested at once.
const CHUNK: usize = u32::BITS as usize;

/// The positions of the first `count` elements in order, or of the last from the very last. There are that many.
#[inline(never)]
pub fn ends<T: Keyed>(
    line: Keys<'_, T>,
    count: usize,
    are_last: bool,
) -> Result<impl Iterator<Item = usize>, TryReserveError> {
    // The last are the first of the opposite order, in which the later of equals comes first.
    let (len, all) = (line.len(), u64::MAX >> (64 - 8 * size_of::<T>()));
    let line = Keys { flip: line.flip ^ if are_last { all } else { 0 }, ..line };
    let position = move |turn: usize| if are_last { len - 1 - turn } else { turn };
    let mut best = BinaryHeap::new();
    best.try_reserve_exact(count)?;
    best.extend((0..count).map(|turn| (line.key(position(turn)), turn)));
    let mut turn = count;
    while let (Some(&(limit, _)), true) = (best.peek(), turn < len) {
        // A bit for each of the next turns that may beat the worst so far.
        let (mut hopefuls, mut taken) = (1, 1);
        if let Some(elements) = line.elements.as_slice().filter(|_| len - turn >= CHUNK) {
            let rest = if are_last { &elements[..len - turn] } else { &elements[turn..] };
            let (dull, found) = first_hopefuls(rest, are_last, line.flip & all, limit & all);
            (turn, hopefuls, taken) = (turn + CHUNK * dull, found, if found == 0 { 0 } else { CHUNK });
        }
        while let (Some(mut worst), 1..) = (best.peek_mut(), hopefuls) {
            let own = turn + hopefuls.trailing_zeros() as usize;
            if line.key(position(own)) < worst.0 {
                *worst = (line.key(position(own)), own);
            }
            hopefuls &= hopefuls - 1;
        }
        turn += taken;
    }
    Ok(best.into_sorted_vec().into_iter().map(move |(_, turn)| position(turn)))
}

/// The number of chunks, from the start or the end, that have no key below `limit`, and a bit for each such key of the
/// next chunk, in the same direction. There are none if no whole chunk is left.
#[inline(always)]
fn first_hopefuls<T: Keyed>(elements: &[T], from_end: bool, flip: u64, limit: u64) -> (usize, u32) {
    Tier::current().run_common(
        #[inline(always)]
        move || {
            let (all, mut count) = (u64::MAX >> (64 - 8 * size_of::<T>()), 0);
            while count < elements.len() / CHUNK {
                let first = if from_end { elements.len() - (count + 1) * CHUNK } else { count * CHUNK };
                let (chunk, is_below) =
                    (&elements[first..][..CHUNK], |element: &T| element.key() ^ (flip & all) < limit & all);
                if chunk.iter().fold(false, |any, element| any | is_below(element)) {
                    let bits = (0..CHUNK).fold(0, |bits, at| bits | u32::from(is_below(&chunk[at])) << at);
                    return (count, if from_end { bits.reverse_bits() } else { bits });
                }
                count += 1;
            }
            (count, 0)
        },
    )
}
