//! What each method does.

use crate::{
    Error, Fault, Location, Rsx, Stop, address,
    bits::Bits,
    draw::attribute,
    error::invalid,
    method::{self, *},
};

/// The kind of report that counts the pixels which pass.
const PIXEL_COUNT: u32 = 1;
/// The mode of conditional rendering that looks at a report.
const IF_REPORTED: u32 = 2;

// Windows of methods end before these.
const VERTEX_PROGRAM_WORDS_END: u32 = VERTEX_PROGRAM_WORDS + 4 * 32;
const CONSTANT_WORDS_END: u32 = CONSTANT_WORDS + 4 * 32;
const UPLOAD_WORDS_END: u32 = UPLOAD_WORDS + 4 * 1792;
const FLIP_END: u32 = FLIP + 4 * 2;
const QUEUE_END: u32 = QUEUE + 4 * 8;
const USER_COMMAND_END: u32 = USER_COMMAND + 4 * 2;

// A report is a time, a value and a zero.
const REPORT_SIZE: u32 = 16;
const REPORT_VALUE: u32 = 8;
const LOCAL_REPORTS: u32 = 2048;

impl Rsx {
    pub(crate) fn execute(&mut self, method: u32, word: u32) -> Result<Option<Stop>, Error> {
        self.registers[method] = word;
        let index = |first: u32| (method - first) / 4;
        match method {
            _ if method::is_plain(method) => {}
            SET_REFERENCE => self.guest.write(address::REFERENCE, &word.to_be_bytes())?,
            SEMAPHORE_ACQUIRE => {
                let address = self.semaphore(SEMAPHORE_HANDLE, SEMAPHORE_OFFSET)?;
                return Ok(
                    (self.guest.memory.read_u32(address)? != word).then_some(Stop::Semaphore { address, value: word })
                );
            }
            SEMAPHORE_RELEASE => {
                self.guest.write(self.semaphore(SEMAPHORE_HANDLE, SEMAPHORE_OFFSET)?, &word.to_be_bytes())?
            }
            TEXTURE_LABEL => self.guest.write(self.semaphore(LABEL_HANDLE, LABEL_OFFSET)?, &word.to_be_bytes())?,
            BACK_END_LABEL => {
                // It leaves as a pixel does, with red and blue changing places.
                let [a, b, c, d] = word.to_be_bytes();
                self.guest.write(self.semaphore(LABEL_HANDLE, LABEL_OFFSET)?, &[a, d, c, b])?;
            }
            NOTIFY => self.write_report(self.notification()?, 0)?,
            CLEAR_REPORT if word == PIXEL_COUNT => *self.renderer.pixels_passed(&mut self.guest)? = 0,
            CLEAR_REPORT => {} // The other counters are those of hierarchical culling, which never culls here.
            GET_REPORT => {
                let value = if word >> 24 == PIXEL_COUNT { *self.renderer.pixels_passed(&mut self.guest)? } else { 0 };
                self.write_report(self.report(word)?, value)?;
            }
            RENDER_CONDITION => {
                self.pending.suppressed =
                    word >> 24 == IF_REPORTED && self.guest.memory.read_u32(self.report(word)? + REPORT_VALUE)? == 0;
            }

            VERTEX_PROGRAM_WORDS..VERTEX_PROGRAM_WORDS_END => {
                self.registers.load_instruction_word(index(VERTEX_PROGRAM_WORDS) as usize, word)?
            }
            CONSTANT_WORDS..CONSTANT_WORDS_END => {
                self.registers.load_constant_word(index(CONSTANT_WORDS) as usize, word)?
            }
            CLEAR if self.pending.suppressed => {}
            CLEAR => self.renderer.clear(&mut self.guest, &self.registers)?,
            BEGIN_END if word != 0 => self.pending.begin(word)?,
            BEGIN_END => {
                if !self.pending.suppressed {
                    self.renderer.draw(&mut self.guest, &self.registers, &self.pending)?;
                }
                self.pending.end();
            }
            DRAW_ARRAYS => self.pending.add_run(word.field(0, 24), (word >> 24) + 1)?,
            DRAW_INDICES => self.draw_indices(word.field(0, 24), (word >> 24) + 1)?,
            ELEMENTS_16 => self.pending.add_indices(&self.registers, word.halves().into_iter())?,
            ELEMENT_32 => self.pending.add_indices(&self.registers, [word].into_iter())?,
            INLINE_ARRAY => self.pending.add_inline(word)?,

            COPY => self.copy()?,
            UPLOAD_WORDS..UPLOAD_WORDS_END => self.upload(index(UPLOAD_WORDS), word)?,
            SCALE => self.scale()?,

            FLIP..FLIP_END => {
                return Ok(Some(Stop::Flip { head: index(FLIP), buffer: (!word.bit(31)).then_some(word) }));
            }
            QUEUE..QUEUE_END => return Ok(Some(Stop::Queued { head: index(QUEUE), buffer: word })),
            USER_COMMAND..USER_COMMAND_END => return Ok(Some(Stop::User(word))),
            _ => {
                let (number, complete) = attribute::set(&mut self.registers, method).ok_or(Fault::Method(method))?;
                if number == 0 && complete {
                    self.pending.add_immediate(&self.registers)?;
                }
            }
        }
        Ok(None)
    }

