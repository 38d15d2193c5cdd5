//! Buffers, streams, files and views hold the same bytes, and refuse damaged ones.

mod common;

use std::io::{self, Write};
use std::{fs, iter};

use bloom::{Error, Filter, Kind, Params, View};
use common::{ALL_KINDS, KINDS, empty, holding, holds_all, same_keys, stored};

/// In memory where the system has such a folder, since a sync to disk takes milliseconds.
fn quick_folder() -> tempfile::TempDir {
    tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap()
}

#[test]
fn every_way_out_gives_the_same_bytes_and_every_way_in_the_same_filter() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter");
    for (kind, entries) in ALL_KINDS.into_iter().flat_map(|kind| [10, 1000, 700_000].map(|entries| (kind, entries))) {
        let filter = holding(kind, entries, 0.01, 0..entries.min(5000));
        let (bytes, mut streamed) = (stored(&filter), Vec::new());
        filter.save(&path).unwrap();
        filter.write_to(&mut streamed).unwrap();
        assert!(fs::read(&path).unwrap() == bytes && streamed == bytes);

        for loaded in
            [Filter::load(&path).unwrap(), Filter::deserialize(&bytes).unwrap(), Filter::read_from(&bytes[..]).unwrap()]
        {
            assert!(stored(&loaded) == bytes && loaded.merge(&filter).is_ok() == KINDS.contains(&kind));
        }
        let misaligned = [&[0], &bytes[..]].concat();
        for view in [
            common::map(&path).unwrap(),
            View::from_bytes(&bytes).unwrap(),
            View::from_bytes(&misaligned[1..]).unwrap(),
        ] {
            assert!(stored(&view) == bytes && holds_all(&view, 0..entries.min(5000)) && view.stats() == filter.stats());
        }
    }
}

#[test]
fn a_stream_can_hold_several_filters() {
    let mut bytes = Vec::new();
    KINDS.iter().for_each(|&kind| holding(kind, 1000, 0.01, 0..10).write_to(&mut bytes).unwrap());
    let mut rest = &bytes[..];
    assert_eq!(KINDS.map(|_| Filter::read_from(&mut rest).unwrap().plan().kind()), KINDS);
    assert!(rest.is_empty());
}

/// Adds a key to the filter whenever it is given bytes.
struct Meddler<'a>(&'a Filter<'a>, Vec<u8>);

impl Write for Meddler<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.add(self.1.len().to_string());
        self.1.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_filter_that_changes_while_it_streams_gets_a_late_seal() {
    let folder = tempfile::tempdir().unwrap();
    for kind in KINDS {
        let filter = holding(kind, 1000, 0.01, 0..500);
        let mut meddler = Meddler(&filter, Vec::new());
        filter.write_to(&mut meddler).unwrap();
        let bytes = meddler.1;
        assert_eq!(bytes.len(), filter.serialized_len() + 8);
        fs::write(folder.path().join("late"), &bytes).unwrap();
        assert!(
            holds_all(&Filter::deserialize(&bytes).unwrap(), 0..500)
                && holds_all(&View::from_bytes(&bytes).unwrap(), 0..500)
        );
        assert!(holds_all(&common::map(folder.path().join("late")).unwrap(), 0..500));
        assert_eq!(Filter::deserialize(&bytes[..bytes.len() - 1]).err(), Some(Error::Damaged));
    }
}

/// What all five readers make of the bytes, which must be the same.
fn open(bytes: &[u8], path: &std::path::Path) -> Result<Vec<u8>, Error> {
    fs::write(path, bytes).unwrap();
    let result = Filter::deserialize(bytes).map(|filter| stored(&filter));
    let streamed = Filter::read_from(bytes).map_err(|error| error.downcast::<Error>().unwrap());
    for filter in [Filter::load(path), streamed] {
        assert_eq!(filter.map(|filter| stored(&filter)), result);
    }
    for view in [View::from_bytes(bytes), common::map(path)] {
        assert_eq!(view.map(|view| stored(&view)), result);
    }
    result
}

