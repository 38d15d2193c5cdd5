//! A counting filter never loses a key that an exact multiset still has.

mod common;

use std::collections::BTreeMap;
use std::thread;

use bloom::{Error, Filter, Kind, Params, View};
use common::{array, empty, holding, holds_all, most_hits, stored};

type Multiset = BTreeMap<u64, u32>;

fn add(filter: &Filter<'_>, exact: &mut Multiset, key: u64) {
    filter.add(key.to_le_bytes());
    *exact.entry(key).or_default() += 1;
}

/// Few distinct keys, so that cells fill up.
fn random_step(filter: &Filter<'_>, exact: &mut Multiset, keys: std::ops::Range<u64>, random: &mut fastrand::Rng) {
    let key = random.u64(keys);
    match exact.get_mut(&key) {
        Some(count @ 1..) if random.u8(..8) < 5 => {
            assert_eq!(filter.remove(key.to_le_bytes()), Ok(true), "lost {key}");
            *count -= 1;
        }
        _ => (0..if random.u16(..200) == 0 { 40 } else { 1 }).for_each(|_| add(filter, exact, key)),
    }
}

fn is_empty(filter: &Filter<'_>) -> bool {
    (filter.stats().fill, filter.stats().keys, filter.stats().error) == (0.0, 0.0, 0.0)
}

fn assert_holds(filter: &Filter<'_>, exact: &Multiset) {
    assert!(holds_all(filter, exact.iter().filter(|(_, count)| **count > 0).map(|(key, _)| *key)));
    assert!(exact.iter().all(|(key, &count)| filter.count(key).unwrap() >= count.into()));
}

#[test]
fn adds_removes_merges_and_reloads_lose_nothing() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (entries, error) = (random.u64(1..300), [0.1, 1e-2, 1e-5, 1e-10, 1e-25][random.usize(..5)]);
        let (mut filter, mut exact) = (empty(Kind::Counting, entries, error), Multiset::new());
        for _ in 0..60 {
            (0..50).for_each(|_| random_step(&filter, &mut exact, 0..entries * (1 + seed % 4), &mut random));
            match random.u8(..8) {
                0 => filter = Filter::deserialize(&stored(&filter)).unwrap(),
                1 => {
                    let other = empty(Kind::Counting, entries, error);
                    (0..10).for_each(|_| add(&other, &mut exact, random.u64(..entries)));
                    filter.merge(&other).unwrap();
                }
                3 => {
                    let (bytes, copy) = (stored(&filter), filter.clone());
                    copy.intersect(&View::from_bytes(&bytes).unwrap()).unwrap();
                    filter = copy;
                }
                2 if random.u8(..8) == 0 => {
                    filter.merge(&filter).unwrap();
                    exact.values_mut().for_each(|count| *count *= 2);
                }
                _ => {}
            }
            assert_holds(&filter, &exact);
        }
        for (key, count) in exact {
            (0..count).for_each(|_| assert_eq!(filter.remove(key.to_le_bytes()), Ok(true)));
        }
        assert!(is_empty(&filter), "{filter:?}");
    }
}

#[test]
fn threads_that_add_remove_and_merge_lose_nothing() {
    let filter = &empty(Kind::Counting, 300, 0.01);
    thread::scope(|scope| {
        for share in 0..4 {
            scope.spawn(move || {
                let (mut random, mut exact, keys) =
                    (fastrand::Rng::with_seed(share), Multiset::new(), share * 40..share * 40 + 40);
                for _ in 0..300 {
                    (0..100).for_each(|_| random_step(filter, &mut exact, keys.clone(), &mut random));
                    let other = empty(Kind::Counting, 300, 0.01);
                    add(&other, &mut exact, random.u64(keys.clone()));
                    filter.merge(&other).unwrap();
                    assert_holds(&Filter::deserialize(&stored(filter)).unwrap(), &exact);
                }
            });
        }
    });
}

#[test]
fn threads_keep_exact_counts() {
    let filter = &empty(Kind::Counting, 40, 0.01);
    thread::scope(|scope| {
        for key in 0..4_u64 {
            scope.spawn(move || {
                for _ in 0..200_000 {
                    filter.add(key.to_le_bytes());
                    assert_eq!(filter.remove(key.to_le_bytes()), Ok(true));
                }
            });
        }
    });
    assert_eq!(filter.stats().fill, 0.0);
}

