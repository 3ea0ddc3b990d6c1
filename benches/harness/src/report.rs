//! Prints each row as soon as it is measured, for people or for programs.

use serde_json::json;
use tensor_expr::simd_level;

use crate::contest::{Measurement, Role};
use crate::{Group, Row};

pub trait Report {
    fn begin(&mut self, group: &Group, threads: usize);
    fn row(&mut self, group: &Group, row: &Row, measurement: &Measurement);
    fn finish(&self) {}
}

/// One object on each line. Times are seconds per call.
#[derive(Default)]
pub struct Json {
    threads: usize,
}

impl Report for Json {
    fn begin(&mut self, _: &Group, threads: usize) {
        self.threads = threads;
    }

    fn row(&mut self, group: &Group, row: &Row, measurement: &Measurement) {
        let times = Role::ALL.into_iter().filter_map(|role| Some((role.name(), measurement.seconds(role)?)));
        let digest = &measurement.digest;
        let object = json!({
            "name": group.path(row),
            "label": row.label,
            "aim": row.aim,
            "threads": self.threads,
            "tier": simd_level().to_string(),
            "seconds": times.collect::<serde_json::Value>(),
            "answer": { "len": digest.len, "sum": digest.sum, "samples": digest.samples },
        });
        println!("{object}");
    }
}

/// A table for each group, then a summary of the groups.
#[derive(Default)]
pub struct Tables {
    groups: Vec<(&'static str, Vec<Score>)>,
}

struct Score {
    name: String,
    ratio: f64,
    missed: bool,
}

impl Report for Tables {
    fn begin(&mut self, group: &Group, threads: usize) {
        self.groups.push((group.name, Vec::new()));
        let title = format!(
            "{} ({}, {threads} thread{})",
            group.name,
            simd_level(),
            if threads == 1 { "" } else { "s" }
        );
        println!();
        print_line([&title, "tensor_expr", group.baseline, "ndarray", "ratio", "aim", "", ""]);
    }

    fn row(&mut self, _: &Group, row: &Row, measurement: &Measurement) {
        let [ours, baseline, ndarray] =
            Role::ALL.map(|role| measurement.seconds(role).map_or("-".into(), duration));
        let score = measurement.ratio(Role::Baseline).map(|ratio| Score {
            name: row.name.clone(),
            ratio,
            missed: ratio < row.aim,
        });
        let ratio = score.as_ref().map_or("-".into(), |score| format!("{:.2}", score.ratio));
        let flag = if score.as_ref().is_some_and(|score| score.missed) { "LOW" } else { "" };
        let aim = format!("{:.2}", row.aim);
        print_line([&row.name, &ours, &baseline, &ndarray, &ratio, &aim, flag, &row.label.replace('`', "")]);
        self.groups.last_mut().expect("a group has begun").1.extend(score);
    }

    fn finish(&self) {
        if self.groups.iter().all(|(_, scores)| scores.is_empty()) {
            return;
        }
        println!("\nA ratio is the speed of tensor_expr! in multiples of the column after it.");
        println!("\n{:12}{:>16}{:>12}{:>10}", "group", "geometric mean", "below aim", "minimum");
        for (name, scores) in &self.groups {
            let Some(worst) = scores.iter().min_by(|a, b| a.ratio.total_cmp(&b.ratio)) else { continue };
            let mean = (scores.iter().map(|score| score.ratio.ln()).sum::<f64>() / scores.len() as f64).exp();
            let missed =
                format!("{} of {}", scores.iter().filter(|score| score.missed).count(), scores.len());
            println!("{name:12}{mean:16.2}{missed:>12}{:10.2}  {}", worst.ratio, worst.name);
        }
    }
}

fn print_line([name, ours, baseline, ndarray, ratio, aim, flag, label]: [&str; 8]) {
    let line = format!("{name:30}{ours:>12}{baseline:>11}{ndarray:>11}{ratio:>8}{aim:>7} {flag:3}  {label}");
    println!("{}", line.trim_end());
}

/// Three significant digits and a unit.
fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
    let value = seconds / scale;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}
