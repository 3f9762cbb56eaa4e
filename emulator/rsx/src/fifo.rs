//! Reads the command stream: headers, their words, jumps, and one level of calls.

use crate::{
    Error, Fault, Location, Rsx, Stop, address,
    bits::Bits,
    method::{CALL, JUMP, NO_OPERATION, REPEATED, RETURN},
};

/// The span of one subchannel's methods.
const SUBCHANNEL: u32 = 0x2000;
const METHOD_MASK: u32 = 0xfffc;
/// In a word's two low bits: a jump that may use all the others.
const LONG_JUMP: u32 = 1;

#[derive(Default)]
pub struct Fifo {
    /// Where the header before left off, since the put register may stop in the middle of a command.
    method: u32,
    words_left: u32,
    step: u32,
    returns_to: Option<u32>,
}

/// Finds a circle of jumps in constant memory, by Brent's method. The put register cannot move while the
/// FIFO runs, so a circle goes on for ever.
#[derive(Default)]
struct Circle {
    landmark: Option<(u32, Option<u32>)>,
    jumps: u64,
    worked: bool,
}

impl Circle {
    fn closes_at(&mut self, place: (u32, Option<u32>)) -> bool {
        if self.landmark == Some(place) {
            return true;
        }
        self.jumps += 1;
        if self.jumps.is_power_of_two() {
            (self.landmark, self.worked) = (Some(place), false);
        }
        false
    }
}

impl Rsx {
    pub(crate) fn pull(&mut self) -> Result<Stop, Error> {
        let memory = self.guest.memory.clone();
        let (put, mut get) = (memory.read_u32(address::PUT)? & !3, memory.read_u32(address::GET)? & !3);
        let stop = self.pull_from(&mut get, put);
        memory.write_u32(address::GET, get)?;
        stop
    }

    fn pull_from(&mut self, get: &mut u32, put: u32) -> Result<Stop, Error> {
        let mut circle = Circle::default();
        while *get != put {
            let at = self.guest.resolve("the command stream", Location::Main, *get, 4)?;
            let word = self.guest.memory.read_u32(at.start)?;
            *get += 4;
            if self.fifo.words_left > 0 {
                let method = self.fifo.method();
                let stop = self.execute(method, word)?;
                if let Some(waiting @ Stop::Semaphore { .. }) = stop {
                    *get -= 4;
                    return Ok(waiting);
                }
                circle.worked |= method != NO_OPERATION;
                self.fifo.words_left -= 1;
                self.fifo.method = (self.fifo.method + self.fifo.step) & METHOD_MASK;
                if let Some(stop) = stop {
                    return Ok(stop);
                }
            } else if let Some(target) = self.fifo.command(word, *get)? {
                *get = target;
                if circle.closes_at((target, self.fifo.returns_to)) {
                    let endless = Fault::Stream("loops for ever without reaching the put register");
                    return if circle.worked { Err(endless.into()) } else { Ok(Stop::Spinning { offset: target }) };
                }
            }
        }
        Ok(Stop::Idle)
    }
}

impl Fifo {
    /// The method that takes the next word. The first few are the FIFO's own, whatever their subchannel.
    fn method(&self) -> u32 {
        if self.method % SUBCHANNEL <= NO_OPERATION { self.method % SUBCHANNEL } else { self.method }
    }

    /// Gives the offset to go on from, if that is not `next`.
    fn command(&mut self, word: u32, next: u32) -> Result<Option<u32>, Fault> {
        if word & 0xe000_0003 == JUMP {
            Ok(Some(word & !JUMP))
        } else if word & 3 == LONG_JUMP {
            Ok(Some(word & !3))
        } else if word & 3 == CALL {
            match self.returns_to.replace(next) {
                None => Ok(Some(word & !3)),
                Some(_) => Err(Fault::Stream("makes a call inside a call")),
            }
        } else if word == RETURN {
            self.returns_to.take().map(Some).ok_or(Fault::Stream("returns without a call"))
        } else if word & 0xa003_0003 == 0 {
            (self.method, self.words_left) = (word & METHOD_MASK, word.field(18, 11));
            self.step = if word & REPEATED == 0 { 4 } else { 0 };
            Ok(None)
        } else {
            Err(Fault::Command(word))
        }
    }
}
