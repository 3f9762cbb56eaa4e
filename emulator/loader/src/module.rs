//! Puts an image into guest memory.

use cellrig_memory::{Access, Be16, Be32, CHUNK, Memory, Ptr};
use object::{BigEndian as BE, elf};
use std::{io::Read, ops::Range};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{Export, Image, Import, Kind, Problem, Segment, Tls, links, relocation};

/// The console maps programs in pages of this size.
pub const PAGE_SIZE: u32 = 0x1_0000;

const PT_PROCESS_PARAMETERS: u32 = 0x6000_0001;
const PT_LINK_TABLES: u32 = 0x6000_0002;
const PARAMETERS_MAGIC: u32 = 0x13bc_c5f6;
const LINK_TABLES_MAGIC: u32 = 0x1b43_4cec;

/// What an executable asks of its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameters {
    pub sdk_version: u32,
    pub priority: i32,
    pub stack_size: u32,
    pub malloc_page_size: u32,
}

/// An image in guest memory, relocated but not linked.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// A PRX's own name for itself.
    pub name: String,
    pub version: [u8; 2],
    pub attributes: u16,
    pub segments: Vec<Segment>,
    /// The descriptor of an executable's first function.
    pub entry: u32,
    pub tls: Tls,
    pub parameters: Parameters,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
}

/// What the file says about where its code is.
#[derive(Clone, Debug, Default)]
pub struct CodeMap {
    pub ranges: Vec<Range<u32>>,
    pub functions: Vec<u32>,
    pub data: Vec<Range<u32>>,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct PrxInfo {
    attributes: Be16,
    version: [u8; 2],
    name: [u8; 28],
    _toc: Be32,
    tables: [Be32; 4],
}

impl Default for Parameters {
    fn default() -> Self {
        Self { sdk_version: u32::MAX, priority: 1001, stack_size: 1 << 20, malloc_page_size: 1 << 20 }
    }
}

impl Image {
    /// The runs of whole pages that the image takes when it is loaded at `base`.
    pub fn pages(&self, base: u32) -> Vec<Range<u32>> {
        let mut runs: Vec<Range<u32>> = Vec::new();
        for pages in self.segments.iter().map(|segment| whole_pages(base + segment.address, segment.size)) {
            match runs.last_mut() {
                Some(last) if last.end >= pages.start => last.end = pages.end,
                _ => runs.push(pages),
            }
        }
        runs
    }

    /// Maps the image, writable until [`Module::protect`]. `base` is 0 for an executable. After a failure
    /// some of its [`pages`](Self::pages) may stay mapped.
    pub fn load(&self, memory: &Memory, base: u32) -> Result<Module, Problem> {
        for run in self.pages(base) {
            memory.map(run.start, run.end - run.start, Access::ReadWrite)?;
        }
        let place = |segment: &Segment| Segment { address: base + segment.address, ..*segment };
        let mut module = Module { segments: self.segments.iter().map(place).collect(), ..Module::default() };
        for segment in &module.segments {
            let mut at = segment.address;
            memory.populate(at, segment.file_size);
            self.stream(segment.index, |bytes| {
                memory.write(at, bytes)?;
                at += bytes.len() as u32;
                Ok(())
            })?;
        }
        let [exports, exports_end, imports, imports_end] = match self.kind {
            Kind::Executable => self.describe_executable(memory, &mut module)?,
            Kind::Prx => self.describe_prx(memory, &mut module)?,
        }
        .map(Be32::get);
        module.exports = links::exports(memory, exports..exports_end)?;
        module.imports = links::imports(memory, imports..imports_end)?;
        Ok(module)
    }

    /// The name under which RPCS3's `patch.yml` knows an executable.
    pub fn patch_key(&self) -> Result<String, Problem> {
        let mut hash = sha1_smol::Sha1::new();
        for header in &self.headers {
            hash.update([header.kind, header.flags].map(Be32::new).as_bytes());
            if header.kind == elf::PT_LOAD && header.size > 0 {
                hash.update(&[header.address.to_be_bytes(), header.size.to_be_bytes()].concat());
                self.stream(header.index, |bytes| {
                    hash.update(bytes);
                    Ok(())
                })?;
            }
        }
        Ok(format!("PPU-{}", hash.digest()))
    }

