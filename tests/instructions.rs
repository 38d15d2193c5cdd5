//! Counts the instructions of the main calls. Unlike a time, a count is the same in every run, so
//! it shows when a change or a compiler undoes a speed trick. `make record-instructions` accepts a change.

mod common;

use std::process::Command;
use std::{env, fs};

use common::c::{Link, Program, output_of};
use common::in_project;

/// As in `c_tests/instructions.c`.
const KEYS: u64 = 1024;
const MOST_RISE: f64 = 1.02;

#[test]
#[ignore = "needs valgrind, and x86-64 with AVX2"]
fn no_call_takes_many_more_instructions_than_recorded() {
    let program = Program::new(&in_project("c_tests/instructions.c"), Link::Static);
    let mut callgrind = Command::new("valgrind");
    callgrind.args([
        "--tool=callgrind",
        "--toggle-collect=measured",
        "--dump-after=measured",
        "--callgrind-out-file=out",
    ]);
    let names = output_of(callgrind.arg(&program.path).current_dir(&program.folder));
    let count = |number: usize| {
        let dump = fs::read_to_string(program.folder.path().join(format!("out.{number}"))).unwrap();
        dump.lines().find_map(|line| line.strip_prefix("totals: ")).unwrap().parse::<u64>().unwrap().div_ceil(KEYS)
    };
    let counts: Vec<_> = names.lines().zip((1..).map(count)).collect();

    let path = in_project("tests/data/instructions.txt");
    if env::var_os("BLOOM_RECORD").is_some() {
        fs::write(&path, counts.iter().map(|(name, count)| format!("{name}: {count}\n")).collect::<String>()).unwrap();
    }
    let recorded = fs::read_to_string(path).unwrap();
    assert_eq!(recorded.lines().count(), counts.len());
    let rises = counts.into_iter().zip(recorded.lines()).filter_map(|((name, count), line)| {
        let before: f64 = line.strip_prefix(&format!("{name}: ")).unwrap().parse().unwrap();
        (count as f64 > before * MOST_RISE + 1.0).then(|| format!("{name}: {count}, up from {before}"))
    });
    assert_eq!(rises.collect::<Vec<_>>(), [""; 0]);
}
