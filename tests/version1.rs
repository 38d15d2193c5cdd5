//! Files of version 1 work for good.

mod common;

use bloom::{Error, Filter, Kind};
use common::{array, assert_pinned, holds_all, in_project, key_of_len, stored};

const NAMES: [&str; 4] = ["blocked", "blocked-seeded", "blocked-wide", "counting"];

fn load(name: &str) -> Filter<'static> {
    Filter::load(in_project(&format!("tests/data/{name}.bloom"))).unwrap()
}

#[test]
fn the_pinned_files_open_answer_the_same_and_are_written_the_same() {
    NAMES.into_iter().for_each(|name| assert_pinned(name, load(name).plan()));
}

#[test]
fn they_take_batches_and_combine_with_each_other() {
    for name in NAMES {
        let whole = load(name);
        let [front, back] = [0..70, 70..150].map(|lens| {
            let part = Filter::new(whole.plan()).unwrap();
            part.add_keys(&lens.map(key_of_len).collect::<Vec<_>>(), None).unwrap();
            part
        });
        front.merge(&back).unwrap();
        assert!(stored(&front) == stored(&whole) && front.stats() == whole.stats(), "{name}");
        assert!((100.0..220.0).contains(&whole.stats().keys));
        front.intersect(&back).unwrap();
        assert_eq!(stored(&front), stored(&back));
    }
}

#[test]
fn they_do_not_combine_with_version_2() {
    assert_eq!(load("blocked").merge(&load("v2-blocked")), Err(Error::Mismatch));
}

#[test]
fn counters_count_down_and_stick_at_15() {
    let filter = Filter::new(load("counting").plan()).unwrap();
    (0..20_u64).for_each(|key| _ = filter.add(key.to_le_bytes()));
    assert!(filter.plan().kind() == Kind::Counting && holds_all(&filter, 0..20));
    assert!((0..20_u64).all(|key| filter.remove(key.to_le_bytes()) == Ok(true)) && filter.stats().fill == 0.0);
    assert_eq!(filter.remove("key"), Ok(false));

    (0..15).for_each(|_| _ = filter.add("key"));
    let full = array(&filter);
    filter.add("key");
    (0..40).for_each(|_| assert_eq!(filter.remove("key"), Ok(true)));
    assert_eq!(array(&filter), full);
}
