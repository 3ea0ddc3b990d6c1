//! Fourier transforms of lines with any strides. `rustfft` and `realfft` do the work, and scale nothing.

use std::any::Any;
use std::slice;
use std::sync::{Arc, Mutex, PoisonError};

use num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftNum, FftPlanner};

use super::grid::{Grid, pieces};
use super::pack::copy;
use super::{Kernel, Track};
use crate::element::{DType, Float, with_primitive};
use crate::simd::{Room, Tier};

/// The plans that are kept.
const PLANS: usize = 16;
/// The memory that a [`Transform`] has as a kernel.
pub const STACK_BYTES: usize = 128 << 10;
/// Strided lines are turned this many at a time, so that they share cache lines.
pub const GROUP: usize = 16;

/// The functions, by their names.
#[derive(Clone, Copy, PartialEq)]
pub enum Fourier {
    Fft,
    Ifft,
    Rfft,
    Irfft,
}

/// One of those, on lines of floats or complex numbers whose parts have the type `part`.
#[derive(Clone, Copy, PartialEq)]
pub struct Transform {
    pub which: Fourier,
    pub part: DType,
    /// The number of samples, which is not 0.
    pub len: usize,
    /// The number of elements in a line of the input. `Irfft` cuts that or pads it with zeros.
    pub given: usize,
}

#[derive(Clone)]
enum Plan<T> {
    Complex(Arc<dyn Fft<T>>),
    Forward(Arc<dyn RealToComplex<T>>),
    Inverse(Arc<dyn ComplexToReal<T>>),
}

impl<T: FftNum> Plan<T> {
    /// The plans are in the order of their last use. No lock is held while one is made.
    fn of(which: Fourier, len: usize) -> Self {
        type Kept = ((Fourier, usize), Box<dyn Any + Send>);
        static KEPT: Mutex<Vec<Kept>> = Mutex::new(Vec::new());
        let lock = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let mut kept = lock();
        let own = |(at, (key, plan)): (usize, &Kept)| {
            Some((at, plan.downcast_ref::<Self>().filter(|_| *key == (which, len))?.clone()))
        };
        if let Some((at, plan)) = kept.iter().enumerate().find_map(own) {
            kept[..=at].rotate_right(1);
            return plan;
        }
        drop(kept);
        let plan = match which {
            Fourier::Fft => Self::Complex(FftPlanner::new().plan_fft_forward(len)),
            Fourier::Ifft => Self::Complex(FftPlanner::new().plan_fft_inverse(len)),
            Fourier::Rfft => Self::Forward(RealFftPlanner::new().plan_fft_forward(len)),
            Fourier::Irfft => Self::Inverse(RealFftPlanner::new().plan_fft_inverse(len)),
        };
        let mut kept = lock();
        kept.insert(0, ((which, len), Box::new(plan.clone())));
        kept.truncate(PLANS);
        plan
    }

    fn scratch(&self) -> usize {
        match self {
            Self::Complex(plan) => plan.get_inplace_scratch_len(),
            Self::Forward(plan) => plan.get_scratch_len(),
            Self::Inverse(plan) => plan.get_scratch_len(),
        }
    }
}

impl Transform {
    /// The number of elements in a line of the output.
    pub fn results(&self) -> usize {
        if self.which == Fourier::Rfft { self.len / 2 + 1 } else { self.len }
    }

    /// The complex numbers in which one line is worked on. A real transform has its input and its output there.
    fn width(&self) -> usize {
        if matches!(self.which, Fourier::Fft | Fourier::Ifft) { self.len } else { 2 * (self.len / 2 + 1) }
    }

    /// The bytes of working memory for that many lines at a time.
    pub fn room(&self, lines: usize) -> usize {
        let scratch = with_primitive!(float T = self.part => Plan::<T>::of(self.which, self.len).scratch());
        (lines * self.width() + scratch) * 2 * self.part.size()
    }

    /// Transforms `lines` lines. Each grid has a line for each row.
    ///
    /// # Safety
    /// `from` can be read and `to` written, and they do not overlap. `memory` is aligned for `f64`, and has the
    /// [room](Self::room) for `group` lines. It is initialised, and nothing else uses it.
    pub unsafe fn run_in(&self, memory: *mut u8, group: usize, lines: usize, from: Grid, to: Grid) {
        // SAFETY: the caller's promise.
        with_primitive!(float T = self.part => unsafe { self.run_as::<T>(memory.cast(), group, lines, from, to) })
    }

