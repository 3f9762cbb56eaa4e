//! A thread's registers as bytes of guest memory, and code that loads them from there.

use super::assembly::at;
use crate::{
    Op, Registers,
    isa::spr::{CTR, LR, VRSAVE, XER},
};

pub const GPR: u32 = 0;
pub const FPR: u32 = 256;
pub const VR: u32 = 512;
pub const VSCR: u32 = 1024;
pub const FPSCR: u32 = 1040;
/// The condition register, and then the special registers with these numbers.
pub const CR: u32 = 1048;
pub const SPECIAL: [u32; 4] = [XER, LR, CTR, VRSAVE];
pub const SIZE: u32 = 1088;

pub fn special(spr: u32) -> u32 {
    CR + 8 + 8 * SPECIAL.iter().position(|&known| known == spr).expect("an image has it") as u32
}

pub fn of(registers: &Registers) -> Vec<u8> {
    let Registers { gpr, fpr, vr, lr, ctr, vrsave, .. } = registers;
    let others = [registers.fpscr().into(), registers.cr().into(), registers.xer().into(), *lr, *ctr, *vrsave];
    let vectors = vr.iter().copied().chain([registers.vscr().into()]).flat_map(u128::to_be_bytes);
    let words = |words: &[u64]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    [words(gpr), words(fpr), vectors.collect(), words(&others)].concat()
}

pub fn read(bytes: &[u8]) -> Registers {
    let word = |offset: u32| u64::from_be_bytes(*bytes[offset as usize..].first_chunk().expect("in the image"));
    let vector = |offset| u128::from(word(offset)) << 64 | u128::from(word(offset + 8));
    let mut registers = Registers::default();
    registers.gpr = std::array::from_fn(|index| word(GPR + 8 * index as u32));
    registers.fpr = std::array::from_fn(|index| word(FPR + 8 * index as u32));
    registers.vr = std::array::from_fn(|index| vector(VR + 16 * index as u32));
    [registers.lr, registers.ctr, registers.vrsave] = [LR, CTR, VRSAVE].map(|spr| word(special(spr)));
    registers.set_xer(word(special(XER)) as u32);
    registers.set_cr(word(CR) as u32);
    registers.set_fpscr(word(FPSCR) as u32);
    registers.set_vscr(vector(VSCR) as u32);
    registers
}

/// Code that takes these special registers, and all others, from the image that `pointer` points to.
pub fn restore(pointer: u32, sprs: &[u32]) -> Vec<u32> {
    let vector = |register, offset| [Op::Addi.encode(&[3, 0, offset]), Op::Lvx.encode(&[register, pointer, 3])];
    let mut code = Vec::from(vector(0, VSCR));
    code.extend([Op::Mtvscr.encode(&[0]), Op::Lfd.encode(&[0, at(pointer, FPSCR)]), Op::Mtfsf.encode(&[0xff, 0])]);
    code.extend([Op::Ld.encode(&[3, at(pointer, CR)]), Op::Mtcrf.encode(&[0xff, 3])]);
    for &spr in sprs {
        code.extend([Op::Ld.encode(&[3, at(pointer, special(spr))]), Op::Mtspr.encode(&[spr, 3])]);
    }
    code.extend((0..32).flat_map(|index| vector(index, VR + 16 * index)));
    code.extend((0..32).map(|index| Op::Lfd.encode(&[index, at(pointer, FPR + 8 * index)])));
    let last_the_pointer = (0..32).filter(|&index| index != pointer).chain([pointer]);
    code.extend(last_the_pointer.map(|index| Op::Ld.encode(&[index, at(pointer, GPR + 8 * index)])));
    code
}
