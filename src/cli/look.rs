//! How a table of the command's own is drawn, and the flags for that.

use std::{fmt, num::NonZeroUsize};

use clap::{Args, ColorChoice};

use crate::{
    report::Note,
    text::{
        Medium,
        table::{Column, Table},
        units::counted,
    },
};

#[derive(Debug, Args)]
pub(super) struct Look {
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", ignore_case = true)]
    color: ColorChoice,
    /// Draw with ASCII only
    #[arg(long)]
    ascii: bool,
    /// Fit this many columns of text, rather than the terminal
    #[arg(long, value_name = "N", value_parser = parse_width)]
    width: Option<Width>,
}

#[derive(Clone, Copy, Debug)]
enum Width {
    Auto,
    Off,
    Cells(NonZeroUsize),
}

impl Look {
    pub(super) fn medium(&self) -> Medium {
        let stdout = Medium::of_stdout();
        Medium {
            width: match self.width {
                None | Some(Width::Auto) => stdout.width,
                Some(Width::Off) => None,
                Some(Width::Cells(cells)) => Some(cells.get()),
            },
            color: match self.color {
                ColorChoice::Always => true,
                ColorChoice::Never => false,
                ColorChoice::Auto => stdout.color,
            },
            ascii: self.ascii,
        }
    }
}

fn parse_width(text: &str) -> Result<Width, &'static str> {
    match text.to_lowercase().as_str() {
        "auto" => Ok(Width::Auto),
        "off" => Ok(Width::Off),
        cells => (cells.parse().map(Width::Cells))
            .map_err(|_| "expected a whole number above zero, auto or off"),
    }
}

pub(super) fn parse_rows(text: &str) -> Result<usize, &'static str> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(usize::MAX);
    }
    text.parse().map_err(|_| "expected a number, or `all`")
}

pub(super) fn note_on_rows(left_out: usize) -> Option<String> {
    let rows = counted(left_out as u64, "row", "rows");
    (left_out > 0).then(|| format!("{rows} left out: --rows all shows them"))
}

pub(super) fn column((heading, importance): (&str, u8)) -> Column {
    Column {
        heading: heading.to_owned(),
        left_aligned: false,
        importance,
    }
}

/// Says what each row's figures are.
pub(super) fn measure_column() -> Column {
    Column {
        left_aligned: true,
        ..column(("Metric", 2))
    }
}

/// With a last note on the columns that had no room.
pub(super) fn write_table(
    out: &mut impl fmt::Write,
    table: &Table,
    notes: &[String],
    medium: Medium,
) -> fmt::Result {
    let layout = table.layout(medium);
    table.write(out, &layout)?;
    medium.write_notes(out, notes)?;
    let dropped = table.dropped_columns(&layout);
    let note = dropped.map(|(headings, width)| Note::no_room_for(&headings, width).text());
    medium.write_notes(out, note.as_slice())
}
