//! Adding, checking and removing one key.

use super::Filter;
use crate::array::{Array, Atomic, Chosen, Frame, Plain, Sharing, with_stores};
use crate::error::impossible;
use crate::kind::{Add, Check, Layout, Operation, Remove, with_layout};
use crate::{Error, Key, Plan};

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
    pub fn check<Via>(&self, key: impl Key<Via>) -> bool {
        self.check_code(key.key_bytes().as_ref()) != 0
    }

    #[inline(always)]
    pub(crate) fn check_code(&self, key: &[u8]) -> i32 {
        self.check_quickly(key).unwrap_or_else(|| self.check_any(key))
    }

    /// `None` for a rare layout.
    #[inline(always)]
    pub(crate) fn check_quickly(&self, key: &[u8]) -> Option<i32> {
        with_layout!(self.plan, |L| if L::IS_RARE { None } else { Some(self.check_as::<L>(key)) })
    }

    #[inline(never)]
    pub(crate) fn check_any(&self, key: &[u8]) -> i32 {
        with_layout!(self.plan, |L| self.check_as::<L>(key))
    }

    #[inline(always)]
    fn check_as<L: Layout>(&self, key: &[u8]) -> i32 {
        apply::<L, _>(Check, &self.plan, self.memory.frame(), self.memory.array(), key)
    }
}

impl Filter<'_> {
    /// Adds `key`, and returns what [`check`](Filter::check) would have said before.
    ///
    /// Of several threads that add one key at once, one gets false; a counting filter may give it to more.
    #[inline(always)]
    pub fn add<Via>(&self, key: impl Key<Via>) -> bool {
        self.add_code(self.memory.sharing(), key.key_bytes().as_ref()) != 0
    }

    /// [`add`](Filter::add) without atomics.
    #[inline(always)]
    pub fn add_mut<Via>(&mut self, key: impl Key<Via>) -> bool {
        self.add_code(self.memory.sharing_if_exclusive(), key.key_bytes().as_ref()) != 0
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
        Ok(self.remove_code(self.memory.sharing(), key.key_bytes().as_ref())? != 0)
    }

    /// [`remove`](Filter::remove) without atomics.
    ///
    /// # Errors
    /// As for `remove`.
    #[inline(always)]
    pub fn remove_mut<Via>(&mut self, key: impl Key<Via>) -> Result<bool, Error> {
        Ok(self.remove_code(self.memory.sharing_if_exclusive(), key.key_bytes().as_ref())? != 0)
    }

    #[inline(always)]
    pub(crate) fn add_code(&self, sharing: Sharing, key: &[u8]) -> i32 {
        self.add_quickly(sharing, key).unwrap_or_else(|| self.add_any(sharing, key))
    }

    /// `None` for a thread's first write, and for a rare layout.
    #[inline(always)]
    pub(crate) fn add_quickly(&self, sharing: Sharing, key: &[u8]) -> Option<i32> {
        with_layout!(self.plan, |L| if L::IS_RARE {
            None
        } else {
            Some(self.apply_with::<L>(self.memory.choose_stores(sharing)?, Add, key))
        })
    }

    #[inline(never)]
    pub(crate) fn add_any(&self, sharing: Sharing, key: &[u8]) -> i32 {
        let stores = self.memory.stores(sharing);
        with_layout!(self.plan, |L| self.apply_with::<L>(stores, Add, key))
    }

    #[inline(always)]
    pub(crate) fn remove_code(&self, sharing: Sharing, key: &[u8]) -> Result<i32, Error> {
        with_layout!(self.plan, |L| if L::REMOVES {
            Ok(self.apply_with::<L>(self.memory.stores(sharing), Remove, key))
        } else {
            Err(Error::WrongKind)
        })
    }

    #[inline(always)]
    fn apply_with<L: Layout>(
        &self,
        stores: Chosen<'_>,
        operation: impl Operation<Plain> + Operation<Atomic>,
        key: &[u8],
    ) -> i32 {
        with_stores!(stores, |array| apply::<L, _>(operation, &self.plan, self.memory.frame(), array, key))
    }
}
