//! Writes commands and runs them, as a title and its driver would.

use cellrig_memory::{Access, MapError, Memory};
use std::sync::Arc;

use crate::{Error, IO_PAGE, Options, Rsx, Stop, address, method::*};

const COMMANDS: u32 = 0x1000_0000;
const COMMAND_PAGES: u32 = 16;

pub struct Channel {
    pub memory: Arc<Memory>,
    pub rsx: Rsx,
    /// The command stream so far. It starts at offset zero of main memory.
    pub words: Vec<u32>,
}

impl Channel {
    pub fn new(options: Options) -> Result<Self, MapError> {
        let memory = Arc::new(Memory::new()?);
        memory.map(COMMANDS, COMMAND_PAGES * IO_PAGE, Access::ReadWrite)?;
        let mut rsx = Rsx::new(memory.clone(), options)?;
        (0..COMMAND_PAGES).for_each(|page| rsx.io()[page as usize] = Some(COMMANDS + page * IO_PAGE));
        Ok(Self { memory, rsx, words: Vec::new() })
    }

    /// Gives words to consecutive methods.
    pub fn set(&mut self, method: u32, words: &[u32]) {
        self.words.push(header(method, words.len() as u32));
        self.words.extend(words);
    }

    pub fn set_floats(&mut self, method: u32, floats: &[f32]) {
        self.set(method, &floats.iter().map(|float| float.to_bits()).collect::<Vec<_>>());
    }

    /// Writes to local memory at once.
    pub fn store(&self, offset: u32, words: &[u32]) {
        self.write(address::LOCAL + offset, words);
    }

    pub fn load(&self, offset: u32, count: usize) -> Vec<u32> {
        let bytes = self.memory.read_vec(address::LOCAL + offset, 4 * count).expect("it is in local memory");
        bytes.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)).collect()
    }

    fn write(&self, address: u32, words: &[u32]) {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        self.memory.write(address, &bytes).expect("the memory is mapped");
    }

    /// One colour surface and a depth surface, with a viewport over all of them whose y runs upwards.
    pub fn surfaces(&mut self, format: u32, [width, height]: [u32; 2], pitch: u32, colour: u32, depth: u32) {
        self.set(SURFACE_HORIZONTAL, &[width << 16, height << 16, format, pitch, colour, depth]);
        self.set(DEPTH_PITCH, &[pitch]);
        let (x, y) = (width as f32 / 2.0, height as f32 / 2.0);
        self.set_floats(VIEWPORT_OFFSET, &[x, y, 0.5, 0.0, x, -y, 0.5, 0.0]);
    }

    /// Marks the last instruction, and loads the program.
    pub fn vertex_program(&mut self, code: &[[u32; 4]]) {
        self.set(VERTEX_PROGRAM_LOAD, &[0, 0]);
        for (index, &[a, b, c, d]) in code.iter().enumerate() {
            self.set(VERTEX_PROGRAM_WORDS, &[a, b, c, d | u32::from(index + 1 == code.len())]);
        }
    }

    /// Stores the program, which has its own end, in local memory and selects it, with 32-bit exports.
    pub fn fragment_program(&mut self, offset: u32, code: &[[u32; 4]]) {
        self.store(offset, &code.as_flattened().iter().map(|word| word.rotate_left(16)).collect::<Vec<_>>());
        self.set(FRAGMENT_PROGRAM, &[offset | 1]);
        self.set(FRAGMENT_CONTROL, &[0x40]);
    }

    /// Makes attributes read floats from interleaved vertices. Each is an attribute and its components.
    pub fn float_arrays(&mut self, mut offset: u32, attributes: &[(u32, u32)]) {
        let stride: u32 = attributes.iter().map(|(_, components)| 4 * components).sum();
        for &(attribute, components) in attributes {
            self.set(ARRAY_FORMATS + 4 * attribute, &[stride << 8 | components << 4 | 2]);
            self.set(ARRAY_OFFSETS + 4 * attribute, &[offset]);
            offset += 4 * components;
        }
    }

    /// `method` is `DRAW_ARRAYS` or `DRAW_INDICES`.
    pub fn draw(&mut self, topology: u32, method: u32, count: u32) {
        self.set(BEGIN_END, &[topology]);
        (0..count).step_by(256).for_each(|first| self.set(method, &[((count - first).min(256) - 1) << 24 | first]));
        self.set(BEGIN_END, &[0]);
    }

    /// Runs the stream from its start, and forgets it.
    pub fn run(&mut self) -> Result<Stop, Error> {
        let words = std::mem::take(&mut self.words);
        self.write(COMMANDS, &words);
        self.write(address::PUT, &[4 * words.len() as u32, 0]);
        self.rsx.run(0)
    }
}
