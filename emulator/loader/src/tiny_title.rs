//! The smallest executables that the emulator takes, made without a compiler: for `doctor`, tests and benchmarks.

const BASE: u32 = 0x10000;
/// The ELF header and one program header come first, then the entry's descriptor.
const DESCRIPTOR: u32 = BASE + header_size(1);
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
    let size = text_address - BASE + (text.len() as u32).next_multiple_of(4);
    // One segment, which is the whole file.
    let mut elf = headers(LV2, DESCRIPTOR, &[Load { offset: 0, address: BASE, size, writable: false }]);
    elf.extend([CODE, 0].iter().chain(&print).chain(rest).flat_map(|word| word.to_be_bytes()));
    elf.extend(text);
    elf.resize(size as usize, 0);
    elf
}

/// The OS ABI of the console.
pub const LV2: u8 = crate::image::OS_ABI_LV2;

/// A readable and executable segment, and where its bytes lie in the file.
pub struct Load {
    pub offset: u32,
    pub address: u32,
    pub size: u32,
    pub writable: bool,
}

pub const fn header_size(segments: usize) -> u32 {
    64 + 56 * segments as u32
}

/// The start of an executable for 64-bit PowerPC that has these segments and no sections.
pub fn headers(os_abi: u8, descriptor: u32, segments: &[Load]) -> Vec<u8> {
    let mut elf = [b"\x7fELF\x02\x02\x01".as_slice(), &[os_abi], &[0; 8]].concat();
    let mut put = |fields: &[(u32, usize)]| {
        fields.iter().for_each(|&(value, width)| elf.extend(&u64::from(value).to_be_bytes()[8 - width..]));
    };
    put(&[(2, 2), (21, 2), (1, 4), (descriptor, 8), (64, 8), (0, 8), (0, 4)]);
    put(&[(64, 2), (56, 2), (segments.len() as u32, 2), (64, 2), (0, 2), (0, 2)]);
    for &Load { offset, address, size, writable } in segments {
        let flags = if writable { 7 } else { 5 };
        put(&[(1, 4), (flags, 4), (offset, 8), (address, 8), (address, 8), (size, 8), (size, 8), (0x1000, 8)]);
    }
    elf
}
