//! Builds the library with `make`, and C programs against it.
//!
//! `BLOOM_BUILD` names the build folder, `CC` and `RUST_TARGET` what it was built with, and
//! `BLOOM_RUNNER` a command to run the programs under.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs, thread};

use super::in_project;

#[derive(Clone, Copy, Debug)]
pub enum Link {
    Shared,
    Static,
}

/// The folder that holds the libraries.
pub static BUILD: LazyLock<PathBuf> = LazyLock::new(|| {
    env::var_os("BLOOM_BUILD").map(PathBuf::from).unwrap_or_else(|| {
        output_of(Command::new("make").current_dir(in_project("")));
        in_project("build")
    })
});

/// Fails the test unless the command succeeds.
pub fn output_of(command: &mut Command) -> String {
    let line: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_owned).collect();
    let output = command.output().unwrap_or_else(|error| panic!("{line:?}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{line:?}: {}\n{stdout}{stderr}", output.status);
    // Past the harness, which shows nothing of a test that passes.
    for skip in stderr.lines().filter(|line| line.starts_with("skipped: ")) {
        #[expect(clippy::explicit_write, reason = "the test harness hides what `eprintln` prints")]
        writeln!(io::stderr(), "{}: {skip}", thread::current().name().unwrap_or_default()).unwrap();
    }
    stdout
}

/// `CC` as `make` takes it.
pub fn compiler() -> Command {
    let line = env::var("CC").unwrap_or_else(|_| "cc".into());
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(["-O2", "-g", "-Wall", "-Wextra", "-Werror", "-I"]).arg(in_project("include"));
    command
}

/// What the library was built for.
pub static MACHINE: LazyLock<String> =
    LazyLock::new(|| env::var("RUST_TARGET").unwrap_or_else(|_| output_of(compiler().arg("-dumpmachine"))));

pub fn is_for(system: &str) -> bool {
    MACHINE.contains(system)
}

/// A compiled program, and the folder that it runs in.
pub struct Program {
    pub path: PathBuf,
    pub folder: tempfile::TempDir,
    _home: tempfile::TempDir,
}

impl Program {
    pub fn new(source: &Path, link: Link) -> Self {
        match link {
            Link::Static if is_for("musl") => {
                Self::with_libraries(source, &[BUILD.join("libbloom.a"), "-static".into()])
            }
            Link::Static => Self::with_libraries(source, &[BUILD.join("libbloom.a")]),
            Link::Shared if is_for("windows") => {
                let program = Self::with_libraries(source, &[BUILD.join("libbloom.dll.a")]);
                fs::copy(BUILD.join("libbloom-2.dll"), program.path.with_file_name("libbloom-2.dll")).unwrap();
                program
            }
            Link::Shared if is_for("apple") => Self::against(source, &BUILD.join("libbloom.dylib")),
            Link::Shared => Self::against(source, &BUILD.join("libbloom.so")),
        }
    }

    pub fn against(source: &Path, shared_library: &Path) -> Self {
        let search_path = format!("-Wl,-rpath,{}", shared_library.parent().unwrap().display());
        Self::with_libraries(source, &[shared_library.as_os_str(), search_path.as_ref()])
    }

    pub fn with_libraries(source: &Path, libraries: &[impl AsRef<OsStr>]) -> Self {
        let [home, folder] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let path = home.path().join(if is_for("windows") { "program.exe" } else { "program" });
        let mut command = compiler();
        command.arg(source).args(libraries).arg("-lm").arg("-o").arg(&path);
        // Only for a program's own threads: the library must link without.
        if ["pthread", "sandbox.h"].iter().any(|sign| fs::read_to_string(source).unwrap().contains(sign)) {
            command.args(if is_for("windows") { &["-Wl,-Bstatic", "-lpthread"][..] } else { &["-pthread"] });
        }
        output_of(&mut command);
        Self { path, folder, _home: home }
    }

    pub fn command(&self) -> Command {
        let runner = env::var("BLOOM_RUNNER").unwrap_or_default();
        let mut command = Command::new("env");
        command.args(runner.split_whitespace()).arg(&self.path).current_dir(self.folder.path());
        command.env("BLOOM_DATA", in_project("tests/data"));
        command
    }

    pub fn run(&self) -> String {
        output_of(&mut self.command()).replace("\r\n", "\n")
    }
}
