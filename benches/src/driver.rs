//! Loads the drivers, and wraps their C interface.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr::{self, NonNull};
use std::time::{Duration, Instant};

use libloading::Library;

use crate::abi::{Operation, Work};
use crate::keys::Keys;

/// One row of a table: a driver, its variant, and whether it gets whole batches.
#[derive(Clone, Copy, PartialEq)]
pub struct Contender {
    pub name: &'static str,
    pub driver: &'static str,
    pub variant: &'static str,
    pub batch: bool,
}

pub struct Filter {
    pub contender: Contender,
    library: Library,
    handle: NonNull<c_void>,
    run: unsafe extern "C" fn(NonNull<c_void>, Operation, &Work) -> i64,
}

// SAFETY: only filters of the C interface, which is thread-safe, are shared between threads.
unsafe impl Sync for Filter {}

impl Filter {
    /// `Err` if the driver was not built; `None` if the variant does not apply.
    pub fn new(
        folder: &Path,
        contender: Contender,
        entries: u64,
        error: f64,
    ) -> Result<Option<Self>, libloading::Error> {
        let variant = CString::new(contender.variant).expect("no NUL in a variant");
        // SAFETY: the drivers are ours, and the types are those of `driver.h`.
        unsafe {
            let library = Library::new(folder.join(format!("{}.so", contender.driver)))?;
            let new = *library.get::<unsafe extern "C" fn(*const c_char, u64, f64) -> *mut c_void>(b"driver_new")?;
            let run = *library.get(b"driver_run")?;
            Ok(NonNull::new(new(variant.as_ptr(), entries, error)).map(|handle| Self {
                contender,
                library,
                handle,
                run,
            }))
        }
    }

    pub fn bytes(&self) -> u64 {
        self.call(b"driver_bytes")
    }

    /// Returns the time taken and the number of keys reported present.
    ///
    /// The keys go in slices, each brought into the cache first: the filter is timed, not the keys' storage.
    pub fn run(&self, operation: Operation, keys: &Keys, batch: usize) -> (Duration, u64) {
        let slice_len = keys.slice_len().max(batch);
        let mut answers = vec![false; slice_len.max(1000)];
        let (mut time, mut present) = (Duration::ZERO, 0);
        for first in (0..keys.len()).step_by(slice_len) {
            let work = Work {
                batch: if self.contender.batch { batch } else { 0 },
                answers: answers.as_mut_ptr(),
                ..keys.warm_slice(first, slice_len)
            };
            let start = Instant::now();
            // SAFETY: `work` points into `keys` and `answers`.
            let result = unsafe { (self.run)(self.handle, operation, &work) };
            time += start.elapsed();
            present +=
                u64::try_from(result).unwrap_or_else(|_| panic!("{} failed to {operation:?}", self.contender.name));
        }
        (time, present)
    }

    /// Runs an operation on the whole filter. False if the contender lacks it.
    pub fn run_whole(&self, operation: Operation, path: &CStr) -> bool {
        let work = Work {
            packed: ptr::null(),
            key_len: 0,
            list: ptr::null(),
            offsets: ptr::null(),
            count: 0,
            batch: 0,
            answers: ptr::null_mut(),
            path: path.as_ptr(),
        };
        // SAFETY: these operations use only the path.
        unsafe { (self.run)(self.handle, operation, &work) >= 0 }
    }

    fn call<T>(&self, name: &[u8]) -> T {
        // SAFETY: both callers name a function of `driver.h` with this type.
        unsafe {
            self.library.get::<unsafe extern "C" fn(NonNull<c_void>) -> T>(name).expect("a whole driver")(self.handle)
        }
    }
}

impl Drop for Filter {
    fn drop(&mut self) {
        self.call::<()>(b"driver_free");
    }
}
