//! What can be done with a key. Each is a type, so that each gets kernels of its own.

use super::Probe;
use super::one_key::{any_rounds, one_round};
use crate::array::Stores;
use crate::hash::{Hash, Hashes};
use crate::simd::Isa;

/// Its answer is whether the key seemed present before.
pub trait Operation<S>: Copy {
    /// Whether an absent key ends at its first missing cell.
    const STOPS_EARLY: bool = true;

    fn one(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hash: Hash) -> bool;

    /// The answers of [`Operation::each`], by the fastest way that the kind has.
    #[inline(always)]
    fn all(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
        self.each(isa, probe, rounds, hashes, answers);
    }

    #[inline(always)]
    fn each<P: Probe<S>>(self, isa: impl Isa, probe: P, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
        for (hash, answer) in hashes.iter().zip(answers) {
            *answer = match (P::IS_LONG, rounds) {
                (false, _) => self.one(isa, probe, rounds, hash),
                (true, 1) => one_round(self, probe, hash.first) != 0,
                (true, _) => any_rounds(self, probe, rounds, hash) != 0,
            };
        }
    }
}

#[derive(Clone, Copy)]
pub struct Check;

impl<S> Operation<S> for Check {
    #[inline(always)]
    fn one(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hash: Hash) -> bool {
        probe.contains(isa, rounds, hash)
    }

    #[inline(always)]
    fn all(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
        probe.contains_all(isa, rounds, hashes, answers);
    }
}

#[derive(Clone, Copy)]
pub struct Add;

impl<S: Stores> Operation<S> for Add {
    const STOPS_EARLY: bool = false;

    #[inline(always)]
    fn one(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hash: Hash) -> bool {
        probe.insert(isa, rounds, hash)
    }

    #[inline(always)]
    fn all(self, isa: impl Isa, probe: impl Probe<S>, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) {
        probe.insert_all(isa, rounds, hashes, answers);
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
