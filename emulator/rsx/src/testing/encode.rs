//! Encodes plain microcode. Callers add modifiers to the words themselves.

pub mod fragment {
    pub const MOV: u32 = 0x01;
    pub const MUL: u32 = 0x02;
    pub const MAD: u32 = 0x04;
    pub const TEX: u32 = 0x17;
    /// In an instruction's first word.
    pub const END: u32 = 1;

    /// Sources, besides temporaries, which are `temporary(n)`.
    pub const INPUT: u32 = IDENTITY | 1;
    pub const CONSTANT: u32 = IDENTITY | 2;
    const IDENTITY: u32 = 0xe4 << 9;
    /// In an instruction's second word.
    pub const ALWAYS: u32 = 0xe4 << 21 | 7 << 18;

    pub const fn temporary(index: u32) -> u32 {
        IDENTITY | index << 2
    }

    pub fn operation(opcode: u32, target: u32, input: u32, unit: u32, [a, b, c]: [u32; 3]) -> [u32; 4] {
        [opcode << 24 | unit << 17 | input << 13 | 0xf << 9 | target << 1, a | ALWAYS, b, c]
    }

    /// Slots are numbered from the start of the program.
    pub fn branch(opcode: u32, condition: u32, first_slot: u32, second_slot: u32) -> [u32; 4] {
        [opcode << 24 | 1 << 30, condition, 1 << 31 | first_slot << 2, second_slot << 2]
    }
}

pub mod vertex {
    pub const MOV: u32 = 0x01;
    pub const MUL: u32 = 0x02;
    pub const ADD: u32 = 0x03;
    pub const DP4: u32 = 0x07;

    pub const INPUT: u32 = IDENTITY | 2;
    pub const CONSTANT: u32 = IDENTITY | 3;
    const IDENTITY: u32 = 0x1b << 8;
    /// In an instruction's first word.
    pub const ALWAYS: u32 = 7 << 10 | 0x1b << 2;

    pub const fn temporary(index: u32) -> u32 {
        IDENTITY | index << 2 | 1
    }

    #[derive(Clone, Copy)]
    pub enum Target {
        Temporary(u32),
        Result(u32),
    }

    /// A vector operation. `mask` has x in bit 3.
    pub fn operation(
        opcode: u32,
        target: Target,
        mask: u32,
        input: u32,
        constant: u32,
        [a, b, c]: [u32; 3],
    ) -> [u32; 4] {
        let (temporary, result) = match target {
            Target::Temporary(index) => (index << 15, 0x1f),
            Target::Result(index) => (1 << 30 | 0x3f << 15, index),
        };
        [
            temporary | ALWAYS,
            opcode << 22 | constant << 12 | input << 8 | a >> 9,
            (a & 0x1ff) << 23 | b << 6 | c >> 11,
            (c & 0x7ff) << 21 | mask << 13 | 0x3f << 7 | result << 2,
        ]
    }

    pub fn copy(input: u32, result: u32) -> [u32; 4] {
        operation(MOV, Target::Result(result), 0xf, input, 0, [INPUT; 3])
    }

    pub fn branch(opcode: u32, condition: u32, target: u32) -> [u32; 4] {
        [0x3f << 15 | condition, opcode << 27, target >> 3, (target & 7) << 29 | 0x3f << 7 | 0x1f << 2]
    }
}
