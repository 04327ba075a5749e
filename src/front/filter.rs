use tracing_core::{Interest, Level, LevelFilter, Metadata};
use tracing_subscriber::layer::{Context, Filter};

/// The filter for a timing layer beside a logger, from [`filter`](crate::filter).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimingFilter {
    pub(crate) level: LevelFilter,
}

impl TimingFilter {
    #[inline]
    fn passes(self, site: &Metadata<'_>) -> bool {
        *site.level() <= self.level && (site.is_span() || tells_of_failure(site))
    }
}

impl<S> Filter<S> for TimingFilter {
    #[inline]
    fn enabled(&self, site: &Metadata<'_>, _: &Context<'_, S>) -> bool {
        self.passes(site)
    }

    /// Our "no" to `enabled!` stays in a thread-local of `tracing-subscriber`, and would hide the
    /// next span from the layer unless we are asked again.
    fn callsite_enabled(&self, site: &'static Metadata<'static>) -> Interest {
        match self.passes(site) {
            true => Interest::sometimes(),
            false => Interest::never(),
        }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level)
    }
}

#[inline]
pub(super) fn tells_of_failure(site: &Metadata<'_>) -> bool {
    site.is_event() && *site.level() == Level::ERROR
}
