//! Draws with generated programs and state, interpreted and compiled, and compares every bit.

use cellrig_jit::Cache;
use cellrig_memory::MapError;
use std::{array::from_fn, cell::RefCell, fmt, rc::Rc, sync::Arc};

use super::{
    Channel,
    encode::{fragment, vertex},
};
use crate::{
    Error, Options, ShaderEvent,
    method::*,
    shader::{fragment_code, vertex_code},
};

const SIDE: u32 = 16;
const PITCH: u32 = 16 * SIDE;
/// Offsets into local memory.
const SURFACE_SIZE: u32 = PITCH * SIDE;
const DEPTH: u32 = 4 * SURFACE_SIZE;
const PROGRAM: u32 = 0x1_0000;
const VERTICES: u32 = 0x2_0000;
const TEXELS: u32 = 0x3_0000;
const VERTEX_COUNT: u32 = 18;
/// The vertex temporary that counts backward branches, so that programs end.
const COUNTER: u32 = 9;

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = [(30, 0xbf58_476d_1ce4_e5b9u64), (27, 0x94d0_49bb_1331_11eb)]
            .into_iter()
            .fold(self.0, |x, (shift, factor)| (x ^ x >> shift).wrapping_mul(factor));
        (mixed >> 32) as u32
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.word() % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// Random bits under `mask`, one time in `odds`.
    fn sometimes(&mut self, odds: u32, mask: u32) -> u32 {
        if self.below(odds) == 0 { self.word() & mask } else { 0 }
    }

    /// From -1 to 1.
    pub fn unit(&mut self) -> f32 {
        self.word() as i32 as f32 / i32::MAX as f32
    }

    fn number(&mut self) -> u32 {
        match self.below(12) {
            0 => self
                .pick(&[0.0, -0.0, 1.0, -1.0, 2.0, 65504.0, 1e-40, f32::INFINITY, f32::NEG_INFINITY, f32::NAN])
                .to_bits(),
            1 => self.word(),
            _ => (2.0 * self.unit()).to_bits(),
        }
    }

    fn opcode<T>(&mut self, table: fn(u32) -> Option<T>) -> u32 {
        std::iter::repeat_with(|| self.below(64))
            .find(|&number| table(number).is_some())
            .expect("the numbers never end")
    }
}

/// Two programs. The seed also gives the state and the data that they run on.
#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub vertex: Vec<[u32; 4]>,
    pub fragment: Vec<[u32; 4]>,
}

impl Case {
    pub fn generate(seed: u64) -> Self {
        let random = &mut Random(seed);
        let mut fragment: Vec<_> =
            (0..4).map(|index| fragment::operation(fragment::MOV, index, 4 + index, 0, [fragment::INPUT; 3])).collect();
        let mut calls = Vec::new();
        fragment_block(random, &mut fragment, &mut calls, 0, false);
        fragment.push(fragment::branch(5, fragment::ALWAYS, 0, 0));
        calls.into_iter().for_each(|call| fragment[call][2] |= (fragment.len() as u32) << 2);
        fragment_block(random, &mut fragment, &mut Vec::new(), 3, false);
        fragment.push([fragment::END, 0, 0, 0]);
        Self { seed, vertex: vertex_program(random), fragment }
    }

