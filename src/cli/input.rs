//! Finds the profiles that the arguments name, and reads them one at a time.

use std::{
    fmt::{self, Display},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use clap::{Args, ValueHint};

use super::{
    empty, last_saves::RunFile, memory::Shortage, outcome::Failure, progress, stream::Patient,
};
use crate::{Error, Format, Profile, export, profile::Merger};

#[derive(Debug, Args)]
pub(super) struct Files {
    /// Saved profiles, or directories of them; `-` is standard input. Several are merged
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
}

impl Files {
    pub(super) fn sources(&self) -> Result<Vec<Source>, Failure> {
        let mut sources = Vec::new();
        for argument in &self.files {
            sources.extend(Source::named_by(argument)?);
        }
        refuse_repeated_stdin(&sources)?;
        Ok(sources)
    }

    /// The sum of all the runs, which are read one at a time.
    pub(super) fn merged(&self) -> Result<Profile, Failure> {
        self.merged_and(|_, _| Ok(()))
    }

    /// `inspect` sees each file before it is added.
    pub(super) fn merged_and(
        &self,
        mut inspect: impl FnMut(&Profile, &Source) -> Result<(), Failure>,
    ) -> Result<Profile, Failure> {
        let sources = self.sources()?;
        let runs = RunFile::among(&sources)?;
        let progress = progress::of_reading(runs.len());
        let mut all = Sum::default();
        for run in &runs {
            progress.inc(1);
            all.expect_more();
            let profile = run.read()?;
            inspect(&profile, run.source)?;
            all.add(&profile, run.source)?;
        }
        drop(progress);
        let all = all.finish()?;
        match &sources[..] {
            [only] => empty::warn_if_no_rows(only, &all),
            several => empty::warn_if_no_rows(format_args!("all {} files", several.len()), &all),
        }
        Ok(all)
    }
}

/// The merge of the profiles added so far.
#[derive(Default)]
pub(super) struct Sum {
    merger: Merger,
    last: Option<String>,
}

impl Sum {
    /// To be called before the next profile is read.
    pub(super) fn expect_more(&mut self) {
        self.merger.expect_more();
    }

    pub(super) fn add(&mut self, profile: &Profile, source: &Source) -> Result<(), Failure> {
        let last = self.last.insert(source.to_string());
        (self.merger.add(profile)).map_err(|cause| too_large(last, &cause))
    }

    pub(super) fn finish(self) -> Result<Profile, Failure> {
        let last = (self.last).ok_or_else(|| Failure::new("no profile was given"))?;
        (self.merger.finish()).map_err(|cause| too_large(&last, &cause))
    }
}

fn too_large(source: &str, cause: &Error) -> Failure {
    Failure::new(format!("{source}: with the files before it, {cause}"))
}

/// Where one profile comes from.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Source {
    Stdin,
    File(PathBuf),
}

impl Source {
    /// At least one source: standard input, a file, or the profiles in a directory.
    pub(super) fn named_by(argument: &Path) -> Result<Vec<Self>, Failure> {
        let unreadable = |cause| Failure::at(argument, cause);
        if argument == Path::new("-") {
            return Ok(vec![Self::Stdin]);
        }
        if !fs::metadata(argument).map_err(unreadable)?.is_dir() {
            return Ok(vec![Self::File(argument.to_owned())]);
        }
        let paths = profiles_in(argument).map_err(unreadable)?;
        if paths.is_empty() {
            return Err(Failure::at(argument, "this directory has no .json file"));
        }
        Ok(paths.into_iter().map(Self::File).collect())
    }

    pub(super) fn read(&self) -> Result<Profile, Failure> {
        let profile = match self {
            Self::Stdin => read(Patient(io::stdin().lock())),
            Self::File(path) => read_file(path),
        };
        profile.map_err(|cause| Failure::new(format!("{self}: {cause}")))
    }
}

/// By name.
pub(super) fn profiles_in(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name());
        let hidden = name.as_encoded_bytes().starts_with(b".");
        if Format::from_path(&path) == Some(Format::Json) && !hidden && !path.is_dir() {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

pub(super) fn read_file(path: &Path) -> io::Result<Profile> {
    let file = File::open(path)?;
    // The reader would find out too, but only after it had taken in that much.
    export::check_size(file.metadata()?.len())?;
    read(file)
}

fn read(reader: impl io::Read) -> io::Result<Profile> {
    Profile::read(reader).map_err(|cause| match cause.kind() {
        io::ErrorKind::OutOfMemory => io::Error::new(cause.kind(), Shortage.to_string()),
        _ => cause,
    })
}

impl Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

pub(super) fn refuse_repeated_stdin<'a>(
    sources: impl IntoIterator<Item = &'a Source>,
) -> Result<(), Failure> {
    let mut from_stdin = sources.into_iter().filter(|&s| *s == Source::Stdin);
    match from_stdin.nth(1) {
        Some(_) => Err(Failure::new("`-` (standard input) can be read only once")),
        None => Ok(()),
    }
}
