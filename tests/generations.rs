//! Growing filters and windows, against an exact model.

mod common;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use bloom::{Error, Filter, Kind, Params, Plan, View};
use common::{empty, holding, holds_all, most_hits, stored};

fn libbloom_bytes(entries: u64, error: f64) -> f64 {
    Plan::libbloom(entries as u32, error).unwrap().bytes() as f64
}

fn hits(filter: &Filter<'_>, keys: std::ops::Range<u64>) -> f64 {
    filter.check_many(&keys.flat_map(u64::to_le_bytes).collect::<Vec<_>>(), 8, None).unwrap() as f64
}

fn assert_rate_holds(filter: &Filter<'_>) {
    let (error, stats, hits) = (filter.plan().error(), filter.stats(), hits(filter, 1 << 60..(1 << 60) + 50_000));
    assert!(
        hits <= most_hits(stats.error * 5e4) && stats.error <= error && !stats.overfull,
        "{filter:?}: {hits}, {stats:?}"
    );
}

/// Returns the highest and the mean memory against libbloom's, from 1e5 keys on.
fn grow(first_guess: u64, error: f64, keys: u64) -> [f64; 2] {
    let (mut filter, mut ratios, mut added) = (empty(Kind::Growing, first_guess, error), vec![], 0);
    while added < keys {
        let more: Vec<_> = (added..added + (added / 16).clamp(1, 1 << 24)).flat_map(u64::to_le_bytes).collect();
        filter.add_many_mut(&more, 8, None).unwrap();
        added += more.len() as u64 / 8;
        if added > 500 {
            assert_rate_holds(&filter);
        }
        ratios.extend((added >= 100_000).then(|| filter.stats().bytes as f64 / libbloom_bytes(added, error)));
    }
    assert!(holds_all(&filter, (0..added).step_by(97)));
    [ratios.iter().copied().fold(0.0, f64::max), ratios.iter().sum::<f64>() / ratios.len() as f64]
}

#[test]
fn a_growing_filter_keeps_its_error_in_bounded_memory() {
    for (first_guess, error) in [(1, 0.01), (1000, 0.04), (77_777, 1e-4), (1, 1e-9)] {
        let [most, mean] = grow(first_guess, error, 1_700_000);
        assert!(most <= 4.75 && mean <= 3.4, "{first_guess} at {error}: {most} and {mean}");
    }
    grow(1, 0.5, 200_000);
}

#[test]
#[ignore = "takes minutes and 5 GB"]
fn a_growing_filter_keeps_its_error_past_a_billion_keys() {
    assert!(grow(1, 0.01, 1_100_000_000)[0] <= 4.75);
}

#[test]
fn repeated_keys_do_not_make_it_grow() {
    let filter = holding(Kind::Growing, 1, 0.01, 0..20_000);
    let before = stored(&filter);
    assert!((0..200_000_u64).all(|key| filter.add((key % 20_000).to_le_bytes())) && stored(&filter) == before);
}

#[test]
fn a_window_holds_the_last_adds_and_forgets_older_keys() {
    let mut random = fastrand::Rng::with_seed(14);
    for entries in [1, 2, 3, 7, 50, 999, 20_000] {
        let (mut filter, mut last, mut fresh) = (empty(Kind::Window, entries, 1e-9), VecDeque::new(), 0_u64);
        for step in 0..(8 * entries).max(500) {
            // Some keys are renewed, the oldest most often.
            let renewed = last
                .get((random.u32(..=last.len() as u32) * random.u32(..2)) as usize)
                .copied()
                .filter(|_| random.u8(..4) == 0);
            fresh += u64::from(renewed.is_none());
            let key = renewed.unwrap_or(fresh);
            assert_eq!(filter.add(key.to_le_bytes()), renewed.is_some(), "{entries} at step {step}");
            last.push_back(key);
            last.drain(..last.len().saturating_sub(entries as usize));
            assert!(filter.check(last[0].to_le_bytes()), "{entries}: lost at step {step}");
            if step % (entries / 3 + 1) == 0 {
                filter = Filter::deserialize(&stored(&filter)).unwrap();
                assert!(holds_all(&filter, last.iter().copied()));
            }
        }
        (1 << 40..(1 << 40) + (3 * entries).div_ceil(2)).for_each(|key| _ = filter.add(key.to_le_bytes()));
        assert_eq!(hits(&filter, 0..fresh + 1), 0.0, "{entries}");
    }
}

