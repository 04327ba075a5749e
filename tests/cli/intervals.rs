//! `--since`.

use tracing::info_span;
use tracing_timetree::Profile;

use crate::{
    common::{ms, profile_of},
    runs::before,
    workspace::{Ending, Workspace, assert_has},
};

// request:  |-- 900 --|  1.json  |- 10 -|- 30 -|  2.json  reset  |- 5 -|  3.json
fn saves() -> Workspace {
    let workspace = Workspace::new();
    let last = profile_of("", |stage| {
        stage.spend(&info_span!("request"), 900);
        workspace.save("1.json", &stage.snapshot());
        stage.spend(&info_span!("request"), 10);
        stage.spend(&info_span!("request"), 30);
        workspace.save("2.json", &stage.snapshot());
        stage.handle.reset();
        stage.spend(&info_span!("request"), 5);
    });
    workspace.save("3.json", &last);
    workspace
}

#[test]
fn show_export_and_check_take_the_interval() {
    let workspace = saves();
    let exported = workspace.run("export 2.json --since 1.json --format json");
    let interval = Profile::read(exported.printed(0).as_bytes()).unwrap();
    let request = interval.get(&["request"]).unwrap();
    assert_eq!((request.calls(), request.time()), (2, ms(40)));
    assert_eq!(interval.total(), ms(40));

    let shown = workspace.run("show 2.json --since 1.json").printed(0);
    assert_eq!(shown, interval.to_string());

    let check = "check 2.json -b request:max<31ms --strict";
    workspace.run(check).printed(1);
    workspace.run(&format!("{check} --since 1.json")).printed(0);
}

#[test]
fn files_that_make_no_interval_are_refused() {
    let workspace = saves();
    workspace.save("other.json", &before());
    (workspace.run("export 2.json --since 1.json -o part.json")).printed(0);
    (workspace.run("merge 2.json other.json -o sum.json")).printed(0);
    let cases = [
        (
            "1.json --since 2.json",
            "1.json and 2.json are in the wrong",
        ),
        ("2.json --since 3.json", "wrong order"),
        ("2.json --since other.json", "are not of one recording"),
        ("sum.json --since 1.json", "not of one recording"),
        ("part.json --since 1.json", "one is an interval already"),
        ("2.json 3.json --since 1.json", "two saves"),
        ("2.json --since missing.json", "missing.json: "),
        ("- --since -", "only once"),
    ];
    for (files, cause) in cases {
        for command in ["show", "export --format csv", "check -b request:calls>0"] {
            let message = workspace.run(&format!("{command} {files}")).refusal();
            assert_has(&message, cause);
        }
    }
}

#[test]
fn an_interval_has_its_own_slowest_calls() {
    let workspace = Workspace::new();
    profile_of("capture=id", |stage| {
        for (name, ids) in [("1.json", 900..910), ("2.json", 1..10)] {
            ids.for_each(|id| stage.spend(&info_span!("request", id), id));
            workspace.save(name, &stage.snapshot());
        }
    });
    let slowest = |words| workspace.run(words).printed(0);
    let interval = slowest("show 2.json --since 1.json --view slowest");
    assert_eq!(interval.matches("id=").count(), 5);
    (5..10).for_each(|id| assert_has(&interval, &format!("id={id}")));
    assert!(!interval.contains("id=90"), "{interval}");
    assert_has(&slowest("show 2.json --view slowest"), "id=909");
}

#[test]
fn of_the_saves_between_two_resets_only_the_last_counts() {
    let workspace = saves();
    for command in ["merge -o -", "export --format json"] {
        for files in [".", "3.json 2.json 2.json 1.json", "1.json - 3.json"] {
            let mut command = workspace.command(&format!("{command} {files}"));
            let (sum, note) = command
                .write_stdin(workspace.read("2.json"))
                .assert()
                .warned(0);
            let sum = Profile::read(sum.as_bytes()).unwrap();
            let request = sum.get(&["request"]).unwrap();
            assert_eq!((request.calls(), request.time()), (4, ms(945)));
            assert_has(&note, "takes the last");
            assert_eq!(note.lines().count(), 1);
        }
    }
    workspace.run("check . -b request:calls=4").warned(0);
    let (report, _) = workspace.run("show 1.json 2.json").warned(0);
    assert_eq!(report, workspace.run("show 2.json").printed(0));
}

#[test]
fn what_may_mislead_gets_a_warning() {
    let workspace = saves();
    let cases = [
        (
            "3.json --since 1.json",
            "was reset after 1.json",
            "5.000 ms",
        ),
        ("2.json --since 2.json", "no span ran", ""),
    ];
    for (files, warning, figure) in cases {
        let (report, warnings) = workspace.run(&format!("show {files}")).warned(0);
        assert_has(&warnings, warning);
        assert_has(&report, figure);
    }
}