    /// Sets up everything and draws.
    pub fn submit(&self, channel: &mut Channel) {
        let random = &mut Random(!self.seed);
        let mut words = |count: u32, make: fn(&mut Random) -> u32| (0..count).map(|_| make(random)).collect::<Vec<_>>();
        channel.store(0, &words((DEPTH + SURFACE_SIZE) / 4, Random::word));
        channel.store(TEXELS, &words(0x8000, Random::number));
        channel.set(CONSTANT_LOAD, &[vec![0], words(32, Random::number)].concat());
        channel.set_floats(CONSTANT_LOAD, &[f32::from_bits(8), 1.0, 1.0, 1.0, 1.0, -6.0, -6.0, -6.0, -6.0]);
        let vertex = |word: u32| match word % 16 {
            0..2 => (3.0 * random.unit()).to_bits(),
            2 => random.unit().to_bits(),
            3 => (1.2 + 1.3 * random.unit()).to_bits(),
            _ => (2.0 * random.unit()).to_bits(),
        };
        channel.store(VERTICES, &(0..16 * VERTEX_COUNT).map(vertex).collect::<Vec<_>>());
        channel.float_arrays(VERTICES, &[(0, 4), (1, 4), (2, 4), (3, 4)]);
        channel.vertex_program(&self.vertex);
        channel.fragment_program(PROGRAM, &self.fragment);
        let format =
            if random.below(2) == 0 { 12 } else { random.pick(&[1, 2, 3, 4, 5, 8, 9, 10, 11, 13, 14, 15, 16]) };
        channel.surfaces(format | random.pick(&[0x120, 0x140, 0x140]), [SIDE; 2], PITCH, 0, DEPTH);
        for (index, [_, offset, pitch]) in (0..).zip(COLOUR_SURFACES) {
            channel.set(offset, &[index * SURFACE_SIZE]);
            channel.set(pitch, &[PITCH]);
        }
        textures(random, channel);
        fixed_state(random, channel);
        channel.draw(random.pick(&[5, 5, 5, 6, 8, 4, 1]), DRAW_ARRAYS, VERTEX_COUNT);
        channel.set(GET_REPORT, &[1 << 24]);
    }
}

fn textures(random: &mut Random, channel: &mut Channel) {
    for unit in 0..2 {
        let format =
            random.pick(&[1, 3, 4, 5, 5, 5, 6, 8, 11, 13, 16, 18, 21, 25, 26, 27, 31]) | random.sometimes(2, 0x60);
        let layout = (1 + random.below(4)) << 16 | format << 8 | random.pick(&[0x10, 0x20, 0x20, 0x24, 0x30]) | 9;
        let wrap = from_fn::<_, 3, _>(|axis| (1 + random.below(8)) << (8 * axis)).iter().sum::<u32>()
            | random.sometimes(4, 0x70f0_1000);
        let control = u32::from(random.below(8) > 0) << 31 | 0x6_0000 | random.sometimes(4, 0xff8_0070);
        let filter = (1 + random.below(2)) << 24 | (1 + random.below(6)) << 16 | random.sometimes(4, 0xf000_1fff);
        let size = (1 + random.below(8)) << 16 | (1 + random.below(8));
        channel.set(
            TEXTURES + 32 * unit,
            &[TEXELS, layout, wrap, control, 0xaae4 ^ random.sometimes(4, 0x1_ffff), filter, size, random.word()],
        );
        channel.set(TEXTURE_PITCHES + 4 * unit, &[4 << 20 | 128]);
        channel.set(VERTEX_TEXTURES + 32 * unit, &[TEXELS, 0x2_3b21, wrap, control, 128, 0, size, random.word()]);
    }
}

