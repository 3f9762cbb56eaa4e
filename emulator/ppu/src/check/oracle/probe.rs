//! A Linux program that tries samples one by one, and prints the state after each.
//!
//! Each sample has a record, which holds the registers and scratch memory before it and then after it.
//! r2 points to the record and r1 is spare, since generated instructions leave those two alone.

use crate::{
    Instruction, Op, Operand, Registers,
    check::{
        Scene, Step,
        assembly::{ALWAYS, at, load_constant},
        executable::elf,
        fuzz::SCRATCH,
        image,
    },
    decode,
    isa::spr::{CTR, LR, VRSAVE, XER},
};
use cellrig_memory::Access;
use std::ops::Range;

const CONSTANTS: u32 = 0x20_0000;
const CODE: u32 = 0x40_0000;
const RECORDS: u32 = 0x100_0000;
const SIGNAL_STACK: Range<u32> = 0x30_0000..0x31_0000;
const SCRATCH_SIZE: u32 = SCRATCH.end - SCRATCH.start;
const RECORD: u32 = image::SIZE + SCRATCH_SIZE;

// Linux's system calls, and where a signal's context keeps the pc.
const EXIT: u32 = 1;
const WRITE: u32 = 4;
const SIGACTION: u32 = 173;
const SIGALTSTACK: u32 = 185;
const SIGTRAP: u32 = 5;
const WITH_CONTEXT_ON_ITS_STACK: u64 = 0x0800_0004;
const SAVED_PC: u32 = 488;

pub struct Probe {
    pub scene: Scene,
    pub records: Range<u32>,
}

/// The state after a sample.
pub struct Record<'a> {
    pub registers: Registers,
    pub scratch: &'a [u8],
    /// Whether it branched or trapped.
    pub taken: bool,
}

impl<'a> Record<'a> {
    pub fn all(output: &'a [u8]) -> impl Iterator<Item = Self> {
        output.chunks(RECORD as usize).map(|bytes| {
            let mut registers = image::read(bytes);
            let taken = std::mem::take(&mut registers.gpr[1]) != 0;
            Self { registers, scratch: &bytes[image::SIZE as usize..], taken }
        })
    }
}

/// The sample as the probe can try it, if it can: a branch goes over one word, and memory is scratch memory.
pub fn placed(mut step: Step) -> Option<Step> {
    let i = Instruction(step.word);
    if let op @ (Op::B | Op::Bc) = decode(step.word)? {
        let target = Operand::Target(if op == Op::B { 6 } else { 16 });
        step.word = i.0 & !target.mask() & !Operand::Absolute.mask() | 8;
    }
    let room = u64::from(SCRATCH.start)..u64::from(SCRATCH.end - 128);
    step.address().is_none_or(|address| room.contains(&address)).then_some(step)
}

impl Probe {
    pub fn new(samples: &[Step]) -> Self {
        let records = RECORDS..RECORDS + RECORD * samples.len() as u32;
        let (mut scene, mut code) = (Scene { limit: u64::MAX / 2, ..Scene::default() }, Vec::new());
        let here = |code: &Vec<u32>| CODE + 4 * code.len() as u32;
        let [load, store, handler] = [load(), store(), handler()].map(|routine| {
            let start = here(&code);
            code.extend(routine);
            start
        });

        let (entry, [stack, size]) = (here(&code), [SIGNAL_STACK.start, SIGNAL_STACK.len() as u32].map(u64::from));
        // Two descriptors, a stack for signals, and the action for one.
        let constants = [
            entry.into(),
            0,
            0,
            handler.into(),
            0,
            0,
            stack,
            0,
            size,
            u64::from(CONSTANTS + 24),
            WITH_CONTEXT_ON_ITS_STACK,
            0,
            0,
        ];
        scene.put(CONSTANTS, constants.map(u64::to_be_bytes).as_flattened(), Access::Read);
        scene.put(SIGNAL_STACK.start, &vec![0; SIGNAL_STACK.len()], Access::ReadWrite);
        scene.put(SCRATCH.start, &[0], Access::ReadWrite);
        code.extend(system_call(SIGALTSTACK, &[CONSTANTS + 48, 0]));
        code.extend(system_call(SIGACTION, &[SIGTRAP, CONSTANTS + 72, 0, 8]));

        for (step, record) in samples.iter().zip(records.clone().step_by(RECORD as usize)) {
            let call =
                |code: &mut Vec<u32>, routine: u32| code.push(Op::B.encode(&[routine.wrapping_sub(here(code)), 1]));
            code.extend(load_constant(2, record));
            call(&mut code, load);
            code.push(Op::Mtspr.encode(&[LR, 1]));
            code.extend(reservation(step));
            // r1 stays one if the next word but one is passed over.
            code.extend([Op::Addi.encode(&[1, 0, 1]), step.word, Op::Addi.encode(&[1, 0, 0])]);
            scene.put(record, &before(step, record, here(&code)), Access::ReadWrite);
            code.extend([Op::Std.encode(&[1, at(2, image::GPR + 8)]), Op::Mfspr.encode(&[1, LR])]);
            call(&mut code, store);
        }

        code.extend(system_call(WRITE, &[1, records.start, records.len() as u32]));
        code.extend(system_call(EXIT, &[0]));
        scene.ends.push(here(&code) - 4);
        scene.put_words(CODE, &code, Access::Read);
        scene.registers.pc = entry;
        Self { scene, records }
    }