#[test]
fn every_truncation_and_flipped_bit_is_refused_or_changes_nothing() {
    let folder = quick_folder();
    let file = folder.path().join("filter");
    for kind in ALL_KINDS {
        let bytes = stored(&holding(kind, 30, 0.01, 0..30));
        for len in 0..bytes.len() {
            assert_eq!(open(&bytes[..len], &file), Err(Error::Truncated), "{kind:?} cut to {len}");
        }
        let mut accepted = 0;
        for bit in 0..8 * bytes.len() {
            let mut flipped = bytes.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            if let Ok(opened) = open(&flipped, &file) {
                assert_eq!(opened, bytes, "{kind:?} with bit {bit} flipped");
                accepted += 1;
            }
        }
        // With its tag hit, the seal of a classic file passes for one of libbloom's pointers.
        assert_eq!(accepted, if kind == Kind::Classic { 32 } else { 0 });
    }
}

#[test]
fn errors_name_their_cause() {
    let cause = |kind, offset: usize, new: &[u8]| {
        let mut bytes = stored(&empty(kind, 1000, 0.01));
        bytes[offset..][..new.len()].copy_from_slice(new);
        Filter::deserialize(&bytes).err()
    };
    assert_eq!(Filter::deserialize(b"hello").err(), Some(Error::NotAFilter));
    assert_eq!(cause(Kind::Classic, 9, &[44, 0]), Some(Error::ForeignPlatform));
    assert_eq!(cause(Kind::Classic, 9, &[0, 64]), Some(Error::ForeignPlatform));
    assert_eq!(cause(Kind::Classic, 52, &[3]), Some(Error::UnknownVersion));
    assert_eq!(cause(Kind::Blocked, 8, &[4]), Some(Error::UnknownVersion));
    assert_eq!(cause(Kind::Blocked, 34, &[1]), Some(Error::Damaged));
    assert_eq!(cause(Kind::Counting, 100, &[1]), Some(Error::Damaged));
    assert_eq!(io::Error::from(Filter::load("/no/such/file").unwrap_err()).kind(), io::ErrorKind::NotFound);
    #[cfg(unix)]
    assert_eq!(common::map("/dev/null").err(), Some(Error::System(libc::ENODEV)));
    assert_eq!(empty(Kind::Blocked, 1000, 0.01).serialize(&mut [0; 100]), Err(Error::BufferTooSmall));
}

#[test]
fn saving_over_a_mapped_file_leaves_its_readers_alone() {
    for kind in KINDS {
        let folder = tempfile::tempdir().unwrap();
        let (path, link) = (folder.path().join("filter"), folder.path().join("link"));
        holding(kind, 10_000, 0.01, 0..10_000).save(&path).unwrap();
        let (view, other) = (common::map(&path).unwrap(), empty(kind, 1000, 0.01));

        // A file with two names must be written in place, and that has to wait for the readers.
        fs::hard_link(&path, &link).unwrap();
        // With plain POSIX they have a copy. Windows replaces no mapped file.
        let refusal = || other.save(&path).err().map(|error| io::Error::from(error).kind());
        assert_eq!(refusal(), cfg!(any(linux_extras, windows)).then_some(io::ErrorKind::ResourceBusy));
        if cfg!(unix) {
            fs::remove_file(&link).unwrap();
            assert_eq!(refusal(), None);
        }
        assert!(holds_all(&view, 0..10_000));
    }
}

#[test]
fn saves_that_overlap_leave_one_whole_filter() {
    let folder = quick_folder();
    let (path, filters) = (folder.path().join("filter"), KINDS.map(|kind| holding(kind, 500_000, 0.01, 0..1000)));
    for round in 0..40 {
        std::thread::scope(|scope| filters.iter().for_each(|filter| _ = scope.spawn(|| filter.save(&path).unwrap())));
        assert!(holds_all(&Filter::load(&path).unwrap(), 0..1000));
        // From here on they write in place.
        if round == 20 {
            fs::hard_link(&path, folder.path().join("link")).unwrap();
        }
    }
}

