//! The files that are saved along with the report.

mod series;

use std::{
    io::{self, ErrorKind},
    panic::{AssertUnwindSafe, catch_unwind},
    path::{self, Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use self::series::{Series, Times};
use super::{
    Occasion, Output,
    progress::Progress,
    threads::JobThread,
    waitable::{Waitable, lock},
};
use crate::{Format, Profile, export, os};

pub(crate) struct OutputFile {
    path: PathBuf,
    /// Set if each save makes a file of its own.
    series: Option<Series>,
    /// The number of the newest snapshot that was tried. Held during a save.
    newest: Mutex<u64>,
    /// What was last warned of, until a save succeeds.
    known_failure: Mutex<Option<ErrorKind>>,
    progress: Progress,
}

/// A profile, numbered so that no file goes back in time.
#[derive(Clone)]
pub(super) struct Snapshot {
    pub(super) number: u64,
    pub(super) profile: Profile,
}

pub(super) enum Saved {
    Yes,
    /// The profile is empty, and a file is there already.
    LeftAlone,
    Failed {
        error: io::Error,
        is_new: bool,
    },
}

impl OutputFile {
    /// Checks each path now, so that a mistake shows before the long run and not after it.
    pub(crate) fn prepare(paths: &[PathBuf], keep: usize, output: &Output) -> Vec<Arc<Self>> {
        let mut files: Vec<Arc<Self>> = Vec::new();
        let times = Arc::<Times>::default();
        for path in paths {
            let pid = os::pid().unwrap_or(0).to_string();
            let mut path = PathBuf::from(os::fill_in(path.as_os_str(), "{pid}", &pid));
            let mut warning = refusal(&path).map(|refusal| cannot_save(&path, refusal));
            if let Some(warning) = &mut warning {
                if Format::Json.missing_feature().is_some() {
                    output.warn(warning);
                    continue;
                }
                path.as_mut_os_string().push(".json");
                *warning += &format!("; saving {} instead", path.display());
            }
            let file = Self::new(&path, Series::at(&path, keep, &times));
            if files.iter().any(|known| known.path == file.path) {
                continue;
            }
            // It stays on the list: the program may yet make the directory.
            let writable = match &file.series {
                Some(series) => series.check_writable(),
                None => export::check_writable(&path),
            };
            if let Err(error) = writable {
                *lock(&file.known_failure) = Some(error.kind());
                warning = Some(match warning {
                    Some(warning) => format!("{warning}, which fails too: {error}"),
                    None => cannot_save(&path, error),
                });
            }
            if let Some(warning) = warning {
                output.warn(&warning);
            }
            files.push(Arc::new(file));
        }
        if keep < usize::MAX && files.iter().all(|file| file.series.is_none()) {
            output.warn(&"`keep` has no files to remove: put {time} in a path of TIMETREE_OUT");
        }
        files
    }

    fn new(path: &Path, series: Option<Series>) -> Self {
        Self {
            // The program may change its directory before it ends.
            path: path::absolute(path).unwrap_or_else(|_| path.to_owned()),
            series,
            newest: Mutex::new(0),
            known_failure: Mutex::new(None),
            progress: Progress::default(),
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Saves on another thread: an encoder needs more stack than the caller may have, and a file
    /// system can hang. Only `Handle::finish` waits for one that does.
    pub(super) fn save_for(
        self: &Arc<Self>,
        occasion: Occasion,
        snapshot: &Snapshot,
        report: &Progress,
    ) -> Saved {
        let outcome = Arc::new(Waitable::<Option<Saved>>::default());
        let (file, snapshot, sender) = (Arc::clone(self), snapshot.clone(), Arc::clone(&outcome));
        let thread = JobThread::start("timetree-file", move || {
            let is_empty = snapshot.profile.is_empty();
            let saved = if is_empty && file.path.is_file() {
                Saved::LeftAlone
            } else if is_empty && occasion == Occasion::Drop {
                // It may have failed to install, and the file is then another subscriber's to make.
                Saved::Yes
            } else {
                file.save(&snapshot)
            };
            sender.change(|outcome| *outcome = Some(saved));
        });
        let is_done = self.progress.wait(|timeout| {
            // This wait has its own limit, and a stuck file must not cost the rest of the report.
            report.step();
            outcome.wait(timeout, Option::is_some).is_some()
        });
        if !is_done && occasion == Occasion::Finish {
            drop(outcome.wait(Duration::MAX, Option::is_some));
        }
        let Some(saved) = outcome.lock().take() else {
            let cause = io::Error::new(ErrorKind::TimedOut, "the file system does not answer");
            return self.failed(self.unsaved(cause));
        };
        thread.join();
        saved
    }

    /// Blocks for as long as the file system does.
    pub(super) fn save(&self, snapshot: &Snapshot) -> Saved {
        let mut newest = lock(&self.newest);
        if snapshot.number < *newest {
            return Saved::Yes;
        }
        *newest = snapshot.number;
        let save_at = |path: &Path| {
            catch_unwind(AssertUnwindSafe(|| snapshot.profile.save(path)))
                .unwrap_or_else(|_| Err(io::Error::other("the encoder panicked")))
        };
        let save = || match &self.series {
            None => save_at(&self.path).map_err(|error| self.unsaved(error)),
            Some(series) => {
                let added = series.add(snapshot.number, save_at);
                added.map_err(|error| self.unsaved(error))?;
                series.prune()
            }
        };
        let saved = self.progress.count_cpu_during(save);
        self.progress.step();
        match saved {
            Ok(()) => {
                *lock(&self.known_failure) = None;
                Saved::Yes
            }
            Err(error) => self.failed(error),
        }
    }

    fn unsaved(&self, cause: io::Error) -> io::Error {
        io::Error::new(cause.kind(), cannot_save(&self.path, cause))
    }

    fn failed(&self, error: io::Error) -> Saved {
        let kind = error.kind();
        Saved::Failed {
            error,
            is_new: lock(&self.known_failure).replace(kind) != Some(kind),
        }
    }
}

/// Why the name's own format can't be written.
fn refusal(path: &Path) -> Option<String> {
    let Some(format) = Format::from_path(path) else {
        return Some(format!("its name does not end in {}", export::EXTENSIONS));
    };
    let feature = format.missing_feature()?;
    Some(format!(
        "that needs the cargo feature `{feature}` of tracing-timetree"
    ))
}

fn cannot_save(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot save {}: {cause}", path.display())
}
