//! The sizes at which one way of running a stage gives way to another. Those within a kernel stand beside it.
//!
//! A *cost* counts bytes passed through a cheap loop, which take roughly 15 ps each in cache.

use crate::nest::Form;
use crate::strided::Sizes;

/// Up to this many elements are computed where they stand, on the caller's thread and in one piece.
pub const SMALL: usize = 8 << 10;
/// Up to this many are still entered directly, if no temporary is that large and the adapter would pack nothing.
pub const DIRECT: usize = 64 << 10;
/// A temporary of up to this many bytes is computed where it stands, unless it has totals that would crowd a result.
pub const SMALL_BYTES: usize = 4 * SMALL;
/// A larger one is too, while all fill no more bytes than this. Beside a result of the same size, more would make an
/// allocator give pages back after each statement.
pub const ROOMY: usize = 65 << 10;
/// Once small values fill this many bytes, further ones are computed in tiles like large ones.
pub const CROWDED: usize = 96 << 10;

/// Waking a pool takes 10 to 35 µs, so it pays from a little over 2^18 elements of `a * b + c`.
pub const PARALLEL_COST: usize = 5 << 20;
/// The cost of the piece that a thread takes at a time.
pub const TASK_COST: usize = PARALLEL_COST / 8;
/// The same over a join, so that it can hold a tile of [`LEAST_JOINED_TILE`].
pub const JOINED_TASK_COST: usize = PARALLEL_COST / 2;
/// A reduction with fewer tasks than this also shares out the elements of each total, in at most as many parts.
pub const FEW_TASKS: usize = 32;
/// A guess at one call of the user's closure.
pub const CLOSURE_COST: usize = 64;
/// A math function costs this many times the size of its element, so threads share one of 2^16 `f32`.
pub const MATH_COST: usize = 18;
/// Checking an index and following it.
pub const INDEX_COST: usize = 16;
/// That of a random float.
pub const RANDOM_COST: usize = 64;
/// That of a binary search, or of an element's share of a selection.
pub const SEARCH_COST: usize = 256;
/// The fixed cost of one sample of a batch.
pub const SAMPLE_COST: usize = 4 << 10;

/// From this cost for each element, a value is stored rather than computed twice.
pub const HEAVY: usize = 64;
/// A shared value that costs more for each element of a user is stored, or a chain of them could take exponential time.
pub const MOST_REPEATED: usize = 1 << 10;
/// A value of up to this many elements may be stored to save time, however small its operands are.
pub const MODEST: usize = 1 << 20;

/// The scratch memory that a tile should fill. With what streams through, it stays in the first-level cache.
pub const TILE_BYTES: usize = 12 << 10;
/// The same for a reduction, whose tiles are each worked out anew.
pub const FOLDED_TILE_BYTES: usize = 32 << 10;
/// The same where an operand is transposed, so that its rows are long on both sides.
pub const TRANSPOSED_TILE_BYTES: usize = 64 << 10;
/// The most that the totals of one tile take.
pub const TOTALS_BYTES: usize = 16 << 10;
/// A tile has this many elements if there is room, since each call in it has a fixed cost.
pub const LEAST_TILE: usize = 1 << 10;
/// The same over a join, whose pieces differ from tile to tile and are each found anew.
pub const LEAST_JOINED_TILE: usize = 4 << 10;
/// Over a fold, it has a whole row of up to this many elements, which fill up to this many bytes in all its stages.
pub const FUSED_ROW: (usize, usize) = (16 << 10, SCRATCH / 4 * 3);
/// From this many tiles, the calls of one are recorded for the others.
pub const TAPED: usize = 4;
/// From this cost for each element, and this many elements in an operand, a tile asks for the memory of the next.
pub const FETCHED_AHEAD: (usize, usize) = (HEAVY, 512 << 10);
/// The same over folds, which read a tile several times. Less work on less memory runs up to a third slower for it, but any
/// work gains where an `f32` operand and its result are [streamed](LEAST_STREAMED). Either pair is enough.
pub const FOLDS_FETCHED_AHEAD: [(usize, usize); 2] = [(HEAVY / 2, 3 << 19), (0, LEAST_STREAMED / 8)];
/// A statement of several stages that moves this many bytes takes them from memory. From a cache, short tiles lose up to a third.
pub const LEAST_STREAMED: usize = 16 << 20;
/// What one of its tiles should move for each stage, of which at least four are counted. Each has a fixed cost.
pub const STREAMED_PER_STAGE: usize = 1 << 10;
/// A fold counts as this many of those. Its totals are joined and finished while all that follows waits.
pub const STAGES_PER_FOLD: usize = 4;
/// Work of this cost for each byte that it moves does not wait for memory.
pub const HIDING_COST: usize = 8;
/// A map of joins is cut at their seams into at most this many boxes.
pub const MOST_BOXES: usize = 32;
/// The elements that those have on average, at least.
pub const LEAST_BOX: usize = 1 << 10;
/// Shorter rows are copied sooner than they are cut.
pub const LEAST_CUT_ROW: usize = 64;
/// The scratch memory on the stack, which serves small work.
pub const SMALL_SCRATCH: usize = 40 << 10;
/// Beside that, this much keeps shared values.
pub const SMALL_SHARED_SCRATCH: usize = 16 << 10;
/// It serves light tiles of up to this many elements in all. Beside a result of that size, scratch memory from the heap
/// makes an allocator give pages back after each statement, and fault them in again.
pub const MEDIUM: usize = 256 << 10;
/// It also serves a reduction of any size, if that is of memory and has no more totals than this.
pub const FEW_TOTALS: usize = 64;
/// The scratch memory of one thread for larger work.
pub const SCRATCH: usize = 128 << 10;
/// The most that it grows to, for tiles of [`LEAST_JOINED_TILE`].
pub const MOST_SCRATCH: usize = 1 << 20;
/// Beside [`SCRATCH`], this much keeps values that several operations of one tile share.
pub const SHARED_SCRATCH: usize = 64 << 10;

