//! What the `peers` and `plonky3` benchmarks share.

pub mod machine;
pub mod markdown;
pub mod process;
pub mod rounds;
