//! Replaces a file: in one step by a rename, or else in place, as the shell's `>` does.

mod target;

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Seek, SeekFrom, Write},
    path::Path,
    thread,
    time::Duration,
};

use tempfile::NamedTempFile;

use self::target::Target;

/// On Windows, a reader can lock all writers out. A save waits for up to two seconds.
const RETRIES: u32 = 40;
const RETRY_AFTER: Duration = Duration::from_millis(50);
const ERROR_SHARING_VIOLATION: i32 = 32;

/// The system's codes for a sync that the file system does not offer.
#[cfg(unix)]
const NO_SYNC: &[i32] = &[libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOTTY];
/// `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED`, on Windows.
#[cfg(not(unix))]
const NO_SYNC: &[i32] = if cfg!(windows) { &[1, 50] } else { &[] };

/// Whether a profile could be saved at `path` now. Nothing is changed or left behind.
pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    let target = Target::at(path)?;
    match replacement_for(&target) {
        Err(_) if target.existing.is_some() => open_in_place(&target.path).map(drop),
        made => made.map(drop),
    }
}

pub(super) fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let target = Target::at(path)?;
    let (mut file, mut temporary) = match replacement_for(&target) {
        Err(_) if target.existing.is_some() => return overwrite(&target.path, contents),
        made => made?.into_parts(),
    };
    file.write_all(contents)?;
    sync(&file)?;
    drop(file);
    // Unlike `persist`, this can replace a file that is open on Windows.
    match fs::rename(&temporary, &target.path) {
        Ok(()) => {
            temporary.disable_cleanup(true);
            Ok(())
        }
        // The file is a mount point, or a reader on Windows does not let it go.
        Err(_) if target.path.is_file() => {
            drop(temporary);
            overwrite(&target.path, contents)
        }
        Err(error) => Err(error),
    }
}

/// An empty file beside the target, with its owner and permissions.
fn replacement_for(target: &Target) -> io::Result<NamedTempFile> {
    let directory = target.path.with_file_name("");
    // Unlike `tempfile_in`, this follows the umask, and keeps the temporary name out of errors.
    let temporary = tempfile::Builder::new()
        .prefix(".timetree-")
        .suffix(".tmp")
        .make_in(directory, |path| File::create_new(path))?;
    target.hand_over_to(temporary.as_file())?;
    Ok(temporary)
}

fn overwrite(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = open_in_place(path)?;
    // The file grows first, so that a full disk shows while the old contents are still whole.
    let old_length = file.seek(SeekFrom::End(0))?;
    let (start, growth) = contents.split_at(old_length.min(contents.len() as u64) as usize);
    if let Err(error) = file.write_all(growth) {
        let _ = file.set_len(old_length);
        return Err(error);
    }
    file.rewind()?;
    file.write_all(start)?;
    file.set_len(contents.len() as u64)?;
    sync(&file)
}

fn open_in_place(path: &Path) -> io::Result<File> {
    let open = || File::options().write(true).open(path);
    for _ in 0..RETRIES {
        match open() {
            Err(error)
                if cfg!(windows) && error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) =>
            {
                thread::sleep(RETRY_AFTER);
            }
            opened => return opened,
        }
    }
    open()
}

/// A network file system reports a full disk only now.
fn sync(file: &File) -> io::Result<()> {
    match file.sync_data() {
        Err(error) if means_no_sync(&error) => Ok(()),
        synced => synced,
    }
}

fn means_no_sync(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::Unsupported | ErrorKind::InvalidInput
    ) || error
        .raw_os_error()
        .is_some_and(|code| NO_SYNC.contains(&code))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_leaves_the_directory_as_it_was() {
        let directory = tempfile::tempdir().unwrap();
        let old = directory.path().join("old.json");
        fs::write(&old, "old").unwrap();

        for path in [&old, &directory.path().join("new.json")] {
            check_writable(path).unwrap();
        }
        assert_eq!(fs::read_to_string(&old).unwrap(), "old");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn only_a_sync_that_lost_data_fails_a_save() {
        let passes = |code| means_no_sync(&io::Error::from_raw_os_error(code));
        let not_offered = [libc::EINVAL, libc::ENOSYS, libc::ENOTSUP, libc::ENOTTY];
        assert_eq!(not_offered.map(passes), [true; 4]);
        assert_eq!(
            [libc::EIO, libc::ENOSPC, libc::EDQUOT].map(passes),
            [false; 3]
        );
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
