//! An executable or module whose headers have been read and checked.

use object::{
    BigEndian,
    elf::{self, FileHeader64, ProgramHeader64, SectionHeader64, Sym64},
};
use std::{fs::File, ops::Range, path::Path};

use crate::{LoadError, Problem, container::Container, error::open_file};

/// The most guest memory that one image may take: three times what a console has.
pub const MAX_IMAGE_SIZE: u64 = 768 << 20;
/// Executables lie between the guard page and the RSX's registers.
const PROGRAM_SPACE: Range<u64> = 0x1_0000..0x4000_0000;
const MAX_PROGRAM_HEADERS: u64 = 256;
const MAX_TLS_SIZE: u64 = 16 << 20;
/// Symbols only speed up the search for functions, so a larger table is passed over.
const MAX_SYMBOLS: usize = 2 << 20;

const ET_PRX: u16 = 0xffa4;
pub(crate) const OS_ABI_LV2: u8 = 0x66;
const EM_SPU: u16 = 23;
const BE: BigEndian = BigEndian;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Executable,
    Prx,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Its place among the program headers.
    pub index: usize,
    pub address: u32,
    pub size: u32,
    pub file_size: u32,
    pub writable: bool,
    pub executable: bool,
}

/// The pattern from which each thread's local storage is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tls {
    pub address: u32,
    pub file_size: u32,
    pub size: u32,
}

/// A program header, in host byte order.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub index: usize,
    pub kind: u32,
    pub flags: u32,
    pub offset: u64,
    pub address: u64,
    pub physical: u64,
    pub file_size: u64,
    pub size: u64,
}

pub struct Image {
    pub kind: Kind,
    /// In address order. A PRX's addresses count from wherever it is loaded.
    pub segments: Vec<Segment>,
    pub tls: Tls,
    pub(crate) container: Container,
    pub(crate) headers: Vec<Header>,
    elf: FileHeader64<BigEndian>,
}

impl Segment {
    pub fn range(&self) -> Range<u32> {
        self.address..self.address + self.size
    }
}

impl Image {
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        open_file(path).and_then(Self::read).map_err(|problem| problem.in_file(path))
    }

    pub fn read(file: File) -> Result<Self, Problem> {
        let container = Container::open(file)?;
        identify(&container.table("the ELF header", 0, 20)?)?;
        let elf: FileHeader64<BigEndian> = container.table("the ELF header", 0, 1)?[0];
        let kind = match elf.e_type.get(BE) {
            elf::ET_EXEC => Kind::Executable,
            ET_PRX => Kind::Prx,
            elf::ET_REL => return Err(Problem::Foreign("an object file that has not been linked".into())),
            other => return Err(Problem::Foreign(format!("an ELF of type {other:#x}"))),
        };
        let headers = program_headers(&container, &elf)?;
        let segments = segments(&container, &headers, kind)?;
        let mut image = Self { kind, segments, tls: Tls::default(), container, headers, elf };
        if kind == Kind::Executable {
            image.tls = image.read_tls()?;
            if !image.holds(image.entry(), 8) {
                return Err(Problem::Malformed(format!("its entry, {:#x}, is outside its segments", image.entry())));
            }
        }
        Ok(image)
    }

    /// The bytes of address space from address 0 of a PRX to the end of its last segment.
    pub fn extent(&self) -> u32 {
        self.segments.last().map_or(0, |segment| segment.range().end)
    }

    /// The address of the first function's descriptor.
    pub(crate) fn entry(&self) -> u64 {
        self.elf.e_entry.get(BE)
    }

    pub(crate) fn header(&self, kind: u32) -> Option<&Header> {
        self.headers.iter().find(|header| header.kind == kind && header.size.max(header.file_size) > 0)
    }

    pub(crate) fn holds(&self, address: u64, size: u64) -> bool {
        self.segments
            .iter()
            .map(Segment::range)
            .any(|range| u64::from(range.start) <= address && address.saturating_add(size) <= u64::from(range.end))
    }

    /// The section headers. The console ignores them, so damaged ones count as none.
    pub(crate) fn sections(&self) -> Vec<SectionHeader64<BigEndian>> {
        let count = if self.container.is_whole() { self.elf.e_shnum.get(BE).into() } else { 0 };
        self.container.table("the section headers", self.elf.e_shoff.get(BE), count).unwrap_or_default()
    }

    /// The values of the function symbols: addresses of code or of descriptors.
    pub(crate) fn function_symbols(&self, sections: &[SectionHeader64<BigEndian>]) -> Vec<u32> {
        let Some(table) = sections.iter().find(|section| section.sh_type.get(BE) == elf::SHT_SYMTAB) else {
            return Vec::new();
        };
        let count = table.sh_size.get(BE) as usize / size_of::<Sym64<BigEndian>>();
        let count = if count <= MAX_SYMBOLS { count } else { 0 };
        let symbols = self.container.table::<Sym64<BigEndian>>("the symbols", table.sh_offset.get(BE), count);
        let functions = symbols.unwrap_or_default().into_iter().filter(|symbol| symbol.st_type() == elf::STT_FUNC);
        functions.filter_map(|symbol| symbol.st_value.get(BE).try_into().ok()).collect()
    }

    fn read_tls(&self) -> Result<Tls, Problem> {
        let Some(tls) = self.header(elf::PT_TLS) else { return Ok(Tls::default()) };
        Problem::limit("its thread-local storage in bytes", tls.size, MAX_TLS_SIZE)?;
        if tls.file_size > tls.size || (tls.file_size > 0 && !self.holds(tls.address, tls.file_size)) {
            return Err(Problem::Malformed("its thread-local storage is outside its segments".into()));
        }
        Ok(Tls { address: tls.address as u32, file_size: tls.file_size as u32, size: tls.size as u32 })
    }
}

