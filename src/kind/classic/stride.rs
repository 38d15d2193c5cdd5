//! Eight bits at a time, with the remainders taken in doubles. That needs about half the
//! instructions of [`fractions`](super::fractions), and a CPU overlaps the cache misses of
//! successive calls only as far as its window of instructions reaches.
//!
//! ```text
//! inverse = (1 + 2^-50) / m, where m is the number of bits
//! in each of eight lanes i:
//!     x = a + i * b
//!     remainder = x - floor(x * inverse) * m
//! a = a + 8 * b, for the next eight
//! ```
//!
//! Why the remainder is exact. `a`, `b` and `m` are below 2^32 and `i` below 2^8, so `x` is a whole
//! number below 2^40, which a double holds exactly. Only `inverse` and the product are rounded, each
//! by less than 2^-52 of itself in any rounding mode. The product is therefore `x / m * (1 + e)`,
//! with `e` between 2^-51 and 2^-49. Its floor is that of `x / m`, because:
//!
//! - it is not too small, since `e` is positive;
//! - it is not too large, since `x / m` is at least `1 / m` below the next whole number, and the
//!   excess `x * e / m` is below `2^40 * 2^-49 / m`.

use crate::array::{Bits, EightBits, Stores, Turn};
use crate::hash::Hash;
use crate::kind::Probe;
use crate::simd::Isa;

/// A probe whose [`Hash`] is `a` and `b` as they are.
#[derive(Clone, Copy)]
pub struct Stride<'a, S>(Bits<'a, S>);

impl<'a, S: Copy> Stride<'a, S> {
    /// `None` if the CPU would be slow at this, or the array has 2^32 bits or more.
    #[inline(always)]
    pub fn new<I: Isa>(_: I, bits: Bits<'a, S>) -> Option<Self> {
        (I::HAS_FAST_DOUBLES && u32::try_from(bits.count()).is_ok()).then_some(Self(bits))
    }

    #[inline(always)]
    fn walk(self, hashes: u32, hash: Hash) -> Walk {
        Walk::new(hash.first as u32, hash.step as u32, self.0.count() as i64, hashes)
    }

    #[inline(always)]
    fn next<I: Isa>(self, isa: I, walk: &mut Walk) -> EightBits<'a, S, I::Lanes> {
        let count = walk.next_count();
        self.0.eight(isa, isa.lanes(walk.next(isa)), count)
    }
}

impl<S: Stores> Stride<'_, S> {
    /// As in `Fractions`, the first bit that is missing is set last, and decides.
    #[inline(always)]
    pub fn insert_atomically(self, isa: impl Isa, turn: &Turn, hashes: u32, hash: Hash) -> bool {
        let (mut walk, mut deciding) = (self.walk(hashes, hash), None);
        loop {
            self.next(isa, &mut walk).set_but_one(isa, turn, &mut deciding);
            if walk.is_done() {
                return deciding.is_none_or(|bit| bit.was_set_meanwhile(turn));
            }
        }
    }
}

impl<S: Copy> Probe<S> for Stride<'_, S> {
    fn prefetch(self, _: u32, _: Hash, _: u32) {}

    #[inline(always)]
    fn contains(self, isa: impl Isa, hashes: u32, hash: Hash) -> bool {
        let (mut walk, mut present) = (self.walk(hashes, hash), true);
        if hashes <= 8 {
            return self.next(isa, &mut walk).all_set(isa);
        }
        // Where half of the keys are present, a mispredicted stop costs more than six further bits.
        let stop_early = hashes > 14;
        // Without a stop this runs only once, so it overwrites no answer.
        while !walk.is_at_last_group() {
            present = self.next(isa, &mut walk).all_set(isa);
            if stop_early && !present {
                return false;
            }
        }
        present & self.next(isa, &mut walk).all_set(isa)
    }

    #[inline(always)]
    fn insert(self, isa: impl Isa, hashes: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let turn = &self.0.turn();
        if S::ATOMIC {
            return self.insert_atomically(isa, turn, hashes, hash);
        }
        let mut walk = self.walk(hashes, hash);
        if hashes <= 8 {
            return self.next(isa, &mut walk).set(isa, turn, true);
        }
        loop {
            if !self.next(isa, &mut walk).set(isa, turn, true) {
                break;
            } else if walk.is_done() {
                return true;
            }
        }
        while !walk.is_done() {
            self.next(isa, &mut walk).set(isa, turn, false);
        }
        false
    }
}

struct Walk {
    a: f64,
    b: f64,
    modulus: f64,
    inverse: f64,
    bits_left: i32,
}

impl Walk {
    #[inline(always)]
    fn new(a: u32, b: u32, modulus: i64, bits: u32) -> Self {
        let inverse = (1.0 + 4.0 * f64::EPSILON) / modulus as f64;
        Self { a: a.into(), b: b.into(), modulus: modulus as f64, inverse, bits_left: bits as i32 }
    }

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.bits_left <= 0
    }

    #[inline(always)]
    fn is_at_last_group(&self) -> bool {
        self.bits_left <= 8
    }

    #[inline(always)]
    fn next_count(&self) -> usize {
        (self.bits_left as u32).min(8) as usize
    }

    /// The next eight remainders. If fewer are left, the spare lanes repeat the first.
    #[inline(always)]
    fn next(&mut self, isa: impl Isa) -> [u32; 8] {
        static MULTIPLES: [f64; 16] = [0., 0., 0., 0., 0., 0., 0., 0., 0., 1., 2., 3., 4., 5., 6., 7.];
        /// Adding this to a smaller whole number leaves that number in the low bits of the double.
        const TWO_TO_THE_52: f64 = (1_u64 << 52) as f64;
        let count = self.next_count();
        let sums = isa.mul_add(core::array::from_fn(|lane| MULTIPLES[count + lane]), [self.b; 8], [self.a; 8]);
        let quotients = isa.floor(core::array::from_fn(|lane| sums[lane] * self.inverse));
        let remainders =
            isa.mul_add(quotients, [-self.modulus; 8], core::array::from_fn(|lane| sums[lane] + TWO_TO_THE_52));
        self.a += 8.0 * self.b;
        self.bits_left -= 8;
        isa.low_halves(remainders)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    crate::simd::dispatch! {
        fn next_eight(isa <= AVX512, walk: &mut Walk) -> [u32; 8] {
            walk.next(isa)
        }
    }

    #[test]
    fn doubles_give_the_exact_remainder() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..50_000 {
            let modulus = [1, u32::MAX, (random.u32(..) >> random.u32(..32)).max(1)][random.usize(..8).min(2)];
            let multiple = random.u32(..) / modulus * modulus;
            let mut hash = || [0, u32::MAX, multiple, multiple.wrapping_sub(1), random.u32(..)][random.usize(..5)];
            let (a, b) = (hash(), hash());
            let mut walk = Walk::new(a, b, modulus.into(), 256);
            for first in (0..256).step_by(8) {
                let exact: [u32; 8] = core::array::from_fn(|lane| {
                    ((u64::from(a) + (first + lane as u64) * u64::from(b)) % u64::from(modulus)) as u32
                });
                assert_eq!(next_eight(&mut walk), exact, "{a} + {first} * {b} mod {modulus}");
            }
        }
    }
}
