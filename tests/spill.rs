//! A counting filter keeps its rate under skewed counts and past its capacity.

mod common;

use std::fs;

use bloom::{Error, Filter, Kind, Params, Plan, View};
use common::{empty, holding, holds_all, in_project, key_of_len, most_hits, stored};

const ENTRIES: u64 = 20_000;
const ERRORS: [f64; 4] = [0.01, 1e-6, 1e-12, 1e-28];

fn plan(entries: u64, error: f64) -> Plan {
    Params::new(Kind::Counting).entries(entries).error(error).plan().unwrap()
}

#[track_caller]
fn assert_rate_is_at_most(filter: &Filter<'_>, rate: f64) {
    let hits = filter.check_all(1 << 60..(1 << 60) + 20_000_u64).filter(|&hit| hit).count();
    assert!(
        hits as f64 <= most_hits(rate * 2e4) && filter.stats().error <= rate,
        "{filter:?}: {hits}, {:?}",
        filter.stats()
    );
}

fn add_times(filter: &Filter<'_>, key: u64, times: u64) {
    filter.add_all((0..times).map(|_| key));
}

#[test]
fn the_rate_holds_at_capacity_whatever_the_counts() {
    let zipf = |key: u64| (ENTRIES / (key + 1)).max(1);
    let patterns: [&dyn Fn(u64) -> u64; 4] =
        [&|_| 9, &|key| if key < 4000 { 100 } else { 1 }, &zipf, &|key| if key == 0 { 1_000_000 } else { 1 }];
    for (error, adds_of) in [0.01, 1e-6].into_iter().flat_map(|error| patterns.map(|pattern| (error, pattern))) {
        let filter = empty(Kind::Counting, ENTRIES, error);
        (0..ENTRIES).for_each(|key| add_times(&filter, key, adds_of(key)));
        assert_rate_is_at_most(&filter, error);
        assert!(!filter.stats().overfull && (0..ENTRIES).all(|key| filter.count(key).unwrap() >= adds_of(key)));
        let too_high = (0..ENTRIES).filter(|&key| filter.count(key).unwrap() > adds_of(key)).count();
        assert!(too_high as f64 <= most_hits(error * ENTRIES as f64));
    }
}

#[test]
fn one_heavy_key_leaves_its_line_alone() {
    let filter = empty(Kind::Counting, ENTRIES, 1e-6);
    add_times(&filter, 7, 1000);
    assert_rate_is_at_most(&filter, 1e-9);
    assert_eq!((filter.count(7_u64), filter.count(8_u64)), (Ok(1000), Ok(0)));
}

#[test]
fn past_the_capacity_the_rate_follows_the_load_up_and_down() {
    for error in ERRORS {
        let (filter, mut added) = (empty(Kind::Counting, 4000, error), 0);
        let first_bytes = filter.stats().bytes;
        for load in [1.0, 1.25, 1.5, 3.0, 10.0] {
            filter.add_all(added..(4000.0 * load) as u64);
            added = (4000.0 * load) as u64;
            assert_rate_is_at_most(&filter, error * load);
            let stats = filter.stats();
            assert!(stats.overfull == (load > 1.0) && (stats.keys / added as f64 - 1.0).abs() < 0.05, "{stats:?}");
            // A key that spills takes 8 or 16 bytes in each table of cells, and the last spill table may be nearly empty.
            let most_bytes = 3.0 * f64::from(filter.plan().hashes().next_multiple_of(64) / 4) * 4000.0 * (load - 1.0);
            assert!((stats.bytes - first_bytes) as f64 <= most_bytes, "{error} at {load}: {stats:?}");
        }
        let leaving: Vec<_> = (2000..added).collect();
        assert_eq!(filter.remove_keys(&leaving, None), Ok(leaving.len()));
        assert_rate_is_at_most(&filter, error);
        assert!(holds_all(&filter, 0..2000) && !filter.stats().overfull);
    }
}

#[test]
fn a_filter_that_cannot_grow_keeps_the_rate_with_one_heavy_key_in_100() {
    for (entries, error) in
        [300, 1900, 10_000, 50_000].into_iter().flat_map(|entries| ERRORS.map(|error| (entries, error)))
    {
        let mut memory = vec![0; plan(entries, error).memory_needed()];
        let filter = Filter::new_in(&plan(entries, error), &mut memory).unwrap();
        let heavy = empty(Kind::Counting, entries, error);
        heavy.add_all((0..entries).step_by(100));
        (0..20).for_each(|_| heavy.merge(&heavy).unwrap());
        filter.add_all(0..entries);
        filter.merge(&heavy).unwrap();
        assert_rate_is_at_most(&filter, error);
        assert!(filter.count(100_u64).unwrap() > 1 << 20);
    }
}

#[test]
fn past_its_room_it_loses_no_key_and_says_so() {
    for error in ERRORS {
        let mut memory = vec![0; plan(1000, error).memory_needed()];
        let filter = Filter::new_in(&plan(1000, error), &mut memory).unwrap();
        (0..800).for_each(|key| add_times(&filter, key, 200));
        assert!(filter.stats().overfull && (0..800_u64).all(|key| filter.count(key).unwrap() >= 200));
        assert!((0..200 * 800_u64).all(|add| filter.remove(add % 800) == Ok(true)));
        assert_eq!((filter.stats().error, filter.stats().overfull), (0.0, false));
    }
}

