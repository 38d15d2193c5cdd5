//! A counting filter never loses a key that an exact multiset still has.

mod common;

use std::collections::BTreeMap;
use std::thread;

use bloom::{Error, Filter, Kind};
use common::{array, empty, holding, holds_all, stored};

type Multiset = BTreeMap<u64, u32>;

fn add(filter: &Filter<'_>, exact: &mut Multiset, key: u64) {
    filter.add(key.to_le_bytes());
    *exact.entry(key).or_default() += 1;
}

/// Few distinct keys, so that counters saturate.
fn random_step(filter: &Filter<'_>, exact: &mut Multiset, keys: std::ops::Range<u64>, random: &mut fastrand::Rng) {
    let key = random.u64(keys);
    match exact.get_mut(&key) {
        Some(count @ 1..) if random.u8(..8) < 5 => {
            assert_eq!(filter.remove(key.to_le_bytes()), Ok(true), "lost {key}");
            *count -= 1;
        }
        _ => (0..if random.u16(..400) == 0 { 20 } else { 1 }).for_each(|_| add(filter, exact, key)),
    }
}

fn assert_holds(filter: &Filter<'_>, exact: &Multiset) {
    assert!(holds_all(filter, exact.iter().filter(|(_, count)| **count > 0).map(|(key, _)| *key)));
}

#[test]
fn adds_removes_merges_and_reloads_lose_nothing() {
    let mut saw_a_full_counter = false;
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (entries, error) = (random.u64(1..300), [0.1, 1e-2, 1e-5, 1e-18][random.usize(..4)]);
        let (mut filter, mut exact) = (empty(Kind::Counting, entries, error), Multiset::new());
        for _ in 0..60 {
            (0..50).for_each(|_| random_step(&filter, &mut exact, 0..entries, &mut random));
            match random.u8(..8) {
                0 => filter = Filter::deserialize(&stored(&filter)).unwrap(),
                1 => {
                    let other = empty(Kind::Counting, entries, error);
                    (0..10).for_each(|_| add(&other, &mut exact, random.u64(..entries)));
                    filter.merge(&other).unwrap();
                }
                _ => {}
            }
            assert_holds(&filter, &exact);
        }
        saw_a_full_counter |= array(&filter).iter().any(|byte| byte & 15 == 15);
    }
    assert!(saw_a_full_counter);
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
fn a_full_counter_sticks() {
    let filter = empty(Kind::Counting, 1000, 0.01);
    (0..15).for_each(|_| _ = filter.add("key"));
    let full = array(&filter);
    filter.add("key");
    (0..40).for_each(|_| assert_eq!(filter.remove("key"), Ok(true)));
    assert_eq!(array(&filter), full);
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
