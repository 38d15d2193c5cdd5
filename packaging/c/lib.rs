//! The exports of the crate, without `std`.

#![no_std]

extern crate bloom;

// SAFETY: this is the signature in C's standard.
unsafe extern "C" {
    safe fn abort() -> !;
}

/// No call reaches this. `tests/library.rs` shows that the optimiser proves so, and drops it.
#[panic_handler]
fn abort_on_panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}
