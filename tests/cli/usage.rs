//! Help, completions and the ends of pipes.

use std::io;

use assert_cmd::assert::OutputAssertExt;

use crate::{
    runs::{after, before},
    workspace::{Ending, Workspace, assert_has},
};

#[test]
fn every_command_has_help_with_examples() {
    let workspace = Workspace::new();
    for command in [
        "show",
        "watch",
        "merge",
        "export",
        "diff",
        "check",
        "trend",
        "completions",
    ] {
        let help = workspace.run(&format!("{command} --help")).printed(0);
        let (_, examples) = help.split_once("Examples:").unwrap();
        assert_has(examples, &format!("timetree {command} "));
    }
    assert_has(&workspace.run("").refusal(), "Exit codes");
    assert_has(&workspace.run("shw").refusal(), "'show'");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Workspace::new().run(&format!("completions {shell}"));
        assert_has(&script.printed(0), "fail-over");
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_verdict() {
    let workspace = Workspace::with_pair(&before(), &after());
    let cases = [
        ("--help", 0),
        ("completions bash", 0),
        ("show old.json", 0),
        ("trend .", 0),
        ("merge old.json -o -", 0),
        ("export old.json -o - --format csv", 0),
        ("export old.json -o - --format html", 0),
        ("diff old.json new.json --format json", 0),
        ("diff old.json new.json --fail-over 10%", 1),
        ("check old.json --budget compile:time<1ms", 1),
    ];
    for (words, code) in cases {
        let (_, closed) = io::pipe().unwrap();
        let mut process = workspace.process(words);
        process.stdout(closed).assert().code(code).stderr("");
    }
    let (_, closed) = io::pipe().unwrap();
    let mut process = workspace.process("show missing.json");
    process.stderr(closed).assert().code(2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let workspace = Workspace::with_pair(&before(), &after());
    let full = std::fs::File::options().write(true).open("/dev/full");
    let mut process = workspace.process("merge old.json -o -");
    let message = process.stdout(full.unwrap()).assert().refusal();
    assert_has(&message, "error: standard output: ");
}
