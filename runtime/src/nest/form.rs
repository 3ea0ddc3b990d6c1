//! The loops of a nest, and what it expects of each operand.
//!
//! A nest has up to four: planes, rows, columns, and *lanes*, which are a short static last axis and are unrolled. So
//! are a few static rows of a fold, which are its *taps* if they are reduced. Each operand's steps along the columns and the lanes are constants where
//! the types give them.

use super::{MAX_INPUTS, Pattern, Summary};
use crate::element::DType;
use crate::simd::Need;
use crate::strided::{LAST, MAX_RANK, Sizes, Slots};

/// The most lanes that are kept, and the largest constant step that vector loads can follow.
pub const MAX_LANES: usize = 4;
/// The most totals of static columns that stay in registers.
pub const MAX_HELD: usize = 16;
/// The most additions that a float total takes in sequence. Longer sums are joined as a tree.
pub const CHAIN: usize = 64;
/// The rows that a fold adds to their totals together, if it [groups](Form::groups_rows) them.
pub const GROUP: isize = 4;
/// A static shape of up to this many elements is computed in the caller, with no dispatch.
pub const MAX_UNROLLED: usize = 32;

/// What a nest expects of one operand.
#[derive(Clone, Copy)]
pub struct Expect {
    /// `None` if the nest does not read it.
    pub dtype: Option<DType>,
    /// The size of that type.
    pub size: usize,
    /// The slots along which its extent is the nest's. Along the others it is 1.
    pub varies: Slots,
    /// Those of them whose extent is not static, nor known from an earlier input. The output comes last.
    pub leads: Slots,
    /// These two are its [`Pattern`]'s.
    pub of_target: bool,
    pub shifted: usize,
    /// Its own slots for the rows, the columns, the lanes and the outermost loop. Where it does not vary, that is the slot after
    /// the last.
    pub along: [usize; 4],
    /// Its steps, or `None` where the nest reads the stride from its track.
    pub col: Option<isize>,
    pub lane: Option<isize>,
    /// The slot of the taps, if they lie together within each column, with the step 1.
    pub taps: Option<usize>,
    /// Whether the kernel addresses more than these elements, as in a table, so that it cannot take a copy.
    pub is_fixed: bool,
}

impl Expect {
    pub const UNUSED: Self = Self {
        dtype: None,
        size: 0,
        varies: Slots(0),
        leads: Slots(0),
        of_target: false,
        shifted: 0,
        along: [MAX_RANK; 4],
        col: Some(0),
        lane: Some(0),
        taps: None,
        is_fixed: false,
    };
    /// An operand with any strides, whose type the kernel's maker answers for.
    pub const ANY: Self = Self { dtype: Some(DType::U8), varies: Slots(u8::MAX), col: None, ..Self::UNUSED };
    pub const FIXED: Self = Self { is_fixed: true, ..Self::ANY };

    /// The operand's own slot for one of the nest's, as in [`Expect::along`].
    #[inline(always)]
    pub const fn own(&self, slot: usize) -> usize {
        if self.varies.has(slot) { slot + (slot + 1 < self.shifted) as usize } else { MAX_RANK }
    }
}

/// What a [contraction](crate::routine::contraction) should be given in one call.
#[derive(Clone, Copy)]
pub struct Tile {
    /// The rows and the columns that repay its set-up.
    pub rows: usize,
    pub cols: usize,
    /// The terms. Its bits depend on this number.
    pub depth: usize,
    /// Whether a left input that is contiguous along the rows is turned first.
    pub turns_left: bool,
}

