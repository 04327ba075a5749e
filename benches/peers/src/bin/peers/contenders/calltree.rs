//! tracing-calltree, with its default window of 100 samples.

use anyhow::Result;
use tracing_calltree::{CallTree, NodeSnapshot};

use super::install;
use crate::tally::Tally;

pub fn record(run: impl FnOnce()) -> Result<Tally> {
    let tree = CallTree::new();
    install(tree.layer())?;
    run();
    Ok(Tally::Calls(calls_in(&tree.snapshot().roots)))
}

fn calls_in(nodes: &[NodeSnapshot]) -> u64 {
    nodes
        .iter()
        .map(|node| node.total_calls + calls_in(&node.children))
        .sum()
}
