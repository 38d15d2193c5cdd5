//! Merge, intersection, copies, reset and statistics.

mod common;

use bloom::{Error, Filter, Kind, Params};
use common::{KINDS, array, empty, holding, holds_all, most_hits, same_keys};

#[test]
fn a_merge_equals_adding_both_sets() {
    // The classic ones end inside a vector.
    for (kind, entries) in KINDS.into_iter().flat_map(|kind| [1000, 1003, 1_000_000].map(|entries| (kind, entries))) {
        let [shared, mut exclusive] = [(); 2].map(|()| holding(kind, entries, 0.01, 0..entries / 2));
        let other = holding(kind, entries, 0.01, entries / 2..entries);
        shared.merge(&other).unwrap();
        exclusive.merge_mut(&other).unwrap();
        let expected = holding(kind, entries, 0.01, 0..entries);
        assert!([&shared, &exclusive].iter().all(|merged| same_keys(merged, &expected, 0..entries)), "{shared:?}");
    }
}

#[test]
fn an_intersection_keeps_the_common_keys_and_drops_most_others() {
    for kind in KINDS {
        let [shared, mut exclusive] = [(); 2].map(|()| holding(kind, 5000, 0.01, 0..3000));
        let other = holding(kind, 5000, 0.01, 2000..5000);
        shared.intersect(&other).unwrap();
        exclusive.intersect_mut(&other).unwrap();
        assert_eq!(array(&shared), array(&exclusive));
        assert!(holds_all(&shared, 2000..3000));
        assert!((0..2000_u64).filter(|key| shared.check(key.to_le_bytes())).count() < 20);
    }
}

#[test]
fn different_kinds_sizes_and_seeds_do_not_combine() {
    let seeded =
        |seed| Filter::new(&Params::new(Kind::Blocked).entries(1000).error(0.01).seed(seed).plan().unwrap()).unwrap();
    let mut filters = vec![
        seeded(1),
        seeded(2),
        empty(Kind::Blocked, 1100, 0.01),
        empty(Kind::Classic, 1001, 0.01),
        empty(Kind::Blocked, 1000, 0.02),
    ];
    filters.extend(KINDS.map(|kind| empty(kind, 1000, 0.01)));
    for (ours, theirs) in filters.iter().flat_map(|ours| filters.iter().map(move |theirs| (ours, theirs))) {
        let expected = if std::ptr::eq(ours, theirs) { Ok(()) } else { Err(Error::Mismatch) };
        assert_eq!((ours.merge(theirs), ours.intersect(theirs)), (expected, expected));
    }
    filters.iter().for_each(|filter| _ = filter.add("key"));
    assert_ne!(array(&filters[0]), array(&filters[1]));
}

#[test]
fn filters_of_one_layout_and_seed_combine_whatever_was_asked_for() {
    for kind in [Kind::Blocked, Kind::Counting] {
        let filter = empty(kind, 1000, 0.01);
        for (entries, error) in [(1001, 0.01), (1000, 0.01_f64.next_up())] {
            let other = holding(kind, entries, error, 0..100);
            assert_eq!((filter.merge(&other), filter.intersect(&other)), (Ok(()), Ok(())));
            assert!(holds_all(&filter, 0..100));
        }
    }
}

#[test]
fn a_copy_outlives_a_reset() {
    for kind in KINDS {
        let filter = holding(kind, 1000, 0.01, 0..1000);
        let copy = filter.try_clone().unwrap();
        filter.reset();
        assert!(array(&filter).iter().all(|&byte| byte == 0) && holds_all(&copy, 0..1000));
    }
}

#[test]
fn stats_estimate_the_keys_and_the_real_rate() {
    for (kind, error) in KINDS.into_iter().flat_map(|kind| [0.1, 1e-2, 1e-4].map(|error| (kind, error))) {
        let filter = holding(kind, 100_000, error, 0..100_000);
        let stats = filter.stats();
        assert!((stats.keys / 1e5 - 1.0).abs() < 0.02 && !stats.overfull && !stats.saturated, "{filter:?}: {stats:?}");
        let (hits, due) = (
            (1 << 40..(1 << 40) + 1_000_000_u64).filter(|key| filter.check(key.to_le_bytes())).count() as f64,
            stats.error * 1e6,
        );
        assert!(hits <= most_hits(due) && due <= most_hits(hits), "{filter:?}: {hits} for {due}");
    }
}

#[test]
fn stats_include_the_floor_of_a_classic_filter() {
    let error = holding(Kind::Classic, 1000, 1e-6, 0..1000).stats().error;
    assert!((3e-5..5e-5).contains(&error), "{error}");
}

#[test]
fn stats_tell_empty_from_one_key_from_full() {
    for kind in KINDS {
        let mut filter = empty(kind, 1000, 0.01);
        let stats = filter.stats();
        assert_eq!((stats.fill, stats.keys, stats.error), (0.0, 0.0, 0.0));

        (0..1_000_000).for_each(|_| _ = filter.add_mut("key"));
        assert!((filter.stats().keys - 1.0).abs() < 0.01);

        let overfull = holding(kind, 1000, 0.01, 0..1150).stats();
        assert!(overfull.overfull && !overfull.saturated);
        // On the heap a counting filter would grow.
        let mut memory = vec![0; filter.plan().memory_needed()];
        let full = bloom::Filter::new_in(filter.plan(), &mut memory).unwrap();
        full.add_all(0..100_000_u64);
        let full = full.stats();
        assert!(full.saturated && full.overfull && full.fill == 1.0 && full.error == 1.0 && full.keys.is_finite());
    }
}

#[test]
#[ignore = "takes minutes and 2.4 GB"]
fn stats_show_the_loss_of_a_classic_filter_past_2_to_the_32_bits() {
    let mut filter = empty(Kind::Classic, 2_000_000_000, 0.01);
    // Both words of a key vary. With one, no two keys share a first hash, which the estimate assumes they may.
    let key = |number: u64| number.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes();
    let batch = |first: u64| (first..first + 1_000_000).flat_map(key).collect::<Vec<_>>();
    (0..2000).for_each(|million| _ = filter.add_many_mut(&batch(million * 1_000_000), 8, None));
    let (stats, measured) = (filter.stats(), filter.check_many(&batch(1 << 40), 8, None).unwrap() as f64 / 1e6);
    println!("{stats:?}, measured rate {measured}");
    assert!(measured > 0.025 && (stats.error / measured - 1.0).abs() < 0.05 && (stats.keys / 2e9 - 1.0).abs() < 0.02);
}
