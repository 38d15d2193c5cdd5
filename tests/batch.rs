//! A batch gives exactly the answers and the bits of a loop.

mod common;

use bloom::{Error, Filter, Kind};
use common::{ALL_KINDS, array, empty, random_bytes};

/// Adds the first keys and checks all, by loop in one filter and by batch in the other.
fn compare(
    looped: &Filter<'_>,
    batched: &mut Filter<'_>,
    keys: &[Vec<u8>],
    packed_len: Option<usize>,
    exclusive: bool,
) {
    let to_add = &keys[..keys.len() * 2 / 3];
    let expected: Vec<_> = to_add.iter().map(|key| looped.add(key)).collect();
    let mut answers = vec![false; to_add.len()];
    let present = match (packed_len, exclusive) {
        (Some(len), false) => batched.add_many(&to_add.concat(), len, Some(&mut answers)),
        (Some(len), true) => batched.add_many_mut(&to_add.concat(), len, Some(&mut answers)),
        (None, false) => batched.add_keys(to_add, Some(&mut answers)),
        (None, true) => batched.add_keys_mut(to_add, Some(&mut answers)),
    };
    assert_eq!(answers, expected, "{batched:?}, {packed_len:?}");
    assert_eq!(present, Ok(expected.iter().filter(|&&answer| answer).count()));

    for keys in [keys, &keys[to_add.len() * 9 / 10..], &keys[to_add.len()..]] {
        let expected: Vec<_> = keys.iter().map(|key| looped.check(key)).collect();
        let mut answers = vec![false; keys.len()];
        let present = match packed_len {
            Some(len) => batched.check_many(&keys.concat(), len, Some(&mut answers)),
            None => batched.check_keys(keys, Some(&mut answers)),
        };
        assert_eq!(answers, expected, "{batched:?}, {packed_len:?}");
        assert_eq!(present, Ok(expected.iter().filter(|&&answer| answer).count()));
    }
}

#[test]
fn batches_equal_loops() {
    let mut random = fastrand::Rng::with_seed(8);
    // Overfull, one round, two, several, 128-bit hashes, and two arrays that get prefetched.
    let plans = [
        (1000, 0.3),
        (20_000, 1e-2),
        (20_000, 1e-6),
        (2000, 1e-10),
        (2000, 1e-18),
        (8_000_000, 1e-2),
        (1_500_000, 1e-12),
    ];
    for (kind, (entries, error)) in ALL_KINDS.into_iter().flat_map(|kind| plans.map(|plan| (kind, plan))) {
        let (looped, mut batched) = (empty(kind, entries, error), empty(kind, entries, error));
        for len in [1, 3, 4, 7, 8, 13, 16, 20, 32, 33, 64, 129, 300].map(Some).into_iter().chain([None; 6]) {
            for count in [0, 1, 23, 24, 49, 96, 385, random.usize(..1500)] {
                let longest = [12, 100, 400][random.usize(..3)];
                let mut keys: Vec<Vec<u8>> = Vec::new();
                for _ in 0..count {
                    let len =
                        len.unwrap_or_else(|| if random.u16(..500) == 0 { 5000 } else { random.usize(..longest) });
                    let repeat = random.u8(..8) == 0 && !keys.is_empty();
                    keys.push(if repeat {
                        keys[keys.len() - 1 - random.usize(..keys.len().min(3))].clone()
                    } else {
                        random_bytes(&mut random, len)
                    });
                }
                compare(&looped, &mut batched, &keys, len, random.bool());
            }
        }
        assert!(array(&looped) == array(&batched), "{batched:?}");
    }
}

#[test]
fn a_batch_of_many_chunks_equals_a_loop() {
    let keys: Vec<_> = (0..60_000_u64).map(|key| (key % 35_000).to_le_bytes().to_vec()).collect();
    for kind in ALL_KINDS {
        compare(&empty(kind, 50_000, 0.01), &mut empty(kind, 50_000, 0.01), &keys, Some(8), false);
    }
}

#[test]
fn lengths_that_do_not_fit_change_nothing() {
    let filter = empty(Kind::Blocked, 1000, 0.01);
    assert_eq!(filter.add_many(&[1; 9], 4, None), Err(Error::BadLength));
    assert_eq!(filter.add_many(&[1; 8], 0, None), Err(Error::BadLength));
    assert_eq!(filter.add_many(&[1; 8], 4, Some(&mut [false; 3])), Err(Error::BadLength));
    assert_eq!(filter.add_keys(&["a", "b"], Some(&mut [false; 1])), Err(Error::BadLength));
    assert_eq!(filter.stats().fill, 0.0);
}

/// The runs of this file on each instruction set prove nothing unless that set is the one in use.
#[test]
fn the_expected_instruction_set_runs() {
    #[cfg(target_arch = "x86_64")]
    let offered = [
        ("avx512", is_x86_feature_detected!("avx512vpopcntdq")),
        ("avx2", is_x86_feature_detected!("avx2")),
        ("portable", true),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let offered = [("neon", cfg!(target_arch = "aarch64")), ("portable", true)];
    let limit = offered.iter().position(|(name, _)| std::env::var("BLOOM_ISA").is_ok_and(|wanted| wanted == *name));
    let best = offered[limit.unwrap_or(0)..].iter().find(|(_, offered)| *offered).unwrap();
    assert_eq!(bloom::instruction_set(), best.0);
}

#[test]
fn one_key_against_many_filters_equals_a_loop() {
    let kinds = [Kind::Blocked; 5].into_iter().chain(ALL_KINDS).cycle();
    let filters: Vec<_> =
        kinds.zip(0..40).map(|(kind, first)| common::holding(kind, 100, 0.1, first..first + 50)).collect();
    let (list, mut answers) = (Vec::from_iter(&filters), [false; 40]);
    for key in (0..200_u64).map(u64::to_le_bytes) {
        let present = Filter::check_each(&list, key, Some(&mut answers));
        assert!(filters.iter().map(|filter| filter.check(key)).eq(answers));
        assert_eq!(present, Ok(answers.iter().filter(|&&answer| answer).count()));
    }
    assert_eq!(Filter::check_each(&list, "key", Some(&mut answers[1..])), Err(Error::BadLength));
}
