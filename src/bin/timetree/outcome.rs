//! How a command ends: its exit code, and its message if it could not do its work.

use std::{
    env,
    fmt::Display,
    io::{self, Write},
    path::Path,
    process::ExitCode,
};

use crate::text::escape;

const BAD_USAGE_OR_INPUT: u8 = 2;

/// What a command found, once it has done its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Fine,
    /// A regression or a broken budget.
    Alarm,
}

impl Outcome {
    pub(crate) fn alarm_if(alarm: bool) -> Self {
        if alarm { Self::Alarm } else { Self::Fine }
    }
}

/// Bad usage or input: one message for each fault. They may hold any text.
#[derive(Debug)]
pub(crate) struct Failure(Vec<String>);

impl Failure {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(vec![message.to_string()])
    }

    pub(crate) fn at(path: &Path, cause: impl Display) -> Self {
        Self::new(format_args!("{}: {cause}", path.display()))
    }

    pub(crate) fn several(messages: Vec<String>) -> Self {
        Self(messages)
    }
}

pub(crate) fn end(result: Result<Outcome, Failure>) -> ExitCode {
    match result {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::Alarm) => ExitCode::FAILURE,
        Err(Failure(messages)) => {
            for message in messages {
                // If standard error is closed, the exit code is all that is left to tell.
                let _ = writeln!(io::stderr(), "error: {}", escape(&message));
            }
            ExitCode::from(BAD_USAGE_OR_INPUT)
        }
    }
}

/// Prints the help, the version, or what is wrong with the arguments.
pub(crate) fn end_with_usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let is_plain = |argument: &str| escape(argument) == argument;
    let _ = if env::args_os().all(|argument| is_plain(&argument.to_string_lossy())) {
        error.print()
    } else {
        // clap quotes an argument as it is, and a glob can pass any file's name.
        (error.to_string().lines()).try_for_each(|line| writeln!(io::stderr(), "{}", escape(line)))
    };
    ExitCode::from(BAD_USAGE_OR_INPUT)
}
