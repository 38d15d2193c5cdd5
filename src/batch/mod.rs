//! Many keys or many filters in one call, with the answers and bits of a loop.

mod column;
pub mod each;
mod keys;
mod ring;

pub use column::Column;
pub use keys::Keys;

use self::ring::Job;
use crate::Plan;
use crate::array::{Answers, Chunks, Memory, Sharing, Writable, with_stores};
use crate::kind::{self, Add, Check, Layout, Operation, Parts, Remove, with_layout};
use crate::simd::has_vectors;

/// Fewer keys do not repay setting up the ring.
const FEWEST_KEYS: usize = 8;

/// Returns how many keys may be present.
pub fn check(plan: &Plan, memory: &Memory<'_>, keys: &Keys<'_>, answers: &mut Answers<'_>) -> usize {
    with_layout!(plan, |L| in_the_ring::<L, _>(Check, Parts::of(plan, memory), keys, answers))
        .unwrap_or_else(|| in_a_loop(keys, answers, |key| kind::check(plan, memory, key)))
}

/// Returns how many keys seemed present before.
pub fn add(
    plan: &Plan,
    memory: &Memory<'_, Writable>,
    sharing: Sharing,
    keys: &Keys<'_>,
    answers: &mut Answers<'_>,
) -> usize {
    with_layout!(plan, |L| with_stores!(memory.atomic_array().choose_stores(sharing, L::REENTRANT), |array| {
        in_the_ring::<L, _>(Add, Parts::of(plan, memory).with(array), keys, answers)
    }))
    .unwrap_or_else(|| in_a_loop(keys, answers, |key| kind::add(plan, memory, sharing, key)))
}

/// Returns how many keys had an add to take back. Only for a layout that removes.
pub fn remove(
    plan: &Plan,
    memory: &Memory<'_, Writable>,
    sharing: Sharing,
    keys: &Keys<'_>,
    answers: &mut Answers<'_>,
) -> usize {
    let removed = with_layout!(plan, |L| if L::REMOVES {
        with_stores!(memory.atomic_array().choose_stores(sharing, L::REENTRANT), |array| {
            in_the_ring::<L, _>(Remove, Parts::of(plan, memory).with(array), keys, answers)
        })
    } else {
        None
    });
    removed.unwrap_or_else(|| in_a_loop(keys, answers, |key| kind::remove(plan, memory, sharing, key).unwrap_or(0)))
}

/// Returns `None`, and does nothing, where a loop serves as well: for a few keys, for version 1, and on a CPU
/// for which we have neither vectors nor prefetches.
#[inline(always)]
fn in_the_ring<L: Layout, S: Copy>(
    operation: impl Operation<S>,
    parts: Parts<'_, S>,
    keys: &Keys<'_>,
    answers: &mut Answers<'_>,
) -> Option<usize> {
    let (hasher, rounds) =
        (L::hasher(parts).filter(|_| keys.count() >= FEWEST_KEYS && has_vectors())?, L::rounds(parts.plan));
    let prefetches = Chunks::new(parts.array, parts.frame).bytes() > L::CACHED_BYTES;
    Some(match (L::ready_words(parts), parts.key_hasher()) {
        (Some(probe), Some(hasher)) => ring::run(Job { operation, probe, rounds, prefetches }, hasher, keys, answers),
        _ => ring::run(Job { operation, probe: L::probe(parts)?, rounds, prefetches }, hasher, keys, answers),
    })
}

#[inline(always)]
fn in_a_loop(keys: &Keys<'_>, answers: &mut Answers<'_>, one: impl Fn(&[u8]) -> i32) -> usize {
    let found = (0..keys.count()).map(|place| one(keys.get(place)) != 0);
    found.inspect(|&present| answers.put_one(present)).map(usize::from).sum()
}
