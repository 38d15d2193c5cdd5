//! Many keys at a time, with the answers and bits of a loop.
//!
//! Keys pass in chunks through three stages: hash, prefetch and probe. Each stage is a tight loop
//! without a branch on the data, and one chunk's cache lines arrive while the next is hashed.

use super::single::{Action, Add, Check};
use super::{Hash, Hasher, Insert, Keys, Probe};
use crate::cpu::{Isa, dispatch};
use crate::hash::fold::FIXED_STEP;
use crate::sizing::Plan;

/// The most keys in a chunk. Their numbers fit a byte.
const CHUNK: usize = 256;
/// Shorter batches do not repay setting up the stages.
const SHORT_BATCH: usize = 16;
/// Arrays up to this size stay in L2, where prefetching only costs.
const CACHED_BYTES: usize = 1 << 20;
/// Cache lines requested at once.
const LINES_IN_FLIGHT: u32 = 64;

/// The hashes of a chunk.
#[derive(Clone, Copy)]
pub struct Hashes<'a> {
    firsts: &'a [u64],
    steps: &'a [u64],
}

impl Hashes<'_> {
    #[inline(always)]
    fn iter(self) -> impl Iterator<Item = Hash> {
        self.firsts.iter().zip(self.steps).map(|(&first, &step)| Hash { first, step })
    }
}

/// An [`Action`] that can also take a whole chunk.
pub trait BatchAction<P>: Action<P> {
    /// Whether absent keys need all their rounds too.
    const TAKES_EVERY_ROUND: bool;

    fn apply_all(
        self,
        isa: impl Isa,
        probe: P,
        rounds: u32,
        hashes: Hashes<'_>,
        answers: &mut [bool],
    );
}

impl<P: Insert> BatchAction<P> for Add {
    const TAKES_EVERY_ROUND: bool = true;

    /// Key by key, since each answer depends on all rounds of the keys before it.
    #[inline(always)]
    fn apply_all(
        self,
        isa: impl Isa,
        probe: P,
        rounds: u32,
        hashes: Hashes<'_>,
        answers: &mut [bool],
    ) {
        // Constant counts unroll.
        match rounds {
            1 => add_each(isa, probe, 1, hashes, answers),
            2 => add_each(isa, probe, 2, hashes, answers),
            _ => add_each(isa, probe, rounds, hashes, answers),
        }
    }
}

#[inline(always)]
fn add_each(
    isa: impl Isa,
    probe: impl Insert,
    rounds: u32,
    hashes: Hashes<'_>,
    answers: &mut [bool],
) {
    for (hash, answer) in hashes.iter().zip(answers) {
        *answer = Add.apply(isa, probe, rounds, hash);
    }
}

impl<P: Probe> BatchAction<P> for Check {
    const TAKES_EVERY_ROUND: bool = false;

    /// Round by round: over all keys while most are still in, then over a list of those that are.
    #[inline(always)]
    fn apply_all(
        self,
        isa: impl Isa,
        probe: P,
        rounds: u32,
        hashes: Hashes<'_>,
        answers: &mut [bool],
    ) {
        for (&word, answer) in hashes.firsts.iter().zip(&mut *answers) {
            *answer = probe.test(isa, word);
        }
        let mut round = 1;
        while round < rounds {
            match count_present(answers) {
                0 => return,
                present if present < answers.len() * 5 / 8 => {
                    return check_survivors(isa, probe, round..rounds, hashes, answers);
                }
                _ => {}
            }
            for (hash, answer) in hashes.iter().zip(&mut *answers) {
                *answer &= probe.test(isa, P::later_word(hash, round));
            }
            round += 1;
        }
    }
}

#[inline(always)]
fn check_survivors<P: Probe>(
    isa: impl Isa,
    probe: P,
    rounds: std::ops::Range<u32>,
    hashes: Hashes<'_>,
    answers: &mut [bool],
) {
    let mut survivors = [0_u8; CHUNK];
    let mut count = 0;
    for (key, &present) in answers.iter().enumerate() {
        survivors[count % CHUNK] = key as u8;
        count += usize::from(present);
    }
    for round in rounds {
        let mut kept = 0;
        for place in 0..count {
            let key = survivors[place % CHUNK];
            let index = usize::from(key);
            if let (Some(&first), Some(&step), Some(answer)) =
                (hashes.firsts.get(index), hashes.steps.get(index), answers.get_mut(index))
            {
                *answer = probe.test(isa, P::later_word(Hash { first, step }, round));
                survivors[kept % CHUNK] = key;
                kept += usize::from(*answer);
            }
        }
        count = kept;
        if count == 0 {
            break;
        }
    }
}

#[inline(always)]
fn count_present(answers: &[bool]) -> usize {
    answers.iter().map(|&present| u16::from(present)).fold(0, u16::wrapping_add).into()
}

