//! Standard streams that another process has made non-blocking.

use std::{
    io::{Read, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::{Child, Stdio},
    thread,
    time::Duration,
};

use crate::{
    runs::{after, before},
    workspace::{Ending, Workspace},
};

/// Our end, and a non-blocking end for the command.
fn connection() -> (UnixStream, UnixStream) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    (ours, theirs)
}

/// Gives a command that would give up the time to do so. One that waits passes however long it takes.
fn linger(child: &mut Child) {
    for _ in 0..20 {
        if child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(10));
        }
    }
}

#[test]
fn all_output_reaches_a_stream_that_is_full() {
    let workspace = Workspace::with_pair(&before(), &after());
    let cases = [
        "--help",
        "completions bash",
        "show old.json",
        "merge old.json -o -",
        "export old.json --format html",
        "diff old.json new.json --fail-over 10%",
        "check old.json --budget compile:time<1ms",
        "show missing.json",
        "show --no-such-flag",
    ];
    for words in cases {
        let usual = workspace.process(words).output().unwrap();
        let expected = [usual.stdout, usual.stderr].concat();
        assert!(!expected.is_empty(), "{words}");

        let (mut ours, mut theirs) = connection();
        let mut filled = 0;
        while let Ok(written) = theirs.write(&[0; 4096]) {
            filled += written;
        }
        let mut child = (workspace.process(words))
            .stdout(OwnedFd::from(theirs.try_clone().unwrap()))
            .stderr(OwnedFd::from(theirs))
            .spawn()
            .unwrap();
        linger(&mut child);
        let mut arrived = Vec::new();
        ours.read_to_end(&mut arrived).unwrap();
        assert_eq!(child.wait().unwrap(), usual.status, "{words}");
        assert!(arrived[filled..] == expected, "{words}");
    }
}

#[test]
fn input_that_comes_late_is_waited_for() {
    let workspace = Workspace::with_pair(&before(), &after());
    let (mut ours, theirs) = connection();
    let mut child = (workspace.process("show -"))
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    linger(&mut child);
    ours.write_all(&workspace.read("old.json")).unwrap();
    drop(ours);
    let shown = assert_cmd::assert::Assert::new(child.wait_with_output().unwrap());
    assert_eq!(shown.printed(0), before().to_string());
}
