//! `merge` and `export`.

use std::time::Duration;

use tracing_timetree::{Format, Profile};

use crate::{
    runs::{after, before, steps},
    workspace::{Ending, Workspace, assert_has},
};

#[test]
fn merge_counts_every_file_once_in_any_order() {
    let workspace = Workspace::new();
    workspace.save_runs("runs", (1..=40).map(|n| steps([("job", f64::from(n))])));
    let backwards: String = (0..40).rev().map(|n| format!(" runs/{n}.json")).collect();
    workspace.run("merge runs -o all.json").printed(0);
    let piped = workspace.run(&format!("merge{backwards} -o -")).printed(0);
    assert_eq!(piped.as_bytes(), workspace.read("all.json"));

    let merged = Profile::read(piped.as_bytes()).unwrap();
    let job = merged.get(&["job"]).unwrap();
    assert_eq!((job.calls(), job.time()), (40, Duration::from_millis(820)));
    assert_eq!(job.latency().max(), Duration::from_millis(40));
    assert_eq!(merged.total(), Duration::from_millis(820));
}

#[test]
fn merge_may_add_to_one_of_its_inputs() {
    let workspace = Workspace::with_pair(&before(), &after());
    (workspace.run("merge old.json new.json -o old.json")).printed(0);
    let merged = Profile::read(&workspace.read("old.json")[..]).unwrap();
    assert_eq!(merged.total(), Duration::from_millis(1_000 + 1_075));
}

#[test]
fn export_picks_the_format_by_extension_or_by_flag() {
    let (workspace, profile) = (Workspace::new(), before());
    workspace.save("run.json", &profile);
    let formats = [
        ("out.json", "json", Format::Json),
        ("out.folded", "folded", Format::Folded),
        ("out.pb.gz", "pprof", Format::Pprof),
        ("out.csv", "csv", Format::Csv),
        ("out.prom", "openmetrics", Format::OpenMetrics),
        ("out.html", "html", Format::Html),
        ("out.pftrace", "perfetto", Format::Perfetto),
    ];
    for (file, name, format) in formats {
        let mut expected = Vec::new();
        profile.write(format, &mut expected).unwrap();
        (workspace.run(&format!("export run.json -o {file}"))).printed(0);
        assert_eq!(workspace.read(file), expected, "{file}");
        for output in ["-o -", ""] {
            let piped = workspace.run(&format!("export run.json {output} --format {name}"));
            piped.success().stdout(expected.clone());
        }
    }
}

#[test]
fn a_bad_destination_is_refused_before_any_file_is_read() {
    let workspace = Workspace::new();
    let cases = [
        (
            "out.svg",
            ".json, .folded, .pb.gz, .csv, .prom, .html or .pftrace",
        ),
        ("out.csv --format html", "extension picks its format"),
        ("-", "needs --format"),
        ("nowhere/out.csv", "there is no directory nowhere"),
        (".", "this is a directory"),
    ];
    for (output, cause) in cases {
        let export = workspace.run(&format!("export none.json -o {output}"));
        assert_has(&export.refusal(), cause);
    }
}
