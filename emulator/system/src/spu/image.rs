//! SPU images: programs on their way from an ELF to local store.

use cellrig_memory::PAGE_SIZE;
use cellrig_spu::{Image, ImageError, LOCAL_STORE_SIZE, Segment};
use std::{cell::Cell, rc::Rc};

use crate::{fs::GuestPath, prelude::*};

/// The kinds of descriptor.
const IN_GUEST_MEMORY: u32 = 0;
const IN_KERNEL: u32 = 1;
/// The ways to import: with a copy that the kernel keeps, or by pointing into the ELF.
const PROTECT: u32 = 0;
const DIRECT: u32 = 1;
/// The kinds of segment.
const COPY: u32 = 1;
const FILL: u32 = 2;
const INFO: u32 = 4;
const MOST_SEGMENTS: u32 = 64;
/// A file may have debugging information after its segments.
const LARGEST_FILE: u64 = 16 << 20;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Descriptor {
    kind: Be32,
    /// Or the id of the kernel's copy.
    entry: Be32,
    segments: Be32,
    count: Be32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct GuestSegment {
    kind: Be32,
    local: Be32,
    size: Be32,
    _before: Be32,
    /// The address to copy from, or the word to fill with.
    source: Be32,
    _after: Be32,
}

/// What a thread is loaded from whenever its group starts.
#[derive(Clone)]
pub enum Program {
    Kernel(Rc<Image>),
    Guest { entry: u32, segments: Vec<GuestSegment> },
}

/// The bytes that an image's segments hold. They may overlap, so this can be more than a local store.
fn stored_size(image: &Image) -> u64 {
    image.segments.iter().map(|segment| segment.bytes.len() as u64).sum()
}

/// The guest's form of an image's segments, if its file is at `base`.
fn guest_segments(image: &Image, base: u32) -> Vec<GuestSegment> {
    let segment = |kind, local, size, source| {
        let [kind, local, size, source, zero] = [kind, local, size, source, 0].map(Be32::new);
        GuestSegment { kind, local, size, _before: zero, source, _after: zero }
    };
    let parts = image.segments.iter().flat_map(|&Segment { address, offset, ref bytes, size }| {
        let stored = bytes.len() as u32;
        [segment(COPY, address, stored, base.wrapping_add(offset)), segment(FILL, address + stored, size - stored, 0)]
    });
    parts.filter(|part| part.size != 0).collect()
}

impl System {
    pub(super) fn program(&self, descriptor: Ptr<Descriptor>) -> CellResult<Program> {
        let Descriptor { kind, entry, segments, count } = self.memory.get(descriptor)?;
        if kind == IN_KERNEL {
            return Ok(Program::Kernel(self.objects.get::<Rc<Image>>(entry.get())?.clone()));
        }
        let fits = entry.get() < LOCAL_STORE_SIZE && (1..=MOST_SEGMENTS).contains(&count.get());
        ensure(kind == IN_GUEST_MEMORY && fits, EINVAL)?;
        let read = |index| {
            let segment: GuestSegment = self.memory.get(Ptr::new(segments.get()).at(index))?;
            let fits = segment.local.get().saturating_add(segment.size.get()) <= LOCAL_STORE_SIZE;
            ensure(segment.kind == INFO || matches!(segment.kind.get(), COPY | FILL) && fits, EINVAL).map(|()| segment)
        };
        Ok(Program::Guest { entry: entry.get(), segments: (0..count.get()).map(read).collect::<CellResult<_>>()? })
    }

    /// The program as guest memory has it now.
    pub(super) fn image_of(&mut self, program: &Program) -> CellResult<Rc<Image>> {
        self.count_bytes(LOCAL_STORE_SIZE.into());
        let (entry, segments) = match program {
            Program::Kernel(image) => return Ok(image.clone()),
            Program::Guest { entry, segments } => (*entry, segments),
        };
        let read = |segment: &GuestSegment| {
            let size = segment.size.get();
            let bytes = match segment.kind.get() {
                COPY => self.memory.read_vec(segment.source.get(), size as usize)?,
                _ => segment.source.to_bytes().into_iter().cycle().take(size as usize).collect(),
            };
            Ok(Segment { address: segment.local.get(), offset: 0, bytes, size })
        };
        let segments = segments.iter().filter(|segment| segment.kind != INFO).map(read).collect::<CellResult<_>>()?;
        let image = Image { entry, segments };
        self.count_bytes(stored_size(&image));
        Ok(Rc::new(image))
    }

    pub(super) fn image_in_file(&mut self, path: &GuestPath, offset: u64) -> CellResult<Image> {
        match Image::parse(&self.fs(|files| files.contents(path, offset, LARGEST_FILE))?) {
            Err(ImageError::Sealed) => Err(self.unsupported("loading an encrypted or compressed SPU SELF")),
            parsed => parsed.map_err(|_| ENOEXEC),
        }
    }

    /// The SPU programs that the loaded modules carry.
    pub fn spu_images(&self) -> Vec<Image> {
        let mut images = Vec::new();
        for segment in self.modules.all().flat_map(|module| &module.segments) {
            // Real programs lie side by side. Headers that all point at the same bytes soon use this up.
            let allowance = Cell::new(2 * segment.file_size as usize);
            let start = segment.address & !(PAGE_SIZE - 1);
            for page in (start..segment.address + segment.file_size).step_by(PAGE_SIZE as usize) {
                let Ok(words) = self.memory.get(Ptr::<[[u8; 4]; PAGE_SIZE as usize / 4]>::new(page)) else { continue };
                let headers = (page..).step_by(4).zip(words).filter(|(_, word)| word == b"\x7fELF");
                images.extend(headers.filter_map(|(address, _)| self.read_image(address, &allowance).ok()));
            }
        }
        images
    }

    fn image_at(&mut self, address: u32) -> CellResult<Image> {
        self.memory.check(address, 1, Access::Read)?;
        let allowance = Cell::new(usize::MAX);
        let image = self.read_image(address, &allowance);
        self.count_bytes((usize::MAX - allowance.get()) as u64);
        image
    }

    /// Takes the bytes that it reads from `allowance`, and fails when that runs out.
    fn read_image(&self, address: u32, allowance: &Cell<usize>) -> CellResult<Image> {
        let read = |offset, length| {
            allowance.set(allowance.get().checked_sub(length)?);
            self.memory.read_vec(address.checked_add(offset)?, length).ok()
        };
        Image::read(&read).map_err(|_| ENOEXEC)
    }

    fn keep_in_kernel(&mut self, out: Out<Descriptor>, image: Image) -> CellResult {
        ensure(stored_size(&image) <= LOCAL_STORE_SIZE.into(), ENOMEM)?;
        let id = self.objects.insert(Kind::SpuImage, Rc::new(image))?;
        self.describe_image(out, [IN_KERNEL, id, 0, 0])
    }

    fn describe_image(&self, out: Out<Descriptor>, fields: [u32; 4]) -> CellResult {
        let [kind, entry, segments, count] = fields.map(Be32::new);
        self.put(out, Descriptor { kind, entry, segments, count })
    }

    fn kernel_image(&self, descriptor: Ptr<Descriptor>) -> CellResult<u32> {
        let Descriptor { kind, entry, .. } = self.memory.get(descriptor)?;
        ensure(kind == IN_KERNEL, EINVAL).map(|()| entry.get())
    }

    fn put_information(&self, image: &Image, entry: Out<Be32>, count: Out<Be32>) -> CellResult {
        self.put(entry, image.entry).and(self.put(count, guest_segments(image, 0).len() as u32))
    }

    fn put_segments(&self, image: &Image, base: u32, to: u32, room: i32) -> CellResult {
        let segments = guest_segments(image, base);
        ensure(segments.len() as i32 <= room, ENOMEM)?;
        Ok(self.memory.write(to, segments.as_bytes())?)
    }
}

syscalls! {
    155 fn _sys_spu_image_get_information(
        system, image: Ptr<Descriptor>, entry: Out<Be32>, count: Out<Be32>,
    ) -> CellResult {
        system.put_information(system.objects.get::<Rc<Image>>(system.kernel_image(image)?)?, entry, count)
    }

    156 fn sys_spu_image_open(system, out: Out<Descriptor>, path: Ptr<CStr>) -> CellResult {
        let image = system.image_in_file(&system.path(path)?, 0)?;
        system.keep_in_kernel(out, image)
    }

    157 fn _sys_spu_image_import(system, out: Out<Descriptor>, elf: u32) -> CellResult {
        let image = system.image_at(elf)?;
        system.keep_in_kernel(out, image)
    }

    158 fn _sys_spu_image_close(system, image: Ptr<Descriptor>) -> CellResult {
        system.objects.remove::<Rc<Image>>(system.kernel_image(image)?).map(drop)
    }

    159 fn _sys_spu_image_get_segments(system, image: Ptr<Descriptor>, segments: u32, room: i32) -> CellResult {
        system.put_segments(system.objects.get::<Rc<Image>>(system.kernel_image(image)?)?, 0, segments, room)
    }

    260 fn sys_spu_image_open_by_fd(system, out: Out<Descriptor>, fd: u32, offset: u64) -> CellResult {
        let image = system.image_in_file(&system.files.path_of(fd)?, offset)?;
        system.keep_in_kernel(out, image)
    }
}

library! { "sysPrxForUser", bad_pointer = EFAULT;
    fn sys_spu_elf_get_information(system, elf: u32, entry: Out<Be32>, count: Out<Be32>) -> CellResult {
        let image = system.image_at(elf)?;
        system.put_information(&image, entry, count)
    }

    fn sys_spu_elf_get_segments(system, elf: u32, segments: u32, room: i32) -> CellResult {
        let image = system.image_at(elf)?;
        system.put_segments(&image, elf, segments, room)
    }

    fn sys_spu_image_import(system, out: Out<Descriptor>, elf: u32, way: u32) -> CellResult {
        if way == PROTECT {
            return _sys_spu_image_import(system, out, elf);
        }
        ensure(way == DIRECT, EINVAL)?;
        let image = system.image_at(elf)?;
        let segments = guest_segments(&image, elf);
        let table = system.allocate(segments.as_bytes().len() as u32, 16)?;
        system.spus.segment_tables.insert(table);
        system.memory.write(table, segments.as_bytes())?;
        system.describe_image(out, [IN_GUEST_MEMORY, image.entry, table, segments.len() as u32])
    }

    fn sys_spu_image_close(system, image: Ptr<Descriptor>) -> CellResult {
        let Descriptor { kind, segments, .. } = system.memory.get(image)?;
        if kind != IN_GUEST_MEMORY {
            return _sys_spu_image_close(system, image);
        }
        ensure(system.spus.segment_tables.remove(&segments.get()), EINVAL)?;
        system.free(segments.get())
    }
}
