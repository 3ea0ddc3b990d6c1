//! Maps elements to unsigned keys whose order is the order of the sort.
//!
//! Elements that must stay in their original order get equal keys: both zeros, and all NaNs.

/// An element as the sort sees it. Signed integers are read as unsigned ones, with the sign bit flipped.
pub trait Keyed: Copy {
    /// The keys that stand for more than one bit pattern.
    const SHARED_KEYS: &[u64] = &[];
    /// About how many leading bits of the keys tell little apart in typical data: a float's exponent.
    const WASTED_BITS: u32 = 0;

    /// The ascending key, no wider than the element.
    fn key(self) -> u64;
    /// The element that has this key; for a shared key, one of them.
    fn from_key(key: u64) -> Self;
    /// Whether [`Keyed::from_key`] might not give back these very bits.
    #[inline(always)]
    fn is_lossy(self) -> bool {
        false
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Keyed for $integer {
            #[inline(always)]
            fn key(self) -> u64 {
                self.into()
            }

            #[inline(always)]
            fn from_key(key: u64) -> Self {
                key as Self
            }
        }
    )*};
}
integers!(u8, u16, u32, u64);

/// A float's key is the middle of the range plus or minus its magnitude bits, so both zeros meet there.
macro_rules! floats {
    ($($float:ty: $bits:ty, $signed:ty);*) => {$(
        impl Keyed for $float {
            const SHARED_KEYS: &[u64] = &[1 << (<$bits>::BITS - 1), <$bits>::MAX as u64];
            const WASTED_BITS: u32 = <$bits>::BITS - <$float>::MANTISSA_DIGITS;

            #[inline(always)]
            fn key(self) -> u64 {
                const MIDDLE: $bits = 1 << (<$bits>::BITS - 1);
                let bits = self.to_bits();
                let negative = (bits as $signed >> (<$bits>::BITS - 1)) as $bits;
                let offset = ((bits & !MIDDLE) ^ negative).wrapping_sub(negative);
                (if self.is_nan() { <$bits>::MAX } else { offset ^ MIDDLE }).into()
            }

            #[inline(always)]
            fn from_key(key: u64) -> Self {
                const MIDDLE: $bits = 1 << (<$bits>::BITS - 1);
                let offset = key as $bits ^ MIDDLE;
                Self::from_bits((offset as $signed).unsigned_abs() | (offset & MIDDLE))
            }

            #[inline(always)]
            fn is_lossy(self) -> bool {
                self.is_nan() | (self.to_bits() == 1 << (<$bits>::BITS - 1))
            }
        }
    )*};
}
floats!(f32: u32, i32; f64: u64, i64);
