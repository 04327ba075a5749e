//! Shortens names that stand together, so that no two of them look the same.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap, HashSet},
    ops::Range,
};

use unicode_width::UnicodeWidthChar;

use super::display::{escape, shorten_keeping, width};

/// How many characters of a word are kept on either side of a difference, before the ends get any.
const WORD_REACH: usize = 8;
/// A longer name is only numbered, since an excerpt takes 25 times the name's memory.
const MOST_BYTES_FOR_EXCERPT: usize = 1 << 20;

/// An escaped name, and the room for it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Name<'a> {
    pub(super) text: &'a str,
    pub(super) cells: usize,
    /// So many cells at the end are the last to be cut.
    pub(super) kept_end: usize,
    /// So many of `cells` are taken by what stands before the name, such as a rank.
    pub(super) lead: usize,
}

impl<'a> Name<'a> {
    fn room(&self) -> usize {
        self.cells.saturating_sub(self.lead)
    }

    fn without_middle(&self, ellipsis: &str) -> Cow<'a, str> {
        let half = self.cells.saturating_sub(width(ellipsis)) / 2;
        shorten_keeping(self.text, self.room(), ellipsis, self.kept_end.max(half))
    }
}

/// Escapes any texts, and cuts each to its number of cells so that they stay apart.
pub(crate) fn cut_apart(
    texts: impl IntoIterator<Item = (impl AsRef<str>, usize)>,
    ellipsis: &str,
) -> Vec<String> {
    let escaped: Vec<(String, usize)> = (texts.into_iter())
        .map(|(text, cells)| (escape(text.as_ref()).into_owned(), cells))
        .collect();
    let names: Vec<Name> = (escaped.iter())
        .map(|(text, cells)| Name {
            text,
            cells: *cells,
            kept_end: 0,
            lead: 0,
        })
        .collect();
    let shortened = shorten_apart(&names, ellipsis);
    shortened.into_iter().map(Cow::into_owned).collect()
}

/// A name that is too long loses its middle. Those that would then look alike are cut where they
/// agree instead, and those that still do are numbered.
pub(super) fn shorten_apart<'a>(names: &[Name<'a>], ellipsis: &str) -> Vec<Cow<'a, str>> {
    let mut shown: Vec<Cow<str>> =
        (names.iter().map(|name| name.without_middle(ellipsis))).collect();
    let cut: Vec<usize> = (0..names.len())
        .filter(|&index| shown[index] != names[index].text)
        .collect();
    // A mark leaves its name less room, and a cut that merely falls elsewhere tells nothing.
    let Some(cells) = cut.iter().map(|&index| names[index].cells).min() else {
        return shown;
    };
    let mut lookalikes: BTreeMap<Cow<str>, Vec<usize>> = BTreeMap::new();
    for &index in &cut {
        let look = Name {
            cells,
            ..names[index]
        }
        .without_middle(ellipsis);
        lookalikes.entry(look).or_default().push(index);
    }
    for group in lookalikes.into_values() {
        let texts: Vec<&str> = group.iter().map(|&index| names[index].text).collect();
        for (index, differences) in group.into_iter().zip(differences(&texts)) {
            if let Some(telling) = around(&differences, names[index], ellipsis) {
                shown[index] = telling.into();
            }
        }
    }
    number_lookalikes(names, &mut shown, ellipsis);
    shown
}

/// For each text, the byte ranges of the characters at which it parts from the others, in order.
/// One that is the start of another has its last character.
pub(crate) fn differences(texts: &[&str]) -> Vec<Vec<Range<usize>>> {
    let mut found = vec![Vec::new(); texts.len()];
    let mut order: Vec<usize> = (0..texts.len()).collect();
    order.sort_by_key(|&index| texts[index]);
    // Each group agrees up to its offset. Sorted, it agrees as far as its first and last do.
    let mut pending = vec![(&order[..], 0)];
    while let Some((group, from)) = pending.pop() {
        let &[first, .., last] = group else { continue };
        let (first, last) = (&texts[first][from..], &texts[last][from..]);
        if first == last {
            continue;
        }
        let agreed = (first.chars().zip(last.chars())).take_while(|(a, b)| a == b);
        let at = from + agreed.map(|(a, _)| a.len_utf8()).sum::<usize>();
        let next = |index: usize| texts[index][at..].chars().next();
        for branch in group.chunk_by(|&a, &b| next(a) == next(b)) {
            pending.push((branch, at));
        }
        for &index in group.iter().filter(|&&index| !texts[index].is_empty()) {
            let glyph = glyph_at(texts[index], at);
            if found[index].last() != Some(&glyph) {
                found[index].push(glyph);
            }
        }
    }
    found
}

