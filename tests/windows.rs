//! Both windows against an exact model, and what only the timed one promises.

mod common;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use bloom::{Error, Filter, Kind, Params, Plan, View};
use common::{empty, holds_all, most_hits, stored};

#[allow(unsafe_code)]
fn open(path: &std::path::Path, plan: &Plan) -> Result<Filter<'static>, Error> {
    // SAFETY: nothing but the library writes to the file.
    unsafe { Filter::open(path, Some(plan)) }
}

/// The age of a key is in time for a timed window, and in adds for a counted one.
#[test]
fn both_follow_an_exact_model_through_bursts_gaps_and_restarts() {
    for seed in 0..60 {
        let (mut random, folder) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let (entries, span) = (random.u64(1..200), [0, 1, 7, 60_000][seed as usize % 4]);
        let plan = Params::new(Kind::Window)
            .entries(if span == 0 { entries } else { 2000 })
            .error(1e-9)
            .span(span)
            .plan()
            .unwrap();
        let path = folder.path().join("live");
        let mut filter = if seed % 3 == 0 { open(&path, &plan) } else { Filter::new(&plan) }.unwrap();
        let (mut added, mut now, mut fresh) = (HashMap::new(), random.u64(..1 << 40), 0_u64);
        for _ in 0..60 {
            for _ in 0..random.u64(..40) >> random.u8(..5) {
                let renews = random.u8(..4) == 0;
                let key = if renews { fresh.saturating_sub(random.u64(..50)) } else { fresh + 1 };
                fresh = fresh.max(key);
                filter.add(key);
                now += u64::from(span == 0);
                added.insert(key, (now, fresh));
            }
            if span != 0 {
                // The keys so far belong to the first time.
                filter.advance_to(now).unwrap();
                let time = [
                    now - random.u64(..3 * span),
                    now + random.u64(..=span / 3),
                    now + random.u64(..3 * span),
                    now + (span << 32),
                ][random.usize(..13).div_ceil(6) + usize::from(random.u8(..20) == 0)];
                now = now.max(time);
                filter.advance_to(time).unwrap();
            }
            match (random.u8(..12), seed % 3) {
                (0, 0) => {
                    drop(filter);
                    filter = open(&path, &plan).unwrap();
                }
                (0, _) => filter = Filter::deserialize(&stored(&filter)).unwrap(),
                _ => {}
            }
            for (key, &(time, fresh_then)) in &added {
                let (must_stay, must_go) = match span {
                    0 => (now - time < entries, fresh - fresh_then >= (3 * entries).div_ceil(2)),
                    _ => (now - time <= span, now - time >= 2 * span),
                };
                assert!(if filter.check(key) { !must_go } else { !must_stay }, "seed {seed}: key {key}");
            }
        }
    }
}

#[test]
fn steady_traffic_loses_no_key_within_the_span() {
    let (timed, counted) = (Filter::timed(30_000, 1e-6, 60).unwrap(), empty(Kind::Window, 30_000, 1e-6));
    for second in 0..200_u64 {
        timed.advance_to(second).unwrap();
        if second % 20 == 0 {
            assert_eq!(counted.advance(), Err(Error::WrongKind));
        }
        for filter in [&timed, &counted] {
            filter.add_all(500 * second..500 * (second + 1));
            assert!(holds_all(filter, (500 * second.saturating_sub(59)..500 * second).step_by(7)));
        }
    }
}

#[test]
fn the_rate_holds_however_keys_are_bunched_and_more_are_reported() {
    for (entries, error) in
        [100, 3000, 100_000].into_iter().flat_map(|entries| [0.3, 1e-2, 1e-3, 1e-6].map(|error| (entries, error)))
    {
        let filter = Filter::timed(entries, error, 10).unwrap();
        for period in 0..4 {
            filter.advance_to(11 * period).unwrap();
            filter.add_all(period * entries..(period + 1) * entries);
            let (stats, hits) =
                (filter.stats(), filter.check_all(1 << 60..(1 << 60) + 50_000_u64).filter(|&hit| hit).count());
            assert!(
                hits as f64 <= most_hits(stats.error * 5e4) && stats.error <= error && !stats.overfull,
                "{filter:?}: {stats:?}"
            );
        }
        filter.advance_to(1000).unwrap();
        assert_eq!(filter.stats().fill, 0.0);
        filter.add_all(0..entries * 3 / 2);
        assert!(filter.stats().overfull && holds_all(&View::from_bytes(&stored(&filter)).unwrap(), 0..entries * 3 / 2));
    }
}

#[test]
fn a_timed_window_takes_at_most_2_75_times_libblooms_memory() {
    for (entries, step) in
        [10_000, 123_456, 50_000_000].into_iter().flat_map(|entries| (0..130).map(move |step| (entries, step)))
    {
        let error = 0.01 * 10_f64.powf(f64::from(-step) / 10.0);
        let bytes = Params::new(Kind::Window).entries(entries).error(error).span(1).plan().unwrap().bytes();
        assert!(
            bytes as f64 <= 2.75 * Plan::libbloom(entries as u32, error).unwrap().bytes() as f64,
            "{entries} at {error}"
        );
    }
}

#[test]
fn any_time_is_taken_and_a_reset_keeps_it() {
    let filter = Filter::timed(100, 1e-9, 1).unwrap();
    filter.advance_to(0).unwrap();
    for time in [1 << 16, 1 << 48, 1 << 49, 1 << 63, u64::MAX] {
        filter.add("key");
        filter.advance_to(time).unwrap();
        assert!(!filter.check("key"), "{time}");
    }
    filter.add("old");
    filter.reset();
    filter.add("new");
    [0, u64::MAX].into_iter().for_each(|time| filter.advance_to(time).unwrap());
    assert!(filter.check("new") && !filter.check("old"));
}

#[test]
fn a_span_is_only_for_a_window_and_must_agree() {
    let params = Params::new(Kind::Window).entries(10).error(0.1);
    let blocked = Params::new(Kind::Blocked).entries(10).error(0.1).span(1);
    assert_eq!(
        [blocked.plan().err(), params.span(1 << 56).plan().err(), Filter::timed(10, 0.1, 0).err()],
        [Some(Error::OutOfRange); 3]
    );
    assert_eq!(empty(Kind::Window, 10, 0.1).advance_to(1), Err(Error::WrongKind));
    let folder = tempfile::tempdir().unwrap();
    let [first, second] =
        [5, 6].map(|span| open(&folder.path().join("live"), &params.span(span).plan().unwrap()).err());
    assert_eq!([first, second], [None, Some(Error::Mismatch)]);
}

#[test]
fn more_threads_than_cores_are_told_that_their_new_keys_are_new() {
    let (counted, timed) = (&empty(Kind::Window, 1000, 1e-12), &Filter::timed(50_000, 1e-12, 1000).unwrap());
    let clock = &AtomicU64::new(0);
    thread::scope(|scope| {
        for first in (0..8_u64).map(|thread| thread << 32) {
            scope.spawn(move || {
                for key in first..first + 50_000 {
                    let before = clock.fetch_add(1, Relaxed);
                    timed.advance_to(before).unwrap();
                    assert!(!counted.add(key) && !timed.add(key));
                    assert!(timed.check(key) || clock.load(Relaxed) > before + 1000);
                }
            });
        }
    });
}
