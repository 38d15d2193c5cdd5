#![no_main]

use libbloom_rs_fuzz::{exercise, variants};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for bytes in variants(input) {
        let opened = bloom::Filter::deserialize(&bytes);
        assert_eq!(bloom::Filter::read_from(&bytes[..]).is_ok(), opened.is_ok());
        opened.iter().for_each(|filter| exercise(filter, input));
    }
});