    /// # Safety
    /// As for [`Transform::run_in`], with parts of `T`.
    unsafe fn run_as<T: FftNum + Float>(
        &self,
        memory: *mut Complex<T>,
        group: usize,
        lines: usize,
        from: Grid,
        to: Grid,
    ) {
        let (plan, width, tier) = (Plan::<T>::of(self.which, self.len), self.width(), Tier::current());
        // The parts in an element of each side, the elements that are read, and where the output starts.
        let (parts, taken, start) = match self.which {
            Fourier::Fft | Fourier::Ifft => ([2, 2], self.len, 0),
            Fourier::Rfft => ([1, 2], self.len, width / 2),
            Fourier::Irfft => ([2, 1], self.given.min(width / 2), width / 2),
        };
        let sizes = parts.map(|parts| parts * size_of::<T>());
        let own = |start: usize, parts: usize| Grid {
            ptr: memory.wrapping_add(start).cast(),
            row: (2 * width / parts) as isize,
            col: 1,
        };
        for part in pieces(lines, group) {
            let moved = |grid: Grid, size: usize| Grid {
                ptr: grid.ptr.wrapping_offset((part.start * size) as isize * grid.row),
                ..grid
            };
            // SAFETY: the caller's promise. The memory holds a group of lines, and then the plan's scratch memory.
            unsafe {
                copy(tier, sizes[0], part.len(), taken, moved(from, sizes[0]), own(0, parts[0]));
                let (all, scratch) = slice::from_raw_parts_mut(memory, group * width + plan.scratch())
                    .split_at_mut(group * width);
                all.chunks_exact_mut(width)
                    .take(part.len())
                    .for_each(|line| self.line(&plan, line, taken, scratch));
                copy(tier, sizes[1], part.len(), self.results(), own(start, parts[1]), moved(to, sizes[1]));
            }
        }
    }

    fn line<T: FftNum + Float>(
        &self,
        plan: &Plan<T>,
        line: &mut [Complex<T>],
        taken: usize,
        scratch: &mut [Complex<T>],
    ) {
        fn parts<T>(numbers: &mut [Complex<T>]) -> &mut [T] {
            // SAFETY: a complex number is its two parts.
            unsafe { slice::from_raw_parts_mut(numbers.as_mut_ptr().cast(), 2 * numbers.len()) }
        }
        let (len, factor) = (self.len, T::of_f64(1.0 / self.len as f64));
        let scale = |values: &mut [T]| values.iter_mut().for_each(|value| *value = *value * factor);
        match plan {
            Plan::Complex(plan) => {
                plan.process_with_scratch(line, scratch);
                if self.which == Fourier::Ifft {
                    scale(parts(line));
                }
            }
            Plan::Forward(plan) => {
                let (samples, bins) = line.split_at_mut(len / 2 + 1);
                plan.process_with_scratch(&mut parts(samples)[..len], bins, scratch)
                    .expect("the lengths are the plan's");
            }
            Plan::Inverse(plan) => {
                let (bins, samples) = line.split_at_mut(len / 2 + 1);
                bins[taken..].fill(Complex::default());
                // A real signal has no such parts. NumPy ignores them, and `realfft` refuses them.
                bins[0].im = T::of_i64(0);
                bins[if len.is_multiple_of(2) { len / 2 } else { 0 }].im = T::of_i64(0);
                let samples = &mut parts(samples)[..len];
                plan.process_with_scratch(bins, samples, scratch).expect("the lengths are the plan's");
                scale(samples);
            }
        }
    }
}

/// Each element of the block is a line, whose step is the track's `lane`. Panics unless one line fits [`STACK_BYTES`].
impl Kernel for Transform {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (mut memory, room) = (Room::<STACK_BYTES>::UNINIT, self.room(1));
        assert!(room <= STACK_BYTES, "a long transform is no kernel");
        let (first, parts) =
            (memory.first(), [Fourier::Irfft, Fourier::Rfft].map(|real| 1 + usize::from(self.which != real)));
        // SAFETY: the caller's promise, and the memory is new.
        unsafe {
            first.write_bytes(0, room);
            for row in 0..rows as isize {
                let [to, from] = [0, 1].map(|k| {
                    let Track { ptr, row: step, col, lane, .. } = tracks[k];
                    Grid {
                        ptr: ptr.offset(row * step * (parts[k] * self.part.size()) as isize),
                        row: col,
                        col: lane,
                    }
                });
                self.run_in(first, 1, cols, from, to);
            }
        }
        false
    }
}
