//! Says why a run has nothing to show.

use std::{env, time::Duration};

use tracing::level_filters::STATIC_MAX_LEVEL;
use tracing_core::{LevelFilter, dispatcher, subscriber::NoSubscriber};

use super::Occasion;
use crate::{Profile, record::Recorder};

/// A shorter run with no span, as for `--help`, is taken to have had no use for one.
const SHORT_RUN: Duration = Duration::from_secs(1);

/// What may keep spans from the layer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    NotInstalled,
    OurFilter(LevelFilter),
    /// One of the program's, on our layer.
    PerLayerFilter,
    GlobalFilter,
    /// The layer gets no span above the level that the other layers ask for.
    HighestLevel,
}

/// For an empty profile. `None` if nothing seems to have been expected.
pub(super) fn explain(
    profile: &Profile,
    recorder: &Recorder,
    obstacle: Option<Obstacle>,
    occasion: Occasion,
) -> Option<String> {
    if recorder.has_met_a_span() {
        return Some(of_idle_spans(profile, recorder).to_owned());
    }
    let cause = match obstacle {
        Some(Obstacle::NotInstalled) => {
            "the layer's subscriber was never installed. Call `init` on it".to_owned()
        }
        // This is how a failed `try_init` ends.
        _ if occasion == Occasion::Drop && has_other_subscriber() => return None,
        _ => match obstacle.and_then(of_filter) {
            Some(cause) => cause,
            None => of_missing_spans(profile, occasion)?,
        },
    };
    Some(format!("no span was recorded: {cause}"))
}

fn of_idle_spans(profile: &Profile, recorder: &Recorder) -> &'static str {
    if profile.run().resets > 0 {
        "no span has run since `Handle::reset`"
    } else if recorder.has_paused() {
        "no span ran outside a pause. `Handle::resume` ends one"
    } else {
        "spans were created, but none was entered. Use `entered`, `in_scope` or `instrument`"
    }
}

fn of_filter(obstacle: Obstacle) -> Option<String> {
    let level = LevelFilter::current();
    let filter = match obstacle {
        Obstacle::NotInstalled => return None,
        Obstacle::OurFilter(level) => {
            return Some(format!(
                "`filter({})` hides the more verbose ones{}. Take the filter off the layer",
                name(level),
                example_above(level)
            ));
        }
        Obstacle::PerLayerFilter => {
            return Some("the layer's own filter let none through. Take it off the layer".into());
        }
        Obstacle::HighestLevel if level == LevelFilter::TRACE => return None,
        Obstacle::GlobalFilter | Obstacle::HighestLevel => match env::var("RUST_LOG") {
            Ok(directives) => format!("a filter, probably `RUST_LOG={directives}`,"),
            Err(_) if level == LevelFilter::TRACE => "a filter".to_owned(),
            Err(_) => format!("a filter at {}", name(level)),
        },
    };
    Some(format!(
        "{filter} keeps spans from the layer{}. Give the logger its filter with \
         `fmt::layer().with_filter(…)`, and add `.with(tracing_timetree::layer())` last",
        example_above(level)
    ))
}

fn of_missing_spans(profile: &Profile, occasion: Occasion) -> Option<String> {
    if profile.total() < SHORT_RUN && !occasion.is_signal() {
        return None;
    }
    Some(if STATIC_MAX_LEVEL < LevelFilter::TRACE {
        let level = name(STATIC_MAX_LEVEL);
        format!("a `max_level` feature of `tracing` compiles out all above {level}. Remove it")
    } else if occasion == Occasion::Drop {
        "a scoped subscriber sees only its own thread, which made none. Install it with `init`"
            .to_owned()
    } else {
        "the program made none. Mark functions with `#[instrument]`, or give a service \
         tower-http's `TraceLayer`"
            .to_owned()
    })
}

fn has_other_subscriber() -> bool {
    dispatcher::get_default(|current| !current.is::<NoSubscriber>())
}

fn name(level: LevelFilter) -> String {
    level.to_string().to_uppercase()
}

fn example_above(level: LevelFilter) -> &'static str {
    if level < LevelFilter::DEBUG {
        ", such as tower-http's at DEBUG"
    } else {
        ""
    }
}
