//! What contestants produce, and when two of them agree.

use tensor_expr::{Batch, Element, Shape, Tensor};

/// An element that can be drawn at random and compared.
pub trait Value: Element {
    /// The relative error that different ways of rounding account for.
    const TOLERANCE: f64;
    /// Truncates, if the type is not a float.
    fn from_f64(value: f64) -> Self;
    /// The nearest `f64`.
    fn into_f64(self) -> f64;
}

macro_rules! values {
    ($tolerance:literal: $($t:ty)*) => {$(
        impl Value for $t {
            const TOLERANCE: f64 = $tolerance;
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            fn into_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
values!(0.0: u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
values!(1e-5: f32);
values!(1e-12: f64);

impl Value for bool {
    const TOLERANCE: f64 = 0.0;
    fn from_f64(value: f64) -> Self {
        value >= 1.0
    }
    fn into_f64(self) -> f64 {
        self.into()
    }
}

/// The output of a contest.
pub trait Answer: Clone {
    /// The type of its elements.
    type Value: Value;
    /// The elements, in row-major order.
    fn values(&self) -> Vec<f64>;
}

impl<T: Value, const N: usize> Answer for [T; N] {
    type Value = T;
    fn values(&self) -> Vec<f64> {
        self.map(T::into_f64).to_vec()
    }
}

impl<T: Value, S: Shape> Answer for Tensor<T, S> {
    type Value = T;
    fn values(&self) -> Vec<f64> {
        self.as_slice().iter().copied().map(T::into_f64).collect()
    }
}

#[cfg(feature = "complex")]
impl<T: Value + tensor_expr::Float, S: Shape> Answer for Tensor<num_complex::Complex<T>, S> {
    type Value = T;
    fn values(&self) -> Vec<f64> {
        self.iter().flat_map(|z| [z.re.into_f64(), z.im.into_f64()]).collect()
    }
}

/// The factors of a matrix, without their signs, which are free.
macro_rules! factors {
    ($($($Factor:ident $k:tt),*;)*) => {$(
        impl<$($Factor: Answer),*> Answer for ($($Factor,)*) {
            type Value = A::Value;
            fn values(&self) -> Vec<f64> {
                [$(self.$k.values()),*].concat().into_iter().map(f64::abs).collect()
            }
        }
    )*};
}
factors!(A 0, B 1; A 0, B 1, C 2;);

/// An answer that can be freed before the next is made.
impl<Inner: Answer> Answer for Option<Inner> {
    type Value = Inner::Value;
    fn values(&self) -> Vec<f64> {
        self.iter().flat_map(Inner::values).collect()
    }
}

impl<Sample: Answer> Answer for Batch<Sample> {
    type Value = Sample::Value;
    fn values(&self) -> Vec<f64> {
        self.iter().flat_map(Sample::values).collect()
    }
}

/// Describes the first difference beyond `tolerance`. No benchmark should give a NaN, so one never agrees.
///
/// An element that cancellation has left near zero is measured against the mean magnitude instead.
pub(crate) fn compare(got: &[f64], want: &[f64], tolerance: f64) -> Result<(), String> {
    if got.len() != want.len() {
        return Err(format!("{} elements instead of {}", got.len(), want.len()));
    }
    let typical = want.iter().map(|value| value.abs()).sum::<f64>() / want.len() as f64;
    if !typical.is_finite() {
        return Err("the expected answer is not finite".into());
    }
    let agrees = |at: usize| (got[at] - want[at]).abs() <= tolerance * want[at].abs().max(typical);
    match (0..want.len()).find(|&at| !agrees(at)) {
        Some(at) => Err(format!("element {at} is {} instead of {}", got[at], want[at])),
        None => Ok(()),
    }
}

/// Enough of an answer for a program in another language to check its own against.
#[derive(Default)]
pub(crate) struct Digest {
    pub len: usize,
    pub sum: f64,
    /// Positions and their values.
    pub samples: Vec<(usize, f64)>,
}

impl Digest {
    pub fn of(values: &[f64]) -> Self {
        // A large prime step falls in with no row length or channel count.
        let positions =
            (0..values.len().min(256) as u64).map(|k| (k * 2_654_435_761 % values.len() as u64) as usize);
        Self {
            len: values.len(),
            sum: values.iter().sum(),
            samples: positions.map(|at| (at, values[at])).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::compare;

    #[test]
    fn rounding_agrees_even_near_zero() {
        assert_eq!(compare(&[100.0001, 1e-5], &[100.0, 0.0], 1e-5), Ok(()));
    }

    #[test]
    fn wrong_missing_and_non_finite_elements_disagree() {
        assert_eq!(compare(&[1.0, 2.1], &[1.0, 2.0], 1e-5), Err("element 1 is 2.1 instead of 2".into()));
        assert!(compare(&[1.0], &[1.0, 2.0], 1e-5).is_err());
        assert!(compare(&[f64::NAN], &[1.0], 1e-5).is_err());
        assert!(compare(&[5.0, 1.0], &[1.0, f64::INFINITY], 1e-5).is_err());
    }
}
