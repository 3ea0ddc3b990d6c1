//! Seeded random cases, which describe themselves when they fail.

use std::ops::RangeInclusive;

use tensor_expr::Element;

use super::Array;

/// An element type that tests can fill with small whole numbers.
pub trait Value: Element + PartialOrd {
    fn of(n: i64) -> Self;
}

macro_rules! values {
    ($($t:ty)*) => {$(
        impl Value for $t {
            fn of(n: i64) -> Self {
                n as $t
            }
        }
    )*};
}
values!(u8 u16 u32 u64 usize i8 i16 i32 i64 f32 f64);

impl Value for bool {
    fn of(n: i64) -> Self {
        n & 1 == 1
    }
}

/// A source of random choices.
pub struct Case {
    state: u64,
    notes: Vec<String>,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

impl Case {
    pub fn new(number: u64) -> Self {
        let state = number.wrapping_add(setting("TENSOR_EXPR_SEED", 0).wrapping_mul(0x100_0000_01b3));
        Self { state, notes: vec![format!("on {}", tensor_expr::simd_level())] }
    }

    /// Adds a line to the report of a failure.
    pub fn note(&mut self, text: String) {
        self.notes.push(text);
    }

    /// SplitMix64.
    fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        low + (self.bits() % (high - low + 1) as u64) as i64
    }

    pub fn one_in(&mut self, n: usize) -> bool {
        self.below(n) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|at| items.swap(at, self.below(at + 1)));
    }

    /// Whole numbers in `range`.
    pub fn array<T: Value>(&mut self, shape: &[usize], range: RangeInclusive<i64>) -> Array<T> {
        let (low, high) = range.into_inner();
        Array::new(
            shape,
            (0..shape.iter().product()).map(|_: usize| T::of(self.between(low, high))).collect(),
        )
    }

    /// Numbers between -4 and 4 that use the whole mantissa.
    pub fn reals(&mut self, shape: &[usize]) -> Array<f32> {
        self.array::<f32>(shape, -(1 << 24)..=1 << 24).map(|x| x / 4_194_304.0)
    }

    /// Valid indices into an axis of `size`, negative ones included.
    pub fn indices(&mut self, shape: &[usize], size: usize) -> Array<i64> {
        self.array(shape, -(size as i64)..=size as i64 - 1)
    }

    /// A mask that is sparse, even or nearly full.
    pub fn mask(&mut self, shape: &[usize]) -> Array<bool> {
        let share = self.pick(&[0, 1, 50, 50, 50, 99, 100]);
        self.array::<u8>(shape, 0..=99).map(|n| n < share)
    }

    /// `shape` with some extents replaced by 1.
    pub fn broadcastable<const R: usize>(&mut self, shape: [usize; R]) -> [usize; R] {
        shape.map(|size| if self.one_in(3) { 1 } else { size })
    }

    /// A shape whose last tiles have one row or one column.
    fn just_past_a_tile<const R: usize>(&mut self) -> [usize; R] {
        let mut shape = [1; R];
        shape[R.saturating_sub(2)] = self.pick(&[2, 17, 33, 65]);
        shape[R - 1] = 257;
        if self.one_in(3) {
            self.shuffle(&mut shape);
        }
        shape
    }

    /// A shape of roughly `count` elements. One axis takes what the others leave, and those favour the sizes
    /// at which loops change their method.
    fn shape<const R: usize>(&mut self, count: usize) -> [usize; R] {
        let (mut shape, mut left) = ([1; R], count);
        for size in &mut shape[1..] {
            let wanted = match self.below(8) {
                0 => 1,
                1 | 2 => 2 + self.below(3),
                3 | 4 => 5 + self.below(28),
                5 => self.pick(&[16, 32, 64, 128, 256, 2048]) + self.below(3) - 1,
                6 => 33 + self.below(300),
                _ => left.isqrt(),
            };
            *size = if wanted <= left { wanted } else { 1 + self.below(left.isqrt()) };
            left /= *size;
        }
        shape[0] = left + self.below(2);
        self.shuffle(&mut shape);
        shape
    }
}

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.notes.join("\n  "));
        }
    }
}

/// Runs `work` in a pool of its own, so that the number of threads does not depend on the machine.
pub fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}

/// Runs `test` on shapes from empty to large enough for the cheapest loop on 4-byte elements to use threads.
pub fn for_each_shape<const R: usize>(test: impl Fn(&mut Case, [usize; R]) + Sync) {
    for_each_shape_within(700_000, test);
}

/// The same for costlier work, which reaches every threshold by about `largest` elements.
pub fn for_each_shape_within<const R: usize>(largest: usize, test: impl Fn(&mut Case, [usize; R]) + Sync) {
    let round = [(24, 40), (24, 1500), (10, 12_000), (3, 100_000), (2, largest)];
    let counts = round.into_iter().flat_map(|(cases, count)| vec![count.min(largest); cases]);
    let counts = counts.collect::<Vec<_>>().repeat(setting("TENSOR_EXPR_ROUNDS", 1) as usize);
    // The closure's name gives each test cases of its own.
    let first = std::any::type_name_of_val(&test)
        .bytes()
        .fold(0, |hash: u32, byte| hash.rotate_left(5) ^ byte as u32);
    on_threads(3, || {
        for (mut case, count) in (first as u64..).map(Case::new).zip(counts) {
            let wanted = if count <= 1500 { 1 + case.below(count) } else { count };
            let mut shape =
                if count == 12_000 && case.one_in(2) { case.just_past_a_tile() } else { case.shape(wanted) };
            if count <= 40 && case.one_in(6) {
                shape[case.below(R)] = 0;
            }
            case.note(format!("shape {shape:?}"));
            test(&mut case, shape);
        }
    });
}
