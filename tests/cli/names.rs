//! Names of spans and files stay text, wherever they are printed.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::{
    runs::steps,
    workspace::{Ending, Workspace, assert_has},
};

const CONTROLS: &str = "a\x1b[2J\nb\u{9b}\u{202e}";
const ESCAPED: &str = r"a\u{1b}[2J\nb\u{9b}\u{202e}";

fn slower(names: &[&str]) -> Workspace {
    let run = |millis| steps(names.iter().map(|name| (name, millis)));
    Workspace::with_pair(&run(1.0), &run(2.0))
}

#[track_caller]
fn assert_harmless(text: &str) {
    assert!(!text.contains(['\x1b', '\u{9b}', '\u{202e}']), "{text:?}");
}

#[test]
fn a_huge_name_is_cut_even_in_a_pipe() {
    let long = "n".repeat(600_000);
    let workspace = slower(&[
        &format!("{long}a{long}"),
        &format!("{long}b{long}"),
        "short",
    ]);
    let table = workspace.run("show old.json --findings off").printed(0);
    let names: Vec<&str> = table
        .lines()
        .filter_map(|line| line.split_once(" |"))
        .map(|(name, _)| name)
        .collect();
    let [_heading, first, second, short] = names[..] else {
        panic!("{} lines", names.len())
    };
    assert!(first != second && first.contains('…'));
    assert_eq!((short.trim_end(), short.len()), ("short", 100_000));
}

#[test]
fn on_the_terminal() {
    let workspace = slower(&[CONTROLS]);
    let budget = |path: &str| {
        let mut check = workspace.command("check old.json --budget");
        check.arg(format!("{path}:time<1s")).assert()
    };
    let outputs = [
        workspace.run("show old.json").printed(0),
        (workspace.run("diff old.json new.json --fail-over 1%")).printed(1),
        budget(CONTROLS).printed(0),
        budget("other").refusal(),
        workspace.command("show").arg(CONTROLS).assert().refusal(),
    ];
    for output in outputs {
        assert_harmless(&output);
        assert_has(&output, ESCAPED);
    }
    let mut misused = workspace.command("diff old.json new.json --rows");
    misused.env("CLICOLOR_FORCE", "1").arg(CONTROLS);
    assert_harmless(&misused.assert().refusal());
}

#[test]
fn in_json() {
    let diff = slower(&[CONTROLS]).run("diff old.json new.json --format json");
    let text = diff.printed(0);
    assert_harmless(&text);
    let diff: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(diff["rows"][0]["path"][0], CONTROLS);
}

#[test]
fn in_markdown() {
    let names = [
        "a|b",
        r"a\|b\",
        r"ends\",
        "`tick` **bold** <img src=x> [link](x) &amp;",
        "<b>@team #1 ~~gone~~",
        " padded ",
        CONTROLS,
    ];
    let diff = slower(&names).run("diff old.json new.json --format markdown --fail-over 1%");
    let markdown = diff.printed(1);
    assert_harmless(&markdown);

    let mut rows: Vec<Vec<String>> = Vec::new();
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::TableRow) => rows.push(Vec::new()),
            Event::Start(Tag::TableCell) => rows.last_mut().into_iter().for_each(|row| {
                row.push(String::new());
            }),
            Event::Text(text) | Event::Code(text) => {
                if let Some(cell) = rows.last_mut().and_then(|row| row.last_mut()) {
                    cell.push_str(&text);
                }
            }
            Event::InlineHtml(tag) => assert!(["<code>", "</code>"].contains(&&*tag), "{tag}"),
            Event::Start(Tag::Link { .. }) | Event::Html(_) => panic!("{event:?}"),
            _ => {}
        }
    }
    assert!(rows.len() > names.len());
    for (name, row) in names.iter().zip(rows) {
        let name = format!("{} FAILS", name.replace(CONTROLS, ESCAPED));
        assert_eq!(row, [&name, "1.000 ms", "2.000 ms", "+1.000 ms", "+100.0%"]);
    }
}
