//! Shares tasks with the threads of the caller's rayon pool.
//!
//! The caller takes tasks itself, and asks the pool to join in. It waits only for helpers that have started, and runs
//! none of the pool's other jobs meanwhile. So it finishes even if it holds a lock that those jobs want, or if no helper
//! ever comes.
//!
//! Each thread begins with a stretch of its own, and then helps with the others. So the next statement on the same arrays
//! mostly finds them in the cache of the core that had them, which may share none with another.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::schedule::limits::PARALLEL_COST;
use crate::schedule::portion;

/// Whether a statement may leave the caller's thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    Pool,
    Serial,
}

/// Sets a thread up, and then calls [`Turns::take`]. If that fails on a helper, the others do its share.
pub type Worker<'w> = dyn Fn(&Turns<'_>) -> Result<()> + Sync + 'w;

impl Threads {
    /// How many threads work of this cost should use.
    #[inline]
    pub fn for_cost(self, cost: usize) -> usize {
        if self == Self::Serial || cost < PARALLEL_COST { 1 } else { pool::size() }
    }

    /// Does `count` tasks, whose cost together is `cost`. The error is that of the first that fails.
    pub fn share(self, count: usize, cost: usize, worker: &Worker<'_>) -> Result<()> {
        let threads = self.for_cost(cost).min(count).max(1);
        let tasks = Tasks::new(count, threads, worker);
        worker(&Turns { tasks: &tasks, is_caller: true })?;
        tasks
            .failure
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .map_or(Ok(()), |(_, error)| Err(error))
    }
}

/// The tasks that one thread begins with.
struct Stretch {
    next: AtomicUsize,
    end: usize,
    has_helper: AtomicBool,
}

struct Tasks<'w> {
    stretches: SmallVec<[Stretch; 8]>,
    /// The number of the first task that has failed, or else of all. No later one is needed.
    needed: AtomicUsize,
    failure: Mutex<Option<(usize, Error)>>,
    worker: &'w Worker<'w>,
}

impl<'w> Tasks<'w> {
    fn new(count: usize, threads: usize, worker: &'w Worker<'w>) -> Self {
        let stretch = |thread| {
            let Range { start, end } = portion(count, threads, thread);
            Stretch { next: start.into(), end, has_helper: false.into() }
        };
        Self {
            stretches: (0..threads).map(stretch).collect(),
            needed: count.into(),
            failure: Mutex::new(None),
            worker,
        }
    }

    /// The stretch of the helper with that number in its pool: the same each time, unless another has come to it first.
    fn home(&self, thread: usize) -> usize {
        let helpers = self.stretches.len() - 1;
        let mut homes = (thread..thread + helpers).map(|at| 1 + at % helpers);
        homes
            .find(|&home| !self.stretches[home].has_helper.swap(true, Relaxed))
            .expect("each helper has a stretch")
    }

    /// The next tasks of a stretch. Neighbours share pages and cache lines, so these are several while many are left.
    fn claim(&self, stretch: &Stretch) -> Option<Range<usize>> {
        let end = self.needed.load(Relaxed).min(stretch.end);
        let after = |first: usize| first + ((end - first) / 4).max(1);
        let first =
            stretch.next.fetch_update(Relaxed, Relaxed, |first| (first < end).then(|| after(first))).ok()?;
        Some(first..after(first))
    }

    /// Takes from each stretch in turn, until none has a task left or one fails. The caller starts at the first, so every
    /// task before its failure has been taken, and it does those before a helper's.
    fn work(&self, home: usize, task: &mut dyn FnMut(usize) -> Result<()>) {
        let (earlier, later) = self.stretches.split_at(home);
        let claims = later.iter().chain(earlier).flat_map(|own| std::iter::from_fn(|| self.claim(own)));
        for number in claims.flatten() {
            if let Err(error) = task(number) {
                self.needed.fetch_min(number, Relaxed);
                let mut first = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
                *first = first.take().filter(|(earlier, _)| *earlier < number).or(Some((number, error)));
                return;
            }
        }
    }
}

/// One thread's access to the tasks.
pub struct Turns<'t> {
    tasks: &'t Tasks<'t>,
    is_caller: bool,
}

impl Turns<'_> {
    /// Does tasks until none is left. No task starts on any thread before the caller is here.
    pub fn take(&self, task: &mut dyn FnMut(usize) -> Result<()>) -> Result<()> {
        let (tasks, helpers) = (self.tasks, self.tasks.stretches.len() - 1);
        if helpers == 0 {
            return (0..tasks.stretches[0].end).try_for_each(task);
        } else if self.is_caller {
            let help = || _ = (tasks.worker)(&Turns { tasks, is_caller: false });
            pool::with_helpers(helpers, &help, &mut || tasks.work(0, task));
        } else {
            tasks.work(tasks.home(pool::thread()), task);
        }
        Ok(())
    }
}

#[cfg(not(feature = "rayon"))]
mod pool {
    pub fn size() -> usize {
        1
    }

    pub fn thread() -> usize {
        0
    }

    pub fn with_helpers(_: usize, _: &(dyn Fn() + Sync), work: &mut dyn FnMut()) {
        work();
    }
}

#[cfg(feature = "rayon")]
mod pool {
    use std::any::Any;
    use std::error::Error;
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

