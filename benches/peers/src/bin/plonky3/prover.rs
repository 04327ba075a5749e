//! A STARK for the Keccak AIR over BabyBear, committed with Keccak Merkle trees.

use anyhow::{Result, anyhow};
use p3_baby_bear::BabyBear;
use p3_challenger::{HashChallenger, SerializingChallenger32};
use p3_commit::ExtensionMmcs;
use p3_dft::Radix2DitParallel;
use p3_field::extension::BinomialExtensionField;
use p3_fri::{TwoAdicFriPcs, create_benchmark_fri_params};
use p3_keccak::{Keccak256Hash, KeccakF, VECTOR_LEN};
use p3_keccak_air::KeccakAir;
use p3_merkle_tree::MerkleTreeMmcs;
use p3_symmetric::{CompressionFunctionFromHasher, PaddingFreeSponge, SerializingHasher};
use p3_uni_stark::StarkConfig;

const DIGEST_WORDS: usize = 4;

type Extension = BinomialExtensionField<BabyBear, 4>;
type Sponge = PaddingFreeSponge<KeccakF, 25, 17, DIGEST_WORDS>;
type Merkle = MerkleTreeMmcs<
    [BabyBear; VECTOR_LEN],
    [u64; VECTOR_LEN],
    SerializingHasher<Sponge>,
    CompressionFunctionFromHasher<Sponge, 2, DIGEST_WORDS>,
    DIGEST_WORDS,
>;
type ExtensionMerkle = ExtensionMmcs<BabyBear, Extension, Merkle>;
type Commitments = TwoAdicFriPcs<BabyBear, Radix2DitParallel<BabyBear>, Merkle, ExtensionMerkle>;
type Transcript = SerializingChallenger32<BabyBear, HashChallenger<u8, Keccak256Hash, 32>>;
type Stark = StarkConfig<Commitments, Extension, Transcript>;

pub fn prove_and_verify(hashes: usize) -> Result<()> {
    let sponge = Sponge::new(KeccakF);
    let merkle = Merkle::new(
        SerializingHasher::new(sponge),
        CompressionFunctionFromHasher::new(sponge),
    );
    let fri = create_benchmark_fri_params(ExtensionMerkle::new(merkle.clone()));

    let air = KeccakAir {};
    let trace = air.generate_trace_rows(hashes, fri.log_blowup);
    let stark = Stark::new(
        Commitments::new(Radix2DitParallel::default(), merkle, fri),
        Transcript::from_hasher(Vec::new(), Keccak256Hash),
    );

    let proof = p3_uni_stark::prove(&stark, &air, trace, &[]);
    p3_uni_stark::verify(&stark, &air, &proof, &[])
        .map_err(|error| anyhow!("the proof does not verify: {error:?}"))
}
