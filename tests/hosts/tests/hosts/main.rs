//! The crate beside real loggers, signal handlers and servers, each in a process of its own.

#![cfg(unix)]

#[macro_use]
#[allow(dead_code, reason = "the library's own tests use the rest")]
#[path = "../../../process"]
mod harness {
    #[macro_use]
    pub mod case;
    pub mod child;
    pub mod program;
    pub mod sys;
}
use harness::*;

mod handlers;
mod log_crate;
mod loggers;
mod matrix;
mod script;
mod server;

fn main() {
    case::run([
        handlers::cases(),
        log_crate::cases(),
        matrix::cases(),
        server::cases(),
    ]);
}
