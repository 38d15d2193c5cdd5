//! The keys and rate of a classic filter, from its set bits.

use super::spread::{ESTIMATE_PROBES, REGIONS, Spread};
use crate::Plan;
use crate::array::Array;
use crate::kind::Estimate;
use crate::kind::textbook::draws_to_fill;
use crate::simd::{Lanes, dispatch};

pub fn of(plan: &Plan, array: Array<'_>) -> Estimate {
    let spread = Spread::new(plan.bits, plan.hashes);
    let (mut fills, mut set_bits, mut probes) = ([0.0; REGIONS], 0, 0.0);
    for (region, fill) in fills.iter_mut().enumerate().take_while(|(region, _)| spread.bits_in(*region) > 0) {
        let bits = spread.bits_in(region);
        let set = count_set(array.part(region * (spread.region_bits() / 8) as usize, usize::MAX), bits);
        *fill = set as f64 / bits as f64;
        set_bits += set;
        probes += draws_to_fill(set as f64, bits as f64);
    }
    let keys = probes / f64::from(plan.hashes);
    Estimate { fill: set_bits as f64 / plan.bits as f64, keys, error: spread.rate(&fills, keys, ESTIMATE_PROBES) }
}

dispatch! {
    /// The set bits among the first `bits`.
    fn count_set(isa <= AVX512, array: Array<'_>, bits: u64) -> u64 {
        let (whole_bytes, mut set) = (array.part(0, (bits / 8) as usize), 0);
        // No lane can overflow within this many bytes.
        for part in whole_bytes.parts::<{ 1 << 20 }>() {
            let mut sums = isa.splat(0);
            for [vector] in part.vectors() {
                sums = sums.add(isa.lanes(vector.load(isa).to_array().map(u32::count_ones)));
            }
            set += sums.to_array().into_iter().map(u64::from).sum::<u64>();
        }
        let last_bits = array.part(whole_bytes.len(), 1).bytes().map(|byte| byte & ((1 << (bits % 8)) - 1));
        set + whole_bytes.tail().bytes().chain(last_bits).map(|byte| u64::from(byte.count_ones())).sum::<u64>()
    }
}
