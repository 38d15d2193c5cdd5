//! What the fuzz targets share.

use bloom::{Column, Filter, Kind};

/// The input as it is, and with its checksums made right: a fuzzer cannot guess those.
pub fn variants(input: &[u8]) -> [Vec<u8>; 2] {
    let mut repaired = input.to_vec();
    let header_len = 64 * usize::from(input.get(8).map_or(1, |version| (*version).clamp(1, 2)));
    if let Some((header, array)) = repaired.split_at_mut_checked(header_len).filter(|(header, _)| header[0] == 0x89) {
        header[12..16].fill(0);
        let fields = crc32fast::hash(&header[..56]);
        header[12..16].copy_from_slice(&fields.to_le_bytes());
        let len = usize::from_le_bytes(header[32..40].try_into().unwrap()).min(array.len());
        let (front, seal) = header.split_at_mut(header_len - 8);
        seal[..4].copy_from_slice(&crc32fast::hash(&[front, &array[..len]].concat()).to_le_bytes());
    }
    [input.to_vec(), repaired]
}

/// Whatever was accepted must work as a filter, and lose no key.
pub fn exercise<A>(opened: &Filter<'_, A>, input: &[u8]) {
    // Enough for several chunks of a batch, and of every class of length.
    let keys: Vec<_> =
        (0..300).map(|index| &input[index % 60..][..(index * index % 151).min(input.len() - index % 60)]).collect();
    let present = keys.iter().filter(|key| opened.check(key)).count();
    assert_eq!(opened.check_keys(&keys, None), Ok(present));
    let len = 1 + usize::from(input[input.len() - 1]) % 33;
    let packed: Vec<_> = input.iter().copied().cycle().take(70 * len).collect();
    assert_eq!(opened.check_many(&packed, len, None), Ok(packed.chunks(len).filter(|key| opened.check(key)).count()));
    // Few raw offsets rise, so the column takes them both as they are and sorted.
    let mut offsets: Vec<_> = input.iter().rev().take(70).map(|&byte| i32::from(byte) - 1).collect();
    for _ in 0..2 {
        if let Ok(column) = Column::with_offsets(input, &offsets) {
            let present = offsets.windows(2).filter(|ends| opened.check(&input[ends[0] as usize..ends[1] as usize]));
            assert_eq!(opened.check_column(column, None), Ok(present.count()));
        }
        offsets.sort_unstable();
    }
    if let Ok(column) = Column::with_stride(input, len, 1, 40) {
        assert_eq!(
            opened.check_column(column, None),
            Ok(input.windows(len).take(40).filter(|key| opened.check(key)).count())
        );
    }
    assert!((0.0..=1.0).contains(&opened.stats().error));

    let filter = opened.try_clone().unwrap();
    keys[..4].iter().for_each(|key| _ = filter.add(key));
    filter.add_keys(&keys[4..], None).unwrap();
    // A classic header may hold a NaN, which equals nothing.
    let merges = !opened.plan().error().is_nan() && !matches!(opened.plan().kind(), Kind::Growing | Kind::Window);
    assert_eq!(filter.merge(opened).is_ok(), merges);
    if filter.plan().kind() == Kind::Counting {
        // So many that they spill.
        filter.add_all(["passing"; 40]);
        assert!(filter.count("passing").unwrap() >= 40);
        assert_eq!(filter.remove("passing"), Ok(true));
    }
    let common = filter.try_clone().unwrap();
    if common.intersect(opened).is_ok() {
        assert_eq!(common.check_keys(&keys, None), Ok(present));
    }
    let mut stored = Vec::new();
    filter.write_to(&mut stored).unwrap();
    // A window may be as short as one key.
    let held = if filter.plan().kind() == Kind::Window { &keys[keys.len() - 1..] } else { &keys };
    assert_eq!(Filter::deserialize(&stored).unwrap().check_keys(held, None), Ok(held.len()));
}
