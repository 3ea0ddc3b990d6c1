//! What a row starts from: seeded inputs and the settings of the run.

use std::hint::black_box;
use std::ops::Range;

use tensor_expr::{IntoShape, Tensor, shape};

use crate::contest::{Contest, Settings};
use crate::{Answer, Value};

/// One axis of run-time extent.
pub type Vector<T = f32> = Tensor<T, shape![_]>;
/// Two axes of run-time extent.
pub type Matrix<T = f32> = Tensor<T, shape![_, _]>;

/// The source of one row's inputs. Every row starts from the same state, so filters do not change its data.
pub struct Bench {
    settings: Settings,
    drawn: u64,
}

impl Bench {
    pub(crate) fn new(settings: Settings) -> Self {
        Self { settings, drawn: 0 }
    }

    /// A value spread evenly over `range`. `rivals/inputs.py` draws the same SplitMix64 sequence.
    pub fn draw<T: Value>(&mut self, range: Range<f64>) -> T {
        self.drawn += 1;
        let mut bits = self.drawn.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        let fraction = ((bits ^ (bits >> 31)) >> 11) as f64 / (1_u64 << 53) as f64;
        T::from_f64(range.start + (range.end - range.start) * fraction)
    }

    /// A tensor of values spread evenly over `range`, whose extents the optimiser cannot see.
    pub fn uniform<T: Value, S: IntoShape>(&mut self, shape: S, range: Range<f64>) -> Tensor<T, S::Shape> {
        Tensor::from_fn(black_box(shape), |_| self.draw(range.clone()))
    }

    /// A tensor of `f32` between -1 and 1.
    pub fn floats<S: IntoShape>(&mut self, shape: S) -> Tensor<f32, S::Shape> {
        self.uniform(shape, -1.0..1.0)
    }

    /// Opens a contest in which everyone writes to `out`.
    pub fn contest<'a, Out: Answer>(self, out: Out) -> Contest<'a, Out> {
        Contest::new(self.settings, out)
    }
}
