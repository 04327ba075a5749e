use insta::assert_snapshot;

use super::*;
use crate::profile::{Limits, Measured, Process, Share, Thread, ThreadName, Usage};

fn run_of(millis: u64) -> Run {
    Run {
        total: (millis * MS).into(),
        ..Run::default()
    }
}

fn with_self(self_time: u64, figures: Figures) -> Figures {
    Figures {
        self_time: self_time.into(),
        ..figures
    }
}

#[test]
fn overhead_marks_the_rows_that_it_inflates_and_is_not_subtracted() {
    let detached = Figures {
        detached: true,
        detached_time: 49_500,
        ..calls(&[500; 99])
    };
    let rows = [
        ("at_a_tenth", calls(&[1_000])),
        ("past_a_tenth", calls(&[999])),
        ("busy_parent", with_self(500, calls(&[50_000]))),
        ("busy_parent/tiny", calls(&[500; 99])),
        ("spawner", calls(&[50_000])),
        ("spawner/task", detached),
        ("(recorded)", calls(&[1])),
    ];
    let run = Run {
        overhead: Some(100),
        ..run_of(1)
    };
    let settings = "view=tree,view=flat,columns=time+calls";
    assert_snapshot!("overhead", show(&profile(run, rows.clone()), settings));
    assert!(!show(&profile(run_of(1), rows), settings).contains('!'));
}

#[test]
fn overhead_is_nothing_to_a_span_that_awaits() {
    let awaiting = |waiting| Figures {
        waiting,
        ..calls(&[500])
    };
    let run = Run {
        overhead: Some(100),
        ..run_of(1)
    };
    let rows = [("briefly", awaiting(499)), ("long", awaiting(500))];
    let report = show(&profile(run, rows), "columns=time");
    assert!(
        report.contains("briefly !") && !report.contains("long !"),
        "{report}"
    );
}

fn measured_profile() -> Profile {
    let usage = |cpu, system, allocations, allocated_bytes, net_bytes| Usage {
        cpu: cpu * MS,
        system: system * MS,
        allocations,
        allocated_bytes,
        net_bytes,
    };
    let parent = Figures {
        usage: usage(60, 10, 3, 5_120, 1_024),
        self_usage: usage(20, 0, 2, 4_096, 2_048),
        peak_bytes: 4_096,
        ..with_self(50 * MS, calls(&[100 * MS]))
    };
    let child = Figures {
        usage: usage(40, 10, 1, 1_024, -1_024),
        self_usage: usage(40, 10, 1, 1_024, -1_024),
        peak_bytes: 1_024,
        ..calls(&[50 * MS])
    };
    let run = Run {
        measured: Measured {
            cpu: true,
            user_and_system: true,
            memory: true,
            ..Measured::default()
        },
        process: Process {
            cpu: Some(65 * MS),
            peak_rss_bytes: Some(3 << 20),
            ..Process::default()
        },
        ..run_of(100)
    };
    let rows = [
        ("build", parent),
        ("build/link", child),
        ("(gpu)", calls(&[MS])),
    ];
    profile(run, rows)
}

#[test]
fn cpu_and_memory_appear_where_measured_and_not_zero() {
    assert_snapshot!("usage", show(&measured_profile(), "view=tree,view=groups"));
}

#[test]
fn own_cpu_and_memory_can_be_chosen() {
    let settings = "columns=self_cpu+self_allocs+self_bytes";
    assert_snapshot!("own_usage", show(&measured_profile(), settings));
}

#[test]
fn every_limit_is_named_once_per_report() {
    let limits_hit = Limits {
        rows: Some(10),
        recursive_rows: Some(10),
        depth: true,
        overflow_names: true,
        labels: ["parse".to_owned()].into(),
    };
    let run = Run {
        limits_hit,
        stray_entries: 2,
        ..run_of(1)
    };
    let profile = profile(run, [("a", calls(&[MS]))]);
    assert_snapshot!(
        "limits",
        show(&profile, "view=categories,view=flat,columns=self")
    );
}

#[test]
fn cpu_time_tells_whether_the_busiest_thread_only_waited() {
    let busiest = |cpu| {
        let on = |thread, time: u64, cpu| Figures {
            self_usage: Usage {
                cpu,
                ..Usage::default()
            },
            shares: vec![Share {
                thread,
                calls: 1,
                time: time.into(),
                self_time: time.into(),
            }],
            ..calls(&[time])
        };
        let thread = |(number, busy): (u64, u64)| Thread {
            name: ThreadName::One { number, name: None },
            count: 1,
            busy: (busy * MS).into(),
        };
        let mut run = run_of(100);
        run.threads = [(1, 100), (2, 20), (3, 10)].map(thread).into();
        run.measured.cpu = true;
        let rows = [
            ("serve", on(0, 100 * MS, cpu)),
            ("a", on(1, 20 * MS, 20 * MS)),
            ("b", on(2, 10 * MS, 10 * MS)),
        ];
        let report = show(&profile(run, rows), "view=threads");
        report.split_once("Busiest ").unwrap().1[..9].to_owned()
    };
    assert_eq!(busiest(90 * MS), "thread #1");
    assert_eq!(busiest(MS), "thread #2");
}

#[test]
fn a_profile_without_threads_says_so() {
    assert_eq!(
        show(&measured_profile(), "view=threads"),
        "No threads to show: a merged profile keeps no figures per thread\n"
    );
}
