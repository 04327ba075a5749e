//! The syntax of settings: items, quotes and the kinds of value.

use std::ops::RangeInclusive;

use crate::text::units::count;

/// What is wrong with an item, and what would be right.
pub(super) type Problem = String;

/// The items of `text`, trimmed, without the empty ones.
pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    let items = std::iter::from_fn(move || {
        let text = rest?;
        let end = separator(text);
        rest = end.map(|end| &text[end + 1..]);
        Some(text[..end.unwrap_or(text.len())].trim())
    });
    items.filter(|item| !item.is_empty())
}

fn separator(text: &str) -> Option<usize> {
    let mut quoted = false;
    let outside_quotes = text.find(|character| {
        quoted ^= character == '"';
        character == ',' && !quoted
    });
    // A quote that is never closed must not swallow the good items after it.
    outside_quotes.or_else(|| text.find(',').filter(|_| quoted))
}

/// What follows an item's `=`, without its quotes. `None` if there is no `=`.
pub(super) struct Value(Option<String>);

impl Value {
    pub(super) fn unquote(written: Option<&str>) -> Result<Self, Problem> {
        let Some(written) = written else {
            return Ok(Self(None));
        };
        let (mut value, mut quoted) = (String::new(), false);
        let mut characters = written.trim().chars().peekable();
        while let Some(character) = characters.next() {
            if character != '"' || quoted && characters.next_if_eq(&'"').is_some() {
                value.push(character);
            } else {
                quoted = !quoted;
            }
        }
        if quoted {
            return Err("a double quote is not closed".to_owned());
        }
        Ok(Self(Some(value)))
    }

    pub(super) fn text(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }

    pub(super) fn is(&self, keyword: &str) -> bool {
        self.text().eq_ignore_ascii_case(keyword)
    }

    pub(super) fn switch(&self) -> Result<bool, Problem> {
        match self.0 {
            None => Ok(true),
            Some(_) => self.keyword(&[("on", true), ("off", false)]),
        }
    }

    pub(super) fn keyword<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Problem> {
        look_up(choices, self.text()).ok_or_else(|| format!("expected {}", either(names(choices))))
    }

    pub(super) fn name(&self, of: &str) -> Result<String, Problem> {
        match self.text() {
            "" => Err(format!("expected the name of {of}")),
            name => Ok(name.to_owned()),
        }
    }

    pub(super) fn number(&self, range: RangeInclusive<u32>) -> Result<u32, Problem> {
        let number = self.text().parse().ok().filter(|n| range.contains(n));
        number.ok_or_else(|| {
            let (least, most) = range.into_inner();
            format!("expected a whole number from {least} to {}", count(most))
        })
    }

    /// A number above zero, or one of `keywords`.
    pub(super) fn limit<T>(&self, keywords: &[(&str, T)]) -> Result<T, Problem>
    where
        T: Copy + From<usize>,
    {
        let number = self.text().parse().ok().filter(|&number| number > 0);
        (number.map(T::from))
            .or_else(|| look_up(keywords, self.text()))
            .ok_or_else(|| {
                let number = ["a whole number above zero"].into_iter();
                format!("expected {}", either(number.chain(names(keywords))))
            })
    }

    /// `None` for `off`, else what `parse` makes of the text.
    pub(super) fn unless_off<T>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        let value = (!self.is("off")).then(|| parse(self.text()));
        value.transpose().map_err(|problem| problem + ", or off")
    }
}

pub(super) fn look_up<T: Copy>(choices: &[(&str, T)], name: &str) -> Option<T> {
    let found = choices.iter().find(|(n, _)| n.eq_ignore_ascii_case(name));
    found.map(|&(_, choice)| choice)
}

pub(super) fn names<'a, T>(choices: &[(&'a str, T)]) -> impl Iterator<Item = &'a str> {
    choices.iter().map(|&(name, _)| name)
}

/// `a, b or c`
pub(super) fn either<'a>(names: impl Iterator<Item = &'a str>) -> String {
    match &names.collect::<Vec<_>>()[..] {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        only => only.concat(),
    }
}
