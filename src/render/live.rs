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