#[test]
fn a_filter_fits_the_memory_that_its_plan_asks_for_at_any_address() {
    for (kind, offset) in KINDS.into_iter().flat_map(|kind| [0, 1, 31, 63].map(|offset| (kind, offset))) {
        let plan = Params::new(kind).entries(1000).error(0.01).plan().unwrap();
        let mut buffer = vec![0xa5; offset + plan.memory_needed() + 8];
        let memory = &mut buffer[offset..][..plan.memory_needed()];
        assert_eq!(Filter::new_in(&plan, &mut memory[1..]).err(), Some(Error::BufferTooSmall));

        let filter = Filter::new_in(&plan, memory).unwrap();
        filter.merge(&holding(kind, 1000, 0.01, 0..500)).unwrap();
        (500..1000_u64).for_each(|key| _ = filter.add(key.to_le_bytes()));
        assert!(same_keys(&filter, &holding(kind, 1000, 0.01, 0..1000), 0..1000));
        drop(filter);
        assert!(buffer[..offset].iter().chain(buffer.last_chunk::<8>().unwrap()).eq(iter::repeat_n(&0xa5, offset + 8)));
    }
}

#[test]
#[ignore = "takes 5 GB of memory and 2.4 GB of disk"]
fn a_filter_over_2_gib_makes_the_round_trip() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let path = folder.path().join("filter");
    for (kind, entries) in
        [(Kind::Classic, 2_000_000_000), (Kind::Blocked, 1_800_000_000), (Kind::Counting, 1_000_000_000)]
    {
        let filter = holding(kind, entries, 0.01, 0..1_000_000);
        assert!(filter.plan().bytes() as u64 > 2 << 30);
        filter.save(&path).unwrap();
        let stats = filter.stats();
        drop(filter);
        let from_stream = || Filter::read_from(fs::File::open(&path).unwrap()).unwrap();
        for loaded in [Filter::load(&path).unwrap(), from_stream()] {
            assert!(holds_all(&loaded, 0..1_000_000) && loaded.stats() == stats);
        }
        assert!(holds_all(&common::map(&path).unwrap(), 0..1_000_000));
    }
}

#[test]
fn an_unverified_view_checks_the_header_and_is_safe_on_any_array() {
    let mut random = fastrand::Rng::with_seed(22);
    for kind in common::ALL_KINDS {
        let mut bytes = stored(&holding(kind, 1000, 0.01, 0..1000));
        let view = View::from_bytes_unverified(&bytes).unwrap();
        assert!(holds_all(&view, 0..1000) && !view.stats().verified);
        drop(view);
        assert_eq!(View::from_bytes_unverified(&bytes[..bytes.len() - 1]).err(), Some(Error::Truncated));
        for _ in 0..20 {
            random.fill(&mut bytes[128..]);
            let view = View::from_bytes_unverified(&bytes).unwrap();
            assert!(
                view.check_all(0..200_u64).eq((0..200_u64).map(|key| view.check(key))) && view.stats().error <= 1.0
            );
        }
        bytes[0] ^= 1;
        assert_eq!(View::from_bytes_unverified(&bytes).err(), Some(Error::NotAFilter));
    }
}

#[test]
fn a_small_file_cannot_make_a_growing_filter_huge() {
    let mut file = stored(&holding(Kind::Growing, 1000, 0.01, 0..10));
    // The generation's number, its capacity and its keys.
    file[136..160].copy_from_slice([1 << 20, 1 << 29, 1_u64 << 29].map(u64::to_le_bytes).as_flattened());
    let checksum = common::page::crc(&[&file[..120], &file[128..]].concat()) as u32;
    file[120..124].copy_from_slice(&checksum.to_le_bytes());
    let filter = Filter::deserialize(&file).unwrap();
    filter.add_all(0..1000_u64);
    assert!(holds_all(&filter, 0..1000) && filter.serialized_len() < 200 * file.len());
}

#[test]
#[allow(unsafe_code)]
fn a_file_that_version_2_left_live_opens_and_is_sealed() {
    let folder = tempfile::tempdir().unwrap();
    // Windows needs a prefix for so long a path.
    let path = folder.path().join("a".repeat(150)).join("b".repeat(150));
    std::fs::create_dir(path.parent().unwrap()).unwrap();
    std::fs::copy(common::in_project("tests/data/v2-live.bloom"), &path).unwrap();
    // SAFETY: nothing else writes to the file.
    let live = unsafe { Filter::open(&path, None) }.unwrap();
    assert!(holds_all(&live, 0..100) && !live.stats().verified);
    drop(live);
    let loaded = Filter::load(&path).unwrap();
    assert!(holds_all(&loaded, 0..100) && loaded.stats().verified && loaded.save(&path).is_ok());
}
