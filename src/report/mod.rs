//! What a report says, whatever shows it: the text views, the page and the command all draw on it.
//!
//! Each column, mark, line under a row, footnote, view and order is defined here and nowhere else.
//! A file uses only those before it in this list: `value`, `column`, `view`, `mark`, `latency`,
//! `heat`, `note`, `caveats`, `outside`, `capturable`, `subline`, `options`, `setters`, `focus`,
//! `select`, `spans`, `workload`, `context`, `waterfall`, `tail`, `open`, `findings`, `service`.

pub(crate) mod capturable;
mod causes;
pub(crate) mod caveats;
pub(crate) mod column;
mod context;
mod findings;
pub(crate) mod focus;
mod heat;
pub(crate) mod latency;
pub(crate) mod mark;
pub(crate) mod note;
pub(crate) mod open;
pub(crate) mod options;
pub(crate) mod outside;
pub(crate) mod select;
pub(crate) mod service;
mod setters;
mod spans;
mod subline;
pub(crate) mod tail;
pub(crate) mod value;
mod view;
pub(crate) mod waterfall;
pub(crate) mod workload;

pub use column::Column;
pub(crate) use context::Report;
pub use findings::{Finding, FindingKind};
pub(crate) use heat::{Heat, HeatMap};
pub(crate) use mark::Mark;
pub(crate) use note::{Note, Notes};
pub use options::ReportOptions;
pub(crate) use service::Service;
pub(crate) use spans::Spans;
pub(crate) use subline::Subline;
pub(crate) use value::{Basis, MILLION, Scale, Value};
pub use view::{Sort, View};