    /// How often the caller looks whether its helpers are done before it sleeps. Waking takes longer than most tasks.
    const SPINS: usize = 2000;

    /// The number of threads that the pool has here.
    pub fn size() -> usize {
        /// The process in which the global pool runs, if it could be started. A forked child has none of its threads.
        static HOME: OnceLock<Option<u32>> = OnceLock::new();
        let process = if cfg!(unix) { std::process::id() } else { 0 };
        let start = || match rayon::ThreadPoolBuilder::new().build_global() {
            Err(refusal) if refusal.source().is_some() => None,
            // The user has built it. If that failed, rayon panics on any use.
            _ => catch_unwind(rayon::current_num_threads).ok().map(|_| process),
        };
        if rayon::current_thread_index().is_some() || *HOME.get_or_init(start) == Some(process) {
            rayon::current_num_threads()
        } else {
            1
        }
    }

    /// The number of this thread in its pool.
    pub fn thread() -> usize {
        rayon::current_thread_index().unwrap_or(0)
    }

    /// What a caller and its helpers share. A helper may start long after the caller has gone.
    struct Meeting {
        state: Mutex<State>,
        is_empty: Condvar,
    }

    struct State {
        /// The helpers' work, while the caller still lends it.
        help: Option<&'static (dyn Fn() + Sync)>,
        present: usize,
        panic: Option<Box<dyn Any + Send>>,
    }

    impl Meeting {
        fn state(&self) -> MutexGuard<'_, State> {
            self.state.lock().unwrap_or_else(PoisonError::into_inner)
        }

        fn attend(&self) {
            let mut state = self.state();
            let Some(help) = state.help else { return };
            state.present += 1;
            drop(state);
            let panic = catch_unwind(AssertUnwindSafe(help)).err();
            let mut state = self.state();
            state.present -= 1;
            let spare = std::mem::replace(&mut state.panic, panic);
            state.panic = spare.or(state.panic.take());
            self.is_empty.notify_one();
        }
    }

    /// When dropped, also by a panic, turns later helpers away and waits for those that have started.
    struct Closing<'m>(&'m Meeting);

    impl Drop for Closing<'_> {
        fn drop(&mut self) {
            self.0.state().help = None;
            for _ in (0..SPINS).take_while(|_| self.0.state().present > 0) {
                std::hint::spin_loop();
            }
            drop(self.0.is_empty.wait_while(self.0.state(), |state| state.present > 0));
        }
    }

    /// Runs `work`, and meanwhile `help` on up to `count` other threads.
    pub fn with_helpers(count: usize, help: &(dyn Fn() + Sync), work: &mut dyn FnMut()) {
        // SAFETY: a helper calls it only while counted as present, and `Closing` outwaits all of those.
        let help = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(help) };
        let state = Mutex::new(State { help: Some(help), present: 0, panic: None });
        let meeting = Arc::new(Meeting { state, is_empty: Condvar::new() });
        let closing = Closing(&meeting);
        for _ in 0..count {
            let meeting = Arc::clone(&meeting);
            rayon::spawn(move || meeting.attend());
        }
        work();
        drop(closing);
        let panic = meeting.state().panic.take();
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}

/// Lets the threads of one statement share what is otherwise kept to one.
pub struct Shared<X>(X);

// SAFETY: whoever makes one has promised it.
unsafe impl<X> Sync for Shared<X> {}

impl<X> Shared<X> {
    /// # Safety
    /// Using `value` on several threads at once, as the caller goes on to, causes no data race.
    pub unsafe fn new(value: X) -> Self {
        Self(value)
    }

    pub fn get(&self) -> &X {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::error;

    /// Lets threads with these homes work one after another, and gives how often each task ran, and the failure.
    fn outcome(count: usize, homes: &[usize], failing: &[usize]) -> (Vec<usize>, Option<usize>) {
        let (tasks, mut runs) = (Tasks::new(count, 3, &|_| Ok(())), vec![0; count]);
        for &home in homes {
            tasks.work(home, &mut |number| {
                runs[number] += 1;
                if failing.contains(&number) { Err(error!(Index, "{number}")) } else { Ok(()) }
            });
        }
        let failure = tasks.failure.into_inner().unwrap();
        (runs, failure.map(|(_, error)| error.to_string().parse().unwrap()))
    }

    #[test]
    fn each_task_runs_once_and_the_first_failure_is_kept_whoever_comes() {
        for homes in [&[0][..], &[1, 0], &[2, 2, 0], &[2, 1, 0], &[0, 1, 2]] {
            for count in [3, 4, 50] {
                assert_eq!(outcome(count, homes, &[]), (vec![1; count], None));
                for first in 0..count {
                    let (runs, failure) = outcome(count, homes, &[first, count / 2, count - 1]);
                    let wanted = first.min(count / 2);
                    assert_eq!((&runs[..=wanted], failure), (&vec![1; wanted + 1][..], Some(wanted)));
                }
            }
        }
    }

    #[test]
    fn no_two_helpers_begin_with_one_stretch() {
        let tasks = Tasks::new(50, 4, &|_| Ok(()));
        assert_eq!([1, 3, 0].map(|thread| tasks.home(thread)), [2, 1, 3]);
    }
}
