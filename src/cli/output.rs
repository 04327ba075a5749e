//! Where results go: standard output, or a file.

use std::{
    io::{self, BufWriter, ErrorKind, IsTerminal, Write},
    path::Path,
    sync::LazyLock,
};

use clap::{ValueEnum, builder::PossibleValue};

use super::{empty, outcome::Failure, stream::Patient};
use crate::{Format, Profile, export::EXTENSIONS};

/// Writes to standard output. A reader that has seen enough, such as `head`, is no failure, and
/// leaves the exit code to what the command found.
pub(super) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(Patient(io::stdout().lock()));
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Keeps clap's trait out of the public API.
#[derive(Clone, Copy, Debug)]
pub(super) struct FileFormat(Format);

impl ValueEnum for FileFormat {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<FileFormat>> =
            LazyLock::new(|| Format::ALL.map(FileFormat).into());
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.0.name()).alias(self.0.extension()))
    }
}

/// Where a profile is to be written. It is checked before the first input is read.
#[derive(Debug)]
pub(super) enum Destination<'a> {
    Stdout(Format),
    File(&'a Path, Format),
}

impl<'a> Destination<'a> {
    /// `usual` is the format of standard output if none was asked for.
    pub(super) fn new(
        path: &'a Path,
        asked: Option<FileFormat>,
        usual: Option<Format>,
    ) -> Result<Self, Failure> {
        let asked = asked.map(|FileFormat(format)| format);
        if path == Path::new("-") {
            Self::stdout(asked.or(usual))
        } else {
            Self::file(path, asked).map_err(|cause| Failure::at(path, cause))
        }
    }

    fn stdout(format: Option<Format>) -> Result<Self, Failure> {
        match format {
            None => Err(Failure::new(format!(
                "`-o -` needs --format: {}",
                Format::names()
            ))),
            Some(format @ (Format::Pprof | Format::Perfetto)) if io::stdout().is_terminal() => {
                Err(Failure::new(format!(
                    "{format} is binary: redirect standard output, or use `-o NAME.{}`",
                    format.extension()
                )))
            }
            Some(format) => Ok(Self::Stdout(format)),
        }
    }

    fn file(path: &'a Path, asked: Option<Format>) -> Result<Self, String> {
        if path.is_dir() {
            return Err("this is a directory; name a file in it".to_owned());
        }
        let by_extension = Format::from_path(path);
        let Some(format) = by_extension.filter(|&format| asked.is_none_or(|asked| asked == format))
        else {
            return Err(format!(
                "a file's extension picks its format ({EXTENSIONS}); \
                 for another name, use `-o -` with --format and redirect it"
            ));
        };
        match path.parent().filter(|parent| *parent != Path::new("")) {
            Some(parent) if !parent.is_dir() => {
                Err(format!("there is no directory {}", parent.display()))
            }
            _ => Ok(Self::File(path, format)),
        }
    }

    pub(super) fn write(self, profile: &Profile) -> Result<(), Failure> {
        let (Self::Stdout(format) | Self::File(_, format)) = self;
        empty::warn_if_nothing_for(format, profile);
        match self {
            Self::Stdout(format) => print(|out| profile.write(format, out)),
            Self::File(path, _) => profile.save(path).map_err(|cause| Failure::at(path, cause)),
        }
    }
}
