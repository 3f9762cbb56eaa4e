//! Fields of register and microcode words.

pub trait Bits: Sized {
    fn field(self, shift: u32, width: u32) -> u32;

    fn bit(self, index: u32) -> bool {
        self.field(index, 1) != 0
    }

    /// The low half, then the high half.
    fn halves(self) -> [u32; 2];
}

impl Bits for u32 {
    fn field(self, shift: u32, width: u32) -> u32 {
        self >> shift & ((1 << width) - 1)
    }

    fn halves(self) -> [u32; 2] {
        [self & 0xffff, self >> 16]
    }
}

/// The indices of the ones in `set`, lowest first.
pub fn ones(set: impl Into<u64>) -> impl Iterator<Item = usize> {
    let sets = std::iter::successors(Some(set.into()), |set| Some(set & set.wrapping_sub(1)));
    sets.take_while(|&set| set != 0).map(|set| set.trailing_zeros() as usize)
}

/// The order of a swizzled image: the bits of the coordinates take turns, x first, while each lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzled {
    /// For each axis, the bits of an element's index that it owns.
    masks: [u32; 3],
}

impl Swizzled {
    pub fn new(log2_size: [u32; 3]) -> Self {
        let turns = (0..16).flat_map(|bit| (0..3).filter(move |&axis| bit < log2_size[axis]));
        let mut masks = [0; 3];
        turns.zip(0..32).for_each(|(axis, bit)| masks[axis] |= 1 << bit);
        Self { masks }
    }

    /// What one coordinate adds to an element's index.
    pub fn part(&self, axis: usize, coordinate: u32) -> u32 {
        ones(self.masks[axis]).enumerate().map(|(from, to)| (coordinate >> from & 1) << to).sum()
    }

    /// The indices along a row, from `x` on.
    pub fn row(&self, x: u32, y: u32, z: u32) -> impl Iterator<Item = usize> + use<> {
        let (mask, rest) = (self.masks[0], self.part(1, y) | self.part(2, z));
        let parts = std::iter::successors(Some(self.part(0, x)), move |part| Some(part.wrapping_sub(mask) & mask));
        parts.map(move |part| (part | rest) as usize)
    }
}
