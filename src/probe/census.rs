//! Counts the cells that are set.

use std::convert::Infallible;

use crate::cells::Cells;
use crate::cpu::{Isa, LANES_BYTES, Lanes, Shifts, dispatch};

/// Blocks that are counted before their totals are taken.
const BLOCKS_AT_ONCE: usize = 64;

/// Totals over the blocks of a filter.
#[derive(Clone, Copy, Default)]
pub struct BlockCensus {
    pub set_cells: u64,
    /// The number of ways to pick a set cell in every lane of a block.
    pub passing_picks: f64,
}

dispatch! {
    /// The set bits among the first `bits`.
    pub fn of_bits(isa <= WIDE, cells: Cells<'_>, bits: u64) -> u64 {
        let (whole_bytes, mut set) = ((bits / 8) as usize, 0);
        let in_vectors = whole_bytes - whole_bytes % LANES_BYTES;
        // No lane can overflow within this many bytes.
        for part in cells.part(0, in_vectors).parts::<{ 1 << 20 }>() {
            let mut sums = isa.splat(0);
            for [vector] in part.vectors(isa) {
                sums = sums.add(isa.lanes(ones_in(vector)));
            }
            set += sums.to_array().into_iter().map(u64::from).sum::<u64>();
        }
        let mut left = bits - 8 * in_vectors as u64;
        let Ok(()) = cells.part(in_vectors, left.div_ceil(8) as usize).scan::<Infallible>(&mut [0; LANES_BYTES], |rest| {
            for &byte in rest {
                set += u64::from((u32::from(byte) & ((1 << left.min(8)) - 1)).count_ones());
                left = left.saturating_sub(8);
            }
            Ok(())
        });
        set
    }
}

dispatch! {
    pub fn of_blocked(isa <= WIDE, cells: Cells<'_>) -> BlockCensus {
        of_blocks::<_, 1, { BLOCKS_AT_ONCE * LANES_BYTES }>(isa, cells, #[inline(always)] |[block]| block)
    }
}

dispatch! {
    pub fn of_counting(isa <= WIDE, cells: Cells<'_>) -> BlockCensus {
        of_blocks::<_, 2, { BLOCKS_AT_ONCE * 2 * LANES_BYTES }>(isa, cells, #[inline(always)] |[first, second]| {
            occupied(isa, first).or(occupied(isa, second).shl(isa.splat(1)))
        })
    }
}

/// The lowest bit of each counter that is above zero.
#[inline(always)]
fn occupied<I: Isa>(isa: I, counters: I::Lanes) -> I::Lanes {
    let pairs = counters.or(counters.shr(isa.splat(2)));
    pairs.or(pairs.shr(isa.splat(1))).and(isa.splat(0x1111_1111))
}

/// `set_cells` turns a block into one bit for each set cell, lane by lane.
#[inline(always)]
fn of_blocks<I: Isa, const VECTORS: usize, const PART: usize>(
    isa: I,
    cells: Cells<'_>,
    set_cells: impl Fn([I::Lanes; VECTORS]) -> I::Lanes,
) -> BlockCensus {
    let mut census = BlockCensus::default();
    for part in cells.parts::<PART>() {
        let mut counts = [[0_u8; 8]; BLOCKS_AT_ONCE];
        for (counts, block) in counts.iter_mut().zip(part.vectors(isa)) {
            *counts = ones_in(set_cells(block)).map(|count| count as u8);
        }
        // Blocks side by side. Neighbours are multiplied in ever wider fields, which needs no shuffle.
        let product = |four: u32| {
            let (even, odd) = (four & 0x00ff_00ff, four >> 8 & 0x00ff_00ff);
            u64::from((even & 0xffff) * (odd & 0xffff) * ((even >> 16) * (odd >> 16)))
        };
        let words = counts.iter().map(|counts| u64::from_le_bytes(*counts));
        census.passing_picks +=
            words.map(|word| product(word as u32) * product((word >> 32) as u32)).sum::<u64>() as f64;
        census.set_cells += u64::from(counts.as_flattened().iter().map(|&count| u16::from(count)).sum::<u16>());
    }
    census
}

#[inline(always)]
fn ones_in(lanes: impl Lanes) -> [u32; 8] {
    lanes.to_array().map(u32::count_ones)
}
