//! Locks that keep a write in place away from loads, mappings and other such writes. They belong to a
//! handle, and lie far past the end of any file, where they hinder no read or write.
//!
//! A rename needs none: Windows replaces no file that is open or mapped.

use windows_sys::Win32::Foundation::{ERROR_BUSY, ERROR_LOCK_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::OVERLAPPED;

use super::{File, failure, succeeded};
use crate::Error;

const FAR: u32 = 0x7fff_b100;
/// Loads share this byte, and a save waits for it.
const TURN: u32 = 0;
/// Mappings share this byte, and a save is refused it.
const MAPPED: u32 = 1;
/// Live filters share this byte, and a seal needs it alone.
const LIVE: u32 = 2;
/// Verified views share this byte.
const VERIFIED: u32 = 3;
const ALONE_AT_ONCE: LOCK_FILE_FLAGS = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
const SHARED: LOCK_FILE_FLAGS = 0;

impl File {
    pub(super) fn lock_to_load(&self) {
        // Without locks, the checksum still refuses a torn file.
        let _ = self.lock(TURN, SHARED);
    }

    /// Waits for a write in place to end, and keeps further ones out. False if the file system has no locks.
    pub fn lock_to_map(&self) -> bool {
        self.lock(MAPPED, SHARED).and_then(|()| self.lock(VERIFIED, SHARED)).is_ok()
    }

    /// Takes back the part of [`File::lock_to_map`] that keeps live filters out.
    pub fn admit_live(&self) {
        self.unlock(VERIFIED);
    }

    pub fn has_verified_view(&self) -> bool {
        self.is_held(VERIFIED)
    }

    pub fn is_open_live(&self) -> bool {
        self.is_held(LIVE)
    }

    pub(super) fn lock_to_live(&self) -> Result<(), Error> {
        self.lock(MAPPED, SHARED).and_then(|()| self.lock(LIVE, SHARED))
    }

    /// Runs `seal` only if the file is not open live, and keeps live filters and saves out meanwhile.
    pub fn if_closed(&mut self, seal: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.lock(TURN, SHARED).and_then(|()| self.lock(LIVE, ALONE_AT_ONCE)).and_then(|()| seal(self))
    }

    /// The only test for a lock is to take it.
    fn is_held(&self, byte: u32) -> bool {
        self.lock(byte, ALONE_AT_ONCE).map(|()| self.unlock(byte)) == Err(failure(ERROR_LOCK_VIOLATION))
    }

    /// Runs `replace` once loads have ended and the file is closed. Fails with `ERROR_BUSY` while it is mapped.
    pub fn unless_live<T>(mut self, replace: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        self.write_locked(|_, _| Ok(()))?;
        drop(self);
        replace()
    }

    /// Runs `write` once loads and other writes in place have ended. Fails with `ERROR_BUSY` while the file is mapped.
    pub fn write_locked(&mut self, write: impl FnOnce(&mut Self, bool) -> Result<(), Error>) -> Result<(), Error> {
        let locked = self.lock(TURN, LOCKFILE_EXCLUSIVE_LOCK).and_then(|()| self.lock(MAPPED, ALONE_AT_ONCE));
        if locked == Err(failure(ERROR_LOCK_VIOLATION)) {
            Err(failure(ERROR_BUSY))
        } else {
            write(self, locked.is_ok())
        }
    }

    /// A program's lock comes with an open handle, which already bars a rename.
    pub fn is_locked(&self) -> bool {
        false
    }

    /// After a mere close, Windows may take its time to release them.
    pub(super) fn unlock_all(&self) {
        [VERIFIED, LIVE, MAPPED, TURN].into_iter().for_each(|byte| self.unlock(byte));
    }

    fn unlock(&self, byte: u32) {
        // SAFETY: it takes any numbers, and fails harmlessly where there is no lock.
        unsafe { UnlockFile(self.handle, byte, FAR, 1, 0) };
    }

    fn lock(&self, byte: u32, flags: LOCK_FILE_FLAGS) -> Result<(), Error> {
        let mut place = OVERLAPPED::default();
        (place.Anonymous.Anonymous.Offset, place.Anonymous.Anonymous.OffsetHigh) = (byte, FAR);
        // SAFETY: the handle is synchronous, so the call is done with `place` when it returns.
        succeeded(unsafe { LockFileEx(self.handle, flags, 0, 1, 0, &raw mut place) })
    }
}
