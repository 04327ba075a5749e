//! Notices when the file is replaced, or when a directory has a newer one.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{
    Profile,
    cli::{input, outcome::Failure},
};

pub(super) enum News {
    Saved(Saved),
    /// Why there is nothing to read for now.
    Trouble(String),
}

#[derive(Clone)]
pub(super) struct Saved {
    pub(super) profile: Profile,
    pub(super) at: SystemTime,
}

/// One state of a file. The newest is the greatest.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    modified: SystemTime,
    path: PathBuf,
    bytes: u64,
    /// Tells saves apart on a file system with coarse times.
    inode: u64,
}

pub(super) struct Follower {
    path: PathBuf,
    seen: Option<Result<Version, ErrorKind>>,
}

impl Follower {
    /// With what is there now. A file may yet come, but one that can't be read is a mistake.
    pub(super) fn start(path: &Path) -> Result<(Self, Vec<News>), Failure> {
        if path == Path::new("-") {
            return Err(Failure::new("watch follows a file, and not standard input"));
        }
        let mut follower = Self {
            path: path.to_owned(),
            seen: None,
        };
        let may_come = Path::new(".").join(path).parent().is_some_and(Path::is_dir);
        let versions = match follower.versions() {
            Err(cause) if cause.kind() == ErrorKind::NotFound && may_come => Vec::new(),
            found => found.map_err(|cause| Failure::at(path, cause))?,
        };
        let Some((newest, older)) = versions.split_last() else {
            let news = follower.look().into_iter().collect();
            return Ok((follower, news));
        };
        let before = older.last().and_then(|version| version.read().ok());
        let saved = (newest.read()).map_err(|cause| Failure::at(&newest.path, cause))?;
        follower.seen = Some(Ok(newest.clone()));
        let news = before.into_iter().chain([saved]).map(News::Saved);
        Ok((follower, news.collect()))
    }

    /// `None` if all is as at the last look.
    pub(super) fn look(&mut self) -> Option<News> {
        let newest = (self.versions())
            .and_then(|mut versions| versions.pop().ok_or(ErrorKind::NotFound.into()));
        let seen = Some(newest.as_ref().cloned().map_err(io::Error::kind));
        if seen == self.seen {
            return None;
        }
        self.seen = seen;
        Some(match newest.and_then(|version| version.read()) {
            Ok(saved) => News::Saved(saved),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                News::Trouble("no profile is there; waiting for one".to_owned())
            }
            Err(cause) => News::Trouble(cause.to_string()),
        })
    }

    /// The oldest first.
    fn versions(&self) -> io::Result<Vec<Version>> {
        if !self.path.is_dir() {
            return Ok(vec![Version::of(self.path.clone())?]);
        }
        // `keep` may remove a file at any time.
        let files = input::profiles_in(&self.path)?.into_iter();
        let mut versions: Vec<Version> = files.flat_map(Version::of).collect();
        versions.sort();
        Ok(versions)
    }
}

impl Version {
    fn of(path: PathBuf) -> io::Result<Self> {
        let metadata = fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(io::Error::other(
                "this is no regular file, so it can't be followed",
            ));
        }
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Ok(Self {
            modified: metadata.modified()?,
            path,
            bytes: metadata.len(),
            inode,
        })
    }

    fn read(&self) -> io::Result<Saved> {
        Ok(Saved {
            profile: input::read_file(&self.path)?,
            at: self.modified,
        })
    }
}
