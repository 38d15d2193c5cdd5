//! Adding, checking and removing one key.
//!
//! A plan always fits its array. Where the types cannot show that, the answer left over is "maybe
//! present", so that even a bug could not cause a false negative.

use super::Filter;
use crate::cells::{Sharing, with_writer};
use crate::probe::single::{self, Add, Check, Remove};
use crate::probe::{Counting, with_probe};
use crate::{Error, Kind};

impl<A> Filter<'_, A> {
    /// Whether `key` may be present. False means that it certainly is not.
    #[inline(always)]
    #[must_use]
    pub fn check(&self, key: impl AsRef<[u8]>) -> bool {
        let key = key.as_ref();
        with_probe!(self.plan, self.memory.cells(), |probe| single::run(
            Check, probe, &self.plan, key
        ))
        .unwrap_or(true)
    }
}

impl Filter<'_> {
    /// Adds `key`, and returns what [`check`](Filter::check) would have said before.
    ///
    /// Threads that add the same key at the same moment may all get false.
    #[inline(always)]
    pub fn add(&self, key: impl AsRef<[u8]>) -> bool {
        self.add_as(self.memory.sharing(), key.as_ref())
    }

    /// [`add`](Filter::add) without atomics.
    #[inline(always)]
    pub fn add_mut(&mut self, key: impl AsRef<[u8]>) -> bool {
        self.add_as(Sharing::Nobody, key.as_ref())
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
        self.remove_as(self.memory.sharing(), key.as_ref())
    }

    /// [`remove`](Filter::remove) without atomics.
    ///
    /// # Errors
    /// As for `remove`.
    #[inline(always)]
    pub fn remove_mut(&mut self, key: impl AsRef<[u8]>) -> Result<bool, Error> {
        self.remove_as(Sharing::Nobody, key.as_ref())
    }

    #[inline(always)]
    fn add_as(&self, sharing: Sharing, key: &[u8]) -> bool {
        with_writer!(self.writer(sharing), |cells| with_probe!(self.plan, cells, |probe| {
            single::run(Add, probe, &self.plan, key)
        }))
        .unwrap_or(true)
    }

    #[inline(always)]
    fn remove_as(&self, sharing: Sharing, key: &[u8]) -> Result<bool, Error> {
        if self.plan.kind != Kind::Counting {
            return Err(Error::WrongKind);
        }
        Ok(with_writer!(self.writer(sharing), |cells| Counting::new(cells).is_some_and(
            #[inline(always)]
            |probe| single::run(Remove, probe, &self.plan, key)
        )))
    }
}
