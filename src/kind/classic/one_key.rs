//! From one key to its hashes, and from them to the probe that suits the CPU and the size.

use super::fractions::{Fractions, Reciprocal};
use super::murmur::{self, FIRST_SEED, MEDIUM_KEY, SHORT_KEY, murmurhash2};
use super::stride::Stride;
use crate::hash::Hash;
use crate::kind::{Check, Operation};
use crate::simd::{Isa, dispatch};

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

dispatch! {
    fn hashed<S: Copy>(isa <= AVX512, operation: impl Operation<S>, probe: Fractions<'_, S>, a: u32, b: u32, hashes: u32) -> i32 {
        apply(isa, operation, probe, a, b, hashes)
    }
}

#[inline(always)]
fn apply<S: Copy, O: Operation<S>>(
    isa: impl Isa,
    operation: O,
    probe: Fractions<'_, S>,
    a: u32,
    b: u32,
    hashes: u32,
) -> i32 {
    // With AVX2 a check is faster bit by bit: it can stop after four, and its first load starts sooner.
    let in_doubles = !O::STOPS_EARLY || isa.level() == crate::simd::level::AVX512;
    match Stride::new(isa, probe.0).filter(|_| in_doubles) {
        Some(stride) => operation.one(isa, stride, hashes, Hash { first: a.into(), step: b.into() }).into(),
        None if in_doubles && !isa.is_portable() => precisely(operation, probe, a, b, hashes),
        None => in_fractions(isa, operation, probe, a, b, hashes),
    }
}

/// Programs rewrite `bits` at will, so the reciprocal is not cached.
#[inline(always)]
fn in_fractions<S: Copy>(
    isa: impl Isa,
    operation: impl Operation<S>,
    probe: Fractions<'_, S>,
    a: u32,
    b: u32,
    hashes: u32,
) -> i32 {
    let bits = probe.0.count();
    if Reciprocal::is_exact_in_64_bits(bits, hashes) {
        operation.one(isa, probe, hashes, Reciprocal::of(bits).rough_hash(a, b)).into()
    } else {
        precisely(operation, probe, a, b, hashes)
    }
}

dispatch! {
    fn precisely<S: Copy>(isa <= VECTOR, operation: impl Operation<S>, probe: Fractions<'_, S>, a: u32, b: u32, hashes: u32) -> i32 {
        operation.one(isa, probe, hashes, Reciprocal::of(probe.0.count()).hash(a, b)).into()
    }
}
