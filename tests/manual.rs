//! The examples, and the C snippets of the manual, build and run.

mod common;

use std::fs;

use common::c::{BUILD, Link, Program, output_of};
use common::in_project;
use common::markdown::{pages, snippets};

fn example(name: &str) -> Program {
    Program::new(&in_project(&format!("examples/{name}.c")), Link::Static)
}

#[test]
fn every_snippet_has_a_test() {
    let [source, cpp_source] = [".c", ".cpp"].map(|suffix| tempfile::Builder::new().suffix(suffix).tempfile().unwrap());
    for (page, snippet) in
        pages().iter().flat_map(|page| snippets(page).into_iter().map(move |snippet| (page, snippet)))
    {
        match (page.as_str(), snippet.language.as_str()) {
            (_, "c") => {
                fs::write(&source, snippet.code).unwrap();
                Program::new(source.path(), Link::Shared).run();
            }
            ("docs/recipes.md", "cpp") => {
                fs::write(&cpp_source, snippet.code).unwrap();
                Program::with_libraries(cpp_source.path(), &[BUILD.join("libbloom.a"), "-lstdc++".into()]).run();
            }
            // Pseudocode and diagrams; doctests; `consumers.rs`.
            (_, "text")
            | ("README.md" | "docs/rust.md" | "docs/storage.md", "rust")
            | ("README.md", "sh")
            | ("docs/install.md", _) => {}
            (_, language) => panic!("nothing runs the {language} block in {page}"),
        }
    }
}

#[test]
fn the_man_page_names_every_function() {
    let page = fs::read_to_string(in_project("packaging/libbloom.3")).unwrap();
    for name in fs::read_to_string(in_project("packaging/exports.txt")).unwrap().lines() {
        assert!(name == "murmurhash2" || page.split_whitespace().any(|word| word == name), "{name}");
    }
}

#[test]
fn blocklist_reads_files_as_users_have_them() {
    let program = example("blocklist");
    let run = |text: &[u8]| {
        fs::write(program.folder.path().join("keys"), text).unwrap();
        program.command().arg("keys").output().unwrap()
    };
    // All but the three columns of times.
    let findings = |text: &str| {
        let output = String::from_utf8(run(text.as_bytes()).stdout).unwrap();
        output.lines().map(|line| line.split_whitespace().take(3).collect()).collect::<Vec<String>>()
    };
    let clean: String = (0..1500).map(|number| format!("10.0.{}.{}\n", number / 256, number % 256)).collect();
    let expected = findings(&clean);
    assert!(expected.len() == 4 && expected[0].starts_with("1500distinctkeys"));
    assert_eq!(findings(&clean.repeat(10)), expected);
    for variant in
        [clean.replace('\n', "\r\n"), clean.replace('\n', " \t\n\n"), format!("\u{feff}{}", clean.trim_end())]
    {
        assert_eq!(findings(&variant), expected);
    }
    for (text, cause) in [(&b"\xff\xfea\0\n\0"[..], "UTF-16"), (b"\n\n", "no key")] {
        let output = run(text);
        assert!(!output.status.success() && String::from_utf8(output.stderr).unwrap().contains(cause));
    }
}

#[test]
fn dedupe_drops_repeats_for_good_or_within_a_window() {
    let program = example("dedupe");
    let run = |arguments: &[&str], text: &str| {
        let input = program.folder.path().join("input");
        fs::write(&input, text).unwrap();
        output_of(program.command().args(arguments).stdin(fs::File::open(input).unwrap()))
    };
    let lines: String = (0..50_000).map(|number| format!("line {number}\n")).collect();
    assert!(run(&[], &lines.repeat(2)) == lines && run(&["50000"], &lines.repeat(2)) == lines);
    assert!(run(&["30000"], &lines.repeat(2)) == lines.repeat(2));
    for limit in ["1000", "3600s"] {
        assert_eq!([run(&[limit, limit], "a\nb\na\n"), run(&[limit, limit], "b\nc\n")], ["a\nb\n", "c\n"]);
    }
    assert_eq!(run(&["0.01s", "brief"], "a\n"), "a\n");
    std::thread::sleep(std::time::Duration::from_millis(25));
    assert_eq!(run(&["0.01s", "brief"], "a\n"), "a\n");
    assert_eq!(run(&[], "\u{feff}a\r\nb\na\n\n\r\nb"), "\u{feff}a\r\nb\n\n");
}

#[test]
fn firewall_lets_no_blocked_address_through() {
    let output = example("firewall").run();
    let megabytes: f64 = output.split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(megabytes <= 25.0 && output.ends_with("no blocked address got through\n"), "{output}");
}

#[test]
fn plan_shows_where_a_classic_filter_misses() {
    let output = output_of(example("plan").command().args(["5000", "1e-15"]));
    let rate = |kind| {
        output.lines().find(|line| line.starts_with(kind)).unwrap().split_whitespace().last().unwrap().parse::<f64>()
    };
    assert!(rate("bloom_init2").unwrap() > 2e-6 && rate("classic").is_err(), "{output}");
    assert!(rate("blocked").unwrap() <= 1e-15 && rate("counting").unwrap() <= 1e-15, "{output}");
}

#[test]
fn shards_merge_into_the_whole() {
    assert_eq!(example("shards").run().lines().count(), 3);
}
