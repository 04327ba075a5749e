//! The file that a save is to replace.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind},
    path::{self, Path, PathBuf},
};

pub(super) struct Target {
    /// Past any symbolic links.
    pub(super) path: PathBuf,
    /// Of the file that is there now.
    pub(super) existing: Option<Metadata>,
}

impl Target {
    pub(super) fn at(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        let existing = match fs::metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        // This ends: `metadata` has failed on a loop of links.
        while let Ok(destination) = fs::read_link(&path) {
            path.pop();
            path.push(destination);
        }
        let named_as_directory = path.to_string_lossy().ends_with(path::is_separator);
        if named_as_directory || existing.as_ref().is_some_and(|found| found.is_dir()) {
            Err(io::Error::new(ErrorKind::IsADirectory, "is a directory"))
        } else if existing.as_ref().is_some_and(|found| !found.is_file()) {
            // A rename would destroy the device or pipe.
            let message = "is not a regular file";
            Err(io::Error::new(ErrorKind::InvalidInput, message))
        } else {
            Ok(Self { path, existing })
        }
    }

    /// Makes `new` fit to take the place of the existing file, or says why it can't be.
    pub(super) fn hand_over_to(&self, new: &File) -> io::Result<()> {
        let Some(old) = &self.existing else {
            return Ok(());
        };
        // Some file systems have no permissions, which is no reason to lose a profile.
        let _ = new.set_permissions(old.permissions());

        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};

            let made = new.metadata()?;
            if old.nlink() > 1 {
                return Err(ErrorKind::TooManyLinks.into());
            }
            if (made.uid(), made.gid()) != (old.uid(), old.gid()) {
                fchown(new, Some(old.uid()), Some(old.gid()))?;
            }
        }
        #[cfg(windows)]
        {
            // If another program keeps us from opening it, the rename fails as well.
            let information = File::open(&self.path).and_then(winapi_util::file::information);
            if information.is_ok_and(|old| old.number_of_links() > 1) {
                return Err(ErrorKind::TooManyLinks.into());
            }
        }
        Ok(())
    }
}
