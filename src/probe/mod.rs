//! Which cells a key touches. Each kind defines one round; the loops over rounds and keys are shared.

pub mod batch;
mod blocked;
pub mod census;
mod chunk;
mod classic;
mod counting;
mod keys;
pub mod single;

pub use blocked::Blocked;
pub use classic::{BitAnd, BitOr, Classic};
pub use counting::{CappedSum, Counting, Minimum};
pub use keys::{Keys, Packed};

use crate::cpu::Isa;
use crate::hash::fold::Secret;
use crate::sizing::Plan;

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
    /// Where the step is costly, may ask `go_on` about the first word, and give up if it says no.
    fn hash(self, key: &[u8], go_on: impl FnOnce(u64) -> bool) -> Option<Hash>;

    /// The hash, where it takes so few instructions that they belong inline in the caller.
    fn quick_hash(self, key: &[u8]) -> Option<Hash>;

    /// Hashes many keys, in loops that the compiler can vectorize. `steps` starts as all
    /// [`FIXED_STEP`](crate::hash::fold::FIXED_STEP).
    fn hash_all<'k>(
        self,
        keys: impl Iterator<Item = &'k [u8]> + Clone,
        firsts: &mut [u64],
        steps: &mut [u64],
    );

    /// With the length a constant, hashing has no branch.
    #[inline(always)]
    fn hash_all_of_len<const LEN: usize>(
        self,
        keys: &[[u8; LEN]],
        firsts: &mut [u64],
        steps: &mut [u64],
    ) {
        self.hash_all(keys.iter().map(|key| key.as_slice()), firsts, steps);
    }
}

/// An array, as one kind of filter reads it.
pub trait Probe: Copy {
    type Hasher: Hasher;
    /// How many rounds it takes to reject most absent keys.
    const ROUNDS_TO_REJECT: u32;
    /// Whether one key gains from vector instructions.
    const USES_LANES: bool;

    fn hasher(self, rounds: u32, secret: Secret) -> Self::Hasher;
    fn rounds(plan: &Plan) -> u32;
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

    #[inline(always)]
    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        let mut present = self.test(isa, hash.first);
        // The count comes first, so that a filter with one round never branches on the answer.
        let mut round = 1;
        while round < rounds && crate::cpu::opaque(present.into()) != 0 {
            present = self.test(isa, Self::later_word(hash, round));
            round += 1;
        }
        present
    }
}

/// An array, as one kind of filter writes it.
pub trait Insert: Probe {
    const ATOMIC: bool;

    /// Sets the key's cells, and returns whether all were set already.
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool;
}

/// Shows `visit` the word of each round, and returns whether it said true to all.
#[inline(always)]
fn every_round<P: Probe>(rounds: u32, hash: Hash, visit: impl Fn(u64) -> bool) -> bool {
    let (mut all, mut round) = (visit(hash.first), 1);
    while round < rounds {
        all &= visit(P::later_word(hash, round));
        round += 1;
    }
    all
}

/// Evaluates `$body` with `$cells` seen as the plan's kind. `None` if the array does not fit the plan.
macro_rules! with_probe {
    ($plan:expr, $cells:expr, |$probe:ident| $body:expr) => {
        match $plan.kind {
            $crate::Kind::Blocked => $crate::probe::Blocked::new($cells).map(
                #[inline(always)]
                |$probe| $body,
            ),
            $crate::Kind::Counting => $crate::probe::Counting::new($cells).map(
                #[inline(always)]
                |$probe| $body,
            ),
            $crate::Kind::Classic => $crate::probe::Classic::new($cells, $plan.bits).map(
                #[inline(always)]
                |$probe| $body,
            ),
        }
    };
}
pub(crate) use with_probe;
