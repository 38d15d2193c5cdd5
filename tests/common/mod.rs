//! Helpers that the test files share.

#![allow(dead_code, reason = "each test file uses a part")]

pub mod c;
pub mod markdown;

use std::path::{Path, PathBuf};

use bloom::{Error, Filter, Kind, Params, View};

pub const KINDS: [Kind; 3] = [Kind::Classic, Kind::Blocked, Kind::Counting];

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn empty(kind: Kind, entries: u64, error: f64) -> Filter<'static> {
    match kind {
        Kind::Classic if entries >= 1000 => Filter::classic(entries.try_into().unwrap(), error),
        _ => Filter::new(&Params::new(kind).entries(entries).error(error).plan().unwrap()),
    }
    .unwrap()
}

/// A filter that holds the numbers in `keys`.
pub fn holding(kind: Kind, entries: u64, error: f64, keys: std::ops::Range<u64>) -> Filter<'static> {
    let mut filter = empty(kind, entries, error);
    keys.for_each(|key| _ = filter.add_mut(key.to_le_bytes()));
    filter
}

pub fn holds_all<A>(filter: &Filter<'_, A>, mut keys: impl Iterator<Item = u64>) -> bool {
    keys.all(|key| filter.check(key.to_le_bytes()))
}

pub fn stored<A>(filter: &Filter<'_, A>) -> Vec<u8> {
    let mut bytes = vec![0; filter.serialized_len()];
    assert_eq!(filter.serialize(&mut bytes), Ok(bytes.len()));
    bytes
}

/// The array, without the header.
pub fn array<A>(filter: &Filter<'_, A>) -> Vec<u8> {
    stored(filter).split_off(filter.serialized_len() - filter.plan().bytes())
}

#[allow(unsafe_code)]
pub fn map(path: impl AsRef<Path>) -> Result<View<'static>, Error> {
    // SAFETY: no test writes to a file while it has it mapped, except through `save`.
    unsafe { View::map(path) }
}

pub fn random_bytes(random: &mut fastrand::Rng, len: usize) -> Vec<u8> {
    (0..len).map(|_| random.u8(..)).collect()
}

/// The most hits that chance explains if `expected` are due. A Poisson count passes this less
/// than once in a million times.
pub fn most_hits(expected: f64) -> f64 {
    expected + 5.0 * expected.sqrt() + 5.0
}
