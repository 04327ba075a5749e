//! Cancelled calls in the gates, and as a metric.

use serde_json::{Value, json};

use crate::{
    doubts::{DIFF, doubts},
    workspace::{Ending, Workspace, assert_has},
};

/// `new.json` has 10 requests, of which 2 were cancelled. `old.json` has the same, with none.
fn hang_ups() -> Workspace {
    let workspace = Workspace::new();
    let mut file: Value =
        serde_json::from_str(include_str!("../fixtures/v1-cancelled.json")).unwrap();
    workspace.write("new.json", file.to_string());
    file["rows"][0]["cancelled"] = json!({});
    workspace.write("old.json", file.to_string());
    workspace
}

#[test]
fn cancellations_that_grew_are_a_doubt() {
    let workspace = hang_ups();
    assert_eq!(doubts(&workspace, DIFF), json!(["cancellations"]));
    let why = "request: 2 of 10 calls cancelled, up from 0 of 10 calls";
    assert_has(&workspace.run(DIFF).printed(0), why);
    let by_count = format!("{DIFF} --metric cancelled");
    workspace.run(&by_count).printed(1);
    for pair in ["new.json new.json", "new.json old.json"] {
        assert_eq!(doubts(&workspace, &format!("diff {pair}")), json!([]));
    }
}

#[test]
fn cancellations_under_a_budget_are_a_doubt_unless_they_have_their_own() {
    let workspace = hang_ups();
    let check = "check new.json -b request:p50<1s -b request:errors=1";
    assert_eq!(doubts(&workspace, check), json!(["cancellations"]));
    let verdict = workspace.run(check).printed(0);
    assert_has(&verdict, "request: 2 of 10 calls cancelled");
    assert_has(&verdict, "a budget on `cancelled`");
    let allowed = format!("{check} -b request:cancelled=2");
    assert_eq!(doubts(&workspace, &allowed), json!([]));
    let only_errors = "check new.json -b request:errors=1";
    assert_eq!(doubts(&workspace, only_errors), json!([]));
    let broken = workspace.run("check new.json -b request:cancelled=0");
    assert_has(&broken.printed(1), "1 of 1 budget broken");
}

#[test]
fn a_trend_follows_them() {
    let trend = hang_ups().run("trend old.json new.json --metric cancelled --format json");
    let request = trend.json(0)["rows"][0].take();
    assert_eq!(request["path"], json!(["request"]));
    assert_eq!(request["values"], json!([0, 2]));
}