#[test]
fn spilled_keys_survive_every_way_to_store_and_combine() {
    for error in ERRORS {
        let (filter, folder) = (holding(Kind::Counting, 500, error, 0..3000), tempfile::tempdir().unwrap());
        add_times(&filter, 1, 999);
        let (bytes, path, merged) = (stored(&filter), folder.path().join("file"), empty(Kind::Counting, 500, error));
        filter.save(&path).unwrap();
        merged.merge(&View::from_bytes(&bytes).unwrap()).unwrap();
        let common = holding(Kind::Counting, 500, error, 0..6000);
        add_times(&common, 1, 5000);
        common.intersect(&filter).unwrap();
        assert!((0..3000_u64).all(|key| common::page::check(&bytes, &key.to_le_bytes())));
        for copy in [Filter::load(&path).unwrap(), filter.clone(), merged, common] {
            assert!((0..3000_u64).all(|key| copy.count(key) == filter.count(key)));
            copy.add_all(3000..9000_u64);
            assert!((0..9000).chain([1; 999]).all(|key: u64| copy.remove(key) == Ok(true)));
            assert_eq!(copy.stats().keys, 0.0);
        }
    }
}

#[test]
fn a_reload_keeps_a_useful_rate_in_between() {
    for error in ERRORS {
        let (filter, list) =
            (holding(Kind::Counting, 5000, error, 0..5000), holding(Kind::Counting, 5000, error, 5000..10_000));
        filter.merge(&list).unwrap();
        assert_rate_is_at_most(&filter, 2.0 * error);
    }
}

#[test]
fn batches_of_removals_have_the_answers_of_a_loop() {
    let mut random = fastrand::Rng::with_seed(20);
    for (error, count) in ERRORS.into_iter().flat_map(|error| [0, 3, 64, 1000].map(|count| (error, count))) {
        let [looped, packed, listed] = [(); 3].map(|()| holding(Kind::Counting, 200, error, 0..400));
        let keys: Vec<_> = (0..count).map(|_| random.u64(..600).to_le_bytes()).collect();
        let wanted: Vec<_> = keys.iter().map(|key| looped.remove(key).unwrap()).collect();
        let (mut one, mut other) = (vec![false; count], vec![false; count]);
        let present = Ok(wanted.iter().filter(|&&answer| answer).count());
        assert_eq!(
            [packed.remove_many(keys.as_flattened(), 8, Some(&mut one)), listed.remove_keys(&keys, Some(&mut other))],
            [present; 2]
        );
        assert!(one == wanted && other == wanted && packed == looped && listed == looped);
    }
    let blocked = empty(Kind::Blocked, 10, 0.1);
    assert_eq!([blocked.remove_many(&[], 1, None).err(), blocked.count("key").err()], [Some(Error::WrongKind); 2]);
}

#[test]
#[allow(unsafe_code)]
fn files_of_version_2_merge_with_new_filters_and_live_on() {
    let plan = Params::new(Kind::Counting).entries(50).error(0.5).bits(5120).hashes(32).seed(42).plan().unwrap();
    let (folder, new) = (tempfile::tempdir().unwrap(), Filter::new(&plan).unwrap());
    let path = folder.path().join("live");
    fs::copy(in_project("tests/data/v2-counting-32-overflowed.bloom"), &path).unwrap();
    // SAFETY: nothing else writes to the file.
    let (loaded, live) = (Filter::load(&path).unwrap(), unsafe { Filter::open(&path, Some(&plan)) }.unwrap());
    new.merge(&loaded).unwrap();
    for filter in [new, loaded, live] {
        filter.merge(&filter.clone()).unwrap();
        add_times(&filter, 1, 100);
        assert!((0..300).all(|add| filter.remove(key_of_len((add % 150) as u8)) == Ok(true)));
        assert!((0..100).all(|_| filter.remove(1_u64) == Ok(true)) && filter.stats().error == 0.0);
    }
}

/// The copy is on the heap, so the intersection moves its anonymous adds into spill tables that it makes.
#[test]
fn a_stream_never_lacks_a_spill_table_that_joined_meanwhile() {
    struct Interrupted<F>(Vec<u8>, F);
    impl<F: Fn()> std::io::Write for Interrupted<F> {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            (self.1)();
            self.0.write(bytes)
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut memory = vec![0; plan(100, 1e-6).memory_needed()];
    let (fixed, all) =
        (Filter::new_in(&plan(100, 1e-6), &mut memory).unwrap(), holding(Kind::Counting, 100, 1e-6, 0..900));
    fixed.add_all(0..900_u64);
    let filter = fixed.clone();
    let mut writer = Interrupted(vec![], || filter.intersect(&all).unwrap());
    assert!(filter.write_to(&mut writer).is_err() || holds_all(&Filter::deserialize(&writer.0).unwrap(), 0..900));
}
