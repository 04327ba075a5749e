//! Makes any text safe for a terminal, and measures it there.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Spells out the characters that would move the cursor, recolour or reorder a line.
pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    if !text.contains(disturbs_a_line) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if disturbs_a_line(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

fn disturbs_a_line(character: char) -> bool {
    let breaks_or_reorders = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    character.is_control() || breaks_or_reorders
}

/// The number of terminal cells that `text` takes.
pub(crate) fn width(text: &str) -> usize {
    // Most of a table is figures and charts, which need no look-up.
    let is_ours = |character| matches!(character, ' '..='~' | 'µ' | '▁'..='▏');
    if text.is_ascii() {
        text.len()
    } else if text.chars().all(is_ours) {
        text.chars().count()
    } else {
        text.width()
    }
}

/// Cuts the middle out of `text` to fit `cells`: names tend to differ at their ends.
pub(crate) fn shorten<'a>(text: &'a str, cells: usize, ellipsis: &str) -> Cow<'a, str> {
    shorten_keeping(text, cells, ellipsis, 0)
}

/// As [`shorten`], but the whole start goes before any of the last `end` cells.
pub(super) fn shorten_keeping<'a>(
    text: &'a str,
    cells: usize,
    ellipsis: &str,
    end: usize,
) -> Cow<'a, str> {
    if width(text) <= cells {
        return Cow::Borrowed(text);
    }
    let kept = cells.saturating_sub(width(ellipsis));
    let end = end.clamp(kept / 2, kept);
    let head = bytes_within(text.chars(), kept - end);
    let tail = bytes_within(text[head..].chars().rev(), end);
    Cow::Owned([&text[..head], ellipsis, &text[text.len() - tail..]].concat())
}

fn bytes_within(characters: impl Iterator<Item = char>, cells: usize) -> usize {
    let mut used = 0;
    characters
        .take_while(|character| {
            // This selector turns the narrow character before it into a wide emoji.
            used += character.width().unwrap_or(0) + usize::from(*character == '\u{fe0f}');
            used <= cells
        })
        .map(char::len_utf8)
        .sum()
}

/// Breaks `text` between words into lines of at most `cells`; later lines hang by two.
pub(crate) fn wrap(text: &str, cells: usize) -> Vec<String> {
    let (mut lines, mut used) = (Vec::<String>::new(), 0);
    for word in words(text) {
        let length = width(word);
        let lead = match lines.last_mut() {
            Some(line) if used + 1 + length <= cells => {
                line.extend([" ", word]);
                used + 1
            }
            last => {
                let indent = if last.is_some() { "  " } else { "" };
                lines.push([indent, word].concat());
                indent.len()
            }
        };
        used = lead + length;
    }
    lines
}

/// As [`wrap`], but it breaks after commas where it can.
pub(crate) fn wrap_list(text: &str, cells: usize) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for item in text.split_inclusive(", ").map(str::trim_end) {
        match lines.last_mut() {
            Some(line) if width(line) + 1 + width(item) <= cells => line.extend([" ", item]),
            Some(_) => {
                let parts = wrap(item, cells.saturating_sub(2));
                lines.extend(parts.iter().map(|part| format!("  {}", part.trim_start())));
            }
            None => lines = wrap(item, cells),
        }
    }
    lines
}

/// A duration stays with its unit.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let joins_a_unit = move |space: usize| {
        let mut after = text[space + 1..].split(|character: char| !character.is_alphabetic());
        text[..space].ends_with(|character: char| character.is_ascii_digit())
            && matches!(after.next(), Some("ns" | "µs" | "us" | "ms" | "s" | "min"))
    };
    let spaces = text.match_indices(' ').map(|(space, _)| space);
    let ends = spaces.filter(move |&space| !joins_a_unit(space));
    ends.chain([text.len()]).scan(0, move |start, end| {
        Some(&text[std::mem::replace(start, end + 1)..end])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_controls_and_keeps_scripts() {
        assert_eq!(escape("a\n\x1b[1m\u{202e}"), r"a\n\u{1b}[1m\u{202e}");
        assert_eq!(escape("解析 e\u{301}"), "解析 e\u{301}");
    }

    #[test]
    fn shortens_by_display_width() {
        assert_eq!(shorten("parse{file=a.ml}", 11, "…"), "parse…a.ml}");
        assert_eq!(shorten("解析解析解析", 7, "…"), "解…析");
        assert_eq!(shorten("short", 5, "…"), "short");
    }

    #[test]
    fn a_kept_end_is_cut_last() {
        assert_eq!(shorten_keeping("one/two/three", 9, "…", 6), "on…/three");
        assert_eq!(shorten_keeping("one/two/three", 4, "…", 6), "…ree");
    }

    #[test]
    fn wraps_between_words() {
        assert_eq!(wrap("one two three", 8), ["one two", "  three"]);
    }
}
