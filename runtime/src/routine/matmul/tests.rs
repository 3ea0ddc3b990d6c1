//! Compares every kernel with a naive loop. Floats hold small integers, so every order of adding is exact.

use std::fmt::Debug;

use super::lanes::{Multiplicand, widest};
use super::{Method, Product};
use crate::element::DType;
use crate::routine::contraction::Depth;
use crate::routine::pack::Grid;
use crate::routine::testing::Random;
use crate::routine::{Kernel, Track};
use crate::simd::{SimdLevel, Tier};

trait Sample: Multiplicand + PartialEq + Debug {
    /// Fills the gaps in operands and the fresh output. As NaN, it spoils any float sum that reads it.
    const POISON: Self;
    fn from_random(bits: u64) -> Self;
}

macro_rules! samples {
    ($($number:ty: $poison:expr, |$bits:ident| $value:expr;)*) => {$(
        impl Sample for $number {
            const POISON: Self = $poison;
            fn from_random($bits: u64) -> Self {
                $value
            }
        }
    )*};
}
samples! {
    f32: f32::NAN, |bits| (bits % 17) as f32 - 8.0;
    f64: f64::NAN, |bits| (bits % 20001) as f64 - 10000.0;
    u8: 0xa5, |bits| bits as u8;
    u16: 0xa5a5, |bits| bits as u16;
    u32: 0xa5a5_a5a5, |bits| bits as u32;
    u64: 0xa5a5_a5a5_a5a5_a5a5, |bits| bits;
}

const LAYOUTS: usize = 11;

fn strides(layout: usize, rows: usize, cols: usize) -> [isize; 2] {
    let (r, c) = (rows as isize, cols as isize);
    let all: [_; LAYOUTS] = [
        [c, 1],
        [1, r],
        [c + 3, 1],
        [-c, 1],
        [c, -1],
        [-1, r],
        [1, -r - 1],
        [2 * c, 2],
        [0, 1],
        [1, 0],
        [0, 0],
    ];
    all[layout]
}

struct Strided<T> {
    data: Vec<T>,
    start: usize,
    strides: [isize; 2],
}

impl<T: Sample> Strided<T> {
    fn random(rows: usize, cols: usize, layout: usize, random: &mut Random) -> Self {
        let strides = strides(layout, rows, cols);
        let reach = [(rows.max(1) - 1) as isize * strides[0], (cols.max(1) - 1) as isize * strides[1]];
        // One element of padding keeps the data off vector alignment.
        let start = 1 + (reach[0].min(0) + reach[1].min(0)).unsigned_abs();
        let len = 2 + reach[0].unsigned_abs() + reach[1].unsigned_abs();
        let mut matrix = Self { data: vec![T::POISON; len], start, strides };
        for i in 0..rows * cols {
            let at = matrix.position(i / cols, i % cols);
            matrix.data[at] = T::from_random(random.bits());
        }
        matrix
    }

    fn position(&self, i: usize, j: usize) -> usize {
        (self.start as isize + i as isize * self.strides[0] + j as isize * self.strides[1]) as usize
    }

    fn matrix(&self) -> Grid {
        let [row, col] = self.strides;
        Grid { ptr: self.data.as_ptr().wrapping_add(self.start).cast_mut().cast(), row, col }
    }
}

fn tracks(a: Grid, b: Grid) -> [Track; 2] {
    [
        Track { row: a.row, col: 0, lane: a.col, ..Track::of(a.ptr) },
        Track { col: b.col, lane: b.row, ..Track::of(b.ptr) },
    ]
}

/// The product in blocks of `most` rows and columns, after checking that it wrote nothing on either side. Every other
/// product is written by columns.
fn in_blocks<T: Sample>(
    tier: Tier,
    dtype: DType,
    shape @ [m, k, n]: [usize; 3],
    a: Grid,
    b: Grid,
    most: usize,
) -> Vec<T> {
    let (mut out, [a, b]) = (vec![T::of_i64(1); m * n + 34], tracks(a, b));
    out[17..17 + m * n].fill(T::POISON);
    let (row, col) = if (m + k + n) % 2 == 0 { (n as isize, 1) } else { (1, m as isize) };
    let whole = Track {
        row,
        col,
        lane: Depth { len: k, adds: false }.lane(),
        ..Track::of(out[17..].as_mut_ptr().cast())
    };
    let product = Product::new(tier, (dtype, super::Multiplier::of_dtype(dtype)), shape, &a, &b);
    for (i, j) in (0..m).step_by(most).flat_map(|i| (0..n).step_by(most).map(move |j| (i, j))) {
        let tracks = [whole, a, b].map(|track| Track { ptr: track.at::<T>(i, j).cast(), ..track });
        // SAFETY: the tests pass operands of this shape and type, and `out` has room after its margin.
        unsafe { product.run(&tracks, most.min(m - i), most.min(n - j)) };
    }
    assert!(out[..17].iter().chain(&out[17 + m * n..]).all(|&x| x == T::of_i64(1)), "{shape:?} overran");
    (0..m * n).map(|at| out[17 + at / n * row as usize + at % n * col as usize]).collect()
}

