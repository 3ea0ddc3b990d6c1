//! Compile errors: each file in the folders here makes one mistake, and its `.stderr` is what the user sees.
//!
//! rustc quotes the bound that failed, so editing one in `runtime/src/typing` can change a snapshot. Run
//! `TRYBUILD=overwrite cargo test --test ui`, and read the difference.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The compiler whose wording the snapshots hold.
const COMPILER: &str = "rustc 1.95.";
/// The folder of the errors that `cargo build` reports and `cargo check` does not.
const LATE: &str = "late";
/// The folder of the errors that need the feature of that name, which would change the notes of the others.
const INTEROP: &str = "interop";
const PASS: &str = "pass";
/// The one case with a second error, which is what it shows.
const TWICE: &str = "tensor_fn/call_of_a_broken_function.rs";

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// The names of the folders of mistakes.
fn kinds() -> Vec<String> {
    let folders = entries(Path::new(".")).into_iter().filter(|path| path.is_dir());
    let names = folders.map(|path| path.file_name().unwrap().to_string_lossy().into_owned());
    names.filter(|name| ![PASS, "wip", "target"].contains(&name.as_str())).collect()
}

#[test]
fn mistakes_give_the_errors_in_the_snapshots() {
    let output = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into())).arg("-V").output();
    let version = String::from_utf8(output.unwrap().stdout).unwrap();
    if !version.starts_with(COMPILER) {
        // The test harness would hide what `eprintln!` writes.
        let note = format!("SKIPPED: the snapshots of compile errors are for {COMPILER}x, not {version}");
        return std::io::stderr().write_all(note.as_bytes()).unwrap();
    }

    let checked = trybuild::TestCases::new();
    if cfg!(feature = "interop") {
        return checked.compile_fail(format!("{INTEROP}/*.rs"));
    }
    for kind in kinds().iter().filter(|kind| *kind != LATE && *kind != INTEROP) {
        checked.compile_fail(format!("{kind}/*.rs"));
    }
    drop(checked);

    // trybuild runs `cargo check`, unless there is a case that must pass.
    let built = trybuild::TestCases::new();
    built.compile_fail(format!("{LATE}/*.rs"));
    built.pass(format!("{PASS}/*.rs"));
}

/// Keeps an overwrite from accepting a worse error unnoticed.
#[test]
fn each_snapshot_is_one_error_in_the_users_file_and_terms() {
    let files = kinds().into_iter().flat_map(|kind| entries(Path::new(&kind)));
    let cases: Vec<_> = files.filter(|path| path.extension().is_some_and(|end| end == "rs")).collect();
    assert!(cases.len() > 200, "only {} cases", cases.len());
    for case in cases {
        let snapshot = fs::read_to_string(case.with_extension("stderr")).unwrap();
        let reports =
            snapshot.lines().filter(|line| line.starts_with("error") || line.starts_with("warning"));
        assert_eq!(reports.count(), if case == Path::new(TWICE) { 2 } else { 1 }, "{snapshot}");

        let (headline, rest) = snapshot.split_once('\n').unwrap();
        let place = format!("--> {}:", case.to_string_lossy().replace('\\', "/"));
        assert!(rest.trim_start().starts_with(&place), "{snapshot}");
        for internal in ["tensor_expr::", "trait bound `", "_v1"] {
            assert!(!headline.contains(internal), "{snapshot}");
        }
    }
}
