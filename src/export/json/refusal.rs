//! Why a file is not read, or not written.

use std::{fmt, io};

use serde_json::error::Category;

use super::{FORMAT, MAX_BYTES, VERSION};
use crate::{
    profile::bounds::Excess,
    text::{escape, shorten},
};

/// A message can quote the file, and a name there can have any length.
const QUOTED_CELLS: usize = 200;

#[derive(Debug)]
pub(super) enum Refusal {
    Empty,
    TooLarge,
    OutOfMemory,
    BadUtf8,
    BadUtf16,
    NoJsonObject,
    ForeignJson,
    NoVersion,
    Newer(u64),
    Json(serde_json::Error),
    Bounds(Excess),
    RepeatedThread(usize),
    EmptyThreadGroup(usize),
    WaitOfNoRow(usize),
    Row {
        index: usize,
        name: String,
        flaw: Flaw,
    },
    KeptCall {
        list: &'static str,
        tree: usize,
        call: usize,
        flaw: CallFlaw,
    },
    Band {
        index: usize,
        flaw: BandFlaw,
    },
}

impl Refusal {
    pub(super) fn unparsed(error: serde_json::Error, json: &[u8]) -> Self {
        match str::from_utf8(json) {
            Err(_) if error.is_syntax() => Self::BadUtf8,
            _ => Self::Json(error),
        }
    }
}

/// What is wrong with a row.
#[derive(Clone, Copy, Debug)]
pub(super) enum Flaw {
    NoSuchParent(usize),
    LateParent(usize),
    RepeatedKey(usize),
    LabelsAndOthers,
    SelfOverTime,
    RunningOverSelf,
    DetachedOverTime,
    DetachedWithoutMark,
    OwnOverAwaited,
    OwnWaitingOverOwn,
    FailedOverCalls,
    CancelledOverCalls,
    RepeatedOutcome,
    EmptyOutcome,
    OutcomesOverCalls,
    NoSuchThread(usize),
    RepeatedThread(usize),
    HistogramCount,
    HistogramExtremes,
    HistogramSum,
}

/// What is wrong with a call in a kept tree.
#[derive(Clone, Copy, Debug)]
pub(super) enum CallFlaw {
    Missing,
    SecondRoot,
    TooManyDescendants,
    NoSuchRow(usize),
    EndBeforeStart,
    FailuresOverCount,
    CancellationsOverCount,
}

/// What is wrong with an item of `bands`.
#[derive(Clone, Copy, Debug)]
pub(super) enum BandFlaw {
    NoSuchRow(usize),
    NoCalls,
    WaitingOverOwn,
}

impl fmt::Display for BandFlaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchRow(row) => write!(f, "names row {row}, which does not exist"),
            Self::NoCalls => f.write_str("has no calls"),
            Self::WaitingOverOwn => f.write_str("has a part with more waiting than latency"),
        }
    }
}

impl Flaw {
    pub(super) fn in_row(self, index: usize, name: &str) -> Refusal {
        Refusal::Row {
            index,
            name: quotable(name),
            flaw: self,
        }
    }
}

