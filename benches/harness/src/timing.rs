//! Times contestants on a noisy machine.
//!
//! They take short turns, so a slow spell hits all alike. Noise only ever adds time, so the statistic is a
//! low one: the lower quartile, which unlike the minimum does not reward one lucky sample.

use std::time::{Duration, Instant};

use crate::{Cores, clock};

/// Long enough to dwarf the clock, and short enough that most samples miss the scheduler's interruptions.
const SAMPLE_SECONDS: f64 = 0.001;
/// A call longer than this gains too little from warm caches to repeat it.
const WARM_SECONDS: f64 = 0.02;
const MIN_ROUNDS: usize = 7;

/// The seconds per call of each contestant, where `run(who, count)` makes `count` calls.
pub fn interleave(
    contestants: usize,
    cores: Cores,
    budget: Duration,
    run: &mut dyn FnMut(usize, u64),
) -> Vec<f64> {
    let mut per_call = |who, count| {
        let start = clock::now(cores);
        run(who, count);
        (clock::now(cores) - start) / count as f64
    };
    let estimates: Vec<f64> = (0..contestants).map(|who| estimate(|count| per_call(who, count))).collect();
    let mut samples = vec![Vec::new(); contestants];
    let start = Instant::now();
    while samples.first().is_some_and(|taken| taken.len() < MIN_ROUNDS || start.elapsed() < budget) {
        for (who, &estimate) in estimates.iter().enumerate() {
            // The previous contestant may have evicted the inputs.
            if estimate < WARM_SECONDS {
                per_call(who, 1);
            }
            samples[who].push(per_call(who, (SAMPLE_SECONDS / estimate).ceil() as u64));
        }
    }
    samples.into_iter().map(lower_quartile).collect()
}

fn estimate(mut per_call: impl FnMut(u64) -> f64) -> f64 {
    let mut count = 1;
    loop {
        // One interruption must not leave a fast contestant with samples of a single call.
        let seconds = per_call(count).min(per_call(count));
        if seconds * count as f64 >= SAMPLE_SECONDS / 4.0 {
            return seconds;
        }
        count *= 4;
    }
}

fn lower_quartile(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 4]
}
