//! Outputs that a rename would fail on, or take from their owner. It takes root to set them up.

use std::process::Command;

use crate::{runs::before, workspace::Workspace};

/// `save` writes `out/run.json` as root, and `save_as_user` as user 1000.
const PRELUDE: &str = r#"
set -eu
chmod a+rx . && chmod a+r in.json && mkdir out && cp "$0" timetree
save() { "$@" ./timetree merge in.json -o out/run.json; }
save_as_user() { save setpriv --reuid 1000 --regid 1000 --clear-groups; }
"#;

/// What `script` prints, with mounts of its own. No temporary file may be left.
#[track_caller]
fn as_root(script: &str) -> String {
    let workspace = Workspace::new();
    workspace.save("in.json", &before());
    let script = format!("{PRELUDE}{script}\nfind . -name '*.tmp'");
    let output = Command::new("unshare")
        .args([
            "--mount",
            "sh",
            "-c",
            &script,
            env!("CARGO_BIN_EXE_timetree"),
        ])
        .current_dir(workspace.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs root"]
fn a_bind_mounted_file_is_saved() {
    for directory in ["", "mount --bind -o ro out out"] {
        let script = format!(
            "echo old > host.json; touch out/run.json; {directory}
             mount --bind host.json out/run.json
             save; cmp in.json host.json; echo saved"
        );
        assert_eq!(as_root(&script), "saved\n");
    }
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_leaves_the_old_file_whole() {
    for link in ["", "ln out/run.json out/link"] {
        let script = format!(
            r#"mount -t tmpfs -o size=4k none out; echo old > out/run.json; {link}
               sed -i "s/parse/$(printf %09000d 0)/" in.json
               save 2>&1 || cat out/run.json"#
        );
        assert_eq!(
            as_root(&script),
            "error: out/run.json: No space left on device (os error 28)\nold\n"
        );
    }
}

#[test]
#[ignore = "needs root"]
fn a_file_keeps_its_owner_whoever_saves_it() {
    for (directory_mode, save) in [
        (755, "save"),
        (777, "save_as_user"),
        (1777, "save_as_user"),
        (755, "save_as_user"),
    ] {
        let script = format!(
            "echo old > out/run.json; chown 7:8 out/run.json; chmod 666 out/run.json
             chmod {directory_mode} out; {save}
             cmp in.json out/run.json; stat -c '%u:%g %a' out/run.json"
        );
        assert_eq!(as_root(&script), "7:8 666\n");
    }
}

#[test]
#[ignore = "needs root"]
fn a_file_that_only_its_owner_may_write_is_not_taken_over() {
    let script = "echo old > out/run.json; chmod 644 out/run.json; chmod 777 out
                  save_as_user 2>&1 || cat out/run.json";
    assert_eq!(
        as_root(script),
        "error: out/run.json: Permission denied (os error 13)\nold\n"
    );
}
