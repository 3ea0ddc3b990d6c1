//! Sorting networks for a few words. They have no branch to mispredict, unlike an insertion sort.
//!
//! The networks are Batcher's merge exchange (Knuth, algorithm 5.2.2M), worked out at compile time.

/// The most words that a network sorts.
pub const SHORT: usize = 32;

/// Sorts the first `len` words. The rest must be `u64::MAX`.
#[inline(always)]
pub fn sort(words: &mut [u64; SHORT], len: usize) {
    match len {
        0..=4 => sort_padded::<4>(words),
        5..=6 => sort_padded::<6>(words),
        7..=8 => sort_padded::<8>(words),
        9..=12 => sort_padded::<12>(words),
        13..=16 => sort_padded::<16>(words),
        17..=24 => sort_padded::<24>(words),
        _ => sort_padded::<SHORT>(words),
    }
}

/// The most pairs in a network: 191, for 32 words, rounded up to a square for `unrolled`.
const MAX_PAIRS: usize = 14 * 14;

/// The pairs of positions to put in order, one after another. Unused entries are `(0, 0)`.
const fn pairs(len: usize) -> [(usize, usize); MAX_PAIRS] {
    let mut pairs = [(0, 0); MAX_PAIRS];
    let mut count = 0;
    let top = len.next_power_of_two() / 2;
    let mut bit = top;
    while bit > 0 {
        let (mut merged, mut wanted, mut distance) = (top, 0, bit);
        while distance > 0 {
            let mut i = 0;
            while i + distance < len {
                if i & bit == wanted {
                    pairs[count] = (i, i + distance);
                    count += 1;
                }
                i += 1;
            }
            (merged, wanted, distance) = (merged / 2, bit, merged - bit);
        }
        bit /= 2;
    }
    pairs
}

/// Repeats `$body` with the constant `$index` running up to `MAX_PAIRS`. The compiler would not unroll so
/// long a loop, and only constant positions let the words stay in registers.
macro_rules! unrolled {
    ($index:ident => $body:block) => {
        unrolled!(@rows $index $body [0 1 2 3 4 5 6 7 8 9 10 11 12 13])
    };
    (@rows $index:ident $body:block [$($row:literal)*]) => {
        $(unrolled!(@row $index $body $row [0 1 2 3 4 5 6 7 8 9 10 11 12 13]);)*
    };
    (@row $index:ident $body:block $row:literal [$($col:literal)*]) => {
        $({
            const $index: usize = 14 * $row + $col;
            $body
        })*
    };
}

struct Network<const LEN: usize>;

impl<const LEN: usize> Network<LEN> {
    const PAIRS: [(usize, usize); MAX_PAIRS] = pairs(LEN);
}

#[inline(never)]
fn sort_padded<const LEN: usize>(words: &mut [u64; SHORT]) {
    unrolled!(AT => {
        if const { Network::<LEN>::PAIRS[AT].1 > 0 } {
            order(words, const { Network::<LEN>::PAIRS[AT] });
        }
    });
}

#[inline]
fn order(words: &mut [u64; SHORT], (low, high): (usize, usize)) {
    (words[low], words[high]) = (words[low].min(words[high]), words[low].max(words[high]));
}
