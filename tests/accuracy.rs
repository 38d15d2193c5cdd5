//! The measured false-positive rate never passes the request by more than counting noise.
//!
//! `make test-long` runs the ignored tests and shows their tables. A classic filter sets libbloom's
//! very bits, so its rate is libbloom's.

mod common;

use std::io::Write;
use std::ops::Range;

use bloom::{Filter, Kind, Params};
use common::{empty, most_hits};

/// Keys from this number on are never added.
const ABSENT: u64 = 3 << 30;

#[derive(Clone, Copy, Debug)]
enum Keys {
    Integer,
    Integer32,
    BigEndian,
    /// Only the high bits differ.
    Shifted,
    Double,
    Ipv4,
    Url,
    /// This many bytes, all zero but for a counter at an odd place.
    Sparse(usize),
}

const COMMON_KEYS: [Keys; 3] = [Keys::Integer, Keys::Ipv4, Keys::Url];
const AWKWARD_KEYS: [Keys; 8] = [
    Keys::Integer32,
    Keys::BigEndian,
    Keys::Shifted,
    Keys::Double,
    Keys::Sparse(16),
    Keys::Sparse(24),
    Keys::Sparse(90),
    Keys::Sparse(200),
];

impl Keys {
    fn write(self, number: u64, key: &mut Vec<u8>) {
        key.clear();
        let [a, b, c, d] = (number as u32).to_be_bytes();
        match self {
            Self::Integer => key.extend(number.to_le_bytes()),
            Self::Integer32 => key.extend([d, c, b, a]),
            Self::BigEndian => key.extend(number.to_be_bytes()),
            Self::Shifted => key.extend((number << 32).to_le_bytes()),
            Self::Double => key.extend((number as f64).to_le_bytes()),
            Self::Ipv4 => write!(key, "{a}.{b}.{c}.{d}").unwrap(),
            Self::Url => write!(key, "https://www.example.org/catalog/{}/item?id={number}", number % 97).unwrap(),
            Self::Sparse(len) => {
                key.resize(len, 0);
                key[len / 2 - 1..][..4].copy_from_slice(&[a, b, c, d]);
            }
        }
    }

    fn sum(self, numbers: Range<u64>, mut batch: impl FnMut(&[Vec<u8>]) -> usize) -> u64 {
        let mut keys = vec![Vec::new(); 1024];
        let mut total = 0;
        for first in numbers.clone().step_by(keys.len()) {
            keys.truncate((numbers.end - first) as usize);
            keys.iter_mut().zip(first..).for_each(|(key, number)| self.write(number, key));
            total += batch(&keys) as u64;
        }
        total
    }

    fn false_positives(self, mut filter: Filter<'_>, first: u64, queries: u64) -> u64 {
        let added = first..first + filter.plan().entries();
        self.sum(added.clone(), |keys| filter.add_keys_mut(keys, None).unwrap());
        assert_eq!(self.sum(added, |keys| filter.check_keys(keys, None).unwrap()), filter.plan().entries());
        self.sum(ABSENT..ABSENT + queries, |keys| filter.check_keys(keys, None).unwrap())
    }
}

fn sweep(kinds: &[Kind], sizes: &[u64], errors: &[f64], all_keys: &[Keys], most_queries: f64, with_libbloom: bool) {
    let mut random = fastrand::Rng::with_seed(11);
    for (&entries, &error) in sizes.iter().flat_map(|entries| errors.iter().map(move |error| (entries, error))) {
        for &keys in all_keys {
            let (first, queries) = (random.u64(..1 << 30), (2000.0 / error).min(most_queries) as u64);
            let rate = |hits| hits as f64 / queries as f64;
            let mut line = format!("{entries:>9} at {error:.0e}, {keys:?}:");
            for &kind in kinds {
                let hits = keys.false_positives(empty(kind, entries, error), first, queries);
                line += &format!(" {kind:?} {:.2e}", rate(hits));
                assert!(hits as f64 <= most_hits(error * queries as f64), "{line}");
            }
            if with_libbloom && let Ok(classic) = Filter::classic(entries as u32, error) {
                line += &format!(" libbloom {:.2e}", rate(keys.false_positives(classic, first, queries)));
            }
            println!("{line}");
        }
    }
}

#[test]
fn quick_sweep() {
    let sizes = [1, 10, 100, 1023, 1024, 1025, 16_385, 218_793];
    sweep(&[Kind::Blocked, Kind::Counting], &sizes, &[0.5, 0.1, 1e-2, 1e-3, 1e-4], &COMMON_KEYS, 2e5, false);
}

