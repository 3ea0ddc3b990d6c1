//! Chooses the form of a nest from the patterns of its operands, at compile time.
//!
//! Its functions are `#[inline]`, so that no machine code is made for them.

use super::chains::{GROUPED_CHAIN, JOINED_CHAINS};
use super::form::{CHAIN, Expect, Form, MAX_HELD, MAX_LANES, MAX_UNROLLED};
use super::{MAX_INPUTS, Pattern, Summary};
use crate::element::DType;
use crate::simd::HALF;
use crate::strided::{LAST, MAX_RANK, Slots};

/// The most lanes that are reduced.
const MAX_FOLDED_LANES: usize = 16;
/// The most terms that a fold unrolls in one column: its lanes times its taps.
const MAX_TAPS: usize = 25;
/// The most elements that a nest takes only whole: those times its static columns.
const MAX_UNIT: usize = 64;

impl Form {
    /// The nest that writes a formula of `inputs` to `out`.
    #[inline]
    pub const fn map(summary: Summary, dtype: DType, inputs: &[Pattern], out: &Pattern) -> Self {
        let all = Operands { summary, inputs, out, domain: out };
        let last = all.before(MAX_RANK);
        let mut col = last;
        let mut slot = 0;
        while slot < MAX_RANK {
            // A transposed target is written in its own order.
            if matches!(out.steps[slot], Some(1 | -1)) && out.steps[last].is_none() {
                col = slot;
            }
            slot += 1;
        }
        let has_lanes =
            (col == LAST || col == all.before(LAST)) && all.is_narrow(MAX_LANES) && !all.continues(LAST);
        let mut form =
            all.form(dtype, Slots(0), if has_lanes { all.before(LAST) } else { col }, has_lanes, None);
        form.updates = summary.current != 0;
        if summary.copies
            && !form.is_unrolled
            && let input = &inputs[summary.first_input()]
            && !form.moves_pixels(input, out)
            && !(form.splits_stack() && matches!(input.steps[form.order[1]], Some(1)))
        {
            form = all.form(dtype, Slots(0), col, false, None).left_to_library();
        }
        form
    }

    /// The same copy as the library makes it, with any strides. The form must have no lanes.
    #[inline]
    pub const fn left_to_library(self) -> Self {
        let (mut form, mut at) =
            (Self { cols: None, is_routine: true, is_tight: false, has_planes: false, ..self }, 0);
        while at < form.count {
            (form.operands[at].col, at) = (None, at + 1);
        }
        form
    }

    /// Whether a copy writes pixels with contiguous lanes. It reads contiguous planes, or else pixels too: with known steps, with
    /// gaps, or of at least 16 bytes.
    #[inline]
    const fn moves_pixels(&self, input: &Pattern, out: &Pattern) -> bool {
        let (to, from) = (self.operands[0], self.operands[1 + self.summary.first_input()]);
        match (to.lane, from.lane) {
            (Some(1), Some(1)) => {
                let is_wide = self.width * to.size >= HALF;
                to.col.is_some() && (from.col.is_some() || is_wide)
                    || self.has_gaps(input)
                    || self.has_gaps(out)
            }
            (Some(1), None) => to.col.is_some() && matches!(from.col, Some(1)),
            _ => false,
        }
    }

    /// Whether it is a copy with the loops that split each of a stack of pixel rows into planes. The library would be called
    /// for each.
    #[inline]
    pub const fn splits_stack(&self) -> bool {
        self.summary.copies
            && self.has_planes
            && self.width == 1
            && matches!(
                (self.operands[0].col, self.operands[1 + self.summary.first_input()].col, self.domain.extents[self.order[1]]),
                (Some(1), Some(step @ 2..), Some(rows)) if step as usize == rows
            )
    }

    /// Whether the columns of an operand are known to lie further apart than their lanes reach.
    #[inline]
    const fn has_gaps(&self, operand: &Pattern) -> bool {
        matches!(operand.steps[self.col()], Some(step) if step.unsigned_abs() > self.width)
    }

    /// The same for dense elements, of which the nest can compute any box and no more.
    #[inline]
    pub const fn piecewise(summary: Summary, dtype: DType, inputs: &[Pattern], out: &Pattern) -> Self {
        let out = &Pattern::dense(out.rank, out.extents);
        let all = Operands { summary, inputs, out, domain: out };
        Self {
            cols: None,
            is_unrolled: false,
            ..all.form(dtype, Slots(0), all.before(MAX_RANK), false, None)
        }
    }

