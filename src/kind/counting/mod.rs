//! The counting filter: a d-left counting Bloom filter (Bonomi and others, 2006) with d = 2, and with
//! spill tables for what its cells cannot hold.
//!
//! A table has a left and a right half, both of cache lines. A key has a line in each, and a
//! fingerprint. A cell holds a fingerprint and a small count. The rest of a larger count goes to a spill
//! table, and so does a key whose lines are full. If that has no room either, the right line counts the
//! add anonymously, and answers "maybe" until it is taken back.
//!
//! `hashes` is the bits that a key takes: a cell of 16, 32 or 64, or 128 for one of 64 in each of
//! two tables.

mod counts;
mod estimate;
mod home;
mod line;
pub mod model;
mod overflow;
mod sets;
mod spill;
mod table;

use core::ffi::CStr;

use self::spill::Spill;
use self::table::with_tables;
use super::{Estimate, Layout, Parts, Probe, SetOperation};
use crate::Plan;
use crate::array::{Atomic, Cells, Stores};
use crate::error::impossible;
use crate::hash::Hash;
use crate::simd::Isa;

pub struct Counting;

impl Layout for Counting {
    const NAME: &CStr = c"counting";
    const COMBINES: bool = true;
    const REMOVES: bool = true;

    type Probe<'a, S: Copy> = Cells<'a, S>;

    fn fits(plan: &Plan) -> bool {
        let unit_bits = if plan.hashes == 128 { 2048 } else { 1024 };
        let has_whole_lines =
            plan.bits != 0 && plan.bits.is_multiple_of(unit_bits) && plan.bits / 8 <= plan.bytes as u64;
        has_whole_lines && matches!(plan.hashes, 16 | 32 | 64 | 128) && spill::has_whole_tables(plan)
    }

    /// A key visits two lines whatever its width, so this number stands for the width: 1, 2, 4 or 8.
    #[inline(always)]
    fn rounds(plan: &Plan) -> u32 {
        (plan.hashes / 16).into()
    }

    #[inline(always)]
    fn probe<S: Copy>(parts: Parts<'_, S>) -> Option<Cells<'_, S>> {
        Cells::new(parts.frame, parts.array)
    }

    fn count(parts: Parts<'_>, key: &[u8]) -> u64 {
        let (Some(cells), Some(hasher)) = (Self::probe(parts), parts.key_hasher()) else { return impossible(u64::MAX) };
        let hash = if hasher.has_128_bits { hasher.secrets.hash_128(key) } else { hasher.secrets.hash(0, key).into() };
        let mut least = u64::MAX;
        with_tables!(cells, Self::rounds(parts.plan), |table| {
            least = least.min(counts::count(&table.home_of(hash)).at_most());
        });
        least
    }

    fn first_bytes(Parts { plan, .. }: Parts<'_>) -> usize {
        let first_table = spill::first_table_bytes((plan.bits / 1024) as usize, plan.hashes.into());
        plan.bytes - plan.spill_bytes().saturating_sub(first_table)
    }

    fn reset(parts: Parts<'_, Atomic>) {
        let Some(cells) = Self::probe(parts) else { return impossible(()) };
        cells.lines().array().clear();
        Spill::new(cells, parts.plan.hashes.into()).clear();
    }

    fn merges_better_from_a_copy(parts: Parts<'_>) -> bool {
        sets::has_anonymous_adds(parts)
    }

    fn combine(how: SetOperation, ours: Parts<'_, impl Stores>, theirs: Parts<'_>) {
        sets::combine(how, ours.with(ours.array.atomic()), theirs);
    }

    fn estimate(parts: Parts<'_>) -> Estimate {
        estimate::of(&parts)
    }
}

impl<S: Copy> Probe<S> for Cells<'_, S> {
    const IS_LONG_WITHOUT_VECTORS: bool = true;

    #[inline(always)]
    fn prefetch(self, rounds: u32, hash: Hash, _: u32) {
        with_tables!(self, rounds, |table| table.home_of(hash).prefetch());
    }

    #[inline(always)]
    fn contains(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool {
        let mut present = true;
        with_tables!(self, rounds, |table| present = present && table.contains(isa, hash));
        present
    }

    #[inline(always)]
    fn insert(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let mut present = true;
        with_tables!(self, rounds, |table| present &= table.add(isa, hash));
        present
    }

    /// Of two tables, the first decides between racing removals.
    #[inline(always)]
    fn remove(self, isa: impl Isa, rounds: u32, hash: Hash) -> bool
    where
        S: Stores,
    {
        let mut present = rounds < 8 || self.contains(isa, 8, hash);
        with_tables!(self, rounds, |table| present = present && table.remove(isa, hash));
        present
    }
}
