//! Rust's types as keys, and a filter as a value.

mod common;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use bloom::{Filter, Key, Kind, OwnedFilter, View};
use common::{ALL_KINDS, empty, holding, stored};

/// Every way to add `keys` gives the filter that their documented bytes give.
fn assert_bytes<K: Key<Via> + Clone, Via>(keys: impl Iterator<Item = (K, Vec<u8>)>)
where
    OwnedFilter: Extend<K>,
{
    let (keys, bytes): (Vec<K>, Vec<_>) = keys.unzip();
    let half = keys.len() / 2;
    for kind in [Kind::Classic, Kind::Blocked] {
        let [expected, singly, by_slice, by_iterator, mut extended] = [(); 5].map(|()| empty(kind, 1000, 0.001));
        let repeats = bytes[..half].iter().filter(|bytes| expected.add(bytes)).count();
        keys[..half].iter().for_each(|key| _ = singly.add(key.clone()));
        assert_eq!(by_slice.add_keys(&keys[..half], None), Ok(repeats));
        assert_eq!(by_iterator.add_all(keys[..half].iter().cloned()), repeats);
        extended.extend(keys[..half].iter().cloned());
        assert!([singly, by_slice, by_iterator, extended].iter().all(|filter| stored(filter) == stored(&expected)));

        let (answers, mut batched) =
            (Vec::from_iter(bytes.iter().map(|bytes| expected.check(bytes))), vec![false; keys.len()]);
        expected.check_keys(&keys, Some(&mut batched)).unwrap();
        assert!(batched == answers && expected.check_all(keys.clone()).eq(answers) && batched.contains(&false));
    }
}

#[test]
fn each_type_of_key_has_its_documented_bytes() {
    let numbers = || 0..700_u16;
    let padded = |number: u16, len: usize| [&[number as u8, (number >> 8) as u8][..], &vec![0; len - 2]].concat();
    assert_bytes((0..=255_u8).map(|number| (number, vec![number])));
    assert_bytes(numbers().map(|number| (u32::from(number), padded(number, 4))));
    assert_bytes(numbers().map(|number| (usize::from(number), padded(number, 8))));
    assert_bytes(numbers().map(|number| (!i128::from(number), padded(number, 16).iter().map(|byte| !byte).collect())));
    assert_bytes(numbers().map(|number| (format!("key {number}"), format!("key {number}").into_bytes())));
    assert_bytes(numbers().map(|number| {
        let [high, low] = number.to_be_bytes();
        match number % 3 {
            0 => (
                IpAddr::from(Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, number)),
                [&[0x20, 1, 0xd, 0xb8][..], &[0; 10], &[high, low]].concat(),
            ),
            _ => (IpAddr::from(Ipv4Addr::new(10, 0, high, low)), vec![10, 0, high, low]),
        }
    }));
}

#[test]
fn whatever_was_a_key_by_its_bytes_still_is() {
    fn generic<K: AsRef<[u8]>>(filter: &Filter<'_>, keys: &[K], unsized_key: &(impl AsRef<[u8]> + ?Sized)) -> bool {
        filter.check(&keys[0]) && filter.check(unsized_key) && filter.check_keys(keys, None) == Ok(keys.len())
    }
    let filter = empty(Kind::Blocked, 1000, 0.001);
    filter.add([97, 98]);
    let numbers = [0x6261_u16];
    assert!(generic(&filter, &[Box::<[u8]>::from(*b"ab")], "ab") && filter.check_all(&numbers).eq([true]));
}

#[test]
fn a_clone_is_equal_until_either_changes() {
    #[derive(Clone, Debug, PartialEq)]
    struct Service {
        seen: OwnedFilter,
    }
    for kind in ALL_KINDS {
        // The growing filter has annexes, and its clone one array.
        let service = Service { seen: holding(kind, 1001, 0.01, 0..if kind == Kind::Growing { 9000 } else { 500 }) };
        let (clone, bytes) = (service.clone(), stored(&service.seen));
        let view = View::from_bytes(&bytes).unwrap();
        assert!(clone == service && view == service.seen && view.clone() == view);
        assert!(!clone.seen.add("more") && clone != service && !service.seen.check("more"));
        assert_ne!(empty(kind, 1001, 0.01), empty(kind, 1001, 0.010_000_1));
    }
    // Bytes past the last whole vector count too.
    let mut bytes = stored(&empty(Kind::Classic, 1000, 0.01));
    bytes[67..75].fill(0);
    *bytes.last_mut().unwrap() = 1;
    assert_ne!(Filter::deserialize(&bytes).unwrap(), empty(Kind::Classic, 1000, 0.01));
}

#[test]
#[cfg(feature = "serde")]
fn serde_carries_the_bytes_of_the_file_and_refuses_damage() {
    for kind in ALL_KINDS {
        let filter = holding(kind, 1000, 0.01, 0..2000);
        let (text, mut bytes) = (serde_json::to_string(&filter).unwrap(), stored(&filter));
        assert!(
            text == serde_json::to_string(&bytes).unwrap()
                && serde_json::from_str::<OwnedFilter>(&text).unwrap() == filter
        );
        bytes[200] ^= 1;
        let refusal = serde_json::from_str::<OwnedFilter>(&serde_json::to_string(&bytes).unwrap()).unwrap_err();
        assert!(refusal.to_string().contains("damaged"));
    }
}

#[test]
fn tuples_characters_and_sockets_have_their_documented_bytes() {
    fn bytes<Via>(key: impl Key<Via>) -> Vec<u8> {
        key.key_bytes().as_ref().to_vec()
    }
    assert_eq!([bytes(("ab", "c")), bytes(("a", "bc"))], [b"\x02ab\x01c", b"\x01a\x02bc"]);
    assert_eq!(bytes((7_u16, 'é', (1_u8, ""))), [2, 7, 0, 4, 0xe9, 0, 0, 0, 3, 1, 1, 0]);
    assert_eq!(bytes("192.0.2.1:443".parse::<std::net::SocketAddr>().unwrap()), [192, 0, 2, 1, 1, 187]);
    let (long, other) = ("x".repeat(32), "x".repeat(33));
    assert!(
        bytes((&long, "")).len() == 18 && bytes((&long, ""))[0] == 255 && bytes((&long, "")) != bytes((&other, ""))
    );

    let (filter, pairs) = (empty(Kind::Blocked, 1000, 1e-9), [(1_u32, &long), (2, &other)]);
    filter.add_keys(&pairs, None).unwrap();
    assert!(filter.check_all(&pairs).eq([true; 2]) && !filter.check((2_u32, &long)));
}
