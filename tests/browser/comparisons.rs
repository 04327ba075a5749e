//! The pages of `timetree diff`. Times are milliseconds.

use std::{fs, path::Path, process::Command};

use tracing::info_span;
use tracing_timetree::Profile;

use crate::common::profile_of;

/// Ten calls of each step. `query` doubles, `render` halves, `parse` only wavers, and `retry` takes
/// the place of `log`.
fn run(is_new: bool, number: u64) -> Profile {
    profile_of("", |stage| {
        for call in 0..10 {
            let _request = info_span!("request").entered();
            let (query, render) = if is_new { (40, 10) } else { (20, 20) };
            stage.spend(&info_span!("parse"), 10 + number + u64::from(is_new));
            stage.spend(&info_span!("query"), query + call);
            stage.spend(&info_span!("render"), render + call / 2);
            match is_new {
                true => stage.spend(&info_span!("retry"), 6),
                false => stage.spend(&info_span!("log"), 5),
            }
        }
    })
}

/// The wait in `request/load/db` grows from 20 to 50, and one call in the last run hangs. Seventy
/// `step`s, which hold far more time, make the tree large, and `walk` is recursive.
fn service(is_new: bool, number: u64) -> Profile {
    profile_of("field=step", |stage| {
        for call in 0..10 {
            let request = info_span!("request");
            let load = info_span!(parent: &request, "load");
            let db = info_span!(parent: &load, "db");
            let poll = || request.in_scope(|| load.in_scope(|| stage.spend(&db, 0)));
            poll();
            stage.pass(if is_new { 50 } else { 20 });
            stage.pass(if (number, call) == (2, 0) { 30 } else { 0 });
            poll();
        }
        let walk = || info_span!("walk");
        let _outer = walk().entered();
        let _inner = walk().entered();
        (0..70).for_each(|step| stage.spend(&info_span!("step", step), 10));
    })
}

pub fn save(pages: &Path) {
    let runs = tempfile::tempdir().unwrap();
    for (side, is_new) in [("old", false), ("new", true)] {
        let directory = runs.path().join(side);
        fs::create_dir(&directory).unwrap();
        for number in 0..10 {
            let file = directory.join(format!("{number}.json"));
            run(is_new, number).save(file).unwrap();
        }
        let directory = runs.path().join(format!("{side}-service"));
        fs::create_dir(&directory).unwrap();
        for number in 0..3 {
            let file = directory.join(format!("{number}.json"));
            service(is_new, number).save(file).unwrap();
        }
    }
    let comparisons = [
        ("compared", "old new --fail-over 20%"),
        ("compared-flat", "old new --view flat"),
        ("slower", "old-service new-service"),
        ("slower-mean", "old-service new-service --metric mean"),
        ("slower-p50", "old-service new-service --metric p50"),
        ("unchanged", "old/0.json old/0.json"),
    ];
    for (name, arguments) in comparisons {
        let output = Command::new(env!("CARGO_BIN_EXE_timetree"))
            .current_dir(&runs)
            .args(["diff", "--format", "html"])
            .args(arguments.split(' '))
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        fs::write(pages.join(format!("{name}.html")), output.stdout).unwrap();
    }
}
