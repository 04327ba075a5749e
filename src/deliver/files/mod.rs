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
    pulse::Pulse,
    threads::Helper,
    watched::{Watched, lock},
};
use crate::{Format, Profile, export, os};

/// How long a save may make no progress. A busy disk can take seconds to sync.
const PATIENCE: Duration = Duration::from_secs(10);
const SAVE_LIMIT: Duration = Duration::from_secs(50);

pub(crate) struct OutputFile {
    path: PathBuf,
    /// Set if each save makes a file of its own.
    series: Option<Series>,
    /// The number of the newest snapshot that was tried. Held during a save.
    newest: Mutex<u64>,
    /// What was last warned of, until a save succeeds.
    known_failure: Mutex<Option<ErrorKind>>,
    pulse: Pulse,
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
        is_news: bool,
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
            let writable = (file.series.as_ref())
                .map_or_else(|| export::check_writable(&path), Series::check_writable);
            if let Err(error) = writable {
                *lock(&file.known_failure) = Some(error.kind());
                warning = Some(match warning {
                    Some(warning) => format!("{warning}, which fails too: {error}"),
                    None => cannot_save(&path, error),
                });
            }
            warning.inspect(|warning| output.warn(warning));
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
            pulse: Pulse::new(PATIENCE, || None),
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Saves on a helper: an encoder needs more stack than the caller may have, and a file system
    /// can hang. Only `Handle::finish` waits for one that does.
    pub(super) fn save_for(self: &Arc<Self>, occasion: Occasion, snapshot: &Snapshot) -> Saved {
        let outcome = Arc::new(Watched::<Option<Saved>>::default());
        let (file, snapshot, theirs) = (Arc::clone(self), snapshot.clone(), Arc::clone(&outcome));
        let helper = Helper::start("timetree-file", move || {
            let saved = match snapshot.profile.is_empty() {
                true if file.path.is_file() => Saved::LeftAlone,
                // It may have failed to install, and the file is then another subscriber's to make.
                true if occasion == Occasion::Drop => Saved::Yes,
                _ => file.save(&snapshot),
            };
            theirs.change(|outcome| *outcome = Some(saved));
        });
        let is_done_within = |patience| outcome.wait(patience, Option::is_some).is_some();
        while !self.pulse.wait(is_done_within) && occasion == Occasion::Finish {}
        let saved = outcome.lock().take();
        saved.inspect(|_| helper.see_off()).unwrap_or_else(|| {
            let cause = "the file system does not answer";
            self.failed(self.unsaved(io::Error::new(ErrorKind::TimedOut, cause)))
        })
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
            Some(series) => (series.add(snapshot.number, save_at))
                .map_err(|error| self.unsaved(error))
                .and_then(|()| series.prune()),
        };
        match self.pulse.step(SAVE_LIMIT, save) {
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
            is_news: lock(&self.known_failure).replace(kind) != Some(kind),
        }
    }
}

/// Why the name's own format can't be written.
fn refusal(path: &Path) -> Option<String> {
    match Format::from_path(path) {
        None => Some(format!("its name does not end in {}", export::EXTENSIONS)),
        Some(format) => (format.missing_feature())
            .map(|feature| format!("that needs the cargo feature `{feature}` of tracing-timetree")),
    }
}

fn cannot_save(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot save {}: {cause}", path.display())
}
