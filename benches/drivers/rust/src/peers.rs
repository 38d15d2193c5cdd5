//! The peers from crates.io, each with foldhash where it lets the user choose.

use std::hash::{BuildHasher, Hasher};

use bloom_peer::ASMS;
use fastbloom_rs::{Deletable, Membership};
use foldhash::fast::FixedState;

use crate::{AnyKey, Contender, Handle};

pub fn new(variant: &str, entries: usize, error: f64) -> Option<Handle> {
    Some(match variant {
        "fastbloom" => Box::new(
            fastbloom::BloomFilter::with_false_pos(error).hasher(FixedState::default()).expected_items(entries),
        ),
        "sbbf" => {
            // It takes bits a key and no error. Its layout is ours with one round, so our plan fits.
            let plan = bloom::Params::new(bloom::Kind::Blocked).entries(1 << 40).error(error).hashes(8).plan().ok()?;
            Box::new(sbbf_rs_safe::Filter::new(plan.bits().div_ceil(plan.entries()) as usize, entries))
        }
        "fastbloom-rs" => {
            let mut builder = fastbloom_rs::FilterBuilder::new(entries as u64, error);
            builder.enable_repeat_insert(true);
            Box::new(builder.build_counting_bloom_filter())
        }
        "bloom" => {
            let counters = bloom_peer::needed_bits(error as f32, entries as u32);
            let hashes = bloom_peer::optimal_num_hashes(counters, entries as u32);
            let filter = bloom_peer::CountingBloomFilter::with_size_and_hashers(
                counters,
                4,
                hashes,
                FixedState::with_seed(1),
                FixedState::with_seed(2),
            );
            Box::new((filter, counters))
        }
        "qfilter" => Box::new(qfilter::Filter::new_with_hasher(entries as u64, error, FixedState::default()).ok()?),
        // Its fingerprints have 8 bits, so its error is about 2% whatever is asked for.
        "cuckoo" => Box::new(cuckoofilter::CuckooFilter::<Fold>::with_capacity(entries)),
        "atomic cuckoo" => {
            let builder = atomic_cuckoo_filter::CuckooFilterBuilder::<Fold>::default();
            Box::new(builder.capacity(entries).fingerprint_size(16).build().ok()?)
        }
        "growable" => Box::new(growable_bloom_filter::GrowableBloom::new(error, entries)),
        _ => return None,
    })
}

/// foldhash, for the peers that make their hasher by `Default`.
struct Fold(<FixedState as BuildHasher>::Hasher);

impl Default for Fold {
    fn default() -> Self {
        Self(FixedState::default().build_hasher())
    }
}

impl Hasher for Fold {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn write_u32(&mut self, number: u32) {
        self.0.write_u32(number);
    }

    fn write_u64(&mut self, number: u64) {
        self.0.write_u64(number);
    }

    fn finish(&self) -> u64 {
        self.0.finish()
    }
}

/// Writes `impl Contender` from one expression for each method.
macro_rules! contender {
    ($type:ty, |$filter:ident, $key:ident| bytes: $bytes:expr, reset: $reset:expr, add: $add:expr, check: $check:expr $(, remove: $remove:expr)?) => {
        impl Contender for $type {
            fn bytes(&self) -> usize {
                let $filter = self;
                $bytes
            }

            fn reset(&mut self) {
                let $filter = self;
                $reset
            }

            #[inline(always)]
            fn add(&mut self, $key: &impl AnyKey) -> bool {
                let $filter = self;
                let _ = $add;
                false
            }

            #[inline(always)]
            fn check(&self, $key: &impl AnyKey) -> bool {
                let $filter = self;
                $check
            }

            $(#[inline(always)]
            fn remove(&mut self, $key: &impl AnyKey) -> bool {
                let $filter = self;
                $remove;
                true
            })?
        }
    };
}

contender!(fastbloom::BloomFilter<FixedState>, |filter, key|
    bytes: filter.num_bits() / 8,
    reset: filter.clear(),
    add: filter.insert(&key.hashable()),
    check: filter.contains(&key.hashable()));

contender!(sbbf_rs_safe::Filter, |filter, key|
    bytes: filter.as_bytes().len(),
    reset: filter.reset(),
    add: filter.insert_hash(FixedState::default().hash_one(key.hashable())),
    check: filter.contains_hash(FixedState::default().hash_one(key.hashable())));

contender!(fastbloom_rs::CountingBloomFilter, |filter, key|
    bytes: filter.get_u8_array().len(),
    reset: filter.clear(),
    add: Membership::add(filter, key.bytes()),
    check: filter.contains(key.bytes()),
    remove: Deletable::remove(filter, key.bytes()));

contender!((bloom_peer::CountingBloomFilter<FixedState, FixedState>, usize), |filter, key|
    bytes: filter.1 / 2,
    reset: filter.0.clear(),
    add: filter.0.insert(&key.hashable()),
    check: filter.0.contains(&key.hashable()),
    remove: filter.0.remove(&key.hashable()));

contender!(qfilter::Filter<Box<[u8]>, FixedState>, |filter, key|
    bytes: filter.memory_usage(),
    reset: filter.clear(),
    add: filter.insert_duplicated(key.hashable()),
    check: filter.contains(key.hashable()),
    remove: filter.remove(key.hashable()));

contender!(cuckoofilter::CuckooFilter<Fold>, |filter, key|
    bytes: filter.memory_usage(),
    reset: *filter = Self::with_capacity(filter.memory_usage() / 2),
    add: filter.add(&key.hashable()),
    check: filter.contains(&key.hashable()),
    remove: filter.delete(&key.hashable()));

contender!(atomic_cuckoo_filter::CuckooFilter<Fold>, |filter, key|
    bytes: 2 * filter.capacity(),
    reset: filter.clear(),
    add: filter.insert(&key.hashable()),
    check: filter.contains(&key.hashable()),
    remove: Self::remove(filter, &key.hashable()));

contender!(growable_bloom_filter::GrowableBloom, |filter, key|
    bytes: filter.capacity(),
    reset: filter.clear(),
    add: filter.insert(key.hashable()),
    check: filter.contains(key.hashable()));