fn fixed_state(random: &mut Random, channel: &mut Channel) {
    const FACTORS: [u32; 15] =
        [0, 1, 0x300, 0x301, 0x302, 0x303, 0x304, 0x305, 0x306, 0x307, 0x308, 0x8001, 0x8002, 0x8003, 0x8004];
    const EQUATIONS: [u32; 7] = [0x8006, 0x8007, 0x8008, 0x800a, 0x800b, 0xf005, 0xf006];
    const ACTIONS: [u32; 8] = [0, 0x1e00, 0x1e01, 0x1e02, 0x1e03, 0x150a, 0x8507, 0x8508];
    let switches = [
        ALPHA_TEST,
        DEPTH_TEST,
        DEPTH_BOUNDS_TEST,
        LOGIC,
        TWO_SIDED,
        POLYGON_STIPPLE,
        LINE_SMOOTH,
        POLYGON_SMOOTH,
        SRGB,
    ];
    switches.into_iter().for_each(|method| channel.set(method, &[random.sometimes(3, 1)]));
    [ALPHA_FUNCTION, DEPTH_FUNCTION].into_iter().for_each(|method| channel.set(method, &[0x201 + random.below(7)]));
    [ALPHA_REFERENCE, BLEND_COLOUR_2, BRANCH_BITS, BLEND_TARGETS]
        .into_iter()
        .for_each(|method| channel.set(method, &[random.word()]));
    let [source, target, equation] =
        [&FACTORS[..], &FACTORS, &EQUATIONS].map(|choices| random.pick(choices) << 16 | random.pick(choices));
    channel.set(
        BLEND,
        &[random.below(2), source, target, random.word(), equation, 0x0101_0101 ^ random.sometimes(4, 0x0101_0101)],
    );
    for face in [STENCIL, BACK_STENCIL] {
        let [failed, hidden, passed] = from_fn(|_| random.pick(&ACTIONS));
        channel.set(
            face,
            &[
                random.sometimes(2, 1),
                random.word(),
                0x201 + random.below(7),
                random.word(),
                random.word(),
                failed,
                hidden,
                passed,
            ],
        );
    }
    channel.set(POLYGON_PATTERN, &from_fn::<_, 32, _>(|_| random.word()));
    channel.set_floats(FOG_PARAMETERS, &[1.5, random.unit()]);
    channel.set_floats(DEPTH_BOUNDS, &[0.1, 0.9]);
    channel.set_floats(POINT_SIZE, &[5.0]);
    for (method, word) in [
        (COLOUR_TARGETS, random.pick(&[1, 2, 0x13, 0x1f, 0x1f])),
        (COLOUR_MASK_TARGETS, 0xfff0 ^ random.sometimes(4, 0xfff0)),
        (LOGIC_OPERATION, 0x1500 + random.below(16)),
        (SHADE_MODE, 0x1d01 ^ random.sometimes(2, 1)),
        (FOG_MODE, 0x800 + random.below(5)),
        (CLIP_PLANES, random.sometimes(8, 0x10_0002)),
        (POINT_SPRITE, random.word() & 0xf01),
        (DEPTH_CONTROL, random.sometimes(2, 0x1000)),
        (DEPTH_CLIP_CONTROL, random.word() & 0x11),
        (FRAGMENT_CONTROL, 0x40 ^ random.sometimes(3, 0x42)),
        (COUNT_PIXELS, random.below(2)),
        (CLEAR_REPORT, 1),
    ] {
        channel.set(method, &[word]);
    }
}

/// Every condition that depends on the flags, with any swizzle.
fn fragment_condition(random: &mut Random) -> u32 {
    random.word() & 0x9fe0_0000 | (1 + random.below(6)) << 18
}

fn fragment_block(random: &mut Random, code: &mut Vec<[u32; 4]>, calls: &mut Vec<usize>, depth: u32, in_loop: bool) {
    for _ in 0..2 + random.below(if depth == 0 { 12 } else { 5 }) {
        let (here, condition) = (code.len(), fragment_condition(random));
        match random.below(24) {
            0..3 if depth < 3 => {
                code.push([0; 4]);
                fragment_block(random, code, calls, depth + 1, in_loop);
                let otherwise = code.len() as u32;
                if random.below(2) == 0 {
                    fragment_block(random, code, calls, depth + 1, in_loop);
                }
                code[here] = fragment::branch(2, condition, otherwise, code.len() as u32);
            }
            3..5 if depth < 3 => {
                code.push([0; 4]);
                fragment_block(random, code, calls, depth + 1, true);
                let counts = random.below(4) | random.below(2) << 8 | random.below(2) << 17;
                code[here] = fragment::branch(
                    3 + random.below(2),
                    random.pick(&[condition, fragment::ALWAYS]),
                    counts,
                    code.len() as u32,
                );
            }
            5 if in_loop => code.push(fragment::branch(0, condition, 0, 0)),
            6 if depth < 3 => {
                calls.push(here);
                code.push(fragment::branch(1, random.pick(&[condition, fragment::ALWAYS]), 0, 0));
            }
            7 if depth > 0 => {
                code.push(random.pick(&[fragment::branch(5, condition, 0, 0), [0x12 << 24, condition, 0, 0]]))
            }
            _ => {
                let sources = from_fn(|_| {
                    let kind = random.pick(&[0, 0, 0, 0, 1, 2]);
                    kind | random.below(5) << 2 | random.sometimes(2, 1 << 8) | random.word() & 0x3_fe00
                });
                let opcode = if random.below(8) == 0 { fragment::TEX } else { random.opcode(fragment_code::opcode) };
                let mut words =
                    fragment::operation(opcode, random.below(5), random.below(16), random.below(2), sources);
                words[0] ^= random.sometimes(2, 0x1f80) | random.sometimes(4, 0xc0e0_0000);
                words[1] = if random.below(4) == 0 { sources[0] | condition } else { words[1] }
                    | random.sometimes(2, 0x6000_0000);
                words[2] |= random.sometimes(4, 0x7ffc_0000);
                words[3] |= random.sometimes(4, 0xc00c_0000);
                code.push(words);
                code.extend(
                    sources.iter().any(|source| source & 3 == 2).then(|| from_fn::<_, 4, _>(|_| random.number())),
                );
            }
        }
    }
}

