//! Text for people: units, escaping, shortening and the table frame. It knows nothing of profiles.

mod apart;
mod display;
mod medium;
pub(crate) mod similar;
pub(crate) mod table;
pub(crate) mod units;

pub(crate) use apart::cut_apart;
#[cfg(feature = "export")]
pub(crate) use apart::differences;
#[cfg(feature = "json")]
pub(crate) use display::shorten;
#[cfg(feature = "cli")]
pub(crate) use display::wrap_list;
pub(crate) use display::{escape, width, wrap};
pub(crate) use medium::{CUSTOMARY_WIDTH, Medium};
pub(crate) use similar::closest;
