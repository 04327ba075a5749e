//! Splits SQL of any dialect into words, and skips its literals and comments.
//!
//! Where dialects disagree on the end of a literal or a comment, the tokens end. So no part of one is
//! ever taken for a word.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    /// What stood in double quotes, backticks or brackets.
    Quoted(&'a str),
    Open,
    Close,
    Dot,
    /// A literal, a parameter or an operator.
    Other,
}

#[derive(Clone)]
pub(super) struct Tokens<'a>(pub(super) &'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let found = skip_comments(self.0).and_then(first_token);
        self.0 = found.map_or("", |(_, rest)| rest);
        Some(found?.0)
    }
}

fn skip_comments(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_ascii_start();
        text = match text.as_bytes() {
            [b'-', b'-', ..] => {
                let (comment, rest) = text.split_once('\n')?;
                // To MySQL, `--1` is a number, after which a literal can begin.
                if !comment[2..].starts_with([' ', '\t']) && has_open_quote(comment) {
                    return None;
                }
                rest
            }
            // PostgreSQL's operators for JSON, and MySQL's comment.
            [b'#', b'>' | b'-', ..] => return Some(text),
            [b'#', ..] => {
                let (comment, rest) = text.split_once('\n')?;
                if has_open_quote(comment) {
                    return None;
                }
                rest
            }
            [b'/', b'*', ..] => {
                let (comment, rest) = text[2..].split_once("*/")?;
                // Only in PostgreSQL do they nest.
                if comment.contains("/*") {
                    return None;
                }
                rest
            }
            _ => return Some(text),
        };
    }
}

fn has_open_quote(text: &str) -> bool {
    text.matches('\'').count() % 2 == 1 || text.contains('$')
}

/// The token and what follows it.
fn first_token(text: &str) -> Option<(Token<'_>, &str)> {
    let token = match *text.as_bytes().first()? {
        b'\'' => return Some((Token::Other, quoted(text, '\'')?.1)),
        quote @ (b'"' | b'`') => {
            let (name, rest) = quoted(text, quote.into())?;
            return Some((Token::Quoted(name), rest));
        }
        b'[' => match text[1..].split_once(']') {
            // Otherwise it is an array.
            Some((name, rest)) if name.bytes().all(|it| is_in_word(it) || it == b' ') => {
                return Some((Token::Quoted(name), rest));
            }
            _ => Token::Other,
        },
        b'$' => return Some((Token::Other, after_dollar(text)?)),
        b'(' => Token::Open,
        b')' => Token::Close,
        b'.' => Token::Dot,
        b';' => return None,
        first if is_in_word(first) => {
            let length = text.bytes().position(|it| !is_in_word(it) && it != b'$');
            let (word, rest) = text.split_at(length.unwrap_or(text.len()));
            if first.is_ascii_digit() {
                return Some((Token::Other, rest));
            }
            return Some((Token::Word(word), rest));
        }
        _ => Token::Other,
    };
    Some((token, &text[1..]))
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// What stands between the quotes, and what follows. A doubled quote reads as two tokens.
fn quoted(text: &str, quote: char) -> Option<(&str, &str)> {
    let (inside, rest) = text[1..].split_once(quote)?;
    // Only some dialects take a backslash for an escape.
    let backslashes = inside.len() - inside.trim_end_matches('\\').len();
    backslashes.is_multiple_of(2).then_some((inside, rest))
}

/// For a parameter such as `$1`, or a literal such as `$tag$ text $tag$`.
fn after_dollar(text: &str) -> Option<&str> {
    let length = text
        .bytes()
        .skip(1)
        .take_while(|&it| is_in_word(it))
        .count();
    let rest = &text[1 + length..];
    match rest.strip_prefix('$') {
        Some(literal) => Some(literal.split_once(&text[..length + 2])?.1),
        None => Some(rest),
    }
}
