//! The formats are frozen. The files in `tests/data` pin them, and a reader that follows
//! `docs/formats.md` line by line shows that the page is complete.

mod common;

use std::fs;

use bloom::{Filter, Kind, Params};
use common::{holds_all, in_project, random_bytes, stored};

/// The page, in Rust.
mod page {
    pub const G: u64 = 0x9e37_79b9_7f4a_7c15;
    const SALT: [u32; 8] =
        [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31];

    fn number(bytes: &[u8], at: usize, len: usize) -> u64 {
        bytes[at..at + len].iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn crc(bytes: &[u8]) -> u64 {
        let step = |crc: u32, _| if crc & 1 == 1 { crc >> 1 ^ 0xedb8_8320 } else { crc >> 1 };
        (!bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step))).into()
    }

    pub fn murmur(key: &[u8], seed: u32) -> u32 {
        const M: u32 = 0x5bd1_e995;
        let mut h = seed ^ key.len() as u32;
        for part in key.chunks(4) {
            let k = number(part, 0, part.len()) as u32;
            let mixed = k.wrapping_mul(M);
            h = if part.len() == 4 {
                h.wrapping_mul(M) ^ (mixed ^ mixed >> 24).wrapping_mul(M)
            } else {
                (h ^ k).wrapping_mul(M)
            };
        }
        h = (h ^ h >> 13).wrapping_mul(M);
        h ^ h >> 15
    }

    fn fold(a: u64, b: u64) -> u64 {
        a.wrapping_mul(b) ^ ((u128::from(a) * u128::from(b)) >> 64) as u64
    }

    fn stir(x: u64) -> u64 {
        (x ^ x >> 32).wrapping_mul(0x94d0_49bb_1331_11eb)
    }

    pub fn finish(x: u64) -> u64 {
        stir((x ^ x >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9))
    }

    pub fn hash(key: &[u8], s: u64) -> u64 {
        let n = key.len();
        let start = s.wrapping_mul(n as u64 + 1);
        let absorb = |c: u64, i| fold(number(key, i, 8) ^ s, number(key, i + 8, 8) ^ c);
        finish(match n {
            0 => start,
            1..=3 => start ^ number(&[key[0], key[n / 2], key[n - 1]], 0, 3),
            4..=8 => start ^ (number(key, 0, 4) | number(key, n - 4, 4) << 32),
            9..=16 => fold(number(key, 0, 8) ^ s, number(key, n - 8, 8) ^ start),
            17..=32 => absorb(absorb(start, 0), n - 16),
            _ => {
                let gap = (n - 32).min(32);
                let middle = (64..).step_by(64).take_while(|p| p + 64 < n).map(|p| (p, p + 32));
                let mut c = [0, 1, 2, 3].map(|j| start.rotate_left(16 * j));
                for (p, q) in [(0, gap)].into_iter().chain(middle).chain([(n - 32 - gap, n - 32)]) {
                    c = [absorb(c[0], p), absorb(c[1], p + 16), absorb(c[2], q), absorb(c[3], q + 16)];
                }
                c[0] ^ c[1] ^ c[2] ^ c[3]
            }
        })
    }

    pub fn assert_sealed(file: &[u8]) {
        let seal = if file.starts_with(b"libbloom2") { 67 } else { 56 };
        assert_eq!(number(file, seal, 4), crc(&[&file[..seal], &file[seal + 8..]].concat()));
        assert_eq!(&file[seal + 4..seal + 8], b"CRC1");
        assert!(seal == 67 || number(file, 12, 4) == crc(&[&file[..12], &[0; 4], &file[16..56]].concat()));
    }

    pub fn check(file: &[u8], key: &[u8]) -> bool {
        if file.starts_with(b"libbloom2") {
            let a = murmur(key, 0x9747_b28c);
            let cell = |i| (u64::from(a) + i * u64::from(murmur(key, a))) % number(file, 19, 8);
            return (0..file[35].into()).map(cell).all(|x| file[75 + x as usize / 8] >> (x % 8) & 1 == 1);
        }
        let (counting, secret) = (file[10] == 1, number(file, 40, 8));
        let blocks = number(file, 32, 8) / if counting { 64 } else { 32 };
        let first = hash(key, secret);
        let step = if secret % 2 == 1 { G } else { hash(key, finish(secret.wrapping_add(G)) | 1) };
        (0..u64::from(file[11]) / 8).all(|round| {
            let word = if round == 0 { first } else { stir(first.wrapping_add(round.wrapping_mul(step))) };
            let block = ((u128::from(word) * u128::from(blocks)) >> 64) as usize;
            (0..8).all(|lane| {
                let x = (word as u32).wrapping_mul(SALT[lane]) as usize;
                let (at, shift, mask) = match x >> 28 {
                    c if counting => (64 * block + 32 * (c / 8) + 4 * lane, 4 * (c % 8), 15),
                    _ => (32 * block + 4 * lane, x >> 27, 1),
                };
                number(file, 64 + at, 4) >> shift & mask != 0
            })
        })
    }
}

