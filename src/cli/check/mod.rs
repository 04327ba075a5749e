//! `timetree check`

mod budget;
mod doubts;
mod json;
mod pattern;
mod reading;
mod suggest;

use std::fmt;

use clap::Args;

use self::{budget::Budget, doubts::Unfinished, reading::Reading};
use crate::{
    cli::{
        doubt::{self, Doubt},
        interval::Subject,
        json::VerdictFormat,
        outcome::{Failure, Outcome},
        output,
    },
    profile::BadEnd,
    text::{escape, units},
};

const EXAMPLES: &str = r#"A budget is PATH:METRIC<LIMIT, in single quotes for the shell.
  PATH    names as `timetree show` prints them, from the top level down, with `/` between;
          `*` stands for one level and `**` for any number, and every row that matches is checked;
          put double quotes around a name that holds a `/`, or that is `*`
  METRIC  time, self, waiting, critical, calls, entries, errors, cancelled, running, cpu, allocs,
            bytes: sums over all calls, and over all files
          mean, min, max, p50, p99.9 or any percentile: the latency of one call
          entry_max, entry_p99: the time of one entry, such as a poll
  <       or <=, >, >=, =

Examples:
  timetree check run.json --budget 'request/query:p99<50ms'
  timetree check runs/ --budget 'compile:mean<2s' --budget 'compile/link:calls>0'
  timetree check run.json --strict --budget '**/query:p99<20ms' --budget '**:errors=0'
  timetree check run.json --budget 'serve/"GET /users":max<1s'"#;

/// Fail if a row breaks its budget
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Check {
    #[command(flatten)]
    subject: Subject,
    /// A limit on a row, such as 'request/query:p99<50ms'; repeat it for several
    #[arg(short, long = "budget", value_name = "BUDGET", required = true)]
    budgets: Vec<Budget>,
    /// Exit with 1 also if a run was cut short, or calls failed or were cancelled
    #[arg(long)]
    strict: bool,
    /// How to print the verdict
    #[arg(long, default_value = "text", ignore_case = true)]
    format: VerdictFormat,
}

impl Check {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let mut unfinished = Unfinished::default();
        let profile = self.subject.read_and(|run, source| {
            // An interval is of a program that goes on.
            if !self.subject.is_interval() {
                unfinished.look_at(run, source);
            }
            (self.budgets.iter()).try_for_each(|budget| budget.metric.require_in(run, source))
        })?;
        let (profile, cut_short) = (profile.folded(), unfinished.doubt());

        let (mut readings, mut faults) = (Vec::new(), Vec::new());
        for budget in &self.budgets {
            match (Reading::take(budget, &profile), &cut_short) {
                (Ok(reading), _) => readings.push(reading),
                (Err(fault), None) => faults.push(fault),
                (Err(fault), Some(doubt)) => {
                    let evidence = doubt.evidence(1).map(|(at, what)| format!("{at}: {what}"));
                    let evidence = evidence.collect::<Vec<_>>().join("; ");
                    faults.push(format!("{fault} ({evidence})"));
                }
            }
        }
        if !faults.is_empty() {
            return Err(Failure::several(faults));
        }

        let bad_ends = BadEnd::ALL.map(|end| doubts::of_bad_ends(end, &readings));
        let verdict = Verdict {
            doubts: cut_short
                .into_iter()
                .chain(bad_ends.into_iter().flatten())
                .collect(),
            readings,
            is_strict: self.strict,
        };
        output::print(|out| match self.format {
            VerdictFormat::Text => write!(out, "{verdict}"),
            VerdictFormat::Json => json::write(out, &verdict),
        })?;
        Ok(Outcome::alarm_if(verdict.fails()))
    }
}

struct Verdict<'a> {
    readings: Vec<Reading<'a>>,
    doubts: Vec<Doubt>,
    is_strict: bool,
}

impl Verdict<'_> {
    fn broken(&self) -> usize {
        self.readings.iter().filter(|r| !r.holds()).count()
    }

    fn fails(&self) -> bool {
        self.broken() > 0 || self.is_strict && !self.doubts.is_empty()
    }
}

impl fmt::Display for Verdict<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.readings.iter().try_for_each(|r| write!(f, "{r}"))?;
        for doubt in &self.doubts {
            writeln!(f, "{}", doubt.verdict(self.is_strict))?;
            for (at, what) in doubt.evidence(doubt::LISTED) {
                writeln!(f, "  {}: {what}", escape(&at))?;
            }
            if let unlisted @ 1.. = doubt.unlisted(doubt::LISTED) {
                writeln!(
                    f,
                    "  and {} more in the JSON",
                    units::count(unlisted as u64)
                )?;
            }
        }
        let budgets = units::counted(self.readings.len() as u64, "budget", "budgets");
        match self.broken() {
            0 if self.doubts.is_empty() => writeln!(f, "Passed: {budgets} kept"),
            0 if self.is_strict => {
                writeln!(f, "Failed: {budgets} kept, but --strict allows no doubt")
            }
            0 => writeln!(
                f,
                "Passed: {budgets} kept, but in doubt; --strict would fail"
            ),
            broken => writeln!(f, "Failed: {broken} of {budgets} broken"),
        }
    }
}
