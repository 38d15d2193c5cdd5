//! Where the lines of a key lie.

use super::home::Home;
use super::line::{Line, Side};
use crate::array::{Halves, ReadOnly};
use crate::error::impossible;
use crate::hash::{FIXED_STEP, Hash};

/// Runs `$body` for each [`Table`] in `$lines`, with the width of its cells a constant.
macro_rules! with_tables {
    ($lines:expr, $rounds:expr, |$table:ident| $body:expr) => {
        match $rounds {
            1 => {
                let $table = Table::<_, 2>::new($lines, None);
                $body
            }
            2 => {
                let $table = Table::<_, 4>::new($lines, None);
                $body
            }
            rounds => {
                for number in 0..rounds / 4 {
                    let $table = Table::<_, 8>::new($lines, (rounds == 8).then_some(number));
                    $body
                }
            }
        }
    };
}
pub(super) use with_tables;

/// One table, whose cells have `WIDTH` bytes.
#[derive(Clone, Copy)]
pub struct Table<'a, S, const WIDTH: usize> {
    halves: Halves<'a, S>,
    /// Which of two tables it is, if there are two.
    number: Option<u32>,
}

impl<'a, S: Copy, const WIDTH: usize> Table<'a, S, WIDTH> {
    #[inline(always)]
    pub fn new(all: Halves<'a, S>, number: Option<u32>) -> Self {
        let len = all.array().len() / 2;
        let part =
            |number| Halves::new(all.array().part(number as usize * len, len)).unwrap_or_else(|| impossible(all));
        Self { halves: number.map_or(all, part), number }
    }

    /// The same table of another filter with this layout.
    #[inline(always)]
    pub fn of<T: Copy>(self, all: Halves<'_, T>) -> Table<'_, T, WIDTH> {
        Table::new(all, self.number)
    }

    #[inline(always)]
    pub fn read_only(self) -> Table<'a, ReadOnly, WIDTH> {
        Table { halves: self.halves.read_only(), number: self.number }
    }

    /// How many lines each side has.
    #[inline(always)]
    pub fn lines(self) -> usize {
        self.halves.lines()
    }

    #[inline(always)]
    pub fn line(self, side: Side, index: usize) -> Line<'a, S, WIDTH> {
        Line(self.halves.around(side as usize, index, 0)[side as usize])
    }

    #[inline(always)]
    pub fn home_of(self, hash: Hash) -> Home<'a, S, WIDTH> {
        let round = 2 * self.number.unwrap_or(0);
        // The high bits of a word pick the line. Its low ones are enough for a narrow cell.
        let fingerprint = Home::<S, WIDTH>::fingerprint_of(hash.word(if WIDTH == 2 { round } else { round + 1 }));
        let [left, right] = self.halves.pick(hash.word(round), fingerprint.wrapping_mul(FIXED_STEP));
        Home { lines: [Line(left), Line(right)], fingerprint }
    }

    /// Each line follows from the other and the fingerprint. So keys that share a cell share both.
    #[inline(always)]
    pub fn home_from(self, side: Side, index: usize, fingerprint: u64) -> Home<'a, S, WIDTH> {
        let [left, right] = self.halves.around(side as usize, index, fingerprint.wrapping_mul(FIXED_STEP));
        Home { lines: [Line(left), Line(right)], fingerprint }
    }
}
