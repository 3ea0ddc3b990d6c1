//! Compares `sort` and `argsort` with the standard library's stable sort, bit for bit.

use std::cmp::Ordering;

use super::{Keys, Line, Order, Sorter, WordSorter, network, order_positions, words};
use crate::element::DType;
use crate::routine::testing::Random;
use crate::simd::Tier;

/// NaN is the only value that is unordered with itself, and it is the largest.
fn compare<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

/// The position of element `i` in the smallest buffer that holds a line with this stride.
fn slot(i: usize, len: usize, stride: isize) -> usize {
    (if stride < 0 { len - 1 - i } else { i }) * stride.unsigned_abs()
}

struct Case<T> {
    dtype: DType,
    from_bits: fn(u64) -> T,
    to_bits: fn(T) -> u64,
}

impl<T: Copy + PartialOrd> Case<T> {
    fn check(
        &self,
        sorter: &mut Sorter,
        values: &[T],
        descending: bool,
        [from_stride, to_stride]: [isize; 2],
    ) {
        let (dtype, len, filler) = (self.dtype, values.len(), (self.from_bits)(1));
        let mut from = vec![filler; 1 + (len - 1) * from_stride.unsigned_abs()];
        (0..len).for_each(|i| from[slot(i, len, from_stride)] = values[i]);
        let values: Vec<T> = (0..len).map(|i| from[slot(i, len, from_stride)]).collect();
        let mut order: Vec<usize> = (0..len).collect();
        order.sort_by(|&i, &j| {
            compare(&values[if descending { j } else { i }], &values[if descending { i } else { j }])
        });

        let span = 1 + (len - 1) * to_stride.unsigned_abs();
        let (mut sorted, mut positions) = (vec![filler; span], vec![usize::MAX; span]);
        let (mut want_sorted, mut want_positions) = (sorted.clone(), positions.clone());
        for (rank, &i) in order.iter().enumerate() {
            want_sorted[slot(rank, len, to_stride)] = values[i];
            want_positions[slot(rank, len, to_stride)] = i;
        }
        // SAFETY: each buffer spans its line, and `slot` finds the line's first element.
        unsafe {
            let from = from.as_ptr().add(slot(0, len, from_stride)).cast();
            let to = sorted.as_mut_ptr().add(slot(0, len, to_stride)).cast();
            let whole = Order {
                dtype,
                sorting: super::Sorting::of_dtype(dtype),
                descending,
                positions: false,
                ends: None,
            };
            sorter.sort(&whole, len, (from, from_stride), (to, to_stride)).unwrap();
            let to = positions.as_mut_ptr().add(slot(0, len, to_stride)).cast();
            let whole = Order { positions: true, ..whole };
            sorter.sort(&whole, len, (from, from_stride), (to, to_stride)).unwrap();
            for (count, are_last) in [1, 10]
                .into_iter()
                .filter(|&count| count <= len)
                .flat_map(|count| [(count, false), (count, true)])
            {
                let (mut found, ends) = (vec![0_usize; count], Some((count, are_last)));
                sorter
                    .sort(&Order { ends, ..whole }, len, (from, from_stride), (found.as_mut_ptr().cast(), 1))
                    .unwrap();
                assert_eq!(
                    found,
                    order[if are_last { len - count } else { 0 }..][..count],
                    "{ends:?} of {len}"
                );
            }
        }
        let case =
            format!("{dtype:?}, len {len}, descending {descending}, strides {from_stride} {to_stride}");
        let wrong = (0..span).find(|&at| (self.to_bits)(sorted[at]) != (self.to_bits)(want_sorted[at]));
        assert_eq!(wrong, None, "sort: {case}");
        assert_eq!((0..span).find(|&at| positions[at] != want_positions[at]), None, "argsort: {case}");
    }

    /// Checks many lengths and distributions. `special` holds the bits of awkward values.
    fn check_all(&self, special: &[u64]) {
        Tier::all().for_each(|tier| self.check_on(tier, special));
    }

    fn check_on(&self, tier: Tier, special: &[u64]) {
        let (mut sorter, mut random) = (Sorter::default(), Random::new(1));
        sorter.word_sorter.tier = tier;
        let strides = [[1, 1], [1, 1], [3, 1], [-1, 2], [1, -1], [-2, -3], [0, 1]];
        for len in (1..=34).chain([63, 64, 150, 700, 2500, 9000]) {
            for kind in 0..7 {
                let mut values: Vec<T> = (0..len)
                    .map(|_| match (kind, random.bits(), special[random.below(special.len())]) {
                        (0, _, special) => special,
                        (1, bits, special) if bits % 4 == 0 => special,
                        // Clusters that differ only in their last bits, far from each other.
                        (2, bits, special) => special ^ (bits % 512),
                        (3, bits, _) => (bits % 200).wrapping_sub(100),
                        (4, bits, _) => bits % 50_000,
                        (_, bits, _) => bits,
                    })
                    .map(self.from_bits)
                    .collect();
                if kind == 5 {
                    values.sort_by(compare);
                }
                for descending in [false, true] {
                    self.check(&mut sorter, &values, descending, strides[random.below(strides.len())]);
                }
            }
        }
    }
}

