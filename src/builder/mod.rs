mod recording;

use std::{env, fmt, path::PathBuf, sync::Arc};

use tracing_subscriber::{
    filter::Targets,
    fmt::{MakeWriter, writer::BoxMakeWriter},
};

#[cfg(all(unix, feature = "signals"))]
use crate::Signals;
use crate::{
    ClockSource, Error, Handle, Nest, ReportOptions, TimingLayer, TimingSubscriber,
    deliver::{NamedThings, Output, OutputFile, Reporter},
    error::Cause,
    front::{Conventions, Parts, WantedFields},
    handle::nanos,
    os,
    record::{Clock, Config, Ids, Recorder, RowRules},
    settings::Settings,
};

/// Sets up a [`TimingLayer`] or a [`TimingSubscriber`]. It comes from [`builder`](crate::builder).
///
/// A later call wins, so put [`with_env`](Self::with_env) last to let the environment override the
/// code.
///
/// ```
/// use std::time::Duration;
/// use tracing_subscriber::prelude::*;
///
/// let layer = tracing_timetree::builder()
///     .with_field("file")
///     .with_slow(Duration::from_millis(100))
///     .with_settings("view=tree,view=flat,min=1ms")?
///     .with_env()
///     .layer();
/// tracing_subscriber::registry().with(layer).init();
/// # Ok::<(), tracing_timetree::Error>(())
/// ```
#[derive(Default)]
#[must_use = "a builder records nothing until it is made into a layer or a subscriber"]
pub struct Builder {
    settings: Settings,
    filter: Option<Targets>,
    files: Vec<PathBuf>,
    writer: Option<BoxMakeWriter>,
    clock: Option<Box<dyn Fn() -> u64 + Send + Sync>>,
    #[cfg(all(unix, feature = "signals"))]
    signals: Option<Signals>,
    /// They wait for the writer, which may be set later.
    warnings: Vec<String>,
}

