#![no_main]

use libbloom_rs_fuzz::{exercise, variants};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for bytes in variants(input) {
        let file = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
        std::fs::write(&file, bytes).unwrap();
        // SAFETY: the file is ours, and is not written again.
        let (loaded, mapped) = (bloom::Filter::load(&file), unsafe { bloom::View::map(&file) });
        assert_eq!(loaded.as_ref().err(), mapped.as_ref().err());
        loaded.iter().for_each(|filter| exercise(filter, input));
        mapped.iter().for_each(|view| exercise(view, input));
        drop(mapped);
        // SAFETY: as above.
        if let Ok(live) = unsafe { bloom::Filter::open(&file, None) } {
            live.add("live");
            assert!(loaded.is_ok() && bloom::Filter::load(&file).unwrap().check("live"));
        }
    }
});
