//! Every way to consume the library, from outside the checkout and from its last commit.
//! `make test-consumers` runs these.

mod common;

use std::fs;
use std::path::Path;
use std::process::Command;

use common::c::{BUILD, Program, output_of};
use common::in_project;
use common::markdown::snippets;

fn shell(script: &str, folder: &Path) -> String {
    let mut command = Command::new("bash");
    command.args(["-euxo", "pipefail", "-c", script]).current_dir(folder).env_remove("BLOOM_BUILD");
    command.env("URL", format!("file://{}", env!("CARGO_MANIFEST_DIR"))).env("PREFIX", folder.join("prefix"));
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
            shell(&snippet.code, folder);
        }
    }
}

#[test]
#[ignore = "builds and tests a fresh clone"]
fn the_readme_works_in_a_fresh_clone() {
    let folder = tempfile::tempdir().unwrap();
    shell(r#"git clone --quiet "$URL" ."#, folder.path());
    follow("README.md", folder.path());
}

#[test]
#[ignore = "builds the library six times"]
fn every_way_on_the_install_page_works() {
    let folder = tempfile::tempdir().unwrap();
    follow("docs/install.md", folder.path());
    assert_eq!(shell("find prefix -not -type d", folder.path()), "");
}

#[test]
#[ignore = "runs make install"]
fn a_staged_install_runs_no_cargo_and_records_no_staging_path() {
    let stage = tempfile::tempdir().unwrap();
    let make = |target| {
        let settings =
            format!("CARGO=false PREFIX=/usr LIBDIR=/usr/lib/multiarch DESTDIR='{}/a b'", stage.path().display());
        shell(&format!("make {target} BUILD={} {settings}", BUILD.display()), &in_project(""))
    };
    make("install");
    let inspect = |script| shell(script, &stage.path().join("a b/usr"));
    assert_eq!(inspect("find . -not -type d | wc -l"), "11\n");
    assert_eq!(
        inspect("pkg-config --cflags --static --libs lib/multiarch/pkgconfig/libbloom.pc").trim(),
        "-L/usr/lib/multiarch -lbloom -lm"
    );
    assert!(inspect("cat lib/multiarch/cmake/libbloom/libbloom-config.cmake").contains("/../../include"));
    make("uninstall");
    assert_eq!(inspect("find . -not -type d"), "");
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
fn an_unsupported_platform_gets_a_clear_message() {
    let folder = tempfile::tempdir().unwrap();
    shell(&format!("rustc --edition 2024 {}", in_project("build.rs").display()), folder.path());
    let on = |environment| {
        let settings =
            [("OS", "linux"), ("ENV", environment), ("POINTER_WIDTH", "64"), ("ENDIAN", "little"), ("ARCH", "x86_64")];
        output_of(
            Command::new(folder.path().join("build"))
                .envs(settings.map(|(name, value)| (format!("CARGO_CFG_TARGET_{name}"), value))),
        )
    };
    assert!(on("musl").contains("cargo::error=libbloom-rs supports only") && !on("gnu").contains("error"));
}
