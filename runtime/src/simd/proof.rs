//! Values that prove what the CPU has, and the functions that are compiled with those instructions.

use super::Tier;

/// An instruction set. A value proves that the CPU has it.
pub trait Proof: Copy {
    /// Calls `body` in a function of its own that is compiled with these instructions. See `compiled_for!`.
    fn call<R>(self, body: impl FnOnce() -> R) -> R;
}

/// Evaluates `$body` with the instructions of `$isa`. All that it calls must be `#[inline(always)]`.
macro_rules! compiled_for {
    ($isa:expr, $body:expr) => {
        $crate::simd::Proof::call(
            $isa,
            #[inline(always)]
            move || $body,
        )
    };
}
pub(crate) use compiled_for;

/// What every target has, if only by emulation.
#[derive(Clone, Copy)]
pub struct Portable;

impl Proof for Portable {
    #[inline(never)]
    fn call<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl Tier {
    /// Always `None`. It is here so that a routine needs no `cfg` to choose its instructions.
    #[inline(always)]
    pub fn avx2(self) -> Option<Portable> {
        None
    }
}

/// Defines the proof of a level, the method of [`Tier`] that gives it, and the function that has its features.
#[cfg(target_arch = "x86_64")]
macro_rules! proofs {
    ($($level:ident: $method:ident $entry:ident $features:literal;)*) => {$(
        #[doc = concat!("The features `", $features, "`. It comes from [`Tier::", stringify!($method), "`].")]
        #[derive(Clone, Copy)]
        pub struct $level(());

        impl Tier {
            /// The proof of these instructions, if this tier has them.
            #[inline(always)]
            pub fn $method(self) -> Option<$level> {
                (self.level() >= super::SimdLevel::$level).then_some($level(()))
            }
        }

        #[inline(never)]
        #[target_feature(enable = $features)]
        fn $entry<R>(body: impl FnOnce() -> R) -> R {
            body()
        }

        impl Proof for $level {
            #[inline(always)]
            fn call<R>(self, body: impl FnOnce() -> R) -> R {
                // SAFETY: `self` proves these features.
                unsafe { $entry(body) }
            }
        }
    )*};
}

#[cfg(target_arch = "x86_64")]
proofs! {
    Avx2: avx2 with_avx2 "avx2,fma,popcnt";
    Avx512: avx512 with_avx512 "avx2,fma,popcnt,avx512f,avx512bw,avx512dq,avx512vl";
}

#[cfg(target_arch = "x86_64")]
impl From<Avx512> for Avx2 {
    #[inline(always)]
    fn from(_: Avx512) -> Self {
        Self(())
    }
}