/// The loops of a nest.
#[derive(Clone, Copy)]
pub struct Form {
    /// The static extents of the whole.
    pub domain: Pattern,
    pub reduced: Slots,
    /// The slots that the loops walk, from the columns outwards. The lanes' is not among them.
    pub order: [usize; MAX_RANK],
    pub loops: usize,
    /// The number of lanes, or 1.
    pub width: usize,
    /// The number of columns, if the nest is compiled for it.
    pub cols: Option<usize>,
    /// The number of rows, if it is compiled for several, or 1.
    pub rows: usize,
    /// Whether the kernel runs its third loop itself.
    pub has_planes: bool,
    /// The output, and then the inputs.
    pub operands: [Expect; 1 + MAX_INPUTS],
    /// The number of those that are in use, if it is typed.
    pub count: usize,
    /// Whether the kernel reads its output.
    pub updates: bool,
    /// Whether a reduction's only totals are those of a few static columns, which then stay in registers.
    pub holds_totals: bool,
    /// Whether all the loops of a reduction are reduced. It then folds each [`CHAIN`] of rows in registers, as one term.
    pub holds_rows: bool,
    /// The reduced slots whose terms are added to a total one after another.
    pub chained: Slots,
    /// The chains of rows that one call of a sum may take: several if it cuts them itself, or adds them in groups.
    pub chains: usize,
    /// Whether the elements must be taken in row-major order, on one thread.
    pub is_ordered: bool,
    /// Whether the kernel takes any strides at their best speed, and gains nothing from a packed operand.
    pub is_routine: bool,
    /// Whether it pads each row to several registers, as a math function does.
    pub is_padded: bool,
    /// Whether it is small and static, and is compiled into the caller.
    pub is_unrolled: bool,
    /// Whether each operand has a constant step along the columns, and no input may be the target.
    pub is_tight: bool,
    /// Whether it has several loops, which may all [merge](Form::may_merge).
    pub is_mergeable: bool,
    /// Whether it is a [`Stretched`] one.
    pub is_stretched: bool,
    /// If it is a contraction: its tile. It then takes any strides. Its right inputs are those that step along the columns.
    pub tile: Option<Tile>,
    /// The cost of one element, beyond moving its operands and calling a closure.
    pub cost: usize,
    pub summary: Summary,
}

/// A type that stands for a [`Form`].
pub trait Formed {
    const FORM: &'static Form;
    /// Its static extents, and 1 for the others.
    const SIZES: Sizes = {
        let (mut sizes, mut slot) = ([1; MAX_RANK], 0);
        while slot < MAX_RANK {
            if let Some(size) = Self::FORM.domain.extents[slot] {
                sizes[slot] = size;
            }
            slot += 1;
        }
        sizes
    };
}

impl Form {
    /// The form of a routine that takes any strides, at any rank.
    pub const ANY: Self = Self {
        domain: Pattern::dense(MAX_RANK, [None; MAX_RANK]),
        reduced: Slots(0),
        order: [5, 4, 3, 2, 1, 0],
        loops: MAX_RANK,
        width: 1,
        cols: None,
        rows: 1,
        has_planes: false,
        operands: [Expect::ANY; 1 + MAX_INPUTS],
        count: 1,
        updates: false,
        holds_totals: false,
        holds_rows: false,
        chained: Slots(0),
        chains: 1,
        is_ordered: false,
        is_routine: true,
        is_padded: false,
        is_unrolled: false,
        is_tight: false,
        is_mergeable: false,
        is_stretched: false,
        tile: None,
        cost: 0,
        summary: Summary::NOTHING,
    };

    /// The form of [`Copying`](crate::routine::Copying).
    pub const COPY: &'static Self =
        &Self { summary: Summary { copies: true, ..Summary::NOTHING }, ..Self::ANY };

    /// [`Form::ANY`], with an operand that is [fixed](Expect::is_fixed). The output is number 0.
    pub const fn with_fixed(operand: usize) -> Self {
        let mut form = Self::ANY;
        form.operands[operand] = Expect::FIXED;
        form
    }

    /// The type of the output, if the form is typed: if it comes from [`Form::map`] or [`Form::fold`].
    pub const fn dtype(&self) -> DType {
        self.operands[0].dtype.expect("a nest has an output")
    }

    /// The slot of the columns.
    #[inline(always)]
    pub const fn col(&self) -> usize {
        self.order[0]
    }

    /// The number of lanes that the output has.
    #[inline(always)]
    pub const fn kept_lanes(&self) -> usize {
        if self.reduced.has(LAST) { 1 } else { self.width }
    }

    /// The number of rows that are folded within each column.
    pub const fn taps(&self) -> usize {
        if self.reduced.has(self.order[1]) { self.rows } else { 1 }
    }

    /// The number of terms in each total of a fold, if it takes them all whole.
    pub const fn terms(&self) -> Option<usize> {
        let cols = if let (Some(cols), true) = (self.cols, self.reduced.has(self.col())) { cols } else { 1 };
        let is_whole = self.reduced.0 & self.domain.varying().0 & !self.whole().0 == 0;
        if is_whole { Some(self.width / self.kept_lanes() * self.taps() * cols) } else { None }
    }

    /// The slots that the nest takes only whole.
    #[inline(always)]
    pub const fn whole(&self) -> Slots {
        let (lanes, rows) = ((self.width > 1) as u8, (self.rows > 1) as u8);
        Slots(lanes << LAST | (self.cols.is_some() as u8) << self.col() | rows << self.order[1])
    }

