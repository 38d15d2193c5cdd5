//! Counts the cells that are set.

use std::convert::Infallible;

use crate::cells::Cells;
use crate::cpu::dispatch;

/// Small enough for L1 and for a thread with a small stack; a whole number of blocks.
const SCRATCH_BYTES: usize = 4096;

/// Totals over the blocks of a filter.
#[derive(Clone, Copy, Default)]
pub struct BlockCensus {
    pub set_cells: u64,
    /// The number of ways to pick a set cell in every lane of a block.
    pub passing_picks: f64,
}

impl BlockCensus {
    /// Adds at most 2^23 blocks, each given as one bit for each set cell, lane by lane.
    #[inline(always)]
    fn add(&mut self, blocks: impl Iterator<Item = [u32; 8]>) {
        let (mut cells, mut picks) = (0, 0);
        for lanes in blocks {
            let [a, b, c, d, e, f, g, h] = lanes.map(u32::count_ones);
            cells += a + b + c + d + e + f + g + h;
            picks += u64::from(a * b * c * d) * u64::from(e * f * g * h);
        }
        self.set_cells += u64::from(cells);
        self.passing_picks += picks as f64;
    }
}

#[inline(always)]
fn for_each_piece(cells: Cells<'_>, mut visit: impl FnMut(&[u8])) {
    let Ok(()) = cells.scan::<Infallible>(
        &mut [0; SCRATCH_BYTES],
        #[inline(always)]
        |piece| {
            visit(piece);
            Ok(())
        },
    );
}

#[inline(always)]
fn lane(bytes: &[u8], index: usize) -> u32 {
    bytes.as_chunks().0.get(index).map_or(0, |lane| u32::from_le_bytes(*lane))
}

dispatch! {
    /// The set bits among the first `bits`.
    pub fn of_bits(_isa <= WIDE, cells: Cells<'_>, bits: u64) -> u64 {
        let (whole_bytes, mut set) = ((bits / 8) as usize, 0);
        for_each_piece(cells.part(0, whole_bytes), #[inline(always)] |piece| {
            let (words, tail) = piece.as_chunks();
            set += words.iter().map(|word| u64::from(u64::from_le_bytes(*word).count_ones())).sum::<u64>();
            set += tail.iter().map(|byte| u64::from(byte.count_ones())).sum::<u64>();
        });
        for_each_piece(cells.part(whole_bytes, 1), |last| {
            set += last.first().map_or(0, |byte| u64::from((byte & ((1 << (bits % 8)) - 1)).count_ones()));
        });
        set
    }
}

dispatch! {
    pub fn of_blocked(_isa <= WIDE, cells: Cells<'_>) -> BlockCensus {
        let mut census = BlockCensus::default();
        for_each_piece(cells, #[inline(always)] |piece| {
            census.add(piece.as_chunks::<32>().0.iter().map(#[inline(always)] |block| std::array::from_fn(|index| lane(block, index))));
        });
        census
    }
}

dispatch! {
    pub fn of_counting(_isa <= WIDE, cells: Cells<'_>) -> BlockCensus {
        // One bit for each counter above zero.
        let occupied = |counters: u32| {
            let pairs = counters | counters >> 2;
            (pairs | pairs >> 1) & 0x1111_1111
        };
        let mut census = BlockCensus::default();
        for_each_piece(cells, #[inline(always)] |piece| {
            census.add(piece.as_chunks::<64>().0.iter().map(#[inline(always)] |block| {
                std::array::from_fn(|index| occupied(lane(block, index)) | occupied(lane(block, index + 8)) << 1)
            }));
        });
        census
    }
}
