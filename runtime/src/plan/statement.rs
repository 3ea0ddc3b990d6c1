//! Runs one statement: once, or once for each sample of its batches.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::sync::{Mutex, OnceLock, PoisonError};

use smallvec::SmallVec;

use super::build::{Arg, Assignment, Builder, Description, Mode, Prepared, Selector};
use super::direct::{self, Direct};
use super::graph::Graph;
use super::run::Sink;
use super::threads::Threads;
use crate::error::{Result, ensure};
use crate::strided::Memory;
use crate::tensor::Buffer;

/// What building and planning one sample costs, in the unit of `threads`.
const SAMPLE_COST: usize = 16 << 10;

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub threads: Threads,
    /// The operand that is about to be assigned to, which sources may read.
    pub target: Option<Arg<'a>>,
}

/// Is given a builder, and a statement's sources and selectors for as long as that builder lives.
type SampleWork<'w> = dyn for<'s> FnMut(&mut Builder<'s>, &[Arg<'s>], &[Selector<'s>]) -> Result<()> + 'w;

/// The batches under some sources, and the sources that are the same for every sample.
#[derive(Default)]
struct Survey<'a> {
    seen: SmallVec<[(Arg<'a>, bool); 16]>,
    lengths: SmallVec<[usize; 4]>,
    bytes: usize,
    shared: SmallVec<[Arg<'a>; 8]>,
}

impl<'a> Survey<'a> {
    /// Surveys what every sample needs.
    fn need(&mut self, source: Arg<'a>) {
        if !self.is_batched(source) {
            self.shared.push(source);
        }
    }

    fn is_batched(&mut self, source: Arg<'a>) -> bool {
        if let Some(&(_, batched)) = self.seen.iter().find(|(seen, _)| std::ptr::eq(*seen, source)) {
            return batched;
        }
        let mut batched = source.samples().is_some_and(|samples| {
            self.lengths.push(samples.count);
            self.bytes = self.bytes.saturating_add(samples.bytes);
            true
        });
        source.visit_inputs(&mut |input| batched |= self.is_batched(input));
        if batched {
            source.visit_inputs(&mut |input| self.need(input));
        }
        self.seen.push((source, batched));
        batched
    }

    fn of(sources: &[Arg<'a>], selectors: &[Selector<'a>]) -> Self {
        let mut survey = Self::default();
        sources.iter().for_each(|&source| survey.need(source));
        selectors.iter().for_each(|selector| selector.visit_inputs(&mut |input| survey.need(input)));
        survey
    }
}

/// What the samples of one statement have in common.
struct Common<'a> {
    statement: Statement<'a>,
    builder: Builder<'a>,
    count: usize,
    /// The cost of an average sample.
    cost: usize,
}

impl<'a> Common<'a> {
    fn new(statement: Statement<'a>, survey: &Survey<'a>) -> Result<Self> {
        let count = *survey.lengths.first().expect("a batched statement has a batch");
        for &other in &survey.lengths {
            ensure!(other == count, Batch, "batches of {count} and {other} samples cannot be combined");
        }
        let (mut builder, mut bytes) = (statement.builder(&mut []), survey.bytes / count.max(1));
        builder.samples = count;
        for &source in survey
            .shared
            .iter()
            .filter(|source| count > 0 && source.constant().is_none() && source.items().is_none())
        {
            let id = builder.node(source)?;
            builder.run_stages(&[id])?;
            if builder[id].heavy {
                builder.materialize(id)?;
            }
            bytes = bytes.saturating_add(builder[id].extents.count());
        }
        Ok(Self { statement, builder, count, cost: bytes.saturating_mul(4).saturating_add(SAMPLE_COST) })
    }

    /// Calls `work` with a builder for each of `samples`, in order.
    fn each<'s>(
        &'s self,
        samples: std::ops::Range<usize>,
        work: &mut dyn FnMut(&mut Builder<'s>, usize) -> Result<()>,
    ) -> Result<()> {
        let mut builder = self.statement.builder(&mut []);
        samples.into_iter().try_for_each(|sample| {
            builder.start_sample(sample, &self.builder);
            work(&mut builder, sample).map_err(|error| error.in_sample(sample))
        })
    }

    fn in_parallel<'s>(
        &'s self,
        work: &(dyn Fn(&mut Builder<'s>, usize) -> Result<()> + Sync),
    ) -> Result<()> {
        self.statement
            .threads
            .split(self.count, self.cost, &|samples| self.each(samples, &mut |builder, at| work(builder, at)))
    }
}

impl<'a> Statement<'a> {
    #[inline]
    fn builder(&self, spare: &'a mut [MaybeUninit<u64>]) -> Builder<'a> {
        Builder::new(self.threads, self.target, spare)
    }

    /// Calls `work` for each sample in order, or once if the statement is not batched.
    pub fn serially(
        &self,
        batched: bool,
        sources: &[Arg<'a>],
        selectors: &[Selector<'a>],
        work: &mut SampleWork<'_>,
    ) -> Result<()> {
        if !batched {
            return work(&mut self.builder(&mut [MaybeUninit::uninit(); 64]), sources, selectors);
        }
        let common = Common::new(*self, &Survey::of(sources, selectors))?;
        common.each(0..common.count, &mut |builder, _| work(builder, sources, selectors))
    }

    pub fn validate(&self, batched: bool, source: Arg<'a>) -> Result<()> {
        self.serially(batched, &[source], &[], &mut |builder, sources, _| builder.node(sources[0]).map(drop))
    }

    pub fn evaluate(&self, source: Arg<'a>) -> Result<Buffer> {
        // SAFETY: only an assignment's own value reads its output.
        match Direct::of(source, &mut Description::new()).and_then(|direct| unsafe { direct.evaluate(0) }) {
            Some(result) => result,
            None => evaluate(&mut self.builder(&mut [MaybeUninit::uninit(); 64]), source),
        }
    }

    pub fn evaluate_each(&self, source: Arg<'a>) -> Result<Vec<Buffer>> {
        let common = Common::new(*self, &Survey::of(&[source], &[]))?;
        let results: Vec<_> = (0..common.count).map(|_| OnceLock::new()).collect();
        let description = &mut Description::new();
        let direct = Direct::of(source, description);
        self.threads.split(common.count, common.cost, &|mut samples| {
            // After the first sample that needs a graph, the others are likely to.
            while let Some(direct) = direct.as_ref().filter(|_| !samples.is_empty())
                // SAFETY: only an assignment's own value reads its output.
                && let Some(result) = unsafe { direct.evaluate(samples.start) }
            {
                _ = results[samples.start].set(result.map_err(|error| error.in_sample(samples.start))?);
                samples.start += 1;
            }
            common.each(samples, &mut |builder, sample| {
                evaluate(builder, source).map(|result| _ = results[sample].set(result))
            })
        })?;
        Ok(results.into_iter().filter_map(OnceLock::into_inner).collect())
    }

    /// The elements of `operand` that `selectors` pick, in each sample.
    pub fn select(
        &self,
        batched: bool,
        operand: Arg<'a>,
        selectors: &[Selector<'a>],
    ) -> Result<SmallVec<[Memory; 1]>> {
        let mut views = SmallVec::new();
        self.serially(batched, &[operand], selectors, &mut |builder, operand, selectors| {
            let whole = builder.node(operand[0])?;
            let (view, dropped) = builder.select_view(whole, selectors)?;
            ensure!(!dropped, Index, "only a target can drop an index");
            views.push(builder.memory(view).expect("a view of memory is memory"));
            Ok(())
        })?;
        Ok(views)
    }

    /// # Safety
    /// `assignment` keeps its promises.
    pub unsafe fn assign(&self, assignment: &Assignment<'a>) -> Result<()> {
        if assignment.target.samples().is_some() {
            // SAFETY: the caller's promise.
            return unsafe { self.assign_each(assignment) };
        }
        if let Some(direct) = Direct::of(assignment.value, &mut Description::new())
            // SAFETY: the caller's promise.
            && unsafe { write_directly(&direct, assignment, 0, true) }
        {
            return Ok(());
        }
        let mut spare = [MaybeUninit::uninit(); 64];
        let mut builder = self.builder(&mut spare);
        let prepared = builder.prepare(assignment)?;
        // SAFETY: the caller's promise.
        unsafe { builder.commit(&prepared) }
    }

    /// Prepares every sample before it writes any. A graph that has computed something is kept until then.
    /// Any other is built again, so that a million small samples need no million graphs.
    ///
    /// # Safety
    /// `assignment` keeps its promises, and its samples share no element.
    unsafe fn assign_each(&self, assignment: &Assignment<'a>) -> Result<()> {
        let mut survey = Survey::of(&[assignment.target], assignment.selectors);
        match assignment.mode {
            Mode::Update => assignment.value.visit_inputs(&mut |input| survey.need(input)),
            _ => survey.need(assignment.value),
        }
        let common = Common::new(*self, &survey)?;
        // SAFETY: the caller's promise. Each sample is written by one thread, after all are found to fit.
        unsafe {
            if let Some(direct) = Direct::of(assignment.value, &mut Description::new())
                && (0..common.count).all(|sample| write_directly(&direct, assignment, sample, false))
            {
                return self.threads.split(common.count, common.cost, &|mut samples| {
                    assert!(
                        samples.all(|sample| write_directly(&direct, assignment, sample, true)),
                        "a sample fits twice"
                    );
                    Ok(())
                });
            }
        }
        let kept = Mutex::new(BTreeMap::<usize, Box<(Builder<'_>, Prepared)>>::new());
        let kept = || kept.lock().unwrap_or_else(PoisonError::into_inner);
        common.in_parallel(&|builder, sample| {
            let prepared = builder.prepare(assignment)?;
            builder.run_huge_stages(&prepared)?;
            if builder.has_run {
                let computed = Box::new((std::mem::replace(builder, self.builder(&mut [])), prepared));
                kept().insert(sample, computed);
            }
            Ok(())
        })?;
        let any_kept = !kept().is_empty();
        // SAFETY: the caller's promise, and each write is committed by the builder that prepared it.
        common.in_parallel(&|builder, sample| unsafe {
            let earlier = if any_kept { kept().remove(&sample) } else { None };
            match earlier {
                Some(mut earlier) => earlier.0.commit(&earlier.1),
                None => builder.prepare(assignment).and_then(|prepared| builder.commit(&prepared)),
            }
        })
    }
}

/// Tells whether a sample can do without a graph, and writes it if `commits`.
///
/// # Safety
/// `assignment` keeps its promises, and `direct` is its value.
unsafe fn write_directly(
    direct: &Direct<'_, '_>,
    assignment: &Assignment<'_>,
    sample: usize,
    commits: bool,
) -> bool {
    let whole = assignment.target.memory(sample).filter(|_| !matches!(assignment.mode, Mode::Indexed(_)));
    let target =
        assignment.selectors.iter().fold(whole, |target, selector| direct::view(target?, selector, sample));
    // SAFETY: the caller's promise. Any operand but the target itself is borrowed apart from it.
    target.and_then(|target| unsafe { direct.write(sample, target, commits) }).is_some()
}

fn evaluate<'a>(builder: &mut Builder<'a>, source: Arg<'a>) -> Result<Buffer> {
    let root = builder.node(source)?;
    let (dtype, extents, layout) = (builder[root].dtype, builder[root].extents, builder[root].layout);
    // SAFETY: the buffer is new and has the root's type and extents, and `write` fills all of it.
    unsafe { Buffer::filled(dtype, extents, layout, |memory| builder.write(root, &Sink::fresh(memory))) }
}

/// Copies strided elements.
///
/// # Safety
/// `from` can be read, and has the type of `to` and broadcasts to it. `to` may be written, and is apart.
pub unsafe fn copy(from: &Memory, to: &Memory) -> Result<()> {
    let mut graph = Graph::new(Threads::Pool, &mut []);
    let root = graph.load(from);
    // SAFETY: the caller's promise.
    unsafe { graph.write(root, &Sink::fresh(*to)) }
}