    pub fn executable(&self) -> Vec<u8> {
        elf(&self.scene, CONSTANTS, 0)
    }
}

/// A sample's record. A branch through a register is pointed at `target`.
fn before(step: &Step, record: u32, target: u32) -> Vec<u8> {
    let mut registers = step.registers.clone();
    match decode(step.word) {
        Some(Op::Bclr) => registers.lr = registers.lr & 3 | u64::from(target),
        Some(Op::Bcctr) => registers.ctr = registers.ctr & 3 | u64::from(target),
        _ => {}
    }
    (registers.gpr[1], registers.gpr[2]) = (registers.lr, record.into());
    let mut scratch = vec![0; SCRATCH_SIZE as usize];
    for line in step.lines.iter().filter(|line| SCRATCH.contains(&line.address)) {
        scratch[(line.address - SCRATCH.start) as usize..][..line.bytes.len()].copy_from_slice(&line.bytes);
    }
    [image::of(&registers), scratch].concat()
}

/// A conditional store that had a reservation is given one on its own address.
fn reservation(step: &Step) -> Option<u32> {
    let load = [(Op::Stwcx, Op::Lwarx), (Op::Stdcx, Op::Ldarx)]
        .into_iter()
        .find(|&(store, _)| decode(step.word) == Some(store));
    let i = Instruction(step.word);
    load.filter(|_| step.registers.reservation != 0).map(|(_, load)| load.encode(&[1, i.bits(11, 5), i.bits(16, 5)]))
}

fn system_call(number: u32, arguments: &[u32]) -> Vec<u32> {
    let registers = (3..).zip(arguments.iter().copied()).chain([(0, number)]);
    registers.flat_map(|(register, value)| load_constant(register, value)).chain([Op::Sc.encode(&[])]).collect()
}

/// Copies scratch memory from the record, or to it.
fn copy_scratch(to_record: bool) -> Vec<u32> {
    let copy = |offset| {
        let (scratch, record) = (at(4, offset), at(2, image::SIZE + offset));
        let (from, to) = if to_record { (scratch, record) } else { (record, scratch) };
        [Op::Ld.encode(&[3, from]), Op::Std.encode(&[3, to])]
    };
    load_constant(4, SCRATCH.start).into_iter().chain((0..SCRATCH_SIZE).step_by(8).flat_map(copy)).collect()
}

/// Leaves the link register's value in r1.
fn load() -> Vec<u32> {
    [copy_scratch(false), image::restore(2, &[XER, CTR, VRSAVE]), vec![Op::Bclr.encode(&[ALWAYS])]].concat()
}

/// Takes the link register's value from r1.
fn store() -> Vec<u32> {
    let put = |register, offset| Op::Std.encode(&[register, at(2, offset)]);
    let vector = |register, offset| [Op::Addi.encode(&[3, 0, offset]), Op::Stvx.encode(&[register, 2, 3])];
    let mut code = vec![put(1, image::special(LR))];
    code.extend((0..32).filter(|&index| index != 1).map(|index| put(index, image::GPR + 8 * index)));
    code.extend((0..32).map(|index| Op::Stfd.encode(&[index, at(2, image::FPR + 8 * index)])));
    code.extend((0..32).flat_map(|index| vector(index, image::VR + 16 * index)));
    code.push(Op::Mfvscr.encode(&[0]));
    code.extend(vector(0, image::VSCR));
    code.extend([
        Op::Mffs.encode(&[0]),
        Op::Stfd.encode(&[0, at(2, image::FPSCR)]),
        Op::Mfcr.encode(&[3]),
        put(3, image::CR),
    ]);
    code.extend(
        [XER, CTR, VRSAVE].into_iter().flat_map(|spr| [Op::Mfspr.encode(&[3, spr]), put(3, image::special(spr))]),
    );
    code.extend(copy_scratch(true));
    // No reservation is left for the next sample.
    code.extend([Op::Stwcx.encode(&[3, 0, 4]), Op::Bclr.encode(&[ALWAYS])]);
    code
}

/// Goes on two words after a trap, as a taken branch does.
fn handler() -> Vec<u32> {
    let pc = at(5, SAVED_PC);
    vec![Op::Ld.encode(&[6, pc]), Op::Addi.encode(&[6, 6, 8]), Op::Std.encode(&[6, pc]), Op::Bclr.encode(&[ALWAYS])]
}
