//! Locks on a file: ours, which carry out the table in `storage/mod.rs`, and the program's, which a save must respect.
//!
//! Ours lie far past the end of any file, so that they cannot be taken for a program's.

use core::ffi::c_int;

use rustix::fd::AsRawFd;
use rustix::fs::FlockOperation::{NonBlockingLockExclusive, Unlock};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use super::super::{BUSY, File, call, call_libc, pause, this_process};
use super::{CACHED_BY_EACH_CLIENT, file_system_of, has_holes_in_memory};
use crate::Error;

/// The kernel's `flock64`, whose offsets have 64 bits on every CPU.
#[cfg(target_env = "gnu")]
type Lock = libc::flock64;
#[cfg(not(target_env = "gnu"))]
type Lock = libc::flock;

/// We never lock this byte, so a lock on it is a program's lock on the whole file.
const THEIRS: i64 = 0x7fff_b100_0000_0000 - 1;
/// A mapping holds a read lock on this byte. A write in place holds a write lock from here on,
/// whose length is its process number.
const OURS: i64 = THEIRS + 1;
/// A live filter's read lock covers this byte too. A rename and a seal hold such a write lock from here on.
const LIVE: i64 = OURS + 1;
/// A verified view holds a read lock on this byte too. No process number reaches it.
const VERIFIED: i64 = OURS + (1 << 32);
/// The one live filter that a network file system admits holds a write lock on this byte.
const ALONE: i64 = VERIFIED + 2;

/// Unlocks explicitly, since a child that was forked meanwhile shares the open file.
struct WriteLock<'a>(&'a mut File);

impl File {
    /// Waits for a write in place to end, and keeps further ones and live filters out. False if the file must not be
    /// mapped: its file system has no locks, a program's lock would hide ours, or a read could raise SIGBUS.
    pub fn lock_to_map(&self) -> bool {
        !has_holes_in_memory(self)
            && self.holder(THEIRS, 1).is_none()
            && self.lock(libc::F_RDLCK as _, OURS, 1) == Ok(true)
            && self.control(libc::F_OFD_SETLK, libc::F_RDLCK as _, VERIFIED, 1).is_ok()
    }

    /// Takes back the part of [`File::lock_to_map`] that keeps live filters out.
    pub fn admit_live(&self) {
        // It fails only where there was no lock to take.
        let _ = self.control(libc::F_OFD_SETLK, libc::F_UNLCK as _, VERIFIED, 1);
    }

    pub fn has_verified_view(&self) -> bool {
        self.holder(VERIFIED, 1).is_some_and(|lock| lock.l_start == VERIFIED)
    }

    pub fn is_open_live(&self) -> bool {
        self.holder(LIVE, 1).is_some_and(|lock| (lock.l_type.into(), lock.l_start) == (libc::F_RDLCK, OURS))
    }

    /// Waits for a save or a seal to end, and keeps further ones out.
    pub(in super::super) fn lock_to_live(&self) -> Result<(), Error> {
        if file_system_of(self).is_some_and(|kind| CACHED_BY_EACH_CLIENT.contains(&kind)) {
            self.control(libc::F_OFD_SETLK, libc::F_WRLCK as _, ALONE, 1).map_err(|_| BUSY)?;
        }
        if self.lock(libc::F_RDLCK as _, OURS, 2)? { Ok(()) } else { Err(Error::System(libc::ENOLCK)) }
    }

    /// Runs `replace`, unless the file is open live: then it fails with EBUSY.
    pub fn unless_live<T>(mut self, replace: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        self.lock(libc::F_WRLCK as _, LIVE, this_process() as i64)?;
        let _locked = WriteLock(&mut self);
        replace()
    }

    /// Runs `seal` only if it is certain that the file is not open live, and keeps it so meanwhile.
    pub fn if_closed(&mut self, seal: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        if !self.lock(libc::F_WRLCK as _, LIVE, this_process() as i64)? {
            return Err(BUSY);
        }
        let locked = WriteLock(self);
        seal(locked.0)
    }

