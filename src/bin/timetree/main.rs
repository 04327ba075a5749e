//! The `timetree` command. Its code is in the library, with the report that it shares.

fn main() -> std::process::ExitCode {
    tracing_timetree::cli::main()
}
