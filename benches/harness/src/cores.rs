//! Lets one hand loop serve as its own rayon version.

use rayon::prelude::*;

/// Whether work stays on the caller's thread or is shared with rayon's pool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cores {
    /// A plain loop.
    One,
    /// A few large pieces for each thread.
    All,
}

impl Cores {
    /// Covers `out` with parts made of whole units of `unit` elements, and gives `work` each part and the
    /// number of its first unit.
    #[inline(always)]
    pub fn parts<T: Send>(self, out: &mut [T], unit: usize, work: impl Fn(usize, &mut [T]) + Sync) {
        match self {
            Self::One => work(0, out),
            Self::All => share(out, unit, &work),
        }
    }

    /// Gives `work` each row of `out` and its number.
    #[inline(always)]
    pub fn rows<T: Send>(self, out: &mut [T], width: usize, work: impl Fn(usize, &mut [T]) + Sync) {
        self.parts(out, width, |first, part| {
            part.chunks_exact_mut(width).enumerate().for_each(|(at, row)| work(first + at, row));
        });
    }

    /// Gives `work` each element of `out` and its partner in `x`.
    #[inline(always)]
    pub fn update<T: Send, X: Copy + Sync>(self, out: &mut [T], x: &[X], work: impl Fn(&mut T, X) + Sync) {
        self.parts(out, 1, |first, part| part.iter_mut().zip(&x[first..]).for_each(|(out, &x)| work(out, x)));
    }

    /// Sets each element of `out` to a function of its partner in `x`.
    #[inline(always)]
    pub fn map<T: Send, X: Copy + Sync>(self, out: &mut [T], x: &[X], function: impl Fn(X) -> T + Sync) {
        self.update(out, x, |out, x| *out = function(x));
    }

    /// Sets each element of `out` to a function of its partners in `a` and `b`.
    #[inline(always)]
    pub fn map2<T: Send, X: Copy + Sync>(
        self,
        out: &mut [T],
        [a, b]: [&[X]; 2],
        function: impl Fn(X, X) -> T + Sync,
    ) {
        self.map3(out, [a, b, b], |a, b, _| function(a, b));
    }

    /// Sets each element of `out` to a function of its partners in `a`, `b` and `c`.
    #[inline(always)]
    pub fn map3<T: Send, X: Copy + Sync>(
        self,
        out: &mut [T],
        [a, b, c]: [&[X]; 3],
        function: impl Fn(X, X, X) -> T + Sync,
    ) {
        self.parts(out, 1, |first, part| {
            for (((out, &a), &b), &c) in part.iter_mut().zip(&a[first..]).zip(&b[first..]).zip(&c[first..]) {
                *out = function(a, b, c);
            }
        });
    }

    /// Reduces parts of `x`, made of whole units of `unit` elements, and merges their results.
    #[inline(always)]
    pub fn reduce<X: Sync, R: Send>(
        self,
        x: &[X],
        unit: usize,
        part: impl Fn(&[X]) -> R + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> R {
        match self {
            Self::One => part(x),
            Self::All => {
                let parts = x.par_chunks(unit * units_per_part(x.len() / unit));
                parts.map(&part).reduce_with(&merge).expect("inputs are not empty")
            }
        }
    }
}

fn share<T: Send>(out: &mut [T], unit: usize, work: &(dyn Fn(usize, &mut [T]) + Sync)) {
    let units = units_per_part(out.len().div_ceil(unit));
    out.par_chunks_mut(unit * units).enumerate().for_each(|(at, part)| work(at * units, part));
}

/// Several parts for each thread let the others make up for one that wakes late.
fn units_per_part(units: usize) -> usize {
    units.div_ceil(4 * rayon::current_num_threads())
}
