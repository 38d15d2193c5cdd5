//! From one key to its kernel.
//!
//! The hash of a short key needs no vector, so it is inlined into the entry. Only the probe is a call.

use super::probe::{any_rounds, one_round, two_rounds};
use super::{Operation, Probe};
use crate::hash::{KeyHasher, Secrets};

/// Longer keys take so many registers that every call would have to save some.
const INLINE_KEY: usize = 16;

#[inline(always)]
pub fn run<S>(
    operation: impl Operation<S>,
    probe: impl Probe<S>,
    rounds: u32,
    hasher: KeyHasher<'_>,
    key: &[u8],
) -> i32 {
    let secrets = hasher.secrets;
    if hasher.has_128_bits {
        run_128_bits(operation, probe, rounds, secrets, key)
    } else if key.len() > INLINE_KEY {
        run_long_key(operation, probe, rounds, secrets, key)
    } else {
        run_hash(operation, probe, rounds, secrets.hash(0, key))
    }
}

#[inline(never)]
fn run_long_key<S>(
    operation: impl Operation<S>,
    probe: impl Probe<S>,
    rounds: u32,
    secrets: &Secrets,
    key: &[u8],
) -> i32 {
    run_hash(operation, probe, rounds, secrets.hash(0, key))
}

#[cold]
#[inline(never)]
fn run_128_bits<S>(
    operation: impl Operation<S>,
    probe: impl Probe<S>,
    rounds: u32,
    secrets: &Secrets,
    key: &[u8],
) -> i32 {
    any_rounds(operation, probe, rounds, secrets.hash_128(key))
}

/// One round serves a blocked filter down to an error of about 5e-4, and two down to 2e-7.
#[inline(always)]
fn run_hash<S, P: Probe<S>>(operation: impl Operation<S>, probe: P, rounds: u32, first: u64) -> i32 {
    if rounds == 1 {
        one_round(operation, probe, first)
    } else if rounds == 2 && !P::IS_LONG {
        two_rounds(operation, probe, first)
    } else {
        any_rounds(operation, probe, rounds, first.into())
    }
}