fn key_of_len(len: u8) -> Vec<u8> {
    (1..=len).collect()
}

/// Every parameter is given, so that the files do not depend on the planner. The first ones are
/// crowded, so that many absent keys pass.
fn pinned() -> [(&'static str, Params); 5] {
    let params =
        |kind, entries, error, bits, hashes| Params::new(kind).entries(entries).error(error).bits(bits).hashes(hashes);
    [
        ("classic", params(Kind::Classic, 150, 0.1, 1001, 5)),
        ("blocked", params(Kind::Blocked, 100, 0.5, 768, 8)),
        ("blocked-seeded", params(Kind::Blocked, 100, 0.5, 1536, 24).seed(42)),
        ("counting", params(Kind::Counting, 100, 0.5, 4096, 16)),
        ("blocked-wide", params(Kind::Blocked, 150, 1e-18, 25_600, 48)),
    ]
}

#[test]
fn the_pinned_files_open_answer_the_same_and_are_written_the_same() {
    let mut random = fastrand::Rng::with_seed(9);
    for (name, params) in pinned() {
        let built = Filter::new(&params.plan().unwrap()).unwrap();
        (0..150).for_each(|len| _ = built.add(key_of_len(len)));
        let path = in_project(&format!("tests/data/{name}.bloom"));
        let file = fs::read(&path).unwrap();
        assert!(stored(&built) == file, "{name}");
        page::assert_sealed(&file);

        let (loaded, mapped) = (Filter::load(&path).unwrap(), common::map(&path).unwrap());
        assert_eq!(loaded.plan(), built.plan());
        assert!((0..150).map(key_of_len).all(|key| loaded.check(&key) && page::check(&file, &key)), "{name}");
        for key in (0..3000).map(|round| random_bytes(&mut random, round % 400)) {
            assert_eq!([loaded.check(&key), mapped.check(&key)], [page::check(&file, &key); 2], "{name}");
        }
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
fn the_vectors_on_the_page_are_right() {
    let text = fs::read_to_string(in_project("docs/formats.md")).unwrap();
    let secret = page::finish(page::G) | 1;
    assert!(text.contains(&format!("`{secret:016x}`")));
    assert_eq!(stored(&Filter::blocked(1, 0.01).unwrap())[40..48], secret.to_le_bytes());
    for len in [0, 3, 5, 8, 13, 20, 40, 100, 129, 255] {
        let key = key_of_len(len);
        let a = bloom::murmurhash2(&key, 0x9747_b28c);
        let row =
            format!("| {len} | `{a:08x}` | `{:08x}` | `{:016x}` |", page::murmur(&key, a), page::hash(&key, secret));
        assert!(text.contains(&row), "{row}");
    }
}
