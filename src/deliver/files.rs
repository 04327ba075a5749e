//! The files that are saved along with the report.

use std::{
    io,
    path::{self, Path, PathBuf},
};

use super::Output;
use crate::{Format, Profile, export, os};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct OutputFile(PathBuf);

impl OutputFile {
    /// Checks each path now, so that a mistake shows before the long run and not after it.
    pub(crate) fn prepare(paths: &[PathBuf], output: &Output) -> Vec<Self> {
        let mut files = Vec::new();
        for file in paths
            .iter()
            .filter_map(|path| Self::prepare_one(path, output))
        {
            if !files.contains(&file) {
                files.push(file);
            }
        }
        files
    }

    fn prepare_one(path: &Path, output: &Output) -> Option<Self> {
        let mut path = PathBuf::from(os::fill_in(path.as_os_str(), "{pid}", std::process::id()));
        let refusal = match Format::from_path(&path) {
            None => Some(format!("its name does not end in {}", export::EXTENSIONS)),
            Some(format) => (format.missing_feature()).map(|feature| {
                format!("that needs the cargo feature `{feature}` of tracing-timetree")
            }),
        };
        if let Some(refusal) = refusal {
            let warning = format!("cannot save {}: {refusal}", path.display());
            if Format::Json.missing_feature().is_some() {
                output.warn(&warning);
                return None;
            }
            path.as_mut_os_string().push(".json");
            output.warn(&format!("{warning}; saving {} instead", path.display()));
        }
        // It stays on the list: the program may yet make the directory.
        if let Err(error) = export::check_writable(&path) {
            output.warn(&describe(&path, &error));
        }
        // The program may change its directory before it ends.
        Some(Self(path::absolute(&path).unwrap_or(path)))
    }

    pub(super) fn save(&self, profile: &Profile) -> io::Result<()> {
        profile
            .save(&self.0)
            .map_err(|error| describe(&self.0, &error))
    }
}

fn describe(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(
        error.kind(),
        format!("cannot save {}: {error}", path.display()),
    )
}
