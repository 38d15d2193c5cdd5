//! Threads lose no key. The filters are tiny, so that writers meet in the same bytes all the time.

mod common;

use std::sync::Barrier;
use std::thread;

use bloom::Filter;
use common::{KINDS, empty, holding, same_keys};

const KEYS: u64 = 1000;

/// Two threads each write half of the keys in their own way, into many fresh filters.
fn assert_nothing_lost(first: fn(&Filter<'_>, std::ops::Range<u64>), second: fn(&Filter<'_>, std::ops::Range<u64>)) {
    for kind in KINDS {
        let filters: Vec<_> = (0..200).map(|_| empty(kind, KEYS, 0.01)).collect();
        let barrier = Barrier::new(2);
        thread::scope(|scope| {
            for (write, keys) in [(first, 0..KEYS / 2), (second, KEYS / 2..KEYS)] {
                let (filters, barrier) = (&filters, &barrier);
                scope.spawn(move || {
                    for filter in filters {
                        barrier.wait();
                        write(filter, keys.clone());
                    }
                });
            }
        });
        let expected = holding(kind, KEYS, 0.01, 0..KEYS);
        assert!(filters.iter().all(|filter| same_keys(filter, &expected, 0..KEYS)), "{kind:?}");
    }
}

fn by_add(filter: &Filter<'_>, keys: std::ops::Range<u64>) {
    keys.for_each(|key| _ = filter.add(key.to_le_bytes()));
}

fn by_batch(filter: &Filter<'_>, keys: std::ops::Range<u64>) {
    let bytes: Vec<_> = keys.flat_map(u64::to_le_bytes).collect();
    bytes.chunks(8 * 50).for_each(|batch| _ = filter.add_many(batch, 8, None).unwrap());
}

fn by_merge(filter: &Filter<'_>, keys: std::ops::Range<u64>) {
    keys.step_by(20)
        .for_each(|first| filter.merge(&holding(filter.plan().kind(), KEYS, 0.01, first..first + 20)).unwrap());
}

#[test]
fn adds_beside_adds() {
    assert_nothing_lost(by_add, by_add);
}

#[test]
fn batches_beside_adds() {
    assert_nothing_lost(by_batch, by_add);
}

#[test]
fn merges_beside_batches() {
    assert_nothing_lost(by_merge, by_batch);
}

#[test]
fn merges_beside_adds() {
    assert_nothing_lost(by_merge, by_add);
}

/// Two filters on one file stand for two processes, each of which has the only reference to its own.
#[test]
#[allow(unsafe_code)]
fn exclusive_adds_to_a_live_file_lose_no_key() {
    let (folder, plan) =
        (tempfile::tempdir().unwrap(), bloom::Params::default().entries(4000).error(0.01).plan().unwrap());
    // SAFETY: only this library touches the file.
    let mut filters =
        [(); 2].map(|()| unsafe { bloom::Filter::open(folder.path().join("live"), Some(&plan)) }.unwrap());
    for _ in 0..500 {
        let arrived = std::sync::atomic::AtomicU64::new(0);
        std::thread::scope(|scope| {
            for filter in &mut filters {
                scope.spawn(|| {
                    let first = 2000 * arrived.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
                    while arrived.load(std::sync::atomic::Ordering::SeqCst) < 2 {
                        std::thread::yield_now();
                    }
                    (first..first + 2000).for_each(|key| _ = filter.add_mut(key));
                });
            }
        });
        assert!(filters[0].check_all(0..4000_u64).all(|present| present));
        filters[0].reset();
    }
}