    /// Runs `write` once another write in place has ended. Fails with EBUSY while the file is mapped. `write`
    /// learns whether that is certain, which it is not if a program's lock hides ours.
    pub fn write_locked(&mut self, write: impl FnOnce(&mut Self, bool) -> Result<(), Error>) -> Result<(), Error> {
        let is_certain = self.lock(libc::F_WRLCK as _, OURS, this_process() as i64)?;
        let locked = WriteLock(self);
        write(locked.0, is_certain)
    }

    /// Whether any program holds, or believes that it holds, a lock of its own on the file.
    pub fn is_locked(&self) -> bool {
        let flock = |operation| call(|| rustix::fs::flock(self.descriptor, operation));
        // The only test for `flock` is to take it. Another save may be doing just that, so a
        // refusal counts only if it lasts.
        let has_flock = || {
            let refused = flock(NonBlockingLockExclusive) == Err(Error::System(libc::EWOULDBLOCK));
            if refused {
                pause()
            } else {
                _ = flock(Unlock)
            }
            refused
        };
        self.holder(0, OURS).is_some() || (0..3).all(|_| has_flock())
    }

    /// Whether the lock was taken. It waits only for a write lock of ours whose process is alive.
    fn lock(&self, kind: c_int, start: i64, len: i64) -> Result<bool, Error> {
        // A holder can leave between the two calls, but a sandbox may refuse for ever.
        let mut second_tries = 0..1000;
        loop {
            match self.control(libc::F_OFD_SETLK, kind, start, len) {
                Err(Error::System(libc::EAGAIN | libc::EACCES)) => {}
                result => return Ok(result.is_ok()),
            }
            match self
                .control(libc::F_OFD_GETLK, kind, start, len)
                .map(|lock| (c_int::from(lock.l_type), lock.l_start, lock.l_len))
            {
                Ok((libc::F_UNLCK, ..)) if second_tries.next().is_some() => pause(),
                Ok((libc::F_RDLCK, OURS, _)) => return Err(BUSY),
                Ok((_, OURS | LIVE, process)) if is_alive(process) => pause(),
                _ => return Ok(false),
            }
        }
    }

    /// Somebody else's lock in this range.
    fn holder(&self, start: i64, len: i64) -> Option<Lock> {
        self.control(libc::F_OFD_GETLK, libc::F_WRLCK as _, start, len)
            .ok()
            .filter(|lock| lock.l_type != libc::F_UNLCK as _)
    }

    #[inline(never)]
    fn control(&self, command: c_int, kind: c_int, start: i64, len: i64) -> Result<Lock, Error> {
        // SAFETY: all zeros is a valid lock, and these commands take a pointer to one.
        unsafe {
            let mut lock = Lock { l_type: kind as _, l_start: start, l_len: len, ..core::mem::zeroed() };
            call_libc(|| fcntl(self.descriptor.as_raw_fd(), command, &raw mut lock)).map(|_| lock)
        }
    }
}

impl Drop for WriteLock<'_> {
    fn drop(&mut self) {
        // It fails only where there was no lock to take.
        let _ = self.0.control(libc::F_OFD_SETLK, libc::F_UNLCK as _, OURS, 0);
    }
}

/// # Safety
/// `command` takes a pointer to a lock.
unsafe fn fcntl(descriptor: c_int, command: c_int, lock: *mut Lock) -> c_int {
    // SAFETY: the command takes the pointer that it is given.
    unsafe {
        // On these 32-bit CPUs glibc's call cuts the offsets, and `fcntl64` came only with 2.28.
        #[cfg(all(target_env = "gnu", any(target_arch = "arm", target_arch = "x86", target_arch = "mips")))]
        return libc::syscall(libc::SYS_fcntl64, descriptor, command, lock);
        #[cfg(not(all(target_env = "gnu", any(target_arch = "arm", target_arch = "x86", target_arch = "mips"))))]
        libc::fcntl(descriptor, command, lock)
    }
}

fn is_alive(process: i64) -> bool {
    Pid::from_raw((process as i32).max(0)).is_some_and(|process| test_kill_process(process) != Err(Errno::SRCH))
}
