//! Every subcommand, flag and exit code, and the JSON of `diff`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use tracing_timetree::Profile;

use crate::{Run, ms, settings::DISPLAY, silent};

const METRICS: [&str; 10] = [
    "time", "self", "waiting", "calls", "entries", "mean", "min", "max", "p50", "p99.9",
];

/// With `old.json`, and `new.json` whose `parse` is twice as slow, which is on standard input too.
pub struct Shell(pub TempDir);

impl Shell {
    pub fn new() -> Self {
        let directory = TempDir::new().unwrap();
        for (name, millis) in [("old.json", 20), ("new.json", 40)] {
            let profile = Run::new(silent()).compile(millis);
            profile.save(directory.path().join(name)).unwrap();
        }
        Self(directory)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Returns what it printed.
    #[track_caller]
    pub fn exits(&self, code: i32, words: &str) -> Vec<u8> {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_timetree"));
        command.current_dir(&self.0).args(words.split(' '));
        let ended = command.write_stdin(self.read("new.json")).assert();
        let ended = ended.append_context("words", words.to_owned()).code(code);
        ended.get_output().stdout.clone()
    }

    #[track_caller]
    pub fn prints(&self, words: &str) {
        assert!(!self.exits(0, words).is_empty(), "{words}");
    }
}

#[test]
fn help_and_completions() {
    let shell = Shell::new();
    for words in [
        "-h",
        "--help",
        "help",
        "help show",
        "diff -h",
        "-V",
        "--version",
    ] {
        shell.prints(words);
    }
    for name in ["bash", "elvish", "fish", "powershell", "zsh"] {
        shell.prints(&format!("completions {name}"));
    }
}

#[test]
fn show() {
    let shell = Shell::new();
    for (key, values) in DISPLAY {
        for value in values.split(' ') {
            shell.prints(&format!("show old.json --{key} {value}"));
        }
    }
    shell.prints("show old.json - . --ascii --view tree --view flat --columns time,calls");
    assert_eq!(shell.exits(0, "show old.json --quiet"), b"");
}

#[test]
fn merge_and_export() {
    let shell = Shell::new();
    let total = |json: Vec<u8>| {
        Profile::read(&json[..])
            .unwrap()
            .get(&["compile"])
            .unwrap()
            .time()
    };
    assert_eq!(total(shell.exits(0, "merge . -o -")), ms(140));
    shell.exits(0, "merge old.json - --output all.json");
    assert_eq!(total(shell.read("all.json")), ms(140));
    for (format, extension) in [
        ("json", "json"),
        ("folded", "folded"),
        ("pprof", "pb.gz"),
        ("csv", "csv"),
        ("openmetrics", "prom"),
        ("html", "html"),
    ] {
        shell.exits(0, &format!("export old.json -o r.{extension}"));
        for words in [
            "export old.json",
            "export old.json --output -",
            "merge old.json -o -",
        ] {
            let printed = shell.exits(0, &format!("{words} --format {format}"));
            assert!(
                printed == shell.read(&format!("r.{extension}")),
                "{words} {format}"
            );
        }
    }
    assert_eq!(
        shell.read("r.folded"),
        b"compile 10000000\ncompile;parse 40000000\n"
    );
}

#[test]
fn diff() {
    let shell = Shell::new();
    for metric in METRICS {
        shell.prints(&format!("diff old.json - --metric {metric}"));
    }
    for flags in [
        "--format text --rows 1 --color always --ascii --width 80",
        "--format markdown --rows all --color never",
        "--color auto --fail-over 200%",
    ] {
        shell.prints(&format!("diff old.json new.json {flags}"));
    }

    let printed = shell.exits(1, "diff old.json new.json --fail-over 10% --format json");
    let printed: Value = serde_json::from_slice(&printed).unwrap();
    for (pointer, expected) in [
        ("/format", json!("timetree-diff")),
        ("/version", json!(1)),
        ("/metric", json!("time")),
        ("/old_runs", json!(1)),
        ("/new_runs", json!(1)),
        ("/noise_judged", json!(false)),
        ("/runs_needed", json!(5)),
        ("/fail_over_percent", json!(10.0)),
        ("/failed", json!(true)),
        ("/total/old", json!(50_000_000)),
        ("/time_in_spans/new", json!(90_000_000)),
        ("/rows/1/path", json!(["compile", "parse"])),
        ("/rows/1/target", json!("app::syntax")),
        ("/rows/1/status", json!("both")),
        ("/rows/1/regression", json!(true)),
        ("/rows/1/change_percent", json!(100.0)),
        ("/rows/1/p_value", json!(null)),
        ("/rows/1/significant", json!(null)),
        ("/rows/1/self/new", json!(80_000_000)),
        ("/largest_self_changes", json!([1])),
    ] {
        assert_eq!(printed.pointer(pointer), Some(&expected), "{pointer}");
    }
}

#[test]
fn check() {
    let shell = Shell::new();
    for metric in METRICS {
        let limit = if matches!(metric, "calls" | "entries") {
            "3"
        } else {
            "1s"
        };
        shell.exits(
            0,
            &format!("check old.json --budget compile/parse:{metric}<{limit}"),
        );
    }
    for (sign, code) in [("<", 1), ("<=", 0), (">", 1), (">=", 0), ("=", 0)] {
        let budgets = format!(r#"-b compile:calls>0 -b compile/"parse":time{sign}40ms"#);
        shell.exits(code, &format!("check old.json {budgets}"));
    }
}

#[test]
fn bad_usage_input_or_output() {
    let shell = Shell::new();
    fs::write(shell.0.path().join("cut.json"), "{").unwrap();
    for words in [
        "nonsense",
        "show",
        "show old.json --sort size",
        "show missing.json",
        "diff old.json cut.json",
        "merge old.json -o missing/all.json",
        "export old.json -o r.txt",
        "check old.json -b compile/lex:time<1s",
    ] {
        assert_eq!(shell.exits(2, words), b"", "{words}");
    }
}
