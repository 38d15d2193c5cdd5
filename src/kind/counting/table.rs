//! Where the counts of a key lie.

use super::home::Home;
use super::line::{Line, Side};
use super::spill::Spill;
use crate::array::{Cells, Halves};
use crate::error::impossible;
use crate::hash::{FIXED_STEP, Hash};

/// Runs `$body` for each [`Table`] of the [`Cells`], with the width of a cell a constant.
macro_rules! with_tables {
    ($cells:expr, $rounds:expr, |$table:ident| $body:expr) => {{
        use $crate::kind::counting::table::Table;
        match $rounds {
            1 => {
                let $table = Table::<_, 2>::new($cells, None);
                $body
            }
            2 => {
                let $table = Table::<_, 4>::new($cells, None);
                $body
            }
            rounds => {
                for number in 0..rounds / 4 {
                    let $table = Table::<_, 8>::new($cells, (rounds == 8).then_some(number));
                    $body
                }
            }
        }
    }};
}
pub(super) use with_tables;

/// One table, whose cells have `WIDTH` bytes.
#[derive(Clone, Copy)]
pub struct Table<'a, S, const WIDTH: usize> {
    pub cells: Cells<'a, S>,
    halves: Halves<'a, S>,
    /// Which of two tables it is, if there are two.
    pub number: Option<u32>,
}

impl<'a, S: Copy, const WIDTH: usize> Table<'a, S, WIDTH> {
    #[inline(always)]
    pub fn new(cells: Cells<'a, S>, number: Option<u32>) -> Self {
        let (all, len) = (cells.lines(), cells.lines().array().len() / 2);
        let part =
            |number| Halves::new(all.array().part(number as usize * len, len)).unwrap_or_else(|| impossible(all));
        Self { cells, halves: number.map_or(all, part), number }
    }

    /// The same table of another filter with this layout.
    #[inline(always)]
    pub fn of<'b, T: Copy>(self, cells: Cells<'b, T>) -> Table<'b, T, WIDTH> {
        Table::new(cells, self.number)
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
        Home { table: self, lines: [Line(left), Line(right)], fingerprint }
    }

    /// Each line follows from the other and the fingerprint. So keys that share a cell share both.
    #[inline(always)]
    pub fn home_from(self, side: Side, index: usize, fingerprint: u64) -> Home<'a, S, WIDTH> {
        let [left, right] = self.halves.around(side as usize, index, fingerprint.wrapping_mul(FIXED_STEP));
        Home { table: self, lines: [Line(left), Line(right)], fingerprint }
    }

    #[inline(always)]
    pub fn spill(self) -> Spill<'a, S> {
        Spill::new(self.cells, if self.number.is_some() { 128 } else { 8 * WIDTH as u32 })
    }

    /// The number by which the spill tables know a right line. A second table's lines follow the first's.
    #[inline(always)]
    pub fn number_of(self, right: Line<'_, S, WIDTH>) -> u64 {
        (self.first_number() + self.halves.index_in_second(right.0)) as u64
    }

    /// The right line's index, the fingerprint and the count of each spill slot that belongs to this table.
    pub fn spilled(self) -> impl Iterator<Item = (usize, u64, u64)> {
        self.spill().entries().filter_map(move |(line, fingerprint, count)| {
            let index = usize::try_from(line).ok()?.checked_sub(self.first_number())?;
            (index < self.lines() && fingerprint != 0).then_some((index, fingerprint, count))
        })
    }

    #[inline(always)]
    fn first_number(self) -> usize {
        self.number.unwrap_or(0) as usize * self.lines()
    }
}
