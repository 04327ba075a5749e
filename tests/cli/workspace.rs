//! A directory of profiles, and the command run inside it.

use std::{fs, path::PathBuf, process::Command};

use assert_cmd::assert::Assert;
use serde_json::Value;
use tempfile::TempDir;
use tracing_timetree::Profile;

pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With `old.json` and `new.json`.
    pub fn with_pair(old: &Profile, new: &Profile) -> Self {
        let workspace = Self::new();
        workspace.save("old.json", old);
        workspace.save("new.json", new);
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn save(&self, name: &str, profile: &Profile) {
        profile.save(self.path(name)).unwrap();
    }

    pub fn save_runs(&self, directory: &str, runs: impl IntoIterator<Item = Profile>) {
        fs::create_dir_all(self.path(directory)).unwrap();
        for (number, run) in runs.into_iter().enumerate() {
            self.save(&format!("{directory}/{number}.json"), &run);
        }
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `words` are split at spaces.
    pub fn process(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_timetree"));
        command.current_dir(&self.0).args(words.split_whitespace());
        for variable in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn command(&self, words: &str) -> assert_cmd::Command {
        self.process(words).into()
    }

    pub fn run(&self, words: &str) -> Assert {
        self.command(words).assert()
    }
}

pub trait Ending {
    /// What the command printed, given that it ended with `code` and had no complaint.
    fn printed(self, code: i32) -> String;
    fn json(self, code: i32) -> Value;
    /// What it printed, and its warnings.
    fn warned(self, code: i32) -> (String, String);
    /// The message of a command that ended with 2 and printed nothing else.
    fn refusal(self) -> String;
}

impl Ending for Assert {
    fn printed(self, code: i32) -> String {
        String::from_utf8(self.code(code).stderr("").get_output().stdout.clone()).unwrap()
    }

    fn json(self, code: i32) -> Value {
        serde_json::from_str(&self.printed(code)).unwrap()
    }

    fn warned(self, code: i32) -> (String, String) {
        let output = self.code(code).get_output().clone();
        let [printed, warnings] = [output.stdout, output.stderr].map(String::from_utf8);
        (printed.unwrap(), warnings.unwrap())
    }

    fn refusal(self) -> String {
        String::from_utf8(self.code(2).stdout("").get_output().stderr.clone()).unwrap()
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
