//! Helpers that the test files share.

#![allow(dead_code, reason = "each test file uses a part")]

pub mod c;
pub mod markdown;
pub mod page;

use std::path::{Path, PathBuf};

use bloom::{Error, Filter, Kind, Params, View};

pub const ALL_KINDS: [Kind; 5] = [Kind::Classic, Kind::Blocked, Kind::Counting, Kind::Growing, Kind::Window];
/// Those of a fixed size that forget nothing.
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

/// Whether two filters have the same keys. A counting filter's cells depend on the order of adds.
pub fn same_keys(one: &Filter<'_>, other: &Filter<'_>, mut keys: std::ops::Range<u64>) -> bool {
    if one.plan().kind() != Kind::Counting {
        return array(one) == array(other);
    }
    let copies = [one, other].map(|filter| filter.try_clone().unwrap());
    keys.all(|key| copies.iter().all(|copy| copy.remove(key.to_le_bytes()) == Ok(true)))
        && copies[0].stats().keys == copies[1].stats().keys
}

pub fn stored<A>(filter: &Filter<'_, A>) -> Vec<u8> {
    loop {
        let mut bytes = vec![0; filter.serialized_len()];
        match filter.serialize(&mut bytes) {
            // Another thread has made the filter grow.
            Err(Error::BufferTooSmall) if filter.serialized_len() > bytes.len() => {}
            written => {
                assert_eq!(written, Ok(bytes.len()));
                return bytes;
            }
        }
    }
}

/// The array, without the header.
pub fn array<A>(filter: &Filter<'_, A>) -> Vec<u8> {
    stored(filter).split_off(filter.serialized_len() - filter.stats().bytes)
}

#[allow(unsafe_code)]
pub fn map(path: impl AsRef<Path>) -> Result<View<'static>, Error> {
    // SAFETY: no test writes to a file while it has it mapped, except through `save`.
    unsafe { View::map(path) }
}

pub fn key_of_len(len: u8) -> Vec<u8> {
    (1..=len).collect()
}

/// The pinned file holds the keys of lengths 0 to 149, is what `plan` gives for them, and answers as
/// the page says.
pub fn assert_pinned(name: &str, plan: &bloom::Plan) {
    let (built, path) = (Filter::new(plan).unwrap(), in_project(&format!("tests/data/{name}.bloom")));
    (0..150).for_each(|len| _ = built.add(key_of_len(len)));
    let file = std::fs::read(&path).unwrap();
    let mut written = stored(&built);
    page::assert_sealed(&written);
    if usize::BITS < 64 && plan.kind() == Kind::Classic {
        written[67..75].rotate_left(4);
    }
    assert!(written == file, "{name}");
    assert_eq!(Filter::load(&path).unwrap().plan().bits(), plan.bits());
    assert_opens(name);
}

/// The pinned file holds those keys, answers as the page says, and is written back unchanged.
pub fn assert_opens(name: &str) {
    let path = in_project(&format!("tests/data/{name}.bloom"));
    let file = std::fs::read(&path).unwrap();
    page::assert_sealed(&file);

    let (loaded, mapped) = (Filter::load(&path).unwrap(), map(&path).unwrap());
    assert!(loaded.plan().kind() == Kind::Classic || stored(&loaded) == file, "{name}");
    assert!((0..150).map(key_of_len).all(|key| loaded.check(&key) && page::check(&file, &key)), "{name}");
    let mut random = fastrand::Rng::with_seed(9);
    let keys: Vec<_> = (0..3000).map(|round| random_bytes(&mut random, round % 400)).collect();
    let mut batched = vec![false; keys.len()];
    mapped.check_keys(&keys, Some(&mut batched)).unwrap();
    for (key, batched) in keys.iter().zip(batched) {
        assert_eq!([loaded.check(key), mapped.check(key), batched], [page::check(&file, key); 3], "{name}");
    }
}

pub fn random_bytes(random: &mut fastrand::Rng, len: usize) -> Vec<u8> {
    (0..len).map(|_| random.u8(..)).collect()
}

/// The most hits that chance explains if `expected` are due. A Poisson count passes this less
/// than once in a million times.
pub fn most_hits(expected: f64) -> f64 {
    expected + 5.0 * expected.sqrt() + 5.0
}
