//! What only a whole process can show: how it ends, its environment, its signals.
//!
//! A case has two halves: a program, and a check of what that program did. This binary runs the
//! checks, and each check starts this binary again to run the program as a real `main`.

#![cfg_attr(not(unix), allow(unused))]

#[cfg(unix)]
#[path = "."]
mod unix {
    #[macro_use]
    pub mod case;
    pub mod busy;
    pub mod child;
    pub mod endings;
    pub mod environment;
    pub mod events;
    #[cfg(feature = "json")]
    pub mod files;
    pub mod forks;
    pub mod interrupts;
    #[cfg(feature = "json")]
    pub mod periodic;
    pub mod program;
    #[cfg(feature = "json")]
    pub mod series;
    #[cfg(feature = "signals")]
    pub mod signals;
    pub mod silence;
    pub mod stacks;
    pub mod streams;
    #[cfg(all(target_os = "linux", feature = "json"))]
    pub mod stuck_files;
    pub mod sys;
    pub mod unloading;
    pub mod unmatched;
    pub mod writers;
}
#[cfg(unix)]
use unix::*;

fn main() {
    #[cfg(unix)]
    case::run([
        busy::cases(),
        endings::cases(),
        environment::cases(),
        #[cfg(feature = "json")]
        files::cases(),
        forks::cases(),
        interrupts::cases(),
        #[cfg(feature = "json")]
        periodic::cases(),
        #[cfg(feature = "json")]
        series::cases(),
        #[cfg(feature = "signals")]
        signals::cases(),
        silence::cases(),
        stacks::cases(),
        streams::cases(),
        #[cfg(all(target_os = "linux", feature = "json"))]
        stuck_files::cases(),
        unloading::cases(),
        unmatched::cases(),
        events::cases(),
        writers::cases(),
    ]);
}
