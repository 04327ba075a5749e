use std::fmt;

/// Why a setting was refused, a subscriber could not be installed, or profiles could not be merged.
///
/// Its [`Display`](fmt::Display) names the cause and, for a setting, the valid choices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) Cause);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Setting { item: String, problem: String },
    SubscriberAlreadySet,
    MergeTooLarge { excess: String },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Setting { item, problem } => {
                let message = format!("bad setting `{item}`: {problem}");
                f.write_str(&crate::text::escape(&message))
            }
            Cause::SubscriberAlreadySet => f.write_str(
                "a global tracing subscriber is already set; \
                 add `tracing_timetree::layer()` to that subscriber instead",
            ),
            Cause::MergeTooLarge { excess } => write!(f, "the merged profile would have {excess}"),
        }
    }
}

impl std::error::Error for Error {}
