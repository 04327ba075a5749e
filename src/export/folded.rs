//! Folded stacks: `compile;parse 301000000`.

use std::io::{self, Write};

use super::{
    names::{Trail, visible},
    stacks,
};
use crate::profile::{Profile, Row, number_lookalikes};

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let profile = &stacks::in_proportion(profile, |row| visible(row.display_name()).len() + 1);
    let mut trail = Trail::new(';');
    for (row, frame) in profile.rows().zip(frames(profile)) {
        let stack = trail.step(row, &frame);
        if row.figures().self_time > 0 {
            writeln!(out, "{stack} {}", row.figures().self_time)?;
        }
    }
    Ok(())
}

/// A frame for each row. Replacing characters can make siblings look alike again.
fn frames(profile: &Profile) -> Vec<String> {
    let mut frames = vec![String::new(); profile.rows().len()];
    let families = profile.rows().map(|row| row.children().collect());
    for siblings in families.chain([profile.top_rows().collect::<Vec<Row>>()]) {
        let mut names: Vec<String> =
            (siblings.iter().map(|row| frame(row.display_name()))).collect();
        number_lookalikes(&mut names);
        for (row, name) in siblings.iter().zip(names) {
            frames[row.index()] = name;
        }
    }
    frames
}

/// The format has no escapes, so whatever its readers would act on is replaced.
fn frame(name: &str) -> String {
    let mut frame = visible(name).replace(';', ":");
    // Readers trim a stack.
    if frame.starts_with(char::is_whitespace) {
        frame.insert(0, '_');
    }
    if frame.ends_with(char::is_whitespace) {
        frame.push('_');
    }
    // `step 2 100` would be the two columns of a differential graph.
    let stem = frame.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if stem.ends_with(' ') {
        frame.replace_range(stem.len() - 1..stem.len(), "_");
    }
    // A line that starts with `# ` is a comment.
    if frame == "#" || frame.starts_with("# ") {
        frame.insert(0, '_');
    }
    frame
}
