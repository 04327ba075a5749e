use std::{fmt, path::Path, str::FromStr};

use crate::error::{Cause, Error};

/// For error messages.
pub(crate) const EXTENSIONS: &str = ".json, .folded, .pb.gz, .csv, .prom, .html or .pftrace";

/// A file format for [`Profile::write`](crate::Profile::write).
///
/// JSON needs the cargo feature `json`, which is on by default. The others need `export`.
///
/// It displays as its name in lower case, and parses from that or from its extension, in any case.
///
/// ```
/// use tracing_timetree::Format;
///
/// let format: Format = "pprof".parse()?;
/// assert_eq!(format!("{format}: run.{}", format.extension()), "pprof: run.pb.gz");
/// # Ok::<(), tracing_timetree::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// `.json`: the whole profile, and the only format that can be read back.
    Json,
    /// `.folded`: Self per path as folded stacks, for inferno, `flamegraph.pl` and speedscope.
    ///
    /// A viewer adds up Self, so a frame includes its detached children. The format has no escapes, so
    /// some names change: `[u8; 4]` becomes `[u8: 4]`, and `step 2` becomes `step_2`.
    ///
    /// In a very deep tree, recursion is folded. If that is not enough, one frame `(deeper)` stands for
    /// the ancestors past the first 400 bytes. The same goes for pprof.
    Folded,
    /// `.pb.gz`: gzipped pprof, for `go tool pprof`, Pyroscope, Parca and speedscope.
    ///
    /// | Sample type | Value |
    /// |---|---|
    /// | `wall`, the default | Self |
    /// | `calls` | Calls |
    /// | `latency` | Own latency, as far as the top-level row waited for it |
    /// | `cpu`, `alloc_objects`, `alloc_space` | The row's own CPU time and allocations, if measured |
    ///
    /// `go tool pprof -sample_index=latency` shows the critical path. A continuous profiler expects one
    /// interval in each upload, so send it [`Profile::since`](crate::Profile::since).
    Pprof,
    /// `.csv`: one line per row, for spreadsheets and data frames.
    ///
    /// It is RFC 4180 in UTF-8, with no byte order mark. In Excel, import it with **Data > From
    /// Text/CSV**. A cell is empty if its figure was not measured. The columns are always these:
    ///
    /// - `path`, `kind`, `name`, `labels`, `target`, `location`, `detached`, `recursive`, `depth`
    /// - `calls`, `entries`, `running`, `time_ns`, `self_ns`, `waiting_ns`
    /// - `latency_min_ns`, `latency_mean_ns`, `latency_p50_ns`, `latency_p90_ns`, `latency_p99_ns`,
    ///   `latency_max_ns`, and the same six with `entry_`
    /// - `cpu_ns`, `self_cpu_ns`, `user_ns`, `system_ns`
    /// - `allocations`, `self_allocations`, `bytes`, `self_bytes`, `net_bytes`, `peak_bytes`
    /// - `total_ns`, `critical_ns`, `own_latency_ns`, `own_waiting_ns`, `errors`, `cancelled`
    ///
    /// `path` joins the names with `/`, and quotes a name that has a `/`, a `"` or a control character.
    /// In a very deep tree, `"…17"` stands for the far ancestors, and says that the parent is row 17.
    ///
    /// Text that begins with `=`, `+`, `-`, `@` or `'` gets an apostrophe in front, so that no
    /// spreadsheet runs it. So does such text after a `;`.
    Csv,
    /// `.prom`: counters and histograms as OpenMetrics text, for Prometheus.
    ///
    /// Serve it as `application/openmetrics-text; version=1.0.0; charset=utf-8`. No counter goes down,
    /// except after a reset. Each name begins with `timetree_`:
    ///
    /// | Metric | Of |
    /// |---|---|
    /// | `latency_seconds`, `entry_seconds` | Histograms of the calls and entries that have ended |
    /// | `self_seconds_total`, `waiting_seconds_total` | Self and Waiting |
    /// | `errors_total`, `cancelled_calls_total` | Failed and cancelled calls |
    /// | `running_calls` | A gauge of the calls that are entered |
    /// | `self_cpu_seconds_total`, `self_allocations_total`, `self_allocated_bytes_total` | Usage, if measured |
    /// | `recorded_seconds_total` | Total, with no labels |
    ///
    /// The buckets are 1, 2.5 and 5 in each decade from 1 µs to 100 s. A sample up to 0.8% above a
    /// bound may count within it.
    ///
    /// The label `path` has the names from the top, with recursion folded. `span` is the last name
    /// alone, and `origin` has the targets along the path. The first 300 rows get their own series. The
    /// next 100 names are summed as `(other paths)/name`, and all the rest as `(other paths)`. Very
    /// long names reach these limits sooner.
    OpenMetrics,
    /// `.html`: an interactive page in one file.
    Html,
    /// `.pftrace`: each row's [slowest](crate::Row::slowest) calls on a timeline, for Perfetto.
    ///
    /// Each row is a group, and each kept call is a track with its critical path nested in it. Calls
    /// that overlap a sibling are on tracks named `concurrent`. A slice has the categories `critical`,
    /// `failed`, `cancelled`, `waiting` or `running` where they apply. Its arguments have the captured
    /// fields.
    Perfetto,
}

impl Format {
    pub(crate) const ALL: [Self; 7] = [
        Self::Json,
        Self::Folded,
        Self::Pprof,
        Self::Csv,
        Self::OpenMetrics,
        Self::Html,
        Self::Perfetto,
    ];

    /// The format that a file's extension names, in any letter case.
    ///
    /// ```
    /// use std::path::Path;
    /// use tracing_timetree::Format;
    ///
    /// assert_eq!(Format::from_path(Path::new("out/run.pb.gz")), Some(Format::Pprof));
    /// assert_eq!(Format::from_path(Path::new("out/run.txt")), None);
    /// ```
    pub fn from_path(path: &Path) -> Option<Format> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        (Self::ALL.into_iter()).find(|format| {
            (name.strip_suffix(format.extension())).is_some_and(|stem| stem.ends_with('.'))
        })
    }

    /// The extension of a file in this format, without the first dot: `json`, `pb.gz`.
    #[must_use]
    pub fn extension(self) -> &'static str {
        self.name_and_extension().1
    }

    pub(crate) fn name(self) -> &'static str {
        self.name_and_extension().0
    }

    fn name_and_extension(self) -> (&'static str, &'static str) {
        match self {
            Self::Json => ("json", "json"),
            Self::Folded => ("folded", "folded"),
            Self::Pprof => ("pprof", "pb.gz"),
            Self::Csv => ("csv", "csv"),
            Self::OpenMetrics => ("openmetrics", "prom"),
            Self::Html => ("html", "html"),
            Self::Perfetto => ("perfetto", "pftrace"),
        }
    }

    /// For error messages.
    pub(crate) fn names() -> String {
        let [first @ .., last] = Self::ALL.map(Self::name);
        format!("{} or {last}", first.join(", "))
    }

    /// The cargo feature that this format needs, if it is off.
    pub(crate) fn missing_feature(self) -> Option<&'static str> {
        super::encoder(self).is_err().then(|| self.feature())
    }

    pub(super) fn feature(self) -> &'static str {
        match self {
            Self::Json => "json",
            _ => "export",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_named = |format: &Self| {
            (<[&str; 2]>::from(format.name_and_extension()).iter())
                .any(|name| name.eq_ignore_ascii_case(text))
        };
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            let (name, choices) = (text.to_owned(), Self::names());
            Error(Cause::UnknownFormat { name, choices })
        })
    }
}
