use std::fs;

use serde_json::{Value, json};

use crate::{
    runs::{after, before, steps},
    workspace::{Ending, Workspace, assert_has},
};

const COMMANDS: [&str; 9] = [
    "show old.json bad.json",
    "merge old.json bad.json -o kept.json",
    "show old.json --since bad.json",
    "trend old.json bad.json",
    "watch bad.json",
    "export bad.json -o fresh.csv",
    "diff old.json bad.json",
    "diff bad.json old.json --fail-over 10%",
    "check bad.json --budget compile:time<1h",
];

fn edited(workspace: &Workspace, pointer: &str, value: Value) -> Vec<u8> {
    let mut profile: Value = serde_json::from_slice(&workspace.read("old.json")).unwrap();
    *profile.pointer_mut(pointer).unwrap() = value;
    profile.to_string().into_bytes()
}

#[test]
fn a_bad_file_gets_one_message_and_touches_no_output() {
    let workspace = Workspace::with_pair(&before(), &after());
    let good = workspace.read("old.json");
    let edit = |pointer, value| edited(&workspace, pointer, value);
    let cases = [
        (Vec::new(), "empty"),
        (good[..good.len() / 2].to_vec(), "truncated"),
        (br#"{"name": "left-pad"}"#.to_vec(), "not a"),
        (b"\x1f\x8b\x08\x00\xff\x1b[2J".to_vec(), "not a"),
        (edit("/version", json!(2)), "version"),
        (edit("/rows/1/parent", json!(99)), "parent"),
        (edit("/rows/1/parent", json!(1)), "parent"),
        (
            edit("/rows/1/latency/finished/count", json!(7)),
            "histogram",
        ),
    ];
    workspace.write("kept.json", "precious");
    for (contents, cause) in cases {
        workspace.write("bad.json", contents);
        for command in COMMANDS {
            let message = workspace.run(command).refusal();
            assert!(message.starts_with("error: bad.json: "), "{message}");
            assert_has(&message, cause);
            assert_eq!(message.matches(char::is_control).count(), 1, "{message}");
        }
    }
    assert_eq!(workspace.read("kept.json"), b"precious");
    assert_eq!(fs::read_dir(workspace.path("")).unwrap().count(), 4);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_over_the_limit_is_refused_unread() {
    use assert_cmd::assert::OutputAssertExt;

    let workspace = Workspace::new();
    let sparse = fs::File::create(workspace.path("huge.json")).unwrap();
    sparse.set_len(600_000_000).unwrap();
    // To read even the 512 MB that are allowed, it would need more memory than this.
    let limited = "ulimit -v 262144 && exec \"$0\" show huge.json";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", limited, env!("CARGO_BIN_EXE_timetree")]);
    assert_eq!(
        shell.current_dir(workspace.path("")).assert().refusal(),
        "error: huge.json: the file is over the limit of 512 MB\n"
    );
}

#[test]
fn sums_that_would_overflow_name_the_file_that_tipped_them() {
    let workspace = Workspace::with_pair(&steps([("job", 1.0)]), &after());
    let total = json!(format!("5{}", "0".repeat(27)));
    for name in ["a.json", "b.json"] {
        workspace.write(name, edited(&workspace, "/total_ns", total.clone()));
    }
    assert_eq!(
        workspace.run("merge a.json b.json -o out.json").refusal(),
        "error: b.json: with the files before it, the merged profile would have sums that overflow\n"
    );
    assert!(!workspace.path("out.json").exists());
}

#[test]
fn a_profile_that_was_saved_again_reads_the_same() {
    let workspace = Workspace::with_pair(&before(), &after());
    let mut profile: Value = serde_json::from_slice(&workspace.read("old.json")).unwrap();
    profile["comment"] = json!({"from": ["a later version"]});
    let pretty = format!("\u{feff}{profile:#}\n").replace('\n', "\r\n");
    let utf16 = pretty.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [pretty.into_bytes(), utf16] {
        let shown = workspace.command("show -").write_stdin(contents).assert();
        assert_eq!(shown.printed(0), before().to_string());
    }
}

#[test]
fn a_wrong_argument_is_named() {
    let workspace = Workspace::with_pair(&before(), &after());
    workspace.save_runs("empty", []);
    workspace.save("run.csv", &before());
    let cases = [
        ("show missing.json", "error: missing.json: "),
        ("show run.csv", "only a profile saved as .json"),
        ("show -", "error: standard input: "),
        ("show - -", "only once"),
        ("old.json", "timetree show old.json"),
        ("diff old.json old.json new.json", "name their directories"),
        ("diff old.json new.json --width 0", "above zero"),
        ("diff - -", "only once"),
        ("diff empty new.json", "empty: this directory has no .json"),
        ("diff old.json new.json --fail-over 0.1", "such as 10%"),
        ("diff old.json new.json --metric speed", "time, self"),
        ("check old.json --budget compile:p99", "single quotes"),
    ];
    for (words, cause) in cases {
        assert_has(&workspace.run(words).refusal(), cause);
    }
}