fn product<T: Sample>(tier: Tier, dtype: DType, shape: [usize; 3], a: Grid, b: Grid) -> Vec<T> {
    in_blocks(tier, dtype, shape, a, b, usize::MAX)
}

fn check<T: Sample>(dtype: DType, shape @ [m, k, n]: [usize; 3], layouts: [usize; 2], random: &mut Random) {
    let a = Strided::<T>::random(m, k, layouts[0], random);
    let b = Strided::<T>::random(k, n, layouts[1], random);
    let mut want = vec![T::of_i64(0); m * n];
    for (at, sum) in want.iter_mut().enumerate() {
        for p in 0..k {
            *sum = sum.plus(a.data[a.position(at / n, p)].times(b.data[b.position(p, at % n)]));
        }
    }
    for tier in Tier::all() {
        let got = product::<T>(tier, dtype, shape, a.matrix(), b.matrix());
        let wrong = got.iter().zip(&want).position(|(got, want)| got != want);
        assert_eq!(wrong, None, "{tier:?}, {dtype:?}, {shape:?}, strides {:?} {:?}", a.strides, b.strides);
    }
}

fn check_every_type(shape: [usize; 3], layouts: [usize; 2], random: &mut Random) {
    let sign = random.below(2);
    check::<f32>(DType::F32, shape, layouts, random);
    check::<f64>(DType::F64, shape, layouts, random);
    check::<u8>([DType::U8, DType::I8][sign], shape, layouts, random);
    check::<u16>([DType::U16, DType::I16][sign], shape, layouts, random);
    check::<u32>([DType::U32, DType::I32][sign], shape, layouts, random);
    check::<u64>([DType::U64, DType::I64][sign], shape, layouts, random);
}

fn random_layouts(random: &mut Random) -> [usize; 2] {
    [random.below(LAYOUTS), random.below(LAYOUTS)]
}

#[test]
fn small_products_are_exact_at_every_size() {
    let random = &mut Random::new(1);
    for m in 1..=9 {
        for k in 1..=9 {
            for n in 1..=9 {
                check_every_type([m, k, n], [0, 0], random);
                check_every_type([m, k, n], random_layouts(random), random);
            }
        }
    }
}

#[test]
fn every_tail_length_is_exact() {
    let random = &mut Random::new(2);
    for len in 1..=70 {
        for layouts in [[0, 0], [1, 1], [0, 1], random_layouts(random)] {
            for shape in [[5, 3, len], [1, 11, len], [len, 11, 1], [5, len, 1], [1, len, 1], [2, len, 5]] {
                check_every_type(shape, layouts, random);
            }
        }
    }
}

#[test]
fn every_shape_of_tile_is_exact() {
    let random = &mut Random::new(7);
    for m in 1..=13 {
        for len in (7..150).step_by(3) {
            // The second of each kind adds to the totals of an earlier chain.
            let tiles = [([m, 9, len], [0, 0]), ([m, 257, len / 2], [1, 0])];
            let dots = [([m, 104 + len, 5], [0, 1]), ([m, 1024 + len, 2], [0, 1])];
            for (shape, layouts) in tiles.into_iter().chain(dots) {
                check::<f32>(DType::F32, shape, layouts, random);
                check::<f64>(DType::F64, shape, layouts, random);
            }
        }
    }
}

#[test]
fn floats_take_the_widest_register_that_they_fill() {
    for tier in Tier::all() {
        let widths = match tier.level() {
            SimdLevel::Baseline => [4, 4, 2, 4],
            SimdLevel::Avx2 => [8, 8, 4, 8],
            SimdLevel::Avx512 => [16, 8, 8, 8],
        };
        let got = [
            widest::<f32>(tier, 16),
            widest::<f32>(tier, 15),
            widest::<f64>(tier, 8),
            widest::<u32>(tier, 64),
        ];
        assert_eq!(got.map(|widest| widest.width), widths, "{tier:?}");
    }
}

