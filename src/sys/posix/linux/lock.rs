//! Locks on a file: ours, which keep a write in place away from mappings and from other such
//! writes, and the program's, which a save must respect.
//!
//! Ours lie far past the end of any file, so that they cannot be taken for a program's.

use core::ffi::c_int;

use rustix::fd::AsRawFd;
use rustix::fs::FlockOperation::{NonBlockingLockExclusive, Unlock};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use super::super::{File, call, call_libc, pause, this_process};
use crate::Error;
use crate::sys::atomic::{AtomicU64, Ordering::Relaxed};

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
/// A live filter's read lock covers this byte too. A save locks it while it renames.
const LIVE: i64 = OURS + 1;

/// Any close drops the process's `lockf` locks on that file, so a load does, here as in libbloom.
/// The program still counts on the inode. These are the inodes on which that has happened.
static LOCKED_WHEN_LOADED: [AtomicU64; 16] = [const { AtomicU64::new(0) }; _];

/// Unlocks explicitly, since a child that was forked meanwhile shares the open file.
struct WriteLock<'a>(&'a mut File);

impl File {
    /// Waits for a write in place to end, and keeps further ones out. False if that cannot be
    /// done: the file system has no locks, or a program's lock would hide ours.
    pub fn lock_to_map(&self) -> bool {
        self.holder(THEIRS, 1).is_none() && self.lock(libc::F_RDLCK as _, 1) == Ok(true)
    }

    /// Like [`File::lock_to_map`], and also keeps out saves that rename.
    pub(in super::super) fn lock_to_live(&self) -> Result<(), Error> {
        if self.lock(libc::F_RDLCK as _, 2)? { Ok(()) } else { Err(Error::System(libc::ENOLCK)) }
    }

    /// Runs `replace`, unless the file is open live: then it fails with EBUSY.
    pub fn unless_live<T>(mut self, replace: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let refused = self.control(libc::F_OFD_SETLK, libc::F_WRLCK as _, LIVE, 1).is_err();
        if refused
            && self.holder(LIVE, 1).is_some_and(|lock| (lock.l_type.into(), lock.l_start) == (libc::F_RDLCK, OURS))
        {
            return Err(Error::System(libc::EBUSY));
        }
        let _locked = WriteLock(&mut self);
        replace()
    }

    /// Runs `write` once another write in place has ended. Fails with EBUSY while the file is mapped.
    pub fn write_locked(&mut self, write: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.lock(libc::F_WRLCK as _, this_process() as i64)?;
        let locked = WriteLock(self);
        write(locked.0)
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
        self.holder(0, OURS).is_some()
            || self.remembered().load(Relaxed) == self.identity()
            || (0..3).all(|_| has_flock())
    }

    pub(in super::super) fn remember_own_lock(&self) {
        if self.holder(0, OURS).is_some_and(|lock| lock.l_pid as usize == this_process()) {
            self.remembered().store(self.identity(), Relaxed);
        }
    }

    fn remembered(&self) -> &'static AtomicU64 {
        &LOCKED_WHEN_LOADED[self.identity() as usize % LOCKED_WHEN_LOADED.len()]
    }

    /// Whether the lock was taken. It waits only for a write in place whose process is alive.
    fn lock(&self, kind: c_int, len: i64) -> Result<bool, Error> {
        // A holder can leave between the two calls, and a rename is soon over; but a sandbox may refuse for ever.
        let mut second_tries = 0..1000;
        loop {
            match self.control(libc::F_OFD_SETLK, kind, OURS, len) {
                Err(Error::System(libc::EAGAIN | libc::EACCES)) => {}
                result => return Ok(result.is_ok()),
            }
            match self
                .control(libc::F_OFD_GETLK, kind, OURS, 1)
                .map(|lock| (c_int::from(lock.l_type), lock.l_start, lock.l_len))
            {
                Ok((libc::F_UNLCK, ..)) if second_tries.next().is_some() => pause(),
                Ok((libc::F_RDLCK, OURS, _)) => return Err(Error::System(libc::EBUSY)),
                Ok((_, OURS, process)) if is_alive(process) => pause(),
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
