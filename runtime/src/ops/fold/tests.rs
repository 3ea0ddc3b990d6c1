//! Compares folds with plain loops, and checks their promises about NaNs, accuracy and repeatability.

use std::fmt::Debug;

use super::{Fold, each_column, each_row};
use crate::element::DType;
use crate::ops::testing::{Fenced, Random};
use crate::simd::Tier;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Each {
    Row,
    Column,
}

/// What to fold, and how.
#[derive(Clone, Copy, Debug)]
struct Case {
    each: Each,
    rows: usize,
    cols: usize,
    stride: isize,
}

impl Case {
    fn dense(each: Each, rows: usize, cols: usize) -> Self {
        Self { each, rows, cols, stride: cols as isize }
    }

    /// The elements that the block spans.
    fn len(self) -> usize {
        (self.rows - 1) * self.stride.unsigned_abs() + self.cols
    }

    fn results(self) -> usize {
        if self.each == Each::Row { self.rows } else { self.cols }
    }

    fn position(self, row: usize, col: usize) -> usize {
        let row = if self.stride < 0 { self.rows - 1 - row } else { row };
        row * self.stride.unsigned_abs() + col
    }

    /// The elements behind one result.
    fn line<T: Copy>(self, data: &[T], result: usize) -> impl Iterator<Item = T> {
        let (len, by_row) = (self.rows * self.cols / self.results(), self.each == Each::Row);
        (0..len)
            .map(move |at| data[if by_row { self.position(result, at) } else { self.position(at, result) }])
    }
}

/// Runs one fold with its input and output against fences.
struct Runner {
    fold: Fold,
    dtype: DType,
    input: Fenced,
    output: Fenced,
}

impl Runner {
    fn new(fold: Fold, dtype: DType) -> Self {
        Self { fold, dtype, input: Fenced::new(1, 1 << 18), output: Fenced::new(1, 1 << 16) }
    }

    fn run<T: Copy>(&self, tier: Tier, case: Case, data: &[T], old: Option<&[T]>, at_end: bool) -> Vec<T> {
        assert_eq!((data.len(), size_of::<T>()), (case.len(), self.dtype.size()));
        let Case { each, rows, cols, stride } = case;
        let input = self.input.place(size_of_val(data), at_end).cast::<T>();
        let out = self.output.place(case.results() * size_of::<T>(), at_end).cast::<T>();
        let run = if each == Each::Row { each_row } else { each_column };
        // SAFETY: the block and the results lie within their own stretches.
        unsafe {
            input.copy_from(data.as_ptr(), data.len());
            match old {
                Some(old) => out.copy_from(old[..case.results()].as_ptr(), case.results()),
                None => out.write_bytes(0xa5, case.results()),
            }
            let from = input.add(case.position(0, 0)).cast();
            run(tier, self.fold, self.dtype, rows, cols, from, stride, out.cast(), old.is_some());
            std::slice::from_raw_parts(out, case.results()).to_vec()
        }
    }
}

/// Shapes that reach every tail of every loop.
fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for cols in (1..=70).chain([127, 128, 129, 161, 255, 257, 513, 545, 800, 1025, 2048, 2049]) {
        let stride = [cols as isize, cols as isize + 3, -(cols as isize), 0, cols as isize + 1][cols % 5];
        cases.push(Case { each: Each::Row, rows: 1 + cols % 9, cols, stride });
        cases.push(Case { each: Each::Column, rows: 1 + cols % 11, cols, stride });
    }
    for cols in 1..=32 {
        cases.push(Case::dense(Each::Column, 15 + cols, cols));
        cases.push(Case::dense(Each::Column, 1500 / cols, cols));
    }
    cases.extend([Case::dense(Each::Row, 1, 8200), Case::dense(Each::Column, 4096, 1)]);
    cases
}

/// Checks every case on values for which the order of operations does not matter.
fn check<T: Copy + PartialEq + Debug>(fold: Fold, dtype: DType, make: fn(u64) -> T, apply: fn(T, T) -> T) {
    let (runner, mut random) = (Runner::new(fold, dtype), Random::new(4));
    let pool: Vec<T> = (0..30_000).map(|_| make(random.bits())).collect();
    for case in cases() {
        let (data, old) = (&pool[random.below(5000)..][..case.len()], &pool[random.below(5000)..]);
        let fresh: Vec<T> = (0..case.results()).flat_map(|at| case.line(data, at).reduce(apply)).collect();
        let added: Vec<T> = fresh.iter().zip(old).map(|(&new, &old)| apply(old, new)).collect();
        for tier in Tier::all() {
            let context = format!("{tier:?}, {fold:?} of {dtype:?}, {case:?}");
            assert_eq!(runner.run(tier, case, data, None, true), fresh, "{context}");
            assert_eq!(runner.run(tier, case, data, Some(old), false), added, "{context}, accumulating");
        }
    }
}

#[test]
fn sums_count_every_element_once() {
    check(Fold::Sum, DType::F32, |bits| (bits % 999 + 1) as f32, |a, b| a + b);
    check(Fold::Sum, DType::F64, |bits| f64::from(bits as i32), |a, b| a + b);
    check(Fold::Sum, DType::U64, |bits| bits, u64::wrapping_add);
    check(Fold::Sum, DType::I64, |bits| bits as i64, i64::wrapping_add);
}