/// Whether a cut at `at` parts no character from its accent, and no emoji from one joined to it.
fn is_between_glyphs(text: &str, at: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(at) else {
        return false;
    };
    let is_joined =
        before.ends_with('\u{200d}') || after.starts_with(|c: char| c.width() == Some(0));
    before.is_empty() || after.is_empty() || !is_joined
}

fn glyph_at(text: &str, at: usize) -> Range<usize> {
    let is_edge = |&at: &usize| is_between_glyphs(text, at);
    let start = (0..text.len().min(at + 1)).rfind(is_edge).unwrap_or(0);
    start..(start + 1..text.len()).find(is_edge).unwrap_or(text.len())
}

/// Keeps the `differences`, then the words that they are in, then both ends, as far as they fit.
fn around(differences: &[Range<usize>], name: Name, ellipsis: &str) -> Option<String> {
    if differences.is_empty() || name.text.len() > MOST_BYTES_FOR_EXCERPT {
        return None;
    }
    let edges: Vec<usize> = (0..=name.text.len())
        .filter(|&at| is_between_glyphs(name.text, at))
        .collect();
    let glyphs: Vec<&str> = (edges.windows(2).map(|edge| &name.text[edge[0]..edge[1]])).collect();
    let spots: Vec<usize> = (differences.iter())
        .map(|difference| edges.partition_point(|&edge| edge < difference.start))
        .collect();
    let mut excerpt = Excerpt::new(&glyphs, name.room(), ellipsis);
    // The last difference is the one that tells it from the name that is most like it.
    for &spot in spots.iter().rev() {
        excerpt.keep(spot);
    }
    let is_in_word = |&at: &usize| glyphs[at].starts_with(char::is_alphanumeric);
    for &spot in spots.iter().rev() {
        excerpt.keep_while_room(
            (spot + 1..glyphs.len())
                .take(WORD_REACH)
                .take_while(is_in_word),
        );
        excerpt.keep_while_room((0..spot).rev().take(WORD_REACH).take_while(is_in_word));
    }
    excerpt.keep_while_room((0..glyphs.len()).rev().take(name.kept_end));
    excerpt.keep_while_room((0..glyphs.len()).flat_map(|step| [step, glyphs.len() - 1 - step]));
    Some(excerpt.text()).filter(|text| width(text) <= name.room())
}

/// Some of a name's glyphs, with an ellipsis for each gap.
struct Excerpt<'a> {
    glyphs: &'a [&'a str],
    kept: Vec<bool>,
    ellipsis: &'a str,
    used: usize,
    cells: usize,
}

impl<'a> Excerpt<'a> {
    fn new(glyphs: &'a [&'a str], cells: usize, ellipsis: &'a str) -> Self {
        Self {
            glyphs,
            kept: vec![false; glyphs.len()],
            ellipsis,
            used: width(ellipsis),
            cells,
        }
    }

    /// Whether there was room.
    fn keep(&mut self, at: usize) -> bool {
        if !self.kept[at] {
            // The gap that the glyph is in gives way to one on each side that stays hidden.
            let is_hidden = |side: &usize| self.kept.get(*side) == Some(&false);
            let gaps = [at.wrapping_sub(1), at + 1]
                .into_iter()
                .filter(is_hidden)
                .count();
            let gap = width(self.ellipsis);
            let used = self.used + width(self.glyphs[at]) + gaps * gap - gap;
            if used <= self.cells {
                (self.kept[at], self.used) = (true, used);
            }
        }
        self.kept[at]
    }

    fn keep_while_room(&mut self, mut positions: impl Iterator<Item = usize>) {
        positions.all(|at| self.keep(at));
    }

    fn text(&self) -> String {
        let (mut text, mut start) = (String::new(), 0);
        for run in self.kept.chunk_by(|a, b| a == b) {
            let part = self.glyphs[start..start + run.len()].concat();
            let is_shown = run[0] || width(&part) <= width(self.ellipsis);
            text += if is_shown { &part } else { self.ellipsis };
            start += run.len();
        }
        text
    }
}

