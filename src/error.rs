use std::fmt;

/// Why a setting or a format's name was refused, a subscriber could not be installed, or profiles
/// could not be merged.
///
/// Its [`Display`](fmt::Display) names the cause and, for a setting, the valid choices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) Cause);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Setting { item: String, problem: String },
    SubscriberAlreadySet,
    MergeTooLarge { excess: String },
    UnknownFormat { name: String, choices: String },
}

/// What went wrong, from [`Error::kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting or a filter is unknown or has a bad value.
    InvalidSetting,
    /// The process has a global subscriber already.
    SubscriberAlreadySet,
    /// A sum would overflow, or the merged profile would be too large to read back from a file.
    MergeTooLarge,
    /// No [`Format`](crate::Format) has that name.
    UnknownFormat,
}

impl Error {
    /// What went wrong, for a program to act on.
    ///
    /// ```
    /// use tracing_timetree::ErrorKind;
    ///
    /// match tracing_timetree::try_init() {
    ///     Err(error) if error.kind() == ErrorKind::SubscriberAlreadySet => { /* go on untimed */ }
    ///     other => drop(other?),
    /// }
    /// # Ok::<(), tracing_timetree::Error>(())
    /// ```
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        match self.0 {
            Cause::Setting { .. } => ErrorKind::InvalidSetting,
            Cause::SubscriberAlreadySet => ErrorKind::SubscriberAlreadySet,
            Cause::MergeTooLarge { .. } => ErrorKind::MergeTooLarge,
            Cause::UnknownFormat { .. } => ErrorKind::UnknownFormat,
        }
    }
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
            Cause::UnknownFormat { name, choices } => {
                let name = crate::text::escape(name);
                write!(f, "unknown format `{name}`; expected {choices}")
            }
        }
    }
}

impl std::error::Error for Error {}
