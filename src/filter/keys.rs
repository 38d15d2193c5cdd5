//! Adding, checking and removing one key.
//!
//! A plan always fits its array. Where the types cannot show that, the answer left over is "maybe
//! present", so that even a bug could not cause a false negative.

use super::Filter;
use crate::cells::{Sharing, Writer, with_writer};
use crate::probe::{Counting, Insert, Probe, with_probe};
use crate::{Error, Kind};

impl<A> Filter<'_, A> {
    /// Whether `key` may be present. False means that it certainly is not.
    #[inline(always)]
    #[must_use]
    pub fn check(&self, key: impl AsRef<[u8]>) -> bool {
        self.check_code(key.as_ref()) != 0
    }

    /// This and its kin answer as C does: see [`Probe::check_key`].
    #[inline(always)]
    pub(crate) fn check_code(&self, key: &[u8]) -> i32 {
        let (rounds, secret) = (self.plan.rounds(), self.plan.secret);
        with_probe!(self.plan, self.memory.cells(), |probe| probe.check_key(rounds, secret, key), else 1)
    }
}

impl Filter<'_> {
    /// Adds `key`, and returns what [`check`](Filter::check) would have said before.
    ///
    /// Threads that add the same key at the same moment may all get false.
    #[inline(always)]
    pub fn add(&self, key: impl AsRef<[u8]>) -> bool {
        self.add_code(self.memory.sharing(), key.as_ref()) != 0
    }

    /// [`add`](Filter::add) without atomics.
    #[inline(always)]
    pub fn add_mut(&mut self, key: impl AsRef<[u8]>) -> bool {
        self.add_code(Sharing::Nobody, key.as_ref()) != 0
    }

    /// Takes back one add of `key`. Returns false, and changes nothing, if the key is absent.
    ///
    /// Remove only keys that were added. A false positive looks present too, and removing it counts
    /// down the counters of other keys, which may then be lost.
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
    pub fn remove(&self, key: impl AsRef<[u8]>) -> Result<bool, Error> {
        Ok(self.remove_code(self.memory.sharing(), key.as_ref())? != 0)
    }

    /// [`remove`](Filter::remove) without atomics.
    ///
    /// # Errors
    /// As for `remove`.
    #[inline(always)]
    pub fn remove_mut(&mut self, key: impl AsRef<[u8]>) -> Result<bool, Error> {
        Ok(self.remove_code(Sharing::Nobody, key.as_ref())? != 0)
    }

    #[inline(always)]
    pub(crate) fn add_code(&self, sharing: Sharing, key: &[u8]) -> i32 {
        self.add_with(self.writer(sharing), key)
    }

    /// `None` if the add needs a turn, and so has work left to do after its last call.
    #[cfg(feature = "capi")]
    #[inline(always)]
    pub(crate) fn add_without_turn(&self, key: &[u8]) -> Option<i32> {
        Some(self.add_with(self.memory.writer_without_turn(self.memory.sharing(), self.takes_turns())?, key))
    }

    #[inline(always)]
    fn add_with(&self, writer: Writer<'_>, key: &[u8]) -> i32 {
        let (rounds, secret) = (self.plan.rounds(), self.plan.secret);
        with_writer!(writer, |cells| with_probe!(self.plan, cells, |probe| probe.add_key(rounds, secret, key), else 1))
    }

    #[inline(always)]
    pub(crate) fn remove_code(&self, sharing: Sharing, key: &[u8]) -> Result<i32, Error> {
        if self.plan.kind != Kind::Counting {
            return Err(Error::WrongKind);
        }
        Ok(with_writer!(self.writer(sharing), |cells| match Counting::new(cells) {
            Some(probe) => probe.remove_key(self.plan.rounds(), self.plan.secret, key),
            None => 0,
        }))
    }
}
