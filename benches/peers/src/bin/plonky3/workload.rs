//! How much is proved, and on which threads.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::{Args, ValueEnum};
use rayon::prelude::*;

use crate::prover::prove_and_verify;

/// Enough for work stealing to run one proof inside a span of another.
const BATCH_THREADS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Workload {
    One,
    Batch,
}

// A permutation takes 24 rows, so the defaults nearly fill traces of 8,192 and 256 rows.
#[derive(Args, Clone, Copy)]
pub struct Sizes {
    /// Keccak permutations in the single proof
    #[arg(long, global = true, default_value = "341")]
    hashes: NonZeroUsize,
    /// Proofs in the batch
    #[arg(long, global = true, default_value = "24")]
    batch_proofs: NonZeroUsize,
    /// Keccak permutations in each proof of the batch
    #[arg(long, global = true, default_value = "10")]
    batch_hashes: NonZeroUsize,
}

impl Sizes {
    /// The arguments that pass these sizes on to a child process.
    pub fn arguments(self) -> [String; 3] {
        [
            format!("--hashes={}", self.hashes),
            format!("--batch-proofs={}", self.batch_proofs),
            format!("--batch-hashes={}", self.batch_hashes),
        ]
    }
}

impl Workload {
    pub fn run(self, sizes: Sizes) -> Result<()> {
        match self {
            Self::One => prove_and_verify(sizes.hashes.get()),
            Self::Batch => {
                rayon::ThreadPoolBuilder::new()
                    .num_threads(BATCH_THREADS)
                    .build_global()?;
                (0..sizes.batch_proofs.get())
                    .into_par_iter()
                    .try_for_each(|_| prove_and_verify(sizes.batch_hashes.get()))
            }
        }
    }

    pub fn title(self, sizes: Sizes) -> String {
        match self {
            Self::One => format!("One proof of {} permutations", sizes.hashes),
            Self::Batch => format!(
                "{} proofs of {} permutations on {BATCH_THREADS} threads",
                sizes.batch_proofs, sizes.batch_hashes
            ),
        }
    }
}
