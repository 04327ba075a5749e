//! Whatever has nothing to show says why, and what to change.

use tracing::info_span;

use crate::{
    common::profile_of,
    runs::{before, steps},
    workspace::{Ending, Workspace, assert_has},
};

const REMEDY: &str = "check that the program has spans, and that no filter hides their level";

fn with_an_empty_profile() -> Workspace {
    let workspace = Workspace::new();
    workspace.save("none.json", &profile_of("", |_| {}));
    workspace.save("some.json", &before());
    workspace
}

#[test]
fn an_empty_profile_is_explained_in_one_line() {
    let workspace = with_an_empty_profile();
    let line = format!("warning: none.json: no span was recorded; {REMEDY}\n");
    assert_eq!(
        workspace.run("show none.json").warned(0),
        (String::new(), line.clone())
    );
    for words in [
        "export none.json -o out.html",
        "export none.json --format perfetto",
        "merge none.json -o out.json",
        "diff none.json some.json",
        "diff some.json none.json",
    ] {
        workspace.run(words).code(0).stderr(line.clone());
    }
    for words in [
        "show none.json none.json",
        "check none.json -b compile:calls>0",
        "trend none.json",
        "diff some.json none.json --fail-over 1%",
    ] {
        let stderr = workspace.run(words).get_output().stderr.clone();
        assert_has(&String::from_utf8(stderr).unwrap(), REMEDY);
    }
    assert_has(
        &workspace.run("show none.json some.json").printed(0),
        "compile",
    );
}

#[test]
fn a_profile_that_a_reset_emptied_blames_no_filter() {
    let workspace = Workspace::new();
    let reset = profile_of("", |stage| {
        stage.spend(&info_span!("request"), 5);
        stage.handle.reset();
    });
    workspace.save("reset.json", &reset);
    let (_, warning) = workspace.run("show reset.json").warned(0);
    assert_has(&warning, "reset.json: no span ran after the reset");
}

#[test]
fn a_focus_that_one_side_lacks_is_named() {
    let workspace = Workspace::with_pair(&before(), &steps([("link", 1.0)]));
    let (_, warning) = workspace
        .run("diff old.json new.json --focus link")
        .warned(0);
    assert_eq!(
        warning,
        "warning: old.json: no span in focus was recorded; leave out --focus to compare all rows\n"
    );
}

#[test]
fn a_format_or_metric_that_the_rows_have_nothing_for_is_named() {
    let workspace = Workspace::new();
    let instant = profile_of("slowest=0", |stage| stage.spend(&info_span!("request"), 0));
    workspace.save("run.json", &instant);
    for (words, cause) in [
        (
            "export run.json -o run.pftrace",
            "no calls were kept; record without slowest=0",
        ),
        ("export run.json --format folded", "no row has Self time"),
        (
            "trend run.json --metric critical",
            "no row has a `critical` in any file",
        ),
    ] {
        assert_has(&workspace.run(words).warned(0).1, cause);
    }
}
