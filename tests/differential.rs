//! Against the real libbloom 2.0, whose path is in `LIBBLOOM`. `make test-differential` runs these.

mod common;

use std::path::PathBuf;
use std::{env, fs};

use common::c::{BUILD, Program, output_of};
use common::in_project;

/// The real library, under the name that the loader looks for.
fn real() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("libbloom.so.2");
    fs::copy(env::var_os("LIBBLOOM").expect("LIBBLOOM names the real library"), &path).unwrap();
    (folder, path)
}

#[test]
#[ignore = "needs libbloom"]
fn both_libraries_do_the_same() {
    let (_folder, real) = real();
    let program = Program::with_libraries(&in_project("c_tests/differential.c"), &["-ldl"]);
    output_of(program.command().arg(BUILD.join("libbloom.so.2.0")).arg(real));
}

#[test]
#[ignore = "needs libbloom"]
fn libbloom_passes_the_compatibility_tests_too() {
    let (_folder, real) = real();
    for name in ["compatible", "guest", "guest_saves"] {
        Program::against(&in_project(&format!("c_tests/{name}.c")), &real).run();
    }
}

#[test]
#[ignore = "needs libbloom"]
fn the_recorded_vectors_are_libblooms_and_survive_a_swap() {
    let (_folder, real) = real();
    let program = Program::against(&in_project("c_tests/vectors.c"), &real);
    let recorded = fs::read_to_string(in_project("tests/data/libbloom-vectors.txt")).unwrap();
    assert_eq!(program.run(), recorded);
    fs::copy(BUILD.join("libbloom.so.2.0"), &real).unwrap();
    assert_eq!(program.run(), recorded);
}