    /// The nest that reduces a formula of `inputs`. Its totals are dense.
    #[inline]
    pub const fn fold(
        summary: Summary,
        dtype: DType,
        inputs: &[Pattern],
        domain: &Pattern,
        reduced: Slots,
    ) -> Self {
        let out = &domain.collapsed(reduced);
        let all = Operands { summary, inputs, out, domain };
        let (last, mut kept) = (all.before(MAX_RANK), MAX_RANK);
        let mut slot = 0;
        while slot < MAX_RANK {
            kept = if out.varies(slot) { slot } else { kept };
            slot += 1;
        }
        let (col, has_lanes) = if let Some(slot) = all.contiguous_instead_of(last) {
            (slot, last == LAST && reduced.has(LAST) && all.is_narrow(MAX_LANES))
        } else if let Some(slot) = all.tiny_rows() {
            (slot, true)
        } else if !reduced.has(last) || kept == MAX_RANK {
            let has_lanes = last == LAST && all.is_narrow(MAX_LANES) && !all.continues(LAST);
            (if has_lanes { all.beside_lanes(reduced) } else { last }, has_lanes)
        } else if all.slides(kept, last) {
            (kept, last == LAST && all.is_narrow(MAX_FOLDED_LANES))
        } else if last == LAST && all.is_narrow(MAX_LANES) && !all.continues(LAST) {
            (kept, true)
        } else {
            (last, false)
        };
        let form = all.folding(dtype, reduced, col, has_lanes, None);
        match form.static_rows() {
            None => form,
            rows => all.folding(dtype, reduced, col, has_lanes, rows),
        }
    }

    /// A short static slot that a fold should unroll. Either it would add those terms to its totals in memory, or they
    /// are the rows of tiny matrices.
    #[inline]
    const fn static_rows(&self) -> Option<usize> {
        let (mut at, terms) = (1, self.width / self.kept_lanes());
        let has_taps =
            self.updates && !self.holds_totals && (self.cols.is_some() || !self.reduced.has(self.col()));
        let is_stack = !self.updates && self.cols.is_some() && self.loops > 2;
        while at < self.loops {
            let slot = self.order[at];
            if let Some(rows @ 2..=MAX_TAPS) = self.domain.extents[slot]
                && (has_taps && self.reduced.has(slot) || is_stack && at == 1)
                && terms * rows <= MAX_TAPS
                && self.unit() * rows <= MAX_UNIT
            {
                return Some(slot);
            }
            at += 1;
        }
        None
    }
}

/// The operands of a nest, while its form is chosen.
struct Operands<'a> {
    summary: Summary,
    inputs: &'a [Pattern],
    out: &'a Pattern,
    domain: &'a Pattern,
}

