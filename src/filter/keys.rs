//! Adding, checking and removing one key.

use super::Filter;
use crate::array::{Array, Frame, Sharing, with_stores};
use crate::error::impossible;
use crate::kind::{Add, Check, Layout, Operation, Remove, with_layout};
use crate::{Error, Plan};

/// Answers 0 or 1, as do the `_code` methods: see [`Layout::one_key`].
#[inline(always)]
fn apply<L: Layout, S: Copy>(
    operation: impl Operation<S>,
    plan: &Plan,
    frame: Frame<'_>,
    array: Array<'_, S>,
    key: &[u8],
) -> i32 {
    match L::probe(plan, frame, array) {
        Some(probe) => L::one_key(operation, plan, frame, probe, key),
        None => impossible(1),
    }
}

impl<A> Filter<'_, A> {
    /// Whether `key` may be present. False means that it certainly is not.
    #[inline(always)]
    #[must_use]
    pub fn check(&self, key: impl AsRef<[u8]>) -> bool {
        self.check_code(key.as_ref()) != 0
    }

    #[inline(always)]
    pub(crate) fn check_code(&self, key: &[u8]) -> i32 {
        with_layout!(self.plan, |L| apply::<L, _>(Check, &self.plan, self.memory.frame(), self.memory.array(), key))
    }
}

impl Filter<'_> {
    /// Adds `key`, and returns what [`check`](Filter::check) would have said before.
    ///
    /// Of several threads that add one key at once, one gets false; a counting filter may give it to more.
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
        with_layout!(self.plan, |L| with_stores!(self.memory, sharing, |array| apply::<L, _>(
            Add,
            &self.plan,
            self.memory.frame(),
            array,
            key
        )))
    }

    #[inline(always)]
    pub(crate) fn remove_code(&self, sharing: Sharing, key: &[u8]) -> Result<i32, Error> {
        with_layout!(self.plan, |L| if L::REMOVES {
            Ok(with_stores!(self.memory, sharing, |array| apply::<L, _>(
                Remove,
                &self.plan,
                self.memory.frame(),
                array,
                key
            )))
        } else {
            Err(Error::WrongKind)
        })
    }
}
