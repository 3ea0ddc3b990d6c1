//! `einsum` in general. Its operands are contracted two at a time, in the order with the fewest multiplications.
//!
//! Each axis has a *label*: its letter, or its place under `...`. Axes of extent 1 are left out until the end.

use arrayvec::ArrayVec;

use super::compound::{dot_over, product_of};
use super::context::Cx;
use super::product::multiply;
use super::value::Value;
use crate::element::{Number, Primitive};
use crate::error::{Error, Result, ensure, error};
use crate::routine::Instance;
use crate::routine::matmul::Multiplier;
use crate::strided::{Extents, Layout, MAX_RANK, Strides};

const MAX_OPERANDS: usize = 4;
/// The labels of the axes under `...`, and then those of up to ten letters.
const LABELS: usize = MAX_RANK + 10;

/// A set of labels, one bit each.
type Set = u16;
type Labels = ArrayVec<usize, MAX_RANK>;

/// The subscripts of each operand, and then those of the result. A `.` stands for `...`.
pub type Subscripts = &'static [&'static str];

/// The error for a letter with two extents.
#[cold]
pub fn disagreement(letter: char, first: usize, second: usize) -> Error {
    error!(Shape, "the letter '{letter}' has the extents {first} and {second}")
}

/// An operation on two values with six axes.
type Pairwise<'a> = fn(Cx<'a>, [Value<'a>; 2], &'static str) -> Value<'a>;

/// The operations that are compiled for each element type: a product, its sums over either of the last two axes, and that of matrices.
#[derive(Clone, Copy)]
struct Operations<'a> {
    product: Pairwise<'a>,
    over_rows: Pairwise<'a>,
    over_columns: Pairwise<'a>,
    multiplier: Multiplier,
}

pub fn einsum<'a, T: Primitive>(
    cx: Cx<'a>,
    subscripts: Subscripts,
    operands: &[Value<'a>],
    text: &'static str,
) -> Result<Value<'a>> {
    let operations = Operations {
        product: product_of::<T>,
        over_rows: dot_over::<T, 0b10>,
        over_columns: dot_over::<T, 0b1>,
        multiplier: Multiplier::of::<T>(),
    };
    assert!(operands.iter().all(|operand| operand.dtype == T::DTYPE), "the element type of an operand");
    Contractor { cx, text, operations, letters: ArrayVec::new(), sizes: [None; LABELS] }
        .run(subscripts, operands)
}

/// An operand, or a contraction of some.
#[derive(Clone)]
struct Factor<'a> {
    /// Its first element.
    first: Value<'a>,
    /// From the greatest stride to the least.
    labels: Labels,
    strides: [isize; LABELS],
}

impl<'a> Factor<'a> {
    /// `labels` are those of the last axes of `value`. One that repeats takes the diagonal.
    fn new(value: Value<'a>, labels: &[usize]) -> Self {
        let mut factor = Self { first: value, labels: Labels::new(), strides: [0; LABELS] };
        for (&label, slot) in
            labels.iter().rev().zip((0..MAX_RANK).rev()).filter(|&(_, slot)| value.size(slot) > 1)
        {
            factor.strides[label] += value.stride(slot);
            factor.labels.extend((!factor.labels.contains(&label)).then_some(label));
        }
        factor.labels.sort_by_key(|&label| factor.strides[label].unsigned_abs());
        factor.labels.reverse();
        factor
    }

    fn set(&self) -> Set {
        set_of(&self.labels)
    }

    /// Its labels that are in `set`.
    fn among(&self, set: Set) -> Labels {
        self.labels.iter().copied().filter(|label| set >> label & 1 == 1).collect()
    }
}

fn set_of(labels: &[usize]) -> Set {
    labels.iter().fold(0, |set, label| set | 1 << label)
}

fn joined(groups: &[&Labels]) -> Labels {
    groups.iter().flat_map(|group| group.iter().copied()).collect()
}

/// The labels that the result needs, or any factor but those `excepted`.
fn needed(result: Set, sets: &[Set], excepted: [usize; 2]) -> Set {
    (0..sets.len()).filter(|at| !excepted.contains(at)).fold(result, |needed, at| needed | sets[at])
}

struct Contractor<'a> {
    cx: Cx<'a>,
    text: &'static str,
    operations: Operations<'a>,
    letters: ArrayVec<u8, { LABELS - MAX_RANK }>,
    sizes: [Option<usize>; LABELS],
}

