//! Files past a bound are refused in little memory.

use std::{
    env,
    fmt::Write,
    io::{self, ErrorKind, Read},
    process::Command,
};

use tracing_timetree::Profile;

use crate::support::V1;

const CAPPED: &str = "TEST_HAS_MEMORY_CAP";

/// Runs `check` in a copy of the test `name` that has 256 MB of address space.
fn under_a_memory_cap(name: &str, check: fn()) {
    if env::var_os(CAPPED).is_some() {
        return check();
    }
    let output = Command::new("sh")
        .args(["-c", r#"ulimit -v 262144 && exec "$0" --exact "$1""#])
        .arg(env::current_exe().unwrap())
        .arg(format!("limits::{name}"))
        .envs([(CAPPED, "1"), ("MALLOC_ARENA_MAX", "1")])
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("ok. 1 passed"), "{output:?}");
}

/// Built, these rows would take more memory than there is.
fn many_rows(parent: fn(usize) -> usize) -> String {
    let figures = r#""calls":1,"time_ns":1,"self_ns":1"#;
    let mut file = r#"{"format":"timetree","version":1,"total_ns":1,"rows":["#.to_owned();
    write!(file, r#"{{"name":"top",{figures}}}"#).unwrap();
    for row in 1..250_000 {
        let parent = parent(row);
        write!(file, r#",{{"parent":{parent},"name":"{row}",{figures}}}"#).unwrap();
    }
    file + "]}"
}

fn refusal(input: impl Read) -> String {
    Profile::read(input).unwrap_err().to_string()
}

#[test]
fn too_deep_a_tree_is_not_built() {
    under_a_memory_cap("too_deep_a_tree_is_not_built", || {
        const TOO_DEEP: &str = "the profile has more than 1,026 levels of rows";
        let file = many_rows(|row| row - 1);
        assert_eq!(refusal(file.as_bytes()), TOO_DEEP);
    });
}

#[test]
fn too_large_a_file_names_the_limit() {
    under_a_memory_cap("too_large_a_file_names_the_limit", || {
        let padding = io::repeat(b' ').take(600_000_000);
        assert_eq!(
            refusal(V1.as_bytes().chain(padding)),
            "the file is over the limit of 512 MB"
        );
    });
}

#[test]
fn a_sound_file_that_cannot_fit_is_an_error() {
    under_a_memory_cap("a_sound_file_that_cannot_fit_is_an_error", || {
        let error = Profile::read(many_rows(|_| 0).as_bytes()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        let padding = io::repeat(b' ').take(300_000_000);
        let error = Profile::read(V1.as_bytes().chain(padding)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    });
}