macro_rules! integer_tests {
    ($($name:ident: $integer:ty, $dtype:ident;)*) => {$(
        #[test]
        fn $name() {
            let from_bits = |bits| bits as $integer;
            let case = Case { dtype: DType::$dtype, from_bits, to_bits: |x| x as u64 };
            case.check_all(&[0, 1, u64::MAX, <$integer>::MIN as u64, <$integer>::MAX as u64]);
        }
    )*};
}
integer_tests! {
    u8_sorts_stably: u8, U8;
    u16_sorts_stably: u16, U16;
    u32_sorts_stably: u32, U32;
    u64_sorts_stably: u64, U64;
    i8_sorts_stably: i8, I8;
    i16_sorts_stably: i16, I16;
    i32_sorts_stably: i32, I32;
    i64_sorts_stably: i64, I64;
}

#[test]
fn bool_sorts_stably() {
    Case { dtype: DType::Bool, from_bits: |bits| bits % 2 == 1, to_bits: u64::from }.check_all(&[0, 1]);
}

#[test]
fn f32_zeros_and_nans_keep_their_order_and_bits() {
    let positive = [0.0, f32::from_bits(1), 1.0, f32::MAX, f32::INFINITY, f32::NAN, f32::from_bits(!0 >> 1)];
    let special: Vec<u64> = positive.iter().flat_map(|&x| [x, -x]).map(|x| x.to_bits().into()).collect();
    let from_bits = |bits| f32::from_bits(bits as u32);
    Case { dtype: DType::F32, from_bits, to_bits: |x| x.to_bits().into() }.check_all(&special);
}

#[test]
fn f64_zeros_and_nans_keep_their_order_and_bits() {
    let positive = [0.0, f64::from_bits(1), 1.0, f64::MAX, f64::INFINITY, f64::NAN, f64::from_bits(!0 >> 1)];
    let special: Vec<u64> = positive.iter().flat_map(|&x| [x, -x]).map(f64::to_bits).collect();
    Case { dtype: DType::F64, from_bits: f64::from_bits, to_bits: f64::to_bits }.check_all(&special);
}

#[test]
fn positions_wider_than_half_a_word_still_sort_stably() {
    let mut random = Random::new(2);
    let keys: Vec<u64> = (0..3000).map(|_| random.bits() & 0x8001_0100_8001_0003).collect();
    let mut want: Vec<u64> = (0..3000).collect();
    want.sort_by_key(|&i| keys[i as usize]);
    for position_bits in [33, 50] {
        let mut words = keys.clone();
        order_positions(&mut WordSorter::default(), &mut words, position_bits, 0, &|i| keys[i]).unwrap();
        assert!(
            words.iter().map(|word| word % (1 << position_bits)).eq(want.iter().copied()),
            "{position_bits}"
        );
    }
}

#[test]
fn words_beyond_the_cache_are_sorted() {
    let mut random = Random::new(4);
    let words: Vec<u64> = (0..300_000).map(|_| random.bits() >> (random.bits() % 3 * 9)).collect();
    let mut want = words.clone();
    want.sort_unstable();
    for tier in Tier::all() {
        let (mut sorter, mut words) = (WordSorter::default(), words.clone());
        sorter.tier = tier;
        sorter.sort(&mut words, 0, 0).unwrap();
        assert_eq!(words.iter().zip(&want).position(|(got, want)| got != want), None, "{tier:?}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn registers_sort_each_length_with_repeats_and_with_unlucky_pivots() {
    use super::quick::{Key, Orders, sort_within};

    fn check<K: Key + std::fmt::Debug>(isa: impl Orders<K>, key: fn(u64) -> K) {
        let mut random = Random::new(5);
        for len in 0..600 {
            let kept = [u64::MAX, 3, 1 << 31 | 1, 0][random.below(4)];
            let mut keys: Vec<_> = (0..len).map(|_| key(random.bits() | !kept)).collect();
            let mut want = keys.clone();
            want.sort_unstable();
            sort_within(isa, &mut keys, if len % 7 == 0 { 1 } else { 20 });
            assert_eq!(keys, want);
        }
    }
    for tier in Tier::all() {
        tier.avx2().inspect(|&isa| check(isa, |bits| bits as u32));
        tier.avx512().inspect(|&isa| check(isa, |bits| bits as u32));
        tier.avx512().inspect(|&isa| check(isa, |bits| bits));
    }
}

#[test]
fn networks_sort_zeros_and_ones() {
    // A network that sorts every such input sorts everything. The longest ones are sampled.
    let mut random = Random::new(3);
    for len in [3, 4, 6, 8, 12, 16, 24, 32] {
        for case in 0..1 << len.min(16) {
            let bits = if len <= 16 { case } else { random.bits() };
            let mut words = std::array::from_fn(|i| if i < len { bits >> i & 1 } else { u64::MAX });
            network::sort(&mut words, len);
            assert!(words.is_sorted(), "len {len}, bits {bits:b}");
        }
    }
}

#[test]
fn refused_scratch_is_an_error() {
    let value = 1.0_f64;
    // SAFETY: with a stride of 0, every element of the line is the one variable.
    let line = Keys { elements: unsafe { Line::new(&raw const value, 0, usize::MAX / 4) }, flip: 0 };
    assert!(line.copy_keys(&mut Vec::new()).is_err());
    assert!(words::grow(&mut Vec::<u64>::new(), usize::MAX / 4).is_err());
}