#[test]
fn each_add_takes_one_removal() {
    let mut filter = empty(Kind::Counting, 1000, 1e-6);
    assert_eq!([filter.add("key"), filter.add("key")], [false, true]);
    assert_eq!([(); 3].map(|()| filter.remove_mut("key")), [Ok(true), Ok(true), Ok(false)]);
    assert_eq!(filter.stats().fill, 0.0);
}

#[test]
fn counts_stay_exact_far_past_the_cells() {
    for error in [1e-2, 1e-6, 1e-12, 1e-25] {
        // One key 15 and 10,000 times, and a thirtyfold overfill.
        for (keys, adds) in [(1, 15), (1, 10_000), (30_000, 1)] {
            let filter = holding(Kind::Counting, 1000, error, 1 << 40..(1 << 40) + 500);
            let all = || (0..keys * adds).map(|index: u64| (index % keys).to_le_bytes());
            all().for_each(|key| _ = filter.add(key));
            assert!(holds_all(&filter, 0..keys) && all().all(|key| filter.remove(key) == Ok(true)));
            assert!((1 << 40..(1 << 40) + 500_u64).all(|key| filter.remove(key.to_le_bytes()) == Ok(true)));
            assert!(is_empty(&filter) && filter.remove(0_u64.to_le_bytes()) == Ok(false), "{filter:?}");
        }
    }
}

fn assert_rate_holds(filter: &Filter<'_>) {
    let (error, queries) = (filter.plan().error(), 20_000_u64);
    let hits = (1 << 60..(1 << 60) + queries).filter(|key| filter.check(key.to_le_bytes())).count();
    assert!(
        hits as f64 <= most_hits(error * queries as f64) && filter.stats().error <= error,
        "{filter:?}: {:?}",
        filter.stats()
    );
}

fn turn_over(entries: u64, error: f64, turnovers: u64, adds_of: fn(u64) -> u64) {
    let mut filter = empty(Kind::Counting, entries, error);
    for key in 0..entries * turnovers {
        if let Some(old) = key.checked_sub(entries) {
            (0..adds_of(old)).for_each(|_| assert_eq!(filter.remove_mut(old.to_le_bytes()), Ok(true)));
        }
        (0..adds_of(key)).for_each(|_| _ = filter.add_mut(key.to_le_bytes()));
        if (key + 1) % (entries * turnovers / 5) == 0 {
            assert_rate_holds(&filter);
        }
    }
}

const PATTERNS: [fn(u64) -> u64; 3] = [|_| 1, |_| 8, |key| if key % 100 == 0 { 20 } else { 1 }];

#[test]
fn the_rate_holds_through_turnovers() {
    turn_over(20_000, 0.01, 100, |_| 4);
    for (entries, error) in
        [50, 1000, 10_000].into_iter().flat_map(|entries| [0.01, 1e-6, 1e-12].map(|error| (entries, error)))
    {
        PATTERNS.into_iter().for_each(|adds_of| turn_over(entries, error, 10, adds_of));
    }
}

#[test]
#[ignore = "takes minutes"]
fn the_rate_holds_through_turnovers_of_large_filters() {
    for entries in [300, 3000, 30_000, 300_000, 5_000_000] {
        for error in [0.2, 0.02, 0.01, 5e-3, 1e-3, 1e-6, 1e-8, 1e-15, 1e-20] {
            PATTERNS
                .into_iter()
                .for_each(|adds_of| turn_over(entries, error, (3_000_000 / entries).max(1) * 5, adds_of));
        }
    }
}

#[test]
fn shards_merge_into_a_filter_that_keeps_the_rate() {
    for (shards, error) in [1, 2, 8, 50].into_iter().flat_map(|shards| [0.01, 1e-6, 1e-12].map(|error| (shards, error)))
    {
        let (filter, each) = (empty(Kind::Counting, 200_000, error), 200_000 / shards);
        (0..shards).for_each(|shard| {
            filter.merge(&holding(Kind::Counting, 200_000, error, shard * each..(shard + 1) * each)).unwrap()
        });
        assert_rate_holds(&filter);
        assert!((0..200_000_u64).all(|key| filter.remove(key.to_le_bytes()) == Ok(true)) && is_empty(&filter));
    }
}

