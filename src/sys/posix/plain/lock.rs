//! Locks where no byte range can belong to an open file. A process's `fcntl` locks end with any close
//! of that file, so only `flock` can guard a live filter. It has two modes: a live filter holds a
//! shared lock, and a save an exclusive one. None is left for views, which are therefore copies.

use rustix::fd::AsRawFd;
use rustix::fs::FlockOperation::{
    self, NonBlockingLockExclusive as EXCLUSIVE, NonBlockingLockShared as SHARED, Unlock,
};

use super::super::{BUSY, File, call, pause};
use crate::Error;

/// In pauses: 5 ms outlasts another save's rename, and a second most loads under a program's lock.
const BRIEFLY: u32 = 25;
const PATIENTLY: u32 = 5000;

impl File {
    pub fn lock_to_map(&self) -> bool {
        false
    }

    pub fn admit_live(&self) {}

    pub fn has_verified_view(&self) -> bool {
        false
    }

    /// Only views ask, and they are copies.
    pub fn is_open_live(&self) -> bool {
        false
    }

    pub(in super::super) fn lock_to_live(&self) -> Result<(), Error> {
        (0..PATIENTLY).any(|_| !self.is_refused(SHARED));
        self.flock(SHARED)
    }

    /// Runs `replace`, unless the file is open live: then it fails with EBUSY.
    pub fn unless_live<T>(mut self, replace: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        self.locked(|_| replace())
    }

    /// Runs `seal` only if nobody has a lock on the file, and keeps it so meanwhile.
    pub fn if_closed(&mut self, seal: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.flock(EXCLUSIVE)?;
        let result = seal(self);
        self.unlock();
        result
    }

    /// Runs `write`, unless the file is open live: then it fails with EBUSY. No other lock can hide a live filter's.
    pub fn write_locked(&mut self, write: impl FnOnce(&mut Self, bool) -> Result<(), Error>) -> Result<(), Error> {
        self.locked(|file| write(file, true))
    }

    /// An exclusive lock that lasts is the program's own, under which it may save.
    fn locked<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let mut rounds = 0..PATIENTLY / BRIEFLY;
        while self.stays_refused(EXCLUSIVE) && self.flock(SHARED).is_ok() {
            self.unlock();
            rounds.next().ok_or(BUSY)?;
        }
        let result = body(self);
        self.unlock();
        result
    }

    /// Whether a program holds a lock on the file. Linux does not show a process its own `fcntl` locks.
    pub fn is_locked(&self) -> bool {
        // SAFETY: all zeros is a valid lock on the whole file, and the command takes a pointer to one.
        let has_range_lock = unsafe {
            let mut lock = libc::flock { l_type: libc::F_WRLCK as _, ..core::mem::zeroed() };
            libc::fcntl(self.descriptor.as_raw_fd(), libc::F_GETLK, &raw mut lock) == 0
                && lock.l_type != libc::F_UNLCK as _
        };
        let stays_locked = self.stays_refused(EXCLUSIVE);
        self.unlock();
        // On the BSDs the two kinds of lock conflict, so `flock` sees both, and the other test has no patience.
        stays_locked || has_range_lock && cfg!(any(target_os = "linux", target_os = "android"))
    }

    fn stays_refused(&self, mode: FlockOperation) -> bool {
        (0..BRIEFLY).all(|_| self.is_refused(mode))
    }

    /// Takes the lock if it can, and pauses if somebody else has it.
    fn is_refused(&self, mode: FlockOperation) -> bool {
        let refused = self.flock(mode) == Err(Error::System(libc::EWOULDBLOCK));
        if refused {
            pause();
        }
        refused
    }

    /// Explicitly, since a child that was forked meanwhile shares the open file.
    fn unlock(&self) {
        // It fails only where there was no lock to take.
        let _ = self.flock(Unlock);
    }

    fn flock(&self, operation: FlockOperation) -> Result<(), Error> {
        call(|| rustix::fs::flock(self.descriptor, operation))
    }
}
