//! The spill tables, which keep exact counts by a key's identity: its right line and its fingerprint.
//!
//! A table is buckets of 128 bytes, and an identity picks two in each table. The first table lies in the
//! array. On the heap more follow as annexes, each twice as large as the one before.
//!
//! A slot holds the number `identity << count_bits | count`, in one word for cells of 16 bits and in two
//! for wider ones. One compare-and-swap on its low word changes a count.

use super::line::count_bits;
use crate::Plan;
use crate::array::{Array, Atomic, Block, Blocks, Cells, Chunks, Heap};
use crate::hash::{FIXED_STEP, finish};

const BUCKET_BYTES: usize = 128;
const BUCKET_WORDS: usize = BUCKET_BYTES / 8;
/// The low word of a two-word slot while its high word is being written. Its count is 0, so no key matches it.
const BUSY: u64 = 1 << 63;

/// The size of the first table, which holds 1 key in 100 at capacity. A pair of lines then has about 52, 25 or
/// 9 keys, by the width of its cells. Narrow slots fill to 70%, which keeps the filter within 21 bits a key.
/// Wide ones fill to 40%, since their small errors do not allow for a single anonymous add.
pub fn first_table_bytes(line_pairs: usize, hashes: u32) -> usize {
    let pairs_per_bucket = match hashes {
        16 => 21,
        32 => 12,
        _ => 32,
    };
    // A few buckets even out less well than many, so small filters get twice their share.
    let buckets = line_pairs / pairs_per_bucket;
    BUCKET_BYTES.saturating_mul(buckets.max((2 * line_pairs.min(200) / pairs_per_bucket + 1).min(9)))
}

/// Whether the front of the array is a first table and some that double it, or else empty.
pub fn has_whole_tables(plan: &Plan) -> bool {
    let first = first_table_bytes((plan.bits / 1024) as usize, plan.hashes.into());
    plan.spill_bytes().is_multiple_of(first) && (plan.spill_bytes() / first.max(1) + 1).is_power_of_two()
}

#[derive(Clone, Copy)]
pub struct Spill<'a, S> {
    chunks: Chunks<'a, S>,
    first_bytes: usize,
    slot_words: usize,
    /// The low bits of a cell that are no part of its fingerprint.
    cell_count_bits: u32,
    fingerprint_bits: u32,
    count_bits: u32,
}

/// A slot as it was read.
#[derive(Clone, Copy)]
pub struct Slot<'a, S> {
    bucket: Block<'a, S, 4>,
    word: usize,
    value: u128,
}

impl<'a, S: Copy> Spill<'a, S> {
    #[inline(never)]
    pub fn new(cells: Cells<'a, S>, hashes: u32) -> Self {
        let (chunks, line_pairs) = (cells.spill(), cells.lines().lines());
        let (cell_bits, slot_words) = (hashes.min(64), if hashes == 16 { 1 } else { 2 });
        let cell_count_bits = count_bits(cell_bits as usize / 8);
        let fingerprint_bits = cell_bits - cell_count_bits;
        let identity_bits = fingerprint_bits + usize::BITS - line_pairs.leading_zeros();
        Self {
            chunks,
            first_bytes: first_table_bytes(line_pairs, hashes),
            slot_words,
            cell_count_bits,
            fingerprint_bits,
            count_bits: (64 * slot_words as u32).saturating_sub(identity_bits).clamp(1, 32),
        }
    }

    /// What a slot holds for this key, less the count.
    fn identity(&self, line: u64, fingerprint: u64) -> u128 {
        (u128::from(line) << self.fingerprint_bits | u128::from(fingerprint >> self.cell_count_bits)) << self.count_bits
    }

    fn count_in(&self, slot: &Slot<'_, S>) -> u64 {
        slot.value as u64 & self.highest_count()
    }

    fn highest_count(&self) -> u64 {
        (1 << self.count_bits) - 1
    }

