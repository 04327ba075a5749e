//! `timetree check`

mod budget;
mod suggest;

use std::fmt;

use clap::Args;

use self::budget::Budget;
use crate::{
    Profile,
    cli::{
        input::Files,
        outcome::{Failure, Outcome},
        output, path,
    },
    text::{escape, units},
};

const EXAMPLES: &str = r#"A budget is PATH:METRIC<LIMIT, in single quotes for the shell.
  PATH    names as `timetree show` prints them, from the top level down, with `/` between;
          put double quotes around a name that holds a `/`
  METRIC  time, self, waiting, calls, entries: sums over all calls, and over all files
          mean, min, max, p50, p99.9 or any percentile: the latency of one call
  <       or <=, >, >=, =

Examples:
  timetree check run.json --budget 'request/query:p99<50ms'
  timetree check runs/ --budget 'compile:mean<2s' --budget 'compile/link:calls>0'
  timetree check run.json --budget 'serve/"GET /users":max<1s'"#;

/// Fail if a row breaks its budget
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Check {
    #[command(flatten)]
    files: Files,
    /// A limit on one row, such as 'request/query:p99<50ms'; repeat it for several
    #[arg(short, long = "budget", value_name = "BUDGET", required = true)]
    budgets: Vec<Budget>,
}

impl Check {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let profile = self.files.merged()?.folded();
        let (mut readings, mut faults) = (Vec::new(), Vec::new());
        for budget in &self.budgets {
            match Reading::take(budget, &profile) {
                Ok(reading) => readings.push(reading),
                Err(fault) => faults.push(fault),
            }
        }
        if !faults.is_empty() {
            return Err(Failure::several(faults));
        }

        let broken = readings.iter().filter(|reading| !reading.holds()).count();
        let budgets = units::counted(readings.len() as u64, "budget", "budgets");
        output::print(|out| {
            (readings.iter()).try_for_each(|reading| writeln!(out, "{reading}"))?;
            match broken {
                0 => writeln!(out, "Passed: {budgets} kept"),
                _ => writeln!(out, "Failed: {broken} of {budgets} broken"),
            }
        })?;
        Ok(Outcome::alarm_if(broken > 0))
    }
}

/// A budget, and the profile's figure for it.
struct Reading<'a> {
    budget: &'a Budget,
    value: u128,
}

impl<'a> Reading<'a> {
    fn take(budget: &'a Budget, profile: &Profile) -> Result<Self, String> {
        let names: Vec<&str> = budget.path.iter().map(String::as_str).collect();
        let (path, metric) = (path::join(&names), budget.metric);
        let row = profile.get(&names).ok_or_else(|| {
            let advice = suggest::instead_of(&budget.path, profile);
            format!("no row matches `{path}`; {advice}")
        })?;
        // Its latency would read as zero, and keep any budget.
        if metric.is_latency() && row.latency().count() == 0 {
            return Err(format!("`{path}` has no calls, and so no {metric}"));
        }
        let value = metric.of(row);
        Ok(Self { budget, value })
    }

    fn holds(&self) -> bool {
        self.budget.allows(self.value)
    }
}

impl fmt::Display for Reading<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (metric, relation) = (self.budget.metric, self.budget.relation);
        let figures = [self.value, self.budget.limit];
        let [mut value, mut limit] = figures.map(|figure| metric.show(figure));
        // Rounding must not make the verdict look wrong.
        if value == limit && self.value != self.budget.limit {
            [value, limit] = figures.map(|nanos| format!("{} ns", units::count(nanos)));
        }
        let verdict = if self.holds() { "ok    " } else { "BROKEN" };
        let path = path::join(&self.budget.path);
        let path = escape(&path);
        write!(
            f,
            "{verdict}  {path}: {metric} is {value}, budget {relation} {limit}"
        )
    }
}
