//! SPU threads, and the PPU's ways into one: local store, signals and the mailbox.

use cellrig_spu::{LOCAL_STORE_SIZE, LocalStore, Place, Spu, SpuId, THREAD_BASE, WINDOW_SIZE};

use super::{
    Owner,
    group::NUMBERS,
    image::{Descriptor, Program},
    mail::Connections,
};
use crate::{Error, prelude::*};

const INTERRUPTS_ENABLED: u32 = 1;
const DECREMENTER_FOLLOWS_TIME_BASE: u32 = 2;
const LONGEST_NAME: u32 = 0x80;

pub struct SpuThread {
    pub name: Vec<u8>,
    pub group: u32,
    pub spu: SpuId,
    /// What it exited with since its group last started.
    pub status: Option<u32>,
    pub connections: Connections,
    program: Program,
    arguments: [Be64; 4],
    options: u32,
}

impl System {
    pub(super) fn spu_thread(&mut self, id: u32) -> CellResult<&mut SpuThread> {
        self.objects.get_mut(id)
    }

    pub(super) fn spu_of(&mut self, thread: u32) -> CellResult<&mut Spu> {
        Ok(&mut self.spus.cluster[self.objects.get::<SpuThread>(thread)?.spu])
    }

    /// Makes a thread ready for its first instruction.
    pub(super) fn load_thread(&mut self, id: u32) -> CellResult {
        let program = self.spu_thread(id)?.program.clone();
        let image = self.image_of(&program)?;
        let (thread, now) = (self.objects.get_mut::<SpuThread>(id)?, self.clock.now);
        let spu = &mut self.spus.cluster[thread.spu];
        thread.status = None;
        spu.load(&image);
        spu.context.registers[3..7].copy_from_slice(&thread.arguments.map(|argument| u128::from(argument.get()) << 64));
        if thread.options & INTERRUPTS_ENABLED != 0 {
            spu.enable_interrupts();
        }
        if thread.options & DECREMENTER_FOLLOWS_TIME_BASE != 0 {
            spu.set_decrementer(!((now / (clock::CLOCK_HZ / clock::TIMEBASE_HZ)) as u32), now);
        }
        Ok(())
    }

    /// The SPU of a thread that the caller is about to disturb. It gets a turn as soon as the call returns.
    fn disturb(&mut self, thread: u32) -> CellResult<&mut Spu> {
        self.scheduler.end_slice_by(0);
        self.spu_of(thread)
    }

    /// Checks an access to local store, and returns where its bytes are in a doubleword.
    fn check_access(&mut self, thread: u32, address: u32, size: u32) -> CellResult<std::ops::RangeFrom<usize>> {
        let group = self.spu_thread(thread)?.group;
        ensure(matches!(size, 1 | 2 | 4 | 8) && address < LOCAL_STORE_SIZE && address.is_multiple_of(size), EINVAL)?;
        self.started_group(group).map(|_| 8 - size as usize..)
    }
}

syscalls! {
    172 fn sys_spu_thread_initialize(
        system, id: Out<Be32>, group: u32, number: u32, image: Ptr<Descriptor>, attributes: Ptr<[Be32; 3]>,
        arguments: Ptr<[Be64; 4]>,
    ) -> CellResult {
        let [name, name_size, options] = system.memory.get(attributes)?.map(Be32::get);
        let known = options & !(INTERRUPTS_ENABLED | DECREMENTER_FOLLOWS_TIME_BASE) == 0;
        ensure((number as usize) < NUMBERS && name_size <= LONGEST_NAME && known, EINVAL)?;
        let name = if name == 0 { Vec::new() } else { system.text(Ptr::new(name), name_size)? };
        let (program, arguments) = (system.program(image)?, system.memory.get(arguments)?);
        let members = system.group(group)?;
        ensure(!members.is_complete() && members.threads[number as usize].is_none(), EBUSY)?;
        system.objects.ensure_room(Kind::SpuThread)?;

        let store = system.host(LocalStore::private().map_err(|error| Error::Device(error.into())))?;
        let place = Place { window: THREAD_BASE + number * WINDOW_SIZE, group: Some(group) };
        let (spu, connections) = (system.spus.cluster.insert(Spu::new(store, place)), Connections::default());
        let thread = SpuThread { name, group, spu, status: None, connections, program, arguments, options };
        let created = system.objects.insert(Kind::SpuThread, thread)?;
        system.spus.owners.insert(spu, Owner::Thread(created));
        system.group(group)?.threads[number as usize] = Some(created);
        system.put(id, created)
    }

    165 fn sys_spu_thread_get_exit_status(system, id: u32, out: Out<Be32>) -> CellResult {
        let status = system.spu_thread(id)?.status.ok_or(ESTAT)?;
        system.put(out, status)
    }

    166 fn sys_spu_thread_set_argument(system, id: u32, arguments: Ptr<[Be64; 4]>) -> CellResult {
        system.spu_thread(id)?.arguments = system.memory.get(arguments)?;
        Ok(())
    }

    181 fn sys_spu_thread_write_ls(system, id: u32, address: u32, value: u64, size: u32) -> CellResult {
        let part = system.check_access(id, address, size)?;
        system.disturb(id).map(|spu| spu.store.write(address, &value.to_be_bytes()[part]))
    }

    182 fn sys_spu_thread_read_ls(system, id: u32, address: u32, out: Out<[u8; 8]>, size: u32) -> CellResult {
        let (part, mut value) = (system.check_access(id, address, size)?, [0; 8]);
        system.spu_of(id)?.store.read(address, &mut value[part]);
        system.put(out, value)
    }

    184 fn sys_spu_thread_write_snr(system, id: u32, register: u32, value: u32) -> CellResult {
        ensure(register <= 1, EINVAL)?;
        system.disturb(id).map(|spu| spu.signal(register == 1, value))
    }

    187 fn sys_spu_thread_set_spu_cfg(system, id: u32, modes: u64) -> CellResult {
        ensure(modes <= 3, EINVAL)?;
        system.spu_of(id).map(|spu| spu.signal_modes = modes as u32)
    }

    188 fn sys_spu_thread_get_spu_cfg(system, id: u32, out: Out<Be64>) -> CellResult {
        let modes = system.spu_of(id)?.signal_modes;
        system.put(out, u64::from(modes))
    }

    190 fn sys_spu_thread_write_spu_mb(system, id: u32, value: u32) -> CellResult {
        system.disturb(id).map(|spu| spu.send_mail(value))
    }
}