/// In the caller's memory the merge runs out of room in nearly every line, and the intersection must undo that.
#[test]
fn a_list_is_reloaded_while_it_serves() {
    for (error, can_grow) in [0.01, 1e-6, 1e-25].into_iter().flat_map(|error| [(error, true), (error, false)]) {
        let on_heap = empty(Kind::Counting, 5000, error);
        let mut memory = vec![0; on_heap.plan().memory_needed()];
        let filter = &if can_grow { on_heap } else { Filter::new_in(on_heap.plan(), &mut memory).unwrap() };
        filter.add_all(0..5000_u64);
        // The first 500 keys are on every list.
        let list = |round: u64| {
            let list = holding(Kind::Counting, 5000, error, round * 5000..round * 5000 + 4500);
            (0..500_u64).for_each(|key| _ = list.add(key.to_le_bytes()));
            list
        };
        thread::scope(|scope| {
            let reloads = scope.spawn(move || {
                for round in 1..=10 {
                    filter.merge(&list(round)).and_then(|()| filter.intersect(&list(round))).unwrap();
                    assert!(holds_all(filter, round * 5000..round * 5000 + 4500));
                }
            });
            while !reloads.is_finished() {
                assert!(holds_all(filter, 0..500) && holds_all(&filter.try_clone().unwrap(), 0..500));
            }
        });
        assert_rate_holds(filter);
        assert!(
            (0..500).chain(50_000..54_500_u64).all(|key| filter.remove(key.to_le_bytes()) == Ok(true))
                && is_empty(filter)
        );
    }
}

#[test]
fn an_intersection_keeps_the_lower_count() {
    let [ours, theirs] = [(); 2].map(|()| empty(Kind::Counting, 1000, 0.01));
    for (key, our_adds, their_adds) in [("a", 20, 3), ("b", 2, 30), ("c", 5, 0)] {
        (0..our_adds).for_each(|_| _ = ours.add(key));
        (0..their_adds).for_each(|_| _ = theirs.add(key));
    }
    ours.intersect(&theirs).unwrap();
    assert_eq!(["a", "b", "c"].map(|key| (0..99).take_while(|_| ours.remove(key) == Ok(true)).count()), [3, 2, 0]);
}

/// Version 1 took at least 4.7 times the bits of libbloom's formula.
#[test]
fn memory_is_21_bits_a_key_at_1_percent_and_never_above_version_1() {
    let bits = |entries: u64, error| {
        Params::new(Kind::Counting).entries(entries).error(error).plan().unwrap().bytes() as f64 * 8.0 / entries as f64
    };
    for entries in (10_000..40_000).step_by(97).chain([218_793, 10_000_000, 1 << (usize::BITS / 2)]) {
        assert!(bits(entries, 0.01) <= 21.0 && bits(entries, 1e-6) <= 55.0, "{entries}");
    }
    for entries in [10_000, 12_345, 1_000_000, 1 << (usize::BITS / 2)] {
        for error in (0..240).map(|step| 0.02 * 10_f64.powf(f64::from(-step) / 10.0)) {
            assert!(
                bits(entries, error) <= 4.7 * -error.ln() / 0.4805,
                "{entries} at {error}: {}",
                bits(entries, error)
            );
        }
    }
}

#[test]
fn removing_an_absent_key_changes_nothing() {
    let filter = holding(Kind::Counting, 1000, 1e-6, 0..1000);
    let before = array(&filter);
    assert!((1000..20_000_u64).all(|key| filter.remove(key.to_le_bytes()) == Ok(false)));
    assert_eq!(array(&filter), before);
}

#[test]
fn other_kinds_refuse_to_remove() {
    for kind in [Kind::Classic, Kind::Blocked] {
        assert_eq!(empty(kind, 1000, 0.01).remove("key"), Err(Error::WrongKind));
    }
}

#[test]
fn merge_and_intersection_keep_what_a_marked_overflow_answers() {
    let filter = empty(Kind::Counting, 1000, 0.01);
    let mut file = stored(&filter);
    let right_lines = file.len() - filter.plan().bits() as usize / 16;
    file[right_lines..].chunks_mut(64).for_each(|line| line[63] = 0x80);
    let checksum = common::page::crc(&[&file[..120], &file[128..]].concat()) as u32;
    file[120..124].copy_from_slice(&checksum.to_le_bytes());
    let marked = Filter::deserialize(&file).unwrap();
    assert!(holds_all(&marked, 0..100));

    let (common, merged) = (holding(Kind::Counting, 1000, 0.01, 0..100), empty(Kind::Counting, 1000, 0.01));
    common.intersect(&marked).unwrap();
    merged.merge(&marked).unwrap();
    assert!(holds_all(&common, 0..100) && holds_all(&merged, 0..100));
}
