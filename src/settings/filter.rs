//! The variable `TIMETREE_FILTER`.

use tracing_subscriber::filter::Targets;

use crate::error::{Cause, Error};

/// The filter made of the good directives, if there is any, and an error for each bad one.
pub(crate) fn parse_filter(text: &str) -> (Option<Targets>, Vec<Error>) {
    let (mut good, mut errors) = (Vec::new(), Vec::new());
    for item in text
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
    {
        // `Targets` would take the space in `h2 = trace` for part of a name.
        let directive = item.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        if directive.parse::<Targets>().is_ok() && !directive.contains('[') {
            good.push(directive);
        } else {
            errors.push(Error(Cause::Setting {
                item: item.to_owned(),
                problem: "expected LEVEL, TARGET or TARGET=LEVEL, where a level is \
                          off, error, warn, info, debug or trace"
                    .to_owned(),
            }));
        }
    }
    let filter = (!good.is_empty()).then(|| good.join(",").parse().ok());
    (filter.flatten(), errors)
}