/// In a tiny window, the rounds of one key share a block.
#[test]
fn an_add_to_a_window_answers_as_a_check_before_it() {
    for (entries, error) in [(3, 1e-9), (7, 1e-9), (20, 1e-6), (50, 1e-9), (50, 1e-4), (100, 1e-4)] {
        let filter = empty(Kind::Window, entries, error);
        assert_eq!((0..200_000_u64).find(|key| filter.check(key) != filter.add(key)), None, "{entries}");
    }
}

#[test]
fn a_window_keeps_its_error_at_all_times_in_bounded_memory() {
    for (entries, error) in
        [100, 3000, 100_000].into_iter().flat_map(|entries| [0.3, 1e-2, 1e-3, 1e-6].map(|error| (entries, error)))
    {
        let mut filter = empty(Kind::Window, entries, error);
        for key in 0..5 * entries {
            filter.add_mut(key.to_le_bytes());
            if key % (entries / 7) == 0 {
                assert_rate_holds(&filter);
            }
        }
    }
    for (entries, step) in
        [10_000, 123_456, 100_000_000].into_iter().flat_map(|entries| (0..130).map(move |step| (entries, step)))
    {
        let error = 0.01 * 10_f64.powf(f64::from(-step) / 10.0);
        let bytes = Params::new(Kind::Window).entries(entries).error(error).plan().unwrap().bytes();
        assert!(bytes as f64 <= 2.2 * libbloom_bytes(entries, error), "{entries} at {error}");
    }
}

/// Each thread also copies the filter now and then, across growth and rotation.
#[test]
fn threads_lose_no_key() {
    const EACH: u64 = 150_000;
    for (kind, entries) in [(Kind::Growing, 1), (Kind::Window, 5000)] {
        let (filter, started) = (&empty(kind, entries, 1e-6), &AtomicU64::new(0));
        thread::scope(|scope| {
            for first in [0, EACH, 2 * EACH] {
                scope.spawn(move || {
                    let mut started_before = Vec::new();
                    for key in first..first + EACH {
                        started_before.push(started.fetch_add(1, Relaxed));
                        filter.add(key.to_le_bytes());
                        let old =
                            first.max(key.saturating_sub(if kind == Kind::Growing { key / 2 } else { key % 4000 }));
                        let present = if key % 3001 == 0 {
                            filter.try_clone().unwrap().check(old.to_le_bytes())
                        } else {
                            filter.check(old.to_le_bytes())
                        };
                        let has_aged = kind == Kind::Window
                            && started.load(Relaxed) - started_before[(old - first) as usize] > entries;
                        assert!(present || has_aged, "{kind:?} lost {old}");
                    }
                });
            }
        });
        assert_rate_holds(filter);
    }
}

#[test]
fn a_grown_filter_is_stored_whole_and_grows_on() {
    let mut filter = holding(Kind::Growing, 1, 1e-4, 0..10_000);
    for end in [30_000, 100_000, 300_000] {
        let bytes = stored(&filter);
        let view = View::from_bytes(&bytes).unwrap();
        assert!(
            holds_all(&view, 0..10_000)
                && view.stats() == filter.stats()
                && stored(&view.try_clone().unwrap()) == bytes
        );
        filter = Filter::deserialize(&bytes).unwrap();
        (0..end).for_each(|key: u64| _ = filter.add(key.to_le_bytes()));
        assert_eq!(stored(&filter), stored(&holding(Kind::Growing, 1, 1e-4, 0..end)));
    }
    filter.reset();
    assert_eq!(hits(&filter, 0..300_000), 0.0);
}

#[test]
fn what_has_no_meaning_is_a_named_error() {
    for kind in [Kind::Growing, Kind::Window] {
        let filter = empty(kind, 1000, 0.01);
        assert_eq!(
            [filter.merge(&filter), filter.intersect(&filter), filter.remove("key").map(drop), filter.sync()],
            [Err(Error::WrongKind); 4]
        );
    }
    let growing = empty(Kind::Growing, 1000, 0.01);
    assert_eq!(
        (growing.advance(), Filter::new_in(growing.plan(), &mut [0; 9000]).err()),
        (Err(Error::WrongKind), Some(Error::WrongKind))
    );
}
