//! The order in which contenders take their turns.

/// The contenders, starting one further on in each round, so that none always runs first.
pub fn turn_order<T: Copy>(contenders: &[T], round: usize) -> impl Iterator<Item = T> {
    let turns = contenders.iter().copied().cycle();
    turns.skip(round).take(contenders.len())
}
