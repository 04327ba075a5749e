//! A line on the terminal that counts the files as they are read.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

use crate::text::units::count;

const MANY_FILES: usize = 20;
const REDRAW_AFTER: Duration = Duration::from_millis(100);

/// Wipes its line when dropped, so that a report or an error starts on a clean one.
#[derive(Debug)]
pub(crate) struct Progress {
    files: usize,
    started: usize,
    /// `None` if nobody is watching.
    next_draw: Option<Instant>,
    drawn_width: usize,
}

impl Progress {
    pub(crate) fn new(files: usize) -> Self {
        // A few files earn a line only by being slow.
        let delay = REDRAW_AFTER * u32::from(files < MANY_FILES);
        Self {
            files,
            started: 0,
            next_draw: io::stderr().is_terminal().then(|| Instant::now() + delay),
            drawn_width: 0,
        }
    }

    pub(crate) fn start_file(&mut self) {
        self.started += 1;
        let now = Instant::now();
        if self.next_draw.is_some_and(|due| due <= now) {
            let [started, files] = [self.started, self.files].map(|n| count(n as u64));
            let line = format!("Reading profile {started} of {files}");
            let _ = write!(io::stderr(), "\r{line}");
            self.drawn_width = line.len();
            self.next_draw = Some(now + REDRAW_AFTER);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.drawn_width > 0 {
            let _ = write!(io::stderr(), "\r{}\r", " ".repeat(self.drawn_width));
        }
    }
}
