//! The line for one call under the setting `slow_latency`.

use crate::{
    record::SlowLatency,
    text::{escape, units::duration},
};

/// With its line break: `request took 5.012 s (id=4711), 4.870 s of it in db`.
pub(crate) fn slow_latency_line(call: &SlowLatency) -> String {
    let verb = if call.has_failed {
        "failed after"
    } else if call.is_cancelled {
        "was cancelled after"
    } else {
        "took"
    };
    let mut line = format!("{} {verb} {}", call.name, duration(call.latency.into()));
    let fields: Vec<_> = (call
        .fields
        .iter()
        .map(|(name, value)| format!("{name}={value}")))
    .collect();
    if !fields.is_empty() {
        line += &format!(" ({})", fields.join(", "));
    }
    if let Some((child, share)) = &call.costliest {
        line += &format!(", {} of it in {child}", duration((*share).into()));
        let own = call.latency.saturating_sub(call.in_children);
        if own > *share {
            line += &format!(" and {} in no child", duration(own.into()));
        }
    }
    format!("{}\n", escape(&line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cancelled_call_is_not_said_to_have_finished() {
        let call = SlowLatency {
            name: "request".to_owned(),
            fields: Vec::new(),
            latency: 200_000_000,
            has_failed: false,
            is_cancelled: true,
            costliest: Some(("query".to_owned(), 150_000_000)),
            in_children: 150_000_000,
        };
        assert_eq!(
            slow_latency_line(&call),
            "request was cancelled after 200.0 ms, 150.0 ms of it in query\n"
        );
    }
}
