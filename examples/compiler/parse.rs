//! Tokens to syntax trees.

use tracing::instrument;

use crate::lex::Token::{self, Number, Symbol, Word};

pub struct Function {
    pub name: String,
    pub body: Vec<Statement>,
}

pub enum Statement {
    /// A name, and a sum of products.
    Let(String, Vec<Vec<Operand>>),
    Block(Vec<Statement>),
}

pub enum Operand {
    Constant(u64),
    Name(String),
    /// What the checker makes of a name.
    Slot(usize),
}

#[instrument(skip_all)]
pub fn parse(mut tokens: &[Token]) -> Vec<Function> {
    let mut functions = Vec::new();
    while let [Word("fn"), Word(name), Symbol('{'), rest @ ..] = tokens {
        tokens = rest;
        let (name, body) = (name.to_string(), block(&mut tokens));
        functions.push(Function { name, body });
    }
    assert!(tokens.is_empty(), "expected a function");
    functions
}

#[instrument(skip_all)]
fn block(tokens: &mut &[Token]) -> Vec<Statement> {
    let mut statements = Vec::new();
    loop {
        match *tokens.split_off_first().expect("a statement") {
            Symbol('}') => return statements,
            Symbol('{') => statements.push(Statement::Block(block(tokens))),
            Word("let") => statements.push(binding(tokens)),
            other => panic!("expected a statement, found {other:?}"),
        }
    }
}

fn binding(tokens: &mut &[Token]) -> Statement {
    let end = tokens
        .iter()
        .position(|&token| token == Symbol(';'))
        .expect("a semicolon");
    let [Word(name), Symbol('='), sum @ ..] = &tokens[..end] else {
        panic!("expected a name and `=`");
    };
    let operand = |token: &Token| match *token {
        Number(value) => Some(Operand::Constant(value)),
        Word(name) => Some(Operand::Name(name.to_owned())),
        Symbol(_) => None,
    };
    let products = sum.split(|&token| token == Symbol('+'));
    let sum = products.map(|product| product.iter().filter_map(operand).collect());
    *tokens = &tokens[end + 1..];
    Statement::Let(name.to_string(), sum.collect())
}
