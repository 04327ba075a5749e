//! The `timetree` command. Its code is in the library, with the report that it shares.

use tracing_timetree::cli;

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

fn main() -> std::process::ExitCode {
    cli::main()
}
