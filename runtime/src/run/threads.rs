//! Shares tasks with the threads of the caller's rayon pool.
//!
//! The caller takes tasks from a counter itself, and asks the pool to join in. It waits only for helpers that have
//! started, and runs none of the pool's other jobs meanwhile. So it finishes even if it holds a lock that those jobs
//! want, or if no helper ever comes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, Result};
use crate::schedule::limits::PARALLEL_COST;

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
        let tasks = Tasks { count, threads, next: AtomicUsize::new(0), failure: Mutex::new(None), worker };
        worker(&Turns { tasks: &tasks, helpers: Some(threads - 1) })?;
        tasks
            .failure
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .map_or(Ok(()), |(_, error)| Err(error))
    }
}

struct Tasks<'w> {
    count: usize,
    threads: usize,
    next: AtomicUsize,
    failure: Mutex<Option<(usize, Error)>>,
    worker: &'w Worker<'w>,
}

/// One thread's access to the tasks.
pub struct Turns<'t> {
    tasks: &'t Tasks<'t>,
    /// How many helpers the caller asks for. `None` on a helper.
    helpers: Option<usize>,
}

impl Turns<'_> {
    /// Does tasks until none is left. No task starts on any thread before the caller is here.
    pub fn take(&self, task: &mut dyn FnMut(usize) -> Result<()>) -> Result<()> {
        let tasks = self.tasks;
        let mut work = || {
            // Neighbouring tasks share pages and cache lines, so a thread takes several while many are left.
            let end = |next: usize| next + ((tasks.count - next) / (4 * tasks.threads)).max(1);
            let claim =
                || tasks.next.fetch_update(Relaxed, Relaxed, |next| (next < tasks.count).then(|| end(next)));
            for number in std::iter::from_fn(|| claim().ok()).flat_map(|first| first..end(first)) {
                if let Err(error) = task(number) {
                    // Every earlier task has been taken, and may still fail.
                    tasks.next.store(tasks.count, Relaxed);
                    let mut first = tasks.failure.lock().unwrap_or_else(PoisonError::into_inner);
                    *first = first.take().filter(|(earlier, _)| *earlier < number).or(Some((number, error)));
                    break;
                }
            }
        };
        match self.helpers {
            Some(0) => return (0..tasks.count).try_for_each(task),
            Some(helpers) => pool::with_helpers(
                helpers,
                &|| _ = (tasks.worker)(&Turns { tasks, helpers: None }),
                &mut work,
            ),
            None => work(),
        }
        Ok(())
    }
}

#[cfg(not(feature = "rayon"))]
mod pool {
    pub fn size() -> usize {
        1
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