#[test]
fn products_count_every_element_once() {
    // Powers of two multiply exactly, and are rare enough here not to overflow.
    fn factor(bits: u64) -> f32 {
        *[2.0, 0.5].get(bits as usize % 64).unwrap_or(if bits >> 63 == 0 { &1.0 } else { &-1.0 })
    }
    check(Fold::Prod, DType::F32, factor, |a, b| a * b);
    check(Fold::Prod, DType::F64, |bits| f64::from(factor(bits)), |a, b| a * b);
    check(Fold::Prod, DType::U64, |bits| bits | 1, u64::wrapping_mul);
    check(Fold::Prod, DType::I64, |bits| bits as i64 | 1, i64::wrapping_mul);
}

#[test]
fn extremes_match_a_plain_loop_for_every_type() {
    macro_rules! check_both {
        ($($dtype:ident $element:ty),*) => {$(
            check(Fold::Min, DType::$dtype, |bits| bits as i64 as $element, <$element>::min);
            check(Fold::Max, DType::$dtype, |bits| bits as i64 as $element, <$element>::max);
        )*};
    }
    check_both!(U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64, F32 f32, F64 f64);
    check(Fold::Min, DType::Bool, |bits| bits % 32 != 0, bool::min);
    check(Fold::Max, DType::Bool, |bits| bits % 32 == 0, bool::max);
}

/// Puts `winner` at each position in turn, and expects it in that position's result alone.
fn check_winner<T: Copy>(fold: Fold, dtype: DType, [others, winner]: [T; 2], won: fn(T) -> bool) {
    let runner = Runner::new(fold, dtype);
    let rows = [(5, 3), (5, 7), (5, 37), (1, 150), (1, 600)].map(|(r, c)| Case::dense(Each::Row, r, c));
    let columns = [(3, 1), (10, 3), (3, 37), (70, 3)].map(|(r, c)| Case::dense(Each::Column, r, c));
    for (tier, case) in
        Tier::all().flat_map(|tier| rows.iter().chain(&columns).map(move |&case| (tier, case)))
    {
        let mut data = vec![others; case.len()];
        let got = runner.run(tier, case, &data, Some(&vec![winner; case.results()]), true);
        assert!(got.into_iter().all(won), "{tier:?}, {fold:?} of {dtype:?}, {case:?}, in the old result");
        for at in 0..data.len() {
            data[at] = winner;
            let got = runner.run(tier, case, &data, None, true);
            let owner = if case.each == Each::Row { at / case.cols } else { at % case.cols };
            let right = got.into_iter().enumerate().all(|(result, got)| won(got) == (result == owner));
            assert!(right, "{tier:?}, {fold:?} of {dtype:?}, {case:?}, at {at}");
            data[at] = others;
        }
    }
}

#[test]
fn a_nan_wins_from_any_position() {
    for (fold, rival) in [(Fold::Min, f32::NEG_INFINITY), (Fold::Max, f32::INFINITY), (Fold::Sum, 1.0)] {
        check_winner(fold, DType::F32, [rival, f32::NAN], f32::is_nan);
        check_winner(fold, DType::F64, [f64::from(rival), -f64::NAN], f64::is_nan);
    }
}

#[test]
fn a_lone_extreme_is_found_at_any_position() {
    check_winner(Fold::Max, DType::Bool, [false, true], |got| got);
    check_winner(Fold::Min, DType::I16, [7_i16, -7], |got| got == -7);
}

#[test]
fn sums_have_short_chains() {
    // In one chain that starts at 1, each half ULP is rounded away, so the loss counts the chain's length.
    let columns = (1..32).map(|cols| Case::dense(Each::Column, 4096 / cols, cols));
    let rows = [64, 128, 500, 1024, 2047, 2048].map(|cols| Case::dense(Each::Row, 1, cols));
    let (single, double) = (Runner::new(Fold::Sum, DType::F32), Runner::new(Fold::Sum, DType::F64));
    for case in columns.chain(rows) {
        let small = (case.len() / case.results() - 1) as f64;
        for tier in Tier::all() {
            let mut data = vec![f32::EPSILON / 2.0; case.len()];
            data[0] = 1.0;
            let kept = (single.run(tier, case, &data, None, true)[0] - 1.0) / data[1];
            assert!((small - f64::from(kept)).abs() <= 64.0, "{tier:?}, {case:?}: {kept} of {small} in f32");

            let mut data = vec![f64::EPSILON / 2.0; case.len()];
            data[0] = 1.0;
            let kept = (double.run(tier, case, &data, None, true)[0] - 1.0) / data[1];
            assert!((small - kept).abs() <= 64.0, "{tier:?}, {case:?}: {kept} of {small} in f64");
        }
    }
}

#[test]
fn rounding_does_not_depend_on_addresses() {
    let (runner, mut random) = (Runner::new(Fold::Sum, DType::F32), Random::new(5));
    let pool: Vec<f32> = (0..30_000).map(|_| random.bits() as i32 as f32 / 7.0).collect();
    for (tier, case) in Tier::all().flat_map(|tier| cases().into_iter().map(move |case| (tier, case))) {
        let [aligned, shifted] =
            [false, true].map(|at_end| runner.run(tier, case, &pool[..case.len()], None, at_end));
        assert_eq!(aligned, shifted, "{tier:?}, {case:?}");
        if case.each == Each::Row && case.stride == 0 {
            assert!(aligned.iter().all(|&sum| sum == aligned[0]), "{tier:?}, {case:?}: equal rows differ");
        }
    }
}

#[test]
#[should_panic(expected = "there is no Sum fold of U8")]
fn an_unsupported_type_is_refused() {
    Runner::new(Fold::Sum, DType::U8).run(Tier::current(), Case::dense(Each::Row, 1, 1), &[0_u8], None, true);
}
