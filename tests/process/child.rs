//! Starts a program, talks to it, and reads what it left behind. Every wait has a deadline.

use std::{
    env,
    ffi::OsStr,
    fs::{self, File},
    io::Write,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    process::{self, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use tempfile::TempDir;

use crate::{case::TRIAL_VARIABLE, sys};

const TIMEOUT: Duration = Duration::from_secs(45);
const TITLE: &str = "Timing Results";

/// `None` if `probe` has still found nothing at the deadline.
pub fn poll<T>(mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        let found = probe();
        if found.is_some() || Instant::now() > deadline {
            return found;
        }
        thread::sleep(Duration::from_millis(2));
    }
}

/// A program that is yet to start, with an empty environment and in an empty directory.
pub struct Launch {
    trial: String,
    command: Command,
    traces: Traces,
}

impl Launch {
    pub fn new(trial: &str) -> Self {
        let traces = Traces(TempDir::new().unwrap());
        fs::create_dir(traces.path("")).unwrap();
        let mut command = Command::new(env::current_exe().unwrap());
        command
            .env_clear()
            // Coverage tools and the dynamic loader still need theirs.
            .envs(env::vars_os().filter(|(name, _)| {
                let name = name.to_string_lossy();
                name.starts_with("LLVM_") || name.ends_with("LIBRARY_PATH")
            }))
            .env(TRIAL_VARIABLE, trial)
            .current_dir(traces.path(""))
            .stdin(Stdio::piped())
            .stdout(File::create(traces.path("../stdout")).unwrap())
            .stderr(File::create(traces.path("../stderr")).unwrap());
        Self {
            trial: trial.to_owned(),
            command,
            traces,
        }
    }

    /// The same program, with nothing of what was set on this one.
    pub fn again(&self) -> Self {
        Self::new(&self.trial)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stderr(mut self, stderr: impl Into<Stdio>) -> Self {
        self.command.stderr(stderr);
        self
    }

    pub fn start(mut self) -> Child {
        let process = KillOnDrop(self.command.spawn().unwrap());
        let traces = self.traces;
        Child { process, traces }
    }

    pub fn run(self) -> Ended {
        self.start().wait()
    }
}

struct KillOnDrop(process::Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Child {
    process: KillOnDrop,
    pub traces: Traces,
}

impl Child {
    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }

    #[track_caller]
    pub fn until(&self, condition: impl Fn(&Traces) -> bool) {
        let met = poll(|| condition(&self.traces).then_some(()));
        assert!(met.is_some(), "waited in vain:\n{}", self.traces.stderr());
    }

    /// Waits for the program's `stop_at(point)`.
    #[track_caller]
    pub fn reach(&self, point: &str) {
        self.until(|traces| traces.stdout().lines().any(|line| line == point));
    }

    pub fn resume(&mut self) {
        writeln!(self.process.0.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn signal(&self, signal: i32) {
        sys::send(self.pid(), signal);
    }

    #[track_caller]
    pub fn wait(mut self) -> Ended {
        let Some(status) = poll(|| self.process.0.try_wait().unwrap()) else {
            panic!("the program hangs:\n{}", self.traces.stderr());
        };
        let traces = self.traces;
        Ended { status, traces }
    }
}

pub struct Ended {
    status: ExitStatus,
    traces: Traces,
}

impl Ended {
    #[track_caller]
    pub fn with_code(self, code: i32) -> Traces {
        self.with_status(ExitStatus::from_raw(code << 8))
    }

    #[track_caller]
    pub fn by_signal(self, signal: i32) -> Traces {
        self.with_status(ExitStatus::from_raw(signal))
    }

    #[track_caller]
    fn with_status(self, expected: ExitStatus) -> Traces {
        let outcome = |status: ExitStatus| (status.code(), status.signal());
        let stderr = self.traces.stderr();
        assert_eq!(outcome(self.status), outcome(expected), "\n{stderr}");
        self.traces
    }
}

/// A program's output and files, so far.
pub struct Traces(TempDir);

impl Traces {
    /// Within the program's working directory.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("cwd").join(name)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn stdout(&self) -> String {
        self.text("../stdout")
    }

    pub fn stderr(&self) -> String {
        self.text("../stderr")
    }

    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<String> = (fs::read_dir(self.path("")).unwrap())
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// The Calls of a top-level row in a saved profile. A file that is there must open.
    #[cfg(feature = "json")]
    pub fn saved_calls(&self, file: &str, row: &str) -> Option<u64> {
        let profile = tracing_timetree::Profile::read(File::open(self.path(file)).ok()?).unwrap();
        Some(profile.get(&[row]).map_or(0, |row| row.calls()))
    }

    pub fn warnings(&self) -> Vec<String> {
        (self.stderr().lines())
            .filter_map(|line| Some(line.strip_prefix("timetree: ")?.to_owned()))
            .collect()
    }

    pub fn reports(&self) -> usize {
        reports_in(&self.stderr())
    }

    #[track_caller]
    pub fn assert_one_report(&self, rows: &[&str]) {
        assert_one_report(&self.stderr(), rows);
    }

    #[track_caller]
    pub fn assert_one_warning(&self, parts: &[&str]) {
        let warnings = self.warnings();
        let has_parts = |warning: &String| parts.iter().all(|part| warning.contains(part));
        assert!(
            matches!(&warnings[..], [warning] if has_parts(warning)),
            "{warnings:#?}"
        );
    }
}

pub fn reports_in(text: &str) -> usize {
    text.matches(TITLE).count()
}

/// The rows of all reports in `text`, without their padding: `work | 10.00 ms | 1`.
pub fn rows_in(text: &str) -> Vec<String> {
    let is_row = |line: &&str| line.contains('|') && !line.starts_with("Location");
    let unpadded = |line: &str| {
        let cells = line.trim_end_matches('|').split('|').map(str::trim);
        cells.collect::<Vec<_>>().join(" | ")
    };
    text.lines().filter(is_row).map(unpadded).collect()
}

#[track_caller]
pub fn assert_one_report(text: &str, rows: &[&str]) {
    assert_eq!(reports_in(text), 1, "\n{text}");
    assert_eq!(rows_in(text), rows, "\n{text}");
}

/// The row after one call of `program::work`.
pub const WORK: &str = "work | 10.00 ms | 1";

/// The plainest check.
pub fn reports_work(launch: Launch) {
    launch.run().with_code(0).assert_one_report(&[WORK]);
}
