use std::path::Path;

/// For error messages.
pub(crate) const EXTENSIONS: &str = ".json, .folded, .pb.gz, .csv, .prom or .html";

const BY_EXTENSION: [(&str, Format); 6] = [
    (".json", Format::Json),
    (".folded", Format::Folded),
    (".pb.gz", Format::Pprof),
    (".csv", Format::Csv),
    (".prom", Format::OpenMetrics),
    (".html", Format::Html),
];

/// A file format for [`Profile::write`](crate::Profile::write).
///
/// JSON needs the cargo feature `json`, which is on by default. The others need `export`.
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
}

impl Format {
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
        (BY_EXTENSION.into_iter())
            .find_map(|(extension, format)| name.ends_with(extension).then_some(format))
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
