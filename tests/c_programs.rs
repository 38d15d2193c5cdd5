//! The programs in `c_tests`, each linked shared and static.

mod common;

use std::ffi::OsStr;
use std::{env, fs};

use common::c::{BUILD, Link, Program, is_for, output_of};
use common::in_project;

/// The way of linking does not depend on the instruction set, so a run on a lower one needs only one way.
fn outputs_of(name: &str) -> Vec<String> {
    let links = if env::var_os("BLOOM_ISA").is_some() { &[Link::Static][..] } else { &[Link::Shared, Link::Static] };
    links.iter().map(|&link| Program::new(&in_project(&format!("c_tests/{name}.c")), link).run()).collect()
}

macro_rules! programs {
    ($($($name:ident),* if $applies:expr;)*) => {$($(
        /// The program's own checks decide.
        #[test]
        fn $name() {
            if $applies {
                outputs_of(stringify!($name));
            }
        }
    )*)*};
}

programs! {
    compatible, extensions, faults, own_names, threads if true;
    crash, guest, guest_extensions, guest_saves, live, live_files, no_system_call, overlap, overlap_counts, overlap_windows, scarcity if !is_for("windows");
    windows if is_for("windows");
}

#[test]
fn vectors_equal_those_recorded_from_libbloom() {
    let recorded = fs::read_to_string(in_project("tests/data/libbloom-vectors.txt")).unwrap();
    outputs_of("vectors").iter().for_each(|output| assert_eq!(*output, recorded));
}

/// The program gets the path of the shared library, and loads it while it runs.
fn run_with_dlopen(name: &str, libraries: &[&OsStr]) {
    let program = Program::with_libraries(&in_project(&format!("c_tests/{name}.c")), libraries);
    output_of(program.command().arg(BUILD.join("libbloom.so")));
}

#[test]
fn two_copies_of_the_library_lose_no_key() {
    if is_for("linux-gnu") {
        run_with_dlopen("copies", &[BUILD.join("libbloom.a").as_os_str(), "-ldl".as_ref()]);
    }
}

/// Such a program takes the C library of the machine that it runs on, so it is neither emulated nor cross-built.
#[test]
fn a_static_program_can_load_the_library() {
    if is_for("linux-gnu") && env::var_os("BLOOM_RUNNER").is_none() {
        run_with_dlopen("static_host", &["-static".as_ref()]);
    }
}
