//! Who takes part. The drivers are built by `benches/bench.mk`.

use crate::abi::Operation;
use crate::driver::{Contender, Filter};
use crate::keys::{Keys, Shape};
use crate::race::Track;

const fn single(name: &'static str, driver: &'static str, variant: &'static str) -> Contender {
    Contender { name, driver, variant, batch: false }
}

const fn batch(name: &'static str, driver: &'static str, variant: &'static str) -> Contender {
    Contender { name, driver, variant, batch: true }
}

pub const LIBBLOOM: Contender = single("libbloom 2.0", "libbloom", "classic");

/// Through the shared library, the static library and Rust.
macro_rules! interfaces {
    ($how:ident, $name:literal, $variant:literal) => {
        [
            $how($name, "shared", $variant),
            $how(concat!($name, ", static"), "static", $variant),
            $how(concat!($name, ", Rust"), "rust", $variant),
        ]
    };
}

pub const CLASSIC: [Contender; 3] = interfaces!(single, "classic", "classic");
pub const BLOCKED: [Contender; 3] = interfaces!(single, "blocked", "blocked");
pub const COUNTING: [Contender; 3] = interfaces!(single, "counting", "counting");
pub const GROWING: [Contender; 3] = interfaces!(single, "growing", "growing");
pub const WINDOW: [Contender; 3] = interfaces!(single, "window", "window");
pub const TIMED: Contender = single("timed window", "shared", "timed");
pub const LIVE: [Contender; 3] = interfaces!(single, "live", "live");
pub const EACH: [Contender; 3] = interfaces!(batch, "check_each", "many");
pub const EACH_BY_LOOP: Contender = single("a loop of checks", "shared", "many");

pub const CLASSIC_BATCH: Contender = batch("classic batch", "shared", "classic");
pub const BLOCKED_BATCH: [Contender; 3] = interfaces!(batch, "blocked batch", "blocked");
pub const GROWING_BATCH: [Contender; 3] = interfaces!(batch, "growing batch", "growing");
pub const COUNTING_BATCH: Contender = batch("counting batch", "shared", "counting");

pub const WITH_ANSWERS: Contender = batch("blocked batch, adds with answers", "shared", "blocked,answers");
pub const COLUMN: Contender = batch("blocked column", "shared", "blocked,column");
pub const NATIVE: Contender = single("blocked, Rust, built for the CPU", "rust-native", "blocked");

/// Each has the name of a contender without the promise of one writer, and a suffix.
pub const PROMISED: [Contender; 6] = [
    single("classic, one writer", "shared", "classic,promised"),
    batch("classic batch, one writer", "shared", "classic,promised"),
    single("blocked, one writer", "shared", "blocked,promised"),
    batch("blocked batch, one writer", "shared", "blocked,promised"),
    single("counting, one writer", "shared", "counting,promised"),
    batch("counting batch, one writer", "shared", "counting,promised"),
];

/// These take part only where a better instruction set exists.
pub const ON_AVX2: [Contender; 4] = [
    single("classic, AVX2", "avx2", "classic"),
    batch("classic batch, AVX2", "avx2", "classic"),
    single("blocked, AVX2", "avx2", "blocked"),
    batch("blocked batch, AVX2", "avx2", "blocked"),
];
pub const PORTABLE: [Contender; 1] = [single("blocked, portable", "portable", "blocked")];

pub const FASTBLOOM: Contender = single("fastbloom", "rust-native", "fastbloom");
pub const SBBF: Contender = single("sbbf-rs-safe", "rust-native", "sbbf");
pub const COUNTING_PEERS: [Contender; 5] = [
    single("fastbloom-rs counting", "rust-native", "fastbloom-rs"),
    single("bloom counting", "rust-native", "bloom"),
    single("qfilter", "rust-native", "qfilter"),
    single("cuckoofilter", "rust-native", "cuckoo"),
    single("atomic-cuckoo-filter", "rust-native", "atomic cuckoo"),
];
pub const GROWABLE: Contender = single("growable-bloom-filter", "rust-native", "growable");
pub const ROTATING: Contender = single("two rotating libbloom filters", "libbloom", "rotating");

/// "2x8" is two rounds of `fast_multiblock32<8>`.
pub const BOOST: [Contender; 3] =
    [single("Boost 1x8", "boost", "1x8"), single("Boost 1x16", "boost", "1x16"), single("Boost 2x8", "boost", "2x8")];
pub const BOOST_BULK: [Contender; 3] = [
    batch("Boost bulk 1x8", "boost", "1x8"),
    batch("Boost bulk 1x16", "boost", "1x16"),
    batch("Boost bulk 2x8", "boost", "2x8"),
];

pub const RANDOM_LINES: Contender = batch("random cache lines", "lines", "");

/// A copy of the static driver has a library of its own, which reads `BLOOM_ISA` in its first call.
pub fn lower_instruction_sets(track: &mut Track) -> std::io::Result<()> {
    for contender in [ON_AVX2[0], PORTABLE[0]] {
        std::fs::copy(track.drivers.join("static.so"), track.drivers.join(contender.driver).with_extension("so"))?;
        // SAFETY: the process has one thread.
        unsafe { std::env::set_var("BLOOM_ISA", contender.driver) };
        if let Ok(Some(filter)) = Filter::new(&track.drivers, contender, 1000, 0.01) {
            filter.run(Operation::Add, &Keys::new(Shape::Bytes(8), 0..1), 1);
            // That keeps the driver loaded.
            std::mem::forget(filter);
        }
    }
    // SAFETY: as above.
    unsafe { std::env::remove_var("BLOOM_ISA") };
    Ok(())
}
