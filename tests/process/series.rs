//! `{time}` in an output path, and the setting `keep`.

use std::fs;

use crate::{
    case::Case,
    child::{Launch, Traces},
    periodic::{await_saves, count_readings},
    program::*,
};

cases! {
    each_save_has_a_file_and_the_names_sort,
    keep_removes_only_the_oldest_of_our_own,
    a_directory_per_save_is_made_and_removed,
    keep_without_a_time_warns,
    #[cfg(feature = "cli")]
    the_slowest_calls_of_an_interval_are_its_own,
    a_missing_directory_warns_once,
}

const OF_AN_EARLIER_RUN: &str = "run-20200101T000000.000Z.json";

/// Three calls, with several saves after each but the last.
fn work_between_saves(setup: Setup) {
    let _installed = setup.install_from(builder().with_clock(count_readings));
    for _ in 0..2 {
        work();
        await_saves();
    }
    work();
}

fn run(launch: Launch, settings: &str, paths: &str) -> Traces {
    let launch = launch.env("TIMETREE", settings).env("TIMETREE_OUT", paths);
    launch.run().with_code(0)
}

fn each_save_has_a_file_and_the_names_sort() -> Case {
    Case::new(EXIT_AND_DROP, work_between_saves, |launch| {
        let traces = run(launch, "every=1ms", "run-{time}.json");
        let mut calls = Vec::new();
        for name in traces.files() {
            let shape = name.replace(|c: char| c.is_ascii_digit(), "0");
            assert_eq!(shape, "run-00000000T000000.000Z.json");
            calls.push(traces.saved_calls(&name, "work").unwrap());
        }
        calls.dedup();
        assert!(
            calls.is_sorted() && calls.ends_with(&[1, 2, 3]),
            "{calls:?}"
        );
        assert_eq!(traces.warnings().len(), 0);
    })
}

fn keep_removes_only_the_oldest_of_our_own() -> Case {
    let program = |setup| {
        fs::write(OF_AN_EARLIER_RUN, "precious").unwrap();
        work_between_saves(setup);
    };
    Case::new(EXIT_AND_DROP, program, |launch| {
        let traces = run(launch, "every=1ms,keep=2", "latest.json:run-{time}.json");
        let [latest, earlier, before_last, last] = &traces.files()[..] else {
            panic!("{:?}", traces.files());
        };
        assert_eq!(traces.text(earlier), "precious");
        assert!(traces.saved_calls(before_last, "work") >= Some(2));
        assert_eq!(traces.saved_calls(last, "work"), Some(3));
        assert_eq!(traces.text(last), traces.text(latest));
    })
}

fn a_directory_per_save_is_made_and_removed() -> Case {
    Case::new(ONCE, work_between_saves, |launch| {
        let traces = run(launch, "every=1ms,keep=1", "{time}/a.json:{time}/b.json");
        let [directory] = &traces.files()[..] else {
            panic!("{:?}", traces.files());
        };
        for name in ["a.json", "b.json"] {
            let path = format!("{directory}/{name}");
            assert_eq!(traces.saved_calls(&path, "work"), Some(3));
        }
        assert_eq!(traces.warnings().len(), 0);
    })
}

fn keep_without_a_time_warns() -> Case {
    Case::new(ONCE, work_and_return, |launch| {
        let traces = run(launch, "keep=1", "run.json");
        traces.assert_one_warning(&["`keep`", "{time}"]);
        assert_eq!(traces.files(), ["run.json"]);
    })
}

fn a_missing_directory_warns_once() -> Case {
    Case::new(ONCE, work_between_saves, |launch| {
        let traces = run(launch, "every=1ms", "missing/{time}.json");
        traces.assert_one_warning(&["cannot save missing/{time}.json"]);
        assert_eq!(traces.files().len(), 0);
    })
}

/// Ten slow calls, a save, one fast call, and more saves.
#[cfg(feature = "cli")]
fn the_slowest_calls_of_an_interval_are_its_own() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        let request = |id: u64| tracing::info_span!("work", id).in_scope(|| pass_millis(id));
        (900..910).for_each(request);
        stop_at("slow");
        request(7);
        stop_at("fast");
    };
    Case::new(GLOBAL, program, |launch| {
        let launch = launch.env("TIMETREE", "every=20ms,capture=id");
        let mut child = launch.env("TIMETREE_OUT", "{time}.json").start();
        let [earlier, later] = [10, 11].map(|calls| {
            let has_calls = |name: &String| {
                !name.starts_with('.') && child.traces.saved_calls(name, "work") == Some(calls)
            };
            let first = crate::child::poll(|| child.traces.files().into_iter().find(has_calls));
            child.resume();
            first.unwrap()
        });
        let traces = child.wait().with_code(0);
        let shown = std::process::Command::new(env!("CARGO_BIN_EXE_timetree"))
            .current_dir(traces.path(""))
            .args(["show", &later, "--since", &earlier, "--view", "slowest"])
            .output();
        let shown = String::from_utf8(shown.unwrap().stdout).unwrap();
        assert!(shown.contains("id=7") && !shown.contains("id=9"), "{shown}");
    })
}
