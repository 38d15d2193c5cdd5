//! The committed headers are what cbindgen makes. `make headers` rewrites them.

use std::path::Path;
use std::{env, fs};

/// The error codes, from the table that the library itself is built from.
fn error_codes() -> String {
    macro_rules! errors {
        ($($name:ident $(($detail:ty))?, $c_name:ident, $code:literal, $text:literal;)*) => {
            [$(format!("\n#define BLOOMX_{:<15} {:>3} /* {} */", stringify!($c_name), $code, $text)),*].concat()
        };
    }
    include!("../src/error/table.rs")
}

fn version_macros() -> String {
    let (major, minor, patch) =
        (env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH"));
    format!(
        "\n/* The version of this header, as in `#if BLOOMX_VERSION_NUMBER >= 300`. */\n\
         #define BLOOMX_VERSION_MAJOR {major}\n#define BLOOMX_VERSION_MINOR {minor}\n#define BLOOMX_VERSION_PATCH {patch}\n\
         #define BLOOMX_VERSION_NUMBER (BLOOMX_VERSION_MAJOR * 10000 + BLOOMX_VERSION_MINOR * 100 + BLOOMX_VERSION_PATCH)\n"
    )
}

fn assert_current(name: &str, sources: &[&str], after_includes: Option<String>) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut config = cbindgen::Config::from_file(root.join(format!("packaging/{name}.toml"))).unwrap();
    config.after_includes = after_includes.or(config.after_includes);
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
    assert_current("bloom", &["src/ffi/handle.rs", "src/ffi/libbloom.rs"], None);
}

#[test]
fn bloom_ext_h_is_current() {
    assert_current("bloom_ext", &["src/ffi/ext/mod.rs"], Some(version_macros() + &error_codes()));
}
