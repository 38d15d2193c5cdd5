//! Who takes part. The drivers are built by `benches/bench.mk`.

use crate::driver::Contender;

const fn single(name: &'static str, driver: &'static str, variant: &'static str) -> Contender {
    Contender { name, driver, variant, batch: false }
}

const fn batch(name: &'static str, driver: &'static str, variant: &'static str) -> Contender {
    Contender { name, driver, variant, batch: true }
}

pub const LIBBLOOM: Contender = single("libbloom 2.0", "libbloom", "classic");

/// Each through the shared library, the static library and Rust.
pub const CLASSIC: [Contender; 3] = [
    single("classic", "shared", "classic"),
    single("classic, static", "static", "classic"),
    single("classic, Rust", "rust", "classic"),
];
pub const BLOCKED: [Contender; 3] = [
    single("blocked", "shared", "blocked"),
    single("blocked, static", "static", "blocked"),
    single("blocked, Rust", "rust", "blocked"),
];
pub const COUNTING: [Contender; 3] = [
    single("counting", "shared", "counting"),
    single("counting, static", "static", "counting"),
    single("counting, Rust", "rust", "counting"),
];

pub const CLASSIC_BATCH: Contender = batch("classic batch", "shared", "classic");
pub const BLOCKED_BATCH: [Contender; 3] = [
    batch("blocked batch", "shared", "blocked"),
    batch("blocked batch, static", "static", "blocked"),
    batch("blocked batch, Rust", "rust", "blocked"),
];
pub const COUNTING_BATCH: Contender = batch("counting batch", "shared", "counting");
/// Built with the peers' flags.
pub const BLOCKED_NATIVE: Contender = single("blocked, Rust, native", "rust-native", "blocked");

/// With `hashes = 8`: the layout of sbbf-rs-safe and of Boost 1x8, and their memory at small errors.
pub const ONE_ROUND: Contender = single("blocked 1x8, Rust", "rust", "one round");
pub const ONE_ROUND_BATCH: Contender = batch("blocked 1x8 batch", "shared", "one round");

pub const FASTBLOOM: Contender = single("fastbloom", "rust-native", "fastbloom");
pub const SBBF: Contender = single("sbbf-rs-safe", "rust-native", "sbbf");
pub const COUNTING_PEERS: [Contender; 2] =
    [single("fastbloom-rs counting", "rust-native", "fastbloom-rs"), single("bloom counting", "rust-native", "bloom")];

/// "2x8" is two rounds of `fast_multiblock32<8>`.
pub const BOOST: [Contender; 3] =
    [single("Boost 1x8", "boost", "1x8"), single("Boost 1x16", "boost", "1x16"), single("Boost 2x8", "boost", "2x8")];
pub const BOOST_BULK: [Contender; 3] = [
    batch("Boost bulk 1x8", "boost", "1x8"),
    batch("Boost bulk 1x16", "boost", "1x16"),
    batch("Boost bulk 2x8", "boost", "2x8"),
];

pub const RANDOM_LINES: Contender = batch("random cache lines", "lines", "");

pub fn can_remove(contender: Contender) -> bool {
    COUNTING.contains(&contender) || COUNTING_PEERS.contains(&contender)
}
