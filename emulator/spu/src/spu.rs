//! One SPU's state.

use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

use crate::{
    Image, Register, Word,
    channels::{Channel, LATCH_COUNT},
    disassemble,
    events::Events,
    idle::Patience,
    local_store::LocalStore,
    mailboxes::Mailboxes,
    mfc::{Mfc, Proxy},
    recompiler::Installed,
};

/// The state that compiled code works on.
#[repr(C)]
pub struct Context {
    /// A register's preferred word is its most significant.
    pub registers: [u128; Register::COUNT],
    /// Cycles until the turn may end. Every instruction takes one.
    pub(crate) budget: i64,
    pub pc: u32,
    pub(crate) latches: [u32; LATCH_COUNT],
}

/// The state behind the channels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Io {
    pub mailboxes: Mailboxes,
    pub events: Events,
    pub mfc: Mfc,
    pub proxy: Proxy,
    pub interrupts_enabled: bool,
    pub srr0: u32,
}

/// Where other SPUs find this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The effective address of its local store.
    pub window: u32,
    /// A thread is visible only to its group; a raw SPU has none.
    pub group: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Activity {
    /// With the value of its status register.
    Stopped(u32),
    Ready,
    /// It has run to the end of its turn, and waits for the clock to catch up.
    Ahead,
    Blocked,
    /// It is in a loop that only something outside it can end.
    Polling,
}

pub struct Spu {
    pub context: Context,
    pub store: LocalStore,
    /// Bit `n` makes signal register `n` merge what is written to it, in place of replacing it.
    pub signal_modes: u32,
    pub(crate) place: Place,
    pub(crate) io: Io,
    pub(crate) activity: Activity,
    /// Its own clock, which is at most a turn ahead of the system's.
    pub(crate) now: u64,
    /// It stopped between two slice points, so the interpreter takes it to the next.
    pub(crate) midway: bool,
    pub(crate) patience: Patience,
    pub(crate) installed: Installed,
    /// A hash of its registers at the end of every turn so far.
    trail: u64,
}

impl Spu {
    /// A stopped SPU.
    pub fn new(store: LocalStore, place: Place) -> Self {
        Self {
            context: Context { registers: [0; _], budget: 0, pc: 0, latches: [0; _] },
            store,
            signal_modes: 0,
            place,
            io: Io::default(),
            activity: Activity::Stopped(0),
            now: 0,
            midway: false,
            patience: Patience::default(),
            installed: Installed::default(),
            trail: 0,
        }
    }

    /// Clears the registers and the channels. Local store keeps its contents.
    pub fn reset(&mut self) {
        (self.context.registers, self.context.latches) = ([0; _], [0; _]);
        (self.io, self.activity) = (Io::default(), Activity::Stopped(0));
    }

    pub fn load(&mut self, image: &Image) {
        self.store.load(image);
        (self.context.pc, self.midway) = (image.entry(), false);
    }

    pub fn start(&mut self) {
        if !self.is_running() {
            self.activity = Activity::Ready;
        }
    }

    pub fn stop(&mut self) {
        if self.is_running() {
            self.activity = Activity::Stopped(0);
        }
    }

    pub fn is_running(&self) -> bool {
        !matches!(self.activity, Activity::Stopped(_))
    }

    pub fn enable_interrupts(&mut self) {
        self.io.interrupts_enabled = true;
    }

    pub fn set_decrementer(&mut self, value: u32, now: u64) {
        self.io.events.set_decrementer(value, now);
    }

    /// What it is doing, for a report of a hang.
    pub fn describe(&self) -> String {
        let (pc, word) = (self.context.pc, self.store.word(self.context.pc));
        let doing = match (self.activity, Channel::numbered(Word(word).channel())) {
            (Activity::Blocked, Some(channel)) => format!("waits on {}", channel.name()),
            (Activity::Polling, _) => "polls".into(),
            (Activity::Stopped(_), _) => "is stopped".into(),
            _ => "runs".into(),
        };
        format!("{doing} ({})", disassemble(word, pc))
    }

    /// All that a guest could observe of it, by name, for comparing engines.
    pub fn values(&self) -> impl Iterator<Item = (String, u128)> {
        let others = [
            ("pc", self.context.pc.into()),
            ("local store's hash", FxBuildHasher.hash_one(self.store.mirror())),
            ("channels' hash", FxBuildHasher.hash_one(self.rest())),
            ("earlier registers' hash", self.trail),
        ];
        let registers =
            Register::all().map(|register| (register.to_string(), self.context.registers[register.index()]));
        registers.chain(others.map(|(name, value)| (name.into(), value.into())))
    }

    pub(crate) fn extend_trail(&mut self) {
        self.trail = FxBuildHasher.hash_one((self.trail, &self.context.registers));
    }

    /// Names the first thing that a guest could find different in the two.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (&self.context, &other.context);
        let both = |register: Register| [ours, theirs].map(|context| context.registers[register.index()]);
        let register = Register::all().map(|register| (register, both(register))).find(|(_, [a, b])| a != b);
        let quadword = |spu: &Self, address| -> u128 { zerocopy::transmute!(spu.store.quadword(address)) };
        if let Some((register, [ours, theirs])) = register {
            Some(format!("{register} is {ours:032x} and {theirs:032x}"))
        } else if ours.pc != theirs.pc {
            Some(format!("pc is {:#07x} and {:#07x}", ours.pc, theirs.pc))
        } else if self.store.mirror() != other.store.mirror() {
            let at = (0..).step_by(16).find(|&address| quadword(self, address) != quadword(other, address))?;
            Some(format!("local store {at:#07x} is {:032x} and {:032x}", quadword(self, at), quadword(other, at)))
        } else {
            (self.rest() != other.rest()).then(|| format!("channels are {:x?} and {:x?}", self.rest(), other.rest()))
        }
    }

    fn rest(&self) -> (u64, Activity, [u32; LATCH_COUNT], &Io) {
        (self.now, self.activity, self.context.latches, &self.io)
    }
}
