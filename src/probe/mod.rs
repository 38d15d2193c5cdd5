//! Which cells a key touches. Each kind defines one round; the loops over rounds and keys are shared.

pub mod batch;
mod blocked;
pub mod census;
mod classic;
mod counting;
mod keys;
pub mod single;

pub use blocked::Blocked;
pub use classic::{BitAnd, BitOr, Classic};
pub use counting::{CappedSum, Counting, Minimum};
pub use keys::{Keys, Packed};

use crate::cpu::Isa;
use crate::sizing::Plan;

/// A hashed key. It yields one word for each round.
#[derive(Clone, Copy)]
pub struct Hash {
    first: u64,
    step: u64,
}

pub trait Hasher: Copy {
    fn hash(self, key: &[u8]) -> Hash;

    /// The hash, where it takes so few instructions that they belong inline in the caller.
    fn quick_hash(self, key: &[u8]) -> Option<Hash>;

    /// Hashes many keys, in loops that the compiler can vectorize.
    fn hash_all<'k>(
        self,
        keys: impl Iterator<Item = &'k [u8]> + Clone,
        firsts: &mut [u64],
        steps: &mut [u64],
    );
}

/// An array, as one kind of filter reads it.
pub trait Probe: Copy {
    type Hasher: Hasher;
    /// How many rounds a check takes between two chances to stop early.
    const ROUNDS_PER_BRANCH: u32;
    /// How many rounds it takes to reject most absent keys.
    const ROUNDS_TO_REJECT: u32;

    fn hasher(self, plan: &Plan) -> Self::Hasher;
    fn rounds(plan: &Plan) -> u32;
    /// The word that picks the cells of a round after the first, which uses `hash.first`.
    fn later_word(hash: Hash, round: u32) -> u64;
    fn prefetch(self, word: u64);
    /// Whether all cells that `word` picks are set.
    fn test(self, isa: impl Isa, word: u64) -> bool;
}

/// An array, as one kind of filter writes it.
pub trait Insert: Probe {
    /// Sets the cells that `word` picks, and returns whether all were set already.
    fn insert(self, isa: impl Isa, word: u64) -> bool;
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