/// For names whose differences find no room, or that differ only in the length of a repetition.
fn number_lookalikes(names: &[Name], shown: &mut [Cow<str>], ellipsis: &str) {
    let mut taken: HashSet<String> = shown.iter().map(|look| look.to_string()).collect();
    // A name that is shown whole keeps its look.
    let mut owners: HashMap<String, &str> = (names.iter().zip(&*shown))
        .filter(|(name, look)| name.text == *look)
        .map(|(name, _)| (name.text.to_owned(), name.text))
        .collect();
    let mut numbers = 2usize..;
    for (name, look) in names.iter().zip(shown) {
        if *owners.entry(look.to_string()).or_insert(name.text) == name.text {
            continue;
        }
        let numbered = |number| {
            let suffix = format!("#{number}");
            let room = name.room().checked_sub(suffix.len())?;
            let start = shorten_keeping(look, room, ellipsis, 0);
            Some(if width(&start) <= room {
                start.into_owned() + &suffix
            } else {
                suffix
            })
        };
        let mut candidates = numbers.by_ref().map_while(numbered);
        if let Some(free) = candidates.find(|candidate| taken.insert(candidate.clone())) {
            *look = free.into();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        collection::{btree_set, vec},
        prelude::*,
        sample::select,
    };

    use super::*;

    fn cut(texts: &[&str], cells: usize) -> Vec<String> {
        cut_apart(texts.iter().map(|text| (text, cells)), "…")
    }

    #[test]
    fn names_that_differ_at_an_end_lose_their_middle() {
        let names = ["parse{file=src/a.ml}", "parse{file=src/b.ml}"];
        assert_eq!(cut(&names, 11), ["parse…a.ml}", "parse…b.ml}"]);
    }

    #[test]
    fn each_name_keeps_the_words_that_tell_it_from_the_others() {
        let names = [
            "get /api/v1/users/by-name/and-date/list.json",
            "get /api/v1/teams/by-name/and-date/list.json",
            "get /api/v1/teams/by-name/and-size/list.json",
        ];
        assert_eq!(
            cut(&names, 20),
            [
                "get /ap…users…t.json",
                "get …teams…date…json",
                "get …teams…size…json"
            ]
        );
    }

    #[test]
    fn an_accent_stays_with_its_letter() {
        let names = ["----------e\u{301}----------", "----------e----------"];
        assert_eq!(cut(&names, 5), ["-…e\u{301}…-", "-…e-…"]);
    }

    #[test]
    fn repetitions_are_numbered_and_equal_names_stay_equal() {
        let (short, long) = ("x".repeat(30), "x".repeat(31));
        assert_eq!(
            cut(&[&short, &long, &short], 7),
            ["…xxxxxx", "…x…xx#2", "…xxxxxx"]
        );
    }

    proptest! {
        #![proptest_config(crate::seeded::config(256))]

        #[test]
        fn different_names_fit_and_never_look_the_same(
            names in btree_set(
                vec(select(&["aaaaaaaaa", "a", "b", "/", "解", "\u{301}", "…", "#2"][..]), 0..9)
                    .prop_map(|pieces| pieces.concat()),
                2..30,
            ),
            cells in 4..30usize,
            ellipsis in select(&["…", "..."][..]),
        ) {
            let shown = cut_apart(names.iter().map(|name| (name, cells)), ellipsis);
            prop_assert!(shown.iter().all(|look| width(look) <= cells), "{shown:?}");
            prop_assert_eq!(HashSet::<&String>::from_iter(&shown).len(), names.len(), "{:?}", shown);
        }
    }
}
