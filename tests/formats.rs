//! The formats are frozen. The files in `tests/data` pin them, and a reader that follows
//! `docs/formats.md` line by line shows that the page is complete.

mod common;

use std::fs;

use bloom::{Filter, Kind, Params};
use common::{assert_opens, assert_pinned, holds_all, in_project, key_of_len, page, stored};

/// Every parameter is given, so that the files do not depend on the planner. Some are crowded, so
/// that many absent keys pass.
#[test]
fn the_pinned_files_open_answer_the_same_and_are_written_the_same() {
    let params =
        |kind, entries, error, bits, hashes| Params::new(kind).entries(entries).error(error).bits(bits).hashes(hashes);
    for (name, params) in [
        ("classic", params(Kind::Classic, 150, 0.1, 1001, 5)),
        ("v2-blocked", params(Kind::Blocked, 100, 0.5, 768, 8)),
        ("v2-blocked-seeded", params(Kind::Blocked, 100, 0.5, 1536, 24).seed(42)),
        ("v2-blocked-128", params(Kind::Blocked, 150, 1e-18, 25_600, 48)),
        ("v3-counting-16", params(Kind::Counting, 100, 0.5, 3072, 16)),
        ("v3-counting-16-spilled", params(Kind::Counting, 20, 0.5, 1024, 16)),
        ("v3-counting-32-spilled", params(Kind::Counting, 20, 0.5, 2048, 32).seed(42)),
        ("v3-counting-128-spilled", params(Kind::Counting, 5, 0.5, 4096, 128)),
        ("v3-counting-64", params(Kind::Counting, 50, 1e-9, 20_480, 64)),
        ("v3-counting-128", params(Kind::Counting, 100, 1e-25, 102_400, 128)),
        ("v2-growing", params(Kind::Growing, 1, 0.5, 12_288, 8)),
        ("v3-timed", params(Kind::Window, 100, 0.5, 4096, 16).span(60)),
        ("v2-window", params(Kind::Window, 150, 0.5, 4096, 16)),
    ] {
        assert_pinned(name, &params.plan().unwrap());
    }
}

#[test]
fn the_counting_files_of_version_2_open() {
    ["16", "32-overflowed", "64", "128"].iter().for_each(|width| assert_opens(&format!("v2-counting-{width}")));
}

#[test]
fn a_pinned_filter_of_several_generations_and_a_pinned_live_file_open() {
    for (name, keys) in [("v2-growing-grown", 0..9000_u64), ("v2-live", 0..100)] {
        let path = in_project(&format!("tests/data/{name}.bloom"));
        let (file, loaded) = (fs::read(&path).unwrap(), Filter::load(&path).unwrap());
        assert!(holds_all(&loaded, keys));
        assert!((0..20_000_u64).map(u64::to_le_bytes).all(|key| loaded.check(key) == page::check(&file, &key)));
    }
}

#[test]
fn a_file_from_libbloom_opens() {
    let path = in_project("tests/data/libbloom.bloom");
    assert!(holds_all(&Filter::load(&path).unwrap(), 0..1000) && holds_all(&common::map(&path).unwrap(), 0..1000));
    let (theirs, ours) = (fs::read(path).unwrap(), stored(&common::holding(Kind::Classic, 1000, 0.01, 0..1000)));
    assert!(theirs[..67] == ours[..67] && theirs[75..] == ours[75..]);
}

#[test]
fn a_classic_seal_counts_either_way_round() {
    let mut file = fs::read(in_project("tests/data/classic.bloom")).unwrap();
    let as_pinned = Filter::deserialize(&file).unwrap();
    file[67..75].rotate_left(4);
    assert_eq!(Filter::deserialize(&file).as_ref(), Ok(&as_pinned));
    file[100] ^= 1;
    assert_eq!(Filter::deserialize(&file), Err(bloom::Error::Damaged));
}

#[test]
fn the_vectors_on_the_page_are_right() {
    let text = fs::read_to_string(in_project("docs/formats.md")).unwrap();
    let (old_secret, secrets) = (page::finish(page::G) | 1, page::secrets(0));
    assert!(
        text.contains(&format!("`{old_secret:016x}`")) && text.contains(&format!("`{:016x}`", secrets[7])),
        "{:x}",
        secrets[7]
    );
    let row = |len| {
        let key = key_of_len(len);
        let (a, hashes) =
            (bloom::murmurhash2(&key, 0x9747_b28c), [page::old_hash(&key, old_secret), page::hash(&key, secrets, 0)]);
        format!(
            "| {len} | `{a:08x}` | `{:08x}` | `{:016x}` | `{:016x}` |\n",
            page::murmur(&key, a),
            hashes[0],
            hashes[1]
        )
    };
    let rows = [0, 3, 5, 8, 13, 20, 40, 100, 129, 255].map(row).concat();
    assert!(text.contains(&rows), "{rows}");
}
