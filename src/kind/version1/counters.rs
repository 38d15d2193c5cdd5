//! The cells of version 1's counting filter. A block is two vectors, and a lane has eight four-bit
//! counters in each. A counter that reaches 15 has lost count, so it stays there.

use crate::array::{Block, Blocks, Stores};
use crate::hash::Hash;
use crate::kind::blocked::SALTS;
use crate::kind::{Probe, SetOperation};
use crate::simd::{Isa, Portable};

const FULL: u32 = 15;

/// The block, the number of the lane in it, and the shift of each of a key's counters.
fn counters<'a, S: Copy>(
    blocks: Blocks<'a, S, 2>,
    rounds: u32,
    hash: Hash,
) -> impl Iterator<Item = (Block<'a, S, 2>, usize, u32)> {
    (0..8 * rounds).map(move |index| {
        let (word, lane) = (hash.word(index / 8), index as usize % 8);
        let counter = (word as u32).wrapping_mul(SALTS[lane]) >> 28;
        (blocks.pick(word), counter as usize / 8 * 8 + lane, 4 * (counter % 8))
    })
}

/// The lowest of a key's counters, or `u64::MAX` if all have lost count.
#[inline(never)]
pub fn lowest(blocks: Blocks<'_, impl Copy, 2>, rounds: u32, hash: Hash) -> u64 {
    let mut lowest = FULL;
    for (block, lane, shift) in counters(blocks, rounds, hash) {
        lowest = lowest.min(block.vector(lane / 8).load(Portable)[lane % 8] >> shift & FULL);
        if lowest == 0 {
            break;
        }
    }
    if lowest == FULL { u64::MAX } else { lowest.into() }
}

/// `step` is 1 or -1. A counter at 0 does not go down, or it would borrow from its neighbour.
#[inline(never)]
fn count(blocks: Blocks<'_, impl Stores, 2>, rounds: u32, hash: Hash, step: i32) {
    for (block, lane, shift) in counters(blocks, rounds, hash) {
        loop {
            let old = block.vector(lane / 8).load(Portable)[lane % 8];
            let stays = old >> shift & FULL == FULL || old >> shift & FULL == 0 && step < 0;
            if stays || block.replace::<4>(4 * lane, old.into(), old.wrapping_add_signed(step << shift).into()) {
                break;
            }
        }
    }
}

impl<S: Copy> Probe<S> for Blocks<'_, S, 2> {
    fn contains(self, _: impl Isa, rounds: u32, hash: Hash) -> bool {
        lowest(self, rounds, hash) > 0
    }

    fn insert(self, _: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let present = lowest(self, rounds, hash) > 0;
        count(self, rounds, hash, 1);
        present
    }

    fn remove(self, _: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let present = lowest(self, rounds, hash) > 0;
        if present {
            count(self, rounds, hash, -1);
        }
        present
    }
}

/// A merge adds counters, up to 15. An intersection keeps the lower.
pub fn combine(how: SetOperation, ours: Blocks<'_, impl Stores, 2>, theirs: Blocks<'_, impl Copy, 2>) {
    let rule = |a: u8, b: u8| if matches!(how, SetOperation::Merge) { (a + b).min(FULL as u8) } else { a.min(b) };
    let on_bytes = |a: u8, b: u8| rule(a & 15, b & 15) | rule(a >> 4, b >> 4) << 4;
    for (block, word) in (0..ours.count()).flat_map(|block| (0..8).map(move |word| (block, word))) {
        let theirs = theirs.get(block).word(word).to_le_bytes();
        let change =
            |ours: u64| u64::from_le_bytes(core::array::from_fn(|at| on_bytes(ours.to_le_bytes()[at], theirs[at])));
        ours.get(block).change_word(word, change);
    }
}

/// One bit for each counter that is above zero.
pub fn occupied([first, second]: [[u32; 8]; 2]) -> [u32; 8] {
    let above_zero = |lane: u32| (lane | lane >> 1 | lane >> 2 | lane >> 3) & 0x1111_1111;
    core::array::from_fn(|lane| above_zero(first[lane]) | above_zero(second[lane]) << 1)
}
