//! The benchmark harness. `make bench` runs it, and `docs/benchmarks.md` gives the method.

#[path = "../drivers/abi.rs"]
mod abi;
mod chart;
mod contenders;
mod driver;
mod grid;
mod keys;
mod race;
mod table;
mod threads;
mod whole;
mod wide;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, thread};

pub struct Settings {
    entries: Vec<u64>,
    errors: Vec<f64>,
}

/// The items of a comma-separated environment variable.
fn list(variable: &str, default: &str) -> Vec<String> {
    env::var(variable).unwrap_or(default.into()).split_terminator(',').map(String::from).collect()
}

fn numbers(variable: &str, default: &str) -> Result<Vec<f64>, String> {
    list(variable, default)
        .iter()
        .map(|item| item.parse().map_err(|_| format!("{variable}: {item} is not a number")))
        .collect()
}

fn machine() -> Result<String, Box<dyn Error>> {
    let cpu = fs::read_to_string("/proc/cpuinfo")?;
    let field = |name: &str| {
        cpu.lines().find_map(|line| line.strip_prefix(name)?.split_once(": ")).map_or("?", |(_, value)| value)
    };
    let cache = |index: u8| {
        fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size")).unwrap_or("?".into())
    };
    let huge_pages = fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled").unwrap_or_default();
    Ok(format!(
        "{} (family {}), {} cores, L1 {}, L2 {}, L3 {}. Transparent huge pages: {}. Instruction set in use: {}.\n\n",
        field("model name"),
        field("cpu family"),
        thread::available_parallelism()?,
        cache(0).trim(),
        cache(2).trim(),
        cache(3).trim(),
        huge_pages.split(['[', ']']).nth(1).unwrap_or("none"),
        bloom::instruction_set(),
    ))
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: harness FOLDER-WITH-DRIVERS")?);
    let settings = Settings {
        entries: numbers("ENTRIES", "1e4,1e6,1e8")?.into_iter().map(|entries| entries as u64).collect(),
        errors: numbers("ERRORS", "1e-2,1e-6")?,
    };
    let mut track = race::Track::new(folder.clone(), list("ONLY", ""));
    let mut report = machine()?;
    // The sections with threads come last: glibc never again reports a single thread after them.
    for section in list("SECTIONS", "grid,chart,lengths,batches,fills,whole,threaded,writers") {
        report += &match section.as_str() {
            "grid" => grid::against_peers(&mut track, &settings),
            "chart" => chart::cache_wall(&mut track, &folder.join("chart.svg"))?,
            "lengths" => wide::key_lengths(&mut track),
            "batches" => wide::batch_sizes(&mut track),
            "fills" => wide::fills(&mut track),
            "whole" => whole::operations(&mut track, &folder),
            "threaded" => {
                thread::spawn(|| {
                    loop {
                        thread::park();
                    }
                });
                grid::beside_a_thread(&mut track, &settings)
            }
            "writers" => threads::two_writers(&mut track),
            unknown => return Err(format!("SECTIONS: there is no {unknown}").into()),
        };
    }
    if !track.missing.is_empty() {
        report += &format!(
            "**Missing from this run, because their drivers did not build: {}.**\n",
            Vec::from_iter(track.missing).join("; ")
        );
    }
    Ok(fs::write(folder.join("results.md"), report.trim_end().to_owned() + "\n")?)
}
