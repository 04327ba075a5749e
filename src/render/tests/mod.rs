//! What a scripted clock cannot produce: overhead, CPU time, memory and extreme figures.

mod measured;
mod properties;

use std::sync::Arc;

use crate::profile::{Figures, Histogram, Profile, RowKey, RowKind, Run, TreeBuilder};

const MS: u64 = 1_000_000;

/// A row without children, whose calls were entered once each.
fn calls(nanos: &[u64]) -> Figures {
    let samples = Histogram::of(nanos);
    let mut figures = Figures {
        calls: samples.count(),
        time: samples.sum(),
        self_time: samples.sum(),
        ..Figures::default()
    };
    figures.latency.finished = samples.clone();
    figures.entry_time.finished = samples;
    figures
}

/// Each row is given by its path, as `a/b`, and its own figures. A name in brackets has no target.
fn profile(run: Run, rows: impl IntoIterator<Item = (impl AsRef<str>, Figures)>) -> Profile {
    tree_of(rows).finish(run)
}

fn tree_of(rows: impl IntoIterator<Item = (impl AsRef<str>, Figures)>) -> TreeBuilder {
    let mut tree = TreeBuilder::default();
    for (order, (path, figures)) in (0..).zip(rows) {
        let row = path.as_ref().split('/').fold(None, |parent, name| {
            let target = if name.starts_with('(') { "" } else { "app" };
            Some(tree.row(parent, &Arc::new(RowKey::new(RowKind::Span, name, target))))
        });
        *tree.figures(row.unwrap()) = Figures {
            first_entry: Some(order),
            ..figures
        };
    }
    tree
}

fn show(profile: &Profile, settings: &str) -> String {
    profile.display(&settings.parse().unwrap()).to_string()
}
