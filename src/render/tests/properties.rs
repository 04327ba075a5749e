use proptest::{collection::vec, prelude::*, sample::select};

use super::*;
use crate::{
    profile::{CallNode, CallState, CallTree, Measured, Share, Split, Thread, ThreadName},
    report::{
        View,
        note::LeftOut,
        select::{Item, Selector},
    },
    text::width,
};

const ALL_VIEWS: &str = "view=tree,view=histograms,view=flat,view=callers,view=categories,\
                         view=groups,view=threads,view=slowest";

fn any_profile(names: &'static [&'static str]) -> impl Strategy<Value = Profile> {
    let nanos = (any::<u64>(), 0..=64u32).prop_map(|(n, shift)| n.checked_shr(shift).unwrap_or(0));
    let more = (vec(nanos.clone(), 6), vec(nanos.clone(), 0..2));
    let figures = (vec(nanos.clone(), 0..4), any::<bool>(), more).prop_map(
        |(nanos, detached, (sums, failed))| {
            let figures = calls(&nanos);
            let share = Share {
                thread: 0,
                calls: figures.calls,
                time: figures.time,
                self_time: figures.self_time,
            };
            Figures {
                detached,
                detached_time: figures.time.min(sums[0].into()),
                waiting: sums[1].into(),
                split: Split {
                    critical: sums[2].into(),
                    awaited: sums[3].into(),
                    own_latency: sums[4].into(),
                    own_waiting: sums[5].into(),
                    waiting_without_drop: sums[4].into(),
                },
                failed: calls(&failed).latency,
                cancelled: calls(&failed).latency,
                shares: vec![share],
                ..figures
            }
        },
    );
    let path = vec(select(names), 1..6).prop_map(|names| names.join("/"));
    let rows = vec((path, figures), 1..20);
    (nanos.clone(), rows, vec(vec(nanos, 7), 1..8)).prop_map(|(total, rows, calls)| {
        let thread = Thread {
            name: ThreadName::Others,
            count: 1,
            busy: total.into(),
        };
        let run = Run {
            total: total.into(),
            threads: vec![thread],
            overhead: Some(total),
            measured: Measured {
                split: true,
                ..Measured::default()
            },
            ..Run::default()
        };
        let mut tree = tree_of(rows);
        tree.kept.per_row = 1;
        tree.kept.slowest.push(any_calls(&calls));
        tree.kept.open.push(any_calls(&calls));
        tree.finish(run)
    })
}

/// A call of the first row, with one beneath it for each further list of `figures`.
fn any_calls(figures: &[Vec<u64>]) -> CallTree {
    let states = [CallState::Closed, CallState::Waiting, CallState::Running];
    let call = |figures: &Vec<u64>| CallNode {
        start: figures[0],
        end: figures[0].saturating_add(figures[1]),
        latency: figures[1],
        self_time: figures[2],
        critical: figures[3],
        count: figures[4],
        failures: figures[5],
        cancellations: figures[3],
        thread: Some(figures[6]),
        state: states[(figures[6] % 3) as usize],
        ..CallNode::default()
    };
    let mut calls: Vec<CallNode> = figures.iter().map(call).collect();
    calls[0].descendants = calls.len() - 1;
    CallTree {
        calls,
        inherited: Vec::new(),
    }
}

fn any_settings() -> impl Strategy<Value = String> {
    let items = "sort=time sort=self sort=calls sort=p99 sort=name sort=max sort=critical sort=errors sort=cancelled min=1ms min=50% depth=1 depth=2 \
                 rows=1 rows=3 rows=all focus=a percent=elapsed recursion=keep columns=latency \
                 columns=stddev+p0+p100+entries+cpu";
    vec(select(items.split(' ').collect::<Vec<_>>()), 0..4).prop_map(|items| items.join(","))
}

const PLAIN: &[&str] = &["a", "b", "c", "(d)"];
const AWKWARD: &[&str] = &[
    "a",
    "",
    "解析解析解析解析解析解析解析解析解析解析解析解析解析解析解析解析",
    "e\u{301}\u{301}",
    "\u{1b}[31m\n\t",
    "❤\u{fe0f}❤\u{fe0f}❤\u{fe0f}❤\u{fe0f}❤\u{fe0f}❤\u{fe0f}❤\u{fe0f}❤\u{fe0f}❤\u{fe0f}",
];

proptest! {
    #![proptest_config(crate::seeded::config(200))]

    #[test]
    fn the_budget_holds_and_self_still_adds_up(
        profile in any_profile(PLAIN),
        rows in 1..30usize,
        min in select(&["off", "1s", "10%"][..]),
    ) {
        let options = format!("rows={rows},min={min}").parse().unwrap();
        let mut left_out = LeftOut::default();
        let items = Selector::new(&options, View::Tree).tree(&profile, &mut left_out);
        prop_assert!(items.len() <= rows);
        prop_assert!(left_out.by_rows == 0 || items.len() + 1 >= rows);

        let shown = items.iter().filter(|item| matches!(item, Item::Row(_))).count();
        prop_assert_eq!(shown + left_out.by_rows + left_out.by_min, profile.rows().len());
        prop_assert_eq!(
            items.iter().map(|item| item.figures().self_time).sum::<u128>(),
            profile.rows().map(|row| row.figures().self_time).sum::<u128>()
        );
    }

    #[test]
    fn every_table_is_square_and_printable_at_any_width(
        profile in any_profile(AWKWARD),
        settings in any_settings(),
        cells in 1..150usize,
    ) {
        let report = show(&profile, &format!("{ALL_VIEWS},view=cforall,{settings},width={cells}"));
        let mut frame = 0;
        for line in report.lines() {
            prop_assert!(!line.trim_start_matches('\t').contains(char::is_control), "{line:?}");
            if line.starts_with("===") {
                frame = line.len();
            } else if line.ends_with(" |") {
                prop_assert_eq!(width(line), frame, "{}", report);
            }
        }
    }

    #[test]
    fn reports_fit_the_width(
        profile in any_profile(AWKWARD),
        settings in any_settings(),
        cells in 50..150usize,
    ) {
        let report = show(&profile, &format!("{ALL_VIEWS},{settings},width={cells}"));
        for line in report.lines().filter(|line| !line.starts_with('\t')) {
            prop_assert!(width(line) <= cells, "{line}");
        }
    }

    #[test]
    fn ascii_is_ascii(profile in any_profile(PLAIN), settings in any_settings(), cells in 1..99) {
        let report = show(&profile, &format!("{ALL_VIEWS},{settings},ascii,width={cells}"));
        prop_assert!(report.is_ascii(), "{report}");
    }
}

#[test]
fn a_name_wider_than_any_format_width_is_padded_around() {
    let rows = [("x".repeat(70_000), calls(&[1])), ("y".into(), calls(&[1]))];
    let profile = profile(Run::default(), rows);
    for view in ["tree", "cforall"] {
        let report = show(&profile, &format!("view={view}"));
        let line = report.lines().find(|line| line.starts_with('y')).unwrap();
        assert_eq!(line.find('|'), Some(70_001));
    }
}
