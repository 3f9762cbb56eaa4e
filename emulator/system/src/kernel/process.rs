//! The process: how it starts and ends, what it can learn of itself, and its terminal.

use std::os::unix::ffi::OsStrExt;

use super::thread::check_priority;
use crate::{
    Error, Outcome,
    address_space::STACKS,
    prelude::*,
    scheduler::{Join, NewThread},
};

/// The ids that a console gives the first title after it is switched on, and that title's parent.
pub const PROCESS_ID: u32 = 0x0100_0500;
const PARENT_ID: u32 = 0x0100_0300;

const FILE_OBJECTS: u8 = 0x73;
/// Tracing buffers and overlays, which a guest may count but cannot make here.
const ABSENT_OBJECTS: [u8; 2] = [0x21, 0x24];
const COUNTABLE_OBJECTS: [Kind; 15] = {
    use Kind::*;
    [
        SharedMemory,
        InterruptTag,
        InterruptHandler,
        EventPort,
        Timer,
        SpuImage,
        Prx,
        Mutex,
        Cond,
        RwLock, //
        EventQueue,
        LwMutex,
        Semaphore,
        LwCond,
        EventFlag,
    ]
};
/// For an executable that asks for a priority that no thread can have.
const USUAL_PRIORITY: i32 = 1001;
const MAX_ARGUMENT_BYTES: usize = 64 << 10;
const TTY_CHANNELS: u32 = 16;

/// The main thread's stack size, which the process parameters give in bytes or as a code.
fn stack_size(parameter: u32) -> u32 {
    const CODES: [u32; 7] = [32, 64, 96, 128, 256, 512, 1024];
    let coded = CODES.get((parameter / 0x10).wrapping_sub(1) as usize).filter(|_| parameter.is_multiple_of(0x10));
    coded.map_or(parameter.clamp(64 << 10, 1 << 20), |kibibytes| kibibytes << 10)
}

impl System {
    /// Puts `argv` in guest memory, and returns its address and `argc`.
    fn place_arguments(&mut self) -> CellResult<(Ptr<Be64>, u32)> {
        let name = self.title.executable.file_name().unwrap_or_default().as_bytes();
        let mut arguments = vec![self.files.tree.home_path(name)];
        arguments.extend(self.options.arguments.iter().map(|argument| argument.clone().into_bytes()));
        // Pointers are 64 bits here. Start-up code reads a little past the null that ends each list.
        let (count, table_size) = (arguments.len(), (arguments.len() + 4) * 8);
        let size = table_size + arguments.iter().map(|argument| argument.len() + 1).sum::<usize>();
        if size > MAX_ARGUMENT_BYTES {
            return Err(self.abort(Error::Usage(format!("the arguments take over {MAX_ARGUMENT_BYTES} bytes"))));
        }
        let table = Ptr::<Be64>::new(self.allocate(size as u32, 16)?);
        let mut text = table.address() + table_size as u32;
        for (index, argument) in (0..).zip(&arguments) {
            self.memory.put(table.at(index), Be64::new(text.into()))?;
            self.memory.write(text, argument)?;
            text += argument.len() as u32 + 1;
        }
        Ok((table, count as u32))
    }

    pub(crate) fn start_process(&mut self) -> CellResult {
        let (table, count) = self.place_arguments()?;
        let module = self.modules.executable();
        let (entry, tls, parameters) = (module.entry, module.tls, module.parameters);
        let priority = check_priority(parameters.priority).map_or(USUAL_PRIORITY, |()| parameters.priority);
        let stack_size = stack_size(parameters.stack_size);
        let main = NewThread { name: "main".into(), priority, stack_size, join: Join::Detached, is_service: false };
        self.spawn(main, move |system| {
            let (environment, thread) = (table.at(count + 1).address(), system.current_thread());
            let (table, page_size) = (table.address(), parameters.malloc_page_size);
            let values = [count, table, environment, 0, thread, tls.address, tls.file_size, tls.size, entry, page_size];
            let set_arguments = |registers: &mut cellrig_ppu::Registers| {
                registers.gpr[3..=12].copy_from_slice(&values.map(u64::from));
            };
            let status = system.call_guest_with(Function::new(entry), set_arguments)?;
            sys_process_exit(system, status as i32).map(|()| 0)
        })?;
        Ok(())
    }

