//! A small compiler for generated programs, with recursion and worker threads.
//!
//! ```sh
//! cargo run --release --example compiler
//! TIMETREE=view=flat cargo run --release --example compiler
//! TIMETREE=field=file,cpu cargo run --release --example compiler
//! ```

mod check;
mod emit;
mod lex;
mod parse;
mod source;

use std::thread;

use tracing::{Span, info_span, instrument};
use tracing_subscriber::prelude::*;

use crate::{parse::Function, source::File};

const WORKERS: usize = 2;

fn main() {
    tracing_subscriber::registry()
        .with(tracing_timetree::layer())
        .init();

    let files = source::generate();
    let assembly = compile(&files);
    println!(
        "compiled {} files to {} bytes of assembly",
        files.len(),
        assembly.len()
    );
}

#[instrument(skip_all)]
fn compile(files: &[File]) -> String {
    let functions: Vec<Function> = files.iter().flat_map(analyze).collect();
    generate_code(&functions)
}

#[instrument(skip_all, fields(file = file.name))]
fn analyze(file: &File) -> Vec<Function> {
    let mut functions = parse::parse(&lex::lex(&file.text));
    functions.iter_mut().for_each(check::check);
    functions
}

#[instrument(name = "codegen", skip_all)]
fn generate_code(functions: &[Function]) -> String {
    // A new thread is inside no span, so its spans are told their parent.
    let parent = Span::current();
    let work = |share: &[Function]| {
        let _worker = info_span!(parent: &parent, "worker").entered();
        share.iter().map(emit::emit).collect::<String>()
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (functions.chunks(functions.len().div_ceil(WORKERS)))
            .map(|share| scope.spawn(move || work(share)))
            .collect();
        // Waiting is no work of this thread's, so it gets a row of its own.
        tracing_timetree::blocked(|| {
            workers
                .into_iter()
                .map(|worker| worker.join().unwrap())
                .collect()
        })
    })
}
