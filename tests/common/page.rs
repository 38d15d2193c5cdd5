//! `docs/formats.md` in Rust, line by line. It shares nothing with the library.

pub const G: u64 = 0x9e37_79b9_7f4a_7c15;
const SALT: [u32; 8] = [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31];

fn number(bytes: &[u8], at: usize, len: usize) -> u64 {
    bytes[at..at + len].iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub fn crc(bytes: &[u8]) -> u64 {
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

pub fn old_hash(key: &[u8], s: u64) -> u64 {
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

pub fn secrets(seed: u64) -> [u64; 8] {
    let balanced: Vec<u8> = (0..=255).filter(|byte: &u8| byte.count_ones() == 4).collect();
    let word = |i: u64| finish(finish(seed).wrapping_add((i + 1).wrapping_mul(G)));
    std::array::from_fn(|i| {
        u64::from_le_bytes(word(i as u64).to_le_bytes().map(|byte| balanced[usize::from(byte) % 70]))
    })
}

pub fn hash(key: &[u8], secrets: [u64; 8], half: usize) -> u64 {
    let (mut n, mut seed, r) = (key.len(), secrets[half], &secrets[3..]);
    let absorb = |c: u64, i: usize, s: u64| fold(number(key, i, 8) ^ s, number(key, i + 8, 8) ^ c);
    let (a, b) = match n {
        0..=8 => return finish(pack(key) ^ seed ^ secrets[2].wrapping_mul(n as u64)),
        9..=16 => (number(key, 0, 8), number(key, n - 8, 8) ^ seed ^ n as u64),
        _ => {
            let (mut c, mut p) = ([seed; 5], 0);
            while n > 80 {
                c = std::array::from_fn(|j| absorb(c[j], p + 16 * j, r[j]));
                (p, n) = (p + 80, n - 80);
            }
            seed = c.into_iter().fold(0, |all, chain| all ^ chain);
            for (j, s) in [r[2], r[2], r[1], r[1]].into_iter().enumerate().filter(|(j, _)| n > 16 * (j + 1)) {
                seed = absorb(seed, p + 16 * j, s);
            }
            (number(key, key.len() - 16, 8) ^ n as u64, number(key, key.len() - 8, 8) ^ seed)
        }
    };
    let product = u128::from(a ^ r[1]) * u128::from(b);
    fold(product as u64 ^ 0xaaaa_aaaa_aaaa_aaaa, (product >> 64) as u64 ^ r[1] ^ n as u64)
}

fn pack(key: &[u8]) -> u64 {
    match key.len() {
        0 => 0,
        n @ 1..=3 => number(&[key[0], key[n / 2], key[n - 1]], 0, 3),
        n => number(key, 0, 4) | number(key, n - 4, 4) << 32,
    }
}

fn scale(word: u64, count: usize) -> usize {
    ((u128::from(word) * count as u128) >> 64) as usize
}

fn header_len(file: &[u8]) -> usize {
    if file.starts_with(b"libbloom2") { 75 } else { 64 * usize::from(file[8].min(2)) }
}

pub fn assert_sealed(file: &[u8]) {
    let seal = header_len(file) - 8;
    let (checksum, tag) =
        if seal == 67 && file[seal..].starts_with(b"CRC1") { (seal + 4, seal) } else { (seal, seal + 4) };
    assert_eq!(number(file, checksum, 4), crc(&[&file[..seal], &file[seal + 8..]].concat()));
    assert_eq!(&file[tag..tag + 4], b"CRC1");
    assert!(seal == 67 || number(file, 12, 4) == crc(&[&file[..12], &[0; 4], &file[16..56]].concat()));
    assert!(seal != 120 || file[56..120] == *secrets(number(file, 40, 8)).map(u64::to_le_bytes).as_flattened());
}

pub fn check(file: &[u8], key: &[u8]) -> bool {
    let array = &file[header_len(file)..];
    if file.starts_with(b"libbloom2") {
        let a = murmur(key, 0x9747_b28c);
        let cell = |i| (u64::from(a) + i * u64::from(murmur(key, a))) % number(file, 19, 8);
        return (0..file[35].into()).map(cell).all(|x| array[x as usize / 8] >> (x % 8) & 1 == 1);
    }
    let (version, kind, hashes, seed) = (file[8], file[10], u64::from(file[11]), number(file, 40, 8));
    let (first, step) = match version {
        1 => (old_hash(key, seed), if seed % 2 == 1 { G } else { old_hash(key, finish(seed.wrapping_add(G)) | 1) }),
        _ => (hash(key, secrets(seed), 0), if file[48] == 64 { G } else { hash(key, secrets(seed), 1) }),
    };
    let word = |i: u64| if i == 0 { first } else { stir(first.wrapping_add(i.wrapping_mul(step))) };
    match (version, kind) {
        (_, 0) => blocked(array, hashes, word),
        (_, 3) => growing(array, hashes, &word),
        (3, 4) => (0..2).any(|block| (0..hashes / 8).map(word).all(|word| has_round(&array[128..], 64, block, word))),
        (_, 4) => window(&array[128..], hashes, word),
        (1, _) => old_counting(array, hashes, word),
        _ => counting(array, number(file, 49, 7) as usize, hashes, word),
    }
}

fn each_lane(hashes: u64, word: impl Fn(u64) -> u64, is_set: impl Fn(u64, usize, usize) -> bool) -> bool {
    (0..hashes / 8)
        .map(word)
        .all(|word| (0..8).all(|lane| is_set(word, lane, (word as u32).wrapping_mul(SALT[lane]) as usize)))
}

fn blocked(array: &[u8], hashes: u64, word: impl Fn(u64) -> u64) -> bool {
    each_lane(hashes, word, |word, lane, x| {
        number(array, 32 * scale(word, array.len() / 32) + 4 * lane, 4) >> (x >> 27) & 1 == 1
    })
}

fn old_counting(array: &[u8], hashes: u64, word: impl Fn(u64) -> u64) -> bool {
    each_lane(hashes, word, |word, lane, x| {
        number(array, 64 * scale(word, array.len() / 64) + 32 * (x >> 31) + 4 * lane, 4) >> (4 * ((x >> 28) % 8)) & 15
            != 0
    })
}

fn counting(array: &[u8], spill_len: usize, hashes: u64, word: impl Fn(u64) -> u64) -> bool {
    let (spill, array) = array.split_at(spill_len);
    let (w, tables) = ((hashes as usize / 8).min(8), if hashes == 128 { 2 } else { 1 });
    let full: u64 = if w == 2 { 8 } else { 32 };
    array.chunks(array.len() / tables).zip(0..).all(|(table, t)| {
        let h = table.len() / 128;
        let f = (number(&word(if w == 2 { 0 } else { 2 * t + 1 }).to_le_bytes(), 0, w) & !(full - 1)).max(full);
        let left = scale(word(2 * t), h);
        let r = (left + scale(f.wrapping_mul(G), h)) % h;
        let right = &table[64 * (h + r)..][..64];
        let mut cells = table[64 * left..][..64].chunks(w).chain(right[..60].chunks_exact(w));
        let overflow = number(right, 60, 4);
        let fingerprint_bits = 8 * w as u32 - full.ilog2();
        let identity = u128::from(t * h as u64 + r as u64) << fingerprint_bits | u128::from(f / full);
        cells.any(|cell| number(cell, 0, w) & !(full - 1) == f)
            || if overflow >> 30 == 3 {
                !overflow.is_multiple_of(1 << 22) || spilled(spill, array.len() / 128, w, identity, fingerprint_bits)
            } else {
                overflow != 0
            }
    })
}

fn spilled(mut spill: &[u8], p: usize, w: usize, identity: u128, fingerprint_bits: u32) -> bool {
    let (d, slot_len) = if w == 2 { (21, 8) } else { (if w == 4 { 12 } else { 32 }, 16) };
    let first = 128 * (p / d).max((2 * p / d + 1).min(9));
    let c = (8 * slot_len as u32 - fingerprint_bits - (p.ilog2() + 1)).min(32);
    let x = identity << c;
    let one = finish(x as u64 ^ finish((x >> 64) as u64));
    while !spill.is_empty() {
        let table = spill.split_off(..(spill.len() + first) / 2).unwrap();
        for pick in [one, finish(one.wrapping_add(G))] {
            let slots = table[128 * scale(pick, table.len() / 128)..][..128].chunks(slot_len);
            let value = |slot: &[u8]| slot.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte));
            if slots.map(value).any(|slot| slot >> c == identity && slot != x) {
                return true;
            }
        }
    }
    false
}

fn growing(array: &[u8], hashes: u64, word: &impl Fn(u64) -> u64) -> bool {
    !array.is_empty() && {
        let (blocks, older) = array[64..].split_at(number(array, 0, 8) as usize);
        blocked(blocks, hashes, word) || growing(older, hashes, word)
    }
}

fn window(groups: &[u8], hashes: u64, word: impl Fn(u64) -> u64) -> bool {
    (0..hashes / 8).map(word).all(|word| (0..4).any(|block| has_round(groups, 128, block, word)))
}

fn has_round(groups: &[u8], group_len: usize, block: usize, word: u64) -> bool {
    let block = &groups[group_len * scale(word, groups.len() / group_len) + 32 * block..];
    each_lane(
        8,
        |_| word,
        |_, lane, x| lane % 2 == 1 && x >> 27 == 31 || number(block, 4 * lane, 4) >> (x >> 27) & 1 == 1,
    )
}
