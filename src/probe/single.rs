//! One key at a time.

use super::{Counting, Hash, Hasher, Insert, Probe};
use crate::cells::Mode;
use crate::cpu::{Isa, dispatch};
use crate::sizing::Plan;

/// Something to do with one hashed key.
pub trait Action<P>: Copy {
    fn apply(self, isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool;
}

/// Answers whether the key may be present.
#[derive(Clone, Copy)]
pub struct Check;

impl<P: Probe> Action<P> for Check {
    #[inline(always)]
    fn apply(self, isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool {
        let mut present = probe.test(isa, hash.first);
        let mut round = 1;
        while round + P::ROUNDS_PER_BRANCH - 1 <= rounds {
            for _ in 1..P::ROUNDS_PER_BRANCH {
                present &= probe.test(isa, P::later_word(hash, round));
                round += 1;
            }
            if round == rounds || !present {
                return present;
            }
            present = probe.test(isa, P::later_word(hash, round));
            round += 1;
        }
        for round in round..rounds {
            present &= probe.test(isa, P::later_word(hash, round));
        }
        present
    }
}

/// Adds the key, and answers whether it seemed present before.
#[derive(Clone, Copy)]
pub struct Add;

impl<P: Insert> Action<P> for Add {
    #[inline(always)]
    fn apply(self, isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool {
        let mut present = probe.insert(isa, hash.first);
        for round in 1..rounds {
            present &= probe.insert(isa, P::later_word(hash, round));
        }
        present
    }
}

/// Removes the key if it seems present, and answers whether it did.
#[derive(Clone, Copy)]
pub struct Remove;

impl<'a, M: Mode> Action<Counting<'a, M>> for Remove {
    #[inline(always)]
    fn apply(self, isa: impl Isa, probe: Counting<'a, M>, rounds: u32, hash: Hash) -> bool {
        if !Check.apply(isa, probe, rounds, hash) {
            return false;
        }
        probe.decrement(isa, hash.first);
        for round in 1..rounds {
            probe.decrement(isa, Counting::<M>::later_word(hash, round));
        }
        true
    }
}

#[inline(always)]
pub fn run<P: Probe>(action: impl Action<P>, probe: P, plan: &Plan, key: &[u8]) -> bool {
    let (hasher, rounds) = (probe.hasher(plan), P::rounds(plan));
    match hasher.quick_hash(key) {
        Some(hash) => run_on_hash(action, probe, rounds, hash),
        None => run_on_key(action, probe, rounds, key, hasher),
    }
}

dispatch! {
    fn run_on_hash<P>(isa, action: impl Action<P>, probe: P, rounds: u32, hash: Hash) -> bool {
        action.apply(isa, probe, rounds, hash)
    }
}

dispatch! {
    fn run_on_key<P>(isa, action: impl Action<P>, probe: P, rounds: u32, key: &[u8], hasher: impl Hasher) -> bool {
        action.apply(isa, probe, rounds, hasher.hash(key))
    }
}