impl Operands<'_> {
    /// The output for 0, and then each input if it is read.
    #[inline]
    const fn get(&self, at: usize) -> Option<&Pattern> {
        match at {
            0 => Some(self.out),
            _ if self.summary.dtype_of(at - 1).is_some() => Some(&self.inputs[at - 1]),
            _ => None,
        }
    }

    /// The last slot before `end` that may have several elements, or else [`LAST`].
    #[inline]
    const fn before(&self, mut end: usize) -> usize {
        while end > 0 {
            end -= 1;
            if self.domain.varies(end) {
                return end;
            }
        }
        LAST
    }

    /// Whether the last axis is static and short, and another can be the columns.
    #[inline]
    const fn is_narrow(&self, most: usize) -> bool {
        matches!(self.domain.extents[LAST], Some(width) if width > 1 && width <= most)
            && self.before(LAST) != LAST
    }

    /// Whether, in every operand, the slot before a static one goes on where that ends, so that the two are one loop.
    #[inline]
    const fn continues(&self, slot: usize) -> bool {
        let (outer, mut at) = (self.before(slot), 0);
        let (Some(size), true) = (self.domain.extents[slot], outer < slot) else { return false };
        while at <= self.inputs.len() {
            if let Some(operand) = self.get(at)
                && !matches!((operand.steps[outer], operand.steps[slot]), (Some(a), Some(b)) if a == b.wrapping_mul(size as isize))
            {
                return false;
            }
            at += 1;
        }
        true
    }

    /// The columns of a fold whose lanes are kept. A few static terms just before those are better as its taps, as in
    /// points times a matrix. The rows of a stack of tiny matrices are such points.
    #[inline]
    const fn beside_lanes(&self, reduced: Slots) -> usize {
        let near = self.before(LAST);
        let far = self.before(near);
        let is_short = matches!(self.domain.extents[near], Some(..=MAX_LANES));
        // A static slot that continues the one before it is one loop with that.
        let is_open = self.domain.extents[far].is_none() || self.continues(far);
        if reduced.0 == 1 << near && is_short && far < near && is_open { far } else { near }
    }

    /// The slot of the rows, if the totals are one tiny static matrix whose terms lie between its rows and its columns.
    #[inline]
    const fn tiny_rows(&self) -> Option<usize> {
        let is_tiny = matches!(
            self.domain.extents,
            [Some(1), Some(1), Some(1), Some(2..=MAX_LANES), None, Some(2..=MAX_LANES)]
        );
        if is_tiny && self.out.varying().0 == 0b101000 { Some(LAST - 2) } else { None }
    }

    /// Whether the reduced slot `last` holds windows that start close together along `kept`.
    #[inline]
    const fn slides(&self, kept: usize, last: usize) -> bool {
        let (mut slides, mut at) = (false, 1);
        // Long windows that start apart fill vectors of their own.
        let is_long = matches!(self.domain.extents[last], Some(MAX_FOLDED_LANES..));
        while at <= self.inputs.len() {
            if let Some(input) = self.get(at)
                && input.varies(last)
                && input.varies(kept)
            {
                match input.steps[kept] {
                    Some(-1..=1) => slides = true,
                    Some(-4..=4) if !is_long => slides = true,
                    _ => return false,
                }
            }
            at += 1;
        }
        slides
    }

    /// A slot along which every input is contiguous, if one has a run-time stride along `last`. Beside short windows, weights
    /// that lack the first axis need not be, since they are few and are packed.
    #[inline]
    const fn contiguous_instead_of(&self, last: usize) -> Option<usize> {
        let (mut is_strided, mut contiguous, mut at) = (false, u8::MAX, 1);
        while at <= self.inputs.len() {
            if let Some(input) = self.get(at)
                && (!self.is_narrow(MAX_FOLDED_LANES) || input.varies(MAX_RANK - self.domain.rank))
            {
                is_strided |= input.steps[last].is_none();
                let mut slot = MAX_RANK - self.domain.rank;
                while slot < MAX_RANK {
                    contiguous &= !((!matches!(input.steps[slot], Some(-1..=1)) as u8) << slot);
                    slot += 1;
                }
            }
            at += 1;
        }
        let mut slot = last;
        while is_strided && slot > 0 {
            slot -= 1;
            if self.domain.varies(slot) && Slots(contiguous).has(slot) {
                return Some(slot);
            }
        }
        None
    }

    /// [`Operands::form`], with what a fold must know of its totals.
    #[inline]
    const fn folding(
        &self,
        dtype: DType,
        reduced: Slots,
        col: usize,
        has_lanes: bool,
        rows: Option<usize>,
    ) -> Form {
        let (mut form, mut at) = (self.form(dtype, reduced, col, has_lanes, rows), 1);
        // Weights that are strided along such columns are packed.
        while at < form.count && self.contiguous_instead_of(self.before(MAX_RANK)).is_some() {
            if !matches!(form.operands[at].col, Some(-1..=1)) {
                (form.operands[at].col, form.operands[at].lane) =
                    (Some(1), if has_lanes { None } else { Some(0) });
            }
            at += 1;
        }
        at = 1;
        while at < form.count && form.taps() > 1 && form.kept_lanes() > 1 {
            let (Expect { col, lane, .. }, slot) = (form.operands[at], form.order[1]);
            if let (Some(col), Some(0), Some(input)) = (col, lane, self.get(at))
                && col >= form.taps() as isize
                && matches!(input.steps[slot], Some(1))
            {
                form.operands[at].taps = Some(slot);
            }
            at += 1;
        }
        // A tile may have only a part of a kept axis after the columns, and its totals are dense.
        if form.operands[0].varies.0 & !form.whole().0 & u8::MAX << (col + 1) != 0 && !reduced.has(col) {
            form.operands[0].col = None;
        }
        form.chained = Slots(reduced.0 & !form.whole().0 & !(1 << col));
        form.updates = form.chained.0 & self.domain.varying().0 != 0;
        form.holds_totals = form.updates
            && !form.is_unrolled
            && form.cols.is_some()
            && form.rows == 1
            && form.unit() <= MAX_HELD
            && form.operands[0].varies.0 & !form.whole().0 == 0;
        form.holds_rows = form.updates
            && !form.is_unrolled
            && !form.holds_totals
            && form.rows == 1
            && reduced.has(col)
            && form.operands[0].varies.0 & !((has_lanes as u8) << LAST) == 0;
        form.chains = match form.loops {
            2 if form.holds_totals => JOINED_CHAINS,
            2 if form.cuts_rows() => JOINED_CHAINS * GROUPED_CHAIN / CHAIN,
            _ => 1,
        };
        form
    }

    /// The loops with the slot `col` as their columns, and perhaps a static one as their `rows`.
    #[inline]
    const fn form(
        &self,
        dtype: DType,
        reduced: Slots,
        col: usize,
        has_lanes: bool,
        rows: Option<usize>,
    ) -> Form {
        assert!(
            self.summary.reads as u128 >> (4 * self.inputs.len()) == 0,
            "a formula reads an input that it lacks"
        );
        let width = if has_lanes && let Some(width) = self.domain.extents[LAST] { width } else { 1 };
        let (mut order, mut loops, mut slot) = ([col; MAX_RANK], 1, MAX_RANK - has_lanes as usize);
        let mut count = self.domain.extents[col];
        while slot > MAX_RANK - self.domain.rank {
            slot -= 1;
            if slot != col && self.domain.varies(slot) {
                (order[loops], loops) = (slot, loops + 1);
                if matches!(rows, Some(rows) if rows == slot) {
                    order = [col, slot, order[1], order[2], order[3], order[4]];
                }
                count = match (count, self.domain.extents[slot]) {
                    (Some(count), Some(size)) => count.checked_mul(size),
                    _ => None,
                };
            }
        }
        let is_unrolled =
            loops <= 2 && matches!(count, Some(count @ 1..=MAX_UNROLLED) if count * width <= MAX_UNROLLED);
        let cols = match self.domain.extents[col] {
            Some(cols @ 1..=MAX_UNIT)
                if cols * width <= MAX_UNIT && (is_unrolled || !self.continues(col)) =>
            {
                Some(cols)
            }
            _ => None,
        };
        let rows = if rows.is_some()
            && let Some(rows) = self.domain.extents[order[1]]
        {
            rows
        } else {
            1
        };
        let has_planes = loops > 2 + (rows == 1 && self.continues(col)) as usize;
        let (mut operands, mut known, mut turn) =
            ([Expect::UNUSED; 1 + MAX_INPUTS], self.domain.statics().0, 0);
        let mut is_tight = true;
        while turn <= self.inputs.len() {
            turn += 1;
            let at = turn % (1 + self.inputs.len());
            let Some(operand) = self.get(at) else { continue };
            let dtype = if at == 0 { dtype } else { self.summary.dtype_of(at - 1).expect("it is read") };
            let varies = operand.varying();
            operands[at] = Expect {
                dtype: Some(dtype),
                size: dtype.size(),
                varies,
                leads: Slots(varies.0 & !known),
                of_target: at > 0 && operand.of_target,
                shifted: operand.shifted,
                col: at_most(operand.steps[col], if has_lanes { 2 * MAX_LANES } else { MAX_LANES }),
                lane: if has_lanes { at_most(operand.steps[LAST], MAX_LANES) } else { Some(0) },
                ..Expect::UNUSED
            };
            let (expect, absent) = (operands[at], MAX_RANK);
            operands[at].along = [
                if loops > 1 { expect.own(order[1]) } else { absent },
                expect.own(col),
                if has_lanes { expect.own(LAST) } else { absent },
                if loops > 2 { expect.own(order[loops - 1]) } else { absent },
            ];
            known |= varies.0;
            is_tight &= operands[at].col.is_some() && !operands[at].of_target;
        }
        let (domain, summary) = (*self.domain, self.summary);
        let form = Form {
            domain,
            reduced,
            order,
            loops,
            width,
            cols,
            rows,
            has_planes,
            operands,
            is_unrolled,
            is_routine: false,
            is_tight,
            count: 1 + self.inputs.len(),
            summary,
            ..Form::ANY
        };
        Form { is_mergeable: form.may_merge() && (loops == 2 || form.stacked() != 0), ..form }
    }
}

