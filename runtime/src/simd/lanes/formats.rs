//! The formats of `f32` and `f64`, and the register that each has on each tier.

use super::register::LaneFloat;

impl LaneFloat for f32 {
    const FRACTION_BITS: u32 = 23;
    const BIAS: u32 = 127;
    type Portable = wide::f32x4;
    #[cfg(target_arch = "x86_64")]
    type Avx2 = super::x86::F32x8;
    #[cfg(target_arch = "x86_64")]
    type Avx512 = super::x86::F32x16;
}

impl LaneFloat for f64 {
    const FRACTION_BITS: u32 = 52;
    const BIAS: u32 = 1023;
    type Portable = wide::f64x2;
    #[cfg(target_arch = "x86_64")]
    type Avx2 = super::x86::F64x4;
    #[cfg(target_arch = "x86_64")]
    type Avx512 = super::x86::F64x8;
}
