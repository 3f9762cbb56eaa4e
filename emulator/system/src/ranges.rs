//! A first-fit allocator of address ranges, for whole pages, of which there are few enough to search.

use std::{collections::BTreeMap, ops::Range};

/// The free ranges, from their starts to their ends. No two touch.
pub struct Ranges(BTreeMap<u32, u32>);

impl Ranges {
    pub const ANYWHERE: Range<u32> = 0..u32::MAX;

    pub fn new(free: Range<u32>) -> Self {
        Self([(free.start, free.end)].into())
    }

    /// Takes the lowest free range of this size and alignment that lies `within` the bounds.
    pub fn take(&mut self, size: u32, align: u32, within: Range<u32>) -> Option<u32> {
        let first = self.0.range(..=within.start).next_back().map_or(within.start, |(start, _)| *start);
        let (hole, taken) = self.0.range(first..within.end.max(first)).find_map(|(&start, &end)| {
            let at = start.max(within.start).checked_next_multiple_of(align)?;
            let taken = at..at.checked_add(size)?;
            (taken.end <= end.min(within.end)).then_some((start..end, taken))
        })?;
        self.0.remove(&hole.start);
        self.0.extend([(hole.start, taken.start), (taken.end, hole.end)].into_iter().filter(|part| part.0 < part.1));
        Some(taken.start)
    }

    /// Takes exactly this range, if all of it is free.
    pub fn take_at(&mut self, address: u32, size: u32) -> Option<u32> {
        self.take(size, 1, address..address.checked_add(size)?)
    }

    pub fn give(&mut self, address: u32, size: u32) {
        let end = self.0.remove(&(address + size)).unwrap_or(address + size);
        let before = self.0.range(..address).next_back().filter(|(_, end)| **end == address);
        self.0.insert(before.map_or(address, |(start, _)| *start), end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_first_fit_and_joins_what_comes_back() {
        let mut ranges = Ranges::new(10..100);
        assert_eq!(ranges.take(10, 16, Ranges::ANYWHERE), Some(16));
        assert_eq!(ranges.take(6, 1, Ranges::ANYWHERE), Some(10));
        assert_eq!(ranges.take(10, 1, 50..59), None);
        assert_eq!(ranges.take_at(25, 2), None);
        assert_eq!(ranges.take_at(90, 10), Some(90));
        assert_eq!(ranges.take(u32::MAX, 1, Ranges::ANYWHERE), None);
        [(90, 10), (10, 6), (16, 10)].into_iter().for_each(|(address, size)| ranges.give(address, size));
        assert_eq!(ranges.take(90, 1, Ranges::ANYWHERE), Some(10));
    }
}
