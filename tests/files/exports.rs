use std::{collections::HashSet, fs, io::ErrorKind};

use inferno::flamegraph;
use serde_json::json;
use tracing_timetree::{Format, Profile};

use crate::support::*;

/// The value of the one series that begins with `prefix` and whose labels end with `suffix`.
#[track_caller]
fn sample(profile: &Profile, prefix: &str, suffix: &str) -> String {
    let metrics = text(profile, Format::OpenMetrics);
    let values: Vec<_> = (metrics.lines().filter_map(|line| line.rsplit_once("} ")))
        .filter(|(series, _)| series.starts_with(prefix) && series.ends_with(suffix))
        .map(|(_, value)| value.to_owned())
        .collect();
    assert_eq!(values.len(), 1, "{prefix}…{suffix}");
    values.concat()
}

#[test]
fn folded_stacks_carry_self() {
    insta::assert_snapshot!(text(&fixture(), Format::Folded), @r"
    compile 100000000
    compile;parse{file=src/a.ml,pass=1} 300000000
    compile;parse{…} 50000000
    compile;check 150000000
    compile;check;check 200000000
    compile;check;(overflow);unify 40000000
    compile;check;(overflow);(other spans) 10000000
    compile;load@app::cache 60000000
    compile;load@app::disk 40000000
    compile;(blocked) 30000000
    compile;(excluded) 20000000
    compile;codegen 800000000
    serve;request 16000000
    idle 200000000
    ");
}

#[test]
fn inferno_draws_every_row_and_our_total() {
    for profile in [fixture(), hostile()] {
        let mut options = flamegraph::Options::default();
        options.min_width = 0.0;
        // Sorting would draw `a` twice, on both sides of `a/b`.
        options.flame_chart = true;
        let mut svg = Vec::new();
        flamegraph::from_reader(&mut options, &bytes(&profile, Format::Folded)[..], &mut svg)
            .unwrap();
        let svg = String::from_utf8(svg).unwrap();

        let total: u128 = profile.rows().map(|row| row.self_time().as_nanos()).sum();
        assert!(svg.contains(&format!("total_samples=\"{total}\"")));
        // One more frame for `all`.
        assert_eq!(svg.matches("<title>").count(), profile.rows().len() + 1);
    }
}

#[test]
fn hostile_names_break_no_line_and_stay_apart() {
    // In parts, since OpenMetrics sums the rows past its cap.
    for profile in HOSTILE_NAMES.chunks(30).map(hostile_with) {
        let rows = profile.rows().len();
        for (format, line_count) in [
            (Format::Folded, rows),
            (Format::Csv, 1 + rows),
            (Format::OpenMetrics, 21 + 60 * rows),
        ] {
            let export = text(&profile, format);
            let lines: HashSet<_> = export.lines().collect();
            assert!(!lines.iter().any(|line| line.contains(char::is_control)));
            assert_eq!(
                [export.lines().count(), lines.len()],
                [line_count; 2],
                "{format:?}"
            );
        }
    }
}

#[test]
fn csv_has_a_line_per_row_and_leaves_the_unmeasured_empty() {
    let rows = vec![row(None, "=a", &[10, 30]), row(Some(0), "b/c,d", &[5])];
    let lines: Vec<_> = (text(&load(&document(rows)), Format::Csv).split("\r\n"))
        .map(str::to_owned)
        .collect();
    assert!(lines[0].starts_with("path,kind,name,labels,target,location,"));
    assert_eq!(
        lines[1..],
        [
            "'=a,span,'=a,,,,false,false,0,2,2,0,40,40,0,10,20,10,30,30,30,10,20,10,30,30,30,,,,,,,,,,,1000000000,,,,,0",
            r#""'=a/""b/c,d""",span,"b/c,d",,,,false,false,1,1,1,0,5,5,0,5,5,5,5,5,5,5,5,5,5,5,5,,,,,,,,,,,1000000000,,,,,0"#,
            "",
        ]
    );
}

#[test]
fn csv_has_no_formula_where_a_semicolon_or_a_tab_separates() {
    for (name, cell) in [
        ("x;=1+1", "x;'=1+1"),
        ("x;'=1+1", "x;''=1+1"),
        ("-x; @a;;+b", "'-x;' @a;;'+b"),
        ("x;\"=1+1", r#""x;'""=1+1""#),
        ("x\t=1+1", r"x\t=1+1"),
        ("[u8; 4]", "[u8; 4]"),
    ] {
        let table = text(&load(&document(vec![row(None, name, &[1])])), Format::Csv);
        assert!(table.contains(&format!(",span,{cell},")), "{table}");
        for split in table.split([';', '\t']) {
            let start = split.trim_start_matches([' ', '"']);
            assert!(!start.starts_with(['=', '+', '-', '@']), "{table}");
        }
    }
}

#[test]
fn csv_is_utf_8_without_a_mark_before_its_first_heading() {
    let table = text(
        &load(&document(vec![row(None, "µ解析", &[1])])),
        Format::Csv,
    );
    assert!(table.starts_with("path,") && table.contains("\r\nµ解析,"));
}

#[test]
fn metrics_leave_out_what_has_not_ended() {
    let request = r#"{path="serve/request",span="request",origin="app/app""#;
    for (name, value) in [
        ("latency_seconds_count", "2"),
        ("latency_seconds_sum", "0.600000000"),
        ("entry_seconds_count", "7"),
        ("entry_seconds_sum", "0.013000000"),
        ("self_seconds_total", "0.013000000"),
        ("running_calls", "1"),
    ] {
        assert_eq!(
            sample(&fixture(), &format!("timetree_{name}"), request),
            value
        );
    }
}

#[test]
fn a_sample_on_a_bound_counts_there_whatever_comes_later() {
    let bucket = "timetree_latency_seconds_bucket";
    for samples in [&[1_000_000][..], &[5, 1_000_000, 9_000_000]] {
        let profile = load(&document(vec![row(None, "a", samples)]));
        let up_to = |le: &str| -> usize {
            sample(&profile, bucket, &format!("le=\"{le}\""))
                .parse()
                .unwrap()
        };
        assert_eq!(up_to("0.001") - up_to("0.0005"), 1);
        assert_eq!(up_to("+Inf"), samples.len());
    }
}

#[test]
fn a_lookalike_sibling_changes_no_series() {
    let load_in = |target| with(row(None, "load", &[7]), "target", json!(target));
    let mut rows = vec![load_in("disk"), row(Some(0), "read", &[3])];
    let before = text(&load(&document(rows.clone())), Format::OpenMetrics);
    rows.extend([load_in("cache"), row(Some(2), "read", &[9])]);
    let after = text(&load(&document(rows)), Format::OpenMetrics);

    let after: HashSet<_> = after.lines().collect();
    assert!(before.lines().all(|line| after.contains(line)));
    assert!(after.len() > before.lines().count());
}

#[test]
fn pprof_refuses_what_it_would_wrap_and_keeps_the_old_file() {
    let centuries = load(&document(vec![
        row(None, "a", &[1 << 62]),
        row(None, "b", &[1 << 62]),
    ]));
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.pb.gz");
    fixture().save(&path).unwrap();

    assert_eq!(
        centuries.save(&path).unwrap_err().kind(),
        ErrorKind::InvalidData
    );
    assert_eq!(fs::read(&path).unwrap(), bytes(&fixture(), Format::Pprof));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}