    fn draw_indices(&mut self, first: u32, count: u32) -> Result<(), Error> {
        let format = self.registers[INDEX_FORMAT];
        let size = if format.bit(4) { 2 } else { 4 };
        let offset = self.registers[INDEX_OFFSET].wrapping_add(first * size);
        let range =
            self.guest.resolve("the index array", Location::from_bit(format.bit(0)), offset, (count * size).into())?;
        self.renderer.settle(&mut self.guest, &range)?;
        let bytes = self.guest.mirrored(&range)?;
        Ok(match size {
            2 => self.pending.add_indices(
                &self.registers,
                bytes.as_chunks().0.iter().rev().map(|&index| u16::from_le_bytes(index).into()),
            ),
            _ => self
                .pending
                .add_indices(&self.registers, bytes.as_chunks().0.iter().rev().map(|&index| u32::from_le_bytes(index))),
        }?)
    }

    fn semaphore(&self, handle: u32, offset: u32) -> Result<u32, Fault> {
        let base = match self.registers[handle] {
            handle::LABELS | handle::READ_ONLY_LABELS => address::LABELS,
            handle::DEVICE | handle::READ_ONLY_DEVICE => address::DEVICE,
            other => return invalid("semaphore handle", other),
        };
        match self.registers[offset] {
            offset @ ..0x1000 if offset % 4 == 0 => Ok(base + offset),
            offset => invalid("semaphore offset", offset),
        }
    }

    fn report(&self, word: u32) -> Result<u32, Fault> {
        let offset = word.field(0, 24);
        match self.registers[REPORT_HANDLE] {
            handle::LOCAL_REPORTS if offset < LOCAL_REPORTS * REPORT_SIZE => Ok(address::REPORTS + offset),
            handle::LOCAL_REPORTS => invalid("report offset", offset),
            handle::MAIN_REPORTS => Ok(self
                .guest
                .resolve("a report", Location::Main, address::MAIN_REPORTS + offset, REPORT_SIZE.into())?
                .start),
            other => invalid("report handle", other),
        }
    }

    fn notification(&self) -> Result<u32, Fault> {
        let name = self.registers[NOTIFY_HANDLE];
        match handle::MAIN_NOTIFY.wrapping_sub(name) {
            index @ ..8 => Ok(self
                .guest
                .resolve("a notification", Location::Main, address::MAIN_NOTIFIES + 64 * index, REPORT_SIZE.into())?
                .start),
            index @ ..16 => Ok(address::NOTIFIES + 64 * (15 - index)),
            _ => invalid("notification handle", name),
        }
    }

    fn write_report(&mut self, address: u32, value: u32) -> Result<(), Fault> {
        self.guest.write(address, &(u128::from(self.now) << 64 | u128::from(value) << 32).to_be_bytes())
    }
}
