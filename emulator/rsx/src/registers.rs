//! The RSX's state: the last word that each method took, and the vertex processor's stores.

use std::ops::{Index, IndexMut};

use crate::{
    Fault,
    error::invalid,
    method::*,
    shader::{program::VERTEX_CONSTANTS, vertex_code::VERTEX_SLOTS},
};

pub const ATTRIBUTES: usize = 16;
const METHODS: usize = 0x4000;

pub struct Registers {
    words: Box<[u32; METHODS]>,
    pub vertex_program: Vec<[u32; 4]>,
    pub constants: Vec<[u32; 4]>,
    /// What an attribute without an array reads.
    pub attributes: [[f32; 4]; ATTRIBUTES],
}

impl Registers {
    /// As the driver leaves them.
    pub fn new() -> Self {
        let mut registers = Self {
            words: vec![0; METHODS].try_into().expect("it has that length"),
            vertex_program: vec![[0; 4]; VERTEX_SLOTS],
            constants: vec![[0; 4]; VERTEX_CONSTANTS],
            attributes: [[0.0, 0.0, 0.0, 1.0]; ATTRIBUTES],
        };
        let mut set = |first: u32, words: &[u32]| {
            (first..).step_by(4).zip(words).for_each(|(method, &word)| registers[method] = word)
        };
        let (one, whole_range) = (1f32.to_bits(), 4096 << 16);
        for [handle, _, pitch] in COLOUR_SURFACES.into_iter().chain([[DEPTH_HANDLE, DEPTH_OFFSET, DEPTH_PITCH]]) {
            set(handle, &[handle::LOCAL]);
            set(pitch, &[64]);
        }
        for method in [COPY_HANDLES, COPY_HANDLES + 4, LINEAR_HANDLE, SWIZZLED_HANDLE, SCALE_HANDLE] {
            set(method, &[handle::LOCAL]);
        }
        set(SCALE_SURFACE, &[handle::LINEAR_SURFACE]);
        set(COPY_STEPS, &[0x101]);
        set(SEMAPHORE_HANDLE, &[handle::READ_ONLY_LABELS]);
        set(NOTIFY_HANDLE, &[handle::LOCAL_NOTIFY]);
        set(LABEL_HANDLE, &[handle::LABELS, handle::LOCAL_REPORTS]);
        set(SURFACE_FORMAT, &[0x148]);
        set(COLOUR_TARGETS, &[1]);
        set(WINDOW_CLIP, &[4095 << 16; 16]);
        set(ALPHA_FUNCTION, &[value::ALWAYS]);
        set(BLEND_SOURCE, &[0x1_0001, 0, 0, 0x8006_8006, 0x0101_0101]);
        for face in [STENCIL, BACK_STENCIL] {
            set(face, &[0, 0xff, value::ALWAYS, 0, 0xff, value::KEEP, value::KEEP, value::KEEP]);
        }
        set(SHADE_MODE, &[value::SMOOTH]);
        set(LOGIC_OPERATION, &[value::LOGIC_COPY]);
        set(DEPTH_BOUNDS, &[0, one]);
        set(DEPTH_RANGE, &[0, one]);
        set(LINE_WIDTH, &[8]);
        set(SCISSOR, &[whole_range; 2]);
        set(FOG_MODE, &[value::FOG_EXPONENTIAL]);
        set(VIEWPORT, &[whole_range; 2]);
        set(VIEWPORT_OFFSET, &[2048.0, 2048.0, 0.5, 0.0, 2048.0, 2048.0, 0.5].map(f32::to_bits));
        set(DEPTH_FUNCTION, &[value::LESS, 1]);
        set(ARRAY_FORMATS, &[2; ATTRIBUTES]);
        set(POLYGON_MODES, &[value::FILLED, value::FILLED, value::BACK, value::ANTICLOCKWISE]);
        (0..4).for_each(|unit| set(VERTEX_TEXTURES + 32 * unit + 8, &[0x101, 0x6_0000]));
        (0..16).for_each(|unit| set(TEXTURES + 32 * unit + 8, &[0x3_0101, 0x6_0000, 0xaae4, 0x0205_2000]));
        set(DEPTH_CLIP_CONTROL, &[1, 0xffff_0000]);
        set(SHADER_WINDOW, &[0x1000, 0xffff_ff00]);
        set(RESTART_INDEX, &[!0]);
        set(POINT_SIZE, &[one]);
        set(VERTEX_RESULTS, &[0x3f_ffff]);
        registers
    }

    pub fn on(&self, method: u32) -> bool {
        self[method] & 1 != 0
    }

    /// The words of consecutive methods.
    pub fn run<const N: usize>(&self, first: u32) -> [u32; N] {
        std::array::from_fn(|index| self[first + 4 * index as u32])
    }

    pub fn floats<const N: usize>(&self, first: u32) -> [f32; N] {
        self.run(first).map(f32::from_bits)
    }

    /// Takes word `index` of the window through which instructions are loaded.
    pub fn load_instruction_word(&mut self, index: usize, word: u32) -> Result<(), Fault> {
        let slot = self[VERTEX_PROGRAM_LOAD];
        let Some(instruction) = self.vertex_program.get_mut(slot as usize) else {
            return invalid("vertex program slot", slot);
        };
        instruction[index % 4] = word;
        self[VERTEX_PROGRAM_LOAD] += u32::from(index % 4 == 3);
        Ok(())
    }

    /// Takes word `index` of the window through which constants are loaded.
    pub fn load_constant_word(&mut self, index: usize, word: u32) -> Result<(), Fault> {
        let number = self[CONSTANT_LOAD].saturating_add(index as u32 / 4);
        let Some(constant) = self.constants.get_mut(number as usize) else { return invalid("vertex constant", number) };
        constant[index % 4] = word;
        Ok(())
    }
}

impl Index<u32> for Registers {
    type Output = u32;

    fn index(&self, method: u32) -> &u32 {
        &self.words[method as usize / 4 % METHODS]
    }
}

impl IndexMut<u32> for Registers {
    fn index_mut(&mut self, method: u32) -> &mut u32 {
        &mut self.words[method as usize / 4 % METHODS]
    }
}
