//! The benchmark harness. `make bench` runs it, and `docs/benchmarks.md` gives the method.

#[path = "../drivers/abi.rs"]
mod abi;
mod chart;
mod contenders;
mod driver;
mod grid;
mod jobs;
mod keys;
mod packets;
mod race;
mod sweeps;
mod table;
mod threads;
mod whole;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, thread};

use grid::Grid;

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
        "{} (family {}), {} cores, L2 {}, L3 {}. Transparent huge pages: {}. Best instruction set: {}.",
        field("model name"),
        field("cpu family"),
        thread::available_parallelism()?,
        cache(2).trim(),
        cache(3).trim(),
        huge_pages.split(['[', ']']).nth(1).unwrap_or("none"),
        bloom::instruction_set(),
    ))
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: harness FOLDER-WITH-DRIVERS")?);
    let seed = env::var("SEED").map_or(Ok(fastrand::u64(..10_000)), |seed| seed.parse())?;
    let mut grid = Grid::new(seed, &numbers("ENTRIES", "3e4,7e5,3e7")?, &numbers("ERRORS", "1e-2,1e-6")?);
    let mut track = race::Track::new(folder.clone(), list("ONLY", ""));
    let intro = format!("{} With `SEED={seed}`, the keys are {}.\n\n", machine()?, grid.shapes());
    eprint!("{intro}");
    contenders::lower_instruction_sets(&mut track)?;
    let mut later = String::new();
    // The sections with threads come last: glibc never again reports a single thread after them.
    for section in
        list("SECTIONS", "grid,packets,jobs,huge,sizes,lengths,memory,loads,batches,fills,whole,threaded,writers")
    {
        match section.as_str() {
            "grid" => grid.run_alone(&mut track),
            "packets" => later += &packets::against_boost(&mut track),
            "jobs" => later += &jobs::all(&mut track),
            "huge" => later += &sweeps::past_2_to_the_32_bits(&mut track),
            "sizes" => sweeps::filter_sizes(&mut track, &folder.join("sizes.svg"))?,
            "lengths" => sweeps::key_lengths(&mut track, &folder.join("lengths.svg"))?,
            "memory" => sweeps::memory(&mut track, &folder.join("memory.svg"))?,
            "loads" => sweeps::loads(&mut track, &folder.join("loads.svg"))?,
            "batches" => sweeps::batch_sizes(&mut track),
            "fills" => sweeps::fills(&mut track),
            "whole" => whole::operations(&mut track, &folder),
            "threaded" => {
                thread::spawn(|| {
                    loop {
                        thread::park();
                    }
                });
                grid.run_beside_a_thread(&mut track);
            }
            "writers" => later += &threads::two_writers(&mut track),
            unknown => return Err(format!("SECTIONS: there is no {unknown}").into()),
        }
    }
    let mut report = intro + &grid.report() + &later;
    if !track.missing.is_empty() {
        report += &format!(
            "**Missing, because their drivers did not build: {}.**\n",
            Vec::from_iter(track.missing).join("; ")
        );
    }
    fs::write(folder.join("results.csv"), track.cells)?;
    Ok(fs::write(folder.join("results.md"), report.trim_end().to_owned() + "\n")?)
}
