//! Several ways to compute one output, checked against each other and then timed.

use std::hint::black_box;
use std::time::Duration;

use crate::answer::{Digest, compare};
use crate::{Answer, Cores, Value, timing};

/// The column that a contestant's time goes in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Ours,
    /// What ratios and answers are measured against: usually a hand loop.
    Baseline,
    Ndarray,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Ours, Self::Baseline, Self::Ndarray];

    pub fn name(self) -> &'static str {
        ["tensor_expr", "baseline", "ndarray"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub cores: Cores,
    /// How long to spend timing a row. With none, answers are only checked.
    pub budget: Duration,
    /// The one role to time, if not all.
    pub only: Option<Role>,
}

/// Runs a contestant the given number of times.
type Repeat<'a, Out> = Box<dyn FnMut(&mut Out, u64) + 'a>;

/// The contestants of one row. Where a role has several, the fastest counts.
pub struct Contest<'a, Out> {
    settings: Settings,
    out: Out,
    tolerance: f64,
    entries: Vec<(Role, Repeat<'a, Out>)>,
}

/// The times of a row, or how its answers differ.
pub struct Outcome(pub(crate) Result<Measurement, String>);

pub(crate) struct Measurement {
    times: Vec<(Role, f64)>,
    pub digest: Digest,
}

impl Measurement {
    /// The time of one call.
    pub fn seconds(&self, role: Role) -> Option<f64> {
        self.times.iter().filter(|time| time.0 == role).map(|time| time.1).reduce(f64::min)
    }

    /// The speed of `tensor_expr!` in multiples of a rival's.
    pub fn ratio(&self, rival: Role) -> Option<f64> {
        Some(self.seconds(rival)? / self.seconds(Role::Ours)?)
    }
}

impl<'a, Out: Answer> Contest<'a, Out> {
    pub(crate) fn new(settings: Settings, out: Out) -> Self {
        Self { settings, out, tolerance: Out::Value::TOLERANCE, entries: Vec::new() }
    }

    /// Replaces the element type's relative tolerance, for long sums whose order differs.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Enters `tensor_expr!`.
    pub fn ours(self, call: impl FnMut(&mut Out) + 'a) -> Self {
        self.enter(Role::Ours, call)
    }

    /// Enters a baseline that has no rayon version.
    pub fn baseline(self, call: impl FnMut(&mut Out) + 'a) -> Self {
        self.enter(Role::Baseline, call)
    }

    /// Enters a hand loop as the baseline.
    pub fn hand(self, call: impl Fn(&mut Out, Cores) + Copy + 'a) -> Self {
        self.enter_each_way(Role::Baseline, call)
    }

    /// Enters ndarray.
    pub fn ndarray(self, call: impl Fn(&mut Out, Cores) + Copy + 'a) -> Self {
        self.enter_each_way(Role::Ndarray, call)
    }

    /// A competent author uses rayon only where it pays, so the serial version always competes too.
    fn enter_each_way(self, role: Role, call: impl Fn(&mut Out, Cores) + Copy + 'a) -> Self {
        let serial = self.enter(role, move |out| call(out, Cores::One));
        match serial.settings.cores {
            Cores::One => serial,
            Cores::All => serial.enter(role, move |out| call(out, Cores::All)),
        }
    }

    fn enter(mut self, role: Role, mut call: impl FnMut(&mut Out) + 'a) -> Self {
        // The loop is inside the box, so a call of a nanosecond pays for no dynamic dispatch. Hiding the
        // closure hides the inputs it captured, so no work can be hoisted out of the loop.
        let repeat =
            move |out: &mut Out, count| (0..count).for_each(|_| black_box(&mut call)(black_box(&mut *out)));
        self.entries.push((role, Box::new(repeat)));
        self
    }

    /// Checks every contestant's whole answer against the baseline's, then times them. With no baseline, the first
    /// answer is left to a program in another language to check.
    pub fn run(mut self) -> Outcome {
        Outcome(self.check().map(|digest| Measurement { times: self.time(), digest }))
    }

    fn check(&mut self) -> Result<Digest, String> {
        let answer = |repeat: &mut Repeat<Out>| {
            let mut out = self.out.clone();
            repeat(&mut out, 1);
            out.values()
        };
        let baseline = self.entries.iter().position(|entry| entry.0 == Role::Baseline).unwrap_or(0);
        let want = answer(&mut self.entries[baseline].1);
        for (_, (role, repeat)) in self.entries.iter_mut().enumerate().filter(|entry| entry.0 != baseline) {
            compare(&answer(repeat), &want, self.tolerance)
                .map_err(|why| format!("{}: {why}", role.name()))?;
        }
        Ok(Digest::of(&want))
    }

    fn time(self) -> Vec<(Role, f64)> {
        let Self { settings: Settings { cores, budget, only }, mut out, mut entries, .. } = self;
        entries.retain(|entry| !budget.is_zero() && only.is_none_or(|role| role == entry.0));
        let times = timing::interleave(entries.len(), cores, budget, &mut |who, count| {
            entries[who].1(&mut out, count)
        });
        entries.iter().map(|entry| entry.0).zip(times).collect()
    }
}
