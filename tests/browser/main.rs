//! The HTML page in headless Chromium. This file writes the pages; the `*.test.js` use them.
//!
//! `.ci/browser` installs what is missing and runs it.

#[path = "../common/mod.rs"]
mod common;
#[cfg(feature = "cli")]
mod comparisons;
mod profiles;
mod service;

use std::{fs, path::Path, process::Command};

use tracing_timetree::Profile;

fn save(profile: &Profile, name: &str, directory: &Path) {
    profile
        .save(directory.join(format!("{name}.html")))
        .unwrap();
    let tables = [
        ("folded", "rows=all"),
        ("unfolded", "rows=all,recursion=keep"),
        ("flat", "rows=all,view=flat"),
        ("slowest", "rows=all,view=slowest,focus=request"),
    ];
    // No test reads the text of the largest, which is slow to make.
    for (view, settings) in tables.iter().filter(|_| profile.rows().len() < 100) {
        let mut settings = format!("{settings},width=500");
        // The text lays a service out in columns of its own.
        if name == "service" && view.ends_with("folded") {
            settings += ",columns=time+parent+of_latency+total+self+waiting+calls+p50+p99+max";
        }
        let table = profile.display(&settings.parse().unwrap()).to_string();
        fs::write(directory.join(format!("{name}.{view}.txt")), table).unwrap();
    }
}

/// `live.test.js` starts it. It is built as for the tests of services, which spares a second SQLite.
fn build_the_server() {
    let status = Command::new(env!("CARGO"))
        .args([
            "test",
            "--no-run",
            "--locked",
            "--manifest-path",
            "tests/services/Cargo.toml",
            "--target-dir",
        ])
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("services"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .status()
        .unwrap();
    assert!(status.success());
}

#[test]
#[ignore = "needs chromium, node and playwright-core: run .ci/browser"]
fn the_page_works_in_a_browser() {
    // The pages stay there, to be opened by hand after a failure.
    let pages = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pages");
    fs::create_dir_all(&pages).unwrap();
    for (name, profile) in profiles::all() {
        save(&profile, name, &pages);
    }
    #[cfg(feature = "cli")]
    comparisons::save(&pages);
    build_the_server();
    let status = Command::new("node")
        .args(["--test", "--test-reporter=spec", "--test-concurrency=1"])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser"))
        .env("TIMETREE_PAGES", &pages)
        .status()
        .expect("node is not on PATH: run .ci/browser");
    assert!(status.success(), "the pages are in {}", pages.display());
}

#[test]
#[ignore = "needs node, typescript and eslint: run .ci/browser"]
fn the_scripts_pass_the_linter_and_the_type_checker() {
    let status = Command::new("npm")
        .args(["run", "--silent", "lint"])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser"))
        .status()
        .expect("npm is not on PATH: run .ci/browser");
    assert!(status.success());
}
