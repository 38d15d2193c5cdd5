//! Which cells a key touches. Each kind defines one round; the loops over rounds and keys are shared.

pub mod batch;
mod block_hasher;
mod blocked;
pub mod census;
mod chunk;
mod classic;
mod classic_key;
pub mod combine;
mod counting;
mod keys;
mod single;

pub use blocked::Blocked;
pub use classic::Classic;
pub use counting::Counting;
pub use keys::{Keys, Packed};

use crate::cpu::Isa;
use crate::hash::fold::Secret;

/// Adds a key, and answers whether it seemed present before.
#[derive(Clone, Copy)]
pub struct Add;

/// Answers whether a key may be present.
#[derive(Clone, Copy)]
pub struct Check;

/// A hashed key. It yields one word for each round.
#[derive(Clone, Copy)]
pub struct Hash {
    first: u64,
    step: u64,
}

impl Hash {
    #[inline(always)]
    fn sum(self, round: u32) -> u64 {
        self.first.wrapping_add(self.step.wrapping_mul(round.into()))
    }
}

pub trait Hasher: Copy {
    /// Hashes many keys, in loops that the compiler can vectorize. `steps` starts as all
    /// [`FIXED_STEP`](crate::hash::fold::FIXED_STEP).
    fn hash_all<'k>(self, keys: impl Iterator<Item = &'k [u8]> + Clone, firsts: &mut [u64], steps: &mut [u64]);

    /// With the length a constant, hashing has no branch.
    fn hash_all_of_len<const LEN: usize>(self, keys: &[[u8; LEN]], firsts: &mut [u64], steps: &mut [u64]);
}

/// An array, as one kind of filter reads it.
pub trait Probe: Copy {
    type Hasher: Hasher;
    /// How many rounds it takes to reject most absent keys.
    const ROUNDS_TO_REJECT: u32;

    fn hasher(self, secret: Secret) -> Self::Hasher;
    /// The word that picks the cells of a round after the first, which uses `hash.first`.
    fn later_word(hash: Hash, round: u32) -> u64;
    fn prefetch(self, word: u64);
    /// Whether all cells that `word` picks are set.
    fn test(self, isa: impl Isa, word: u64) -> bool;

    /// [`Probe::test`] for two words, with 0 for a pass.
    #[inline(always)]
    fn misses(self, isa: impl Isa, words: &[u64; 2]) -> [u8; 2] {
        [u8::from(!self.test(isa, words[0])), u8::from(!self.test(isa, words[1]))]
    }

    /// Answers 0 or 1 for one key, as C's `int`: with nothing left to convert, an export can jump
    /// here and need not call.
    fn check_key(self, rounds: u32, secret: Secret, key: &[u8]) -> i32;
}

/// An array, as one kind of filter writes it.
pub trait Insert: Probe {
    /// Whether [`Insert::set_two`] is faster than its default.
    const PAIRS_PAY: bool = false;

    /// Sets all cells that `word` picks, and returns whether they were set already.
    fn set(self, isa: impl Isa, word: u64) -> bool;

    /// [`Insert::set`] for one word and then another, with 0 where all were set already.
    #[inline(always)]
    fn set_two(self, isa: impl Isa, words: &[u64; 2]) -> [u8; 2] {
        [u8::from(!self.set(isa, words[0])), u8::from(!self.set(isa, words[1]))]
    }

    /// Like [`Probe::check_key`], and adds the key.
    fn add_key(self, rounds: u32, secret: Secret, key: &[u8]) -> i32;
}

/// Sets the cells of every round, and returns whether all were set already.
#[inline(always)]
fn insert<P: Insert>(isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool {
    // The first round is in the loop too, so that there is one copy of `set`.
    let (mut present, mut word, mut round) = (true, hash.first, 1);
    loop {
        present &= probe.set(isa, word);
        if round >= rounds {
            return present;
        }
        (word, round) = (P::later_word(hash, round), round + 1);
    }
}

/// Whether every round passes. Stops at the first that does not.
#[inline(always)]
fn contains<P: Probe>(isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool {
    let (mut word, mut round) = (hash.first, 1);
    while round < rounds {
        if !probe.test(isa, word) {
            return false;
        }
        (word, round) = (P::later_word(hash, round), round + 1);
    }
    probe.test(isa, word)
}

/// Evaluates `$body` with `$cells` seen as the plan's kind, or `$unfit` if the array does not fit the plan.
macro_rules! with_probe {
    ($plan:expr, $cells:expr, |$probe:ident| $body:expr, else $unfit:expr) => {{
        use $crate::probe::{Blocked, Classic, Counting};
        match $plan.kind {
            $crate::Kind::Blocked => {
                if let Some($probe) = Blocked::new($cells) {
                    $body
                } else {
                    $unfit
                }
            }
            $crate::Kind::Counting => {
                if let Some($probe) = Counting::new($cells) {
                    $body
                } else {
                    $unfit
                }
            }
            $crate::Kind::Classic => {
                if let Some($probe) = Classic::new($cells, $plan.bits) {
                    $body
                } else {
                    $unfit
                }
            }
        }
    }};
}
pub(crate) use with_probe;
