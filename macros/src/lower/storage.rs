//! Decides which `let` values are stored.
//!
//! A *unit* is a `let`, or something that runs: an assignment, a `let mut`, an extern stage or a result. A
//! lazy `let` is computed by each unit that runs and uses it, its *roots*. It must be stored if that would
//! repeat costly work, or if an assignment could change what it reads before the last root has run, or if
//! it calls a closure, since any use may read an element twice.

use std::collections::BTreeSet;

use super::graph::{Fused, Graph, Id, Op, Place, Storage};

/// The path, fields and Rust indices of an operand. An empty one may be any operand.
pub type Spelling = Vec<String>;

#[derive(Default)]
pub struct Unit {
    /// The number of its statement.
    pub position: usize,
    /// Its node, if it is a `let`.
    pub binding: Option<Id>,
    /// What it writes, if it is an assignment.
    pub target: Option<(Place, Spelling)>,
    pub reads: Vec<(Id, Spelling)>,
    /// The nodes of the `let`s that it names, once for each time.
    pub uses: Vec<Id>,
    /// The variables that its braces and closures name.
    pub mentions: Vec<String>,
    /// Whether it runs braces or an extern stage, which may write any variable.
    pub runs_rust: bool,
    /// Whether it is costly, or can fail in the middle of a loop.
    pub is_eager: bool,
    /// Whether it calls a closure, which may give another value each time.
    pub calls_closure: bool,
    /// Whether it ends a chain of `let`s that must not grow any longer.
    pub is_deep: bool,
}

/// Sets the storage of each `let`, and marks the reads of targets. A unit comes after those that it uses.
pub fn decide(graph: &mut Graph, units: &[Unit]) {
    let mut roots = vec![BTreeSet::new(); units.len()];
    for (at, unit) in units.iter().enumerate().rev() {
        roots[at] = BTreeSet::from([at]);
        if let Some(binding) = unit.binding {
            let users = (at..units.len())
                .flat_map(|user| units[user].uses.iter().filter(|&&used| used == binding).map(move |_| user));
            let users: Vec<_> = users.collect();
            let theirs: BTreeSet<_> = users.iter().flat_map(|&user| roots[user].iter().copied()).collect();
            let Op::Let(value, _) = graph[binding].op else { continue };
            let storage = match storage(unit, &theirs, units) {
                _ if unit.calls_closure && !users.is_empty() => Storage::Kept,
                Storage::Unstored if users.len() == 1 && matches!(graph[value].op, Op::Fused(..)) => {
                    Storage::Inlined
                }
                other => other,
            };
            graph.nodes[binding].op = Op::Let(value, storage);
            // A `let` that nothing uses stays its own root, since it borrows what it names.
            if storage != Storage::Kept && !theirs.is_empty() {
                roots[at] = theirs;
            }
        }
        let written =
            roots[at].first().filter(|_| roots[at].len() == 1).and_then(|&root| units[root].target.as_ref());
        for (id, spelling) in &unit.reads {
            if let Op::Operand { target, .. } = &mut graph.nodes[*id].op {
                *target = written
                    .filter(|(_, theirs)| !spelling.is_empty() && theirs == spelling)
                    .map(|(place, _)| place.clone());
            }
        }
    }
}

/// Marks the lazy values that cost less to compute again than to pass from loop to loop.
pub fn repeat_cheap_values(graph: &mut Graph) {
    for id in 0..graph.nodes.len() {
        let Op::Let(value, Storage::Unstored) = graph[id].op else { continue };
        let Op::Fused(Fused::Operator("Add" | "Sub" | "Mul" | "Floated") | Fused::Cast(_), arguments) =
            &graph[value].op
        else {
            continue;
        };
        let is_tree = |&argument: &Id| {
            matches!(graph[argument].op, Op::Fused(..) | Op::Let(_, Storage::Inlined | Storage::Repeated))
        };
        if !arguments.iter().any(is_tree) {
            graph.nodes[id].op = Op::Let(value, Storage::Repeated);
        }
    }
}

fn storage(unit: &Unit, roots: &BTreeSet<usize>, units: &[Unit]) -> Storage {
    // The guard of `{ cell.borrow() }` must end, and a closure must run, before later code gets at that state.
    let later = units.iter().filter(|other| other.runs_rust && other.position > unit.position);
    if later.flat_map(|other| &other.mentions).any(|variable| unit.mentions.contains(variable)) {
        return Storage::Kept;
    }
    let Some(last) = roots.iter().map(|&root| units[root].position).max() else { return Storage::Unstored };
    // The only root may write what the value reads: an assignment reads its right side first.
    let end = last + usize::from(roots.len() > 1);
    let writes = || {
        units
            .iter()
            .enumerate()
            .filter(|(_, other)| other.target.is_some() && (unit.position..end).contains(&other.position))
    };
    let overlaps = |(_, target): &(Place, Spelling)| {
        // Rust's brackets borrow all of what they index.
        let are_fields =
            |(ours, theirs): &(&String, &String)| !ours.starts_with('[') && !theirs.starts_with('[');
        unit.reads.iter().any(|(_, read)| {
            read.iter().zip(target).take_while(are_fields).all(|(ours, theirs)| ours == theirs)
        })
    };
    let is_disturbed = writes().next().is_some()
        || units.iter().any(|other| other.runs_rust && (unit.position..=last).contains(&other.position));
    if unit.is_deep
        || roots.iter().any(|&root| clashes(unit, &units[root], is_disturbed))
        || writes().any(|(_, write)| write.target.iter().any(overlaps))
        || unit.is_eager && (roots.len() > 1 || writes().next().is_some())
    {
        return Storage::Kept;
    }
    match writes().next() {
        Some((first, _)) if !roots.contains(&first) => Storage::Checked,
        _ => Storage::Unstored,
    }
}

/// Whether a `let` cannot wait for `root` to compute it, because of what that writes. A read of the target gives
/// up its borrow, and so nothing must be able to come between the two. Rust code keeps its borrows.
fn clashes(unit: &Unit, root: &Unit, is_disturbed: bool) -> bool {
    let Some((_, target)) = &root.target else { return false };
    let mut reads = unit.reads.iter().map(|(_, read)| read);
    match target.first() {
        Some(variable) => {
            unit.mentions.contains(variable) || is_disturbed && reads.any(|read| read == target)
        }
        None => reads
            .filter_map(|read| read.first())
            .chain(&unit.mentions)
            .any(|name| root.mentions.contains(name)),
    }
}
