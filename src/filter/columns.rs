//! Batches whose keys lie in a column.

use super::Filter;
use super::batch::places;
use crate::batch::Keys;
use crate::{Column, Error};

impl<A> Filter<'_, A> {
    /// [`check_many`](Filter::check_many) for the keys of a [`Column`].
    ///
    /// # Errors
    /// [`Error::BadLength`] unless `answers` has one place for each key.
    pub fn check_column(&self, keys: Column<'_>, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        Ok(self.checker()(&Keys::of_column(keys), &mut places(answers, keys.len())?))
    }
}

impl Filter<'_> {
    /// [`add_many`](Filter::add_many) for the keys of a [`Column`].
    ///
    /// # Errors
    /// As for [`check_column`](Filter::check_column).
    pub fn add_column(&self, keys: Column<'_>, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        Ok(self.adder(self.memory.sharing())(&Keys::of_column(keys), &mut places(answers, keys.len())?))
    }

    /// [`add_column`](Filter::add_column) without atomics.
    ///
    /// # Errors
    /// As for [`check_column`](Filter::check_column).
    pub fn add_column_mut(&mut self, keys: Column<'_>, answers: Option<&mut [bool]>) -> Result<usize, Error> {
        Ok(self.adder(self.memory.sharing_if_exclusive())(&Keys::of_column(keys), &mut places(answers, keys.len())?))
    }
}
