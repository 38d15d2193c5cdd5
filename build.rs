//! Names the parts of the library that suit the target.

use std::env;

fn main() {
    let target = |name| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let has = |name, value| target(name).split(',').any(|item| item == value);
    if has("ENDIAN", "big") {
        println!("cargo::error=libbloom-rs needs a little-endian target: libbloom sets other bits on a big-endian one");
    }
    let has_vectors = |arch, feature| has("ARCH", arch) && has("FEATURE", feature) && has("POINTER_WIDTH", "64");
    // The variable lets Linux test what macOS and the BSDs run.
    let linux_extras = has("OS", "linux") && env::var_os("BLOOM_PLAIN_POSIX").is_none();
    for (name, holds) in [
        ("x86_vectors", has_vectors("x86_64", "sse2")),
        ("arm_vectors", has_vectors("aarch64", "neon")),
        // There are files, and a C library.
        ("hosted", has("FAMILY", "unix") || has("FAMILY", "windows")),
        ("linux_extras", linux_extras),
    ] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if holds {
            println!("cargo::rustc-cfg={name}");
        }
    }
    println!("cargo::rerun-if-env-changed=BLOOM_PLAIN_POSIX");
}
