//! Combines values into a row of a target, for a scatter or a mask.

use std::mem::MaybeUninit;

use super::Track;
use crate::simd::one_turn_at_a_time;

/// The bytes of the widest window.
const WINDOW: usize = 32;

/// Adds that many elements at the second pointer to those at the first.
pub type Merge = unsafe fn(*mut u8, *const u8, usize);

/// How a new value joins the element that it lands on.
pub trait Combine<T>: Sync {
    /// See [`Scatter::merge`](super::indexed::Scatter::merge).
    const MERGE: Option<Merge>;

    fn combine(old: T, new: T) -> T;
}

/// Whether [`combine_row`] takes rows of that many `T` with these steps.
#[inline(always)]
pub fn fills_a_window<T>(out: &Track, values: &Track, cols: usize) -> bool {
    out.col == 1 && matches!(values.col, 0 | 1) && cols * size_of::<T>() >= WINDOW / 2
}

/// Combines one row of `values` into the elements from `old`. A row is often short, so it is taken in windows that need
/// no test for an overlap, and no loop for what is left.
///
/// # Safety
/// Both have `cols` elements, which [fill a window](fills_a_window). Those from `old` may be written.
#[inline(always)]
pub unsafe fn combine_row<T: Copy, C: Combine<T>>(old: *mut T, values: &Track, row: usize, cols: usize) {
    let (new, is_wide) = (values.at::<T>(row, 0), cols * size_of::<T>() >= WINDOW);
    // SAFETY: the caller's promise.
    unsafe {
        if values.col == 0 {
            let value = *new;
            return match is_wide {
                true => in_windows::<T, C, WINDOW>(old, cols, |_, _| value),
                false => in_windows::<T, C, { WINDOW / 2 }>(old, cols, |_, _| value),
            };
        }
        match is_wide {
            true => in_windows::<T, C, WINDOW>(old, cols, |first, k| *new.add(first).add(k)),
            false => in_windows::<T, C, { WINDOW / 2 }>(old, cols, |first, k| *new.add(first).add(k)),
        }
    }
}

/// Windows that overlap are all computed before any of them is stored. The values are read in order, or the CPU would not
/// fetch them ahead. Most windows of a long row are aligned, since a store across two cache lines takes longer, and their
/// number does not depend on the address, which no branch could predict. `new` takes a window's first column, and a number in it.
///
/// # Safety
/// There are `cols` elements from `old`, which have at least `BYTES` and may be written.
#[inline(always)]
unsafe fn in_windows<T: Copy, C: Combine<T>, const BYTES: usize>(
    old: *mut T,
    cols: usize,
    new: impl Fn(usize, usize) -> T,
) {
    let len = BYTES / size_of::<T>();
    // SAFETY: the caller's promise. Each window lies within the row, and is filled before it is stored.
    unsafe {
        let window = {
            #[inline(always)]
            |first: usize| {
                let mut own = [const { MaybeUninit::<T>::uninit() }; BYTES];
                // Given `first + k`, LLVM may rewrite each sum in a way that hides that the elements are neighbours.
                for (k, own) in own[..len].iter_mut().enumerate() {
                    own.write(C::combine(*old.add(first).add(k), new(first, k)));
                }
                own
            }
        };
        let store = |first: usize, own: [MaybeUninit<T>; BYTES]| {
            old.add(first).copy_from_nonoverlapping(own.as_ptr().cast(), len)
        };
        let (last, mut first) = (cols - len, 0);
        if BYTES == WINDOW && cols > 8 * len {
            let second = len - old.addr() % BYTES / size_of::<T>();
            let (head, next) = (window(0), window(second));
            store(0, head);
            store(second, next);
            first = second + len;
            let between = cols / len - 3;
            for _ in 0..between / 2 {
                let (one, other) = (window(first), window(first + len));
                store(first, one);
                store(first + len, other);
                first += 2 * len;
                one_turn_at_a_time();
            }
            if between % 2 == 1 {
                store(first, window(first));
                first += len;
            }
            // From one to three windows are left, wherever they started.
            let after = last.min(first + len);
            let (one, other, end) = (window(first), window(after), window(last));
            store(first, one);
            store(after, other);
            return store(last, end);
        }
        if last == 0 {
            return store(0, window(0));
        }
        while first + len < last {
            store(first, window(first));
            first += len;
            one_turn_at_a_time();
        }
        let (one, end) = (window(first), window(last));
        store(first, one);
        store(last, end);
    }
}
