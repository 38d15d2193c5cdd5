//! Adding and checking many keys in one call.

use super::Filter;
use crate::Error;
use crate::cells::{Sharing, with_writer};
use crate::probe::{Add, Check, Keys, Packed, batch, with_probe};

/// A writer gives up its turn after this many keys, so that another thread never waits long.
const KEYS_PER_TURN: usize = 1 << 14;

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
        self.check_reporting(packed(keys, key_len)?, answers)
    }

    /// [`check_many`](Filter::check_many) for keys of any lengths.
    ///
    /// # Errors
    /// [`Error::BadLength`] unless `answers` has one place for each key.
    #[inline]
    pub fn check_keys(&self, keys: &[impl AsRef<[u8]>], answers: Option<&mut [bool]>) -> Result<usize, Error> {
        self.check_reporting(keys, answers)
    }

    #[inline]
    fn check_reporting(&self, keys: impl Keys, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        let report = &mut report_to(answers, keys)?;
        Ok(if batch::pays(self.plan.bytes, keys.count()) {
            self.check_batch(keys, report)
        } else {
            keys.one_by_one(report, |key| self.check(key))
        })
    }

    pub(crate) fn check_batch(&self, keys: impl Keys, report: &mut dyn FnMut(&[bool])) -> usize {
        let (plan, cells) = (&self.plan, self.memory.cells());
        with_probe!(plan, cells, |probe| batch::run(Check, probe, plan, keys, report), else keys.count())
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
        self.add_reporting(self.memory.sharing(), packed(keys, key_len)?, answers)
    }

    /// [`add_many`](Filter::add_many) without atomics.
    ///
    /// # Errors
    /// As for [`check_many`](Filter::check_many).
    #[inline]
    pub fn add_many_mut(&mut self, keys: &[u8], key_len: usize, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        self.add_reporting(Sharing::Nobody, packed(keys, key_len)?, answers)
    }

    /// [`add_many`](Filter::add_many) for keys of any lengths.
    ///
    /// # Errors
    /// As for [`check_keys`](Filter::check_keys).
    #[inline]
    pub fn add_keys(&self, keys: &[impl AsRef<[u8]>], answers: Option<&mut [bool]>) -> Result<usize, Error> {
        self.add_reporting(self.memory.sharing(), keys, answers)
    }

    /// [`add_keys`](Filter::add_keys) without atomics.
    ///
    /// # Errors
    /// As for [`check_keys`](Filter::check_keys).
    #[inline]
    pub fn add_keys_mut(&mut self, keys: &[impl AsRef<[u8]>], answers: Option<&mut [bool]>) -> Result<usize, Error> {
        self.add_reporting(Sharing::Nobody, keys, answers)
    }

    #[inline]
    fn add_reporting(&self, sharing: Sharing, keys: impl Keys, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        let report = &mut report_to(answers, keys)?;
        Ok(if batch::pays(self.plan.bytes, keys.count()) {
            self.add_batch(sharing, keys, report)
        } else {
            keys.one_by_one(report, |key| self.add_code(sharing, key) != 0)
        })
    }

    pub(crate) fn add_batch(&self, sharing: Sharing, mut keys: impl Keys, report: &mut dyn FnMut(&[bool])) -> usize {
        let mut present = 0;
        while keys.count() > 0 {
            let part = keys.part(0, KEYS_PER_TURN);
            present += with_writer!(self.writer(sharing), |cells| {
                with_probe!(self.plan, cells, |probe| batch::run(Add, probe, &self.plan, part, report), else part.count())
            });
            keys = keys.part(KEYS_PER_TURN, usize::MAX);
        }
        present
    }
}

#[inline]
fn packed(keys: &[u8], key_len: usize) -> Result<Packed<'_>, Error> {
    Packed::new(keys, key_len, keys.len().checked_div(key_len).unwrap_or(0)).ok_or(Error::BadLength)
}

/// Fills `answers` from the front, as the batch reports them.
fn report_to(mut answers: Option<&mut [bool]>, keys: impl Keys) -> Result<impl FnMut(&[bool]), Error> {
    if answers.as_ref().is_some_and(|answers| answers.len() != keys.count()) {
        return Err(Error::BadLength);
    }
    Ok(move |reported: &[bool]| {
        if let Some(front) = answers.as_mut().and_then(|answers| answers.split_off_mut(..reported.len())) {
            front.copy_from_slice(reported);
        }
    })
}
