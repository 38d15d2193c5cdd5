//! What only a process that starts with one thread can show. The usual harness has several, so this
//! has none, and each try is a forked child.

#![allow(unsafe_code)]
#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

mod common;

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, Scope, ScopedJoinHandle};

use bloom::{Filter, Kind};
use common::{KINDS, empty, holds_all};

const THEIR_KEYS: Range<u64> = 1 << 32..(1 << 32) + 8000;

/// A key that starts a second writer when it is read.
struct Starter<'a>([u8; 8], &'a dyn Fn());

impl AsRef<[u8]> for Starter<'_> {
    fn as_ref(&self) -> &[u8] {
        self.1();
        &self.0
    }
}

fn start_writer<'s>(
    scope: &'s Scope<'s, '_>,
    filter: &'s Filter<'_>,
    started: &'s AtomicBool,
) -> ScopedJoinHandle<'s, ()> {
    let writer = scope.spawn(|| {
        started.store(true, Relaxed);
        THEIR_KEYS.for_each(|key| _ = filter.add(key.to_le_bytes()));
    });
    while !started.load(Relaxed) {
        std::hint::spin_loop();
    }
    writer
}

fn a_thread_that_a_key_starts_loses_nothing(kind: Kind) -> bool {
    let (filter, started) = (empty(kind, 24_000, 0.01), AtomicBool::new(false));
    thread::scope(|scope| {
        let writer = OnceCell::new();
        let start = || _ = writer.get_or_init(|| start_writer(scope, &filter, &started));
        let keys: Vec<_> = (0..16_000_u64).map(|key| Starter(key.to_le_bytes(), &start)).collect();
        filter.add_keys(&keys, None).unwrap();
    });
    holds_all(&filter, THEIR_KEYS.chain(0..16_000))
}

fn main() {
    #[cfg(unix)]
    for kind in KINDS.into_iter().cycle().take(150) {
        let mut status = 0;
        // SAFETY: the process has one thread, and the pointer is to a status.
        unsafe {
            if libc::fork() == 0 {
                libc::_exit((!a_thread_that_a_key_starts_loses_nothing(kind)).into());
            }
            libc::wait(&raw mut status);
        }
        assert_eq!(status, 0, "{kind:?} lost a key");
    }
}
