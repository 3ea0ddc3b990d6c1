//! Seeded tensors, files made byte by byte, and a cap on memory.

use std::fmt::Debug;

use half::f16;
use tensor_expr::{AnyTensor, Error, ErrorKind, Tensor, tensor_expr};

use crate::counting::{LIMIT, Usage, usage};

/// `TENSOR_EXPR_SEED` picks other numbers.
pub struct Random(u64);

impl Random {
    pub fn new(number: u64) -> Self {
        Self(
            std::env::var("TENSOR_EXPR_SEED").map_or(0, |seed| seed.parse::<u64>().unwrap() << 40)
                + (number << 24),
        )
    }

    pub fn below(&mut self, limit: usize) -> usize {
        let seed = self.0;
        self.0 += 1;
        (tensor_expr!(random_uniform::<f64>(seed, [])).item() * limit as f64) as usize
    }

    /// A tensor of any rank, and of any type that each format has.
    pub fn tensor(&mut self) -> AnyTensor {
        let sizes: [usize; 6] = std::array::from_fn(|_| [0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 7][self.below(12)]);
        let (rank, seed) = (self.below(7), self.below(1000));
        macro_rules! of_any {
            ($($number:literal $T:ident)*; $ranks:tt) => {
                match self.below(12) { $($number => of_any!($T $ranks),)* _ => unreachable!() }
            };
            ($T:ident [$($rank:literal)*]) => {{
                let count: usize = sizes[..rank].iter().product();
                let flat = AnyTensor::from(tensor_expr!((random_normal::<f64>(seed, [count]) * 300) as i64));
                let flat: Tensor<$T, (tensor_expr::Dyn,)> = flat.cast().unwrap();
                match rank {
                    $($rank => flat.reshape(*sizes.first_chunk::<$rank>().unwrap()).unwrap().into(),)*
                    _ => unreachable!(),
                }
            }};
        }
        of_any!(0 bool 1 u8 2 u16 3 u32 4 u64 5 i8 6 i16 7 i32 8 i64 9 f16 10 f32 11 f64; [0 1 2 3 4 5 6])
    }
}

/// A `.npy` file of version 2.
pub fn npy_bytes(descr: &str, order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x02\x00", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// A safetensors file with one tensor, which is named `x`. Its data starts `skew` bytes after a multiple of 8.
pub fn safetensors_bytes(dtype: &str, shape: &str, claimed: usize, skew: usize, data: &[u8]) -> Vec<u8> {
    let header = format!(r#"{{"x":{{"dtype":"{dtype}","shape":{shape},"data_offsets":[0,{claimed}]}}}}"#);
    let header = format!("{header:0$}", header.len().next_multiple_of(8) + skew);
    [&(header.len() as u64).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// Runs `work` with that much memory, and checks that it asked for no more. A refusal would be another kind of error.
pub fn capped<T>(bytes: usize, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let mut outcome = None;
    let Usage { calls, .. } = usage(|| {
        LIMIT.set(bytes as isize);
        outcome = Some(work());
        LIMIT.set(isize::MAX);
    });
    assert!(calls > 0, "the allocator is not the one that counts");
    outcome.unwrap().inspect_err(|error| assert_eq!(error.kind(), ErrorKind::File, "{error}"))
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T, Error>, kind: ErrorKind, parts: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{parts:?} are not all in: {error}");
}
