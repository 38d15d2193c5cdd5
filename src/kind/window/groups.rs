//! The groups of a window, and the hand that clears them.
//!
//! Any thread finishes a step that another has begun, so none waits and a kill does no harm. The top bit of each
//! 64-bit word tells how often its block was cleared, modulo 2. That stops a late helper from clearing it again.

use super::model::CONTROL_BYTES;
use crate::Plan;
use crate::array::{Array, Block, Blocks, Stores, Vector};
use crate::hash::Hash;
use crate::kind::blocked::{Blocked, GEOMETRY, census, mask};
use crate::kind::{Estimate, Layout, Parts};
use crate::simd::{Isa, Lanes, Portable, VECTOR_BYTES};

/// The first control word is the hand: `lap << LAP_SHIFT | the group that comes next`.
const HAND: usize = 0;
pub const LAP_SHIFT: u32 = 48;
const PARITY: [u32; 8] = [0, 1 << 31, 0, 1 << 31, 0, 1 << 31, 0, 1 << 31];

#[inline(always)]
pub fn lap_of(hand: u64) -> u16 {
    (hand >> LAP_SHIFT) as u16
}

/// The bits that a round sets.
#[inline(always)]
pub fn cells<I: Isa>(isa: I, word: u64) -> I::Lanes {
    isa.shared_if_portable(
        #[inline(always)]
        || mask(isa, word).without(isa.lanes(PARITY)),
    )
}

/// A window's array. Generation `n` has block `n % GENERATIONS` of each group.
#[derive(Clone, Copy)]
pub struct Groups<'a, S, const GENERATIONS: usize> {
    pub control: Block<'a, S, 4>,
    pub all: Blocks<'a, S, GENERATIONS>,
}

pub fn fits(plan: &Plan) -> bool {
    Blocked::fits(plan) && plan.bytes > CONTROL_BYTES && plan.bytes.is_multiple_of(CONTROL_BYTES)
}

impl<'a, S: Copy, const GENERATIONS: usize> Groups<'a, S, GENERATIONS> {
    #[inline(always)]
    pub fn new(array: Array<'a, S>) -> Option<Self> {
        Some(Self { control: Blocks::new(array)?.get(0), all: Blocks::new(array.part(CONTROL_BYTES, usize::MAX))? })
    }

    #[inline(always)]
    pub fn hand(self) -> u64 {
        self.control.word(HAND)
    }

    /// Whether a generation's block has this round of a key.
    #[inline(always)]
    pub fn has(self, isa: impl Isa, word: u64, generation: u16) -> bool {
        let block = self.all.pick(word).vector(generation.into());
        isa.shared_if_portable(
            #[inline(always)]
            || cells(isa, word).without(block.load(isa)).is_zero(),
        )
    }

    /// Whether the writer who has set an add's deciding bits first was adding the same key. Another key sets further
    /// bits, but a write that is still under way may not show them yet. A new key then passes for a repeat. Among
    /// busy threads the chance of that is estimated, not measured, at 1e-4 divided by the number of groups.
    ///
    /// Each round takes about seven bits off the error. Where the error is below that chance, the answer is always
    /// no, so racing adds of one key may all be told that it is new.
    #[inline(always)]
    pub fn is_same_key<I: Isa>(self, isa: I, rounds: u32, block: Vector<'_, S>, expected: I::Lanes) -> bool {
        self.all.count().unbounded_shr((7 * rounds).saturating_sub(12)) > 0
            && block.load(isa).without(expected).is_zero()
    }

    /// Starts to fetch the groups of a key's first rounds.
    #[inline(always)]
    pub fn prefetch(self, hash: Hash, rounds: u32) {
        for group in (0..rounds).map(|round| self.all.pick(hash.word(round))) {
            (0..GENERATIONS / 2).for_each(|line| group.vector(2 * line).prefetch());
        }
    }
}

impl<S: Stores, const GENERATIONS: usize> Groups<'_, S, GENERATIONS> {
    /// Clears the oldest blocks of up to `count` groups from `hand` on, and moves the hand past them. Returns false
    /// if another thread has moved it first.
    #[inline(never)]
    pub fn step(self, hand: u64, count: usize) -> bool {
        let (next_lap, first) = (lap_of(hand).wrapping_add(1), (hand % (1 << LAP_SHIFT)) as usize);
        let (block, end) = (usize::from(next_lap) % GENERATIONS, first.saturating_add(count).min(self.all.count()));
        let cleared = ((usize::from(next_lap) / GENERATIONS % 2) as u64) << 63;
        for (group, word) in
            (first..end).flat_map(|index| (0..4).map(move |word| (self.all.get(index), 4 * block + word)))
        {
            loop {
                let old = group.word(word);
                if self.hand() != hand {
                    return false;
                } else if old & 1 << 63 == cleared || group.replace::<8>(8 * word, old, cleared) {
                    break;
                }
            }
        }
        let moved = if end < self.all.count() { hand + (end - first) as u64 } else { u64::from(next_lap) << LAP_SHIFT };
        self.control.replace::<8>(8 * HAND, hand, moved)
    }
}

/// The fill, keys and rate of one block in each `STRIDE`, as if they were a blocked filter with these hashes.
/// The parity bits belong to no key. They count as clear for the fill, and as set for the rate.
pub fn estimate<const STRIDE: usize>(Parts { plan, array, .. }: Parts<'_>, block: usize, hashes: u8) -> Estimate {
    let blocks = array.part(CONTROL_BYTES, usize::MAX);
    let plan = Plan { hashes, ..plan.with_bytes(blocks.len() / STRIDE) };
    let [filled, passing] = [[0; 8], PARITY].map(|parity| census_with::<STRIDE>(parity, blocks, block, &plan));
    Estimate {
        fill: filled.fill,
        keys: filled.keys * 256.0 / 252.0,
        error: if filled.fill == 0.0 { 0.0 } else { passing.error },
    }
}

#[inline(never)]
fn census_with<const STRIDE: usize>(parity: [u32; 8], blocks: Array<'_>, block: usize, plan: &Plan) -> Estimate {
    let cells = |group: [[u32; 8]; STRIDE]| group[block % STRIDE].without(PARITY).or(parity);
    census::of_blocks::<_, STRIDE, { census::BLOCKS_AT_ONCE * VECTOR_BYTES }>(Portable, blocks, cells)
        .estimate(GEOMETRY, plan)
}