/// Names what a foreign ELF is for, from the bytes that all kinds of ELF share.
fn identify(start: &[u8]) -> Result<(), Problem> {
    let big_endian = start[5] == elf::ELFDATA2MSB;
    let machine = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes }([start[18], start[19]]);
    let name = match machine {
        _ if &start[..4] != b"\x7fELF" => return Err(Problem::Malformed("the SELF holds no ELF".into())),
        elf::EM_PPC64 if !big_endian || start[4] != elf::ELFCLASS64 => "little-endian or 32-bit PowerPC".into(),
        elf::EM_PPC64 if start[7] == OS_ABI_LV2 => return Ok(()),
        elf::EM_PPC64 => format!("another PowerPC system (OS ABI {:#x}, where LV2's is 0x66)", start[7]),
        elf::EM_PPC => "32-bit PowerPC".into(),
        elf::EM_X86_64 => "x86-64".into(),
        elf::EM_AARCH64 => "AArch64".into(),
        elf::EM_MIPS => "MIPS (a PSP or PS2)".into(),
        EM_SPU => "an SPU, which only a PPU program can start".into(),
        other => format!("machine {other}"),
    };
    Err(Problem::Foreign(format!("an ELF for {name}")))
}

fn program_headers(container: &Container, elf: &FileHeader64<BigEndian>) -> Result<Vec<Header>, Problem> {
    let count = elf.e_phnum.get(BE);
    Problem::limit("its number of program headers", count.into(), MAX_PROGRAM_HEADERS)?;
    if usize::from(elf.e_phentsize.get(BE)) != size_of::<ProgramHeader64<BigEndian>>() {
        return Err(Problem::Malformed("its program headers are not 56 bytes each".into()));
    }
    let table: Vec<ProgramHeader64<BigEndian>> =
        container.table("the program header table", elf.e_phoff.get(BE), count.into())?;
    let header = |(index, raw): (usize, &ProgramHeader64<BigEndian>)| Header {
        index,
        kind: raw.p_type.get(BE),
        flags: raw.p_flags.get(BE),
        offset: raw.p_offset.get(BE),
        address: raw.p_vaddr.get(BE),
        physical: raw.p_paddr.get(BE),
        file_size: raw.p_filesz.get(BE),
        size: raw.p_memsz.get(BE),
    };
    Ok(table.iter().enumerate().map(header).collect())
}

fn segments(container: &Container, headers: &[Header], kind: Kind) -> Result<Vec<Segment>, Problem> {
    let loads = || headers.iter().filter(|header| header.kind == elf::PT_LOAD && header.size > 0);
    let total = loads().fold(0u64, |total, header| total.saturating_add(header.size));
    Problem::limit("the size of its segments in bytes", total, MAX_IMAGE_SIZE)?;
    let mut segments: Vec<Segment> = Vec::new();
    for &Header { index, flags, offset, address, file_size, size, .. } in loads() {
        let address = match (kind, segments.last()) {
            (Kind::Executable, _) => address,
            (Kind::Prx, last) => last.map_or(0, |last| last.range().end.next_multiple_of(crate::PAGE_SIZE)).into(),
        };
        let placed = PROGRAM_SPACE.contains(&address) && address + size <= PROGRAM_SPACE.end;
        if kind == Kind::Executable && !placed {
            let place = format!("segment {index}, at {address:#x}, is not within {PROGRAM_SPACE:#x?}");
            return Err(Problem::Malformed(place));
        }
        if file_size > size {
            return Err(Problem::Malformed(format!("segment {index} is larger in the file than in memory")));
        }
        if file_size > 0 {
            container.segment(index, offset, file_size)?;
        }
        let (writable, executable) = (flags & elf::PF_W != 0, flags & elf::PF_X != 0);
        let (address, size, file_size) = (address as u32, size as u32, file_size as u32);
        segments.push(Segment { index, address, size, file_size, writable, executable });
    }
    segments.sort_by_key(|segment| segment.address);
    if let Some([a, b]) = segments.array_windows().find(|[a, b]| a.range().end > b.address) {
        return Err(Problem::Malformed(format!("segments {} and {} overlap", a.index, b.index)));
    }
    if segments.is_empty() {
        return Err(Problem::Malformed("it has no segment to load".into()));
    }
    Ok(segments)
}
