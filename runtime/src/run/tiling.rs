//! Decides how a nest is fed: which operands are packed into its form, and how large a tile is.

#![forbid(unsafe_code)]

use super::deferred::Deferred;
use super::produce::Sink;
use super::work::{Folding, Nest};
use crate::element::Largest;
use crate::nest::{CHAIN, Expect, Form, MAX_INPUTS, MAX_LANES, by_stride};
use crate::schedule::limits::{
    self, FOLDED, OVER_CONTRACTED, SHORT_PADDED_ROW, SHORT_ROW, SMALL, TOTALS_BYTES, TRANSPOSED,
};
use crate::schedule::{Part, count, grow};
use crate::simd::LINE;
use crate::strided::{LAST, MAX_RANK, Sizes, Slots, Strides};

#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// The slots from the columns outwards.
    order: [usize; MAX_RANK],
    loops: usize,
    pub tile: Sizes,
    /// A bit for each operand that is packed even if the nest accepts it. The output is number 0.
    pub packs: u32,
    /// Whether a packed operand is written out wherever it repeats, so that short rows run as one.
    pub is_flat: bool,
    /// Whether a tile has rows for the sake of a transposed input.
    pub transposes: bool,
    /// For a reduction: the additions that one tile makes in sequence.
    pub chain: usize,
    /// For a reduction: the scratch memory that is left when its totals have taken all that they may.
    pub floor: usize,
}

impl Tiling {
    pub fn of_contraction(tile: Sizes, floor: usize) -> Self {
        Self {
            order: Form::ANY.order,
            loops: MAX_RANK,
            tile,
            packs: 0,
            is_flat: false,
            transposes: false,
            chain: 1,
            floor,
        }
    }

    pub fn order(&self) -> &[usize] {
        &self.order[..self.loops]
    }
}

impl Expect {
    /// The most elements that a packed copy takes for each of its own, with the gaps that the steps leave.
    fn spread(&self, width: usize) -> usize {
        let (col, lane) = (self.col.map(isize::unsigned_abs), self.lane.map(isize::unsigned_abs));
        match (col, lane) {
            (Some(col), Some(lane)) if col >= width * lane => col.div_ceil(width).max(1),
            _ => col.unwrap_or(1).max(lane.unwrap_or(1)).max(1),
        }
    }
}

/// The levels of the tree in which `terms` are joined. A nest that updates its totals adds a chain of them first.
fn levels(form: &Form, folding: &Folding, terms: usize) -> usize {
    terms.div_ceil(if form.updates { CHAIN } else { 1 }).next_power_of_two().ilog2() as usize
        + folding.outer_levels()
}

impl<'a> Deferred<'a> {
    /// The scratch memory with which its own nest can take its smallest tile.
    pub(super) fn least_scratch(&self, nest: &Nest<'a>) -> usize {
        if let Some(contraction) = self.contraction(nest) {
            return contraction.least_scratch();
        }
        let (form, operands) = (nest.form, 1 + self.inputs.len());
        let spreads: usize =
            form.operands[..operands].iter().map(|expect| 1 + expect.spread(form.width)).sum();
        let totals = nest.folding.map_or(0, |folding| {
            levels(form, &folding, self.domain.count()) * (form.unit() * folding.accumulator.size + LINE)
        });
        form.unit() * spreads * size_of::<Largest>() + 2 * operands * LINE + totals
    }

    /// The tile of its input that a function of lines takes at a time, for a part with these `sizes`.
    pub(super) fn lines_in(&self, sizes: &Sizes) -> Sizes {
        let (input, mut tile) = (&self.inputs[0], [1; MAX_RANK]);
        tile[LAST] = input.size(LAST);
        let most =
            if input.pending().is_some() { limits::TILE_BYTES / input.dtype.size() } else { usize::MAX };
        grow(&mut tile, sizes, (0..LAST).rev(), most);
        tile
    }

