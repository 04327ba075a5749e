//! The budgets' verdict as JSON. `docs/command.md` describes the keys.

use std::io::{self, Write};

use serde::Serialize;

use super::{Verdict, reading::Reading};
use crate::cli::{
    json::{self, Doubts, Exact},
    path,
};

#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    failed: bool,
    #[serde(flatten)]
    doubts: Doubts<'a>,
    budgets: Vec<Budget<'a>>,
}

#[derive(Serialize)]
struct Budget<'a> {
    path: String,
    metric: String,
    relation: String,
    limit: Exact,
    broken: bool,
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    path: Vec<&'a str>,
    value: Exact,
    broken: bool,
}

pub(super) fn write(out: &mut dyn Write, verdict: &Verdict) -> io::Result<()> {
    let document = Document {
        format: "timetree-check",
        version: 1,
        failed: verdict.fails(),
        doubts: Doubts::new(&verdict.doubts, verdict.is_strict),
        budgets: verdict.readings.iter().map(budget).collect(),
    };
    json::write(out, &document)
}

fn budget<'a>(reading: &Reading<'a>) -> Budget<'a> {
    let budget = reading.budget;
    let rows = reading.rows.iter().map(|&(row, value)| Row {
        path: path::names(row),
        value: Exact(value),
        broken: !budget.allows(value),
    });
    Budget {
        path: budget.path.to_string(),
        metric: budget.metric.keyword(),
        relation: budget.relation.to_string(),
        limit: Exact(budget.limit),
        broken: !reading.holds(),
        rows: rows.collect(),
    }
}
