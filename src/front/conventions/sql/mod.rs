//! Names an SQL statement by its verb and its first table, such as `SELECT articles`.

mod tokens;

use self::tokens::{Token, Tokens};
use crate::front::short_text::ShortText;

const NO_VERB: &str = "(query)";

/// Each verb with the word that its table follows.
const VERBS: [(&str, &str); 6] = [
    ("SELECT", "FROM"),
    ("INSERT", "INTO"),
    ("UPDATE", "UPDATE"),
    ("DELETE", "FROM"),
    ("REPLACE", "INTO"),
    ("MERGE", "INTO"),
];

/// They can stand right before a table's name.
const MODIFIERS: [&str; 9] = [
    "ONLY",
    "LATERAL",
    "LOW_PRIORITY",
    "IGNORE",
    "OR",
    "ROLLBACK",
    "ABORT",
    "REPLACE",
    "FAIL",
];

/// Other first words of statements that can hold a literal.
const COMMANDS: [&str; 10] = [
    "WITH", "CREATE", "ALTER", "CALL", "EXEC", "EXECUTE", "SET", "PRAGMA", "EXPLAIN", "COPY",
];

/// Whether a span's name is a whole statement, and so can hold literals. `DELETE /users` is none, and
/// nor is `delete user (admin)`.
pub(super) fn is_statement(text: &str) -> bool {
    let text = text.trim_ascii_start();
    if text.starts_with("/*") || text.starts_with("--") {
        return true;
    }
    let Some((first, rest)) = text.split_once([' ', '\n', '\r', '\t']) else {
        return false;
    };
    let first = first.trim_start_matches('(');
    let is_verb =
        verb_of(first).is_some() || COMMANDS.iter().any(|it| first.eq_ignore_ascii_case(it));
    if !is_verb || rest.starts_with('/') && !rest.starts_with("/*") {
        return false;
    }
    let is_in_capitals = first.bytes().all(|it| it.is_ascii_uppercase());
    rest.contains(['\'', '"', '=', '$', '<', '>'])
        || is_in_capitals && rest.contains(['(', '*', ','])
}

/// Replaces the text in `buffer`.
pub(super) fn name(statement: &str, buffer: &mut String) {
    buffer.clear();
    let mut name = ShortText::new(buffer);
    let mut tokens = Tokens(statement);
    let Some(Token::Word(first)) = tokens.find(|&token| token != Token::Open) else {
        return name.replace_with(NO_VERB);
    };
    let definitions = first.eq_ignore_ascii_case("WITH").then(|| tokens.clone());
    let verb = match definitions {
        Some(_) => outer_words(&mut tokens).find_map(verb_of),
        None => verb_of(first),
    };
    let Some((verb, marker)) = verb else {
        name.push(first);
        name.finish();
        return buffer.make_ascii_uppercase();
    };
    name.push(verb);
    if marker == verb || skip_to(&mut tokens, marker) {
        push_table(tokens, definitions, &mut name);
    }
    name.finish();
}

fn verb_of(word: &str) -> Option<(&'static str, &'static str)> {
    let mut verbs = VERBS.into_iter();
    verbs.find(|(verb, _)| word.eq_ignore_ascii_case(verb))
}

/// The words that are not in parentheses, up to one that closes around them all.
fn outer_words<'a>(tokens: &mut Tokens<'a>) -> impl Iterator<Item = &'a str> {
    let mut depth = 0;
    let with_depths = tokens.map_while(move |token| {
        depth += i32::from(token == Token::Open) - i32::from(token == Token::Close);
        (depth >= 0).then_some((depth, token))
    });
    with_depths.filter_map(|it| match it {
        (0, Token::Word(word)) => Some(word),
        _ => None,
    })
}

/// Moves past the statement's own `marker`, or else past that of its first subquery.
fn skip_to(tokens: &mut Tokens, marker: &str) -> bool {
    let start = tokens.clone();
    if skip_to_outer(tokens, marker) {
        return true;
    }
    *tokens = start;
    let is_select = |token| matches!(token, Token::Word(it) if it.eq_ignore_ascii_case("SELECT"));
    tokens.any(is_select) && skip_to_outer(tokens, "FROM")
}

fn skip_to_outer(tokens: &mut Tokens, marker: &str) -> bool {
    let (mut before, mut last) = ("", "");
    outer_words(tokens).any(|word| {
        // `a IS DISTINCT FROM b` is an operator, and its operand may be a literal.
        let is_operator = last.eq_ignore_ascii_case("DISTINCT")
            && (before.eq_ignore_ascii_case("IS") || before.eq_ignore_ascii_case("NOT"));
        (before, last) = (last, word);
        word.eq_ignore_ascii_case(marker) && !is_operator
    })
}

/// A subquery, and a name that `definitions` defines, stand for their own first table.
fn push_table<'a>(mut tokens: Tokens<'a>, definitions: Option<Tokens<'a>>, name: &mut ShortText) {
    /// A definition can refer to itself.
    const MOST_STEPS: usize = 16;
    for _ in 0..MOST_STEPS {
        let table = match tokens.next() {
            Some(Token::Open) => continue,
            Some(Token::Word(word)) if is_modifier(word) => continue,
            Some(Token::Word(word)) if word.eq_ignore_ascii_case("VALUES") => return,
            Some(Token::Word(word)) if word.eq_ignore_ascii_case("SELECT") => {
                if !skip_to_outer(&mut tokens, "FROM") {
                    return;
                }
                continue;
            }
            Some(Token::Word(table) | Token::Quoted(table)) => table,
            _ => return,
        };
        if let Some(body) = definitions.clone().and_then(|all| select_named(table, all)) {
            tokens = body;
            continue;
        }
        name.push(" ");
        name.push(table);
        while let (Some(Token::Dot), Some(Token::Word(part) | Token::Quoted(part))) =
            (tokens.next(), tokens.next())
        {
            name.push(".");
            name.push(part);
        }
        return;
    }
}

fn is_modifier(word: &str) -> bool {
    MODIFIERS.iter().any(|it| word.eq_ignore_ascii_case(it))
}

/// What follows the `FROM` in the `SELECT` that a `WITH` gives this name, if that is another table.
fn select_named<'a>(table: &str, mut definitions: Tokens<'a>) -> Option<Tokens<'a>> {
    let is_table = |word: &str| word.eq_ignore_ascii_case(table);
    let mut names = outer_words(&mut definitions).take_while(|word| verb_of(word).is_none());
    names.find(|word| is_table(word))?;
    drop(names);
    outer_words(&mut definitions).find(|word| word.eq_ignore_ascii_case("AS"))?;
    definitions.find(|&token| token == Token::Open)?;
    let mut depth = 1;
    let mut body = definitions.clone();
    // The definition ends at its closing parenthesis.
    definitions.find(|&token| {
        depth += i32::from(token == Token::Open) - i32::from(token == Token::Close);
        depth == 0
    })?;
    body.0 = &body.0[..body.0.len() - definitions.0.len()];
    if !skip_to_outer(&mut body, "FROM") {
        return None;
    }
    match body.clone().next()? {
        Token::Word(word) if is_table(word) => None,
        _ => Some(body),
    }
}

#[cfg(test)]
mod tests;
