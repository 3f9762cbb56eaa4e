//! Channels, stops and the branches that concern interrupts.

use cellrig_jit::lanes::{Backend, Native};

use super::{Machine, branch::link};
use crate::{
    Event, Word,
    channels::Channel,
    interpreter::{Core, Pause},
};

/// The code that `stopd` stops with.
const BREAKPOINT: u16 = 0x3fff;

impl Core<'_> {
    fn poll(&mut self, channel: Channel) -> u32 {
        let count = self.channel_count(channel);
        if count == 0 {
            self.polled();
        }
        count
    }
}

pub fn rdch(core: &mut Core, i: Word) {
    match core.read_channel(i.channel()) {
        Ok(Some(value)) => core.set_preferred(i.rt(), Native.value(value)),
        Ok(None) => core.block(),
        Err(kind) => core.fault(kind),
    }
}

pub fn wrch(core: &mut Core, i: Word) {
    let value = core.preferred(i.rt()).get();
    match core.write_channel(i.channel(), value) {
        Ok(Some(())) => {}
        Ok(None) => core.block(),
        Err(kind) => core.fault(kind),
    }
}

pub fn rchcnt(core: &mut Core, i: Word) {
    let count = Channel::numbered(i.channel()).map_or(0, |channel| core.poll(channel));
    core.set_preferred(i.rt(), Native.value(count));
}

pub fn bisled(core: &mut Core, i: Word) {
    let (target, signalled) = (core.preferred(i.ra()), core.poll(Channel::EventStatus) != 0);
    link(core, i);
    if signalled {
        core.jump_indirect(i, target);
    }
}

pub fn iret(core: &mut Core, i: Word) {
    core.jump_indirect(i, Native.value(core.spu.io.srr0));
}

pub fn stop(core: &mut Core, i: Word) {
    core.pause(Pause::Event(Event::Stopped(i.0 as u16 & 0x3fff)));
}

pub fn stopd(core: &mut Core, _: Word) {
    core.pause(Pause::Event(Event::Stopped(BREAKPOINT)));
}
