//! The keys and rate of a split block filter, from its set cells.

use super::model::{LANES, SAME_CELLS, SplitBlocks};
use crate::Plan;
use crate::array::Array;
use crate::hash::collision_rate;
use crate::kind::Estimate;
use crate::kind::textbook::{draws_to_fill, power};
use crate::simd::{Isa, Lanes, VECTOR_BYTES, dispatch};

/// Blocks that are counted before their totals are taken.
pub const BLOCKS_AT_ONCE: usize = 64;

/// Totals over the blocks of a filter.
#[derive(Clone, Copy, Default)]
pub struct Census {
    set_cells: u64,
    /// The number of ways to pick a set cell in every lane of a block.
    passing_picks: f64,
}

impl Census {
    #[inline(never)]
    pub fn estimate(self, geometry: SplitBlocks, plan: &Plan) -> Estimate {
        let (blocks, cells, rounds) =
            (geometry.blocks_in(plan.bits) as f64, geometry.cells_in(plan.bits), plan.hashes / LANES);
        let keys = draws_to_fill(self.set_cells as f64, cells) / f64::from(plan.hashes);
        let picks = blocks * power(geometry.cells_per_lane.into(), LANES);
        let one_round = self.passing_picks / picks + keys * f64::from(rounds) / blocks * SAME_CELLS;
        let error = power(one_round, rounds) + collision_rate(keys, plan.hash_bits);
        Estimate { fill: self.set_cells as f64 / cells, keys, error: error.min(1.0) }
    }
}

dispatch! {
    pub fn of_bits(isa <= AVX512, array: Array<'_>) -> Census {
        of_blocks::<_, 1, { BLOCKS_AT_ONCE * VECTOR_BYTES }>(isa, array, #[inline(always)] |[block]| block)
    }
}

/// `set_cells` turns a block into one bit for each set cell, lane by lane.
#[inline(always)]
pub fn of_blocks<I: Isa, const VECTORS: usize, const PART: usize>(
    isa: I,
    array: Array<'_>,
    set_cells: impl Fn([I::Lanes; VECTORS]) -> I::Lanes,
) -> Census {
    let mut census = Census::default();
    for part in array.parts::<PART>() {
        let mut counts = [[0_u8; 8]; BLOCKS_AT_ONCE];
        for (counts, block) in counts.iter_mut().zip(part.vectors::<VECTORS>()) {
            *counts = set_cells(core::array::from_fn(
                #[inline(always)]
                |index| block[index].load(isa),
            ))
            .to_array()
            .map(|lane| lane.count_ones() as u8);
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