#[test]
fn every_pair_of_layouts_is_exact() {
    let random = &mut Random::new(3);
    for pair in 0..LAYOUTS * LAYOUTS {
        for shape in [[7, 3, 3], [1, 37, 1], [19, 37, 1], [1, 37, 19], [5, 33, 2], [3, 33, 5], [6, 5, 19]] {
            check_every_type(shape, [pair / LAYOUTS, pair % LAYOUTS], random);
        }
    }
}

#[test]
fn products_that_span_several_blocks_are_exact() {
    let random = &mut Random::new(4);
    let general = [[259, 5, 17], [5, 131, 49], [2, 130, 197], [5, 1, 6150], [2, 259, 3]];
    let with_vectors =
        [[1, 4099, 1], [5, 2051, 1], [9, 2051, 2], [1, 2051, 17], [1, 9, 8195], [70, 300, 2], [2, 300, 70]];
    for shape in general.into_iter().chain(with_vectors) {
        for layouts in [[0, 0], [1, 1], random_layouts(random)] {
            check_every_type(shape, layouts, random);
        }
    }
}

#[test]
fn large_float_products_are_exact_in_every_layout() {
    let random = &mut Random::new(5);
    for layout in 0..LAYOUTS {
        for layouts in [[layout, 0], [0, layout], [layout, layout]] {
            check::<f32>(DType::F32, [35, 33, 67], layouts, random);
            check::<f64>(DType::F64, [9, 530, 13], layouts, random);
        }
    }
}

#[test]
fn zero_times_infinity_is_nan_in_its_own_row_only() {
    for shape @ [m, k, n] in [[3, 3, 3], [7, 7, 7], [5, 41, 1], [2, 41, 9], [9, 1, 21], [41, 41, 41]] {
        let mut a = vec![1.0_f32; m * k];
        a[m * k - 1] = f32::INFINITY;
        let b = vec![0.0_f32; k * n];
        let dense =
            |data: &[f32], cols| Grid { ptr: data.as_ptr().cast_mut().cast(), row: cols as isize, col: 1 };
        for tier in Tier::all() {
            let got = product::<f32>(tier, DType::F32, shape, dense(&a, k), dense(&b, n));
            let (finite, last) = got.split_at((m - 1) * n);
            assert!(
                finite.iter().all(|&x| x == 0.0) && last.iter().all(|x| x.is_nan()),
                "{tier:?}, {shape:?}"
            );
        }
    }
}

#[test]
fn long_sums_do_not_drift() {
    // Added one by one in `f32`, these terms come out 0.1% too large.
    let (k, tenths, one) = (1 << 17, [0.1_f32; 8], 1.0_f32);
    let a = Grid { ptr: std::ptr::from_ref(&one).cast_mut().cast(), row: 0, col: 0 };
    let b = Grid { ptr: tenths.as_ptr().cast_mut().cast(), row: 0, col: 1 };
    for tier in Tier::all() {
        for shape in [[1, k, 1], [1, k, 8], [2, k, 8]] {
            let got = product::<f32>(tier, DType::F32, shape, a, b)[0];
            assert!((got / (0.1 * k as f32) - 1.0).abs() < 5e-5, "{tier:?}, {shape:?}: {got}");
        }
    }
}

#[test]
fn each_method_gives_the_same_bits_however_it_is_cut() {
    let random = &mut Random::new(6);
    for (method, shape @ [m, k, n], layouts) in [
        (Method::Tiny, [9, 7, 4], [0, 0]),
        (Method::Dots, [7, 1029, 13], [0, 1]),
        (Method::Dots, [21, 75, 5], [0, 0]),
        (Method::Streams, [5, 300, 301], [0, 0]),
        (Method::Streams, [37, 300, 3], [1, 0]),
        (Method::Tiles, [37, 530, 43], [0, 1]),
        (Method::Tiles, [23, 20, 6], [0, 0]),
        (Method::Tiles, [13, 260, 139], [0, 0]),
    ] {
        let mut a = Strided::<f32>::random(m, k, layouts[0], random);
        let b = Strided::<f32>::random(k, n, layouts[1], random);
        a.data.iter_mut().for_each(|x| *x /= 7.0);
        let ([a, b], [left, right]) = ([a.matrix(), b.matrix()], tracks(a.matrix(), b.matrix()));
        for tier in Tier::all() {
            assert_eq!(
                Product::new(
                    tier,
                    (DType::F32, super::Multiplier::of_dtype(DType::F32)),
                    shape,
                    &left,
                    &right
                )
                .method,
                method
            );
            let whole = product::<f32>(tier, DType::F32, shape, a, b);
            for most in [1, 3, 17] {
                assert_eq!(
                    in_blocks::<f32>(tier, DType::F32, shape, a, b, most),
                    whole,
                    "{tier:?}, {shape:?}"
                );
            }
        }
    }
}
