//! Display buffers, flips, vertical blanks and their handlers.

use cellrig_rsx::address;

use super::{FAILURE, INVALID_ENUM, table};
use crate::prelude::*;

pub const BUFFERS: usize = 8;
/// The display is on this one of the RSX's heads.
pub const HEAD: u32 = 1;
/// Not zero while a flip waits for its vertical blank.
pub const FLIP_LABEL: u8 = 1;

/// In a head's status word, whose other bits are the buffers that were queued.
const FLIPPED: u32 = 1 << 31;
/// Until the next vertical blank.
const QUEUED: u32 = 1 << 30;
/// The flip mode that waits. The other two flip at once.
const AT_VERTICAL_BLANK: u32 = 2;
/// The last of the three frequencies of an interrupt.
const NEVER: u32 = 3;
const FIELD_59_94_HZ: u64 = clock::CLOCK_HZ * 1001 / 60_000;
const FIELD_50_HZ: u64 = clock::CLOCK_HZ / 50;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Buffer {
    pub offset: Be32,
    pub pitch: Be32,
    pub width: Be32,
    pub height: Be32,
}

#[derive(Default)]
pub struct Handlers {
    vertical_blank: Option<Function>,
    second_vertical_blank: Option<Function>,
    flip: Option<Function>,
    queue: Option<Function>,
    pub user: Option<Function>,
}

#[derive(Default)]
pub struct Display {
    waits_for_blank: bool,
    queued: u32,
    /// The buffers that are flipped to at the next vertical blanks.
    coming: Vec<u32>,
    shown: u32,
    blanks: u64,
    /// In microseconds.
    last_blank: u64,
    last_flip: u64,
    second_blanks_off: bool,
    blanks_off: bool,
}

impl Display {
    pub fn start(system: &mut System) -> CellResult<Self> {
        let field = if system.options.resolution.height == 576 { FIELD_50_HZ } else { FIELD_59_94_HZ };
        // On a console the display is already running, so on average the first blank is half a field away.
        system.in_background(field / 2, move |system| {
            system.every(field, System::vertical_blank);
            system.vertical_blank();
        });
        system.memory.write_u32(status_word(HEAD), FLIPPED)?;
        Ok(Self { waits_for_blank: true, ..Self::default() })
    }

    /// The FIFO goes on past one flip that has yet to happen, but not past two.
    pub fn holds_up_commands(&self) -> bool {
        self.coming.len() > 1
    }
}

fn status_word(head: u32) -> u32 {
    address::DRIVER_INFO + 0x10c0 + 0x40 * head
}

/// Says whether a frequency turns its interrupt off.
fn is_off(frequency: u32) -> CellResult<bool> {
    ensure((1..=NEVER).contains(&frequency), INVALID_ENUM).map(|()| frequency == NEVER)
}

