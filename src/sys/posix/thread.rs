//! This thread, and what can interrupt it. Nothing here needs libpthread, which programs that use
//! libbloom with glibc before 2.34 do not link.

use core::ffi::c_int;

#[cfg(not(target_os = "linux"))]
use libc::pthread_sigmask as set_mask;
// On Linux this one is for the thread alone too.
#[cfg(target_os = "linux")]
use libc::sigprocmask as set_mask;

// SAFETY: this is the signature in POSIX.
#[cfg(not(target_os = "android"))]
unsafe extern "C" {
    safe fn pthread_setcancelstate(state: c_int, old: &mut c_int) -> c_int;
}

/// Android cancels no thread.
#[cfg(target_os = "android")]
fn pthread_setcancelstate(_: c_int, _: &mut c_int) {}

/// Ends this thread if `pthread_cancel` has asked for that.
///
/// # Safety
/// No frame of ours has anything to drop.
#[cfg(feature = "capi")]
pub unsafe fn cancellation_point() {
    let before = errno::errno();
    // SAFETY: the caller has nothing to drop if the thread ends here. An empty name never opens.
    unsafe { libc::open(c"".as_ptr(), libc::O_RDONLY) };
    errno::set_errno(before);
}

/// While it lives, `pthread_cancel` waits. It would leave a file torn, locked and open.
pub struct Uncancellable(c_int);

impl Uncancellable {
    pub fn begin() -> Self {
        const PTHREAD_CANCEL_DISABLE: c_int = if cfg!(target_vendor = "apple") { 0 } else { 1 };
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
    rustix::process::getpid().as_raw_pid() as usize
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
            set_mask(libc::SIG_BLOCK, &raw const held, &raw mut old);
            Self(old)
        }
    }
}

impl Drop for SignalsHeld {
    fn drop(&mut self) {
        // SAFETY: the set is the one that `begin` got.
        unsafe { set_mask(libc::SIG_SETMASK, &raw const self.0, core::ptr::null_mut()) };
    }
}
