//! The clock that samples are taken with.
//!
//! On a busy machine the wall clock charges a call that outlasts its time slice for other programs' turns,
//! and a shorter call for nothing. One thread is therefore timed by the CPU time that it gets.

use std::sync::LazyLock;
use std::time::Instant;

use crate::Cores;

/// Seconds since an arbitrary start.
pub fn now(cores: Cores) -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let cpu = if cores == Cores::One { cpu_seconds() } else { None };
    cpu.unwrap_or_else(|| START.elapsed().as_secs_f64())
}

/// That of the whole process, so that work handed to another thread is not free.
#[cfg(target_os = "linux")]
fn cpu_seconds() -> Option<f64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes to `time`, which is valid and borrowed exclusively.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    (status == 0).then_some(time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9)
}

#[cfg(not(target_os = "linux"))]
fn cpu_seconds() -> Option<f64> {
    None
}