library! { "cellGcmSys";
    fn cellGcmSetDisplayBuffer(system, id: u8, offset: u32, pitch: u32, width: u32, height: u32) -> CellResult {
        ensure(usize::from(id) < BUFFERS, FAILURE)?;
        let buffers: Ptr<[Be32; 4]> = table!(system.device()?, buffers);
        Ok(system.memory.put(buffers.at(id.into()), [offset, pitch, width, height].map(Be32::new))?)
    }

    fn cellGcmGetDisplayInfo(system) -> CellResult<u32> {
        let buffers: Ptr<Buffer> = table!(system.device()?, buffers);
        Ok(buffers.address())
    }

    fn cellGcmSetFlipMode(system, mode: u32) -> CellResult {
        ensure((1..=3).contains(&mode), INVALID_ENUM)?;
        system.device()?.display.waits_for_blank = mode == AT_VERTICAL_BLANK;
        Ok(())
    }

    /// Zero once a flip has happened.
    fn cellGcmGetFlipStatus(system) -> CellResult<bool> {
        system.device()?;
        Ok(system.memory.read_u32(status_word(HEAD))? & FLIPPED == 0)
    }

    fn cellGcmResetFlipStatus(system) -> CellResult {
        system.change_status(HEAD, |status| status & !FLIPPED)
    }

    fn cellGcmSetFlipStatus(system) -> CellResult {
        system.change_status(HEAD, |status| status | FLIPPED)
    }

    fn cellGcmSetFlipImmediate(system, id: u8) -> CellResult {
        ensure(usize::from(id) < BUFFERS, FAILURE)?;
        system.run_rsx();
        system.scan_out(id.into())?;
        system.finish_flip(id.into())
    }

    fn cellGcmGetDisplayBufferByFlipIndex(_system, id: u32) -> CellResult<u32> {
        ensure((id as usize) < BUFFERS, FAILURE).map(|()| id)
    }

    fn cellGcmGetCurrentDisplayBufferId(system, id: Out<u8>) -> CellResult {
        let shown = system.device()?.display.shown;
        system.put(id, shown as u8)
    }

    fn cellGcmGetLastFlipTime(system) -> CellResult<u64> {
        Ok(system.device()?.display.last_flip)
    }

    fn cellGcmSysGetLastVBlankTime(system) -> CellResult<u64> {
        Ok(system.device()?.display.last_blank)
    }

    fn cellGcmGetLastSecondVTime(system) -> CellResult<u64> {
        cellGcmSysGetLastVBlankTime(system)
    }

    fn cellGcmGetVBlankCount(system) -> CellResult<u64> {
        Ok(system.device()?.display.blanks)
    }

    /// Every mode is progressive.
    fn cellGcmGetCurrentField(_system) -> CellResult<u32> {
        Ok(0)
    }

    fn cellGcmSetVBlankFrequency(system, frequency: u32) -> CellResult {
        system.device()?.display.blanks_off = is_off(frequency)?;
        Ok(())
    }

    fn cellGcmSetSecondVFrequency(system, frequency: u32) -> CellResult {
        system.device()?.display.second_blanks_off = is_off(frequency)?;
        Ok(())
    }

    fn cellGcmSetVBlankHandler(system, handler: Option<Function>) -> CellResult {
        system.gcm.handlers.vertical_blank = handler;
        Ok(())
    }

    fn cellGcmSetSecondVHandler(system, handler: Option<Function>) -> CellResult {
        system.gcm.handlers.second_vertical_blank = handler;
        Ok(())
    }

    fn cellGcmSetFlipHandler(system, handler: Option<Function>) -> CellResult {
        system.gcm.handlers.flip = handler;
        Ok(())
    }

    fn cellGcmSetQueueHandler(system, handler: Option<Function>) -> CellResult {
        system.gcm.handlers.queue = handler;
        Ok(())
    }

    fn cellGcmSetUserHandler(system, handler: Option<Function>) -> CellResult {
        system.gcm.handlers.user = handler;
        Ok(())
    }

    fn cellGcmSetUserCommand(system, handler: Option<Function>) -> CellResult {
        cellGcmSetUserHandler(system, handler)
    }

    /// It would hear of the RSX's faults, but those end the run.
    fn cellGcmSetGraphicsHandler(_system, _handler: Option<Function>) -> CellResult {
        Ok(())
    }
}

impl System {
    fn change_status(&mut self, head: u32, change: impl Fn(u32) -> u32) -> CellResult {
        self.device()?;
        Ok(self.memory.write_u32(status_word(head), change(self.memory.read_u32(status_word(head))?))?)
    }

    pub(super) fn queue_buffer(&mut self, head: u32, buffer: u32) -> CellResult {
        self.change_status(head, |status| status | QUEUED | 1u32.checked_shl(buffer).unwrap_or(0))?;
        self.device()?.display.queued = buffer;
        self.notify(self.gcm.handlers.queue, head);
        Ok(())
    }

    /// The frame is taken now, when its drawing is done, though the flip may wait for a vertical blank.
    pub(super) fn start_flip(&mut self, buffer: Option<u32>) -> CellResult {
        let buffer = buffer.unwrap_or(self.device()?.display.queued);
        self.scan_out(buffer)?;
        let display = &mut self.device()?.display;
        if !display.waits_for_blank {
            return self.finish_flip(buffer);
        }
        display.coming.push(buffer);
        self.publish_flip_label()
    }

    fn finish_flip(&mut self, buffer: u32) -> CellResult {
        let now = self.now_micros();
        let display = &mut self.device()?.display;
        (display.shown, display.last_flip) = (buffer, now);
        self.change_status(HEAD, |status| status & !(1 << buffer) | FLIPPED)?;
        self.notify(self.gcm.handlers.flip, HEAD);
        self.publish_flip_label()
    }

    fn publish_flip_label(&mut self) -> CellResult {
        let waiting = !self.device()?.display.coming.is_empty();
        Ok(self.memory.write_u32(address::LABELS + 16 * u32::from(FLIP_LABEL), if waiting { !0 } else { 0 })?)
    }

    fn vertical_blank(&mut self) {
        let now = self.now_micros();
        let (Some(device), handlers) = (&mut self.gcm.device, &self.gcm.handlers) else { return };
        let display = &mut device.display;
        (display.blanks, display.last_blank) = (display.blanks + 1, now);
        let due = [
            (handlers.vertical_blank, display.blanks_off),
            (handlers.second_vertical_blank, display.second_blanks_off),
        ];
        let flipped = (!display.coming.is_empty()).then(|| display.coming.remove(0));
        self.change_status(HEAD, |status| status & !QUEUED)
            .and_then(|()| flipped.map_or(Ok(()), |buffer| self.finish_flip(buffer)))
            .expect("the driver's own areas are mapped");
        due.into_iter().for_each(|(handler, off)| self.notify(handler.filter(|_| !off), HEAD));
        self.run_rsx();
    }
}
