//! How a command ends: its exit code, and its message if it could not do its work.

use std::{
    env,
    fmt::Display,
    io::{self, Write},
    path::Path,
    process::ExitCode,
};

use super::stream::Patient;
use crate::text::{Medium, escape};

pub(super) const BAD_USAGE_OR_INPUT: u8 = 2;

/// What a command found, once it has done its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Fine,
    /// A regression, a broken budget, or a doubt under `--strict`.
    Alarm,
}

impl Outcome {
    pub(super) fn alarm_if(alarm: bool) -> Self {
        if alarm { Self::Alarm } else { Self::Fine }
    }
}

/// Bad usage or input: one message for each fault. They may hold any text.
#[derive(Debug)]
pub(super) struct Failure(Vec<String>);

impl Failure {
    pub(super) fn new(message: impl Display) -> Self {
        Self(vec![message.to_string()])
    }

    pub(super) fn at(path: &Path, cause: impl Display) -> Self {
        Self::new(format_args!("{}: {cause}", path.display()))
    }

    pub(super) fn several(messages: Vec<String>) -> Self {
        Self(messages)
    }
}

/// Tells of something that may mislead, but is no reason to stop.
pub(super) fn warn(message: impl Display) {
    let message = message.to_string();
    let _ = writeln!(Patient(io::stderr()), "warning: {}", escape(&message));
}

/// Tells how the input was taken.
pub(super) fn note(message: impl Display) {
    let message = message.to_string();
    let _ = writeln!(Patient(io::stderr()), "note: {}", escape(&message));
}

pub(super) fn end(result: Result<Outcome, Failure>) -> ExitCode {
    match result {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::Alarm) => ExitCode::FAILURE,
        Err(Failure(messages)) => {
            for message in messages {
                // If standard error is closed, the exit code is all that is left to tell.
                let _ = writeln!(Patient(io::stderr()), "error: {}", escape(&message));
            }
            ExitCode::from(BAD_USAGE_OR_INPUT)
        }
    }
}

/// Prints the help, the version, or what is wrong with the arguments.
pub(super) fn end_with_usage(error: &clap::Error) -> ExitCode {
    let text = error.render();
    let styled = |medium: Medium| match medium.color {
        true => text.ansi().to_string(),
        false => text.to_string(),
    };
    if !error.use_stderr() {
        let mut out = Patient(io::stdout());
        let _ = write!(out, "{}", styled(Medium::of_stdout())).and_then(|()| out.flush());
        return ExitCode::SUCCESS;
    }
    let mut out = Patient(io::stderr());
    let is_plain = |argument: &str| escape(argument) == argument;
    let _ = if env::args_os().all(|argument| is_plain(&argument.to_string_lossy())) {
        write!(out, "{}", styled(Medium::of_stderr()))
    } else {
        // clap quotes an argument as it is, and a glob can pass any file's name.
        (text.to_string().lines()).try_for_each(|line| writeln!(out, "{}", escape(line)))
    };
    ExitCode::from(BAD_USAGE_OR_INPUT)
}