    pub fn code_map(&self, memory: &Memory, module: &Module) -> CodeMap {
        // A PRX's sections and symbols count from addresses that its segments no longer have.
        let sections = if self.kind == Kind::Executable { self.sections() } else { Vec::new() };
        let mut ranges: Vec<_> = sections
            .iter()
            .filter(|section| section.sh_flags.get(BE) & u64::from(elf::SHF_EXECINSTR) != 0)
            .map(|section| (section.sh_addr.get(BE), section.sh_size.get(BE)))
            .filter(|&(address, size)| size > 0 && self.holds(address, size))
            .map(|(address, size)| address as u32..(address + size) as u32)
            .filter(|range| module.segments.iter().any(|it| it.executable && it.range().contains(&range.start)))
            .collect();
        let stored = |segment: &Segment| segment.address..segment.address + segment.file_size;
        if ranges.is_empty() {
            ranges = module.segments.iter().filter(|segment| segment.executable).map(stored).collect();
        }
        let ranges = whole_words(ranges);
        let data = module.segments.iter().flat_map(|segment| without(stored(segment), &ranges)).collect();

        let is_code = |address: &u32| {
            let range = ranges.get(ranges.partition_point(|range| range.end <= *address));
            address.is_multiple_of(4) && range.is_some_and(|range| range.contains(address))
        };
        // A descriptor starts with a 32-bit address, or with a 64-bit one in GCC's 24-byte form.
        let behind = |descriptor: u32| {
            let words = memory.get(Ptr::<[Be32; 2]>::new(descriptor)).ok()?.map(Be32::get);
            Some(if words[0] == 0 { words[1] } else { words[0] }).filter(is_code)
        };
        let exported = module.exports.iter().filter(|export| export.is_function).map(|export| export.address);
        let named = self
            .function_symbols(&sections)
            .into_iter()
            .filter_map(|value| Some(value).filter(is_code).or_else(|| behind(value)));
        let mut functions: Vec<_> = exported.chain([module.entry]).filter_map(behind).chain(named).collect();
        functions.sort_unstable();
        functions.dedup();
        CodeMap { ranges, functions, data }
    }

    /// Hands a segment's stored bytes to `sink`, a chunk at a time.
    pub(crate) fn stream(
        &self,
        index: usize,
        mut sink: impl FnMut(&[u8]) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let header = &self.headers[index];
        let mut left = header.file_size as usize;
        if left == 0 {
            return Ok(());
        }
        let mut reader = self.container.segment(index, header.offset, header.file_size)?;
        let mut buffer = vec![0; left.min(CHUNK)];
        while left > 0 {
            let chunk = &mut buffer[..left.min(CHUNK)];
            let unreadable = |error| Problem::Malformed(format!("segment {index} cannot be read ({error})"));
            reader.read_exact(chunk).map_err(unreadable)?;
            sink(chunk)?;
            left -= chunk.len();
        }
        Ok(())
    }

    fn describe_executable(&self, memory: &Memory, module: &mut Module) -> Result<[Be32; 4], Problem> {
        (module.entry, module.tls) = (self.entry() as u32, self.tls);
        let words = |kind| self.header(kind).map(|header| memory.get(Ptr::<[Be32; 8]>::new(header.address as u32)));
        if let Some(words) = words(PT_PROCESS_PARAMETERS).transpose()?.filter(|words| words[1] == PARAMETERS_MAGIC) {
            let [_, _, _, sdk_version, priority, stack_size, malloc_page_size, _] = words.map(Be32::get);
            module.parameters = Parameters { sdk_version, priority: priority as i32, stack_size, malloc_page_size };
        }
        match words(PT_LINK_TABLES).transpose()? {
            Some([_, magic, _, _, tables @ ..]) if magic == LINK_TABLES_MAGIC => Ok(tables),
            Some(_) => Err(Problem::Malformed("its import table has the wrong magic number".into())),
            None => Ok([Be32::ZERO; 4]),
        }
    }

    fn describe_prx(&self, memory: &Memory, module: &mut Module) -> Result<[Be32; 4], Problem> {
        relocation::apply_all(self, memory, &module.segments)?;
        // The first segment's physical address is the file offset of the module's description.
        let (segment, header) = (module.segments[0], self.headers[module.segments[0].index]);
        let offset = header.physical.checked_sub(header.offset).filter(|&offset| offset < header.size);
        let offset = offset.ok_or_else(|| Problem::Malformed("it has no module description".into()))?;
        let info = memory.get(Ptr::<PrxInfo>::new(segment.address + offset as u32))?;
        module.name = links::printable(&info.name);
        (module.version, module.attributes) = (info.version, info.attributes.get());
        Ok(info.tables)
    }
}

impl Module {
    /// Makes read-only every page that no writable segment touches.
    pub fn protect(&self, memory: &Memory) -> Result<(), Problem> {
        for (writable, access) in [(false, Access::Read), (true, Access::ReadWrite)] {
            for segment in self.segments.iter().filter(|segment| segment.writable == writable) {
                let pages = whole_pages(segment.address, segment.size);
                memory.protect(pages.start, pages.end - pages.start, access)?;
            }
        }
        Ok(())
    }

    pub fn contains(&self, address: u32) -> bool {
        self.segments.iter().any(|segment| segment.range().contains(&address))
    }
}

fn whole_pages(address: u32, size: u32) -> Range<u32> {
    address & !(PAGE_SIZE - 1)..(address + size).next_multiple_of(PAGE_SIZE)
}

/// Sorts ranges, trims them to whole words and joins those that touch.
fn whole_words(mut ranges: Vec<Range<u32>>) -> Vec<Range<u32>> {
    ranges.iter_mut().for_each(|range| *range = range.start.next_multiple_of(4)..range.end & !3);
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    ranges
}

/// The parts of `whole` that the sorted `holes` leave.
fn without(whole: Range<u32>, holes: &[Range<u32>]) -> impl Iterator<Item = Range<u32>> {
    let starts = [whole.start].into_iter().chain(holes.iter().map(|hole| hole.end));
    let ends = holes.iter().map(|hole| hole.start).chain([whole.end]);
    starts.zip(ends).map(move |(start, end)| start.max(whole.start)..end.min(whole.end)).filter(|part| !part.is_empty())
}