/// A larger constant step gains nothing, and a copy with such gaps would waste the cache.
#[inline]
const fn at_most(step: Option<isize>, most: usize) -> Option<isize> {
    match step {
        Some(step) if step.unsigned_abs() <= most => Some(step),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Need;
    use crate::{Fixed, Tensor, tensor_expr};

    const READS: Summary = Summary { reads: DType::F32 as u64 + 1, ..Summary::NOTHING };

    #[test]
    fn a_fold_of_static_blocks_keeps_no_total_in_memory() {
        let blocks = Pattern::dense(4, [Some(1), Some(1), None, Some(2), None, Some(2)]);
        let form = Form::fold(READS, DType::F32, &[blocks], &blocks, Slots(0b101000));
        assert_eq!((form.taps(), form.width, form.has_planes, form.updates), (2, 2, true, false));
    }

    #[test]
    fn each_row_of_a_stack_meets_the_one_matrix() {
        macro_rules! check {
            ($($side:literal)*) => {$(for count in [1, 3, 70, 30_000] {
                let side = Fixed::<$side>;
                let stack = Tensor::from_fn((count, side, side), |[n, i, k]| (n % 97 + 5 * i) as f32 / 8.0 - k as f32);
                let matrix = Tensor::from_fn((side, side), |[k, j]| (1 + k + 3 * j) as f32 / 4.0);
                let wanted = |[n, i, j]: [usize; 3]| (0..$side).map(|k| stack[[n, i, k]] * matrix[[k, j]]).sum::<f32>();
                assert_eq!(tensor_expr!(stack @ matrix), Tensor::from_fn((count, side, side), wanted));
                assert_eq!(tensor_expr!(stack[::-1] @ matrix), tensor_expr!((stack @ matrix)[::-1]));
            })*};
        }
        check!(2 3 4);
    }

    #[test]
    fn a_map_needs_more_of_the_widest_registers_if_it_streams_or_permutes_bytes() {
        let line = Pattern::dense(1, [Some(1), Some(1), Some(1), Some(1), Some(1), None]);
        let need = |operations, dtype| {
            Form::map(Summary { operations, ..READS }, dtype, &[line], &line).need_of_wide_registers()
        };
        let needs = [need(1, DType::F32), need(4, DType::F32), need(1, DType::U8)];
        assert_eq!(needs, [Need::CheapSplits, Need::Nothing, Need::Nothing].map(Some));
        let stepped = Pattern { steps: [Some(0), Some(0), Some(0), Some(0), Some(0), Some(3)], ..line };
        assert_eq!(
            Form::map(Summary { operations: 4, ..READS }, DType::F32, &[line], &stepped)
                .need_of_wide_registers(),
            None
        );
        let bytes = Summary { reads: DType::U8 as u64 + 1, ..READS };
        assert_eq!(
            Form::map(bytes, DType::F32, &[stepped], &line).need_of_wide_registers(),
            Some(Need::BytePermutes)
        );
    }

    #[test]
    fn a_copy_of_pixels_with_a_known_step_has_a_nest_of_its_own() {
        let image = Pattern::dense(2, [Some(1), Some(1), Some(1), Some(1), None, Some(4)]);
        let is_routine = |(dtype, step): (DType, Option<isize>)| {
            let input = Pattern { steps: [Some(0), Some(0), Some(0), Some(0), step, Some(1)], ..image };
            Form::map(Summary { reads: dtype as u64 + 1, copies: true, ..READS }, dtype, &[input], &image)
                .is_routine
        };
        let cases = [(DType::U8, None), (DType::U8, Some(-4)), (DType::F32, Some(8)), (DType::U8, Some(-16))];
        assert_eq!(cases.map(is_routine), [true, false, false, false]);
        assert!(!is_routine((DType::F32, None)));
    }

    #[test]
    fn wide_pixels_are_permuted_whole() {
        for [count, rows, cols] in [[1, 1, 1], [3, 5, 3], [2, 300, 70]] {
            let value = |[n, y, x, c]: [usize; 4]| (((n * rows + y) * cols + x) * 4 + c) as f32;
            let stack = Tensor::from_fn((count, rows, cols, Fixed::<4>), value);
            let wanted = Tensor::from_fn((count, cols, rows, Fixed::<4>), |[n, x, y, c]| value([n, y, x, c]));
            let mut out = Tensor::full((count, cols, rows, Fixed::<4>), -1.0_f32);
            tensor_expr!(out = permute(stack, [0, 2, 1, 3]));
            assert_eq!((&out, &tensor_expr!(permute(stack, [0, 2, 1, 3]))), (&wanted, &wanted));
        }
    }

    #[test]
    fn a_stack_of_pixel_rows_is_split_and_merged_by_nests_of_its_own() {
        let pixels = Pattern::dense(3, [Some(1), Some(1), Some(1), None, None, Some(3)]);
        let planes = Pattern::dense(3, [Some(1), Some(1), Some(1), None, Some(3), None]);
        let copy = |from: Pattern, to: Pattern| {
            let (mut turned, summary) =
                (Pattern { extents: to.extents, ..from }, Summary { copies: true, ..READS });
            turned.steps.swap(LAST - 1, LAST);
            let form = Form::map(summary, DType::F32, &[turned], &to);
            (form.is_routine, form.splits_stack())
        };
        assert_eq!([copy(pixels, planes), copy(planes, pixels)], [(false, true), (false, false)]);
    }
}
