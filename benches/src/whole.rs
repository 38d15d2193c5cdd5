//! Operations on a whole filter.

use std::ffi::CString;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::abi::Operation;
use crate::contenders::*;
use crate::driver::Filter;
use crate::keys::{Keys, Shape};
use crate::race::{Track, median};
use crate::table::{Table, case_name, slashed};

/// Where the file of an operation lies. A sync costs nothing in memory.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Memory,
    NewInMemory,
    Disk,
}

/// In an order in which each finds what it reads.
const OPERATIONS: [(&str, Operation, Place); 14] = [
    ("init and free", Operation::InitAndFree, Place::Memory),
    ("merge", Operation::Merge, Place::Memory),
    ("intersect", Operation::Intersect, Place::Memory),
    ("stats", Operation::Stats, Place::Memory),
    ("copy", Operation::Copy, Place::Memory),
    ("save a new file, tmpfs", Operation::Save, Place::NewInMemory),
    ("save over a file, tmpfs", Operation::Save, Place::Memory),
    ("save to disk, with our sync", Operation::Save, Place::Disk),
    ("load", Operation::Load, Place::Memory),
    ("map", Operation::Map, Place::Memory),
    ("serialize", Operation::Serialize, Place::Memory),
    ("deserialize", Operation::Deserialize, Place::Memory),
    ("view", Operation::View, Place::Memory),
    ("reset", Operation::Reset, Place::Memory),
];

pub fn operations(track: &mut Track, disk: &Path) -> String {
    let folders = [Path::new("/dev/shm"), disk].map(|parent| tempfile::tempdir_in(parent).expect("a folder for files"));
    let table_at = |entries| {
        let filters = track.filters(&[&[LIBBLOOM][..], &CLASSIC, &BLOCKED, &COUNTING].concat(), entries, 0.01);
        let keys = Keys::new(Shape::Bytes(8), 0..entries.min(1_000_000));
        filters.iter().for_each(|filter| _ = filter.run(Operation::Fill, &keys, 1));
        let heading = format!("Whole filters, {}: µs through shared / static / Rust", case_name(entries, 0.01));
        let mut table = Table::new(&heading, ["", LIBBLOOM.name, "classic", "blocked", "counting"]);
        for (name, operation, place) in OPERATIONS {
            let folder = folders[usize::from(place == Place::Disk)].path();
            let repeats = if place == Place::Memory { (100_000 / entries).max(1) as u32 } else { 1 };
            let mut samples = vec![Vec::new(); filters.len()];
            track.rounds(&format!("{name} {entries}"), || {
                let times = filters.iter().zip(&mut samples).filter_map(|(filter, samples)| {
                    time(filter, operation, &folder.join(filter.contender.name), place, repeats)
                        .inspect(|time| samples.push(time.as_secs_f64() * 1e6))
                });
                times.sum()
            });
            let time_of = |contender| {
                filters
                    .iter()
                    .zip(&samples)
                    .find(|(filter, samples)| filter.contender == contender && !samples.is_empty())
                    .map(|(_, samples)| median(samples))
            };
            let cells = [&[LIBBLOOM][..], &CLASSIC, &BLOCKED, &COUNTING]
                .map(|group| slashed(group.iter().copied().map(time_of)));
            table.row([name.into()].into_iter().chain(cells));
        }
        table.finish()
    };
    [1000, 1_000_000, 50_000_000].map(table_at).concat()
}

fn time(filter: &Filter, operation: Operation, path: &Path, place: Place, repeats: u32) -> Option<Duration> {
    if place == Place::NewInMemory && path.exists() {
        fs::remove_file(path).expect("our own file");
    }
    let path = CString::new(path.as_os_str().as_encoded_bytes()).expect("no NUL in a path");
    let start = Instant::now();
    (0..repeats).all(|_| filter.run_whole(operation, &path)).then(|| start.elapsed() / repeats)
}
