//! Adding, checking and removing one key.

use super::Filter;
use crate::array::{Chosen, Sharing, with_stores};
use crate::kind::{self, Add, Check, Layout, blocked, with_layout};
use crate::plan::Version;
use crate::{Error, Key, Kind, Plan};

impl<A> Filter<'_, A> {
    /// Whether `key` may be present. False means that it certainly is not.
    #[inline(always)]
    #[must_use]
    pub fn check<Via>(&self, key: impl Key<Via>) -> bool {
        let key = key.key_bytes();
        0 != match self.inlined_rounds() {
            1 => blocked::inlined::<1, _>(Check, self.parts(), key.as_ref()),
            2 => blocked::inlined::<2, _>(Check, self.parts(), key.as_ref()),
            _ => kind::check(&{ self.plan }, self.memory.alias().read_only(), key.as_ref()),
        }
    }

    /// 1 or 2 for the blocked filters whose calls inline whole. Any other filter takes a call, which keeps the
    /// caller's loop short. That call gets copies of the fields, so that LLVM can keep them in registers across the loop.
    #[inline(always)]
    fn inlined_rounds(&self) -> u8 {
        let Plan { kind, version, hash_bits, hashes, .. } = self.plan;
        if (kind == Kind::Blocked) & (version == Version::Two) & (hash_bits == 64) { hashes / 8 } else { 0 }
    }

    /// The adds of `key` less its removals. It is never too low, and too high no more often than a
    /// check is wrong. `u64::MAX` means that a filter which ran out of room has lost count.
    ///
    /// # Errors
    /// [`Error::WrongKind`] unless the filter is a counting one.
    pub fn count<Via>(&self, key: impl Key<Via>) -> Result<u64, Error> {
        let key = key.key_bytes();
        with_layout!(self.plan, |L| L::REMOVES.then(|| L::count(self.parts(), key.as_ref()))).ok_or(Error::WrongKind)
    }
}

impl Filter<'_> {
    /// Adds `key`, and returns what [`check`](Filter::check) would have said before.
    ///
    /// Of several threads that add one key at once, one gets false; a counting filter or a window may give it to more.
    #[inline(always)]
    pub fn add<Via>(&self, key: impl Key<Via>) -> bool {
        self.add_with(self.memory.sharing(), key.key_bytes().as_ref())
    }

    /// [`add`](Filter::add) without atomics.
    #[inline(always)]
    pub fn add_mut<Via>(&mut self, key: impl Key<Via>) -> bool {
        self.add_with(self.memory.sharing_if_exclusive(), key.key_bytes().as_ref())
    }

    /// Takes back one add of `key`. Returns false, and changes nothing, if the key is absent.
    ///
    /// Remove only keys that were added. A false positive looks present too, and removing it takes
    /// back an add of another key, which is then lost.
    ///
    /// ```
    /// let filter = bloom::Filter::counting(1000, 0.01)?;
    /// filter.add("mistake");
    /// assert!(filter.remove("mistake")?);
    /// assert!(!filter.check("mistake"));
    /// # Ok::<(), bloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::WrongKind`] unless the filter is a counting one.
    #[inline(always)]
    pub fn remove<Via>(&self, key: impl Key<Via>) -> Result<bool, Error> {
        self.remove_with(self.memory.sharing(), key.key_bytes().as_ref())
    }

    /// [`remove`](Filter::remove) without atomics.
    ///
    /// # Errors
    /// As for `remove`.
    #[inline(always)]
    pub fn remove_mut<Via>(&mut self, key: impl Key<Via>) -> Result<bool, Error> {
        self.remove_with(self.memory.sharing_if_exclusive(), key.key_bytes().as_ref())
    }

    #[inline(always)]
    fn add_with(&self, sharing: Sharing, key: &[u8]) -> bool {
        0 != match (self.inlined_rounds(), self.memory.atomic_array().choose_stores(sharing, false)) {
            (1, chosen) => with_stores!(chosen, |array| blocked::inlined::<1, _>(Add, self.parts().with(array), key)),
            (2, Chosen::Plain(array)) => blocked::inlined::<2, _>(Add, self.parts().with(array), key),
            _ => kind::add(&{ self.plan }, &self.memory.alias(), sharing, key),
        }
    }

    #[inline(always)]
    fn remove_with(&self, sharing: Sharing, key: &[u8]) -> Result<bool, Error> {
        kind::remove(&self.plan, &self.memory, sharing, key).map(|present| present != 0)
    }
}
