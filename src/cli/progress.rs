//! A line on the terminal that counts the files as they are read.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The line is wiped when it is dropped, so that a report or an error starts on a clean one.
pub(super) fn of_reading(files: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("Reading profile {human_pos} of {human_len}");
    ProgressBar::new(files as u64)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}
