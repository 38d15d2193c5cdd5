//! Stops the build, with one clear message, on a platform that is not supported.

fn main() {
    let setting = |name| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let platform = ["OS", "ENV", "POINTER_WIDTH", "ENDIAN", "ARCH"].map(setting);
    if !matches!(platform.each_ref().map(String::as_str), ["linux", "gnu", "64", "little", "x86_64" | "aarch64"]) {
        println!(
            "cargo::error=libbloom-rs supports only 64-bit little-endian Linux with glibc, on x86-64 and aarch64; this is {}",
            std::env::var("TARGET").unwrap_or_default()
        );
    }
    println!("cargo::rerun-if-changed=build.rs");
}
