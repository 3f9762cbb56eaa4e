//! Seeded choices.

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn word(&mut self) -> u32 {
        self.0.u32(..)
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.0.u32(..limit)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// Random bits under `mask`, one time in `odds`.
    pub(super) fn sometimes(&mut self, odds: u32, mask: u32) -> u32 {
        if self.below(odds) == 0 { self.word() & mask } else { 0 }
    }

    /// From -1 to 1.
    pub fn unit(&mut self) -> f32 {
        self.word() as i32 as f32 / i32::MAX as f32
    }

    pub(super) fn number(&mut self) -> u32 {
        match self.below(12) {
            0 => self
                .pick(&[0.0, -0.0, 1.0, -1.0, 2.0, 65504.0, 1e-40, f32::INFINITY, f32::NEG_INFINITY, f32::NAN])
                .to_bits(),
            1 => self.word(),
            _ => (2.0 * self.unit()).to_bits(),
        }
    }

    pub(super) fn opcode<T>(&mut self, table: fn(u32) -> Option<T>) -> u32 {
        std::iter::repeat_with(|| self.below(64))
            .find(|&number| table(number).is_some())
            .expect("the numbers never end")
    }
}
