//! One key of a blocked or counting filter.
//!
//! The hash needs no vector, so it is inlined into the caller, where the key's length may be a
//! constant. Only the probe is a call.

use super::{Add, Check, Counting, Hash, Insert, Probe, contains, insert};
use crate::cells::Mode;
use crate::cpu::{self, Isa, dispatch};
use crate::hash::fold::{self, FIXED_STEP, Secret};

/// Longer keys take too many registers to hash inline.
const INLINE_KEY: usize = 32;

/// Something to do with one hashed key.
pub trait Action<P>: Copy {
    fn apply(self, isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool;
}

impl<P: Probe> Action<P> for Check {
    #[inline(always)]
    fn apply(self, isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool {
        contains(isa, probe, rounds, hash)
    }
}

impl<P: Insert> Action<P> for Add {
    #[inline(always)]
    fn apply(self, isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool {
        insert(isa, probe, rounds, hash)
    }
}

/// Removes a key if it seems present, and answers whether it did.
#[derive(Clone, Copy)]
pub struct Remove;

impl<'a, M: Mode> Action<Counting<'a, M>> for Remove {
    #[inline(always)]
    fn apply(self, isa: impl Isa, probe: Counting<'a, M>, rounds: u32, hash: Hash) -> bool {
        let present = contains(isa, probe, rounds, hash);
        if present {
            for round in 0..rounds {
                probe.decrement(isa, if round == 0 { hash.first } else { Counting::<M>::later_word(hash, round) });
            }
        }
        present
    }
}

#[inline(always)]
pub fn run<P>(action: impl Action<P>, probe: P, rounds: u32, secret: Secret, key: &[u8]) -> i32 {
    if secret.is_wide() {
        cpu::unlikely();
        run_wide(action, probe, rounds, secret, key)
    } else if key.len() > INLINE_KEY {
        cpu::unlikely();
        run_long(action, probe, rounds, secret, key)
    } else {
        run_narrow(action, probe, rounds, secret, key)
    }
}

#[inline(always)]
fn run_narrow<P>(action: impl Action<P>, probe: P, rounds: u32, secret: Secret, key: &[u8]) -> i32 {
    let first = fold::finish(fold::digest(key, secret));
    if rounds == 1 {
        return run_one_round(action, probe, first);
    }
    cpu::unlikely();
    if rounds == 2 {
        run_two_rounds(action, probe, first)
    } else {
        run_rounds(action, probe, rounds, Hash { first, step: FIXED_STEP })
    }
}

#[inline(never)]
fn run_long<P>(action: impl Action<P>, probe: P, rounds: u32, secret: Secret, key: &[u8]) -> i32 {
    run_narrow(action, probe, rounds, secret, key)
}

#[inline(never)]
fn run_wide<P>(action: impl Action<P>, probe: P, rounds: u32, secret: Secret, key: &[u8]) -> i32 {
    run_rounds(action, probe, rounds, wide_hash(key, secret))
}

#[inline(never)]
fn wide_hash(key: &[u8], secret: Secret) -> Hash {
    let [first, step] = [secret, secret.second()].map(|secret| fold::finish(fold::digest(key, secret)));
    Hash { first, step }
}

// One round serves down to an error of about 5e-4, and two down to 2e-7.
dispatch! {
    fn run_one_round<P>(isa <= VECTOR, action: impl Action<P>, probe: P, first: u64) -> i32 {
        with_constant_rounds::<P, 1>(isa, action, probe, first)
    }
}

dispatch! {
    fn run_two_rounds<P>(isa <= VECTOR, action: impl Action<P>, probe: P, first: u64) -> i32 {
        with_constant_rounds::<P, 2>(isa, action, probe, first)
    }
}

#[inline(always)]
fn with_constant_rounds<P, const ROUNDS: u32>(isa: impl Isa, action: impl Action<P>, probe: P, first: u64) -> i32 {
    let hash = Hash { first, step: FIXED_STEP };
    if isa.is_portable() {
        run_rounds(action, probe, ROUNDS, hash)
    } else {
        action.apply(isa, probe, ROUNDS, hash).into()
    }
}

dispatch! {
    fn run_rounds<P>(isa <= VECTOR, action: impl Action<P>, probe: P, rounds: u32, hash: Hash) -> i32 {
        action.apply(isa, probe, rounds, hash).into()
    }
}
