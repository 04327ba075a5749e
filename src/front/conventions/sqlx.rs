//! Reads the events in which sqlx tells of a query that has ended, or of a wait for a connection.

use std::{cell::Cell, fmt, hash::BuildHasher, time::Duration};

use rustc_hash::FxBuildHasher;
use tracing_core::{
    Event, Metadata,
    field::{Field, Visit},
};

use super::sql;
use crate::{
    allocator::Uncounted,
    front::sites::is_from_log,
    profile::{ACQUIRE_TARGET, QUERY_TARGET},
    record::{Reported, Site},
};

const REMEMBERED: usize = 64;

thread_local! {
    static NAMES: Cell<Option<Names>> = const { Cell::new(None) };
}

/// The names of recent statements, each with a hash of its statement.
struct Names(Box<[(Option<u64>, String)]>);

impl Names {
    fn new() -> Self {
        Self(vec![Default::default(); REMEMBERED].into())
    }

    /// Where the statement's name is.
    fn find(&mut self, statement: &str) -> usize {
        let hash = FxBuildHasher.hash_one(statement);
        let position = hash as usize % REMEMBERED;
        let (known, name) = &mut self.0[position];
        if known.replace(hash) != Some(hash) {
            sql::name(statement, name);
        }
        position
    }
}

/// Also true for the `enabled!` with which sqlx asks whether to make the event.
#[inline]
pub(in crate::front) fn is_of_sqlx(site: &Metadata<'_>) -> bool {
    matches!(site.target(), QUERY_TARGET | ACQUIRE_TARGET) && !site.is_span() && !is_from_log(site)
}

/// sqlx reports a slow query at a higher level than the others.
pub(in crate::front) fn is_slow_query(site: Site) -> bool {
    site.fields().field("slow_threshold").is_some()
}

/// Whether a span of this site stands for one query already, as sea-orm's and sqlx-tracing's do.
pub(in crate::front) fn covers_query(site: Site) -> bool {
    let tells_of_query = |field: Field| field.name().starts_with("db.");
    site.target().starts_with("sea_orm")
        || site.target().starts_with("sqlx_tracing")
        || site.fields().iter().any(tells_of_query)
}

/// Gives `take` what the event reports, and how many nanoseconds that took.
pub(in crate::front) fn read(event: &Event<'_>, take: impl FnOnce(Reported, u64)) {
    let _ours = Uncounted::begin();
    let names = NAMES.try_with(Cell::take).unwrap_or_default();
    let mut reader = Reader {
        names: names.unwrap_or_else(Names::new),
        name: None,
        seconds: None,
    };
    event.record(&mut reader);
    if let Some(seconds) = reader.seconds {
        // Whatever is too long is cut to its parent.
        let length = Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX);
        let reported = match event.metadata().target() {
            QUERY_TARGET => {
                let name = reader.name.unwrap_or_else(|| reader.names.find(""));
                Reported::Query(&reader.names.0[name].1)
            }
            _ => Reported::Acquire,
        };
        take(reported, length.as_nanos().try_into().unwrap_or(u64::MAX));
    }
    let _ = NAMES.try_with(|names| names.set(Some(reader.names)));
}

struct Reader {
    names: Names,
    name: Option<usize>,
    seconds: Option<f64>,
}

impl Visit for Reader {
    /// The statement is empty if the summary is all of it.
    fn record_str(&mut self, field: &Field, text: &str) {
        let is_statement = match field.name() {
            "db.statement" => !text.is_empty(),
            "summary" => self.name.is_none(),
            _ => false,
        };
        if is_statement {
            self.name = Some(self.names.find(text));
        }
    }

    fn record_f64(&mut self, field: &Field, seconds: f64) {
        // sqlx 0.7 and 0.8 spell it so.
        if let "elapsed_secs" | "acquired_after_secs" | "aquired_after_secs" = field.name() {
            self.seconds = Some(seconds);
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}
