//! The formulas of an ideal Bloom filter, from which each kind's model starts.

use core::f64::consts::LN_2;

use libm::{exp, log, log1p};

use crate::plan::{Model, least};

/// The cells for each key that an ideal filter needs. No real one does with fewer.
pub fn cells_per_key(error: f64, hashes: u8) -> f64 {
    let hashes = f64::from(hashes);
    -hashes / log1p(-exp(log(error) / hashes))
}

pub fn ideal_capacity(model: impl Model, cells: f64, error: f64, hashes: u8) -> u64 {
    ((cells / cells_per_key(error, hashes)) as u64).min(model.most_entries()).max(1)
}

/// The most entries at which the model's rate stays within `error`.
pub fn real_capacity(model: impl Model, cells: f64, bits: u64, error: f64, hashes: u8) -> u64 {
    let ideal = ideal_capacity(model, cells, error, hashes);
    let precision = model.precision(bits);
    let too_many = least(1, ideal, precision, |entries| model.rate(entries, bits, hashes) > error);
    too_many.map_or(ideal, |too_many| too_many - 1 - too_many.unbounded_shr(precision))
}

/// The entries that set half of the cells.
pub fn half_full(cells: f64, hashes: u8) -> u64 {
    ((cells * LN_2 / f64::from(hashes)) as u64).max(1)
}

/// How many random draws it takes, on average, to hit `set` of `cells` cells.
pub fn draws_to_fill(set: f64, cells: f64) -> f64 {
    // A full array counts as half a cell short, which keeps the estimate finite.
    cells * -log1p(-set.min(cells - 0.5) / cells)
}

/// By repeated squaring, since `core` has no `powi`.
#[inline(never)]
pub fn power(base: f64, exponent: u8) -> f64 {
    match exponent {
        0 => 1.0,
        1 => base,
        _ => power(base * base, exponent / 2) * if exponent % 2 == 1 { base } else { 1.0 },
    }
}
