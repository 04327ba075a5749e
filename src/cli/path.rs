//! A row's path as people type it: `request/query`, or `compile/"parse{file=src/a.ml}"`.

use std::{borrow::Cow, mem};

use crate::Row;

/// The display names from the top level down to `row`.
pub(super) fn names(row: Row<'_>) -> Vec<&str> {
    let mut names: Vec<&str> = row.upwards().map(|row| row.display_name()).collect();
    names.reverse();
    names
}

/// Likewise for people.
pub(super) fn short_names(row: Row<'_>) -> Vec<&str> {
    let mut names: Vec<&str> = row.upwards().map(short_name).collect();
    names.reverse();
    names
}

/// Just the route, as `show` prints it, unless the display name says more.
pub(super) fn short_name(row: Row<'_>) -> &str {
    let is_all = row.labels().count() == 1 && row.display_name().ends_with('}');
    row.route().filter(|_| is_all).unwrap_or(row.display_name())
}

/// The path of `row`, as a budget takes it.
pub(super) fn of(row: Row) -> String {
    join(&short_names(row))
}

pub(super) fn join(names: &[impl AsRef<str>]) -> String {
    let needs_quotes = |name: &str| {
        matches!(name, "" | "*" | "**") || name.contains(['/', '"']) || name.trim() != name
    };
    let names = names.iter().map(AsRef::as_ref);
    let quoted: Vec<_> = names.map(|n| quote_if(needs_quotes(n), n)).collect();
    quoted.join("/")
}

/// Within double quotes, `""` stands for one.
pub(super) fn quote_if(needed: bool, text: &str) -> Cow<'_, str> {
    if needed {
        Cow::Owned(format!("\"{}\"", text.replace('"', "\"\"")))
    } else {
        Cow::Borrowed(text)
    }
}

/// The names as they were typed, with their quotes.
pub(super) fn split(path: &str) -> Result<Vec<&str>, &'static str> {
    if path.matches('"').count() % 2 == 1 {
        return Err("a double quote is not closed");
    }
    let mut quoted = false;
    let names = path.split(|character| {
        quoted ^= character == '"';
        character == '/' && !quoted
    });
    names
        .map(|name| match name.trim() {
            "" => Err("a name in the path is empty"),
            name => Ok(name),
        })
        .collect()
}

pub(super) fn unquote(name: &str) -> String {
    let (mut quoted, mut just_closed) = (false, false);
    let is_text = |&character: &char| {
        let follows_closing_quote = mem::replace(&mut just_closed, quoted && character == '"');
        quoted ^= character == '"';
        character != '"' || follows_closing_quote
    };
    name.chars().filter(is_text).collect()
}
