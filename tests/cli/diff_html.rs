//! `timetree diff --format html`. How the page looks and behaves is tested in a browser.

use serde_json::{Value, json};
use tracing_timetree::Profile;

use crate::{
    common::{ms, profile_of},
    service::{Process, requests},
    workspace::{Ending, Workspace, assert_has},
};

fn run(rows: &[(&str, u64)]) -> Profile {
    profile_of("", |stage| {
        for &(name, millis) in rows {
            stage.pass(millis);
            stage.handle.record(name, ms(millis));
        }
    })
}

/// What the page has embedded.
struct Page(Value);

impl Page {
    fn of(html: &str) -> Self {
        let (_, rest) = html.split_once(r#"type="application/json">"#).unwrap();
        Self(serde_json::from_str(rest.split_once('<').unwrap().0).unwrap())
    }

    fn texts(&self, ids: &Value) -> Vec<&str> {
        let text = |id: &Value| self.0["texts"][id.as_u64().unwrap() as usize].as_str();
        (ids.as_array().unwrap().iter().map(|id| text(id).unwrap())).collect()
    }

    /// The cell of the row `name` in the first column with this title.
    fn cell(&self, name: &str, title: &str) -> &str {
        let view = &self.0["folded"];
        let row = self.texts(&view["names"]).iter().position(|n| *n == name);
        let mut columns = view["columns"].as_array().unwrap().iter();
        let column = columns.find(|column| column["title"] == title).unwrap();
        self.texts(&column["cells"])[row.unwrap()]
    }
}

#[test]
fn the_page_has_every_row_with_its_verdict() {
    let old = run(&[("up", 100), ("down", 80), ("same", 50), ("gone", 9)]);
    let new = run(&[("up", 150), ("down", 40), ("same", 51), ("</script>", 7)]);
    let html = Workspace::with_pair(&old, &new)
        .run("diff old.json new.json --format html --rows 1")
        .printed(0);
    let page = Page::of(&html);
    let line = |name| ["Old", "New", "Change", "Verdict"].map(|title| page.cell(name, title));
    assert_eq!(line("up"), ["100.0 ms", "150.0 ms", "+50.0%", "▲ worse"]);
    assert_eq!(line("down"), ["80.00 ms", "40.00 ms", "-50.0%", "▼ better"]);
    assert_eq!(line("same"), ["50.00 ms", "51.00 ms", "+2.0%", "steady"]);
    assert_eq!(line("gone"), ["9.000 ms", "-", "removed", "▼ removed"]);
    assert_eq!(line("</script>"), ["-", "7.000 ms", "added", "▲ added"]);
}

#[test]
fn a_regression_fails_and_noise_does_not() {
    let workspace = Workspace::new();
    let runs =
        |slow: u64, shaky: u64| (0..10).map(move |n| run(&[("a", shaky + 9 * n), ("b", slow + n)]));
    workspace.save_runs("old", runs(100, 100));
    workspace.save_runs("new", runs(200, 104));
    let html = (workspace.run("diff old new --format html --fail-over 10%")).printed(1);
    let page = Page::of(&html);
    assert_eq!(page.cell("a", "Verdict"), "~ noise");
    assert_eq!(page.cell("b", "Verdict"), "▲ FAILS");
    assert_eq!(page.0["advice"][1]["pointers"][0]["row"], 1);
    assert_eq!(page.0["folded"]["opening"]["row"], 1);
}

#[test]
fn the_page_tells_of_changed_calls_also_in_the_flat_view() {
    let old = run(&[("fewer", 10), ("fewer", 10), ("same", 5)]);
    let new = run(&[("fewer", 20), ("same", 5)]);
    let html = Workspace::with_pair(&old, &new)
        .run("diff old.json new.json --format html --view flat")
        .printed(0);
    let page = Page::of(&html);
    assert_eq!(page.0["folded"]["title"], "Flat profile");
    let calls = ["fewer", "same"].map(|name| page.cell(name, "Calls"));
    assert_eq!(calls, ["2 to 1", ""]);
}

#[test]
fn the_page_judges_a_wait_by_its_latency_and_leads_with_it() {
    let html = Workspace::with_pair(&requests(10, 20), &requests(10, 50))
        .run("diff old.json new.json --format html --fail-over 10%")
        .printed(1);
    let page = Page::of(&html);
    let line = |name| ["Metric", "Old", "New", "Verdict"].map(|title| page.cell(name, title));
    let query = ["mean latency", "20.00 ms", "50.00 ms", "▲ FAILS"];
    assert_eq!(line("query"), query);
    let render = ["Time per request", "2.000 ms", "2.000 ms", "steady"];
    assert_eq!(line("render"), render);
    let lead = &page.0["advice"][0]["pointers"][0];
    assert_has(lead["text"].as_str().unwrap(), "request got slower");
    assert_eq!(lead["row"], 2);
    assert!(!html.contains("No change stands out"));
}

#[test]
fn the_page_names_its_inputs() {
    let workspace = Workspace::with_pair(&run(&[("a", 10)]), &run(&[("a", 20)]));
    let mut command = workspace.command("diff old.json - --format html");
    let piped = command.write_stdin(workspace.read("new.json")).assert();
    let facts = &Page::of(&piped.printed(0)).0["facts"];
    assert_eq!(facts[0], json!(["Old", "old.json"]));
    assert_eq!(facts[1], json!(["New", "standard input"]));

    Process::new(1, 0).save_each_minute(&workspace, &[20, 20, 50]);
    let saves = [
        ("saves", "saves"),
        (
            "saves/1-01.json saves/1-02.json saves/1-03.json",
            "saves/1-01.json and 2 more",
        ),
    ];
    for (arguments, name) in saves {
        let html = workspace.run(&format!("diff {arguments} --since 1m --format html"));
        let facts = &Page::of(&html.printed(0)).0["facts"];
        assert_eq!(facts[0], json!(["Saves", name]));
        assert_eq!(facts[2], json!(["Total", "60.00 s in Old, 60.00 s in New"]));
    }
}
