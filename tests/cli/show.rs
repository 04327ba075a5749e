use tracing::info_span;
use tracing_timetree::{Profile, ReportOptions};

use crate::{
    runs::{after, before, compiler, recursion, steps},
    workspace::{Ending, Workspace, assert_has},
};

fn report(profile: &Profile, settings: &str) -> String {
    let options: ReportOptions = settings.parse().unwrap();
    profile.display(&options).to_string()
}

#[test]
fn each_flag_is_the_setting_of_its_name() {
    let profile = compiler(|run| run.spend(info_span!("tiny"), 0.002));
    let profile = profile.merge(&recursion(3)).unwrap();
    let workspace = Workspace::new();
    workspace.save("run.json", &profile);
    let cases = [
        ("--view flat", "view=flat"),
        ("--view flat --view cforall", "view=flat,view=cforall"),
        ("--view FLAT,cforall", "view=flat,view=cforall"),
        ("--sort calls", "sort=calls"),
        ("--min 1ms", "min=1ms"),
        ("--min 0.5%", "min=0.5%"),
        ("--depth 1", "depth=1"),
        ("--rows 2", "rows=2"),
        ("--focus parse", "focus=parse"),
        ("--percent elapsed", "percent=elapsed"),
        ("--recursion keep", "recursion=keep"),
        ("--columns time+p90", "columns=time+p90"),
        ("--columns time,p90", "columns=time+p90"),
        ("--color always", "color=always"),
        ("--ascii", "ascii"),
        ("--findings off", "findings=off"),
        ("--width 50", "width=50"),
    ];
    let usual = workspace.run("show run.json").printed(0);
    assert_eq!(usual, profile.to_string());
    for (flags, settings) in cases {
        let shown = workspace.run(&format!("show run.json {flags}")).printed(0);
        assert_eq!(shown, report(&profile, settings), "{flags}");
        assert_ne!(shown, usual, "{flags}");
    }
    assert_eq!(workspace.run("show run.json --quiet").printed(0), "");
}

#[test]
fn a_value_cannot_smuggle_in_a_setting() {
    let name = r#"say "a",view=flat"#;
    let workspace = Workspace::new();
    workspace.save("run.json", &steps([(name, 1.0), ("unwanted", 2.0)]));
    let mut command = workspace.command("show run.json --focus");
    let shown = command.arg(name).assert().printed(0);
    assert_has(&shown, &format!("\n{name} "));
    assert!(!shown.contains("unwanted"), "{shown}");
}

#[test]
fn every_value_that_the_help_offers_is_accepted() {
    let workspace = Workspace::with_pair(&before(), &after());
    let help = workspace.run("show --help").printed(0);
    let mut tried = 0;
    for option in help.split("\n      --") {
        let flag = option.split(' ').next().unwrap();
        let Some((_, values)) = option.split_once("values:") else {
            continue;
        };
        for value in values.split(']').next().unwrap().split(',') {
            (workspace.run(&format!("show old.json --{flag} {value}"))).success();
            tried += 1;
        }
    }
    assert_eq!(tried, 29);
}

#[test]
fn a_bad_value_is_refused_before_any_file_is_read() {
    let message = Workspace::new().run("show none.json --sort size").refusal();
    assert_has(&message, "size");
    assert_has(
        &message,
        "first, time, self, calls, p99, max, critical, entry_max, entry_p99, errors, cancelled or name",
    );
}

#[test]
fn files_directories_and_standard_input_are_merged() {
    let workspace = Workspace::with_pair(&before(), &after());
    workspace.save_runs("runs", [before(), after()]);
    workspace.write("runs/notes.txt", "not a profile");
    workspace.write("runs/._0.json", "nor this");
    let expected = before().merge(&after()).unwrap().to_string();

    assert_eq!(workspace.run("show old.json new.json").printed(0), expected);
    assert_eq!(workspace.run("show runs").printed(0), expected);
    let mut piped = workspace.command("show old.json -");
    piped.write_stdin(workspace.read("new.json"));
    assert_eq!(piped.assert().printed(0), expected);
}

#[test]
fn colour_follows_the_environment() {
    let workspace = Workspace::with_pair(&before(), &after());
    for words in ["show old.json", "diff old.json new.json"] {
        let is_coloured = |flags: &str, variables: &[&str]| {
            let mut command = workspace.command(&format!("{words} {flags}"));
            command.envs(variables.iter().map(|name| (name, "1")));
            command.assert().printed(0).contains('\x1b')
        };
        assert!(!is_coloured("", &[]));
        assert!(is_coloured("", &["CLICOLOR_FORCE"]));
        assert!(!is_coloured("", &["CLICOLOR_FORCE", "NO_COLOR"]));
        assert!(is_coloured("--color always", &["NO_COLOR"]));
        assert!(!is_coloured("--color never", &["CLICOLOR_FORCE"]));
    }
}

#[test]
fn every_output_agrees_on_colour() {
    let workspace = Workspace::with_pair(&before(), &after());
    let cases: [(&[(&str, &str)], bool); 6] = [
        (&[("CLICOLOR", "0")], false),
        (&[("CLICOLOR", "1")], false),
        (&[("CLICOLOR_FORCE", "")], false),
        (&[("CLICOLOR_FORCE", "0")], true),
        (&[("CLICOLOR_FORCE", "1"), ("CLICOLOR", "0")], true),
        (&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "")], true),
    ];
    for (variables, expected) in cases {
        for words in ["show old.json", "diff old.json new.json", "--help", "shw"] {
            let mut command = workspace.process(words);
            let output = command.envs(variables.iter().copied()).output().unwrap();
            let is_coloured = [output.stdout, output.stderr].concat().contains(&0x1b);
            assert_eq!(is_coloured, expected, "{words} with {variables:?}");
        }
    }
}
