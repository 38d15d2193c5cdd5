//! One key at a time.

use super::{Counting, Hash, Hasher, Insert, Probe};
use crate::cells::Mode;
use crate::cpu::{Isa, Portable, dispatch};
use crate::hash::fold::Secret;
use crate::sizing::Plan;

/// Something to do with one hashed key.
pub trait Action<P>: Copy {
    /// Whether an absent key needs all its rounds too.
    const TAKES_EVERY_ROUND: bool;

    fn apply(self, isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool;
}

/// Answers whether the key may be present.
#[derive(Clone, Copy)]
pub struct Check;

impl<P: Probe> Action<P> for Check {
    const TAKES_EVERY_ROUND: bool = false;

    #[inline(always)]
    fn apply(self, isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool {
        probe.contains(isa, rounds, hash)
    }
}

/// Adds the key, and answers whether it seemed present before.
#[derive(Clone, Copy)]
pub struct Add;

impl<P: Insert> Action<P> for Add {
    const TAKES_EVERY_ROUND: bool = true;

    #[inline(always)]
    fn apply(self, isa: impl Isa, probe: P, rounds: u32, hash: Hash) -> bool {
        probe.insert(isa, rounds, hash)
    }
}

/// Removes the key if it seems present, and answers whether it did.
#[derive(Clone, Copy)]
pub struct Remove;

impl<'a, M: Mode> Action<Counting<'a, M>> for Remove {
    const TAKES_EVERY_ROUND: bool = false;

    #[inline(always)]
    fn apply(self, isa: impl Isa, probe: Counting<'a, M>, rounds: u32, hash: Hash) -> bool {
        probe.remove(isa, rounds, hash)
    }
}

/// Answers 0 or 1, as C's `int`: with nothing left to convert, an export can jump here and need not call.
#[inline(always)]
pub fn run<P: Probe>(action: impl Action<P>, probe: P, plan: &Plan, key: &[u8]) -> i32 {
    let rounds = P::rounds(plan);
    match probe.hasher(rounds, plan.secret).quick_hash(key) {
        Some(hash) => run_on_hash(action, probe, rounds, hash),
        None => run_on_key(action, probe, rounds, key, plan.secret),
    }
}

/// The arguments fill the six registers that C passes them in.
#[inline(never)]
fn run_on_key<P: Probe, A: Action<P>>(
    action: A,
    probe: P,
    rounds: u32,
    key: &[u8],
    secret: Secret,
) -> i32 {
    let go_on = |first| A::TAKES_EVERY_ROUND || probe.test(Portable, first);
    probe.hasher(rounds, secret).hash(key, go_on).map_or(
        0,
        #[inline(always)]
        |hash| run_on_hash(action, probe, rounds, hash),
    )
}

#[inline(always)]
fn run_on_hash<P: Probe>(action: impl Action<P>, probe: P, rounds: u32, hash: Hash) -> i32 {
    if !P::USES_LANES {
        action.apply(Portable, probe, rounds, hash).into()
    } else if rounds == 1 {
        run_one_round(action, probe, hash.first)
    } else {
        run_rounds(action, probe, rounds, hash)
    }
}

dispatch! {
    fn run_one_round<P>(isa <= VECTOR, action: impl Action<P>, probe: P, first: u64) -> i32 {
        action.apply(isa, probe, 1, Hash { first, step: 0 }).into()
    }
}

dispatch! {
    fn run_rounds<P>(isa <= VECTOR, action: impl Action<P>, probe: P, rounds: u32, hash: Hash) -> i32 {
        action.apply(isa, probe, rounds, hash).into()
    }
}
