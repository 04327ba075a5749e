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
    Folded,
    /// `.pb.gz`: gzipped pprof, for `go tool pprof`, Pyroscope, Parca and speedscope.
    Pprof,
    /// `.csv`: one line per row, for spreadsheets and data frames.
    Csv,
    /// `.prom`: counters and histograms as OpenMetrics text, for Prometheus.
    OpenMetrics,
    /// `.html`: an interactive page in one file.
    Html,
    /// `.pftrace`: each row's [slowest](crate::Row::slowest) calls on a timeline, for Perfetto.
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
