//! A set of word addresses, as one bit for each.

use std::ops::Range;

const BITS: usize = u64::BITS as usize;

/// It holds only aligned addresses within its span, and ignores others.
pub struct Addresses {
    pub span: Range<u32>,
    bits: Vec<u64>,
}

impl Addresses {
    pub fn new(span: Range<u32>) -> Self {
        Self { bits: vec![0; span.len().div_ceil(4 * BITS)], span }
    }

    pub fn insert(&mut self, address: u32) {
        if let Some(index) = self.index(address) {
            self.bits[index / BITS] |= 1 << (index % BITS);
        }
    }

    pub fn contains(&self, address: u32) -> bool {
        self.index(address).is_some_and(|index| self.bits[index / BITS] >> (index % BITS) & 1 != 0)
    }

    /// The members in a range, ascending. Stretches that have none are passed over quickly.
    pub fn within(&self, range: Range<u32>) -> impl DoubleEndedIterator<Item = u32> {
        let [start, end] = [range.start, range.end]
            .map(|address| (address.clamp(self.span.start, self.span.end) - self.span.start) as usize / 4);
        let occupied = (start / BITS..end.div_ceil(BITS)).filter(|&group| self.bits[group] != 0);
        let indices = occupied.flat_map(move |group| start.max(group * BITS)..end.min((group + 1) * BITS));
        indices.map(|index| self.span.start + 4 * index as u32).filter(|&address| self.contains(address))
    }

    fn index(&self, address: u32) -> Option<usize> {
        (self.span.contains(&address) && address.is_multiple_of(4)).then(|| (address - self.span.start) as usize / 4)
    }
}
