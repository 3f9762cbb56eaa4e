//! Finds the ELF in a file, which is the ELF itself or a fake SELF, and reads it piece by piece. A
//! title is never held whole in host memory.

use cellrig_memory::{Be16, Be32, Be64};
use flate2::read::ZlibDecoder;
use object::pod::{self, Pod};
use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
};
use zerocopy::{FromBytes, IntoBytes};

use crate::Problem;

/// The key revision of a SELF that is signed and encrypted with nothing.
const FAKE_KEY: u16 = 0x8000;
/// The category of a signed file that holds an executable.
const EXECUTABLE: u16 = 1;
const COMPRESSED: u32 = 2;

#[derive(FromBytes, IntoBytes)]
#[repr(C)]
struct SelfHeader {
    _magic_and_version: [u8; 8],
    key_revision: Be16,
    category: Be16,
    _metadata: Be32,
    header_length: Be64,
    _lengths_and_identity: [Be64; 3],
    elf_header: Be64,
    _program_and_section_headers: [Be64; 2],
    extents: Be64,
}

/// Where a SELF keeps one segment.
#[derive(FromBytes, IntoBytes)]
#[repr(C)]
struct Extent {
    offset: Be64,
    size: Be64,
    compression: Be32,
    _rest: [Be32; 3],
}

pub(crate) struct Container {
    file: File,
    length: u64,
    /// Where the ELF starts in the file.
    elf: u64,
    /// Where a SELF lists its segments.
    extents: Option<u64>,
}

impl Container {
    pub fn open(file: File) -> Result<Self, Problem> {
        let mut container = Self { length: file.metadata()?.len(), file, elf: 0, extents: None };
        if container.length == 0 {
            return Err(Problem::Foreign("an empty file".into()));
        }
        match &container.record::<[u8; 4]>("its magic number", 0)? {
            b"\x7fELF" => {}
            b"\x7fPKG" => return Err(Problem::Package),
            b"SCE\0" => container.unwrap_self()?,
            b"\0PSF" => return Err(Problem::Foreign("a PARAM.SFO".into())),
            [a, b, c, d] => {
                return Err(Problem::Foreign(format!("a file that starts with {a:02x} {b:02x} {c:02x} {d:02x}")));
            }
        }
        Ok(container)
    }

    fn unwrap_self(&mut self) -> Result<(), Problem> {
        let header: SelfHeader = self.record("the SELF header", 0)?;
        if header.category != EXECUTABLE {
            return Err(Problem::Foreign("a signed system file".into()));
        }
        // Some tools decrypt a SELF in place and leave its key revision alone, so the contents decide.
        let magic = self.record::<[u8; 4]>("the ELF inside the SELF", header.header_length.get());
        if header.key_revision & FAKE_KEY == 0 && !matches!(magic, Ok([0x7f, b'E', b'L', b'F'])) {
            return Err(Problem::Encrypted);
        }
        self.extents = Some(header.extents.get());
        self.elf = match &magic? {
            b"\x7fELF" => header.header_length.get(),
            // With compressed segments there is no whole ELF, only copies of its headers.
            _ => header.elf_header.get(),
        };
        Ok(())
    }

    /// Whether the ELF's section headers and symbols are where it says.
    pub fn is_whole(&self) -> bool {
        self.extents.is_none_or(|extents| extents < self.elf)
    }

    /// `count` ELF structures at an offset in the ELF.
    pub fn table<T: Pod>(&self, what: &str, offset: u64, count: usize) -> Result<Vec<T>, Problem> {
        let (offset, size) = (self.elf.saturating_add(offset), count.saturating_mul(size_of::<T>()));
        self.check(what, offset, size as u64)?;
        let mut words = vec![0u64; size.div_ceil(8)];
        let bytes = &mut words.as_mut_bytes()[..size];
        self.file.read_exact_at(bytes, offset)?;
        Ok(pod::slice_from_all_bytes(bytes).expect("the buffer is aligned and a whole number of entries").to_vec())
    }

    /// The contents of program header `index`, which the ELF places at `offset`.
    pub fn segment(&self, index: usize, offset: u64, size: u64) -> Result<Box<dyn Read + '_>, Problem> {
        let what = format!("segment {index}");
        let (offset, size, compressed) = match self.extents.filter(|_| !self.is_whole()) {
            Some(extents) => {
                let at = extents.saturating_add((index * size_of::<Extent>()) as u64);
                let extent: Extent = self.record("the SELF's segment table", at)?;
                (extent.offset.get(), extent.size.get(), extent.compression == COMPRESSED)
            }
            None => (self.elf.saturating_add(offset), size, false),
        };
        self.check(&what, offset, size)?;
        (&self.file).seek(SeekFrom::Start(offset))?;
        let stored = (&self.file).take(size);
        Ok(if compressed { Box::new(ZlibDecoder::new(stored)) } else { Box::new(stored) })
    }

    fn record<T: FromBytes + IntoBytes>(&self, what: &str, offset: u64) -> Result<T, Problem> {
        let mut value = T::new_zeroed();
        self.check(what, offset, size_of::<T>() as u64)?;
        self.file.read_exact_at(value.as_mut_bytes(), offset)?;
        Ok(value)
    }

    fn check(&self, what: &str, offset: u64, size: u64) -> Result<(), Problem> {
        match offset.saturating_add(size) {
            end if end > self.length => Err(Problem::Truncated { what: what.into(), end, length: self.length }),
            _ => Ok(()),
        }
    }
}
