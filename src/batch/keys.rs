//! The two ways in which a batch holds its keys.

use zerocopy::{Immutable, IntoBytes};

use super::Hasher;

pub trait Keys: Copy {
    /// Whether reading a key runs none of the program's code.
    const IS_INERT: bool = true;

    fn count(self) -> usize;
    /// Up to `count` keys from number `first` on.
    fn part(self, first: usize, count: usize) -> Self;
    fn each(self, visit: impl FnMut(&[u8]));
    fn hash_all(self, hasher: impl Hasher, firsts: &mut [u64], steps: &mut [u64]);
}

impl<K: AsRef<[u8]>> Keys for &[K] {
    const IS_INERT: bool = false;

    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn part(self, first: usize, count: usize) -> Self {
        part(self, first, count)
    }

    #[inline(always)]
    fn each(self, visit: impl FnMut(&[u8])) {
        self.iter().map(K::as_ref).for_each(visit);
    }

    #[inline(always)]
    fn hash_all(self, hasher: impl Hasher, firsts: &mut [u64], steps: &mut [u64]) {
        hasher.hash_all(self.iter().map(K::as_ref), firsts, steps);
    }
}

/// Keys of one length, back to back.
#[derive(Clone, Copy)]
pub struct Packed<'a> {
    bytes: &'a [u8],
    key_len: usize,
    count: usize,
}

impl<'a> Packed<'a> {
    /// `None` unless `bytes` is exactly `count` keys long.
    #[inline(always)]
    pub fn new(bytes: &'a [u8], key_len: usize, count: usize) -> Option<Self> {
        (key_len.checked_mul(count) == Some(bytes.len())).then_some(Self { bytes, key_len, count })
    }

    #[inline(always)]
    pub fn of<T: IntoBytes + Immutable>(keys: &'a [T]) -> Self {
        Self { bytes: keys.as_bytes(), key_len: size_of::<T>(), count: keys.len() }
    }
}

impl Keys for Packed<'_> {
    #[inline(always)]
    fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    fn part(self, first: usize, count: usize) -> Self {
        let first = first.min(self.count);
        let count = count.min(self.count - first);
        Self { bytes: part(self.bytes, first * self.key_len, count * self.key_len), count, ..self }
    }

    #[inline(always)]
    fn each(self, visit: impl FnMut(&[u8])) {
        split(self.bytes, self.key_len).take(self.count).for_each(visit);
    }

    #[inline(always)]
    fn hash_all(self, hasher: impl Hasher, firsts: &mut [u64], steps: &mut [u64]) {
        if self.key_len == 0 {
            hasher.hash_all(split(self.bytes, 0), firsts, steps)
        } else {
            hasher.hash_packed(self.bytes, self.key_len, firsts, steps)
        }
    }
}

#[inline(always)]
pub fn part<T>(items: &[T], first: usize, count: usize) -> &[T] {
    let rest = items.get(first..).unwrap_or_default();
    &rest[..count.min(rest.len())]
}

/// Keys whose `AsRef` is this library's own.
#[cfg(feature = "capi")]
#[derive(Clone, Copy)]
pub struct Inert<K>(pub K);

#[cfg(feature = "capi")]
impl<K: Keys> Keys for Inert<K> {
    fn count(self) -> usize {
        self.0.count()
    }

    fn part(self, first: usize, count: usize) -> Self {
        Self(self.0.part(first, count))
    }

    fn each(self, visit: impl FnMut(&[u8])) {
        self.0.each(visit);
    }

    fn hash_all(self, hasher: impl Hasher, firsts: &mut [u64], steps: &mut [u64]) {
        self.0.hash_all(hasher, firsts, steps);
    }
}

/// The keys of `len` bytes in `bytes`, without end if `len` is 0. Unlike `chunks_exact`, it does not divide.
#[inline(always)]
pub fn split(mut bytes: &[u8], len: usize) -> impl Iterator<Item = &[u8]> + Clone {
    core::iter::from_fn(move || bytes.split_off(..len))
}
