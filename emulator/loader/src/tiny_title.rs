//! The smallest executables that the emulator takes, made without a compiler: for `doctor`, tests and benchmarks.

const BASE: u32 = 0x10000;
/// The ELF header and one program header come first, then the entry's descriptor.
const DESCRIPTOR: u32 = BASE + 64 + 56;
const CODE: u32 = DESCRIPTOR + 8;
const SYSTEM_CALL: u32 = 0x4400_0002;
const PROCESS_EXIT: u16 = 3;
const TTY_WRITE: u16 = 403;

/// `li register, value`
fn load(register: u32, value: u16) -> u32 {
    0x3800_0000 | register << 21 | u32::from(value)
}

/// A title that prints `text`, of less than 32 KiB, and exits with status 0.
pub fn printing(text: &str) -> Vec<u8> {
    printing_then(text.as_bytes(), &exit(0))
}

/// Code that exits with `status`.
pub fn exit(status: u16) -> [u32; 3] {
    [load(3, status), load(11, PROCESS_EXIT), SYSTEM_CALL]
}

/// A title that prints `text` and then runs `rest`.
pub fn printing_then(text: &[u8], rest: &[u32]) -> Vec<u8> {
    let text_address = CODE + 4 * (7 + rest.len() as u32);
    let print: [u32; 7] = [
        load(3, 0),
        0x3c80_0000 | text_address >> 16,    // lis r4
        0x6084_0000 | text_address & 0xffff, // ori r4, r4
        load(5, text.len() as u16),
        0x38c1_fff0, // addi r6, r1, -16
        load(11, TTY_WRITE),
        SYSTEM_CALL,
    ];
    let size = u64::from(text_address - BASE) + (text.len() as u64).next_multiple_of(4);
    let mut elf = b"\x7fELF\x02\x02\x01\x66\0\0\0\0\0\0\0\0".to_vec();
    let mut put = |fields: &[(u64, usize)]| {
        fields.iter().for_each(|&(value, width)| elf.extend(&value.to_be_bytes()[8 - width..]));
    };
    // An executable for 64-bit PowerPC, with one program header and no sections.
    put(&[(2, 2), (21, 2), (1, 4), (DESCRIPTOR.into(), 8), (64, 8), (0, 8), (0, 4)]);
    put(&[(64, 2), (56, 2), (1, 2), (64, 2), (0, 2), (0, 2)]);
    // One readable and executable segment, which is the whole file.
    put(&[(1, 4), (5, 4), (0, 8), (BASE.into(), 8), (BASE.into(), 8), (size, 8), (size, 8), (0x10000, 8)]);
    put(&[(CODE.into(), 4), (0, 4)]);
    print.iter().chain(rest).for_each(|&word| put(&[(word.into(), 4)]));
    elf.extend(text);
    elf.resize(size as usize, 0);
    elf
}
