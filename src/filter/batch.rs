//! Adding and checking many keys in one call.

use super::Filter;
use crate::array::{Answers, Sharing};
use crate::batch::{self, Keys};
use crate::kind::{Layout, with_layout};
use crate::{Error, Key};

impl<A> Filter<'_, A> {
    /// Checks keys of `key_len` bytes that lie back to back, and returns how many may be present.
    ///
    /// The answers are exactly those of a loop over [`check`](Filter::check).
    ///
    /// ```
    /// let filter = bloom::Filter::blocked(1000, 1e-6)?;
    /// let addresses = [[192, 0, 2, 1], [192, 0, 2, 2], [192, 0, 2, 3]];
    /// filter.add_many(addresses[..2].as_flattened(), 4, None)?;
    ///
    /// let mut answers = [false; 3];
    /// assert_eq!(filter.check_many(addresses.as_flattened(), 4, Some(&mut answers))?, 2);
    /// assert_eq!(answers, [true, true, false]);
    /// # Ok::<(), bloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::BadLength`] unless `keys` is a whole number of keys, and `answers` has one place for each.
    #[inline]
    pub fn check_many(&self, keys: &[u8], key_len: usize, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        on_packed(keys, key_len, answers, self.checker())
    }

    /// [`check_many`](Filter::check_many) for a slice of any [`Key`].
    ///
    /// # Errors
    /// [`Error::BadLength`] unless `answers` has one place for each key.
    #[inline]
    pub fn check_keys<Via>(&self, keys: &[impl Key<Via>], answers: Option<&mut [bool]>) -> Result<usize, Error> {
        on_keys(keys, answers, self.checker())
    }

    pub(super) fn checker(&self) -> impl Fn(&Keys<'_>, &mut Answers<'_>) -> usize {
        |keys, answers| batch::check(&self.plan, self.memory.read_only(), keys, answers)
    }
}

impl Filter<'_> {
    /// Adds keys of `key_len` bytes that lie back to back, and returns how many seemed present before.
    ///
    /// The answers and the bits are exactly those of a loop over [`add`](Filter::add).
    ///
    /// # Errors
    /// As for [`check_many`](Filter::check_many).
    #[inline]
    pub fn add_many(&self, keys: &[u8], key_len: usize, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        on_packed(keys, key_len, answers, self.adder(self.memory.sharing()))
    }

    /// [`add_many`](Filter::add_many) without atomics.
    ///
    /// # Errors
    /// As for [`check_many`](Filter::check_many).
    #[inline]
    pub fn add_many_mut(&mut self, keys: &[u8], key_len: usize, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        on_packed(keys, key_len, answers, self.adder(self.memory.sharing_if_exclusive()))
    }

    /// [`add_many`](Filter::add_many) for a slice of any [`Key`].
    ///
    /// # Errors
    /// As for [`check_keys`](Filter::check_keys).
    #[inline]
    pub fn add_keys<Via>(&self, keys: &[impl Key<Via>], answers: Option<&mut [bool]>) -> Result<usize, Error> {
        on_keys(keys, answers, self.adder(self.memory.sharing()))
    }

    /// [`add_keys`](Filter::add_keys) without atomics.
    ///
    /// # Errors
    /// As for [`check_keys`](Filter::check_keys).
    #[inline]
    pub fn add_keys_mut<Via>(&mut self, keys: &[impl Key<Via>], answers: Option<&mut [bool]>) -> Result<usize, Error> {
        on_keys(keys, answers, self.adder(self.memory.sharing_if_exclusive()))
    }

    /// Takes back one add of each key, as a loop over [`remove`](Filter::remove) would. The keys have `key_len`
    /// bytes and lie back to back. Returns how many were present.
    ///
    /// # Errors
    /// Those of [`remove`](Filter::remove) and [`check_many`](Filter::check_many).
    pub fn remove_many(&self, keys: &[u8], key_len: usize, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        on_packed(keys, key_len, answers, self.remover()?)
    }

    /// [`remove_many`](Filter::remove_many) for a slice of any [`Key`].
    ///
    /// # Errors
    /// Those of [`remove`](Filter::remove) and [`check_keys`](Filter::check_keys).
    pub fn remove_keys<Via>(&self, keys: &[impl Key<Via>], answers: Option<&mut [bool]>) -> Result<usize, Error> {
        on_keys(keys, answers, self.remover()?)
    }

    pub(crate) fn remover(&self) -> Result<impl Fn(&Keys<'_>, &mut Answers<'_>) -> usize, Error> {
        let remove = |keys: &Keys<'_>, answers: &mut Answers<'_>| {
            batch::remove(&self.plan, &self.memory, self.memory.sharing(), keys, answers)
        };
        with_layout!(self.plan, |L| L::REMOVES).then_some(remove).ok_or(Error::WrongKind)
    }

    pub(super) fn adder(&self, sharing: Sharing) -> impl Fn(&Keys<'_>, &mut Answers<'_>) -> usize {
        move |keys, answers| batch::add(&self.plan, &self.memory, sharing, keys, answers)
    }
}

fn on_packed(
    keys: &[u8],
    key_len: usize,
    answers: Option<&mut [bool]>,
    run: impl Fn(&Keys<'_>, &mut Answers<'_>) -> usize,
) -> Result<usize, Error> {
    let count = keys.len().checked_div(key_len).unwrap_or(0);
    if count * key_len != keys.len() {
        return Err(Error::BadLength);
    }
    Ok(run(&Keys::Packed { bytes: keys, len: key_len, count }, &mut places(answers, count)?))
}

pub(super) fn on_keys<K: Key<Via>, Via>(
    keys: &[K],
    answers: Option<&mut [bool]>,
    run: impl Fn(&Keys<'_>, &mut Answers<'_>) -> usize,
) -> Result<usize, Error> {
    let (mut answers, mut present) = (places(answers, keys.len())?, 0);
    K::in_batches(keys, |keys| present += run(&keys, &mut answers));
    Ok(present)
}

/// A place for each of `count` answers, or none.
pub(super) fn places(answers: Option<&mut [bool]>, count: usize) -> Result<Answers<'_>, Error> {
    if answers.as_ref().is_some_and(|answers| answers.len() != count) {
        Err(Error::BadLength)
    } else {
        Ok(Answers::of(answers.unwrap_or_default()))
    }
}
