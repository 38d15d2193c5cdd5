//! Operations on a whole filter.

use std::ffi::CString;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::abi::Operation;
use crate::contenders::*;
use crate::driver::Filter;
use crate::keys::{Keys, Shape};
use crate::race::{Case, ROUNDS, Track, median};

/// Where the file of an operation lies. A sync costs nothing in memory.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Memory,
    NewInMemory,
    Disk,
}

/// In an order in which each finds what it reads.
const OPERATIONS: [(&str, Operation, Place); 15] = [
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
    ("advance", Operation::Advance, Place::Memory),
    ("reset", Operation::Reset, Place::Memory),
];

pub fn operations(track: &mut Track, disk: &Path) {
    let folders = [Path::new("/dev/shm"), disk].map(|parent| tempfile::tempdir_in(parent).expect("a folder for files"));
    for case in [1000, 3_000_000].map(|entries| Case::new(entries, 0.01)) {
        let filters = track.filters(
            &[&[LIBBLOOM][..], &CLASSIC, &BLOCKED, &COUNTING, &GROWING, &WINDOW, &[TIMED]].concat(),
            case.entries,
            case.error,
        );
        let keys = Keys::new(Shape::Bytes(8), 0..case.entries.min(1_000_000));
        filters.iter().for_each(|filter| _ = filter.run(Operation::Fill, &keys, 1));
        for ((name, operation, place), filter) in
            OPERATIONS.into_iter().flat_map(|operation| filters.iter().map(move |filter| (operation, filter)))
        {
            let path = folders[usize::from(place == Place::Disk)].path().join(filter.contender.name);
            let repeats = if place == Place::Memory { (100_000 / case.entries).max(1) as u32 } else { 1 };
            let samples =
                (0..ROUNDS).map(|_| Some(time(filter, operation, &path, place, repeats)?.as_secs_f64() * 1e9));
            if let Some(samples) = samples.collect::<Option<Vec<_>>>() {
                track.record("whole", filter.contender, case, Shape::Bytes(8), name, median(&samples));
            }
        }
    }
}

fn time(filter: &Filter, operation: Operation, path: &Path, place: Place, repeats: u32) -> Option<Duration> {
    if place == Place::NewInMemory && path.exists() {
        fs::remove_file(path).expect("our own file");
    }
    let path = CString::new(path.as_os_str().as_encoded_bytes()).expect("no NUL in a path");
    let start = Instant::now();
    (0..repeats).all(|_| filter.run_whole(operation, &path)).then(|| start.elapsed() / repeats)
}
