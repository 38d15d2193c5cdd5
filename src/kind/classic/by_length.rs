//! From one key to its two hashes, by code for its length, and on to the probe.

use super::by_eights::ByEights;
use super::fractions::Reciprocal;
use super::murmur::{self, FIRST_SEED, MEDIUM_KEY, SHORT_KEY, murmurhash2};
use super::probe::Fractions;
use crate::hash::Hash;
use crate::kind::{Check, Operation};
use crate::simd::dispatch;

#[inline(always)]
pub fn run<S: Copy>(operation: impl Operation<S>, probe: Fractions<'_, S>, key: &[u8], hashes: u32) -> i32 {
    // A jump table, with code for each count of words, with a tail and without.
    macro_rules! by_length {
        ($($words:literal)*) => {
            match key.len() {
                $(len if len == 4 * $words => short_key::<S, $words, false>(operation, probe, key, hashes),)*
                $(len if len == 4 * $words + 1 || len == 4 * $words + 2 || len == 4 * $words + 3 => short_key::<S, $words, true>(operation, probe, key, hashes),)*
                SHORT_KEY..MEDIUM_KEY => medium_key(operation, probe, key, hashes),
                _ => long_key(operation, probe, key, hashes),
            }
        };
    }
    by_length!(0 1 2 3 4 5 6 7 8)
}

#[inline(never)]
fn short_key<S: Copy, const WORDS: usize, const TAIL: bool>(
    operation: impl Operation<S>,
    probe: Fractions<'_, S>,
    key: &[u8],
    hashes: u32,
) -> i32 {
    let [a, b] = murmur::both_of::<WORDS, TAIL>(key);
    hashed(operation, probe, a, b, hashes)
}

#[inline(never)]
fn medium_key<S: Copy>(operation: impl Operation<S>, probe: Fractions<'_, S>, key: &[u8], hashes: u32) -> i32 {
    let [a, b] = both_of_medium(key);
    hashed(operation, probe, a, b, hashes)
}

dispatch! {
    fn both_of_medium(isa <= VECTOR, key: &[u8]) -> [u32; 2] {
        murmur::both_of_medium(isa, key)
    }
}

#[inline(never)]
fn long_key<S: Copy, O: Operation<S>>(operation: O, probe: Fractions<'_, S>, key: &[u8], hashes: u32) -> i32 {
    let a = murmurhash2(key, FIRST_SEED);
    // The first bit needs only the first hash, and spares half of the absent keys the second.
    if O::STOPS_EARLY && hashed(Check, probe, a, 0, 1) == 0 {
        return 0;
    }
    hashed(operation, probe, a, murmurhash2(key, a), hashes)
}

#[inline(always)]
fn hashed<S: Copy>(operation: impl Operation<S>, probe: Fractions<'_, S>, a: u32, b: u32, hashes: u32) -> i32 {
    if probe.0.count() < 1 << 32 {
        in_32_bits(operation, probe, a, b, hashes)
    } else {
        precisely(operation, probe, a, b, hashes)
    }
}

dispatch! {
    /// Programs rewrite `bits` at will, so the reciprocal is not cached.
    fn in_32_bits[S: Copy, O: Operation<S>](isa <= AVX512, operation: O, probe: Fractions<'_, S>, a: u32, b: u32, hashes: u32) -> i32 {
        let bits = probe.0.count();
        if isa.level() == AVX512 && !O::IS_ATOMIC {
            operation.one(isa, ByEights(probe.0), hashes, Hash { first: a.into(), step: b.into() }).into()
        } else if Reciprocal::is_exact_in_64_bits(bits, hashes) {
            operation.one(isa, probe, hashes, Reciprocal::of(bits).rough_hash(a, b)).into()
        } else {
            precisely(operation, probe, a, b, hashes)
        }
    }
}

/// A function of its own, so that smaller filters do not pay for the registers that it saves.
#[inline(never)]
fn precisely<S: Copy>(operation: impl Operation<S>, probe: Fractions<'_, S>, a: u32, b: u32, hashes: u32) -> i32 {
    with_96_bits(operation, probe, a, b, hashes)
}

dispatch! {
    fn with_96_bits[S: Copy](isa <= VECTOR, operation: impl Operation<S>, probe: Fractions<'_, S>, a: u32, b: u32, hashes: u32) -> i32 {
        operation.one(isa, probe, hashes, Reciprocal::of(probe.0.count()).hash(a, b)).into()
    }
}
