//! Drives the Rust contenders, inlined, with the type of the keys known at compile time.
//!
//! Every export relies on the harness for valid pointers, as `driver.h` describes.

#[path = "../../abi.rs"]
mod abi;
mod ours;
mod peers;

use std::ffi::{CStr, c_char};
use std::slice;

use abi::{Key, Operation, Work};

/// A key, in the form that hashes fastest for each contender.
trait AnyKey {
    fn bytes(&self) -> &[u8];
    fn hashable(&self) -> impl std::hash::Hash;
}

macro_rules! fixed_keys {
    ($($len:literal: |$key:ident| $hashable:expr,)*) => {$(
        impl AnyKey for [u8; $len] {
            fn bytes(&self) -> &[u8] {
                self
            }

            fn hashable(&self) -> impl std::hash::Hash {
                let $key = *self;
                $hashable
            }
        }
    )*};
}

fixed_keys! {
    4: |key| u32::from_ne_bytes(key),
    8: |key| u64::from_ne_bytes(key),
    16: |key| u128::from_ne_bytes(key),
    32: |key| <(u128, u128)>::from([0, 1].map(|half| u128::from_ne_bytes(key.as_chunks().0[half]))),
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the harness points each key at its bytes.
        unsafe { slice::from_raw_parts(self.data, self.len) }
    }
}

impl AnyKey for Key {
    fn bytes(&self) -> &[u8] {
        self.as_ref()
    }

    fn hashable(&self) -> impl std::hash::Hash {
        self.as_ref()
    }
}

trait Contender {
    fn bytes(&self) -> usize;
    fn reset(&mut self);
    fn add(&mut self, key: &impl AnyKey) -> bool;
    fn check(&self, key: &impl AnyKey) -> bool;

    fn remove(&mut self, _: &impl AnyKey) -> bool {
        false
    }

    /// Batches, and operations on the whole filter.
    fn other(&mut self, _: Operation, _: &Work) -> Option<usize> {
        None
    }
}

trait Driver {
    fn size(&self) -> usize;
    fn run(&mut self, operation: Operation, work: &Work) -> Option<usize>;
}

impl<C: Contender> Driver for C {
    fn size(&self) -> usize {
        self.bytes()
    }

    fn run(&mut self, operation: Operation, work: &Work) -> Option<usize> {
        match operation {
            Operation::Reset => {
                self.reset();
                Some(0)
            }
            Operation::Add | Operation::Check | Operation::Remove | Operation::CheckThenAdd if work.batch == 0 => {
                each_key(self, operation, work)
            }
            Operation::Fill => self.other(operation, work).or_else(|| each_key(self, Operation::Add, work)),
            _ => self.other(operation, work),
        }
    }
}

impl Work {
    fn packed(&self) -> Option<&[u8]> {
        // SAFETY: the harness passes `count` keys of `key_len` bytes, or NULL.
        (!self.packed.is_null()).then(|| unsafe { slice::from_raw_parts(self.packed, self.count * self.key_len) })
    }

    fn list(&self) -> &[Key] {
        // SAFETY: the harness always lists `count` keys when it times them.
        unsafe { slice::from_raw_parts(self.list, self.count) }
    }
}

fn each_key(contender: &mut impl Contender, operation: Operation, work: &Work) -> Option<usize> {
    Some(match (work.packed(), work.key_len) {
        (Some(keys), 4) => count_present(contender, operation, keys.as_chunks::<4>().0),
        (Some(keys), 8) => count_present(contender, operation, keys.as_chunks::<8>().0),
        (Some(keys), 16) => count_present(contender, operation, keys.as_chunks::<16>().0),
        (Some(keys), 32) => count_present(contender, operation, keys.as_chunks::<32>().0),
        _ => count_present(contender, operation, work.list()),
    })
}

#[inline(never)]
fn count_present(contender: &mut impl Contender, operation: Operation, keys: &[impl AnyKey]) -> usize {
    let mut present = 0;
    match operation {
        Operation::Add => keys.iter().for_each(
            #[inline(always)]
            |key| present += usize::from(contender.add(key)),
        ),
        Operation::Check => keys.iter().for_each(
            #[inline(always)]
            |key| present += usize::from(contender.check(key)),
        ),
        Operation::CheckThenAdd => keys.iter().for_each(
            #[inline(always)]
            |key| present += usize::from(contender.check(key) || contender.add(key)),
        ),
        _ => keys.iter().for_each(
            #[inline(always)]
            |key| present += usize::from(contender.remove(key)),
        ),
    }
    present
}

type Handle = Box<dyn Driver>;

#[unsafe(no_mangle)]
unsafe extern "C" fn driver_new(variant: *const c_char, entries: usize, error: f64) -> Option<Box<Handle>> {
    // SAFETY: the harness passes a C string.
    let variant = unsafe { CStr::from_ptr(variant) }.to_str().ok()?;
    ours::new(variant, entries, error).or_else(|| peers::new(variant, entries, error)).map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn driver_bytes(handle: &Handle) -> usize {
    handle.size()
}

#[unsafe(no_mangle)]
extern "C" fn driver_run(handle: &mut Handle, operation: Operation, work: &Work) -> i64 {
    handle.run(operation, work).map_or(-1, |present| present as i64)
}

#[unsafe(no_mangle)]
extern "C" fn driver_free(_: Box<Handle>) {}
