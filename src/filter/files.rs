//! Filters to and from paths.

use std::path::Path;

use super::{Filter, View};
use crate::sys::c_path;
use crate::{Error, Plan, storage};

impl<A> Filter<'_, A> {
    /// Replaces the file at `path` atomically and durably.
    ///
    /// Other threads may go on adding: the file holds every key added before the call.
    ///
    /// # Errors
    /// [`Error::System`] or [`Error::NoMemory`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        storage::save(self.parts(), &c_path(path.as_ref())?)
    }
}

impl Filter<'_> {
    /// Makes all keys so far survive a power cut.
    ///
    /// # Errors
    /// [`Error::WrongKind`] unless the filter lives in a file, or [`Error::System`].
    pub fn sync(&self) -> Result<(), Error> {
        self.memory.sync()
    }
}

impl Filter<'static> {
    /// Reads a file of this library or of libbloom 2.0.
    ///
    /// # Errors
    /// [`Error::System`], or those of [`Filter::deserialize`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        storage::load(&c_path(path.as_ref())?).map(Self::from_parts).map_err(|(error, _)| error)
    }

    /// A blocked or counting filter, or a window, that lives in the file at `path`. With a plan, the file is
    /// made if there is none, and must have that plan if there is. All processes that open it see
    /// each add at once, and no kill loses a finished one. The first to open it verifies it, and the last
    /// to drop it gives it a checksum again.
    ///
    /// # Safety
    /// While the filter lives, nothing but this library may write to the file or cut it short.
    ///
    /// # Errors
    /// [`Error::Mismatch`], [`Error::WrongKind`], or those of [`Filter::load`].
    #[allow(unsafe_code)]
    pub unsafe fn open(path: impl AsRef<Path>, plan: Option<&Plan>) -> Result<Self, Error> {
        // SAFETY: the caller keeps other writers away from the file.
        unsafe { storage::open(&c_path(path.as_ref())?, plan, true) }.map(Self::from_parts)
    }

    /// Like [`Filter::open`], but it neither verifies the file nor seals it. That saves two passes over a
    /// huge file, and lets damage go unnoticed.
    ///
    /// # Safety
    /// As for [`Filter::open`].
    ///
    /// # Errors
    /// As for [`Filter::open`].
    #[allow(unsafe_code)]
    pub unsafe fn open_without_checksum(path: impl AsRef<Path>, plan: Option<&Plan>) -> Result<Self, Error> {
        // SAFETY: the caller keeps other writers away from the file.
        unsafe { storage::open(&c_path(path.as_ref())?, plan, false) }.map(Self::from_parts)
    }
}

impl View<'static> {
    /// Verifies and maps a file, whose pages all processes then share. Systems other than Linux and
    /// Windows take a copy.
    ///
    /// # Safety
    /// While the view lives, nothing may write to the file or cut it short: checks would miss keys
    /// or raise SIGBUS. Replacing it by a rename is fine, and so is [`Filter::save`].
    ///
    /// # Errors
    /// As for [`Filter::load`].
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self, Error> {
        // SAFETY: the caller keeps all writers away from the file.
        unsafe { storage::map(&c_path(path.as_ref())?) }.map(Self::from_parts)
    }
}
