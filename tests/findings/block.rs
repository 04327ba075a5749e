//! The block at the end of the report.

use tracing::{Instrument, info_span};
use tracing_timetree::{FindingKind, Profile};

use crate::{common::profile_of, profile_of_async, sentences, wait_in};

/// The lines under the heading, if the report has it.
fn block(profile: &Profile, settings: &str) -> Option<Vec<String>> {
    let report = profile.display(&settings.parse().unwrap()).to_string();
    let (_, block) = report.split_once("\n\nWhere to look\n")?;
    Some(block.lines().map(str::to_owned).collect())
}

/// One file of twenty is slow.
fn build(slow_path: &str) -> Profile {
    profile_of("capture=path", |stage| {
        for file in 0..20 {
            let path = if file == 7 { slow_path } else { "fast" };
            let _file = info_span!("file", path).entered();
            let micros = if file == 7 { 200_000 } else { 500 };
            let _lex = info_span!("lex").entered();
            stage
                .clock
                .advance(std::time::Duration::from_micros(micros));
        }
    })
}

#[test]
fn it_comes_with_the_tree() {
    let profile = build("a.ml");
    for settings in ["", "findings=on", "view=tree,view=flat", "focus=file"] {
        assert_eq!(block(&profile, settings), Some(sentences(&profile)));
    }
    for settings in [
        "findings=off",
        "view=flat",
        "view=cforall",
        "view=tree,view=cforall",
        "focus=other",
    ] {
        assert_eq!(block(&profile, settings), None, "{settings}");
    }
}

#[test]
fn a_program_with_nothing_to_say_has_no_heading() {
    let profile = profile_of("", |stage| stage.spend(&info_span!("work"), 500));
    assert!(!profile.to_string().contains("Where to look"));
}

#[test]
fn it_wraps_and_keeps_to_ascii() {
    assert_eq!(
        block(&build("a.ml"), "width=50,ascii").unwrap(),
        [
            "The slowest file (200.0 ms, path=a.ml) spent",
            "  200.0 ms in lex, usually 500.0 us. See",
            "  view=slowest."
        ]
    );
}

#[test]
fn a_value_stays_text_and_fits() {
    let profile = build(&format!("\x1b[2J\n{}", "x".repeat(150)));
    assert!(sentences(&profile)[0].contains(r"path=\u{1b}[2J\nxxx"));
    for width in [30, 50, 80] {
        for line in block(&profile, &format!("width={width},ascii")).unwrap() {
            assert!(line.len() <= width, "{line}");
            assert!(
                line.bytes().all(|byte| matches!(byte, b' '..=b'~')),
                "{line}"
            );
        }
    }
}

#[test]
fn many_routes_leave_room_for_other_kinds() {
    let profile = profile_of_async("field=route", async |cpu| {
        for (route, id) in (1..=8).flat_map(|route| (0..20).map(move |id| (route, id))) {
            let handle = async {
                let work = if id == 7 { 100 + route } else { 0 };
                info_span!("encode", route).in_scope(|| cpu.work(work));
                wait_in(info_span!("query", route), 10 + route).await;
            };
            handle.instrument(info_span!("request", route)).await;
        }
    });
    let findings = profile.findings();
    let count = |kind| findings.iter().filter(|found| found.kind() == kind).count();
    use FindingKind::{LongPoll, Outlier, TypicalCost};
    assert_eq!([TypicalCost, LongPoll, Outlier].map(count), [0, 3, 3]);
    assert!(sentences(&profile)[0].starts_with("encode{route=8} in request{route=8} held"));
}

#[cfg(feature = "json")]
#[test]
fn a_saved_profile_has_the_same_findings() {
    let (profile, mut file) = (build("a.ml"), Vec::new());
    (profile.write(tracing_timetree::Format::Json, &mut file)).unwrap();
    assert_eq!(sentences(&profile).len(), 1);
    assert_eq!(
        sentences(&Profile::read(&file[..]).unwrap()),
        sentences(&profile)
    );
}

#[cfg(feature = "json")]
#[test]
fn merging_in_a_file_without_the_split_ends_the_findings_that_need_it() {
    let old = Profile::read(&include_bytes!("../fixtures/v1.json")[..]).unwrap();
    let new = build("a.ml");
    assert_eq!(sentences(&new.merge(&new).unwrap()).len(), 1);
    let merged = new.merge(&old).unwrap();
    assert_eq!(
        sentences(&merged),
        ["codegen has 36% of all Self, in 8 calls."]
    );
}