impl Builder {
    /// Applies the variables `TIMETREE`, `TIMETREE_FILTER` and `TIMETREE_OUT`, where they are set.
    ///
    /// A bad item gives one warning when the layer is built, and the others still apply.
    pub fn with_env(mut self) -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        if let Some(settings) = variable("TIMETREE") {
            let errors = self.settings.apply(&settings.to_string_lossy());
            (self.warnings).extend(errors.iter().map(|error| format!("TIMETREE: {error}")));
        }
        if let Some(filter) = variable("TIMETREE_FILTER") {
            let (filter, errors) = crate::settings::parse_filter(&filter.to_string_lossy());
            self.filter = filter.or(self.filter);
            (self.warnings).extend(
                errors
                    .iter()
                    .map(|error| format!("TIMETREE_FILTER: {error}")),
            );
        }
        if let Some(paths) = variable("TIMETREE_OUT") {
            let paths = env::split_paths(&paths).filter(|path| !path.as_os_str().is_empty());
            self.files = paths.collect();
        }
        self
    }

    /// Applies settings in the syntax of `TIMETREE`, such as `"view=flat,sort=self,min=1ms,cpu"`.
    ///
    /// # Errors
    ///
    /// For the first bad item, naming it and the valid choices.
    pub fn with_settings(mut self, settings: &str) -> Result<Self, Error> {
        let errors = self.settings.apply(settings);
        errors.into_iter().next().map_or(Ok(self), Err)
    }

    /// Sets how the report looks, in place of all earlier display settings.
    pub fn with_report(mut self, options: ReportOptions) -> Self {
        self.settings.report = options;
        self
    }

    /// Times only the spans that `targets` enables, as `TIMETREE_FILTER` does.
    pub fn with_targets(mut self, targets: Targets) -> Self {
        self.filter = Some(targets);
        self
    }

    /// Adds a file to save along with the report. `TIMETREE_OUT` replaces the files added before it.
    ///
    /// The extension picks the [`Format`](crate::Format), and `{pid}` stands for the process id.
    /// `{time}` stands for the time of the save, and so gives each save a file of its own. A path
    /// that can't be written gives a warning as soon as the layer is built.
    pub fn with_output_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.push(path.into());
        self
    }

    /// Sends the report, slow calls and warnings here instead of to stderr, each in one write.
    ///
    /// The writer is not taken for a terminal: it gets colour and a width only if the settings say
    /// so. It is called on threads of ours, except by [`Handle::finish`]. A slow call's line has been
    /// written by the time that the call has closed, unless the writer does not keep up. After
    /// `WouldBlock` or `Interrupted` it is asked again.
    pub fn with_writer(
        mut self,
        writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static,
    ) -> Self {
        self.writer = Some(BoxMakeWriter::new(writer));
        self
    }

    /// Reads the time, in nanoseconds from any origin, from `nanos`. It must not block.
    ///
    /// On `wasm32-unknown-unknown`, which has no clock, nothing is recorded without one.
    ///
    /// This makes figures exact in tests:
    ///
    /// ```
    /// use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    ///
    /// static NOW: AtomicU64 = AtomicU64::new(0);
    /// let handle = tracing_timetree::builder().with_clock(|| NOW.load(Relaxed)).init();
    /// tracing::info_span!("work").in_scope(|| NOW.store(250, Relaxed));
    /// assert_eq!(handle.snapshot().get(&["work"]).unwrap().time().as_nanos(), 250);
    /// ```
    pub fn with_clock(mut self, nanos: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        self.clock = Some(Box::new(nanos));
        self
    }

    /// Reports on SIGUSR1 too; needs the cargo feature `signals`. The handlers stay for the life of the
    /// process.
    ///
    /// The final report on SIGINT and SIGTERM needs no call. The setting `signals=off` declines it.
    #[cfg(all(unix, feature = "signals"))]
    pub fn with_signals(mut self, signals: Signals) -> Self {
        self.signals = Some(signals);
        self
    }

    /// Makes a layer, to add to a `tracing_subscriber::Registry`. Total starts now.
    #[must_use = "a layer records nothing until it is part of an installed subscriber"]
    pub fn layer(self) -> TimingLayer {
        TimingLayer::new(self.build(Ids::Registry))
    }

    /// Makes a subscriber that does timing and nothing else. Total starts now.
    #[must_use = "a subscriber records nothing until it is installed"]
    pub fn subscriber(self) -> TimingSubscriber {
        TimingSubscriber::new(self.build(Ids::Ours))
    }

    /// Installs the [`subscriber`](Self::subscriber) for the whole program.
    ///
    /// # Errors
    ///
    /// If there is a global subscriber already.
    pub fn try_init(self) -> Result<Handle, Error> {
        let subscriber = self.subscriber();
        let handle = subscriber.handle();
        tracing::subscriber::set_global_default(subscriber)
            .map(|()| handle)
            .map_err(|_| Error(Cause::SubscriberAlreadySet))
    }

    /// As [`try_init`](Self::try_init).
    ///
    /// # Panics
    ///
    /// If there is a global subscriber already.
    #[track_caller]
    pub fn init(self) -> Handle {
        match self.try_init() {
            Ok(handle) => handle,
            Err(error) => panic!("{error}"),
        }
    }

    fn build(self, ids: Ids) -> Parts {
        let _ours = crate::allocator::Uncounted::begin();
        let Settings { recording, report } = self.settings;
        let off = recording.off || (self.clock.is_none() && !os::HAS_CLOCK);
        let output = Output::new(self.writer);
        let mut files = Vec::new();
        if !off {
            self.warnings
                .iter()
                .for_each(|warning| output.warn(warning));
            files = OutputFile::prepare(&self.files, recording.keep, &output);
        }

        let fields = WantedFields::new(&recording);
        let config = Config {
            is_on: !off,
            ids,
            rows: RowRules {
                label_fields: fields.label_names.clone(),
                lines: recording.lines,
                max_rows: recording.max_rows,
            },
            nests_by_stack: recording.nest == Nest::Stack,
            cpu: recording.cpu && !off,
            slow: recording.slow.map(nanos),
            blocked_trace: recording.blocked_trace,
            slow_latency: recording.slow_latency.map(nanos),
            explains: recording.explain,
            adopts: recording.adopt,
            conventions: recording.conventions,
            slowest: if recording.explain {
                recording.slowest as usize
            } else {
                0
            },
            has_captures: !recording.captures.is_empty(),
            has_outcomes: !recording.outcomes.is_empty(),
        };
        let clock = match self.clock {
            Some(custom) => Clock::custom(custom),
            None if !os::HAS_CLOCK => Clock::custom(Box::new(|| 0)),
            None if off || recording.clock == ClockSource::Os => Clock::os(),
            None => Clock::fastest(),
        };
        let announcer = output.clone();
        let listener = Box::new(move |notice| announcer.announce(notice));
        let recorder = Recorder::new(config, clock, listener);
        if !off && recording.cpu && !recorder.measures_cpu() {
            output.warn(&"`cpu` is ignored: this system has no CPU clock per thread");
        }

        let named = NamedThings {
            callsites: Default::default(),
            filter: self.filter.clone(),
            settings: recording.clone(),
            obstacle: Default::default(),
        };
        let reporter = Reporter::new(Arc::clone(&recorder), off, named, output, report, files);
        if !off {
            recorder.estimate_overhead();
        }
        if let Some(period) = recording.every.filter(|_| !off) {
            reporter.save_periodically(period);
        }
        #[cfg(all(unix, feature = "signals"))]
        if let Some(signals) = self.signals {
            // Even when off, or a SIGUSR1 that asks for a report would kill the program.
            reporter.report_on_usr1();
            if signals == Signals::Usr1IntTerm && recording.signals {
                reporter.always_report_on_interrupt();
            }
        }
        #[cfg(unix)]
        if recording.signals && !off {
            reporter.report_on_interrupt();
        }
        Parts {
            off,
            filter: self.filter,
            fields,
            conventions: Conventions::new(recording.conventions),
            recorder,
            reporter,
        }
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("settings", &self.settings)
            .field("filter", &self.filter)
            .field("files", &self.files)
            .finish_non_exhaustive()
    }
}