/// With fewer rows or columns than these, a fold gains nothing as a contraction.
pub const FEW_TILED: (usize, usize) = (4, 6);
/// The most totals of one tile of a contraction, unless its kernel asks for more.
pub const CONTRACTED: usize = 16 << 10;
/// An operand of a contraction with this many bytes is likely to come from memory, at this many times the cost.
pub const UNCACHED: (usize, usize) = (512 << 10, 6);
/// The elements that a tile over a contraction should have, and the rows among them.
pub const OVER_CONTRACTED: (usize, usize) = (32 << 10, 256);
/// A product of small matrices with up to this many terms is computed where it stands.
pub const LIGHT_PRODUCT: usize = 512 << 10;

/// The most bytes in a line that is transformed in the tiles of its consumer.
#[cfg(feature = "fft")]
pub const LONGEST_LINE: usize = 20 << 10;
/// The side of a tile in which an operand is transposed.
pub const TRANSPOSED: usize = 128;
/// Rows with fewer columns than this are packed together and run as one.
pub const SHORT_ROW: usize = 16;
/// The same for a math function.
pub const SHORT_PADDED_ROW: usize = 128;
/// In large work with this many pixels in a row, one call that splits all their channels beats a nest that passes over each.
pub const LONG_SPLIT: usize = 1 << 10;
/// The ends of an order are found without a sort if they are at most one in this many.
pub const FEW_RANKS: usize = 32;
/// A mask that covers at least this many elements with each flag is written through as a list.
pub const LONG_MASKED: usize = 256;
/// The most elements of a table that each thread of a scatter fills for itself.
pub const PRIVATE_TABLE: usize = 64 << 10;
/// Each thread of a scatter checks every index, and skips through the values. To repay that, a row needs this many bytes for
/// each thread: the first number if the values are in a cache, and the second if they are [streamed](LEAST_STREAMED).
pub const SHARED_ROW: (usize, usize) = (256, 128);
/// A scatter of shorter rows gains from threads only by their cache misses, in a table of this many bytes.
pub const DISTANT_TABLE: usize = 4 << 20;
/// The shortest rows of bytes that are looked up in a table of their values.
pub const TABLED_ROW: usize = 64;

/// The longest line that one call of a nest sums, in several totals and blocks.
pub const SUMMED_LINE: usize = 32 << 10;
/// The most elements that one call of a nest folds.
pub const FOLDED: usize = 256 << 10;

/// The most elements that a nest takes in one piece, as they lie.
#[inline(always)]
pub fn most_at_once(form: &Form, sizes: &Sizes, merges: bool) -> usize {
    // The adapter would pack short rows together.
    if form.is_tight & ((sizes[form.col()] >= SHORT_ROW) | merges | (form.whole().0 != 0)) {
        DIRECT
    } else {
        SMALL
    }
}
