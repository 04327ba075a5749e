//! A path with `{time}` in it: one file per save, and the setting `keep`.

use std::{
    collections::VecDeque,
    fs,
    io::{self, ErrorKind},
    path::{self, Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, UNIX_EPOCH},
};

use crate::{deliver::waitable::lock, export, os};

const PLACEHOLDER: &str = "{time}";

/// Gives the files of one snapshot one time, in milliseconds since 1970. Each snapshot's is later
/// than the last, even if the system's clock is set back.
#[derive(Default)]
pub(super) struct Times(Mutex<Option<(u64, u64)>>);

impl Times {
    fn of(&self, snapshot: u64) -> u64 {
        let mut last = lock(&self.0);
        let now = os::unix_time().unwrap_or(0) / 1_000_000;
        let time = match *last {
            Some((number, time)) if number == snapshot => time,
            Some((_, time)) => now.max(time + 1),
            None => now,
        };
        *last = Some((snapshot, time));
        time
    }
}

pub(super) struct Series {
    /// What stands before the first name with the placeholder.
    directory: PathBuf,
    pattern: PathBuf,
    times: Arc<Times>,
    keep: usize,
    /// The oldest first. It stays empty if all are kept.
    written: Mutex<VecDeque<PathBuf>>,
}

impl Series {
    /// `None` if `path` names just one file.
    pub(super) fn at(path: &Path, keep: usize, times: &Arc<Times>) -> Option<Self> {
        let mut names = path.iter();
        let first = names.position(|name| name.to_string_lossy().contains(PLACEHOLDER))?;
        let directory = Path::new(".").join(path.iter().take(first).collect::<PathBuf>());
        Some(Self {
            directory: path::absolute(&directory).unwrap_or(directory),
            pattern: path.iter().skip(first).collect(),
            times: Arc::clone(times),
            keep,
            written: Mutex::default(),
        })
    }

    pub(super) fn check_writable(&self) -> io::Result<()> {
        let first_name = self.pattern.iter().next().unwrap_or_default();
        export::check_writable(&self.directory.join(first_name))
    }

    /// Has `save` write the next file.
    pub(super) fn add(
        &self,
        snapshot: u64,
        save: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut time = self.times.of(snapshot);
        // A file that is there is another process's.
        while self.path_at(time).exists() {
            time += 1;
        }
        let path = self.path_at(time);
        let directories: Vec<&Path> = self.stamped_directories(&path).collect();
        let mut missing = directories.iter().rev().filter(|path| !path.is_dir());
        let made = missing.try_for_each(fs::create_dir);
        if let Err(error) = made.and_then(|()| save(&path)) {
            self.remove_empty_directories(&path);
            return Err(error);
        }
        if self.keep < usize::MAX {
            lock(&self.written).push_back(path);
        }
        Ok(())
    }

    /// Removes the oldest files beyond `keep`. One that will not go is given up on.
    pub(super) fn prune(&self) -> io::Result<()> {
        let mut written = lock(&self.written);
        while written.len() > self.keep
            && let Some(oldest) = written.pop_front()
        {
            match fs::remove_file(&oldest) {
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    let message = format!("cannot remove {}: {error}", oldest.display());
                    return Err(io::Error::new(error.kind(), message));
                }
                _ => self.remove_empty_directories(&oldest),
            }
        }
        Ok(())
    }

    fn path_at(&self, time: u64) -> PathBuf {
        let name = os::fill_in(self.pattern.as_os_str(), PLACEHOLDER, &stamp(time));
        self.directory.join(name)
    }

    /// The directories of `path` that the pattern names, the innermost first.
    fn stamped_directories<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        path.ancestors().take(self.pattern.iter().count()).skip(1)
    }

    fn remove_empty_directories(&self, path: &Path) {
        let _ = self.stamped_directories(path).try_for_each(fs::remove_dir);
    }
}

/// Such as `20260228T235959.007Z`: ISO 8601 without the colons that Windows refuses.
fn stamp(unix_millis: u64) -> String {
    let time = UNIX_EPOCH + Duration::from_millis(unix_millis);
    humantime::format_rfc3339_millis(time)
        .to_string()
        .replace(['-', ':'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_follow_the_calendar() {
        let cases = [
            (0, "19700101T000000.000Z"),
            (951_868_799_007, "20000229T235959.007Z"),
            (1_798_761_599_999, "20261231T235959.999Z"),
            (1_798_761_600_000, "20270101T000000.000Z"),
            (4_107_542_400_000, "21000301T000000.000Z"),
        ];
        for (millis, text) in cases {
            assert_eq!(stamp(millis), text);
        }
    }

    #[test]
    fn a_clock_that_was_set_back_still_gives_later_times() {
        let future = u64::MAX / 2;
        let times = Times(Mutex::new(Some((7, future))));
        let given = [7, 8, 8, 9].map(|snapshot| times.of(snapshot) - future);
        assert_eq!(given, [0, 1, 1, 2]);
    }
}
