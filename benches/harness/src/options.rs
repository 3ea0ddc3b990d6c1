//! The command line that all benchmarks share.

use std::time::Duration;

use crate::Cores;
use crate::contest::{Role, Settings};

pub const USAGE: &str = "\
usage: cargo bench --bench NAME -- [OPTION].. [FILTER]..

Runs the rows whose `group/name` contains any FILTER, or all of them.

  --all-cores   use rayon's whole pool instead of one thread
  --exact       match whole names only
  --seconds S   time each row for S seconds; 0 only checks the answers
  --only WHO    time only `tensor_expr`, `baseline` or `ndarray`
  --json        print one JSON object for each row instead of tables
  --list        print the names of the rows";

pub struct Options {
    pub settings: Settings,
    pub json: bool,
    pub list: bool,
    pub help: bool,
    exact: bool,
    filters: Vec<String>,
}

impl Options {
    pub fn parse(mut args: impl Iterator<Item = String>, budget: Duration) -> Result<Self, String> {
        let settings = Settings { cores: Cores::One, budget, only: None };
        let mut options =
            Self { settings, json: false, list: false, help: false, exact: false, filters: Vec::new() };
        while let Some(arg) = args.next() {
            match arg.as_str() {
                // Cargo passes this to every benchmark.
                "--bench" => {}
                "--all-cores" => options.settings.cores = Cores::All,
                "--seconds" => {
                    options.settings.budget = seconds(args.next()).ok_or("--seconds needs a duration")?
                }
                "--only" => {
                    options.settings.only = Some(role(args.next()).ok_or("--only needs a contestant")?)
                }
                "--exact" => options.exact = true,
                "--json" => options.json = true,
                "--list" => options.list = true,
                "--help" | "-h" => options.help = true,
                _ if arg.starts_with('-') => return Err(format!("unknown option {arg}")),
                _ => options.filters.push(arg),
            }
        }
        Ok(options)
    }

    pub fn selects(&self, path: &str) -> bool {
        let matches = |filter: &String| if self.exact { path == filter } else { path.contains(filter) };
        self.filters.is_empty() || self.filters.iter().any(matches)
    }
}

fn seconds(arg: Option<String>) -> Option<Duration> {
    Duration::try_from_secs_f64(arg?.parse().ok()?).ok()
}

fn role(arg: Option<String>) -> Option<Role> {
    Role::ALL.into_iter().find(|role| Some(role.name()) == arg.as_deref())
}
