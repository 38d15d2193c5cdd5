//! Every way to consume the library, from outside the checkout and from its last commit.
//! `make test-consumers` runs these.

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::c::{BUILD, Program, output_of};
use common::in_project;
use common::markdown::snippets;

/// Beside the folder, since a shell splits what pkg-config prints at each space.
fn prefix_for(folder: &Path) -> PathBuf {
    folder.with_file_name("prefix")
}

fn shell(script: &str, folder: &Path) -> String {
    let mut command = Command::new("bash");
    command.args(["-euxo", "pipefail", "-c", script]).current_dir(folder).env_remove("BLOOM_BUILD");
    command.env("URL", format!("file://{}", env!("CARGO_MANIFEST_DIR"))).env("PREFIX", prefix_for(folder));
    // Other builds set these, and mean something else.
    command.env("LD", "false").env("BUILD", "debug");
    // git refuses local submodules by default.
    output_of(command.envs([
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "protocol.file.allow"),
        ("GIT_CONFIG_VALUE_0", "always"),
    ]))
}

fn follow(page: &str, folder: &Path) {
    for snippet in snippets(page) {
        if let Some(file) = snippet.file {
            fs::create_dir_all(folder.join(&file).parent().unwrap()).unwrap();
            fs::write(folder.join(file), snippet.code).unwrap();
        } else if snippet.language == "sh" {
            // `.ci/run` has run that line already, in a fresh clone too.
            shell(&snippet.code.replace("\nmake test\n", "\n"), folder);
        }
    }
}

#[test]
#[ignore = "builds a fresh clone"]
fn the_readme_works_in_a_fresh_clone() {
    let folder = tempfile::tempdir().unwrap();
    shell(r#"git clone --quiet "$URL" ."#, folder.path());
    follow("README.md", folder.path());
}

#[test]
#[ignore = "builds the library nine times"]
fn every_way_on_the_install_page_works() {
    let folder = tempfile::tempdir().unwrap();
    let (spaced, neighbour) = (folder.path().join("my work"), folder.path().join("my"));
    fs::create_dir_all(spaced.join("project")).unwrap();
    fs::create_dir(&neighbour).unwrap();
    // The vendored copies lie inside a workspace that knows nothing of them.
    fs::write(spaced.join("project/Cargo.toml"), "[workspace]\n").unwrap();
    follow("docs/install.md", &spaced);
    assert_eq!(shell(r#"find "$PREFIX" -not -type d"#, &spaced), "");
    assert_eq!(shell("ls libbloom-rs-source-*/vendor | grep -cE 'cbindgen|serde|tempfile' || true", &spaced), "0\n");

    shell(r#"make -C project/libbloom clean BUILD="$PWD/project/build/libbloom/built""#, &spaced);
    assert!(!spaced.join("project/build/libbloom/built").exists() && fs::read_dir(neighbour).unwrap().count() == 0);
}

#[test]
#[ignore = "runs make install"]
fn a_staged_install_runs_no_cargo_and_records_no_staging_path() {
    let stage = tempfile::tempdir().unwrap();
    let make = |target| {
        let settings = format!(
            "CARGO=false prefix='/opt/c d' LIBDIR='/opt/c d/lib/multiarch' DESTDIR='{}/a b'",
            stage.path().display()
        );
        shell(&format!("make {target} BUILD='{}' {settings}", BUILD.display()), &in_project(""))
    };
    make("install");
    let inspect = |script| shell(script, &stage.path().join("a b/opt/c d"));
    assert_eq!(inspect("find . -not -type d | wc -l"), "11\n");
    assert_eq!(
        inspect("pkg-config --cflags --static --libs lib/multiarch/pkgconfig/libbloom.pc").trim(),
        r"-I/opt/c\ d/include -L/opt/c\ d/lib/multiarch -lbloom -lm"
    );
    assert_eq!(inspect("grep -rl 'a b/opt' lib/multiarch/cmake lib/multiarch/pkgconfig || true"), "");
    make("uninstall");
    assert_eq!(inspect("find . -not -type d"), "");
}

#[test]
#[ignore = "runs make"]
fn every_target_finds_its_rules_and_an_ordinary_build_downloads_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let commands =
        |target| shell(&format!("make --dry-run {target} BUILD='{}' 2>&1", folder.path().display()), &in_project(""));
    for target in ["bench", "bench-quick", "test-differential", "test-shadowsocks"] {
        let commands = commands(target);
        assert!(commands.contains("unpack-debian") && !commands.contains("No rule"), "{commands}");
    }
    assert!(!commands("all install check example").contains("unpack-debian"));
}

#[test]
#[ignore = "runs rustc"]
fn the_static_library_links_beside_another_from_rust() {
    let folder = tempfile::tempdir().unwrap();
    let other = r#"#[unsafe(no_mangle)] extern "C" fn caught() -> i32 { std::panic::catch_unwind(|| panic!()).is_err().into() }"#;
    let main = "#include <bloom.h>\nint caught(void);\nint main(void) { struct bloom b; return bloom_init2(&b, 1000, 0.1) || !caught(); }\n";
    fs::write(folder.path().join("other.rs"), other).unwrap();
    fs::write(folder.path().join("main.c"), main).unwrap();
    shell("rustc --edition 2024 --crate-type staticlib other.rs", folder.path());
    let [ours, other] = [BUILD.join("libbloom.a"), folder.path().join("libother.a")];
    for libraries in [[&ours, &other], [&other, &ours]] {
        Program::with_libraries(&folder.path().join("main.c"), &libraries).run();
    }
}

#[test]
#[ignore = "runs rustc"]
fn only_a_big_endian_target_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    shell(&format!("rustc --edition 2024 '{}'", in_project("build.rs").display()), folder.path());
    let on = |endian| output_of(Command::new(folder.path().join("build")).env("CARGO_CFG_TARGET_ENDIAN", endian));
    assert!(
        on("big").contains("cargo::error=libbloom-rs needs a little-endian target") && !on("little").contains("error")
    );
}

#[test]
#[ignore = "runs make"]
fn a_missing_or_old_cargo_gets_one_message() {
    let folder = tempfile::tempdir().unwrap();
    for cargo in ["no-such-cargo", "echo cargo 1.65.0", "echo cargo 1.9.0"] {
        let script =
            format!("! make --silent --no-print-directory BUILD='{}' CARGO='{cargo}' 2>&1", folder.path().display());
        let output = shell(&script, &in_project(""));
        let lines: Vec<_> =
            output.lines().filter(|line| !line.starts_with(['+']) && !line.starts_with("make")).collect();
        assert!(matches!(lines[..], [line] if line.contains("needs cargo 1.94 or later")), "{output}");
    }
}