/// Runs `action` on every key, shows `report` the answers in order, and returns how many were true.
#[inline(always)]
pub fn run<P: Probe, A: BatchAction<P>>(
    action: A,
    probe: P,
    plan: &Plan,
    keys: impl Keys,
    report: &mut dyn FnMut(&[bool]),
) -> usize {
    if keys.count() >= SHORT_BATCH {
        return run_in_stages(action, probe, plan, keys, report);
    }
    let mut answers = [false; SHORT_BATCH];
    let answers = &mut answers[..keys.count()];
    let present = run_short(action, probe, plan, keys, answers);
    report(answers);
    present
}

dispatch! {
    fn run_short<P: Probe>(isa, action: impl Action<P>, probe: P, plan: &Plan, keys: impl Keys, answers: &mut [bool]) -> usize {
        let (hasher, rounds, mut answers, mut present) = (probe.hasher(plan), P::rounds(plan), answers.iter_mut(), 0);
        keys.for_each(#[inline(always)] |key| {
            if let Some(answer) = answers.next() {
                *answer = action.apply(isa, probe, rounds, hasher.hash(key));
                present += usize::from(*answer);
            }
        });
        present
    }
}

#[repr(align(64))]
struct Buffer<T>([T; CHUNK]);

#[inline(never)]
fn run_in_stages<P: Probe, A: BatchAction<P>>(
    action: A,
    probe: P,
    plan: &Plan,
    keys: impl Keys,
    report: &mut dyn FnMut(&[bool]),
) -> usize {
    let (hasher, rounds) = (probe.hasher(plan), P::rounds(plan));
    let (mut firsts, mut steps, mut answers) =
        (Buffer([0; CHUNK]), Buffer([FIXED_STEP; CHUNK]), Buffer([false; CHUNK]));
    let mut total = 0;
    let mut finish = |hashes: Hashes<'_>| {
        let answers = &mut answers.0[..hashes.firsts.len().min(CHUNK)];
        let present = probe_stage(action, probe, rounds, hashes, answers);
        report(answers);
        total += present;
        present
    };
    let mut rest = keys;
    let mut hash_next = |count: usize, firsts: &mut [u64], steps: &mut [u64]| {
        let count = count.min(rest.count()).min(firsts.len()).min(steps.len());
        hash_stage(hasher, rest.part(0, count), &mut firsts[..count], &mut steps[..count]);
        rest = rest.part(count, usize::MAX);
        count
    };

    if plan.bytes <= CACHED_BYTES {
        while let count @ 1.. = hash_next(CHUNK, &mut firsts.0, &mut steps.0) {
            finish(Hashes::new(&firsts.0, &steps.0, count));
        }
        return total;
    }

    let ((firsts_a, firsts_b), (steps_a, steps_b)) =
        (firsts.0.split_at_mut(CHUNK / 2), steps.0.split_at_mut(CHUNK / 2));
    let (mut arriving, mut waiting) = ((firsts_a, steps_a, 0), (firsts_b, steps_b, 0));
    let mut depth = rounds;
    loop {
        arriving.2 =
            hash_next((LINES_IN_FLIGHT / depth.max(1)).max(16) as usize, arriving.0, arriving.1);
        prefetch_stage(probe, depth, Hashes::new(arriving.0, arriving.1, arriving.2));
        if waiting.2 > 0 {
            let present = finish(Hashes::new(waiting.0, waiting.1, waiting.2));
            // Later rounds are worth fetching only while many keys reach them.
            depth = if A::TAKES_EVERY_ROUND || present * 4 > waiting.2 {
                rounds
            } else {
                rounds.min(P::ROUNDS_TO_REJECT)
            };
        }
        if arriving.2 == 0 {
            return total;
        }
        std::mem::swap(&mut arriving, &mut waiting);
    }
}

impl<'a> Hashes<'a> {
    #[inline(always)]
    fn new(firsts: &'a [u64], steps: &'a [u64], count: usize) -> Self {
        let count = count.min(firsts.len()).min(steps.len());
        Self { firsts: &firsts[..count], steps: &steps[..count] }
    }
}

dispatch! {
    fn hash_stage(_isa, hasher: impl Hasher, keys: impl Keys, firsts: &mut [u64], steps: &mut [u64]) {
        keys.hash_all(hasher, firsts, steps);
    }
}

dispatch! {
    fn prefetch_stage<P: Probe>(_isa, probe: P, depth: u32, hashes: Hashes<'_>) {
        for &word in hashes.firsts {
            probe.prefetch(word);
        }
        for round in 1..depth {
            for hash in hashes.iter() {
                probe.prefetch(P::later_word(hash, round));
            }
        }
    }
}

dispatch! {
    fn probe_stage<P>(isa, action: impl BatchAction<P>, probe: P, rounds: u32, hashes: Hashes<'_>, answers: &mut [bool]) -> usize {
        action.apply_all(isa, probe, rounds, hashes, answers);
        count_present(answers)
    }
}
