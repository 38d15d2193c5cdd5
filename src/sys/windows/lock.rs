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
const SHARED: LOCK_FILE_FLAGS = 0;

impl File {
    pub(super) fn lock_to_load(&self) {
        // Without locks, the checksum still refuses a torn file.
        let _ = self.lock(TURN, SHARED);
    }

    /// Waits for a write in place to end, and keeps further ones out. False if the file system has no locks.
    pub fn lock_to_map(&self) -> bool {
        self.lock(MAPPED, SHARED).is_ok()
    }

    /// Runs `replace` once loads have ended and the file is closed. Fails with `ERROR_BUSY` while it is mapped.
    pub fn unless_live<T>(mut self, replace: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        self.write_locked(|_| Ok(()))?;
        drop(self);
        replace()
    }

    /// Runs `write` once loads and other writes in place have ended. Fails with `ERROR_BUSY` while the file is mapped.
    pub fn write_locked(&mut self, write: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let locked = self
            .lock(TURN, LOCKFILE_EXCLUSIVE_LOCK)
            .and_then(|()| self.lock(MAPPED, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY));
        if locked == Err(failure(ERROR_LOCK_VIOLATION)) { Err(failure(ERROR_BUSY)) } else { write(self) }
    }

    /// A program's lock comes with an open handle, which already bars a rename.
    pub fn is_locked(&self) -> bool {
        false
    }

    /// After a mere close, Windows may take its time to release them.
    pub(super) fn unlock_all(&self) {
        for byte in [MAPPED, TURN] {
            // SAFETY: it takes any numbers, and fails harmlessly where there is no lock.
            unsafe { UnlockFile(self.handle, byte, FAR, 1, 0) };
        }
    }

    fn lock(&self, byte: u32, flags: LOCK_FILE_FLAGS) -> Result<(), Error> {
        let mut place = OVERLAPPED::default();
        (place.Anonymous.Anonymous.Offset, place.Anonymous.Anonymous.OffsetHigh) = (byte, FAR);
        // SAFETY: the handle is synchronous, so the call is done with `place` when it returns.
        succeeded(unsafe { LockFileEx(self.handle, flags, 0, 1, 0, &raw mut place) })
    }
}
