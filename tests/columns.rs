//! A column has the answers and bits of a loop over its keys.

mod common;

use bloom::{Column, Error};
use common::{ALL_KINDS, empty, random_bytes};

fn assert_like_a_loop(column: Column<'_>, keys: &[&[u8]]) {
    for (kind, error) in ALL_KINDS.into_iter().flat_map(|kind| [(kind, 0.01), (kind, 1e-20)]) {
        let [looped, batched] = [(); 2].map(|()| empty(kind, 1000, error));
        for filter in [&looped, &batched] {
            keys.iter().step_by(3).for_each(|key| _ = filter.add(key));
        }
        let mut answers = vec![false; keys.len()];
        batched.check_column(column, Some(&mut answers)).unwrap();
        assert!(keys.iter().map(|key| looped.check(key)).eq(answers.iter().copied()), "{kind:?}");
        let present = batched.add_column(column, Some(&mut answers)).unwrap();
        assert!(keys.iter().map(|key| looped.add(key)).eq(answers.iter().copied()) && batched == looped, "{kind:?}");
        assert_eq!(present, answers.iter().filter(|&&answer| answer).count());
    }
}

#[test]
fn every_form_of_column_equals_a_loop_on_every_kind() {
    let mut random = fastrand::Rng::with_seed(24);
    let data = random_bytes(&mut random, 40_000);
    for count in [0, 1, 7, 64, 65, 300] {
        let mut offsets = vec![random.i32(0..9)];
        (0..count).for_each(|key| offsets.push(offsets[key] + random.i32(0..100)));
        let large: Vec<_> = offsets.iter().map(|&offset| i64::from(offset)).collect();
        let keys: Vec<_> = offsets.windows(2).map(|ends| &data[ends[0] as usize..ends[1] as usize]).collect();
        assert_like_a_loop(Column::with_offsets(&data, &offsets).unwrap(), &keys);
        assert_like_a_loop(Column::with_large_offsets(&data, &large).unwrap(), &keys);
        for (key_len, stride) in [(8, 24), (31, 1), (4, 4), (0, 5), (3, 0)] {
            let keys: Vec<_> = (0..count).map(|key| &data[key * stride..][..key_len]).collect();
            assert_like_a_loop(Column::with_stride(&data, key_len, stride, count).unwrap(), &keys);
        }
    }
}

#[test]
fn keys_that_leave_the_data_are_refused() {
    let refused = [
        Column::with_offsets(b"abc", &[0, 2, 1]),
        Column::with_offsets(b"abc", &[-1, 2]),
        Column::with_offsets(b"abc", &[0, 4]),
        Column::with_large_offsets(b"abc", &[0, 1 << 32]),
        Column::with_stride(b"abc", 2, 1, 3),
        Column::with_stride(b"abc", 1, usize::MAX, 3),
    ];
    assert_eq!(refused.map(Result::err), [Some(Error::BadLength); 6]);
}
