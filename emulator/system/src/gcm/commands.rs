//! Starting the library, the default command buffer, and the commands that the library writes itself.

use cellrig_rsx::{address, method::*};

use super::{
    DRAINED, FAILURE, INVALID_ALIGNMENT, INVALID_ENUM, INVALID_VALUE, LOCAL_SIZE,
    display::{BUFFERS, FLIP_LABEL, HEAD},
    table,
};
use crate::prelude::*;

/// The start of the command buffer is the driver's own.
const RESERVED: u32 = 0x1000;
const DEFAULT_SEGMENT_WORDS: u32 = 0x2000;
const LARGE_IO_SPACE: u64 = 1;
const MEMORY_HZ: u32 = 650_000_000;
const CORE_HZ: u32 = 500_000_000;

/// Where a title writes commands. It calls `callback` when there is no room before `end`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Context {
    begin: Be32,
    end: Be32,
    current: Be32,
    callback: Be32,
}

#[derive(Clone, Copy)]
pub struct Setup {
    /// The title's pointer to its current context.
    current_context: Out<Be32>,
    io_address: u32,
    io_size: u32,
    capacity: u32,
    words: u32,
    segment_words: u32,
}

library! { "cellGcmSys";
    fn _cellGcmInitBody(
        system, current_context: Out<Be32>, command_size: u32, io_size: u32, io_address: u32,
    ) -> CellResult {
        ensure(system.device()?.setup.is_none() && command_size > 2 * RESERVED && command_size <= io_size, FAILURE)?;
        system.map_io(io_address, 0, io_size).map_err(|_| FAILURE)?;
        let (words, segment_words) = ((command_size - RESERVED) / 4, DEFAULT_SEGMENT_WORDS);
        let setup = Setup { current_context, io_address, io_size, capacity: words, words, segment_words };
        system.device()?.setup = Some(setup);
        system.reset_default_buffer(setup)
    }

    fn cellGcmTerminate(system) -> CellResult {
        system.run_rsx();
        system.gcm.handlers = Default::default();
        let device = system.device()?;
        (device.setup, device.mappings) = Default::default();
        device.rsx.io().fill(None);
        system.memory.write(address::PUT, &[0; 8])?;
        system.publish_io_map()
    }

    fn cellGcmInitSystemMode(system, mode: u64) -> CellResult {
        ensure(system.gcm.device.as_ref().is_none_or(|device| device.setup.is_none()), FAILURE)?;
        system.gcm.large_io_space = mode & LARGE_IO_SPACE != 0;
        Ok(())
    }

    /// The modes differ only in how the console's callback waits for a slow RSX.
    fn cellGcmInitDefaultFifoMode(_system, mode: u32) -> CellResult {
        ensure(mode <= 2, INVALID_ENUM)
    }

    /// The levels choose how much a debugging console checks; faults are always reported here.
    fn cellGcmSetDebugOutputLevel(_system, _level: i32) -> CellResult {
        Ok(())
    }

    fn cellGcmGetConfiguration(system, configuration: Out<[Be32; 6]>) -> CellResult {
        let (io_address, io_size) = system.device()?.setup.map_or((0, 0), |setup| (setup.io_address, setup.io_size));
        system.put(configuration, [address::LOCAL, io_address, LOCAL_SIZE, io_size, MEMORY_HZ, CORE_HZ].map(Be32::new))
    }

    fn cellGcmGetControlRegister(system) -> CellResult<u32> {
        system.device().map(|_| address::PUT)
    }

    fn cellGcmSetDefaultCommandBuffer(system) -> CellResult {
        let (setup, context): (_, Ptr<Context>) = (system.setup()?, table!(system.device()?, context));
        system.put(setup.current_context, context.address())
    }

    fn cellGcmGetDefaultCommandWordSize(system) -> CellResult<u32> {
        Ok(system.setup()?.words)
    }

    fn cellGcmGetDefaultSegmentWordSize(system) -> CellResult<u32> {
        Ok(system.setup()?.segment_words)
    }

    fn cellGcmSetDefaultFifoSize(system, words: u32, segment_words: u32) -> CellResult {
        let setup = Setup { words, segment_words, ..system.setup()? };
        ensure(words <= setup.capacity && segment_words > 0 && segment_words <= words / 2, INVALID_VALUE)?;
        ensure(words.is_multiple_of(4), INVALID_ALIGNMENT)?;
        system.drain(system.memory.read_u32(address::PUT)?)?;
        system.device()?.setup = Some(setup);
        system.reset_default_buffer(setup)
    }

    fn cellGcmSetDefaultCommandBufferAndSegmentWordSize(system, words: u32, segment_words: u32) -> CellResult {
        cellGcmSetDefaultFifoSize(system, words, segment_words)
    }

    /// The default context's callback. It waits for the RSX to finish the buffer, and starts it again.
    fn cellGcmCallback(system, pointer: Ptr<Context>, _words: u32) -> CellResult {
        let context = system.memory.get(pointer)?;
        let (begin, current) = (system.offset_of(context.begin.get())?, system.offset_of(context.current.get())?);
        system.drain(current)?;
        system.memory.write_u32(context.current.get(), JUMP | begin)?;
        system.drain(begin)?;
        Ok(system.memory.put(pointer, Context { current: context.begin, ..context })?)
    }

    fn cellGcmSetFlip(system, context: Ptr<Context>, buffer: u8) -> CellResult {
        ensure(usize::from(buffer) < BUFFERS, FAILURE)?;
        system.write_commands(context, &flip_commands(buffer))
    }

    fn _cellGcmSetFlipCommand(system, context: Ptr<Context>, buffer: u8) -> CellResult {
        cellGcmSetFlip(system, context, buffer)
    }

    fn _cellGcmSetFlipCommandWithWaitLabel(
        system, context: Ptr<Context>, buffer: u8, label: u8, value: u32,
    ) -> CellResult {
        ensure(usize::from(buffer) < BUFFERS, FAILURE)?;
        system.write_commands(context, &[&wait_commands(label, value)[..], &flip_commands(buffer)].concat())
    }

    fn cellGcmSetWaitFlip(system, context: Ptr<Context>) -> CellResult {
        system.write_commands(context, &wait_commands(FLIP_LABEL, 0))
    }

    /// Gives the number by which `cellGcmSetFlipImmediate` knows the buffer.
    fn cellGcmSetPrepareFlip(system, context: Ptr<Context>, buffer: u8) -> CellResult<u32> {
        ensure(usize::from(buffer) < BUFFERS, FAILURE)?;
        system.write_commands(context, &flip_commands(buffer)[..2])?;
        Ok(buffer.into())
    }
}

