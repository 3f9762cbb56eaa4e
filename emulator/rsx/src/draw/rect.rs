//! Rectangles of pixels.

use std::{array::from_fn, ops::Range};

/// `end` is outside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub start: [i32; 2],
    pub end: [i32; 2],
}

impl Rect {
    /// Adds nothing to a union.
    pub const NONE: Self = Self { start: [i32::MAX; 2], end: [i32::MIN; 2] };

    /// From two registers that each hold a start and a length.
    pub fn from_spans(spans: [u32; 2]) -> Self {
        Self {
            start: spans.map(|span| (span & 0xffff) as i32),
            end: spans.map(|span| ((span & 0xffff) + (span >> 16)) as i32),
        }
    }

    pub fn is_empty(self) -> bool {
        self.start[0] >= self.end[0] || self.start[1] >= self.end[1]
    }

    pub fn intersection(self, other: Self) -> Self {
        Self {
            start: from_fn(|axis| self.start[axis].max(other.start[axis])),
            end: from_fn(|axis| self.end[axis].min(other.end[axis])),
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            start: from_fn(|axis| self.start[axis].min(other.start[axis])),
            end: from_fn(|axis| self.end[axis].max(other.end[axis])),
        }
    }

    /// Applies `change` to an axis and each of its two limits.
    pub fn map(self, change: impl Fn(usize, i32) -> i32) -> Self {
        Self {
            start: from_fn(|axis| change(axis, self.start[axis])),
            end: from_fn(|axis| change(axis, self.end[axis])),
        }
    }

    pub fn span(self, axis: usize) -> Range<i32> {
        self.start[axis]..self.end[axis]
    }
}