#[test]
fn awkward_keys_spread_like_any() {
    sweep(&[Kind::Blocked], &[300, 65_536], &[1e-2, 1e-4], &AWKWARD_KEYS, 1e6, false);
}

/// The rate of one key set is a draw from a distribution, which the size must allow for. Counting
/// noise would hide a small excess, so this reads the exact rate from the bits.
#[test]
fn nearly_every_key_set_stays_under_the_request() {
    let (mut over, mut filters) = (0, 0);
    for kind in [Kind::Blocked, Kind::Counting] {
        for (entries, error) in [1, 3, 10, 30, 100, 1000, 5000]
            .into_iter()
            .flat_map(|entries| [0.9, 0.5, 1e-2, 1e-3, 1e-7, 1e-15].map(|error| (entries, error)))
        {
            for round in 0..200 {
                let filter = common::holding(kind, entries, error, round << 32..(round << 32) + entries);
                over += u32::from(filter.stats().error > error);
                filters += 1;
            }
        }
    }
    assert!(over <= filters / 1000, "{over} of {filters}");
}

#[test]
fn memory_stays_near_libblooms() {
    let ratio = |kind, entries: u32, error| {
        let ours = Params::new(kind).entries(entries.into()).error(error).plan().unwrap();
        ours.bytes() as f64 / bloom::Plan::libbloom(entries, error).unwrap().bytes() as f64
    };
    for entries in [
        1000,
        5000,
        10_000,
        10_001,
        12_345,
        218_793,
        1_000_000,
        100_000_000,
        if usize::BITS < 64 { 150_000_000 } else { u32::MAX },
    ] {
        for error in (0..=266).map(|step| 0.02 * 10_f64.powf(f64::from(-step) / 20.0)) {
            assert!(ratio(Kind::Blocked, entries, error) <= 1.25, "{entries} at {error}");
        }
        // Below this, the allowance for unlucky key sets takes more.
        assert!(entries < 20_000 || ratio(Kind::Blocked, entries, 0.01) <= 1.12, "{entries}");
    }
}

#[test]
fn no_filter_shrinks_as_its_entries_rise() {
    for (kind, error) in [Kind::Blocked, Kind::Counting]
        .into_iter()
        .flat_map(|kind| [0.3, 1e-2, 3e-3, 1e-3, 1e-6, 1e-13].map(|error| (kind, error)))
    {
        let bits = |entries| Params::new(kind).entries(entries).error(error).plan().unwrap().bits();
        let sizes: Vec<_> = (1..3000).chain((3000..100_000).step_by(101)).map(bits).collect();
        assert!(sizes.is_sorted(), "{kind:?} at {error}: {:?}", sizes.windows(2).position(|sizes| sizes[0] > sizes[1]));
    }
}

#[test]
#[ignore = "takes minutes"]
fn long_sweep() {
    let around_powers =
        [4, 7, 10, 16, 20].into_iter().flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
    let sizes: Vec<u64> = around_powers.chain([10, 100, 5000, 218_793, 10_000_000]).collect();
    let errors = [0.5, 0.1, 0.02, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7];
    sweep(&[Kind::Blocked, Kind::Counting], &sizes, &errors, &COMMON_KEYS, 1e7, true);
    sweep(&[Kind::Blocked], &[1000, 1 << 20], &[1e-2, 1e-4, 1e-7], &AWKWARD_KEYS, 1e8, false);
}

fn compare_on_integers(entries: u32, error: f64, queries: u64) {
    let hits = Keys::Integer.false_positives(empty(Kind::Blocked, entries.into(), error), 0, queries);
    let libbloom = Keys::Integer.false_positives(empty(Kind::Classic, entries.into(), error), 0, queries);
    println!("{entries} at {error:e}: blocked {hits} and libbloom {libbloom} false positives in {queries}");
    assert!(hits as f64 <= most_hits(error * queries as f64));
}

#[test]
#[ignore = "takes a minute"]
fn a_tiny_error_is_kept() {
    compare_on_integers(5000, 1e-15, 1_000_000_000);
}

#[test]
#[ignore = "takes minutes and 1.4 GB"]
fn a_filter_past_2_to_the_32_bits_keeps_its_error() {
    compare_on_integers(1_000_000_000, 0.01, 10_000_000);
}
