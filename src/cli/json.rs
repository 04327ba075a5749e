//! A verdict as JSON, for scripts.

use std::io::{self, Write};

use clap::ValueEnum;
use serde::{Serialize, Serializer};

use super::doubt::{Doubt, Kind};
use crate::text::escape;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum VerdictFormat {
    Text,
    Json,
}

/// The keys that `diff` and `check` share.
#[derive(Serialize)]
pub(super) struct Doubts<'a> {
    strict: bool,
    cut_short: bool,
    doubts: &'a [Doubt],
}

impl<'a> Doubts<'a> {
    pub(super) fn new(doubts: &'a [Doubt], strict: bool) -> Self {
        Self {
            strict,
            cut_short: doubts.iter().any(|doubt| doubt.kind == Kind::CutShort),
            doubts,
        }
    }
}

pub(super) fn write(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    (serde_json::to_string_pretty(document)?.lines()).try_for_each(|line| write_line(out, line))
}

/// As in a saved profile: a string, where a reader's floating point would round the number.
pub(super) struct Exact(pub(super) u128);

impl Serialize for Exact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0 > 1 << f64::MANTISSA_DIGITS {
            serializer.collect_str(&self.0)
        } else {
            serializer.serialize_u128(self.0)
        }
    }
}

/// JSON lets a string hold some characters raw that a terminal would obey.
fn write_line(out: &mut dyn Write, line: &str) -> io::Result<()> {
    if escape(line) == line {
        return writeln!(out, "{line}");
    }
    for character in line.chars() {
        let mut buffer = [0; 4];
        let text: &str = character.encode_utf8(&mut buffer);
        if escape(text) == text {
            out.write_all(text.as_bytes())?;
        } else {
            write!(out, "\\u{:04x}", u32::from(character))?;
        }
    }
    writeln!(out)
}