fn flip_commands(buffer: u8) -> [u32; 4] {
    [header(QUEUE + 4 * HEAD, 1), buffer.into(), header(FLIP + 4 * HEAD, 1), 1 << 31]
}

fn wait_commands(label: u8, value: u32) -> [u32; 3] {
    [header(SEMAPHORE_OFFSET, 2), 16 * u32::from(label), value]
}

impl System {
    fn setup(&mut self) -> CellResult<Setup> {
        self.device()?.setup.ok_or(FAILURE)
    }

    fn reset_default_buffer(&mut self, setup: Setup) -> CellResult {
        let (begin, callback) = (setup.io_address + RESERVED, self.own_function("cellGcmSys", "cellGcmCallback")?);
        // The last word is kept for the jump back.
        let [begin, end, callback] = [begin, begin + 4 * setup.words - 4, callback.address()].map(Be32::new);
        let context = table!(self.device()?, context);
        self.memory.put(context, Context { begin, end, current: begin, callback })?;
        self.memory.put(Ptr::new(address::PUT), [RESERVED, RESERVED, !0].map(Be32::new))?;
        self.put(setup.current_context, context.address())
    }

    /// Waits until the RSX has reached an offset.
    fn drain(&mut self, offset: u32) -> CellResult {
        self.memory.write_u32(address::PUT, offset)?;
        self.run_rsx();
        while self.memory.read_u32(address::GET)? != self.memory.read_u32(address::PUT)? & !3 && !self.has_ended() {
            self.wait(DRAINED, 0)?;
        }
        ensure(!self.has_ended(), Failure::Stop)
    }

    fn write_commands(&mut self, pointer: Ptr<Context>, words: &[u32]) -> CellResult {
        let (mut context, length) = (self.memory.get(pointer)?, 4 * words.len() as u32);
        if context.current.get().saturating_add(length) > context.end.get() {
            let status = self
                .call_guest(Function::new(context.callback.get()), &[pointer.address().into(), words.len() as u64])?;
            ensure(status as u32 == 0, FAILURE)?;
            context = self.memory.get(pointer)?;
        }
        let words: Vec<_> = words.iter().copied().map(Be32::new).collect();
        self.memory.write(context.current.get(), words.as_bytes())?;
        Ok(self.memory.put(pointer, Context { current: context.current + length, ..context })?)
    }
}
