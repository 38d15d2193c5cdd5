//! The rate holds on keys that are records of small numbers, under any seed. Such keys differ in
//! few bits, so a random half of a family is added and the other half is asked.

mod common;

use bloom::{Filter, Kind, Params};
use common::most_hits;

/// The fourth gave version 1 a rate of 45%.
const SEEDS: [u64; 6] = [0, 1, 42, 0x61c8_8646_80b5_83eb, 0x9e37_79b9_7f4a_7c15, u64::MAX];

/// Keys of `len` bytes, all `padding` but for two integers of `width` bytes.
#[derive(Clone, Copy, Debug)]
struct Family {
    len: usize,
    offsets: [usize; 2],
    width: usize,
    big_endian: bool,
    signed: bool,
    padding: u8,
}

impl Family {
    fn random(random: &mut fastrand::Rng, longest: usize) -> Self {
        let width = 1 << random.usize(..longest.ilog2().min(4) as usize);
        let len = random.usize(2 * width..=longest);
        let first = random.usize(..=len - 2 * width);
        let second = if random.bool() { first + width } else { random.usize(first + width..=len - width) };
        Self {
            len,
            offsets: [first, second],
            width,
            big_endian: random.bool(),
            signed: random.bool(),
            padding: [0, 0, 255][random.usize(..3)],
        }
    }

    fn write(self, values: [i64; 2], side: i64, keys: &mut Vec<u8>) {
        let start = keys.len();
        keys.resize(start + self.len, self.padding);
        for (value, offset) in values.into_iter().zip(self.offsets) {
            let field = &mut keys[start + offset..][..self.width];
            field.copy_from_slice(&(value - if self.signed { side / 2 } else { 0 }).to_le_bytes()[..self.width]);
            if self.big_endian {
                field.reverse();
            }
        }
    }

    /// Each integer takes `side` values.
    fn assert_rate(self, side: i64, seed: u64, plans: &[(Kind, f64)]) {
        let (side, mut random, mut halves) =
            (side.min(1 << (8 * self.width).min(32)), fastrand::Rng::with_seed(12), [vec![], vec![]]);
        (0..side * side)
            .for_each(|index| self.write([index / side, index % side], side, &mut halves[random.usize(..2)]));
        let [added, asked] = halves.each_ref().map(|half| half.len() / self.len);
        for &(kind, error) in plans {
            let mut filter =
                Filter::new(&Params::new(kind).entries(added as u64).error(error).seed(seed).plan().unwrap()).unwrap();
            filter.add_many_mut(&halves[0], self.len, None).unwrap();
            let hits = filter.check_many(&halves[1], self.len, None).unwrap();
            assert!(
                hits as f64 <= most_hits(error * asked as f64),
                "{self:?}, seed {seed:#x}: {hits} of {asked} in {filter:?}"
            );
        }
    }
}

const PLANS: [(Kind, f64); 5] = [
    (Kind::Blocked, 1e-2),
    (Kind::Blocked, 1e-6),
    (Kind::Blocked, 1e-18),
    (Kind::Counting, 1e-2),
    (Kind::Counting, 1e-6),
];

#[test]
fn two_words_under_a_thousand() {
    let two_words = Family { len: 16, offsets: [0, 8], width: 8, big_endian: false, signed: false, padding: 0 };
    for (len, seed) in [16, 24, 40].into_iter().zip(SEEDS.into_iter().step_by(3).cycle()) {
        Family { len, ..two_words }.assert_rate(1000, seed, &PLANS[..2]);
    }
}

#[test]
fn keys_that_collided_in_version_1_do_not_under_any_seed() {
    for seed in SEEDS.into_iter().chain(2..500) {
        for keys in [[[4_u64, 46], [5, 61]], [[0, 17], [1, 0]]] {
            let filter = Filter::new(&Params::default().entries(1000).error(1e-12).seed(seed).plan().unwrap()).unwrap();
            assert_eq!(
                keys.map(|key| filter.add(key.map(u64::to_le_bytes).as_flattened())),
                [false; 2],
                "{keys:?}, seed {seed}"
            );
        }
    }
}

fn sweep(families: usize, side: i64) {
    let mut random = fastrand::Rng::with_seed(13);
    for (longest, seed) in [8, 8, 16, 40, 200].into_iter().cycle().zip(SEEDS.into_iter().cycle()).take(families) {
        Family::random(&mut random, longest).assert_rate(side, seed, &PLANS);
    }
}

#[test]
fn fields_of_each_width_order_and_sign() {
    sweep(150, 256);
}

#[test]
#[ignore = "takes minutes"]
fn fields_of_each_width_order_and_sign_at_length() {
    sweep(900, 1500);
}
