//! Batches whose keys come from an iterator.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use arrayvec::ArrayVec;

use super::Filter;
use super::batch::on_keys;
use crate::array::Sharing;
use crate::key::{CHUNK, Key};

impl<A> Filter<'_, A> {
    /// The answers of [`check`](Filter::check) for each key, at the speed of a batch. It reads up
    /// to 256 keys ahead, and checks them at once.
    ///
    /// ```
    /// let filter = bloom::Filter::blocked(1000, 1e-6)?;
    /// filter.add_all(0..10_u32);
    /// assert!(filter.check_all(8..12_u32).eq([true, true, false, false]));
    /// # Ok::<(), bloom::Error>(())
    /// ```
    pub fn check_all<K: Key<Via>, Via>(&self, keys: impl IntoIterator<Item = K>) -> impl Iterator<Item = bool> {
        chunks(keys).flat_map(|keys| {
            let mut answers = [false; CHUNK];
            let checked = on_keys(&keys, Some(&mut answers[..keys.len()]), self.checker());
            debug_assert!(checked.is_ok());
            answers.into_iter().take(keys.len())
        })
    }
}

impl Filter<'_> {
    /// Adds all keys at the speed of a batch, and returns how many seemed present before. It reads
    /// up to 256 keys ahead. `Extend` does the same without atomics.
    pub fn add_all<K: Key<Via>, Via>(&self, keys: impl IntoIterator<Item = K>) -> usize {
        self.add_all_with(self.memory.sharing(), keys)
    }

    fn add_all_with<K: Key<Via>, Via>(&self, sharing: Sharing, keys: impl IntoIterator<Item = K>) -> usize {
        chunks(keys).flat_map(|keys| on_keys(&keys, None, self.adder(sharing))).sum()
    }
}

fn chunks<K>(keys: impl IntoIterator<Item = K>) -> impl Iterator<Item = ArrayVec<K, CHUNK>> {
    let mut keys = keys.into_iter().fuse();
    core::iter::from_fn(move || {
        Some(keys.by_ref().take(CHUNK).collect::<ArrayVec<K, CHUNK>>()).filter(|chunk| !chunk.is_empty())
    })
}

/// `Extend` has no room for the parameter that tells two ways to be a [`Key`] apart, so it lists the types.
macro_rules! extend_with {
    ($($(#[$condition:meta])? $([$constant:ident])? <$key:ty>),*) => {$(
        $(#[$condition])?
        impl<'k $(, const $constant: usize)?> Extend<$key> for Filter<'_> {
            fn extend<I: IntoIterator<Item = $key>>(&mut self, keys: I) {
                self.add_all_with(self.memory.sharing_if_exclusive(), keys);
            }
        }
    )*};
    (both: $($key:ty),*) => { extend_with!($(<$key>, <&'k $key>),*); };
}

extend_with!(both: u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, IpAddr, Ipv4Addr, Ipv6Addr);
extend_with!(both: char, SocketAddr, &'k str, &'k [u8]);
extend_with!([N] <[u8; N]>, [N] <&'k [u8; N]>);
#[cfg(feature = "std")]
extend_with!(both: std::string::String, std::vec::Vec<u8>);