fn quotable(text: &str) -> String {
    shorten(&escape(text), QUOTED_CELLS, "…").into_owned()
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const FOREIGN: &str = "not a timetree profile";
        const INVALID: &str = "invalid profile";
        match self {
            Self::Empty => f.write_str("the file is empty"),
            Self::TooLarge => {
                let megabytes = MAX_BYTES / 1_000_000;
                write!(f, "the file is over the limit of {megabytes} MB")
            }
            Self::OutOfMemory => f.write_str("there is not enough memory for a profile this large"),
            Self::BadUtf8 => f.write_str("the file is not valid UTF-8; save it in that encoding"),
            Self::BadUtf16 => f.write_str("the file begins as UTF-16, but is not valid UTF-16"),
            Self::NoJsonObject => write!(
                f,
                "{FOREIGN}: it is no JSON object (only a profile saved as .json can be read)"
            ),
            Self::ForeignJson => write!(f, r#"{FOREIGN}: it lacks "format": "{FORMAT}""#),
            Self::NoVersion => write!(f, r#"{INVALID}: "version" must be a whole number from 1"#),
            Self::Newer(version) => write!(
                f,
                "the profile has format version {version}, newer than the version {VERSION} that \
                 this release reads; update tracing-timetree"
            ),
            Self::Json(error) => {
                let lead = match error.classify() {
                    Category::Eof => "the file is truncated",
                    Category::Data => INVALID,
                    Category::Syntax | Category::Io => "not valid JSON",
                };
                write!(f, "{lead}: {}", quotable(&error.to_string()))
            }
            Self::Bounds(excess) => write!(f, "the profile has {excess}"),
            Self::RepeatedThread(index) => {
                write!(f, "{INVALID}: thread {index} repeats an earlier one")
            }
            Self::EmptyThreadGroup(index) => {
                write!(f, "{INVALID}: thread {index} has a count of 0")
            }
            Self::WaitOfNoRow(row) => {
                write!(f, "{INVALID}: a wait names row {row}, which does not exist")
            }
            Self::Row { index, name, flaw } => {
                write!(f, "{INVALID}: row {index} (`{name}`) {flaw}")
            }
            Self::Band { index, flaw } => write!(f, "{INVALID}: item {index} of \"bands\" {flaw}"),
            Self::KeptCall {
                list,
                tree,
                call,
                flaw,
            } => {
                write!(
                    f,
                    "{INVALID}: call {call} of kept tree {tree} in \"{list}\" {flaw}"
                )
            }
        }
    }
}

/// Completes "row 3 …".
impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const HISTOGRAM: &str = "has a broken histogram";
        match self {
            Self::NoSuchParent(parent) => write!(f, "has parent {parent}, which is out of range"),
            Self::LateParent(parent) => write!(
                f,
                "has parent {parent}, which does not come before it, so the parents could loop"
            ),
            Self::RepeatedKey(other) => write!(f, "has the same parent and key as row {other}"),
            Self::LabelsAndOthers => f.write_str(r#"has both "labels" and "other_labels""#),
            Self::SelfOverTime => f.write_str("has more Self than Time"),
            Self::RunningOverSelf => f.write_str("has more running Self than Self"),
            Self::DetachedOverTime => f.write_str("has more detached time than Time"),
            Self::DetachedWithoutMark => f.write_str(r#"has detached time, but is not "detached""#),
            Self::OwnOverAwaited => f.write_str("has more own latency than its awaited part"),
            Self::OwnWaitingOverOwn => f.write_str("has more own waiting than own latency"),
            Self::FailedOverCalls => f.write_str("has more failed calls than calls"),
            Self::CancelledOverCalls => {
                f.write_str("has more failed and cancelled calls than calls")
            }
            Self::RepeatedOutcome => f.write_str("has the same outcome twice"),
            Self::EmptyOutcome => f.write_str("has an outcome with no calls"),
            Self::OutcomesOverCalls => f.write_str("has more outcomes of one field than calls"),
            Self::NoSuchThread(thread) => write!(f, "names thread {thread}, which is out of range"),
            Self::RepeatedThread(thread) => write!(f, "names thread {thread} twice"),
            Self::HistogramCount => write!(f, "{HISTOGRAM}: its count is not that of its buckets"),
            Self::HistogramExtremes => {
                write!(f, "{HISTOGRAM}: its min or max does not fit its buckets")
            }
            Self::HistogramSum => write!(f, "{HISTOGRAM}: its sum does not fit its buckets"),
        }
    }
}

/// Completes "call 3 …".
impl fmt::Display for CallFlaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("is missing: the tree is empty"),
            Self::SecondRoot => f.write_str("is not among the descendants of call 0"),
            Self::TooManyDescendants => {
                f.write_str("has descendants past the end of its parent or of the tree")
            }
            Self::NoSuchRow(row) => write!(f, "names row {row}, which is out of range"),
            Self::EndBeforeStart => f.write_str("ends before it starts"),
            Self::FailuresOverCount => f.write_str("has more failures than its count"),
            Self::CancellationsOverCount => {
                f.write_str("has more failures and cancellations than its count")
            }
        }
    }
}

impl std::error::Error for Refusal {}

impl From<Excess> for Refusal {
    fn from(excess: Excess) -> Self {
        Self::Bounds(excess)
    }
}

impl From<Refusal> for io::Error {
    fn from(refusal: Refusal) -> Self {
        let kind = match refusal {
            Refusal::OutOfMemory => io::ErrorKind::OutOfMemory,
            _ => io::ErrorKind::InvalidData,
        };
        Self::new(kind, refusal)
    }
}
