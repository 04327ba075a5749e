//! Keeps the `log` crate's level where it would be without us.
//!
//! `init` and `reload` copy it from `tracing`'s highest level, which we have raised. We are not called
//! after that, so we lower it at the first chance.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use tracing_core::{LevelFilter, dispatcher, subscriber::NoSubscriber};

use crate::front::sites::to_log_filter;

#[derive(Default)]
pub(super) struct LogLevel {
    /// A level from before the subscriber is the program's own choice.
    may_lower: AtomicBool,
    /// The level that we found, and the one that we set.
    change: Mutex<Option<(log::LevelFilter, log::LevelFilter)>>,
}

impl LogLevel {
    pub(super) fn note_installation(&self) {
        let is_unset = log::max_level() == log::LevelFilter::Off;
        self.may_lower.store(is_unset, Relaxed);
    }

    /// If `log`'s records go to our subscriber, this question comes back to us, and we refuse it.
    pub(super) fn lower_if_bridged(&self, level: LevelFilter) {
        if self.is_above(level)
            && let Some(highest) = log::max_level().to_level()
        {
            log::logger().enabled(&log::Metadata::builder().level(highest).build());
        }
    }

    /// For a `log` record that has reached us and is above `level`.
    #[cold]
    pub(super) fn lower(&self, level: LevelFilter) {
        if self.is_above(level)
            && !has_scoped_subscribers()
            && let Ok(mut change) = self.change.try_lock()
        {
            *change = Some((log::max_level(), to_log_filter(level)));
            log::set_max_level(to_log_filter(level));
        }
    }

    /// A filter has changed, or there is a new subscriber. Either may want more.
    pub(super) fn restore(&self) {
        let change = self.change.try_lock().ok().and_then(|mut it| it.take());
        if let Some((found, set)) = change
            && log::max_level() == set
        {
            log::set_max_level(found);
        }
    }

    fn is_above(&self, level: LevelFilter) -> bool {
        self.may_lower.load(Relaxed) && log::max_level() > to_log_filter(level)
    }
}

/// From within a callback, `tracing` gives out the current subscriber only while all is global.
fn has_scoped_subscribers() -> bool {
    dispatcher::get_default(|current| current.is::<NoSubscriber>())
}
