//! Keeps writes in place away from a file that is mapped or being written.
//!
//! The lock is on one byte far past the end, so it cannot be taken for a program's own lock on the
//! file, for which a save must not wait. It belongs to the open file, which a mapping keeps alive.

use std::os::fd::{AsRawFd, BorrowedFd};

use rustix::io::Errno;

const BYTE: libc::off_t = 0x7fff_b100_0000_0000;

/// Waits for a write in place to end, and keeps further ones out.
pub fn lock_to_map(file: BorrowedFd<'_>) {
    // Only a write lock can fail.
    let _ = lock(file, libc::F_RDLCK);
}

/// Waits for another write in place to end. Fails with EBUSY while the file is mapped.
pub fn lock_to_write(file: BorrowedFd<'_>) -> Result<(), Errno> {
    lock(file, libc::F_WRLCK)
}

fn lock(file: BorrowedFd<'_>, kind: libc::c_int) -> Result<(), Errno> {
    let control = |command| {
        let mut lock =
            libc::flock { l_type: kind as _, l_whence: libc::SEEK_SET as _, l_start: BYTE, l_len: 1, l_pid: 0 };
        // SAFETY: these commands take a pointer to a `flock`.
        (unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } == 0).then_some(lock)
    };
    while control(libc::F_OFD_SETLK).is_none() {
        let was_held = super::last_error() == Errno::AGAIN.into();
        match control(libc::F_OFD_GETLK).filter(|_| was_held).map(|holder| (holder.l_type.into(), holder.l_start)) {
            Some((libc::F_UNLCK, _)) => {}
            Some((libc::F_RDLCK, BYTE)) => return Err(Errno::BUSY),
            // SAFETY: usleep has no precondition.
            Some((_, BYTE)) => _ = unsafe { libc::usleep(1000) },
            // The program has locked the file itself, or the file system has no locks.
            _ => break,
        }
    }
    Ok(())
}
