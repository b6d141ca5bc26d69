//! Which component types village's objects have. The build script reads this too.

/// With a link, there are forty types.
pub const KINDS: usize = 39;
/// Each comes with and without a link.
pub const COMBINATIONS: u64 = 150;

/// The numbers of the types in one combination.
pub fn combination(number: u64) -> Vec<usize> {
    let mut random = fastrand::Rng::with_seed(number);
    let count = random.usize(1..=4);
    random.choose_multiple(0..KINDS, count)
}
