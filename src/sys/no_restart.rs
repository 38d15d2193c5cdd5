//! For systems without restartable sequences.

use super::atomic::AtomicU8;

pub enum Restartable {}

impl Restartable {
    pub fn this_thread() -> Option<Self> {
        None
    }

    /// # Safety
    /// No value exists to call it on.
    pub unsafe fn or_if_zero<const N: usize>(&self, _: &AtomicU8, _: *mut u8, _: &[[u32; N]; 2]) -> bool {
        match *self {}
    }

    /// # Safety
    /// No value exists to call it on.
    pub unsafe fn or_vector(&self, _: *mut u8, _: [u32; 8]) -> bool {
        match *self {}
    }
}

pub fn interrupt_running_threads() -> bool {
    false
}
