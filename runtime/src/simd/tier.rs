//! Detects the instruction tier once, and runs code that was compiled for it.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use super::hint::is_amd;

/// An instruction tier. Later tiers compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum SimdLevel {
    /// What the target has without run-time detection, such as SSE2 or NEON.
    Baseline,
    /// AVX2 with FMA, F16C and POPCNT.
    Avx2,
    /// AVX-512 F, BW, DQ and VL.
    Avx512,
}

const LEVELS: [SimdLevel; 3] = [SimdLevel::Baseline, SimdLevel::Avx2, SimdLevel::Avx512];

impl SimdLevel {
    fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// Whether code compiled for this level can round floats with one instruction.
    #[inline(always)]
    pub(crate) const fn rounds_natively(self) -> bool {
        !matches!(self, Self::Baseline) || cfg!(any(target_feature = "sse4.1", target_arch = "aarch64"))
    }

    fn of_this_cpu() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("f16c") && has!("popcnt") {
                let wider = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
                return if wider { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Baseline
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The instruction tier in use: the best that the CPU has.
///
/// The environment variable `TENSOR_EXPR_SIMD`, set to `baseline`, `avx2` or `avx512`, caps it. It is read
/// once, and any other value is ignored.
pub fn simd_level() -> SimdLevel {
    Tier::current().level()
}

/// Proof that the CPU supports a [`SimdLevel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tier(SimdLevel);

impl Default for Tier {
    fn default() -> Self {
        Self::current()
    }
}

/// The position of the tier in `LEVELS`, once it is known.
static CURRENT: AtomicU8 = AtomicU8::new(u8::MAX);

static SPURNS_REQUESTS: AtomicBool = AtomicBool::new(false);

/// Whether asking for memory ahead is known to gain little, as on AMD's CPUs from before AVX-512. A Zen 3 loses by it where
/// it reads one line or a cached table, and elsewhere does best with half the distance.
#[inline(always)]
pub fn spurns_requests() -> bool {
    SPURNS_REQUESTS.load(Ordering::Relaxed)
}

/// What a loop of 512 bits needs beyond its tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Nothing = 0,
    /// VBMI, which permutes bytes across a register. The first CPUs with AVX-512 lack it.
    BytePermutes = 1,
    /// Loads that lose little by crossing a cache line, as on AMD's CPUs. On an Ice Lake a loop that only streams is up to
    /// 1.7 times slower with 512 bits, and on a Zen 5 a fifth faster.
    CheapSplits = 2,
}

/// A bit for each [`Need`] that this CPU is known to meet.
#[cfg(target_arch = "x86_64")]
static MET: AtomicU8 = AtomicU8::new(0);

#[cfg(target_arch = "x86_64")]
fn needs_met() -> u8 {
    let has_vbmi = std::arch::is_x86_feature_detected!("avx512vbmi");
    u8::from(has_vbmi) * Need::BytePermutes as u8 + u8::from(is_amd()) * Need::CheapSplits as u8
}

impl Tier {
    /// The tier that every CPU has.
    pub const BASELINE: Self = Self(SimdLevel::Baseline);

    /// The tier that this process uses.
    #[inline]
    pub fn current() -> Self {
        match CURRENT.load(Ordering::Relaxed) {
            0 => Self(SimdLevel::Baseline),
            1 => Self(SimdLevel::Avx2),
            2 => Self(SimdLevel::Avx512),
            _ => Self::detect(),
        }
    }

    #[cold]
    fn detect() -> Self {
        let wanted = std::env::var("TENSOR_EXPR_SIMD").unwrap_or_default();
        let cap = LEVELS.into_iter().find(|level| wanted.trim().eq_ignore_ascii_case(level.name()));
        let best = SimdLevel::of_this_cpu();
        let level = best.min(cap.unwrap_or(SimdLevel::Avx512));
        SPURNS_REQUESTS.store(best < SimdLevel::Avx512 && is_amd(), Ordering::Relaxed);
        #[cfg(target_arch = "x86_64")]
        if level == SimdLevel::Avx512 {
            MET.store(needs_met(), Ordering::Relaxed);
        }
        CURRENT.store(level as u8, Ordering::Relaxed);
        Self(level)
    }

    /// Every tier that this CPU has.
    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Self> {
        Self::current();
        LEVELS.into_iter().filter(|&level| level <= SimdLevel::of_this_cpu()).map(Self)
    }

    /// The level that this proves.
    #[inline(always)]
    pub fn level(self) -> SimdLevel {
        self.0
    }

    /// Calls a copy of `body` that was compiled for this tier, passing the tier as a constant.
    ///
    /// `body` and all that it calls must be `#[inline(always)]`: whatever is not inlined stays on the
    /// baseline.
    #[inline(always)]
    pub fn run<R>(self, body: impl FnOnce(Tier) -> R) -> R {
        self.run_on(
            &mut [(); 0],
            #[inline(always)]
            |tier, _| body(tier),
        )
    }

    /// Whether this tier can run the loops that are worth compiling only once: those for AVX2 on x86-64, and
    /// for the baseline elsewhere.
    #[inline]
    pub fn has_common(self) -> bool {
        cfg!(not(target_arch = "x86_64")) || self.0 >= SimdLevel::Avx2
    }

    /// Whether this is the AVX-512 tier, on a CPU that meets the `need`.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub fn meets(self, need: Need) -> bool {
        self.0 == SimdLevel::Avx512
            && (need == Need::Nothing || MET.load(Ordering::Relaxed) & need as u8 != 0)
    }

    /// Like [`Tier::run`], for a body that writes `out`. As a parameter, unlike a capture, `out` is known to
    /// overlap nothing else, which spares the loop its run-time checks.
    #[inline(always)]
    pub fn run_on<T, R>(self, out: &mut [T], body: impl FnOnce(Tier, &mut [T]) -> R) -> R {
        match self.0 {
            // SAFETY: a `Tier` of this level is made only after `of_this_cpu` has found these features.
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 => unsafe { avx2(out, body) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx512 => unsafe { avx512(out, body) },
            _ => baseline(out, body),
        }
    }

    /// Like [`Tier::run`], with no copy for AVX-512. It is for a generic body, which the user's crate compiles.
    #[inline(always)]
    pub fn run_common<R>(self, body: impl FnOnce() -> R) -> R {
        let body = {
            #[inline(always)]
            |_, _: &mut [()]| body()
        };
        #[cfg(target_arch = "x86_64")]
        if self.has_common() {
            // SAFETY: on this architecture the common tier has the features of AVX2.
            return unsafe { avx2(&mut [], body) };
        }
        baseline(&mut [], body)
    }

    /// Runs the copy of `body` that was compiled for this tier.
    ///
    /// # Safety
    /// As `body` asks.
    #[inline(always)]
    pub unsafe fn enter<B: Body>(self, body: &B, operands: &[B::Operand], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise, and a `Tier` is made only after `of_this_cpu` has found its features.
        // `meets` finds the one that is no tier's.
        unsafe {
            match self.0 {
                #[cfg(target_arch = "x86_64")]
                SimdLevel::Avx512
                    if const { matches!(B::LEVELS.1, SimdLevel::Avx512) } && self.meets(B::NEED) =>
                {
                    if const { matches!(B::NEED, Need::BytePermutes) } {
                        nest_avx512_vbmi(body, operands, rows, cols)
                    } else {
                        nest_avx512(body, operands, rows, cols)
                    }
                }
                #[cfg(target_arch = "x86_64")]
                SimdLevel::Avx2 | SimdLevel::Avx512 if const { !matches!(B::LEVELS.0, SimdLevel::Avx512) } => {
                    nest_avx2(body, operands, rows, cols)
                }
                #[cfg(target_arch = "x86_64")]
                _ if const { !matches!(B::LEVELS.0, SimdLevel::Baseline) } => {
                    panic!("this nest is not compiled for this tier")
                }
                _ => nest_baseline(body, operands, rows, cols),
            }
        }
    }
}

/// Loops over rows and columns that are compiled once for each tier.
///
/// A closure would do for a short body. A long one may be called through a shim, which stays on the baseline.
pub trait Body {
    /// Where the loops find one operand.
    type Operand;
    /// The tiers that are worth a copy on x86-64. A higher one runs the last, and a lower one must not enter.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "there is one tier"))]
    const LEVELS: (SimdLevel, SimdLevel) = (SimdLevel::Baseline, SimdLevel::Avx512);
    /// What its copy for AVX-512 needs. Without that, the one for AVX2 runs.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "there is one tier"))]
    const NEED: Need = Need::Nothing;

    /// Runs the loops. This and all that it calls must be `#[inline(always)]`.
    ///
    /// # Safety
    /// The CPU has `level`, and the operands are what the implementation asks for.
    unsafe fn run(&self, level: SimdLevel, operands: &[Self::Operand], rows: usize, cols: usize) -> bool;
}

/// Defines, for each tier, the functions into which nests and closures are inlined.
macro_rules! entries {
    ($($(#[$attribute:meta])* $level:ident: $nest:ident $(, $closure:ident)?;)*) => {$(
        entries!(@closure [$(#[$attribute])*] $level $($closure)?);

        /// # Safety
        /// As for [`Body::run`].
        $(#[$attribute])*
        #[inline(never)]
        unsafe fn $nest<B: Body>(body: &B, operands: &[B::Operand], rows: usize, cols: usize) -> bool {
            // SAFETY: the caller's promise.
            unsafe { body.run(SimdLevel::$level, operands, rows, cols) }
        }
    )*};
    (@closure $attributes:tt $level:ident) => {};
    (@closure [$($attribute:tt)*] $level:ident $closure:ident) => {
        $($attribute)*
        #[inline(never)]
        fn $closure<T, R>(out: &mut [T], body: impl FnOnce(Tier, &mut [T]) -> R) -> R {
            body(Tier(SimdLevel::$level), out)
        }
    };
}

entries! {
    Baseline: nest_baseline, baseline;
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,f16c")]
    Avx2: nest_avx2, avx2;
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")]
    Avx512: nest_avx512, avx512;
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")]
    Avx512: nest_avx512_vbmi;
}
