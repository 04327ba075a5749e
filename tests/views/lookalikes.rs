//! Siblings that differ only where a narrow terminal would cut them.

use super::*;

/// Three rows under one parent, and three threads, whose names differ only in their middle.
fn routes() -> Profile {
    profile_of("", |stage| {
        for (time, word) in (1..).zip(WORDS) {
            let name = long_name(word);
            stage.on_thread(&name, || {
                nest(stage, info_span!("serve"), time, || {
                    stage.handle.record(&name, common::ms(time));
                });
            });
        }
    })
}

const WORDS: [&str; 3] = ["users", "teams", "items"];

fn long_name(word: &str) -> String {
    let padding = "/a/rather/long/part/that/all/of/them/share".repeat(2);
    format!("GET {padding}/{word}{padding}")
}

#[test]
fn every_view_shows_the_word_that_differs() {
    let profile = routes();
    for view in VIEWS.into_iter().filter(|&view| view != "threads") {
        for medium in ["width=80", "width=80,ascii", "width=50"] {
            let report = show(&profile, &format!("view={view},{medium}"));
            for word in WORDS {
                assert!(report.contains(word), "no {word} in:\n{report}");
            }
        }
    }
}

#[test]
fn so_do_the_names_of_threads() {
    let lines = body(&routes(), "view=threads,width=80,depth=1");
    let threads: Vec<&String> = lines
        .iter()
        .filter(|line| line.starts_with("GET"))
        .collect();
    assert_eq!(threads.len(), 3);
    for (number, line) in (1..).zip(threads) {
        assert!(line.contains(&format!(" #{number}|")), "{line}");
    }
}

#[test]
fn a_mark_does_not_pass_for_a_difference() {
    let profile = profile_of("field=route", |stage| {
        let parent = info_span!("serve");
        let get = |word| info_span!(parent: &parent, "get", route = %long_name(word));
        parent.in_scope(|| stage.spend(&get("users"), 1));
        stage.spend(&get("teams"), 1);
    });
    assert_eq!(
        body(&profile, "width=40,columns=time")[1..],
        [
            "  get{route…users…em/share}|1.000 ms",
            "  get{rout…teams…m/share} &|1.000 ms"
        ]
    );
}

#[test]
fn so_do_footnotes() {
    let stage = Stage::new(common::Front::Subscriber, "field=route");
    let profile = stage.run(|| {
        let _open =
            WORDS.map(|word| info_span!(parent: None, "get", route = %long_name(word)).entered());
        stage.pass(1);
        stage.snapshot()
    });
    let notes = footnotes(&profile, "width=80,columns=calls");
    for (note, word) in notes.iter().zip(WORDS) {
        assert!(note.starts_with("* get{") && note.contains(word), "{note}");
    }
    assert_eq!(notes.len(), 3);
}

#[test]
fn so_do_the_titles_of_groups() {
    let profile = profile_of("", |stage| {
        stage.spend(
            &info_span!(target: "a_long_name_of_a_crate::users::a_long_name_of_a_module", "a"),
            2,
        );
        stage.spend(
            &info_span!(target: "a_long_name_of_a_crate::teams::a_long_name_of_a_module", "b"),
            1,
        );
    });
    let report = show(&profile, "view=groups,width=36");
    assert!(
        report.contains("...users...") && report.contains("...teams..."),
        "{report}"
    );
}