    fn object_count(&self, kind: u32) -> CellResult<u32> {
        match u8::try_from(kind) {
            Ok(FILE_OBJECTS) => Ok(self.files.kernel_objects()),
            Ok(kind) if ABSENT_OBJECTS.contains(&kind) => Ok(0),
            Ok(kind) if COUNTABLE_OBJECTS.iter().any(|&known| known as u8 == kind) => Ok(self.objects.count(kind)),
            _ => Err(EINVAL),
        }
    }
}

syscalls! {
    1 fn sys_process_getpid(_system) -> CellResult<u32> {
        Ok(PROCESS_ID)
    }

    3 fn _sys_process_exit(system, status: i32) -> CellResult {
        Err(system.end(Outcome::Exited { status }))
    }

    12 fn sys_process_get_number_of_object(system, kind: u32, count: Out<Be32>) -> CellResult {
        system.put(count, system.object_count(kind)?)
    }

    13 fn sys_process_get_id(system, kind: u32, ids: u32, room: u32, count: Out<Be32>) -> CellResult {
        system.object_count(kind)?;
        let all = if kind == FILE_OBJECTS.into() { system.files.descriptors() } else { system.objects.ids(kind as u8) };
        let listed: Vec<_> = all.into_iter().take(room as usize).map(Be32::new).collect();
        system.memory.write(ids, listed.as_bytes())?;
        system.put(count, listed.len() as u32)
    }

    /// An SPU can reserve a line of main memory, but not of a stack, sys_vm memory or a device.
    14 fn sys_process_is_spu_lock_line_reservation_address(system, address: u32, flags: u64) -> CellResult {
        ensure((1..=3).contains(&flags), EINVAL)?;
        ensure(address < STACKS.start && !system.kernel.vm.contains(address), EPERM)?;
        ensure(system.memory.access(address) != Access::Unmapped, EINVAL)
    }

    18 fn sys_process_getppid(_system) -> CellResult<u32> {
        Ok(PARENT_ID)
    }

    22 fn _sys_process_exit_with_data(system, status: i32) -> CellResult {
        _sys_process_exit(system, status)
    }

    25 fn sys_process_get_sdk_version(system, process: u32, version: Out<Be32>) -> CellResult {
        ensure(process == PROCESS_ID, ESRCH)?;
        system.put(version, system.modules.executable().parameters.sdk_version)
    }

    /// Beside the title's id the record has two numbers, given here as a console gives them to a bare executable.
    30 fn sys_process_get_paramsfo(system, out: Out<[u8; 64]>) -> CellResult {
        let mut record = [0; 64];
        record[1..11].copy_from_slice(&padded::<10>(system.title.sfo.text("TITLE_ID").unwrap_or_default()));
        (record[0], record[23], record[31]) = (1, 4, 1);
        system.put(out, record)
    }

    /// Nobody types at a headless run.
    402 fn sys_tty_read(_system, channel: u32) -> CellResult {
        ensure(channel < TTY_CHANNELS, EINVAL).and(Err(EIO))
    }

    403 fn sys_tty_write(system, channel: u32, text: u32, length: u32, written: Ptr<Be32>) -> CellResult {
        ensure(channel < TTY_CHANNELS, EINVAL)?;
        system.tty_from_memory(text, length)?;
        Ok(system.memory.put(written, length.into())?)
    }

    /// The C library's `exit` tells a debugger with this. A retail kernel has none.
    988 fn sys_dbg_notify_exit(_system) -> CellResult {
        Err(ENOSYS)
    }
}

library! { "sysPrxForUser";
    fn sys_process_exit(system, status: i32) -> CellResult {
        _sys_process_exit(system, status)
    }

    fn sys_process_is_stack(_system, address: u32) -> CellResult<bool> {
        Ok(STACKS.contains(&address))
    }

    /// Its handler runs only when a title starts another, and that call stops the run.
    fn _sys_process_atexitspawn(_system, _handler: Function) -> CellResult {
        Ok(())
    }

    /// As `_sys_process_atexitspawn`.
    fn _sys_process_at_Exitspawn(_system, _handler: Function) -> CellResult {
        Ok(())
    }

    /// The same numbers in every run.
    fn sys_get_random_number(system, buffer: u32, size: u64) -> CellResult {
        ensure(size <= 4096, EINVAL)?;
        let bytes: Vec<_> = (0..size).map(|_| system.kernel.random.next() as u8).collect();
        system.memory.write(buffer, &bytes).map_err(|_| EFAULT)
    }
}