    /// The tables, newest first. A loaded filter has several in its own array.
    fn tables(&self) -> impl Iterator<Item = Blocks<'a, S, 4>> + use<'a, S> {
        let (Chunks { annexes, mut own, .. }, first_bytes) = (self.chunks, self.first_bytes);
        let next_own = move || {
            let (table, rest): (Array<'a, S>, _) = own.and_then(|own| own.split_at(own.len().midpoint(first_bytes)))?;
            own = Some(rest);
            Some(table)
        };
        annexes.chain(core::iter::from_fn(next_own)).map_while(Blocks::new)
    }

    #[inline(always)]
    fn slots_in(&self, bucket: Block<'a, S, 4>) -> impl Iterator<Item = Slot<'a, S>> + use<'a, S> {
        let words = self.slot_words;
        (0..BUCKET_WORDS / words.max(1)).map(move |slot| {
            let (word, low) = (slot * words, bucket.word(slot * words));
            let high = if words == 2 { bucket.word(word + 1) } else { 0 };
            Slot { bucket, word, value: u128::from(high) << 64 | u128::from(low) }
        })
    }

    /// The two buckets of an identity in each table, in the order of addresses. In a small table they may be the same.
    fn buckets(&self, identity: u128) -> impl Iterator<Item = [Block<'a, S, 4>; 2]> + use<'a, S> {
        let one = finish(identity as u64 ^ finish((identity >> 64) as u64));
        let other = finish(one.wrapping_add(FIXED_STEP));
        self.tables().map(move |table| [table.pick(one.min(other)), table.pick(one.max(other))])
    }

    /// A key's first slot in the order of a stored file, and the count in all its slots.
    #[inline(never)]
    pub fn look(&self, line: u64, fingerprint: u64) -> (Option<Slot<'a, S>>, u64) {
        let (identity, mut first, mut count) = (self.identity(line, fingerprint), None, 0);
        for buckets in self.buckets(identity) {
            for &bucket in buckets.iter().take(if buckets[0].vector(0) == buckets[1].vector(0) { 1 } else { 2 }) {
                for slot in self
                    .slots_in(bucket)
                    .filter(|slot| (1..=self.highest_count().into()).contains(&(slot.value ^ identity)))
                {
                    (first, count) = (first.or(Some(slot)), count + self.count_in(&slot));
                }
            }
        }
        (first, count)
    }

    fn all_slots(self) -> impl Iterator<Item = Slot<'a, S>> {
        let buckets = self.tables().flat_map(|table| (0..table.count()).map(move |index| table.get(index)));
        buckets.flat_map(move |bucket| self.slots_in(bucket)).filter(move |slot| self.count_in(slot) > 0)
    }

    /// The line, the fingerprint and the count of each slot in use.
    pub fn entries(self) -> impl Iterator<Item = (u64, u64, u64)> {
        self.all_slots().map(move |slot| {
            let identity = slot.value >> self.count_bits;
            let fingerprint = (identity as u64 & ((1 << self.fingerprint_bits) - 1)) << self.cell_count_bits;
            ((identity >> self.fingerprint_bits) as u64, fingerprint, self.count_in(&slot))
        })
    }
}

impl Spill<'_, Atomic> {
    /// Returns false if the slot has changed since it was read. Besides the count, the low word has at least 32
    /// bits of the identity, which tell a late writer that the slot has passed to another key.
    fn replace(&self, slot: &Slot<'_, Atomic>, new: u128) -> bool {
        let (replace_low, high) = (|old, new| slot.bucket.replace::<8>(8 * slot.word, old, new), (new >> 64) as u64);
        if self.slot_words == 1 || self.count_in(slot) > 0 && new != 0 {
            return replace_low(slot.value as u64, new as u64);
        }
        replace_low(slot.value as u64, BUSY) && {
            slot.bucket.set_word(slot.word + 1, high);
            replace_low(BUSY, new as u64)
        }
    }

    /// Takes up to `count` from a slot, and frees it if nothing is left. Returns false if the slot has changed.
    pub fn lower(&self, slot: &Slot<'_, Atomic>, count: u64) -> bool {
        self.replace(slot, if self.count_in(slot) > count { slot.value - u128::from(count) } else { 0 })
    }

    /// Adds up to `count` to an identity, and returns how much that was. It is less only if the slot's count is at
    /// its highest, or there is no room and no memory. `announce` runs before the identity enters a slot.
    #[inline(never)]
    pub fn add(mut self, line: u64, fingerprint: u64, count: u64, announce: &dyn Fn()) -> u64 {
        let identity = self.identity(line, fingerprint);
        loop {
            self.chunks = self.chunks.now();
            let Some(slot) = self.look(line, fingerprint).0.or_else(|| self.free_slot(identity)) else {
                if self.grow() { continue } else { return 0 }
            };
            announce();
            let added = count.min(self.highest_count() - self.count_in(&slot));
            if self.replace(&slot, identity | u128::from(self.count_in(&slot) + added)) {
                return added;
            }
        }
    }

    /// A slot in the emptier bucket of the first table that has one.
    fn free_slot(&self, identity: u128) -> Option<Slot<'_, Atomic>> {
        let free = |bucket| self.slots_in(bucket).filter(|slot| slot.value as u64 == 0);
        self.buckets(identity)
            .find_map(|[one, other]| free(if free(one).count() >= free(other).count() { one } else { other }).next())
    }

    /// Returns false if the filter is not on the heap, or there is no memory.
    #[cold]
    fn grow(&self) -> bool {
        let len = self.chunks.bytes().saturating_add(self.first_bytes);
        self.chunks.can_grow() && Heap::zeroed(len, true).map(|annex| self.chunks.push(annex)).is_ok()
    }

    /// Goes slot by slot, since a busy slot must stay with its writer.
    pub fn clear(self) {
        self.all_slots().for_each(|slot| _ = self.replace(&slot, 0));
    }
}