    /// How to compute `part` of the domain into `sink`, in `room` bytes of scratch memory.
    pub(super) fn tiling(&self, nest: &Nest<'a>, part: &Part, sink: &Sink, room: usize) -> Tiling {
        if let Some(contraction) = self.contraction(nest) {
            return contraction.tiling(part, room);
        }
        let (form, sizes) = (nest.form, &part.sizes);
        let mut strides = [[0; MAX_RANK]; 1 + MAX_INPUTS];
        strides[0] = sink.walk.strides;
        strides[1..].iter_mut().zip(self.inputs).for_each(|(own, input)| *own = part.under(&input.strides).1);
        let operands = Operands {
            form,
            sizes,
            strides: &strides[..1 + self.inputs.len()],
            is_folded: nest.folding.is_some(),
            is_ordered: form.is_ordered || sink.is_ordered,
        };
        let mut tiling = Tiling {
            order: form.order,
            loops: form.loops,
            tile: *sizes,
            packs: sink.is_buffered.into(),
            is_flat: false,
            transposes: false,
            chain: 1,
            floor: 0,
        };
        operands.choose_order(&mut tiling);
        let across = if count(sizes) > SMALL || self.domain.count() > SMALL || form.is_padded {
            operands.choose_packs(&mut tiling)
        } else {
            None
        };
        tiling.transposes = across.is_some();

        // The scratch memory for each element: what is likely to be touched, and the most that can be needed.
        // Of the latter, `columns` is for values that have one element in each row.
        let (mut weight, mut most, mut columns) = (0, 0, 0);
        for (k, expect) in
            form.operands[..operands.strides.len()].iter().enumerate().skip(operands.is_folded.into())
        {
            let (size, pending) = if k == 0 {
                (self.dtype.size(), None)
            } else {
                (self.inputs[k - 1].dtype.size(), self.inputs[k - 1].pending())
            };
            let is_packed = tiling.packs >> k & 1 == 1
                || !expect.accepts(&strides[k], sizes, tiling.order[0], form.width);
            let packed = size * expect.spread(form.width);
            weight += if is_packed { packed } else { 0 };
            // A view that steps by one does so in its tile too.
            let may_be_packed = is_packed || pending.is_some() && (form.width > 1 || packed > size);
            most += usize::from(pending.is_some()) * size + usize::from(may_be_packed) * packed;
            columns += usize::from(pending.is_some() && strides[k][tiling.order[0]] == 0) * size;
        }
        let profile = self.profile.get();
        let all = room;
        let mut room = room.saturating_sub(profile.reserve + 2 * operands.strides.len() * LINE);
        let (mut elements, mut bounds) = (usize::MAX, *sizes);
        if most > 0 || across.is_some() {
            let bytes = match across {
                Some(slot) if sizes[slot] > SHORT_ROW => limits::TRANSPOSED_TILE_BYTES,
                _ if operands.is_folded => limits::FOLDED_TILE_BYTES,
                _ => limits::TILE_BYTES,
            };
            // The requests for a large next tile would come in bursts, which stall the core.
            let least = if profile.looks_ahead() && !operands.is_folded { 8 } else { 2 };
            elements = (bytes / (weight + profile.weight).max(least)).max(profile.least_tile());
        }
        if let Some(folding) = &nest.folding {
            let spare = if most > 0 { room / 2 } else { room };
            let totals = operands.bound_totals(folding, &mut tiling, &mut bounds, elements, spare);
            (room, tiling.floor) = (room.saturating_sub(totals), all.saturating_sub(totals));
            elements = elements.min(FOLDED);
        }
        // Half is left to the deferred inputs, so that they need not cut the tile further.
        elements = elements
            .min((if profile.reserve > 0 { room / 2 } else { room }).checked_div(most).unwrap_or(usize::MAX));
        // A piece of a row would need the totals of all of it, and each of those would then take a pass over memory. The
        // limit counts the stages under this one, so that they have the room on which a survey has relied.
        let cols = sizes[tiling.order[0]];
        let is_plain = !operands.is_folded && across.is_none() && profile.contracted == 0 && form.unit() == 1;
        let is_light =
            cols <= limits::FUSED_ROW.0.min(limits::FUSED_ROW.1 / (profile.weight + self.dtype.size()));
        if profile.has_fold && is_plain && is_light && cols * (most - columns) <= room {
            elements = elements.max(cols);
        }
        if bounds != *sizes || count(sizes) > elements {
            let mut tile = operands.unit();
            if profile.contracted > 0 && !operands.is_ordered {
                let (rows, unit) = (OVER_CONTRACTED.1.min(elements / 64), count(&tile));
                grow(
                    &mut tile,
                    &bounds,
                    tiling.order()[1..].iter().copied().find(|&slot| sizes[slot] > 1),
                    rows * unit,
                );
            } else if let Some(slot) = across {
                grow(
                    &mut tile,
                    &bounds,
                    [slot],
                    (TRANSPOSED * form.width)
                        .min(elements / SHORT_ROW)
                        .min(elements.isqrt().next_power_of_two()),
                );
            }
            grow(&mut tile, &bounds, tiling.order().iter().copied(), elements);
            tiling.tile = tile;
        }
        tiling
    }
}