/// Groups of three slots, which branches go between in any way at all, and then a subroutine.
fn vertex_program(random: &mut Random) -> Vec<[u32; 4]> {
    use vertex::Target::{Result, Temporary};
    let condition = |random: &mut Random| random.word() & 0x200_03fc | (1 + random.below(6)) << 10;
    let compute = |random: &mut Random| {
        let sources = from_fn(|_| random.pick(&[1, 1, 1, 2, 3]) | random.below(4) << 2 | random.word() & 0x1_ff00);
        let target = [Temporary(random.below(4)), Result(1 + random.below(10))][usize::from(random.below(4) == 0)];
        let mut words = vertex::operation(
            random.opcode(vertex_code::vector_opcode),
            target,
            random.below(16),
            random.below(4),
            random.below(8),
            sources,
        );
        words[0] |= random.sometimes(2, 0x2de0_4003);
        if random.below(4) == 0 {
            words[0] = words[0] & !vertex::ALWAYS | condition(random) | 1 << 13;
        }
        if random.below(3) == 0 {
            words[1] |= [random.opcode(vertex_code::scalar_opcode), 0x13 + random.below(2)]
                [usize::from(random.below(8) == 0)]
                << 27;
            words[3] = words[3] & !(0x3f << 7) | random.below(4) << 7 | random.below(16) << 17;
        }
        words[3] |= random.sometimes(2, 2);
        words
    };
    let groups = 2 + random.below(8);
    let (tail, counter) = (4 + 3 * groups, [vertex::temporary(COUNTER), 0, vertex::CONSTANT]);
    let mut code: Vec<_> = (0..4)
        .map(|index| vertex::operation(vertex::MOV, Temporary(index), 0xf, index, 0, [vertex::INPUT; 3]))
        .collect();
    for group in 0..groups {
        let ahead = 4 + 3 * (group + 1 + random.below(groups - group));
        code.extend(match random.below(8) {
            0 => {
                let mut test = vertex::operation(vertex::ADD, Temporary(COUNTER + 1), 0xf, 0, 9, counter);
                test[0] |= 1 << 25 | 1 << 29 | 1 << 14;
                let back = vertex::branch(9, 1 << 25 | 1 << 10, 4 + 3 * random.below(group + 1));
                [vertex::operation(vertex::ADD, Temporary(COUNTER), 0xf, 0, 8, counter), test, back]
            }
            1 | 2 => [compute(random), compute(random), vertex::branch(9, condition(random), ahead)],
            3 => [compute(random), compute(random), vertex::branch(0xb, condition(random), tail + 6)],
            4 => {
                let mut on_bit = vertex::branch(0x11, 0, ahead);
                on_bit[3] |= random.word() & 0x1f80_0000;
                [compute(random), compute(random), on_bit]
            }
            _ => from_fn(|_| compute(random)),
        });
    }
    code.extend(
        (0..4).map(|index| vertex::operation(vertex::MOV, Result(7 + index), 0xf, 0, 0, [vertex::temporary(index); 3])),
    );
    code.extend([vertex::copy(0, 0), vertex::branch(0xc, vertex::ALWAYS, 0)]);
    code.extend([
        compute(random),
        vertex::branch(0xc, condition(random), 0),
        compute(random),
        vertex::branch(0xc, vertex::ALWAYS, 0),
    ]);
    code
}

