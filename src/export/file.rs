//! Replaces a file in one step.

use std::{
    fs::{self, File, Permissions},
    io::{self, ErrorKind},
    path::{self, Path, PathBuf},
};

use tempfile::NamedTempFile;

/// Whether a profile could be saved at `path` now. Nothing is changed or left behind.
pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    temporary_beside(&Target::at(path)?.path).map(drop)
}

pub(super) fn replace(path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let target = Target::at(path)?;
    let (file, temporary) = temporary_beside(&target.path)?.into_parts();
    if let Some(permissions) = target.permissions {
        // Some file systems have no permissions, which is no reason to lose a profile.
        let _ = file.set_permissions(permissions);
    }
    fill_and_close(file, fill)?;
    Ok(temporary.persist(&target.path)?)
}

fn temporary_beside(target: &Path) -> io::Result<NamedTempFile> {
    // Unlike `tempfile_in`, this follows the umask, and keeps the temporary name out of errors.
    (tempfile::Builder::new().prefix(".timetree-").suffix(".tmp"))
        .make_in(target.with_file_name(""), |path| File::create_new(path))
}

fn fill_and_close(file: File, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    fill(&file)?;
    // A network file system reports a full disk only now. Others can't sync at all.
    file.sync_data().or_else(|error| match error.kind() {
        ErrorKind::Unsupported | ErrorKind::InvalidInput => Ok(()),
        _ => Err(error),
    })
}

struct Target {
    /// Past any symbolic links.
    path: PathBuf,
    /// Of the file that is there now.
    permissions: Option<Permissions>,
}

impl Target {
    fn at(path: &Path) -> io::Result<Self> {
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
            let permissions = existing.map(|found| found.permissions());
            Ok(Self { path, permissions })
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_check_or_a_failed_write_leaves_the_directory_as_it_was() {
        let directory = tempfile::tempdir().unwrap();
        let old = directory.path().join("old.json");
        fs::write(&old, "old").unwrap();

        for path in [&old, &directory.path().join("new.json")] {
            check_writable(path).unwrap();
            let failed = replace(path, |mut file| {
                file.write_all(b"half")?;
                Err(ErrorKind::StorageFull.into())
            });
            assert_eq!(failed.unwrap_err().kind(), ErrorKind::StorageFull);
        }
        assert_eq!(fs::read_to_string(&old).unwrap(), "old");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }

    #[test]
    fn a_check_refuses_directories_and_missing_ones() {
        let directory = tempfile::tempdir().unwrap();
        fs::create_dir(directory.path().join("taken.json")).unwrap();
        for (name, kind) in [
            ("taken.json", ErrorKind::IsADirectory),
            ("new.json/", ErrorKind::IsADirectory),
            ("missing/new.json", ErrorKind::NotFound),
        ] {
            let refusal = check_writable(&directory.path().join(name)).unwrap_err();
            assert_eq!(refusal.kind(), kind, "{name}");
        }
    }
}
