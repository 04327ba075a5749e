//! The variables, and the ways to install. Each test starts this binary again to run `program`.

use std::{env, process::Command};

use tempfile::TempDir;
use tracing::{debug_span, info_span};
use tracing_subscriber::prelude::*;

#[test]
#[ignore = "the other tests of this module run it"]
fn program() {
    match env::var("INSTALL").unwrap().as_str() {
        "init" => drop(tracing_timetree::init()),
        "try_init" => drop(tracing_timetree::try_init().unwrap()),
        "layer" => tracing_subscriber::registry()
            .with(tracing_timetree::layer())
            .init(),
        "builder" => drop(tracing_timetree::builder().init()),
        _ => drop(tracing_timetree::builder().with_env().try_init().unwrap()),
    }
    tracing_timetree::builder().try_init().unwrap_err();
    info_span!("request").in_scope(|| debug_span!(target: "db", "query").in_scope(|| {}));
}

/// Returns its stderr and its working directory.
fn run(install: &str, variables: &[(&str, &str)]) -> (String, TempDir) {
    let directory = TempDir::new().unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "variables::program"]);
    for name in [
        "TIMETREE",
        "TIMETREE_FILTER",
        "TIMETREE_OUT",
        "NO_COLOR",
        "CLICOLOR_FORCE",
    ] {
        command.env_remove(name);
    }
    command
        .env("INSTALL", install)
        .envs(variables.iter().copied());
    let output = command.current_dir(&directory).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    (String::from_utf8(output.stderr).unwrap(), directory)
}

#[test]
fn timetree_and_its_filter() {
    let shown = |install, variable| {
        let (report, _) = run(install, &[variable]);
        ["request", "query"].map(|name| report.contains(name))
    };
    for install in ["init", "try_init", "layer", "with_env"] {
        assert_eq!(shown(install, ("TIMETREE", "")), [true, true]);
        assert_eq!(shown(install, ("TIMETREE", "off")), [false, false]);
        assert_eq!(
            shown(install, ("TIMETREE", "nonsense,depth=1")),
            [true, false]
        );
        assert_eq!(shown(install, ("TIMETREE_FILTER", "info")), [true, false]);
        assert_eq!(
            shown(install, ("TIMETREE_FILTER", "warn,db=trace")),
            [false, true]
        );
    }
    assert_eq!(shown("builder", ("TIMETREE", "off")), [true, true]);
}

#[test]
fn colour() {
    let has_colour = |variables| run("init", variables).0.contains('\x1b');
    assert!(!has_colour(&[]));
    assert!(has_colour(&[("CLICOLOR_FORCE", "1")]));
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
    assert!(has_colour(&[
        ("TIMETREE", "color=always"),
        ("NO_COLOR", "1")
    ]));
}

#[cfg(feature = "json")]
#[test]
fn timetree_out() {
    let paths = env::join_paths(["a.json", "{pid}.json"]).unwrap();
    let (_, directory) = run("init", &[("TIMETREE_OUT", paths.to_str().unwrap())]);
    let mut is_numbered = Vec::new();
    for entry in directory.path().read_dir().unwrap() {
        let path = entry.unwrap().path();
        let profile = tracing_timetree::Profile::read(std::fs::File::open(&path).unwrap());
        assert_eq!(crate::names(&profile.unwrap()), ["request", "query"]);
        is_numbered.push(
            path.file_stem()
                .unwrap()
                .to_str()
                .unwrap()
                .parse::<u32>()
                .is_ok(),
        );
    }
    is_numbered.sort();
    assert_eq!(is_numbered, [false, true]);
}
