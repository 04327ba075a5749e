//! Finds the settings that matched nothing, which would otherwise fail without a word.

use std::{collections::BTreeSet, sync::Mutex};

use tracing_core::LevelFilter;
use tracing_subscriber::filter::Targets;

use super::{
    Occasion,
    callsites::Callsites,
    silence::{self, Obstacle},
    waitable::lock,
};
use crate::{
    Profile,
    record::{Recorder, Site},
    settings::{FieldChoice, Recording},
    text::closest,
};

const LEVELS: [&str; 6] = ["off", "error", "warn", "info", "debug", "trace"];
const MOST_LISTED: usize = 8;

/// The settings that name something in the program.
pub(crate) struct NamedThings {
    pub(crate) callsites: Callsites,
    pub(crate) filter: Option<Targets>,
    pub(crate) settings: Recording,
    pub(crate) obstacle: Mutex<Option<Obstacle>>,
}

impl NamedThings {
    pub(crate) fn set_obstacle(&self, obstacle: Option<Obstacle>) {
        *lock(&self.obstacle) = obstacle;
    }

    /// One for each setting, or one for a run that has nothing to show.
    pub(super) fn warnings(
        &self,
        profile: &Profile,
        recorder: &Recorder,
        occasion: Occasion,
    ) -> Vec<String> {
        let seen = self.callsites.of_spans();
        let mut warnings = self.of_filter(&seen, recorder.has_met_a_span());
        if profile.is_empty() {
            if warnings.is_empty() {
                let obstacle = *lock(&self.obstacle);
                warnings.extend(silence::explain(profile, recorder, obstacle, occasion));
            }
            return warnings;
        }

        let timed: Vec<Site> = seen.into_iter().filter(|site| self.passes(site)).collect();
        let Recording {
            fields,
            captures,
            outcomes,
            ..
        } = &self.settings;
        let subject = self.settings.subject();
        let lists = [
            ("field", &fields[..]),
            ("capture", captures),
            ("outcome", outcomes),
            ("slow_field", subject.as_slice()),
        ];
        for (key, choices) in lists {
            for choice in choices {
                let any_field = key == "capture" && choice.field == "all";
                let mut problem = of_field(choice, any_field, &timed);
                if problem.is_none() && key == "field" {
                    problem = of_label(choice, &timed, profile);
                }
                if let Some(problem) = problem {
                    warnings.push(format!("`{key}={choice}` {problem}"));
                }
            }
        }
        warnings
    }

    fn passes(&self, site: Site) -> bool {
        let filter = self.filter.as_ref();
        filter.is_none_or(|filter| filter.would_enable(site.target(), site.level()))
    }

    fn of_filter(&self, seen: &[Site], has_met_a_span: bool) -> Vec<String> {
        let Some(filter) = &self.filter else {
            return Vec::new();
        };
        let default = filter.default_level().unwrap_or(LevelFilter::OFF);
        let targets = || seen.iter().map(|site| site.target());
        let mut warnings: Vec<String> = filter
            .iter()
            .filter(|&(_, level)| level > default && !seen.is_empty())
            .filter(|(wanted, _)| !targets().any(|target| target.starts_with(wanted)))
            .map(|(wanted, _)| {
                let crates = targets().filter_map(|target| target.split("::").next());
                let close = closest(wanted, targets().chain(crates.clone()).chain(LEVELS));
                let suggestion = suggestion(close, crates, "the spans' crates are");
                format!("TIMETREE_FILTER: `{wanted}` is no level, and no span's target{suggestion}")
            })
            .collect();

        let levels = filter.iter().map(|(_, level)| level);
        let highest = levels.fold(default, Ord::max);
        // `tracing` does not even tell us of a span above the highest level.
        let hides_all = match seen {
            [] => highest < LevelFilter::TRACE,
            _ => !seen.iter().any(|site| self.passes(site)),
        };
        if warnings.is_empty() && hides_all && !has_met_a_span && highest > LevelFilter::OFF {
            let level = match seen.iter().map(|site| *site.level()).min() {
                Some(level) => format!("the program's spans are at {level} and below"),
                None => "`#[instrument]` is at INFO, and tower-http's span at DEBUG".to_owned(),
            };
            warnings.push(format!(
                "TIMETREE_FILTER: `{filter}` let no span through; {level}"
            ));
        }
        warnings
    }
}

fn of_field(choice: &FieldChoice, any_field: bool, timed: &[Site]) -> Option<String> {
    let names = || timed.iter().map(|site| site.name());
    if let Some(span) = &choice.span
        && !names().any(|name| name == span)
    {
        let suggestion = suggestion(closest(span, names()), names(), "the spans are");
        return Some(format!("matched no span{suggestion}"));
    }
    let sites = timed.iter().filter(|site| choice.is_in(site.name()));
    let fields = sites.flat_map(|site| site.fields().iter().map(|field| field.name()));
    let fields: BTreeSet<&str> = fields.collect();
    if any_field || fields.contains(&*choice.field) {
        return None;
    }
    let fields = || fields.iter().copied();
    let suggestion = suggestion(closest(&choice.field, fields()), fields(), "the fields are");
    Some(format!("matched no field{suggestion}"))
}

/// For a field that is there, and yet splits no row.
fn of_label(choice: &FieldChoice, timed: &[Site], profile: &Profile) -> Option<String> {
    let has_field = |site: &&Site| site.fields().field(&choice.field).is_some();
    let names: BTreeSet<&str> = timed.iter().filter(has_field).map(|s| s.name()).collect();
    let rows = profile
        .rows()
        .filter(|row| names.contains(row.name()) && choice.is_in(row.name()))
        .filter(|row| !row.parent().is_some_and(|above| above.key().is_overflow()));
    let rows: Vec<_> = rows.collect();
    let mut labels = rows.iter().flat_map(|row| row.labels());
    if rows.is_empty() || labels.any(|(field, _)| field == choice.field) {
        return None;
    }
    Some(format!(
        "had no value when its spans were first entered; `outcome={choice}` takes one later"
    ))
}

/// What was `close`, or else a few of `all`.
fn suggestion<'a>(close: Vec<&str>, all: impl Iterator<Item = &'a str>, these_are: &str) -> String {
    if !close.is_empty() {
        return format!("; did you mean `{}`?", close.join("` or `"));
    }
    let all: BTreeSet<&str> = all.collect();
    let first: Vec<&str> = all.iter().copied().take(MOST_LISTED).collect();
    match all.len() {
        0 => String::new(),
        1..=MOST_LISTED => format!("; {these_are} `{}`", first.join("`, `")),
        _ => format!("; {these_are} `{}` and more", first.join("`, `")),
    }
}
