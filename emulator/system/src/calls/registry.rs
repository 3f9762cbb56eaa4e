//! Every call that is implemented.

use cellrig_loader::import_id;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

use super::{Call, Library, absent};
use crate::{fs, kernel, libraries, spu};

pub static SYSCALLS: &[&[Call]] = &[
    fs::calls::SYSCALLS,
    kernel::event_flag::SYSCALLS,
    kernel::event_queue::SYSCALLS,
    kernel::memory::SYSCALLS,
    kernel::mmapper::SYSCALLS,
    kernel::mutex::SYSCALLS,
    kernel::process::SYSCALLS,
    kernel::rwlock::SYSCALLS,
    kernel::semaphore::SYSCALLS,
    kernel::thread::SYSCALLS,
    kernel::time::SYSCALLS,
    kernel::timer::SYSCALLS,
    kernel::vm::SYSCALLS,
    libraries::net::sockets::SYSCALLS,
    spu::SYSCALLS,
    spu::group::SYSCALLS,
    spu::image::SYSCALLS,
    spu::interrupt::SYSCALLS,
    spu::mail::SYSCALLS,
    spu::raw::SYSCALLS,
    spu::thread::SYSCALLS,
];

pub static LIBRARIES: &[Library] = &[
    crate::modules::prx::LIBRARY,
    fs::aio::LIBRARY,
    fs::library::LIBRARY,
    crate::gcm::commands::LIBRARY,
    crate::gcm::cursor::LIBRARY,
    crate::gcm::display::LIBRARY,
    crate::gcm::mapping::LIBRARY,
    crate::gcm::regions::LIBRARY,
    crate::gcm::reports::LIBRARY,
    kernel::lwmutex::LIBRARY,
    kernel::mmapper::LIBRARY,
    kernel::process::LIBRARY,
    kernel::spinlock::LIBRARY,
    kernel::thread::LIBRARY,
    kernel::time::LIBRARY,
    libraries::audio::LIBRARY,
    libraries::audio_out::LIBRARY,
    libraries::dialog::LIBRARY,
    libraries::game::LIBRARY,
    libraries::game::legacy::LIBRARY,
    libraries::input::keyboard::LIBRARY,
    libraries::input::mouse::LIBRARY,
    libraries::input::pad::LIBRARY,
    libraries::libc::heap::LIBRARY,
    libraries::libc::mempool::LIBRARY,
    libraries::libc::printf::LIBRARY,
    libraries::libc::strings::LIBRARY,
    libraries::net::addresses::LIBRARY,
    libraries::net::control::LIBRARY,
    libraries::net::library::LIBRARY,
    libraries::net::library::thin::LIBRARY,
    libraries::pictures::jpeg::LIBRARY,
    libraries::pictures::png::LIBRARY,
    libraries::rtc::LIBRARY,
    libraries::rtc::text::LIBRARY,
    libraries::save_data::LIBRARY,
    libraries::sysmodule::LIBRARY,
    libraries::sysutil::LIBRARY,
    libraries::video_out::LIBRARY,
    spu::image::LIBRARY,
    spu::interrupt::LIBRARY,
    spu::printf::LIBRARY,
    spu::raw::LIBRARY,
];

static BY_NUMBER: [Option<&Call>; 1024] = {
    let (mut table, mut family) = ([None; 1024], 0);
    while family < SYSCALLS.len() {
        let mut calls = SYSCALLS[family];
        while let [call, rest @ ..] = calls {
            assert!(table[call.number as usize].replace(call).is_none(), "two system calls have one number");
            calls = rest;
        }
        family += 1;
    }
    table
};

static BY_ID: LazyLock<FxHashMap<(&str, u32), &Call>> = LazyLock::new(|| {
    let keyed =
        |library: &'static Library| library.calls.iter().map(|call| ((library.name, import_id(call.name)), call));
    LIBRARIES.iter().flat_map(keyed).collect()
});

static NAMES: LazyLock<FxHashMap<u32, &str>> = LazyLock::new(|| {
    let implemented = LIBRARIES.iter().flat_map(|library| library.calls).map(|call| call.name);
    let absent = absent::groups().flat_map(|group| group.calls()).map(|(name, _)| name);
    implemented.chain(absent).map(|name| (import_id(name), name)).collect()
});

/// What becomes of a call to an imported function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Implemented(&'static str),
    /// It stops the run. A function that is imported from the wrong library counts too.
    Absent(&'static str),
    /// It stops the run, unless a module of the title's exports it.
    Unknown,
}

#[inline]
pub fn find_syscall(number: u64) -> Option<&'static Call> {
    *BY_NUMBER.get(number as usize)?
}

pub fn find_import(library: &str, id: u32) -> Option<&'static Call> {
    BY_ID.get(&(library, id)).copied()
}

pub fn import_support(library: &str, id: u32) -> Support {
    match find_import(library, id) {
        Some(call) => Support::Implemented(call.name),
        None => NAMES.get(&id).copied().map_or(Support::Unknown, Support::Absent),
    }
}
