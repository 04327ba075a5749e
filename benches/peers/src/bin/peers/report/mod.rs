//! The results, as Markdown.

mod tables;
mod targets;

use timetree_peers::machine;

use crate::case::thread_count;
use crate::results::Results;
use crate::tournament::Tournament;

pub fn print(tournament: &Tournament, results: &Results) {
    println!(
        "Measured on {}. Spans per thread: {}. Rounds: {}.",
        machine::description(),
        tournament.spans,
        tournament.rounds,
    );
    println!("Times are from the best round, memory from the worst.");
    println!("A dash marks a load that the contender cannot do.\n");

    for &threads in &tournament.threads {
        let count = thread_count(threads);
        println!("### ns per span, and ratio to the bare `Registry`: {count}\n");
        println!("{}", tables::time(tournament, results, threads));
    }
    for &threads in &tournament.threads {
        println!("### Peak RSS in MB: {}\n", thread_count(threads));
        println!("{}", tables::memory(tournament, results, threads));
    }
    print_failures(results);

    println!("### Targets\n");
    for target in targets::ALL {
        println!("- {target}: {}", target.judge(results));
    }
}

fn print_failures(results: &Results) {
    if results.failures().next().is_none() {
        return;
    }
    println!("### Failures\n");
    for (case, failure) in results.failures() {
        println!("- {case}: {} ({}).", failure.kind, failure.detail);
    }
    println!();
}
