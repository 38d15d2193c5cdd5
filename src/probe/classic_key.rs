//! One key of a classic filter: eight probes a vector where the CPU and the size allow.

use super::classic::Reciprocal;
use super::{Classic, Hash};
use crate::cells::{Mode, Stride};
use crate::cpu::{barrier, dispatch, opaque};
use crate::hash::murmur::FIRST_SEED;
use crate::hash::murmur_pair::{Key, Medium, Short, long_hash};

/// Returns `$body` with `$key` in the type of its class of length, or `$long` if it has none.
macro_rules! return_by_length {
    ($key:ident, $body:expr, $long:expr) => {
        return_by_length!($key, $body, $long, 8, 4, 16, 32)
    };
    ($key:ident, $body:expr, $long:expr, $($len:literal),*) => {{
        $(if let Ok($key) = <&[u8; $len]>::try_from($key) {
            return $body;
        }
        // Or LLVM makes a jump table, which takes a dozen instructions.
        barrier();)*
        if $key.len() < Short::LIMIT {
            let $key = Short($key);
            $body
        } else if $key.len() < Medium::LIMIT {
            let $key = Medium($key);
            $body
        } else {
            $long
        }
    }};
}

#[inline(always)]
pub fn check(probe: Classic<'_, impl Copy>, rounds: u32, key: &[u8]) -> i32 {
    return_by_length!(key, check_key(probe, key, rounds), check_long(probe, key, rounds))
}

#[inline(always)]
pub fn add<M: Mode>(probe: Classic<'_, M>, rounds: u32, key: &[u8]) -> i32 {
    if M::ATOMIC {
        // The atomics take so long that a faster hash would not repay its code.
        return add_long(probe, key, rounds);
    }
    return_by_length!(key, add_key(probe, key, rounds), add_long(probe, key, rounds))
}

/// The first bit needs only the first hash, and spares half of the absent keys the second.
#[inline(never)]
fn check_long(probe: Classic<'_, impl Copy>, key: &[u8], rounds: u32) -> i32 {
    let a = long_hash(key, FIRST_SEED);
    if check_one_by_one(probe, 1, a, 0) == 0 { 0 } else { check_key(probe, (a, long_hash(key, a)), rounds) }
}

#[inline(never)]
fn add_long(probe: Classic<'_, impl Mode>, key: &[u8], rounds: u32) -> i32 {
    let a = long_hash(key, FIRST_SEED);
    add_key(probe, (a, long_hash(key, a)), rounds)
}

dispatch! {
    fn check_key(isa <= WIDE, probe: Classic<'_, impl Copy>, key: impl Key, rounds: u32) -> i32 {
        let (a, b) = key.pair(isa);
        match Stride::new(isa, probe.0, a, b) {
            Some(stride) => stride.all_set(isa, rounds),
            None => check_one_by_one(probe, rounds, a, b),
        }
    }
}

dispatch! {
    fn add_key(isa <= WIDE, probe: Classic<'_, impl Mode>, key: impl Key, rounds: u32) -> i32 {
        let (a, b) = key.pair(isa);
        match Stride::new(isa, probe.0, a, b) {
            Some(stride) => stride.set_all(isa, rounds),
            None => add_one_by_one(probe, rounds, a, b),
        }
    }
}

#[inline(never)]
fn check_one_by_one(probe: Classic<'_, impl Copy>, mut rounds: u32, a: u32, b: u32) -> i32 {
    // Programs rewrite `bits` at will, so the reciprocal is not cached.
    let bits = probe.reachable();
    let mut hash = Reciprocal::of(bits.count()).hash(a, b);
    // One bit passes half of the absent keys, which no predictor can guess. Four pass 6%.
    while rounds > 4 {
        if take_rounds(4, &mut hash, |word| bits.get(word)) == 0 {
            return 0;
        }
        rounds -= 4;
    }
    take_rounds(rounds, &mut hash, |word| bits.get(word))
}

#[inline(never)]
fn add_one_by_one(probe: Classic<'_, impl Mode>, rounds: u32, a: u32, b: u32) -> i32 {
    let bits = probe.reachable();
    take_rounds(rounds, &mut Reciprocal::of(bits.count()).hash(a, b), |word| bits.set(word))
}

/// Advances `hash`, and returns the AND of the lowest bits that `visit` gave.
#[inline(always)]
fn take_rounds(count: u32, hash: &mut Hash, visit: impl Fn(u64) -> u8) -> i32 {
    let mut all = 1;
    for _ in 0..count {
        all &= visit(hash.first);
        hash.first = opaque(hash.first.wrapping_add(hash.step));
    }
    all.into()
}
