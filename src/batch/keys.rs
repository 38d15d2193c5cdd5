//! The two ways in which a batch holds its keys.

use super::Hasher;
use crate::simd::Isa;

pub trait Keys: Copy {
    fn count(self) -> usize;
    /// Up to `count` keys from number `first` on.
    fn part(self, first: usize, count: usize) -> Self;
    fn iter(&self) -> impl Iterator<Item = &[u8]> + Clone;
    fn hash_all(self, isa: impl Isa, hasher: impl Hasher, firsts: &mut [u64], steps: &mut [u64]);
}

impl<K: AsRef<[u8]>> Keys for &[K] {
    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn part(self, first: usize, count: usize) -> Self {
        part(self, first, count)
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = &[u8]> + Clone {
        <[K]>::iter(self).map(K::as_ref)
    }

    #[inline(always)]
    fn hash_all(self, _: impl Isa, hasher: impl Hasher, firsts: &mut [u64], steps: &mut [u64]) {
        hasher.hash_all(Keys::iter(&self), firsts, steps);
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
    fn iter(&self) -> impl Iterator<Item = &[u8]> + Clone {
        let mut rest = self.bytes;
        (0..self.count).map_while(move |_| {
            (self.key_len <= rest.len()).then(|| {
                let key;
                (key, rest) = rest.split_at(self.key_len);
                key
            })
        })
    }

    #[inline(always)]
    fn hash_all(self, isa: impl Isa, hasher: impl Hasher, firsts: &mut [u64], steps: &mut [u64]) {
        match if isa.is_portable() { 0 } else { self.key_len } {
            4 => hasher.hash_all_of_len::<4>(self.bytes.as_chunks().0, firsts, steps),
            8 => hasher.hash_all_of_len::<8>(self.bytes.as_chunks().0, firsts, steps),
            16 => hasher.hash_all_of_len::<16>(self.bytes.as_chunks().0, firsts, steps),
            32 => hasher.hash_all_of_len::<32>(self.bytes.as_chunks().0, firsts, steps),
            _ => hasher.hash_all(self.iter(), firsts, steps),
        }
    }
}

#[inline(always)]
fn part<T>(items: &[T], first: usize, count: usize) -> &[T] {
    let rest = items.get(first..).unwrap_or_default();
    &rest[..count.min(rest.len())]
}
