//! A quicksort of unsigned keys in vector registers, which ends in a bitonic network.

use std::ops::Range;

use num_traits::PrimInt;
use wide::bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};

use crate::simd::{Proof, compiled_for};

/// A part that fits this many registers goes through the network.
const LEAF: usize = 16;
/// A partition reads this many registers from one end, and then chooses an end again.
const BLOCK: usize = 4;
/// A pivot is the median of this many keys.
const SAMPLE: usize = 16;

/// An unsigned integer.
pub trait Key: Pod + Ord + PrimInt {}

impl<K: Pod + Ord + PrimInt> Key for K {}

/// An instruction set whose registers can put keys in order.
pub trait Orders<K>: Proof {
    type Register: Pod;
    /// It is 8 or 16.
    const LANES: usize = size_of::<Self::Register>() / size_of::<K>();

    fn splat(self, key: K) -> Self::Register;

    /// The same keys with those below `pivot` first, and the number of those.
    fn split(self, keys: Self::Register, pivot: Self::Register) -> (Self::Register, usize);

    /// The lesser and the greater in each lane.
    fn ordered(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2];

    /// Each lane takes the key of the lane whose number differs from its own in `bits`.
    fn swapped(self, keys: Self::Register, bits: usize) -> Self::Register;

    /// The second in the lanes whose number has `bit`, and the first in the others.
    fn blended(self, both: [Self::Register; 2], bit: usize) -> Self::Register;
}

pub fn sort<K: Key>(isa: impl Orders<K>, keys: &mut [K]) {
    sort_within(isa, keys, 2 * keys.len().max(1).ilog2());
}

/// After that many more `levels`, the pivots count as unlucky, and the standard sort takes over.
pub fn sort_within<K: Key, I: Orders<K>>(isa: I, mut keys: &mut [K], levels: u32) {
    for levels in (0..levels).rev() {
        if keys.len() <= LEAF * I::LANES {
            return network(isa, keys);
        }
        let step = keys.len() / SAMPLE;
        let mut sample: [K; SAMPLE] = std::array::from_fn(|at| keys[step * at + step / 2]);
        network(isa, &mut sample);
        let pivot = sample[SAMPLE / 2];
        let mut below = partition(isa, keys, pivot);
        if below > 0 {
            sort_within(isa, &mut keys[..below], levels);
        } else if let Some(next) = pivot.checked_add(&K::one()) {
            // The pivot is the least key, so all that are below the next are equal.
            below = partition(isa, keys, next);
        } else {
            return;
        }
        keys = &mut keys[below..];
    }
    keys.sort_unstable();
}

#[inline(always)]
fn load<K: Key, I: Orders<K>>(_: I, keys: &[K], at: usize) -> I::Register {
    pod_read_unaligned(cast_slice(&keys[at..][..I::LANES]))
}

/// Moves the keys below `pivot` to the front, and gives their number. There are more than two blocks of keys.
///
/// The keys at both ends are set aside. That makes room to write whole registers at each end, and reading from the end
/// with less room keeps it so.
fn partition<K: Key, I: Orders<K>>(isa: I, keys: &mut [K], pivot: K) -> usize {
    compiled_for!(isa, {
        let (len, block, pivots) = (keys.len(), BLOCK * I::LANES, isa.splat(pivot));
        let mut aside = [pivots; 3 * BLOCK];
        let aside: &mut [K] = cast_slice_mut(&mut aside);
        aside[..2 * block].copy_from_slice(&keys[len - 2 * block..]);
        aside[2 * block..].copy_from_slice(&keys[..block]);
        let (mut unread, mut free) = (block..len - len % block - block, 0..len);
        while !unread.is_empty() {
            let from_start = unread.start - free.start <= free.end - unread.end;
            let first = if from_start { unread.start } else { unread.end - block };
            unread = if from_start { first + block..unread.end } else { unread.start..first };
            let read: [I::Register; BLOCK] = pod_read_unaligned(cast_slice(&keys[first..][..block]));
            for register in read {
                deal(isa, isa.split(register, pivots), keys, &mut free);
            }
        }
        let (odd, rest) = aside[block - len % block..].split_at(len % I::LANES);
        for &key in odd {
            (keys[free.start], keys[free.end - 1]) = (key, key);
            free = free.start + usize::from(key < pivot)..free.end - usize::from(key >= pivot);
        }
        for register in rest.chunks_exact(I::LANES) {
            deal(isa, isa.split(load(isa, register, 0), pivots), keys, &mut free);
        }
        free.start
    })
}

/// Writes a split register at both ends of `free`, which then leaves out the keys that belong there.
#[inline(always)]
fn deal<K: Key, I: Orders<K>>(
    _: I,
    (register, below): (I::Register, usize),
    keys: &mut [K],
    free: &mut Range<usize>,
) {
    for at in [free.start, free.end - I::LANES] {
        keys[at..at + I::LANES].copy_from_slice(cast_slice(&[register]));
    }
    *free = free.start + below..free.end + below - I::LANES;
}

/// Sorts the keys of up to [`LEAF`] registers. Each step orders the pairs whose positions differ in some bits. A merge of
/// two runs starts with all the bits below its length, which pairs them as mirror images, and then takes each bit alone.
fn network<K: Key, I: Orders<K>>(isa: I, keys: &mut [K]) {
    compiled_for!(isa, {
        let mut registers = [isa.splat(K::max_value()); LEAF];
        cast_slice_mut(&mut registers)[..keys.len()].copy_from_slice(keys);
        let registers = &mut registers[..keys.len().div_ceil(I::LANES)];
        let (count, depth) = (registers.len(), I::LANES.ilog2() as usize);
        within_each(isa, registers, &[1, 3, 1, 7, 2, 1, 15, 4, 2, 1][..depth * (depth + 1) / 2]);
        let mut run = 1;
        while run < count {
            for high in (run..count).filter(|high| high & run != 0) {
                let low = high ^ (2 * run - 1);
                [registers[low], registers[high]] =
                    isa.ordered(registers[low], isa.swapped(registers[high], I::LANES - 1));
                registers[high] = isa.swapped(registers[high], I::LANES - 1);
            }
            let mut bit = run / 2;
            while bit > 0 {
                for high in (bit..count).filter(|high| high & bit != 0) {
                    [registers[high ^ bit], registers[high]] =
                        isa.ordered(registers[high ^ bit], registers[high]);
                }
                bit /= 2;
            }
            within_each(isa, registers, &[8, 4, 2, 1][4 - depth..]);
            run *= 2;
        }
        keys.copy_from_slice(&cast_slice(registers)[..keys.len()]);
    });
}

/// Takes those steps within each register.
#[inline(always)]
fn within_each<K, I: Orders<K>>(isa: I, registers: &mut [I::Register], steps: &[usize]) {
    for keys in registers {
        for &bits in steps {
            *keys = isa.blended(isa.ordered(*keys, isa.swapped(*keys, bits)), 1 << bits.ilog2());
        }
    }
}
