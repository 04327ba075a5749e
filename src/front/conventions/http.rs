//! Reads a call's route and status from the fields that OpenTelemetry defines for them.

use std::{
    cell::Cell,
    fmt::{self, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use tracing_core::field::{Field, Visit};

use super::sql;
use crate::{
    allocator::Uncounted,
    front::short_text::ShortText,
    record::{Route, Site, Status},
};

thread_local! {
    /// Keeps its buffers from one span to the next.
    static SCRATCH: Cell<Option<Box<Reader>>> = const { Cell::new(None) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Name,
    Pattern,
    Method,
    OtelStatus,
    HttpStatus,
}

fn meaning(field: &Field) -> Option<Meaning> {
    Some(match field.name() {
        "otel.name" => Meaning::Name,
        "http.route" => Meaning::Pattern,
        "http.request.method" | "http.method" => Meaning::Method,
        "otel.status_code" => Meaning::OtelStatus,
        "http.response.status_code" | "http.status_code" => Meaning::HttpStatus,
        _ => return None,
    })
}

pub(super) fn has_fields(site: Site) -> bool {
    let mut meanings = site.fields().iter().filter_map(|field| meaning(&field));
    meanings.any(|meaning| meaning != Meaning::Method)
}

/// Gives `take` what the values that `visit` offers say, if they say anything.
///
/// Formatting is the user's code, so this thread must not be inside the recorder.
pub(in crate::front) fn read(
    visit: impl FnOnce(&mut dyn Visit),
    take: impl FnOnce(&mut Route, Status),
) {
    let _ours = Uncounted::begin();
    let spare = SCRATCH.try_with(Cell::take).unwrap_or_default();
    let mut reader = spare.unwrap_or_default();
    visit(&mut *reader);
    let status = std::mem::take(&mut reader.status);
    if status != Status::default() || !reader.route.is_empty() {
        take(&mut reader.route, status);
        reader.route.clear();
    }
    let _ = SCRATCH.try_with(|scratch| scratch.set(Some(reader)));
}

#[derive(Default)]
struct Reader {
    route: Route,
    status: Status,
    formatted: String,
}

impl Reader {
    fn take(&mut self, meaning: Meaning, text: &str) {
        match meaning {
            Meaning::Name if sql::is_statement(text) => sql::name(text, &mut self.route.name),
            Meaning::Name => set(&mut self.route.name, without_query(text)),
            Meaning::Pattern => set(&mut self.route.pattern, without_query(text)),
            Meaning::Method => set(&mut self.route.method, text),
            Meaning::HttpStatus => {
                let code = first_word(text).parse().unwrap_or(0);
                self.status.update(Status::of_http(code));
            }
            Meaning::OtelStatus => {
                let word = first_word(text);
                let has_failed = word.eq_ignore_ascii_case("error");
                if has_failed || word.eq_ignore_ascii_case("ok") {
                    self.status.update(Status::of_otel(has_failed));
                }
            }
        }
    }
}

impl Visit for Reader {
    fn record_u64(&mut self, field: &Field, code: u64) {
        if meaning(field) == Some(Meaning::HttpStatus) {
            self.status.update(Status::of_http(code));
        }
    }

    fn record_i64(&mut self, field: &Field, code: i64) {
        self.record_u64(field, code.try_into().unwrap_or(0));
    }

    fn record_str(&mut self, field: &Field, text: &str) {
        if let Some(meaning) = meaning(field) {
            self.take(meaning, text);
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let Some(meaning) = meaning(field) else {
            return;
        };
        let mut text = std::mem::take(&mut self.formatted);
        text.clear();
        // Without us the value might never have been formatted, so its panic is not the program's.
        if catch_unwind(AssertUnwindSafe(|| write!(text, "{value:?}"))).is_ok() {
            let unquoted = text.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
            self.take(meaning, unquoted.unwrap_or(&text));
        }
        self.formatted = text;
    }
}

fn set(buffer: &mut String, value: &str) {
    buffer.clear();
    let mut text = ShortText::new(buffer);
    text.push(value);
    text.finish();
}

/// As in `"ERROR"`, `Error { description: … }` and `503 Service Unavailable`.
fn first_word(text: &str) -> &str {
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.find(|word| !word.is_empty()).unwrap_or_default()
}

/// A query string can hold secrets. A `?` in braces, or at the end, is part of a route's pattern.
fn without_query(name: &str) -> &str {
    if !name.contains('?') {
        return name;
    }
    let mut open_braces = 0_usize;
    for (at, byte) in name.bytes().enumerate() {
        match byte {
            b'{' => open_braces += 1,
            b'}' => open_braces = open_braces.saturating_sub(1),
            b'?' if at + 1 < name.len() && (open_braces == 0 || !name[at..].contains('}')) => {
                return &name[..at];
            }
            _ => {}
        }
    }
    name
}
