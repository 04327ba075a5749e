//! Finds the settings that matched nothing, which would otherwise fail without a word.

use std::{collections::BTreeSet, env};

use tracing_core::LevelFilter;
use tracing_subscriber::filter::Targets;

use super::callsites::Callsites;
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
    pub(crate) is_layer: bool,
}

impl NamedThings {
    /// One for each setting. A program that ran no span, as for `--help`, is not at fault.
    pub(crate) fn warnings(&self, profile: &Profile, recorder: &Recorder) -> Vec<String> {
        let seen = self.callsites.all();
        let mut warnings = self.of_filter(&seen, recorder.has_met_a_span());
        if !recorder.has_met_a_span() {
            if warnings.is_empty() && self.is_layer {
                warnings.extend(of_outer_filter(&seen));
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
                let problem = of_field(choice, any_field, &timed)
                    .or_else(|| (key == "field").then(|| of_label(choice, &timed, profile))?);
                warnings.extend(problem.map(|problem| format!("`{key}={choice}` {problem}")));
            }
        }
        warnings
    }

    fn passes(&self, site: Site) -> bool {
        (self.filter.as_ref()).is_none_or(|filter| filter.would_enable(site.target(), site.level()))
    }

    fn of_filter(&self, seen: &[Site], has_met_a_span: bool) -> Vec<String> {
        let Some(filter) = &self.filter else {
            return Vec::new();
        };
        let default = filter.default_level().unwrap_or(LevelFilter::OFF);
        let targets = || seen.iter().map(|site| site.target());
        let mut warnings: Vec<String> = (filter.iter())
            .filter(|&(_, level)| level > default && !seen.is_empty())
            .filter(|(wanted, _)| !targets().any(|target| target.starts_with(wanted)))
            .map(|(wanted, _)| {
                let crates = targets().filter_map(|target| target.split("::").next());
                let close = closest(wanted, targets().chain(crates.clone()).chain(LEVELS));
                let offer = offer(close, crates, "the spans' crates are");
                format!("TIMETREE_FILTER: `{wanted}` is no level, and no span's target{offer}")
            })
            .collect();

        let highest = (filter.iter().map(|(_, level)| level)).fold(default, Ord::max);
        // `tracing` does not even tell us of a span above the highest level.
        let hides_all = match seen {
            [] => highest < LevelFilter::INFO,
            _ => !seen.iter().any(|site| self.passes(site)),
        };
        if warnings.is_empty() && hides_all && !has_met_a_span && highest > LevelFilter::OFF {
            let level = (seen.iter().map(|site| *site.level()).min())
                .map_or("`#[instrument]` is at INFO".into(), |level| {
                    format!("the program's spans are at {level} and below")
                });
            warnings.push(format!(
                "TIMETREE_FILTER: `{filter}` let no span through; {level}"
            ));
        }
        warnings
    }
}

/// For a layer that no span has reached.
fn of_outer_filter(seen: &[Site]) -> Option<String> {
    let (level, rust_log) = (LevelFilter::current(), env::var("RUST_LOG").ok());
    let hides_all = match rust_log {
        Some(_) => level < LevelFilter::INFO || !seen.is_empty(),
        // With no subscriber at all, the level is `OFF`.
        None => (LevelFilter::ERROR..LevelFilter::INFO).contains(&level),
    };
    hides_all.then(|| {
        let filter = rust_log.map_or_else(
            || format!("a filter at {level}"),
            |directives| format!("a filter, probably `RUST_LOG={directives}`,"),
        );
        format!(
            "{filter} let no span reach the layer. Give the logger its filter with `with_filter`, \
             and the layer `tracing_timetree::filter(LevelFilter::INFO)`"
        )
    })
}

fn of_field(choice: &FieldChoice, any_field: bool, timed: &[Site]) -> Option<String> {
    let names = || timed.iter().map(|site| site.name());
    if let Some(span) = (choice.span.as_ref()).filter(|span| !names().any(|name| name == *span)) {
        let offer = offer(closest(span, names()), names(), "the spans are");
        return Some(format!("matched no span{offer}"));
    }
    let sites = timed.iter().filter(|site| choice.is_in(site.name()));
    let fields = sites.flat_map(|site| site.fields().iter().map(|field| field.name()));
    let fields: BTreeSet<&str> = fields.collect();
    (!any_field && !fields.contains(&*choice.field)).then(|| {
        let fields = || fields.iter().copied();
        let offer = offer(closest(&choice.field, fields()), fields(), "the fields are");
        format!("matched no field{offer}")
    })
}

/// For a field that is there, and yet splits no row.
fn of_label(choice: &FieldChoice, timed: &[Site], profile: &Profile) -> Option<String> {
    let has_field = |site: &&Site| site.fields().field(&choice.field).is_some();
    let names: BTreeSet<&str> = timed.iter().filter(has_field).map(|s| s.name()).collect();
    let rows = (profile.rows())
        .filter(|row| names.contains(row.name()) && choice.is_in(row.name()))
        .filter(|row| !row.parent().is_some_and(|above| above.key().is_overflow()));
    let rows: Vec<_> = rows.collect();
    let mut labels = rows.iter().flat_map(|row| row.labels());
    (!rows.is_empty() && !labels.any(|(field, _)| field == choice.field)).then(|| {
        format!(
            "had no value when its spans were first entered; `outcome={choice}` takes one later"
        )
    })
}

/// What was `close`, or else a few of `all`.
fn offer<'a>(close: Vec<&str>, all: impl Iterator<Item = &'a str>, these_are: &str) -> String {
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
