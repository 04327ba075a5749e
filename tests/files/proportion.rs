//! No export is out of proportion to the tree, and none loses time.

use std::collections::HashSet;

use serde_json::json;
use tracing_timetree::{Format, Profile};

use crate::support::*;

/// Chains of 1,000 rows below `file0`, `file1` and so on, with 1 µs in each row.
fn chains(count: usize, name: fn(usize) -> String) -> Profile {
    let row_at = |index: usize| match index % 1_000 {
        0 => row(None, &format!("file{}", index / 1_000), &[1_000]),
        depth => row(Some(index - 1), &name(depth), &[1_000]),
    };
    load(&document((0..count * 1_000).map(row_at).collect()))
}

fn parser() -> Profile {
    chains(3, |depth| ["factor", "expr", "term"][depth % 3].into())
}

fn deep() -> Profile {
    chains(8, |depth| format!("step_{depth}"))
}

/// 2,000 rows of their own names, below one with this name.
fn wide(top: &str) -> Profile {
    let children = (0..2_000).map(|child| row(Some(0), &format!("c{child}"), &[1_000]));
    load(&document(
        [row(None, top, &[1_000])]
            .into_iter()
            .chain(children)
            .collect(),
    ))
}

fn sum_of_last_words<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    let figure = |line: &str| line.rsplit(' ').next().unwrap().replace('.', "");
    lines
        .map(|line| figure(line).parse::<usize>().unwrap())
        .sum()
}

fn lines_of<'a>(metrics: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    metrics.lines().filter(move |line| line.starts_with(name))
}

#[test]
fn every_export_is_small_and_holds_all_self() {
    for profile in [parser(), deep(), wide("main"), wide(&"\"\n".repeat(10_000))] {
        let rows = profile.rows().len();

        let metrics = text(&profile, Format::OpenMetrics);
        assert!(metrics.len() < 5_000_000, "{}", metrics.len());
        let sum = |name| sum_of_last_words(lines_of(&metrics, name));
        assert_eq!(sum("timetree_self_seconds_total"), rows * 1_000);
        assert_eq!(sum("timetree_latency_seconds_count"), rows);

        let stacks = text(&profile, Format::Folded);
        assert!(stacks.len() < 600 * rows, "{}", stacks.len());
        assert_eq!(sum_of_last_words(stacks.lines()), rows * 1_000);

        let table = text(&profile, Format::Csv);
        assert!(table.len() < 600 * rows, "{}", table.len());
        let paths: HashSet<_> = table.lines().map(|line| line.split(',').next()).collect();
        assert_eq!(paths.len(), rows + 1);

        let samples = pprof_of(&profile).sample;
        let frames: usize = samples.iter().map(|sample| sample.location_id.len()).sum();
        assert!(frames < 2_000_000 + 201 * rows, "{frames}");
        let wall: i64 = samples.iter().map(|sample| sample.value[1]).sum();
        assert_eq!(wall as usize, rows * 1_000);
    }
}

#[test]
fn deep_recursion_is_folded() {
    let profile = parser();
    assert!(text(&profile, Format::Folded).starts_with(
        "file0 1000\nfile0;expr 333000\nfile0;expr;term 333000\nfile0;expr;term;factor 333000\nfile1"
    ));
    let metrics = text(&profile, Format::OpenMetrics);
    assert_eq!(
        lines_of(&metrics, "timetree_self_seconds_total").count(),
        12
    );
    assert!(metrics.contains(r#"_count{path="file2/expr/term",span="term",origin="//"} 333"#));
}

#[test]
fn a_path_that_is_cut_keeps_its_top_and_its_name() {
    let profile = deep();
    let stacks = text(&profile, Format::Folded);
    let last = stacks.lines().last().unwrap();
    assert!(last.starts_with("file7;step_1;"), "{last}");
    assert!(last.ends_with(";step_50;(deeper);step_999 1000"), "{last}");

    let table = text(&profile, Format::Csv);
    let last = table.lines().last().unwrap();
    assert!(last.contains(r#"/step_50/""…7999""/step_999","#), "{last}");
}

#[test]
fn a_deep_path_alone_is_kept_whole() {
    let profile = chains(1, |_| "f".into());
    let stacks = text(&profile, Format::Folded);
    assert!(stacks.ends_with(&format!("\nfile0{} 1000\n", ";f".repeat(999))));
}

#[test]
fn metrics_have_300_paths_then_100_names_then_the_rest() {
    let metrics = text(&wide("main"), Format::OpenMetrics);
    let counts: Vec<_> = lines_of(&metrics, "timetree_latency_seconds_count").collect();
    assert_eq!(counts.len(), 401);
    assert!(counts[299].contains(r#"path="main/"#));
    assert!(counts[300].contains(r#"path="(other paths)/c"#));
    assert!(counts[400].ends_with(r#"span="(other spans)",origin="(rest)"} 1601"#));
}

#[test]
fn the_largest_metrics_are_under_5_mb() {
    let rows = (0..500).map(|index| {
        let width = if index < 300 { 40 } else { 14 };
        let row = row(None, &format!("{index:0width$}"), &[1 << 52]);
        with(row, "first_entry_ns", json!(index))
    });
    let mut file = document(rows.collect());
    file["measured"] = json!({"cpu": true, "memory": true, "failures": true});
    file["process"] = fixture_json()["process"].take();
    let size = bytes(&load(&file), Format::OpenMetrics).len();
    assert!((3_500_000..5_000_000).contains(&size), "{size}");
}

#[test]
fn later_rows_and_marks_take_nothing_from_a_series() {
    // Below the first row, late rows come before the others in the tree.
    let metrics = |count: usize, detached: bool| {
        let row_at = |index: usize| {
            let row = match index {
                0 => row(None, "task", &[1]),
                1 => with(row(Some(0), "task", &[1]), "detached", json!(detached)),
                2..500 => row(None, &index.to_string(), &[1]),
                _ => row(Some(0), &index.to_string(), &[1_000_000]),
            };
            with(row, "first_entry_ns", json!(index))
        };
        text(
            &load(&document((0..count).map(row_at).collect())),
            Format::OpenMetrics,
        )
    };
    let snapshots = [(250, false), (350, true), (450, true), (900, true)];
    for pair in snapshots
        .map(|(rows, detached)| metrics(rows, detached))
        .windows(2)
    {
        assert_no_counter_falls(&pair[0], &pair[1]);
    }
}
