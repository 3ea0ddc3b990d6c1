//! The description of a benchmark: groups of rows.

use crate::{Bench, Outcome};

/// One workload. Its inputs exist only while it runs.
pub struct Row {
    pub(crate) name: String,
    pub(crate) label: String,
    pub(crate) aim: f64,
    pub(crate) run: Box<dyn Fn(Bench) -> Outcome + Sync>,
}

impl Row {
    /// `name` is what filters match, and `aim` is the speed to reach, in multiples of the baseline's.
    pub fn new(name: impl Into<String>, aim: f64, run: impl Fn(Bench) -> Outcome + Sync + 'static) -> Self {
        Self { name: name.into(), label: String::new(), aim, run: Box::new(run) }
    }

    /// Describes the workload, in Markdown.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }
}

/// Rows that share a table and its summary.
pub struct Group {
    pub(crate) name: &'static str,
    pub(crate) baseline: &'static str,
    pub(crate) needs_all_cores: bool,
    pub(crate) rows: Vec<Row>,
}

impl Group {
    /// Rows that are set beside hand loops.
    pub fn new(name: &'static str, rows: impl IntoIterator<Item = Row>) -> Self {
        Self { name, baseline: "hand", needs_all_cores: false, rows: rows.into_iter().collect() }
    }

    /// Names a baseline that is not a hand loop.
    pub fn against(self, baseline: &'static str) -> Self {
        Self { baseline, ..self }
    }

    /// Runs these rows on all cores, whatever the command line says.
    pub fn on_all_cores(self) -> Self {
        Self { needs_all_cores: true, ..self }
    }

    /// The full name of one of the rows.
    pub(crate) fn path(&self, row: &Row) -> String {
        format!("{}/{}", self.name, row.name)
    }
}
