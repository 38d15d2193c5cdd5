//! An array seen as two halves of cache lines.

use super::{Array, Block, Vector, fastrange};

const LINE_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub struct Halves<'a, S>(Array<'a, S>);

impl<'a, S: Copy> Halves<'a, S> {
    /// `None` unless each half is one or more whole lines.
    #[inline(always)]
    pub fn new(array: Array<'a, S>) -> Option<Self> {
        (array.len != 0 && array.len.is_multiple_of(2 * LINE_BYTES)).then_some(Self(array))
    }

    #[inline(always)]
    pub fn array(self) -> Array<'a, S> {
        self.0
    }

    /// The index of a line of the second half.
    #[inline(always)]
    pub fn index_in_second(self, line: Block<'_, S, 2>) -> usize {
        line.0.address().wrapping_sub(self.0.start.addr().get() + self.0.len / 2) / LINE_BYTES
    }

    /// How many lines each half has.
    #[inline(always)]
    pub fn lines(self) -> usize {
        self.0.len / 2 / LINE_BYTES
    }

    /// The line of the first half that `word` picks, and the line of the second that lies
    /// `distance` further on, going round.
    #[inline(always)]
    pub fn pick(self, word: u64, distance: u64) -> [Block<'a, S, 2>; 2] {
        let first = self.offset(word);
        self.at([first, self.wrapped(first + self.offset(distance))])
    }

    /// The two lines that are `distance` apart, one of which has this index in this half. An index
    /// past the end would count as the last.
    #[inline(always)]
    pub fn around(self, half: usize, index: usize, distance: u64) -> [Block<'a, S, 2>; 2] {
        debug_assert!(index < self.lines());
        let (known, distance) = (index.min(self.lines() - 1) * LINE_BYTES, self.offset(distance));
        self.at(if half == 0 {
            [known, self.wrapped(known + distance)]
        } else {
            [self.wrapped(known + self.0.len / 2 - distance), known]
        })
    }

    #[inline(always)]
    fn offset(self, word: u64) -> usize {
        fastrange(word, self.0.len as u64 / 2) as usize & !(LINE_BYTES - 1)
    }

    #[inline(always)]
    fn wrapped(self, offset: usize) -> usize {
        // A mask and not a choice, which LLVM would turn into a branch that is mispredicted half of the time.
        let less = offset.wrapping_sub(self.0.len / 2);
        less.wrapping_add((self.0.len / 2) & (less.cast_signed() >> (usize::BITS - 1)).cast_unsigned())
    }

    #[inline(always)]
    fn at(self, [first, second]: [usize; 2]) -> [Block<'a, S, 2>; 2] {
        // SAFETY: both callers give offsets of lines within a half.
        unsafe {
            [Block(Vector::at(self.0.start.add(first))), Block(Vector::at(self.0.start.add(self.0.len / 2 + second)))]
        }
    }
}
