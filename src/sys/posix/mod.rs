//! POSIX, with the extras of Linux where it has them.

mod draft;
mod file;
mod linux;
mod lock;
mod memory;
mod path;

use core::ffi::c_int;

pub(super) use draft::Draft;
pub use file::File;
#[cfg(target_arch = "aarch64")]
pub use linux::has_arm_crc;
pub use linux::{process_has_one_thread, this_thread};
pub use memory::{map_zeroed, sync_mapping, unmap, unmap_file};
pub(super) use path::Target;

use crate::Error;

/// Makes a call that fails with -1 and `errno`, and again if a signal interrupted it.
fn call<T: PartialEq + From<i8>>(mut function: impl FnMut() -> T) -> Result<T, Error> {
    loop {
        match (function(), errno::errno().0) {
            (result, _) if result != T::from(-1) => return Ok(result),
            (_, libc::EINTR) => {}
            (_, errno) => return Err(Error::System(errno)),
        }
    }
}

/// Takes it for success if the file system or a sandbox does not offer a call at all.
fn optional<T>(result: Result<T, Error>) -> Result<(), Error> {
    match result {
        Ok(_) | Err(Error::System(libc::EINVAL | libc::ENOSYS | libc::EOPNOTSUPP | libc::EPERM)) => Ok(()),
        Err(error) => Err(error),
    }
}

// SAFETY: these are the signatures in POSIX.
unsafe extern "C" {
    safe fn pthread_setcancelstate(state: c_int, old: &mut c_int) -> c_int;
    #[cfg(feature = "capi")]
    fn pthread_testcancel();
}

/// Ends this thread if `pthread_cancel` has asked for that.
///
/// # Safety
/// No frame of ours has anything to drop.
#[cfg(feature = "capi")]
pub unsafe fn cancellation_point() {
    // SAFETY: the caller's promise.
    unsafe { pthread_testcancel() }
}

/// While it lives, `pthread_cancel` waits. It would leave a file torn, locked and open.
pub struct Uncancellable(c_int);

impl Uncancellable {
    pub fn begin() -> Self {
        const PTHREAD_CANCEL_DISABLE: c_int = 1;
        let mut old = 0;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut old);
        Self(old)
    }
}

impl Drop for Uncancellable {
    fn drop(&mut self) {
        pthread_setcancelstate(self.0, &mut 0);
    }
}

pub fn this_process() -> usize {
    // SAFETY: getpid has no precondition.
    unsafe { libc::getpid() as usize }
}

/// A sleep, unlike a yield, also lets a thread of lower priority finish.
pub fn pause() {
    let _uncancellable = Uncancellable::begin();
    // SAFETY: usleep takes any number.
    unsafe { libc::usleep(200) };
}

/// While it lives, signals to this thread wait, so that no handler can exit or jump away.
pub struct SignalsHeld(libc::sigset_t);

impl SignalsHeld {
    pub fn begin() -> Self {
        // SAFETY: all zeros is a valid set, and the pointers are to such.
        unsafe {
            let [mut held, mut old] = core::mem::zeroed::<[libc::sigset_t; 2]>();
            libc::sigfillset(&raw mut held);
            // Holding a signal that the thread itself causes would kill the process.
            for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGSYS, libc::SIGTRAP] {
                libc::sigdelset(&raw mut held, fault);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &raw const held, &raw mut old);
            Self(old)
        }
    }
}

impl Drop for SignalsHeld {
    fn drop(&mut self) {
        // SAFETY: the set is the one that `begin` got.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const self.0, core::ptr::null_mut()) };
    }
}
