//! What `make` leaves: exports, dependencies, size and headers.

mod common;

use std::fs;
use std::process::Command;

use common::c::{BUILD, compiler, output_of};
use common::in_project;

fn inspect(tool: &str, options: &[&str], file: &str) -> String {
    let tool = output_of(compiler().arg(format!("-print-prog-name={tool}")));
    output_of(Command::new(tool.trim()).args(options).arg(BUILD.join(file)))
}

fn symbols(options: &[&str], file: &str) -> Vec<String> {
    let listing = inspect("nm", &[options, &["--format=posix"]].concat(), file);
    let mut names: Vec<_> =
        listing.lines().filter_map(|line| line.split_once(' ')).map(|(name, _)| name.to_owned()).collect();
    names.sort();
    names
}

#[test]
fn both_libraries_export_what_the_headers_declare_and_murmurhash2() {
    let headers =
        ["bloom.h", "bloom_ext.h"].map(|name| fs::read_to_string(in_project("include").join(name)).unwrap()).concat();
    let declarations =
        headers.lines().filter(|line| line.starts_with(char::is_alphabetic)).filter_map(|line| line.split_once('('));
    let mut expected: Vec<_> =
        declarations.filter_map(|(start, _)| start.rsplit([' ', '*']).next()).chain(["murmurhash2"]).collect();
    expected.sort();
    assert_eq!(symbols(&["--dynamic", "--defined-only"], "libbloom.so"), expected);
    assert_eq!(symbols(&["--extern-only", "--defined-only"], "libbloom.a"), expected);
}

#[test]
fn the_shared_library_has_libblooms_name_and_needs_only_libc_and_libm() {
    let dynamic = inspect("readelf", &["--dynamic"], "libbloom.so.2");
    let named =
        |tag| dynamic.lines().filter(move |line| line.contains(tag)).filter_map(|line| line.split(['[', ']']).nth(1));
    assert!(named("(SONAME)").eq(["libbloom.so.2"]));
    assert!(named("(NEEDED)").eq(["libm.so.6", "libc.so.6"]), "{dynamic}");
}

#[test]
fn the_shared_library_is_small() {
    let stripped = tempfile::NamedTempFile::new().unwrap();
    inspect("strip", &["-o", stripped.path().to_str().unwrap()], "libbloom.so.2.0");
    let len = fs::metadata(stripped.path()).unwrap().len();
    assert!(len <= 640_000, "{len} bytes");
}

/// The panic handler calls `abort`. The optimiser drops it only if it has proved that nothing reaches it.
#[test]
fn the_panic_handler_is_unreachable() {
    let imports = symbols(&["--undefined-only"], "libbloom.a");
    assert!(imports.iter().any(|name| name == "calloc"));
    assert!(!imports.iter().any(|name| name == "abort" || name.starts_with("_Unwind")), "{imports:?}");
}

#[test]
fn the_headers_compile_as_c99_and_as_cpp() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#include <bloom_ext.h>\nint main(void) { struct bloom filter = NULL_BLOOM_FILTER; struct bloomx_stats stats;\n\
                  return bloom_reset(&filter) + bloomx_stats(&filter, &stats); }\n";
    for (name, standard) in [("main.c", "-std=c99"), ("main.cpp", "-std=c++11")] {
        fs::write(folder.path().join(name), source).unwrap();
        let mut command = compiler();
        output_of(
            command
                .current_dir(folder.path())
                .args([standard, "-pedantic", "-Wshadow", name])
                .arg(BUILD.join("libbloom.a"))
                .arg("-lm"),
        );
    }
}

/// LLVM shifts SSE2 lanes through floats, and 2^31 then raises an error that a host may trap.
#[test]
#[cfg(target_arch = "x86_64")]
fn no_shift_goes_through_floats() {
    assert!(!inspect("objdump", &["--disassemble"], "libbloom.so.2.0").contains("cvttps2dq"));
}