impl<'a> Contractor<'a> {
    fn run(mut self, subscripts: Subscripts, operands: &[Value<'a>]) -> Result<Value<'a>> {
        self.cx.check()?;
        let mut factors = ArrayVec::<_, MAX_OPERANDS>::new();
        for (term, &(mut operand)) in subscripts.iter().zip(operands) {
            let labels = self.labels(term, operand.rank() + 1 - term.len());
            self.measure(&labels, &operand.extents)?;
            operand.isolate(self.cx)?;
            factors.push(Factor::new(operand, &labels));
        }
        let unnamed = self.sizes[..MAX_RANK].iter().flatten().count();
        let result = self.labels(subscripts[operands.len()], unnamed);
        assert!(set_of(&result).count_ones() as usize == result.len(), "a result has each label once");
        if self.sizes.contains(&Some(0)) {
            return Ok(Value::zeros(operands[0].dtype, self.extents(&result)?));
        }
        let sets =
            |factors: &[Factor<'_>]| factors.iter().map(Factor::set).collect::<ArrayVec<_, MAX_OPERANDS>>();
        for at in 0..factors.len() {
            factors[at] =
                self.summed(factors[at].clone(), None, needed(set_of(&result), &sets(&factors), [at; 2]))?;
        }
        while factors.len() > 1 {
            let (cost, [first, second]) = self.cheapest(set_of(&result), &sets(&factors));
            ensure!(
                cost.is_finite(),
                Shape,
                "every order of these operands passes through more than {MAX_RANK} axes"
            );
            let (kept, second) =
                (needed(set_of(&result), &sets(&factors), [first, second]), factors.remove(second));
            // The result's last axis should be the columns of a matrix product, which are contiguous.
            let is_swapped = result.last().is_some_and(|last| !second.labels.contains(last));
            let pair = if is_swapped { [&second, &factors[first]] } else { [&factors[first], &second] };
            factors[first] = self.contracted(pair, kept)?;
        }
        self.laid(&factors[0], &result, result.len())
    }

    /// The labels of a term, in which `...` stands for that many axes.
    fn labels(&mut self, term: &str, unnamed: usize) -> Labels {
        let mut labels = Labels::new();
        for letter in term.bytes() {
            if letter == b'.' {
                labels.extend(MAX_RANK - unnamed..MAX_RANK);
                continue;
            }
            self.letters.extend((!self.letters.contains(&letter)).then_some(letter));
            labels.push(MAX_RANK + self.letters.iter().take_while(|&&other| other != letter).count());
        }
        labels
    }

    /// Notes the extents of an operand. Only those under `...` broadcast.
    fn measure(&mut self, labels: &[usize], extents: &Extents) -> Result<()> {
        assert!(labels.len() == extents.rank(), "the rank of an operand");
        for (&label, &size) in labels.iter().zip(extents.iter()) {
            match self.sizes[label] {
                Some(known) if known == size || label < MAX_RANK && size == 1 => {}
                Some(known) if label >= MAX_RANK => {
                    return Err(disagreement(self.letters[label - MAX_RANK].into(), known, size));
                }
                None | Some(1) => self.sizes[label] = Some(size),
                Some(known) => {
                    return Err(error!(Shape, "the extents {known} and {size} under `...` do not broadcast"));
                }
            }
        }
        Ok(())
    }

    fn size(&self, label: usize) -> usize {
        self.sizes[label].expect("each label is that of an operand")
    }

    fn extents(&self, labels: &[usize]) -> Result<Extents> {
        Extents::new(&labels.iter().map(|&label| self.size(label)).collect::<Labels>())
    }

    /// A factor as a value of that `rank`, whose last axes have these labels. It repeats along any that it lacks.
    fn laid(&self, factor: &Factor<'a>, labels: &[usize], rank: usize) -> Result<Value<'a>> {
        let (extents, mut strides) =
            (Extents::of_slots(*self.extents(labels)?.slots(), rank), Strides::default());
        strides
            .iter_mut()
            .rev()
            .zip(labels.iter().rev())
            .for_each(|(stride, &label)| *stride = factor.strides[label]);
        Ok(Value { extents, strides, layout: Layout::NONE, ..factor.first })
    }

    /// The multiplications of the best order, and the pair with which it starts.
    fn cheapest(&self, result: Set, sets: &[Set]) -> (f64, [usize; 2]) {
        let mut best = (if sets.len() == 1 { 0.0 } else { f64::INFINITY }, [0, 1]);
        for pair @ [first, second] in
            (0..sets.len()).flat_map(|second| (0..second).map(move |first| [first, second]))
        {
            let (both, mut rest) =
                (sets[first] | sets[second], sets.iter().copied().collect::<ArrayVec<_, MAX_OPERANDS>>());
            rest[first] = both & needed(result, sets, pair);
            rest.remove(second);
            let own: f64 = (0..LABELS)
                .filter(|label| both >> label & 1 == 1)
                .map(|label| self.size(label) as f64)
                .product();
            let cost = own + self.cheapest(result, &rest).0;
            if rest[first].count_ones() as usize <= MAX_RANK && cost < best.0 {
                best = (cost, pair);
            }
        }
        best
    }

    /// Runs an operation on two factors, whose axes it is given in that order.
    fn operation(
        &self,
        operation: Pairwise<'a>,
        [a, b]: [&Factor<'a>; 2],
        order: &[usize],
    ) -> Result<Factor<'a>> {
        let value =
            operation(self.cx, [self.laid(a, order, MAX_RANK)?, self.laid(b, order, MAX_RANK)?], self.text);
        self.cx.check().map(|()| Factor::new(value, order))
    }

    /// A factor summed over each label that is not `kept`, with its innermost axis left where it is. If there is such a
    /// label, it is first multiplied by any `weights`, which have no other labels than it has.
    fn summed(
        &self,
        mut factor: Factor<'a>,
        mut weights: Option<Factor<'a>>,
        kept: Set,
    ) -> Result<Factor<'a>> {
        while let Some(&label) = factor.among(!kept).first() {
            let (mut order, is_last) = (factor.among(!(1 << label)), factor.labels.last() == Some(&label));
            order.insert(order.len() - usize::from(!is_last), label);
            let one = || Value::filled(self.cx, factor.first.dtype, Extents::SCALAR, &|_| Number::Int(1));
            let weights = weights.take().map_or_else(|| one().map(|one| Factor::new(one, &[])), Ok)?;
            let operation = if is_last { self.operations.over_columns } else { self.operations.over_rows };
            factor = self.operation(operation, [&factor, &weights], &order)?;
        }
        Ok(factor)
    }

    /// The product of two factors, summed over each label that is not `kept`. Both have all of those.
    fn contracted(&self, [a, b]: [&Factor<'a>; 2], kept: Set) -> Result<Factor<'a>> {
        let (stack, inner) = (a.among(b.set() & kept), a.among(!kept));
        let (rows, cols) = (a.among(!b.set()), b.among(!a.set()));
        if inner.is_empty() {
            return self.operation(self.operations.product, [a, b], &joined(&[&a.labels, &cols]));
        } else if rows.is_empty() || cols.is_empty() {
            let (larger, smaller) = if cols.is_empty() { (a, b) } else { (b, a) };
            return self.summed(larger.clone(), Some(smaller.clone()), kept);
        }
        let matrices = |factor: &Factor<'a>, groups: [&Labels; 2]| {
            let size = |labels: &[usize]| labels.iter().map(|&label| self.size(label) as i128).product();
            // Axes that stay apart need no copy, but a product has room for only so many.
            let leading = stack.chunks(if stack.len() + 2 < MAX_RANK { 1 } else { MAX_RANK }).map(size);
            let sizes: ArrayVec<i128, MAX_RANK> = leading.chain(groups.map(|group| size(group))).collect();
            let order = joined(&[&stack, groups[0], groups[1]]);
            self.laid(factor, &order, order.len())?.reshape(self.cx, &sizes)
        };
        let product = multiply(
            self.cx,
            &matrices(a, [&rows, &inner])?,
            &matrices(b, [&inner, &cols])?,
            self.operations.multiplier,
            self.text,
        )?;
        let order = joined(&[&stack, &rows, &cols]);
        let sizes: ArrayVec<i128, MAX_RANK> = order.iter().map(|&label| self.size(label) as i128).collect();
        Ok(Factor::new({ product }.reshape(self.cx, &sizes)?, &order))
    }
}