/// The output and the inputs of a nest, over one part.
struct Operands<'o> {
    form: &'o Form,
    sizes: &'o Sizes,
    strides: &'o [Strides],
    is_folded: bool,
    /// Whether the tiles must follow each other in row-major order.
    is_ordered: bool,
}

impl Operands<'_> {
    /// The smallest tile.
    fn unit(&self) -> Sizes {
        std::array::from_fn(|slot| if self.form.whole().has(slot) { self.sizes[slot] } else { 1 })
    }

    /// Each input's number and strides, with what the nest expects of it.
    fn inputs(&self) -> impl Iterator<Item = (usize, &Strides, &Expect)> {
        self.strides
            .iter()
            .zip(&self.form.operands)
            .enumerate()
            .skip(1)
            .map(|(k, (strides, expect))| (k, strides, expect))
    }

    /// Follows the output's own order, if the nest can walk another axis than the one that it was compiled for.
    fn choose_order(&self, tiling: &mut Tiling) {
        let form = self.form;
        if self.is_folded || self.is_ordered || form.whole() != Slots(0) || self.strides[0][form.col()] == 1 {
            return;
        }
        let (order, loops) = by_stride(self.sizes, &self.strides[0]);
        let is_absent = |(_, strides, expect): (usize, &Strides, &Expect)| {
            expect.col != Some(0) || strides[order[0]] == 0
        };
        if self.sizes[order[0]] > 1 && self.inputs().all(is_absent) {
            (tiling.order, tiling.loops) = (order, loops);
        }
    }

    /// Chooses what is worth packing in large work. Gives the slot along which a transposed input is contiguous.
    fn choose_packs(&self, tiling: &mut Tiling) -> Option<usize> {
        let (form, sizes, col) = (self.form, self.sizes, tiling.order[0]);
        let mut across = None;
        // A strided output keeps the loop scalar, and light work on wide elements gains less from vectors than a copy costs.
        let (out, is_light) =
            (form.operands[0], usize::from(form.summary.operations) < 2 * self.strides.len());
        let is_strided = out.col.is_none() && self.strides[0][col].unsigned_abs() > 1;
        let repays_vectors = self.is_folded || !(is_strided || is_light && out.size >= 8);
        for (k, strides, expect) in self.inputs().filter(|(.., expect)| !expect.is_fixed) {
            let step = |slot: usize| strides[slot].unsigned_abs();
            let nearer =
                tiling.order()[1..].iter().copied().filter(|&slot| (1..step(col)).contains(&step(slot)));
            let own = nearer.min_by_key(|&slot| step(slot)).filter(|_| !self.is_ordered);
            across = across.or(own);
            let is_loose =
                expect.col.is_none() && strides[col] != form.width as isize && form.whole() == Slots(0);
            let gains = sizes[col] >= SHORT_ROW
                && (own.is_some_and(|slot| step(slot) == 1) || step(col) <= MAX_LANES && repays_vectors);
            tiling.packs |= u32::from(is_loose && gains && !form.is_routine) << k;
        }
        let row = tiling.order()[1..].iter().copied().find(|&slot| sizes[slot] > 1)?;
        let can_flatten = |(_, strides, expect): (usize, &Strides, &Expect)| match expect.col {
            Some(0) => strides[row] == 0,
            step => step.is_none_or(|step| step == 1),
        };
        if (2..if form.is_padded { SHORT_PADDED_ROW } else { SHORT_ROW }).contains(&sizes[col])
            && form.whole() == Slots(0)
            && !form.is_routine
            && !self.is_folded
            && form.operands[0].col.is_none_or(|step| step == 1)
            && self.inputs().all(can_flatten)
        {
            let moving = self.strides.iter().enumerate().filter(|&(k, _)| form.operands[k].col != Some(0));
            let packs = moving.fold(0_u32, |packs, (k, strides)| {
                packs | u32::from((strides[col], strides[row]) != (1, sizes[col] as isize)) << k
            });
            // A row that fills one vector runs faster as it lies than after many operands, or few rows, are packed.
            let most = if sizes[row] < 4 * SHORT_ROW { 1 } else { 4 };
            if packs.count_ones() <= most || sizes[col] * form.operands[0].size.max(4) < 32 || form.is_padded
            {
                (tiling.packs, tiling.is_flat) = (tiling.packs | packs, true);
            }
        }
        across
    }

    /// Bounds a reduction's tile, so that its totals fit in `room` and no chain of additions grows long. Gives the
    /// memory that they take.
    fn bound_totals(
        &self,
        folding: &Folding,
        tiling: &mut Tiling,
        bounds: &mut Sizes,
        elements: usize,
        room: usize,
    ) -> usize {
        let (sizes, col, size) = (self.sizes, tiling.order[0], folding.accumulator.size);
        let only = |sizes: &Sizes, is_reduced: bool| -> Sizes {
            std::array::from_fn(|slot| if folding.reduced.has(slot) == is_reduced { sizes[slot] } else { 1 })
        };
        let (terms, order) = (count(&only(sizes, true)), || tiling.order[..tiling.loops].iter().copied());
        let (mut kept, mut reduced) = (only(&self.unit(), false), only(&self.unit(), true));
        // Totals that are joined across rows should get several rows at a time, and many where a routine takes each singly.
        let rows =
            if folding.reduced.has(col) { 1 } else { terms.min(if self.form.is_routine { 64 } else { 8 }) };
        let most = ((room / levels(self.form, folding, terms)).saturating_sub(LINE).min(TOTALS_BYTES) / size)
            .min(elements / rows);
        grow(&mut kept, &only(sizes, false), order(), most);

        let mut lines = 0;
        if !folding.accumulator.rounds {
            reduced = only(sizes, true);
        } else {
            // The slots that merge with reduced columns make one line, which the nest sums in blocks of its own.
            let mut len = 1;
            for slot in order().take_while(|&slot| folding.reduced.has(slot)) {
                let continues = |strides: &Strides| strides[slot] == strides[col].wrapping_mul(len as isize);
                if slot != col
                    && (self.form.cols.is_some()
                        || sizes[col] == 1
                        || sizes[slot] > 1 && !self.strides[1..].iter().all(continues))
                {
                    break;
                }
                (lines, len) = (lines + 1, len * sizes[slot]);
            }
            grow(&mut reduced, &only(sizes, true), order().take(lines), limits::SUMMED_LINE);
            let line = count(&reduced);
            // The first loop that is left gives the rows. Held ones count once for each chain, of which the last may be short.
            let rows = order().skip(lines).map(|slot| sizes[slot]).find(|&size| size > 1).unwrap_or(1);
            let chains =
                if self.form.holds_rows && lines > 0 { rows.min(CHAIN / 2) } else { self.form.chains };
            let most = match line > limits::SUMMED_LINE / 8 {
                true => 8,
                false => chains * CHAIN,
            };
            grow(&mut reduced, &only(sizes, true), order().skip(lines), line * most);
        }
        *bounds = std::array::from_fn(|slot| kept[slot] * reduced[slot]);
        let is_chained = |&slot: &usize| folding.reduced.has(slot) && (slot != LAST || self.form.width == 1);
        tiling.chain = order().skip(lines).filter(is_chained).map(|slot| bounds[slot]).product();
        levels(self.form, folding, terms) * (count(&kept) * size + LINE)
    }
}
