//! The first or the last few of a lane's order, in one scan that keeps them in a heap.

use std::collections::{BinaryHeap, TryReserveError};

use super::key::Keyed;
use super::lane::Lane;
use crate::simd::Tier;

/// This many contiguous elements are tested at once.
const CHUNK: usize = 32;

/// The positions of the first `count` elements in order, or of the last from the very last. There are that many.
#[inline(never)]
pub fn ends<T: Keyed>(
    lane: Lane<'_, T>,
    count: usize,
    are_last: bool,
) -> Result<impl Iterator<Item = usize>, TryReserveError> {
    // The last are the first of the opposite order, in which the later of equals comes first.
    let (len, all) = (lane.len(), u64::MAX >> (64 - 8 * size_of::<T>()));
    let lane = Lane { flip: lane.flip ^ if are_last { all } else { 0 }, ..lane };
    let position = move |turn: usize| if are_last { len - 1 - turn } else { turn };
    let mut best = BinaryHeap::new();
    best.try_reserve_exact(count)?;
    best.extend((0..count).map(|turn| (lane.key(position(turn)), turn)));
    let mut turn = count;
    while let (Some(mut worst), true) = (best.peek_mut(), turn < len) {
        if let (Some(elements), 0) = (lane.elements.as_slice(), turn % CHUNK) {
            let rest = if are_last { &elements[..len - turn] } else { &elements[turn..] };
            turn += CHUNK * dull_chunks(rest, are_last, lane.flip & all, worst.0 & all);
        }
        if turn < len && lane.key(position(turn)) < worst.0 {
            *worst = (lane.key(position(turn)), turn);
        }
        turn += 1;
    }
    Ok(best.into_sorted_vec().into_iter().map(move |(_, turn)| position(turn)))
}

/// The number of chunks, from the start or the end, that have no key below `limit`.
#[inline(always)]
fn dull_chunks<T: Keyed>(elements: &[T], from_end: bool, flip: u64, limit: u64) -> usize {
    Tier::current().run_common(
        #[inline(always)]
        move || {
            let (all, mut count) = (u64::MAX >> (64 - 8 * size_of::<T>()), 0);
            while count < elements.len() / CHUNK {
                let first = if from_end { elements.len() - (count + 1) * CHUNK } else { count * CHUNK };
                let is_below = |any: bool, element: &T| any | (element.key() ^ (flip & all) < limit & all);
                if elements[first..][..CHUNK].iter().fold(false, is_below) {
                    break;
                }
                count += 1;
            }
            count
        },
    )
}
