//! Raw SPUs, which the title drives by itself through their local stores and registers.

use cellrig_spu::{Image, LOCAL_STORE_SIZE, LocalStore, Place, RAW_BASE, Spu, SpuId, WINDOW_SIZE};

use super::{MOST_RAW, Owner, image::Descriptor};
use crate::prelude::*;

/// The number of `sys_raw_spu_create`.
pub const CREATE: u16 = 160;

/// The causes of an interrupt of class 2.
const MAIL: u64 = 0x1;
pub const STOPPED: u64 = 0x2;
pub const HALTED: u64 = 0x4;
const PROXY_DONE: u64 = 0x8;

/// A load or store crosses the bus to reach a register.
const REGISTER_CYCLES: u64 = 256;

pub struct RawSpu {
    spu: SpuId,
    /// Class 0, whose causes are all faults here, and class 2.
    classes: [Class; 2],
}

#[derive(Default)]
struct Class {
    mask: u64,
    status: u64,
    tag: Option<u32>,
}

impl RawSpu {
    pub fn raise(&mut self, causes: u64) {
        self.classes[1].status |= causes;
    }
}

fn window(number: u32) -> u32 {
    RAW_BASE + number * WINDOW_SIZE
}

impl System {
    pub(super) fn raw(&mut self, number: u32) -> CellResult<&mut RawSpu> {
        self.spus.raw.get_mut(number as usize).and_then(Option::as_mut).ok_or(ESRCH)
    }

    /// Answers the PPU's load from a register, or its store of `written`.
    pub(crate) fn access_spu_register(&mut self, address: u32, written: Option<u32>) {
        self.clock.now += REGISTER_CYCLES;
        self.run_spus();
        let (number, offset) = ((address - RAW_BASE) / WINDOW_SIZE, address % WINDOW_SIZE);
        let read = self.raw(number).ok().filter(|_| written.is_none()).map(|raw| raw.spu);
        if let Some((_, fault)) = self.spus.stall.take_if(|(stalled, _)| read == Some(*stalled)) {
            self.fault(fault);
        }
        let answer = self.raw_spu(number).ok().and_then(|spu| match written {
            None => spu.read_register(offset),
            Some(value) => spu.write_register(offset, value).map(|()| value),
        });
        self.ppu.answer(answer);
        if written.is_some() {
            self.run_spus();
        }
    }

    /// Unread interrupt mail is a cause for as long as it stays unread.
    pub(super) fn raise_raw_interrupts(&mut self) {
        for index in 0..self.spus.raw.len() {
            let Some(raw) = &mut self.spus.raw[index] else { continue };
            let spu = &mut self.spus.cluster[raw.spu];
            raw.raise(if spu.has_interrupt_mail() { MAIL } else { 0 });
            raw.raise(if spu.take_proxy_completion() { PROXY_DONE } else { 0 });
            let Class { mask, status, tag } = raw.classes[1];
            if let Some(tag) = tag.filter(|_| status & mask != 0) {
                self.fire_interrupt(tag);
            }
        }
    }

    fn raw_spu(&mut self, number: u32) -> CellResult<&mut Spu> {
        let spu = self.raw(number)?.spu;
        Ok(&mut self.spus.cluster[spu])
    }

    fn class(&mut self, number: u32, class: u32) -> CellResult<&mut Class> {
        ensure(class == 0 || class == 2, EINVAL)?;
        self.scheduler.end_slice_by(0);
        Ok(&mut self.raw(number)?.classes[class as usize / 2])
    }

    fn load_raw(&mut self, number: u32, image: &Image) -> CellResult {
        self.raw_spu(number).map(|spu| spu.load(image))
    }
}

syscalls! {
    160 fn sys_raw_spu_create(system, id: Out<Be32>, _attributes: u32) -> CellResult {
        let number = (0..system.spus.set_aside.unwrap_or(MOST_RAW)).find(|&number| system.raw(number).is_err());
        let number = number.ok_or(EAGAIN)?;
        system.host(system.memory.map(window(number), LOCAL_STORE_SIZE, Access::ReadWrite))?;
        let store = LocalStore::in_guest_memory(&system.memory, window(number))?;
        let spu = system.spus.cluster.insert(Spu::new(store, Place { window: window(number), group: None }));
        system.spus.owners.insert(spu, Owner::Raw(number));
        system.spus.raw[number as usize] = Some(RawSpu { spu, classes: Default::default() });
        system.ppu.enable_devices();
        system.assign_spus()?;
        system.put(id, number)
    }

    161 fn sys_raw_spu_destroy(system, number: u32) -> CellResult {
        for tag in system.raw(number)?.classes.each_ref().map(|class| class.tag).into_iter().flatten() {
            system.abandon_tag(tag);
        }
        let raw = system.spus.raw[number as usize].take().ok_or(ESRCH)?;
        system.spus.remove(raw.spu);
        system.unmap_pages(window(number), LOCAL_STORE_SIZE)?;
        system.assign_spus()
    }

    150 fn sys_raw_spu_create_interrupt_tag(
        system, number: u32, class: u32, _hardware_thread: u32, out: Out<Be32>,
    ) -> CellResult {
        let old = system.class(number, class)?.tag;
        ensure(!old.is_some_and(|tag| system.has_tag(tag)), EAGAIN)?;
        let tag = system.create_tag()?;
        system.class(number, class)?.tag = Some(tag);
        system.put(out, tag)
    }

    151 fn sys_raw_spu_set_int_mask(system, number: u32, class: u32, mask: u64) -> CellResult {
        system.class(number, class).map(|class| class.mask = mask)
    }

    152 fn sys_raw_spu_get_int_mask(system, number: u32, class: u32, out: Out<Be64>) -> CellResult {
        let mask = system.class(number, class)?.mask;
        system.put(out, mask)
    }

    /// A set bit clears its cause.
    153 fn sys_raw_spu_set_int_stat(system, number: u32, class: u32, handled: u64) -> CellResult {
        system.class(number, class).map(|class| class.status &= !handled)
    }

    154 fn sys_raw_spu_get_int_stat(system, number: u32, class: u32, out: Out<Be64>) -> CellResult {
        system.run_spus();
        let status = system.class(number, class)?.status;
        system.put(out, status)
    }

    163 fn sys_raw_spu_read_puint_mb(system, number: u32, out: Out<Be32>) -> CellResult {
        let mail = system.raw_spu(number)?.take_interrupt_mail();
        system.scheduler.end_slice_by(0);
        system.put(out, mail.unwrap_or(0))
    }

    196 fn sys_raw_spu_set_spu_cfg(system, number: u32, modes: u32) -> CellResult {
        ensure(modes <= 3, EINVAL)?;
        system.raw_spu(number).map(|spu| spu.signal_modes = modes)
    }

    197 fn sys_raw_spu_get_spu_cfg(system, number: u32, out: Out<Be32>) -> CellResult {
        let modes = system.raw_spu(number)?.signal_modes;
        system.put(out, modes)
    }
}

library! { "sysPrxForUser", bad_pointer = EFAULT;
    fn sys_raw_spu_load(system, number: u32, path: Ptr<CStr>, entry: Out<Be32>) -> CellResult {
        let image = system.image_in_file(&system.path(path)?, 0)?;
        system.load_raw(number, &image)?;
        system.put(entry, image.entry)
    }

    fn sys_raw_spu_image_load(system, number: u32, image: Ptr<Descriptor>) -> CellResult {
        let program = system.program(image)?;
        let image = system.image_of(&program)?;
        system.load_raw(number, &image)
    }
}