    /// Whether a reduction is unrolled, or its totals are static and few.
    pub const fn has_few_totals(&self) -> bool {
        let (mut count, mut slot) = (1_usize, 0);
        while slot < MAX_RANK {
            if self.operands[0].varies.has(slot) {
                count = count.saturating_mul(if let Some(size) = self.domain.extents[slot] {
                    size
                } else {
                    usize::MAX
                });
            }
            slot += 1;
        }
        self.is_unrolled || count <= MAX_HELD
    }

    /// Whether it is a fold with one byte as the total of each column, of which there are any number.
    pub const fn has_byte_totals(&self) -> bool {
        let keeps_columns = self.reduced.0 != 0 && !self.reduced.has(self.col());
        keeps_columns && self.cols.is_none() && self.width == 1 && self.operands[0].size == 1
    }

    /// Whether a fold may add its rows to their totals several at a time. A longer formula gains too little for a second loop.
    pub const fn groups_rows(&self) -> bool {
        let (mut tensors, mut at) = (0, 1);
        while at < self.count {
            (tensors, at) = (tensors + (self.operands[at].varies.0 != 0) as usize, at + 1);
        }
        self.loops > 1
            && self.reduced.has(self.order[1])
            && self.rows == 1
            && self.width == 1
            && !self.is_unrolled
            && !matches!(self.domain.extents[self.order[1]], Some(..4))
            && (tensors <= 2 || self.summary.is_square)
    }

    /// Whether the loops whose bits are set may turn out to be one, since each operand moves along all of them or none.
    const fn may_join(&self, loops: u8) -> bool {
        let (mut slots, mut own, mut may, mut at) = (0, 0, loops.count_ones() > 1, 0);
        while own < self.loops {
            (slots, own) = (slots | (loops >> own & 1) << self.order[own], own + 1);
        }
        while at < self.count {
            let moves = self.operands[at].varies.0 & slots;
            (may, at) = (may && (moves == 0 || moves == slots), at + 1);
        }
        may
    }

    /// A bit for each loop.
    #[inline(always)]
    pub const fn all_loops(&self) -> u8 {
        (1 << self.loops) - 1
    }

    /// Whether the rows may turn out to go on where the columns end, in every operand.
    pub const fn may_merge(&self) -> bool {
        self.cols.is_none() && self.may_join(self.all_loops() & 0b11)
    }

    /// A bit for the rows and each outer loop, if all those may turn out to be more rows, and else 0.
    pub const fn stacked(&self) -> u8 {
        let loops = self.all_loops() & !1;
        if self.rows == 1 && self.may_join(loops) { loops } else { 0 }
    }

    /// The same for loops that may turn out to be more columns: all but the outermost, or else but the rows.
    pub const fn lined(&self) -> u8 {
        let (inner, beside_rows) = (self.all_loops() >> 1, self.all_loops() & !0b10);
        match () {
            // Where the outermost may join them too, a nest with planes is spared the test.
            _ if self.cols.is_some() || self.stacked() != 0 && self.has_planes => 0,
            _ if self.rows == 1 && self.may_join(inner) => inner,
            _ if self.may_join(beside_rows) => beside_rows,
            _ => 0,
        }
    }

    /// Whether an input may overlap the output in a way that matters. An unrolled nest reads all before it writes.
    pub const fn may_overlap(&self) -> bool {
        let (mut may, mut at) = (false, 1);
        while at < self.count {
            (may, at) = (may || self.operands[at].of_target, at + 1);
        }
        may && !self.is_unrolled
    }

    /// A bit for each operand that is likely to be one column at run time, though its type does not say so, as in
    /// `(x - mean) / spread`. These are all but the first of two or three contiguous matrices.
    pub const fn columns(&self) -> u32 {
        let (mut bits, mut at) = (0_u32, 1);
        while at < self.count {
            let Expect { col, varies, .. } = self.operands[at];
            (bits, at) =
                (bits | ((matches!(col, Some(1)) && varies.has(self.order[1])) as u32) << at, at + 1);
        }
        let is_open = self.loops > 1 && self.domain.extents[LAST].is_none() && self.col() == LAST;
        if is_open && bits.count_ones() <= 3 { bits & bits.wrapping_sub(1) } else { 0 }
    }

    /// Whether it is one call without lanes, and takes a dense copy for any operand.
    pub const fn is_plain(&self) -> bool {
        let (mut is_plain, mut at) = (self.loops <= 2 + self.has_planes as usize && self.width == 1, 0);
        while at < self.count {
            (is_plain, at) = (is_plain && matches!(self.operands[at].col, None | Some(0 | 1)), at + 1);
        }
        is_plain
    }

