//! Reads whether a call has failed from the fields that OpenTelemetry defines for that.

use std::{
    fmt::{self, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use smallvec::SmallVec;
use tracing_core::field::{Field, Visit};

use crate::record::{Site, Status};

const OTEL_STATUS: &str = "otel.status_code";
const HTTP_STATUSES: [&str; 2] = ["http.response.status_code", "http.status_code"];
const FIRST_SERVER_ERROR: u64 = 500;

pub(super) fn may_be_in(site: Site) -> bool {
    site.fields().iter().any(|field| is_status(&field))
}

/// Formatting is the user's code, so this thread must not be inside the recorder.
pub(super) fn read(visit: impl FnOnce(&mut dyn Visit)) -> Status {
    let mut reader = Reader(Status::Unknown);
    visit(&mut reader);
    reader.0
}

fn is_status(field: &Field) -> bool {
    field.name() == OTEL_STATUS || HTTP_STATUSES.contains(&field.name())
}

struct Reader(Status);

impl Visit for Reader {
    fn record_u64(&mut self, field: &Field, code: u64) {
        if HTTP_STATUSES.contains(&field.name()) && (100..600).contains(&code) {
            let has_failed = code >= FIRST_SERVER_ERROR;
            self.0.update(Status::Http { has_failed });
        }
    }

    fn record_i64(&mut self, field: &Field, code: i64) {
        self.record_u64(field, code.try_into().unwrap_or(0));
    }

    fn record_str(&mut self, field: &Field, text: &str) {
        if !is_status(field) {
            return;
        }
        // As in `"ERROR"`, `Error { description: … }` and `503 Service Unavailable`.
        let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
        let word = words.find(|word| !word.is_empty()).unwrap_or_default();
        if field.name() != OTEL_STATUS {
            self.record_u64(field, word.parse().unwrap_or(0));
        } else if word.eq_ignore_ascii_case("ok") {
            self.0.update(Status::Otel { has_failed: false });
        } else if word.eq_ignore_ascii_case("error") {
            self.0.update(Status::Otel { has_failed: true });
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if is_status(field) {
            let mut start = Start::default();
            // Without us the value might never have been formatted, so its panic is not the program's.
            let _ = catch_unwind(AssertUnwindSafe(|| write!(start, "{value:?}")));
            self.record_str(field, &String::from_utf8_lossy(&start.0));
        }
    }
}

/// As much of a text as fits without an allocation.
#[derive(Default)]
struct Start(SmallVec<[u8; 16]>);

impl Write for Start {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self.0.inline_size() - self.0.len();
        self.0.extend(text.bytes().take(room));
        Ok(())
    }
}
