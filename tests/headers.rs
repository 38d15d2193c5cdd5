//! The committed headers are what cbindgen makes. `make headers` rewrites them.

use std::path::Path;
use std::{env, fs};

fn assert_current(name: &str, sources: &[&str]) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join(format!("packaging/{name}.toml"))).unwrap();
    let builder = sources
        .iter()
        .fold(cbindgen::Builder::new().with_config(config), |builder, source| builder.with_src(root.join(source)));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);

    let header = root.join(format!("include/{name}.h"));
    if env::var_os("BLOOM_WRITE_HEADERS").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(fs::read(header).unwrap() == generated, "{name}.h has drifted: run `make headers`");
}

#[test]
fn bloom_h_is_current() {
    assert_current("bloom", &["src/ffi/handle.rs", "src/ffi/libbloom.rs"]);
}

#[test]
fn bloom_ext_h_is_current() {
    assert_current("bloom_ext", &["src/ffi/ext/mod.rs"]);
}