    /// What a map needs to gain from registers of 512 bits, if it can. Each operand must fill one. Without VBMI, LLVM takes
    /// bytes that lie apart or backwards 128 bits at a time. Such a load nearly always crosses a cache line, which only work
    /// between the loads can hide: arithmetic, conversions, or the shuffles of a few operands. Many streams lose on any CPU.
    pub const fn need_of_wide_registers(&self) -> Option<Need> {
        let size = self.operands[0].size;
        // LLVM would write an output with gaps by scatter instructions, which are slower than single stores.
        let has_gaps = matches!(self.operands[0].col, Some(step) if step.unsigned_abs() > self.width);
        let mut fills = !has_gaps && (self.cols.is_none() || self.unit() * size >= 64);
        let (mut permutes, mut converts, mut streams, mut at) = (false, false, 0, 0);
        while at < self.count {
            let expect = self.operands[at];
            fills &= expect.col.is_some();
            permutes |= expect.size == 1 && !matches!(expect.col, Some(0 | 1));
            converts |= expect.dtype.is_some() && expect.size != size;
            (streams, at) = (streams + !matches!(expect.col, Some(0)) as u16, at + 1);
        }
        let shuffles = self.width > 1 && !self.has_flat_lanes() && self.count <= 3;
        match () {
            _ if !fills => None,
            _ if permutes && !self.has_flat_lanes() => Some(Need::BytePermutes),
            _ if converts || shuffles || size < 4 || self.summary.operations >= 2 * streams => {
                Some(Need::Nothing)
            }
            _ if streams <= 4 => Some(Need::CheapSplits),
            _ => None,
        }
    }

    /// Whether it is a map in which some input gives one element to all the lanes of a column.
    pub const fn spreads_over_lanes(&self) -> bool {
        let (mut spreads, mut at) = (false, 1);
        while at < self.count {
            let Expect { col, lane, .. } = self.operands[at];
            (spreads, at) = (spreads || !matches!(col, Some(0)) && matches!(lane, Some(0)), at + 1);
        }
        spreads && self.reduced.0 == 0 && matches!(self.width, 2..=MAX_LANES) && !self.summary.narrows
    }

    /// Whether the lanes of one column are its vector. Across columns, LLVM would shuffle them apart and together again.
    pub const fn takes_columns_singly(&self) -> bool {
        let (mut has_taps, mut at) = (false, 1);
        while at < self.count {
            (has_taps, at) = (has_taps || self.operands[at].taps.is_some(), at + 1);
        }
        self.kept_lanes() > MAX_LANES || self.kept_lanes() == MAX_LANES && has_taps
    }

    /// Whether it reads every third byte of an input. LLVM overrates the cost of that in a wide register and takes 8 columns
    /// at a time, but takes 16 pairs of them.
    pub const fn takes_pairs(&self) -> bool {
        let (mut has_thirds, mut at) = (false, 1);
        while at < self.count {
            has_thirds |= matches!(self.operands[at], Expect { size: 1, col: Some(3), .. });
            at += 1;
        }
        has_thirds && self.writes_lines() && !self.summary.is_wary
    }

    /// Whether its output may be dense and in row-major order.
    pub const fn writes_dense(&self) -> bool {
        let (Expect { col, lane, .. }, has_lanes) = (self.operands[0], self.width > 1);
        self.col() == LAST - has_lanes as usize
            && (if let Some(col) = col { col == self.width as isize } else { true })
            && (!has_lanes || matches!(lane, None | Some(1)))
    }

    /// Whether any operand is complex.
    pub const fn has_complex(&self) -> bool {
        let (mut has, mut at) = (false, 0);
        while at < self.count {
            (has, at) = (has || matches!(self.operands[at].dtype, Some(dtype) if dtype.is_complex()), at + 1);
        }
        has
    }

    /// The number of elements in the slots that it takes whole.
    pub const fn unit(&self) -> usize {
        self.width * self.rows * if let Some(cols) = self.cols { cols } else { 1 }
    }
}

/// The copy `S`, as the library makes it.
pub struct Copied<S>(S);

impl<S: Formed> Formed for Copied<S> {
    const FORM: &'static Form = &S::FORM.left_to_library();
}

/// The form `S`, in which its likely [columns](Form::columns) are.
pub struct Stretched<S>(S);

impl<S: Formed> Formed for Stretched<S> {
    const FORM: &'static Form = &{
        let (mut form, mut bits) =
            (Form { is_stretched: true, is_mergeable: false, ..*S::FORM }, S::FORM.columns());
        while bits != 0 {
            let expect = &mut form.operands[bits.trailing_zeros() as usize];
            (expect.col, expect.along[1], bits) = (Some(0), MAX_RANK, bits & (bits - 1));
            expect.varies.0 &= !(1 << LAST);
        }
        form
    };
}
