//! The report to explore in a browser: one file that needs no network.
//!
//! Every figure and its text is computed here and embedded as JSON. The scripts in `page/` only
//! draw it.
//!
//! The scripts have no build step. `place.js` holds the one state, and `scene.js` works out what it
//! means.

pub(crate) mod advice;
mod bands;
pub(crate) mod chart;
pub(crate) mod columns;
mod differences;
pub(crate) mod flame;
mod kept;
mod measures;
pub(crate) mod pool;
pub(crate) mod report;
mod sublines;
pub(crate) mod view;
mod waterfall;

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Serializer, ser::Formatter};

use crate::profile::{Nanos, Profile};

macro_rules! joined {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("page/", $file)), "\n"),+)
    };
}

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = joined!(
    "theme.css",
    "layout.css",
    "table.css",
    "details.css",
    "waterfall.css"
);
/// It runs before anything is painted.
const THEME_SCRIPT: &str = include_str!("page/theme.js");
const SCRIPT: &str = joined!(
    "dom.js",
    "names.js",
    "tree.js",
    "kept.js",
    "place.js",
    "address.js",
    "search.js",
    "outline.js",
    "scene.js",
    "explorer.js",
    "columns.js",
    "table.js",
    "frames.js",
    "flame.js",
    "waterfall.js",
    "chart.js",
    "bands.js",
    "details.js",
    "advice.js",
    "renewal.js",
    "refresh.js",
    "controls.js",
    "keys.js",
    "main.js"
);

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    write_page(&report::Report::of(profile), out)
}

pub(crate) fn write_page(report: &report::Report, out: &mut dyn Write) -> io::Result<()> {
    let page = TEMPLATE
        .replace("{{style}}", STYLE)
        .replace("{{theme}}", THEME_SCRIPT)
        .replace("{{script}}", SCRIPT);
    let (before, after) = page
        .split_once("{{report}}")
        .expect("the template has a place for the report");
    out.write_all(before.as_bytes())?;
    report.serialize(&mut Serializer::with_formatter(&mut *out, WithinScript))?;
    out.write_all(after.as_bytes())
}

/// Only a `<` can end a script element or start a comment in it. JSON has them only in strings.
struct WithinScript;

impl Formatter for WithinScript {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        for (position, part) in text.split('<').enumerate() {
            if position > 0 {
                out.write_all(br"\u003c")?;
            }
            out.write_all(part.as_bytes())?;
        }
        Ok(())
    }
}

/// The length of a bar, for a `part` of at most `whole`.
fn thousandths(part: Nanos, whole: Nanos) -> u16 {
    let thousandths = part.saturating_mul(1_000).checked_div(whole);
    thousandths.unwrap_or(0).min(1_000) as u16
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::profile::{RowKey, RowKind, Run, TreeBuilder};

    #[test]
    fn no_name_reaches_the_markup() {
        let name = "</script><!--<script>{{script}}{{report}}";
        let mut tree = TreeBuilder::default();
        tree.row(None, &Arc::new(RowKey::new(RowKind::Span, name, name)));
        let mut page = Vec::new();
        write(&tree.finish(Run::default()), &mut page).unwrap();

        let page = String::from_utf8(page).unwrap();
        let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
        let (json, rest) = rest.split_once('<').unwrap();
        assert!(rest.starts_with("/script>\n"));
        let report: serde_json::Value = serde_json::from_str(json).unwrap();
        let id = report["folded"]["names"][0].as_u64().unwrap();
        assert_eq!(report["texts"][id as usize], name);
    }
}
