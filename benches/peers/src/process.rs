//! Runs a child process for a bounded time.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use clap::ValueEnum;
use wait_timeout::ChildExt;

pub enum Ending {
    Succeeded(Output),
    Failed { status: ExitStatus, stderr: String },
    TimedOut,
}

pub struct Output {
    pub stdout: String,
    pub stderr: String,
    /// From spawn to exit.
    pub elapsed: Duration,
}

/// Runs `command`, and kills it if it outlasts `timeout`.
pub fn run(command: &mut Command, timeout: Duration) -> io::Result<Ending> {
    // Files, because draining pipes would take a CPU from the child being measured.
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);

    let start = Instant::now();
    let mut child = command.spawn()?;
    let Some(status) = child.wait_timeout(timeout)? else {
        child.kill()?;
        child.wait()?;
        return Ok(Ending::TimedOut);
    };
    let elapsed = start.elapsed();

    let stderr = read_back(stderr)?;
    if !status.success() {
        return Ok(Ending::Failed { status, stderr });
    }
    Ok(Ending::Succeeded(Output {
        stdout: read_back(stdout)?,
        stderr,
        elapsed,
    }))
}

/// How `value` is spelled on a command line.
pub fn argument(value: impl ValueEnum) -> String {
    let spelling = value.to_possible_value().expect("no variant is skipped");
    spelling.get_name().to_owned()
}

fn read_back(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
