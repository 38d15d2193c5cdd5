//! What can be done with a hashed key. Each operation is a type, so that each gets kernels of its own: the
//! probe, compiled for the CPU and for the number of rounds.

use crate::array::Stores;
use crate::error::impossible;
use crate::hash::{Hash, Hashes};
use crate::simd::{Isa, dispatch, level};

/// An array as one kind reads and writes it. It sees hashes, and never a key's bytes.
pub trait Probe<S>: Copy {
    /// The highest instruction set that is worth a copy of its batch loops.
    const LEVEL: u8 = level::VECTOR;
    /// Whether its code is too long for another copy. A batch then calls the kernels of single keys.
    const IS_LONG: bool = false;
    /// Whether its portable code is too long for a second copy that serves one round.
    const IS_LONG_WITHOUT_VECTORS: bool = Self::IS_LONG;
    /// How many rounds it takes to reject most absent keys.
    const ROUNDS_TO_REJECT: u32 = 1;

    /// Starts to fetch what the first `depth` of a key's `rounds` will need.
    #[inline(always)]
    fn prefetch(self, _rounds: u32, _hash: Hash, _depth: u32) {}

    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool;

    /// Returns whether the key seemed present before.
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores;

    /// Returns whether the key seemed present before. Only for a layout that removes.
    #[inline(always)]
    fn remove(self, _isa: impl Isa, _rounds: u32, _hash: Hash) -> bool
    where
        S: Stores,
    {
        impossible(false)
    }

    /// Turns a batch's hashes into what this probe takes.
    #[inline(always)]
    fn prepare(self, _rounds: u32, _firsts: &[u64], _steps: &mut [u64]) {}

    #[inline(always)]
    fn prefetch_all(self, rounds: u32, hashes: Hashes<'_>, depth: u32) {
        for hash in hashes.iter() {
            self.prefetch(rounds, hash, depth);
        }
    }

    /// [`Probe::contains`] for up to 64 keys, which a kind may test side by side. Each answer is a bit.
    #[inline(always)]
    fn contains_all(self, isa: impl Isa, rounds: u32, hashes: Hashes<'_>) -> u64 {
        Check.each(isa, self, rounds, hashes)
    }

    /// Like [`Probe::contains_all`], for [`Probe::insert`].
    #[inline(always)]
    fn insert_all(self, isa: impl Isa, rounds: u32, hashes: Hashes<'_>) -> u64
    where
        S: Stores,
    {
        Add.each(isa, self, rounds, hashes)
    }
}

/// Its answer is whether the key seemed present before.
pub trait Operation<S>: Copy {
    /// Whether an absent key ends at its first missing cell.
    const STOPS_EARLY: bool = false;
    const IS_ATOMIC: bool = false;

    fn one(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hash: Hash) -> bool;

    /// Gives the answers of [`Operation::each`], by the fastest way that the kind has.
    #[inline(always)]
    fn all(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hashes: Hashes<'_>) -> u64 {
        self.each(isa, probe, rounds, hashes)
    }

    /// Returns a bit for each of up to 64 keys, from the lowest on.
    #[inline(always)]
    fn each<P: Probe<S>>(self, isa: impl Isa, probe: P, rounds: u32, hashes: Hashes<'_>) -> u64 {
        let mut found = 0;
        for (place, hash) in hashes.iter().enumerate() {
            let present = match (P::IS_LONG, rounds) {
                (false, _) => self.one(isa, probe, rounds, hash),
                (true, 1) => one_round(self, probe, hash.first) != 0,
                (true, _) => any_rounds(self, probe, rounds, hash) != 0,
            };
            found |= u64::from(present) << (place % 64);
        }
        found
    }
}

#[derive(Clone, Copy)]
pub struct Check;

impl<S> Operation<S> for Check {
    const STOPS_EARLY: bool = true;

    #[inline(always)]
    fn one(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hash: Hash) -> bool {
        probe.contains(isa, rounds, hash)
    }

    #[inline(always)]
    fn all(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hashes: Hashes<'_>) -> u64 {
        probe.contains_all(isa, rounds, hashes)
    }
}

#[derive(Clone, Copy)]
pub struct Add;

impl<S: Stores> Operation<S> for Add {
    const IS_ATOMIC: bool = S::ATOMIC;

    #[inline(always)]
    fn one(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hash: Hash) -> bool {
        probe.insert(isa, rounds, hash)
    }

    #[inline(always)]
    fn all(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hashes: Hashes<'_>) -> u64 {
        probe.insert_all(isa, rounds, hashes)
    }
}

#[derive(Clone, Copy)]
pub struct Remove;

impl<S: Stores> Operation<S> for Remove {
    #[inline(always)]
    fn one(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hash: Hash) -> bool {
        probe.remove(isa, rounds, hash)
    }
}

dispatch! {
    pub fn one_round[S, P: Probe<S>](isa <= VECTOR, operation: impl Operation<S>, probe: P, first: u64) -> i32 {
        if isa.is_portable() && P::IS_LONG_WITHOUT_VECTORS { any_rounds(operation, probe, 1, first.into()) } else { operation.one(isa, probe, 1, first.into()).into() }
    }
}

dispatch! {
    pub fn two_rounds[S](isa <= VECTOR, operation: impl Operation<S>, probe: impl Probe<S>, first: u64) -> i32 {
        if isa.is_portable() { any_rounds(operation, probe, 2, first.into()) } else { operation.one(isa, probe, 2, first.into()).into() }
    }
}

dispatch! {
    pub fn any_rounds[S](isa <= VECTOR, operation: impl Operation<S>, probe: impl Probe<S>, rounds: u32, hash: Hash) -> i32 {
        operation.one(isa, probe, rounds, hash).into()
    }
}
