//! Decoded microcode: one form for vertex and fragment programs, over one file of registers.

use std::fmt;

/// Four variables, x to w.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub u16);

impl Register {
    /// Temporaries come first, then a vertex program's results.
    pub const RESULTS: u16 = 64;
    pub const CONDITIONS: u16 = 80;
    pub const ADDRESSES: u16 = 82;
    pub const ADDRESS_STACK: u16 = 84;
    pub const ADDRESS_STACK_DEPTH: u16 = 4;
    /// Where results wait while the rest of their vertex instruction reads the old registers.
    pub const LATCHES: u16 = 88;
    /// x is the mask of killed pixels, and y counts calls and backward branches.
    pub const STATUS: Self = Self(91);
    /// One for each loop: x counts down, and y is the loop index.
    pub const LOOPS: u16 = 92;

    pub fn variable(self, component: usize) -> usize {
        usize::from(self.0) * 4 + component
    }

    /// The bits that a variable starts with: results are (0, 0, 0, 1), and all else is zero.
    pub fn initial(variable: usize) -> u32 {
        let is_result = (Self::RESULTS..Self::CONDITIONS).contains(&((variable / 4) as u16));
        if is_result && variable % 4 == 3 { 1f32.to_bits() } else { 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(Register),
    /// Half register `n` is the xy (even `n`) or zw (odd `n`) of temporary `n / 2`.
    Half(u8),
    Input(u8),
    /// A fragment input without the division by the interpolated 1/w.
    UndividedInput(u8),
    Constant(u16),
    /// Input or constant `base` plus a component of a register.
    IndexedInput {
        base: u8,
        register: Register,
        component: u8,
    },
    IndexedConstant {
        base: u16,
        register: Register,
        component: u8,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    Full,
    Half,
    /// -2 to 2.
    Fixed12,
    /// -1 to 1.
    Fixed9,
    Saturated,
}

/// Two bits for each component, x lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzle(pub u8);

impl Swizzle {
    pub const IDENTITY: Self = Self(0b11_10_01_00);

    pub fn pick(self, component: usize) -> usize {
        usize::from(self.0 >> (2 * component) & 3)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub place: Place,
    pub swizzle: Swizzle,
    pub absolute: bool,
    pub negate: bool,
    pub precision: Precision,
}

impl Source {
    pub fn plain(place: Place) -> Self {
        Self { place, swizzle: Swizzle::IDENTITY, absolute: false, negate: false, precision: Precision::Full }
    }
}

/// How a texture instruction chooses its level of detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Implicit,
    Biased,
    Explicit,
    Gradients,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Mov, Mul, Add, Mad, Div, Divsq, Lrp, Min, Max, Frc, Flr, Ssg, Arr, Ara,
    Dp2, Dp2a, Dp3, Dp4, Dph, Dst, Nrm, Rfl, Bem,
    Slt, Sge, Sle, Sgt, Sne, Seq, Str, Sfl,
    Rcp, Rcc, Rsq, Ex2, Lg2, Exp, Log, Pow, Sin, Cos, Lit, Lif, Ddx, Ddy,
    Pk2h, Up2h, Pk2us, Up2us, Pk4b, Up4b, Pk4ub, Up4ub, Pkg, Upg,
    Tex, Txp, Txb, Txl, Txd, Texbem, Txpbem,
}

impl Opcode {
    pub fn sources(self) -> usize {
        use Opcode::*;
        match self {
            Str | Sfl => 0,
            Mul | Add | Div | Divsq | Min | Max | Dp2 | Dp3 | Dp4 | Dph | Dst | Rfl | Pow | Txb | Txl => 2,
            Slt | Sge | Sle | Sgt | Sne | Seq => 2,
            Mad | Lrp | Dp2a | Bem | Txd | Texbem | Txpbem => 3,
            _ => 1,
        }
    }

    pub fn samples(self) -> bool {
        use Opcode::*;
        matches!(self, Tex | Txp | Txb | Txl | Txd | Texbem | Txpbem)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub opcode: Opcode,
    pub sources: [Source; 3],
    /// A register or a half register.
    pub target: Option<Place>,
    /// Bit 0 is x.
    pub mask: u8,
    /// The condition register that also takes the result.
    pub flags: Option<Register>,
    /// The result is multiplied by two to this power.
    pub scale: i8,
    pub saturate: bool,
    pub precision: Precision,
    pub unit: u8,
    /// Texels are taken from 0..1 to -1..1.
    pub expand: bool,
}

impl Operation {
    pub fn copy(from: Register, to: Register) -> Self {
        Self {
            opcode: Opcode::Mov,
            sources: [Source::plain(Place::Register(from)); 3],
            target: Some(Place::Register(to)),
            mask: 0xf,
            flags: None,
            scale: 0,
            saturate: false,
            precision: Precision::Full,
            unit: 0,
            expand: false,
        }
    }

    pub fn used_sources(&self) -> &[Source] {
        &self.sources[..self.opcode.sources()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Always,
    Never,
    /// Bits 0 to 2 of `signs` accept less, equal and greater. Control flow needs any one component.
    Flags {
        register: Register,
        signs: u8,
        swizzle: Swizzle,
    },
    /// One of the draw's branch bits.
    Bit {
        index: u8,
        set: bool,
    },
}

impl Condition {
    pub fn flags(register: u32, signs: u32, swizzle: Swizzle) -> Self {
        match signs {
            0 => Self::Never,
            7 => Self::Always,
            _ => {
                Self::Flags { register: Register(Register::CONDITIONS + register as u16), signs: signs as u8, swizzle }
            }
        }
    }

    /// The outcome, if it is the same for a whole draw.
    pub fn settled(self, branch_bits: u32) -> Option<bool> {
        match self {
            Self::Always => Some(true),
            Self::Never => Some(false),
            Self::Flags { .. } => None,
            Self::Bit { index, set } => Some((branch_bits >> index & 1 != 0) == set),
        }
    }
}

/// Targets are indices into [`Program::instructions`].
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Compute(Operation),
    Kill,
    Jump(u32),
    /// Jumps where the condition fails.
    Skip(u32),
    Call(u32),
    /// Outside a subroutine, this ends the program.
    Return,
    End,
    /// Sets a loop's register. A `Skip` comes before it.
    StartLoop {
        register: Register,
        count: u8,
        index: u8,
    },
    /// Steps a loop's register, and jumps back unless it has run out.
    Repeat {
        register: Register,
        step: u8,
        target: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub condition: Condition,
    pub action: Action,
}

impl Instruction {
    pub fn always(action: Action) -> Self {
        Self { condition: Condition::Always, action }
    }

    pub fn is_branch(&self) -> bool {
        !matches!(self.action, Action::Compute(_) | Action::Kill | Action::StartLoop { .. })
    }

    pub fn target(&mut self) -> Option<&mut u32> {
        match &mut self.action {
            Action::Jump(target) | Action::Skip(target) | Action::Call(target) => Some(target),
            Action::Repeat { target, .. } => Some(target),
            _ => None,
        }
    }

    /// Every register that may change.
    pub fn written(&self) -> [Option<Register>; 2] {
        match self.action {
            Action::Compute(Operation { target, flags, .. }) => match target {
                Some(Place::Register(register)) => [Some(register), flags],
                Some(Place::Half(half)) => [Some(Register(u16::from(half / 2))), flags],
                _ => [None, flags],
            },
            Action::StartLoop { register, .. } | Action::Repeat { register, .. } => {
                [Some(register), Some(Register::STATUS)]
            }
            _ => [Some(Register::STATUS), None],
        }
    }
}

/// It starts at its first instruction, and its last is an `End`.
#[derive(Debug, Default)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    pub registers: u16,
    /// How many constants, from the first, it may read.
    pub constants: u16,
    /// Bit sets of what it may read.
    pub input_slots: u64,
    pub units: u16,
    pub branch_bits: u32,
    pub kills: bool,
}

/// The size of the vertex programs' file of constants.
pub const VERTEX_CONSTANTS: usize = 512;

impl Program {
    pub fn new(mut instructions: Vec<Instruction>, loops: u16) -> Self {
        instructions.push(Instruction::always(Action::End));
        instructions.shrink_to_fit();
        let mut program = Self { registers: Register::LOOPS + loops, ..Self::default() };
        for instruction in &instructions {
            if let Condition::Bit { index, .. } = instruction.condition {
                program.branch_bits |= 1 << index;
            }
            program.kills |= matches!(instruction.action, Action::Kill);
            let Action::Compute(operation) = &instruction.action else { continue };
            program.units |= u16::from(operation.opcode.samples()) << operation.unit;
            for source in operation.used_sources() {
                let components = (0..4).fold(0, |set, component| set | 1 << source.swizzle.pick(component));
                match source.place {
                    Place::Input(input) => program.input_slots |= components << (4 * input),
                    Place::UndividedInput(input) => program.input_slots |= components << (4 * input) | 1 << 3,
                    Place::IndexedInput { .. } => program.input_slots = !0,
                    Place::Constant(index) => program.constants = program.constants.max(index + 1),
                    Place::IndexedConstant { .. } => program.constants = VERTEX_CONSTANTS as u16,
                    Place::Register(_) | Place::Half(_) => {}
                }
            }
        }
        Self { instructions, ..program }
    }

    pub fn reads_input(&self, register: usize) -> bool {
        self.input_slots >> (4 * register) & 0xf != 0
    }
}

/// Why microcode cannot run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Malformed {
    /// Counted in 16-byte slots.
    pub slot: usize,
    pub problem: String,
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "slot {} {}", self.slot, self.problem)
    }
}