/// A case on which the engines disagree, made as small as it would go.
#[derive(Debug)]
pub struct Divergence {
    pub case: Case,
    pub difference: String,
    /// Its programs, decoded.
    pub listing: String,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "shader seed {}: {}\n{}", self.case.seed, self.difference, self.listing)
    }
}

/// An interpreting and a compiling RSX, side by side.
pub struct Comparer {
    channels: [Channel; 2],
    listings: Rc<RefCell<Vec<String>>>,
}

impl Comparer {
    pub fn new() -> Result<Self, MapError> {
        let cache = Arc::new(Cache::new(None, "v"));
        let mut channels = [Channel::new(Options::default())?, Channel::new(Options { cache: Some(cache), jobs: 1 })?];
        let listings = Rc::new(RefCell::new(Vec::new()));
        let seen = listings.clone();
        channels[0].rsx.watch_shaders(Box::new(move |event| {
            if let ShaderEvent::Met(unit) = event {
                seen.borrow_mut().push(unit.verified_listing());
            }
        }));
        Ok(Self { channels, listings })
    }

    /// The number of shaders that were compiled so far.
    pub fn compiled(&self) -> u64 {
        self.channels[1].rsx.statistics().shaders_compiled
    }

    /// The error is the host's or the generator's.
    pub fn check(&mut self, case: &Case) -> Result<Option<Divergence>, Error> {
        let Some(mut difference) = self.difference(case)? else { return Ok(None) };
        let (mut case, mut listing) = (case.clone(), self.listings.take());
        for index in 0..case.fragment.len() + case.vertex.len() {
            // Both kinds of instruction do nothing once their opcodes are zero.
            let mut smaller = case.clone();
            match index.checked_sub(case.fragment.len()) {
                Some(index) => smaller.vertex[index][1] &= !(0x1f << 22),
                None if case.fragment[index][2] >> 31 == 0 => smaller.fragment[index][0] &= !(0x3f << 24),
                None => continue,
            }
            if let Ok(Some(still)) = self.difference(&smaller) {
                (case, difference) = (smaller, still);
                let changed = self.listings.take();
                listing.retain(|old| changed.iter().all(|new| new.lines().next() != old.lines().next()));
                listing.extend(changed);
            }
        }
        Ok(Some(Divergence { case, difference, listing: listing.concat() }))
    }

    fn difference(&mut self, case: &Case) -> Result<Option<String>, Error> {
        self.listings.borrow_mut().clear();
        let [interpreted, compiled] = self.channels.each_mut().map(|channel| {
            case.submit(channel);
            channel.run()?;
            let counted = channel.memory.read_u32(crate::address::REPORTS + 8)?;
            Ok::<_, Error>((channel.load(0, (DEPTH + SURFACE_SIZE) as usize / 4), counted))
        });
        let ((interpreted, expected_count), (compiled, count)) = (interpreted?, compiled?);
        let differing = (0..).step_by(4).zip(interpreted.iter().zip(&compiled)).find(|(_, (a, b))| a != b);
        let pixels = differing.map(|(offset, (a, b)): (u32, _)| {
            let (surface, row, byte) = (offset / SURFACE_SIZE, offset % SURFACE_SIZE / PITCH, offset % PITCH);
            format!("surface {surface}, row {row}, byte {byte} is {a:#010x} interpreted and {b:#010x} compiled")
        });
        Ok(pixels.or_else(|| {
            (count != expected_count).then(|| format!("{expected_count} pixels pass interpreted and {count} compiled"))
        }))
    }
}
