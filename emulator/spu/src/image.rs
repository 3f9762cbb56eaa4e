//! SPU programs, and the ELF files that hold them.

use object::{
    BigEndian, U16, U32, bytes_of,
    elf::{self, FileHeader32, ProgramHeader32},
    pod::from_bytes,
};

use crate::local_store::{ADDRESS_MASK, SIZE};

const HEADER_SIZE: usize = size_of::<FileHeader32<BigEndian>>();
const PROGRAM_HEADER_SIZE: usize = size_of::<ProgramHeader32<BigEndian>>();
const MAX_SEGMENTS: u16 = 32;
/// Where a SELF has the low word of the offset of its ELF.
const SELF_HEADER_LENGTH: usize = 0x14;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub entry: u32,
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub address: u32,
    /// Where `bytes` were in the file.
    pub offset: u32,
    pub bytes: Vec<u8>,
    /// Bytes of local store; zeros follow `bytes`.
    pub size: u32,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    #[error("the SPU image is cut short")]
    Truncated,
    #[error("this is not an SPU ELF file")]
    Foreign,
    #[error("the SPU image does not fit in local store")]
    TooLarge,
    #[error("the SPU image is a SELF that is encrypted or compressed")]
    Sealed,
}

impl Image {
    /// The entry as an address that an instruction can have.
    pub fn entry(&self) -> u32 {
        self.entry & ADDRESS_MASK
    }

    /// Parses an ELF or a fake SELF whose length need not be known: `read(offset, length)` gives its bytes.
    pub fn read(read: &dyn Fn(u32, usize) -> Option<Vec<u8>>) -> Result<Self, ImageError> {
        let start = match read(0, SELF_HEADER_LENGTH + 4).ok_or(ImageError::Truncated)?[..] {
            [b'S', b'C', b'E', 0, .., a, b, c, d] => Some(u32::from_be_bytes([a, b, c, d]))
                .filter(|&start| read(start, 4).is_some_and(|magic| magic == elf::ELFMAG))
                .ok_or(ImageError::Sealed)?,
            _ => 0,
        };
        let read = |offset, length| read(start.saturating_add(offset), length).ok_or(ImageError::Truncated);
        let header = read(0, HEADER_SIZE)?;
        let (header, _) = from_bytes::<FileHeader32<BigEndian>>(&header).map_err(|()| ImageError::Truncated)?;
        let count = header.e_phnum.get(BigEndian);
        let ours = header.e_ident.magic == elf::ELFMAG && header.e_machine.get(BigEndian) == elf::EM_SPU;
        if !ours || count > MAX_SEGMENTS {
            return Err(ImageError::Foreign);
        }
        let mut segments = Vec::new();
        let table = read(header.e_phoff.get(BigEndian), usize::from(count) * PROGRAM_HEADER_SIZE)?;
        for entry in table.chunks(PROGRAM_HEADER_SIZE) {
            let (entry, _) = from_bytes::<ProgramHeader32<BigEndian>>(entry).map_err(|()| ImageError::Truncated)?;
            let [kind, address, offset, stored, size] =
                [entry.p_type, entry.p_vaddr, entry.p_offset, entry.p_filesz, entry.p_memsz].map(|f| f.get(BigEndian));
            if kind == elf::PT_LOAD {
                if stored > size || address.saturating_add(size) > SIZE {
                    return Err(ImageError::TooLarge);
                }
                let bytes = read(offset, stored as usize)?;
                segments.push(Segment { address, offset: start.saturating_add(offset), bytes, size });
            }
        }
        Ok(Self { entry: header.e_entry.get(BigEndian), segments })
    }

    pub fn parse(file: &[u8]) -> Result<Self, ImageError> {
        Self::read(&|offset, length| Some(file.get(offset as usize..)?.get(..length)?.to_vec()))
    }

    pub fn to_elf(&self) -> Vec<u8> {
        let (half, word) = (|value: usize| U16::new(BigEndian, value as u16), |value| U32::new(BigEndian, value));
        let header = FileHeader32 {
            e_ident: elf::Ident {
                magic: elf::ELFMAG,
                class: elf::ELFCLASS32,
                data: elf::ELFDATA2MSB,
                version: elf::EV_CURRENT,
                os_abi: 0,
                abi_version: 0,
                padding: [0; 7],
            },
            e_type: half(elf::ET_EXEC.into()),
            e_machine: half(elf::EM_SPU.into()),
            e_version: word(elf::EV_CURRENT.into()),
            e_entry: word(self.entry),
            e_phoff: word(HEADER_SIZE as u32),
            e_shoff: word(0),
            e_flags: word(0),
            e_ehsize: half(HEADER_SIZE),
            e_phentsize: half(PROGRAM_HEADER_SIZE),
            e_phnum: half(self.segments.len()),
            e_shentsize: half(0),
            e_shnum: half(0),
            e_shstrndx: half(0),
        };
        let mut headers = bytes_of(&header).to_vec();
        let mut file = vec![0; HEADER_SIZE + self.segments.len() * PROGRAM_HEADER_SIZE];
        for segment in &self.segments {
            // Aligned as in local store, so that a program can fetch its own segments by DMA.
            file.resize(file.len().next_multiple_of(128) + segment.address as usize % 128, 0);
            headers.extend(bytes_of(&ProgramHeader32 {
                p_type: word(elf::PT_LOAD),
                p_offset: word(file.len() as u32),
                p_vaddr: word(segment.address),
                p_paddr: word(segment.address),
                p_filesz: word(segment.bytes.len() as u32),
                p_memsz: word(segment.size),
                p_flags: word(elf::PF_R | elf::PF_W | elf::PF_X),
                p_align: word(128),
            }));
            file.extend(&segment.bytes);
        }
        file[..headers.len()].copy_from_slice(&headers);
        file
    }
}
