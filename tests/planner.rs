//! The planner completes what it can, and names why it cannot.

mod common;

use bloom::{Error, Filter, Kind, Params, Plan};
use common::{ALL_KINDS, KINDS, most_hits};

fn classic() -> Params {
    Params::new(Kind::Classic)
}

#[test]
fn classic_sizes_follow_the_textbook() {
    let bits = |entries, hashes| classic().entries(entries).error(0.01).hashes(hashes).plan().unwrap().bits();
    assert_eq!((bits(1_000_000, 3), bits(10_000_000, 6)), (12_364_167, 96_166_548));
    assert_eq!(classic().bits(12_364_167).error(0.01).hashes(3).plan().unwrap().entries(), 1_000_000);
    let error = classic().bits(12_364_167).entries(1_000_000).hashes(3).plan().unwrap().error();
    assert!((error / 0.01 - 1.0).abs() < 1e-4);
}

#[test]
fn a_classic_plan_is_libblooms_where_that_keeps_the_error() {
    for (entries, error) in [(1000, 0.01), (1_000_000, 0.1), (50_000_000, 1e-4)] {
        let (ours, theirs) =
            (classic().entries(entries).error(error).plan().unwrap(), Plan::libbloom(entries as u32, error).unwrap());
        assert_eq!((ours.bits(), ours.hashes()), (theirs.bits(), theirs.hashes()));
    }
}

#[test]
fn a_classic_plan_that_would_miss_is_enlarged_or_refused() {
    let plan = classic().entries(1000).error(1e-6).plan().unwrap();
    assert!(plan.bits() > 2 * Plan::libbloom(1000, 1e-6).unwrap().bits());
    let filter = Filter::new(&plan).unwrap();
    (0..1000_u64).for_each(|key| _ = filter.add(key.to_le_bytes()));
    let hits = (1000..5_001_000_u64).filter(|key| filter.check(key.to_le_bytes())).count();
    assert!(hits as f64 <= most_hits(5.0), "{hits}");

    assert_eq!(classic().entries(5000).error(1e-15).plan(), Err(Error::Unreachable));
    assert_eq!(classic().entries(4_000_000_000).error(0.01).plan(), Err(Error::Unreachable));
}

#[test]
fn any_two_parameters_give_a_plan_that_plans_again() {
    let mut random = fastrand::Rng::with_seed(5);
    for kind in KINDS.into_iter().cycle().take(300) {
        let (entries, error) = (10_f64.powf(1.0 + 6.0 * random.f64()) as u64, 10_f64.powf(-0.2 - 3.5 * random.f64()));
        let sized = Params::new(kind).entries(entries).error(error).plan().unwrap();
        let of_bits = Params::new(kind).bits(sized.bits());
        let [by_error, by_entries, by_hashes] =
            [of_bits.error(error), of_bits.entries(entries), of_bits.hashes(sized.hashes().into())]
                .map(|params| params.plan().unwrap());
        assert!(by_error.entries() as f64 >= 0.95 * entries as f64 - 1.0, "{by_error:?} from {sized:?}");
        assert!(by_entries.error() <= error * 1.05 || kind == Kind::Classic, "{by_entries:?} from {sized:?}");
        for plan in [sized, by_error, by_entries, by_hashes] {
            assert_eq!(
                of_bits.entries(plan.entries()).error(plan.error()).hashes(plan.hashes().into()).plan(),
                Ok(plan)
            );
        }
    }
}

#[test]
fn each_refusal_names_its_cause() {
    for kind in ALL_KINDS {
        let params = Params::new(kind);
        let refusals = [
            (params, Error::Underspecified),
            (params.entries(1000), Error::Underspecified),
            (params.error(0.01).hashes(8), Error::Underspecified),
            (params.entries(0).error(0.01), Error::OutOfRange),
            (params.entries(10).error(1.0), Error::OutOfRange),
            (params.entries(10).error(-0.5), Error::OutOfRange),
            (params.entries(10).error(f64::NAN), Error::OutOfRange),
            (params.entries(10).error(0.01).hashes(256), Error::OutOfRange),
            (params.entries(1_000_000).error(0.01).bits(1_000_000), Error::Contradiction),
            (params.entries(1_000_000).bits(512), Error::Contradiction),
            (params.entries(1000).error(1e-300), Error::Unreachable),
            (params.entries(u64::MAX).error(0.01), Error::TooLarge),
            (params.bits(u64::MAX).error(0.01), Error::TooLarge),
        ];
        for (params, error) in refusals {
            assert_eq!(params.plan(), Err(error), "{params:?}");
        }
    }
    assert_eq!(Params::new(Kind::Blocked).entries(10).error(0.01).hashes(7).plan(), Err(Error::OutOfRange));
    assert_eq!(classic().entries(1000).error(0.01).seed(1).plan(), Err(Error::WrongKind));
}

#[test]
fn blocked_plans_reach_the_extremes() {
    for (entries, error) in [(1, 0.999), (1, 1e-30), (1_000_000, 1e-15), (1 << 40, 1e-15)] {
        let plan = Params::new(Kind::Blocked).entries(entries).error(error).plan();
        let expected = if usize::try_from(entries).is_ok() { Ok((entries, error)) } else { Err(Error::TooLarge) };
        assert_eq!(plan.map(|plan| (plan.entries(), plan.error())), expected);
    }
}

#[test]
fn no_request_panics() {
    let mut random = fastrand::Rng::with_seed(6);
    for kind in ALL_KINDS.into_iter().cycle().take(1000) {
        let mut params = Params::new(kind);
        let mut number = || random.bool().then(|| random.u64(..) >> random.u32(..64));
        params = number().map_or(params, |entries| params.entries(entries));
        params = number().map_or(params, |bits| params.bits(bits));
        params = number().map_or(params, |hashes| params.hashes(hashes as u32 % 5 * 8));
        params = number().map_or(params, |inverse| params.error(1.0 / inverse as f64));
        if let Ok(plan) = params.plan() {
            assert!(
                plan.entries() > 0 && plan.bits() > 0 && plan.hashes() > 0 && plan.error() > 0.0 && plan.error() < 1.0,
                "{plan:?}"
            );
        }
    }
}
