#![no_main]

use libbloom_rs_fuzz::{exercise, variants};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for bytes in variants(input) {
        bloom::View::from_bytes(&bytes).iter().for_each(|view| exercise(view, input));
        if let Ok(view) = bloom::View::from_bytes_unverified(&bytes) {
            std::hint::black_box((view.check(input), view.stats()));
        }
    }
});
