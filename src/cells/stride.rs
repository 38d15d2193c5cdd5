//! Bits `a`, `a + b`, `a + 2b`, ... modulo the size of an array, eight at a time.
//!
//! A CPU overlaps the cache misses of successive calls only as far as its window of instructions
//! reaches. This takes about half the instructions that general registers need.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::{Bits, Mode};
use crate::cpu::{Isa, Lanes, Shifts, opaque, opaque_ref};

#[derive(Clone, Copy)]
pub struct Stride<'a, M> {
    start: NonNull<u8>,
    sums: Sums,
    access: PhantomData<Bits<'a, M>>,
}

impl<'a, M: Copy> Stride<'a, M> {
    /// `None` if the CPU would be slow at this, or the array has 2^32 bits or more.
    #[inline(always)]
    pub fn new<I: Isa>(_: I, bits: Bits<'a, M>, a: u32, b: u32) -> Option<Self> {
        let modulus = u32::try_from(bits.count()).ok().filter(|_| I::HAS_WIDE_DOUBLES)?;
        Some(Self { start: bits.start, sums: Sums::new(a, b, modulus), access: PhantomData })
    }

    /// 1 if the first `count` bits are set, else 0. `count` is at least 1.
    #[inline(always)]
    pub fn all_set(self, isa: impl Isa, count: u32) -> i32 {
        // Where half of the keys are present, a mispredicted stop costs more than six further bits.
        self.walk(isa, count, count > 14, |_, _| {})
    }

    /// Shows `visit` the byte and the mask of each bit, just after reading it.
    #[inline(always)]
    fn walk(mut self, isa: impl Isa, mut count: u32, stop_early: bool, visit: impl Fn(&AtomicU8, &u32)) -> i32 {
        let mut all_set = 1;
        while count > 8 {
            all_set &= self.eight(isa, 8, &visit);
            if stop_early && opaque(all_set as u64) == 0 {
                return 0;
            }
            self.sums.skip_eight();
            count -= 8;
        }
        all_set & self.eight(isa, count as usize, &visit)
    }

    #[inline(always)]
    fn eight(self, isa: impl Isa, count: usize, visit: impl Fn(&AtomicU8, &u32)) -> i32 {
        let numbers = isa.lanes(self.sums.remainders());
        let masks = isa.splat(1).shl(numbers.and(isa.splat(7)));
        let (offsets, mask_array) = (numbers.shr(isa.splat(3)).to_array(), masks.to_array());
        let bytes = isa.collect_bytes(
            count,
            #[inline(always)]
            |lane| {
                // SAFETY: a remainder is below the number of bits, all of which lie in the array.
                unsafe {
                    let byte = self.start.add(from_memory(&offsets[lane]) as usize);
                    let before = byte.read_volatile();
                    visit(byte.cast().as_ref(), &mask_array[lane]);
                    before
                }
            },
        );
        // Hidden, or LLVM would merge the tests of several steps into a slower one.
        opaque(masks.without(bytes).is_zero().into()) as i32
    }
}

impl<M: Mode> Stride<'_, M> {
    /// Sets the first `count` bits, and returns what `all_set` gave before.
    #[inline(always)]
    pub fn set_all(self, isa: impl Isa, count: u32) -> i32 {
        self.walk(
            isa,
            count,
            false,
            #[inline(always)]
            |byte, mask| {
                let mask = from_memory(mask) as u8;
                if !M::ATOMIC {
                    byte.store(byte.load(Relaxed) | mask, Relaxed);
                } else if byte.load(Relaxed) & mask == 0 {
                    byte.fetch_or(mask, Relaxed);
                }
            },
        )
    }
}

/// Makes LLVM load a lane from the stack, which costs half as much as taking it out of a register.
#[inline(always)]
fn from_memory(lane: &u32) -> u32 {
    // SAFETY: a reference is valid for a read.
    unsafe { std::ptr::read_volatile(lane) }
}

/// Sums stay below 2^40, so doubles hold them exactly.
#[derive(Clone, Copy)]
struct Sums {
    a: f64,
    b: f64,
    modulus: f64,
    inverse: f64,
}

impl Sums {
    #[inline(always)]
    fn new(a: u32, b: u32, modulus: u32) -> Self {
        // A quotient is then too large by 2^-51 to 2^-49 of itself, in any rounding mode: never
        // short of a whole number that it should reach, and never as far as the next one.
        const JUST_OVER_ONE: f64 = 1.0 + 4.0 * f64::EPSILON;
        Self { a: a.into(), b: b.into(), modulus: modulus.into(), inverse: JUST_OVER_ONE / f64::from(modulus) }
    }

    #[inline(always)]
    fn skip_eight(&mut self) {
        self.a = self.b.mul_add(8.0, self.a);
    }

    #[inline(always)]
    fn remainders(self) -> [u32; 8] {
        const LOW_BITS_ARE_WHOLE: f64 = (1_u64 << 52) as f64;
        // Hidden, or LLVM breaks up the vector to save the multiplication by one.
        let multiples = opaque_ref(&[0.0_f64, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        let mut remainders = [0; 8];
        for lane in 0..8 {
            let sum = multiples[lane].mul_add(self.b, self.a);
            let quotient = (sum * self.inverse).floor();
            remainders[lane] = (-quotient).mul_add(self.modulus, sum + LOW_BITS_ARE_WHOLE).to_bits() as u32;
        }
        remainders
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_give_the_exact_remainder() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..50_000 {
            let modulus = [1, u32::MAX, (random.u32(..) >> random.u32(..32)).max(1)][random.usize(..8).min(2)];
            let multiple = random.u32(..) / modulus * modulus;
            let mut hash = || [0, u32::MAX, multiple, multiple.wrapping_sub(1), random.u32(..)][random.usize(..5)];
            let (a, b) = (hash(), hash());
            let mut sums = Sums::new(a, b, modulus);
            for first in (0..256).step_by(8) {
                let exact: [u32; 8] = std::array::from_fn(|lane| {
                    ((u64::from(a) + (first + lane as u64) * u64::from(b)) % u64::from(modulus)) as u32
                });
                assert_eq!(sums.remainders(), exact, "{a} + {first} * {b} mod {modulus}");
                sums.skip_eight();
            }
        }
    }
}
