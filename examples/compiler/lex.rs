//! Text to tokens.

use tracing::instrument;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    Number(u64),
    Symbol(char),
}

#[instrument(skip_all)]
pub fn lex(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let word_end = rest
            .find(|c: char| !c.is_ascii_alphanumeric())
            .unwrap_or(rest.len());
        let (word, tail) = rest.split_at(word_end.max(first.len_utf8()));
        tokens.push(match first {
            '0'..='9' => Token::Number(word.parse().expect("a number")),
            'a'..='z' => Token::Word(word),
            symbol => Token::Symbol(symbol),
        });
        rest = tail.trim_start();
    }
    tokens
}
