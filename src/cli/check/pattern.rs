//! The path of a budget, in which `*` stands for one level and `**` for any number.

use std::{fmt, str::FromStr};

use crate::{Profile, Row, cli::path};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pattern(Vec<Level>);

#[derive(Clone, Debug, PartialEq)]
enum Level {
    /// A display name.
    Name(String),
    One,
    Any,
}

impl Pattern {
    /// The names, without the wildcards between them.
    pub(super) fn names(&self) -> Vec<String> {
        self.0.iter().filter_map(Level::name).collect()
    }

    pub(super) fn rows<'a>(&self, profile: &'a Profile) -> Vec<Row<'a>> {
        // For each row down to the present one: which counts of levels can match its path.
        let mut trail = vec![self.with_skips(|taken| taken == 0)];
        let matches = |row: &Row| {
            trail.truncate(row.depth() + 1);
            let above = &trail[row.depth()];
            let reached = self.with_skips(|taken| match taken.checked_sub(1) {
                None => false,
                Some(last) => match &self.0[last] {
                    Level::Name(name) => above[last] && row.is_named(name),
                    Level::One => above[last],
                    Level::Any => above[taken],
                },
            });
            let is_whole = reached[self.0.len()];
            trail.push(reached);
            is_whole
        };
        profile.rows().filter(matches).collect()
    }

    /// `**` can stand for no level at all.
    fn with_skips(&self, is_reached: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut reached: Vec<bool> = (0..=self.0.len()).map(is_reached).collect();
        for (position, level) in self.0.iter().enumerate() {
            reached[position + 1] |= reached[position] && *level == Level::Any;
        }
        reached
    }
}

impl Level {
    fn name(&self) -> Option<String> {
        match self {
            Self::Name(name) => Some(name.clone()),
            Self::One | Self::Any => None,
        }
    }
}

impl FromStr for Pattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let level = |typed| match typed {
            "*" => Level::One,
            "**" => Level::Any,
            name => Level::Name(path::unquote(name)),
        };
        Ok(Self(path::split(text)?.into_iter().map(level).collect()))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let typed = self.0.iter().map(|level| match level {
            Level::Name(name) => path::join(&[name]),
            Level::One => "*".to_owned(),
            Level::Any => "**".to_owned(),
        });
        f.write_str(&typed.collect::<Vec<_>>().join("/"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    fn literal(text: &str) -> Vec<String> {
        text.parse::<Pattern>().unwrap().names()
    }

    #[test]
    fn quotes_protect_a_whole_name_or_a_part() {
        for path in [r#"a / "b{f=x/y}""#, r#"a/b{f="x/y"}"#] {
            assert_eq!(literal(path), ["a", "b{f=x/y}"]);
        }
        assert_eq!(literal(r#""say ""hi""""#), [r#"say "hi""#]);
    }

    proptest! {
        #![proptest_config(crate::seeded::config(256))]

        #[test]
        fn any_names_read_back(names in vec("[a/\" :<é\n*]{0,6}|\\*{1,2}", 1..4)) {
            prop_assert_eq!(literal(&path::join(&names)), names);
        }
    }
}
