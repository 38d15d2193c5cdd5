//! One cache line of cells.

use super::overflow::Overflow;
use crate::array::{Block, Stores};
use crate::simd::{Isa, Lanes, Portable, set_bits};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

/// Where the [`Overflow`] lies in a right line.
const OVERFLOW_AT: usize = 60;

/// The low bits of a cell hold its count less one. Wide cells have bits to spare for that.
pub const fn count_bits(width: usize) -> u32 {
    if width == 2 { 3 } else { 5 }
}

/// A cache line of cells. A free cell is 0.
#[derive(Clone, Copy)]
pub struct Line<'a, S, const WIDTH: usize>(pub Block<'a, S, 2>);

/// A line as it was read.
#[derive(Clone, Copy)]
pub struct Seen<L, const WIDTH: usize>(pub [L; 2]);

impl<S: Copy, const WIDTH: usize> Line<'_, S, WIDTH> {
    #[inline(always)]
    pub fn read<I: Isa>(self, isa: I) -> Seen<I::Lanes, WIDTH> {
        Seen(self.0.load_in_order(isa))
    }

    /// Only for a right line. The word is read after all loads so far.
    #[inline(always)]
    pub fn has_overflowed(self) -> bool {
        self.0.vector(1).lane(7) != 0
    }

    /// Only for a right line.
    #[inline(always)]
    pub fn overflow(self, isa: impl Isa) -> Overflow {
        Overflow(self.0.vector(1).load_in_order(isa).to_array()[7])
    }
}

impl<S: Stores, const WIDTH: usize> Line<'_, S, WIDTH> {
    #[inline(always)]
    pub fn replace(self, offset: usize, old: u64, new: u64) -> bool {
        self.0.replace::<WIDTH>(offset, old, new)
    }

    #[inline(always)]
    pub fn replace_overflow(self, old: Overflow, new: Overflow) -> bool {
        self.0.replace::<4>(OVERFLOW_AT, old.0.into(), new.0.into())
    }

    pub fn change_overflow(self, change: impl Fn(Overflow) -> Overflow) {
        loop {
            let old = self.overflow(Portable);
            if change(old) == old || self.replace_overflow(old, change(old)) {
                return;
            }
        }
    }

    pub fn add_anonymously(self, count: u64) {
        let count = count.try_into().unwrap_or(u32::MAX);
        self.change_overflow(|old| old.with_anonymous(old.anonymous().saturating_add(count)));
    }
}

impl<L: Lanes, const WIDTH: usize> Seen<L, WIDTH> {
    pub const COUNT_MASK: u64 = (1 << count_bits(WIDTH)) - 1;

    /// A bit for the first byte of each cell of a line.
    #[inline(always)]
    pub fn all_cells(side: Side) -> u64 {
        let every_cell = u64::MAX / ((1 << WIDTH) - 1);
        if side == Side::Left { every_cell } else { every_cell & ((1 << (OVERFLOW_AT / WIDTH * WIDTH)) - 1) }
    }

    /// All ones in each cell whose bits under `mask` are `wanted`.
    #[inline(always)]
    pub fn compare(self, isa: impl Isa<Lanes = L>, mask: u64, wanted: u64) -> [L; 2] {
        let (mask, wanted) = (isa.splat_cells::<WIDTH>(mask), isa.splat_cells::<WIDTH>(wanted));
        [isa.equal_cells::<WIDTH>(self.0[0].and(mask), wanted), isa.equal_cells::<WIDTH>(self.0[1].and(mask), wanted)]
    }

    /// Like [`Seen::all_cells`], for those with this fingerprint.
    #[inline(always)]
    pub fn cells_with(self, isa: impl Isa<Lanes = L>, side: Side, fingerprint: u64) -> u64 {
        self.cells_equal_to(isa, !Self::COUNT_MASK, fingerprint) & Self::all_cells(side)
    }

    #[inline(always)]
    pub fn free_cells(self, isa: impl Isa<Lanes = L>, side: Side) -> u64 {
        self.cells_equal_to(isa, u64::MAX, 0) & Self::all_cells(side)
    }

    /// Like [`Seen::all_cells`], for those with the highest count.
    #[inline(always)]
    pub fn full_cells(self, isa: impl Isa<Lanes = L>, side: Side) -> u64 {
        self.cells_equal_to(isa, Self::COUNT_MASK, Self::COUNT_MASK) & Self::all_cells(side)
    }

    /// A bit for each byte of the cells whose bits under `mask` are `wanted`.
    #[inline(always)]
    fn cells_equal_to(self, isa: impl Isa<Lanes = L>, mask: u64, wanted: u64) -> u64 {
        isa.shared_if_portable(
            #[inline(always)]
            || {
                let [low, high] = self.compare(isa, mask, wanted);
                u64::from(low.byte_signs()) | u64::from(high.byte_signs()) << 32
            },
        )
    }

    #[inline(always)]
    pub fn cell(&self, offset: usize) -> u64 {
        let words: [u64; 8] = zerocopy::transmute!([self.0[0].to_array(), self.0[1].to_array()]);
        words[offset / 8 % 8] >> (offset % 8 * 8) & u64::MAX >> (64 - 8 * WIDTH)
    }

    /// The fingerprint and count of each cell in use.
    #[inline(always)]
    pub fn entries(&self, side: Side) -> impl Iterator<Item = (u64, u32)> {
        let cells =
            set_bits(Self::all_cells(side)).map(|offset| self.cell(offset)).filter(|&cell| cell > Self::COUNT_MASK);
        cells.map(|cell| (cell & !Self::COUNT_MASK, (cell & Self::COUNT_MASK) as u32 + 1))
    }

    #[inline(always)]
    pub fn overflow(self) -> Overflow {
        Overflow(self.0[1].to_array()[7])
    }
}
