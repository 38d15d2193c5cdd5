//! The programs in `c_tests`, each linked shared and static.

mod common;

use std::fs;

use common::c::{Link, Program, is_for};
use common::in_project;

fn outputs_of(name: &str) -> [String; 2] {
    [Link::Shared, Link::Static].map(|link| Program::new(&in_project(&format!("c_tests/{name}.c")), link).run())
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
    crash, guest, guest_extensions, guest_saves, live, overlap, scarcity if !is_for("windows");
    windows if is_for("windows");
}

#[test]
fn vectors_equal_those_recorded_from_libbloom() {
    let recorded = fs::read_to_string(in_project("tests/data/libbloom-vectors.txt")).unwrap();
    assert_eq!(outputs_of("vectors"), [recorded.clone(), recorded]);
}
