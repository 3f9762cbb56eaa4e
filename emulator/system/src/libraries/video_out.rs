//! Video out: one HDMI display, whose best mode is the run's resolution.

use crate::{Resolution, prelude::*};

const ILLEGAL_CONFIGURATION: Failure = Failure::code(0x8002_b221);
const ILLEGAL_PARAMETER: Failure = Failure::code(0x8002_b222);
const OUT_OF_RANGE: Failure = Failure::code(0x8002_b223);
const DEVICE_NOT_FOUND: Failure = Failure::code(0x8002_b224);
const UNSUPPORTED_VIDEO_OUT: Failure = Failure::code(0x8002_b225);
const UNSUPPORTED_DISPLAY_MODE: Failure = Failure::code(0x8002_b226);

/// Buffers that the console stretches to 1920x1080.
const NARROW_MODES: [Resolution; 4] = [
    Resolution::new(10, 1600, 1080),
    Resolution::new(11, 1440, 1080),
    Resolution::new(12, 1280, 1080),
    Resolution::new(13, 960, 1080),
];
const ASPECT_4_3: u8 = 1;
const ASPECT_16_9: u8 = 2;
const CALLBACK_SLOTS: usize = 8;

/// The layouts of a display buffer's pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferFormat {
    Xrgb,
    Xbgr,
    /// Four half floats.
    Float,
}

pub struct Video {
    /// The mode that the guest has configured.
    pub mode: Resolution,
    pub format: BufferFormat,
    display: Resolution,
    pitch: u32,
    /// The display is never unplugged, so these are never called.
    callbacks: [bool; CALLBACK_SLOTS],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct DisplayMode {
    resolution: u8,
    progressive: u8,
    conversion: u8,
    aspect: u8,
    _reserved: [u8; 2],
    refresh_rates: Be16,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct State {
    /// 0 is enabled.
    state: u8,
    colour_space: u8,
    _reserved: [u8; 6],
    mode: DisplayMode,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Configuration {
    resolution: u8,
    format: u8,
    aspect: u8,
    _reserved: [u8; 9],
    pitch: Be32,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct DeviceInfo {
    port: u8,
    colour_space: u8,
    _latency: Be16,
    mode_count: u8,
    available: u8,
    full_range: u8,
    _reserved: [u8; 5],
    _primaries: [Be16; 8],
    gamma: Be32,
    modes: [DisplayMode; 32],
    _keys: [u8; 168],
}

impl Video {
    pub fn new(display: Resolution) -> Self {
        let pitch = u32::from(display.width) * 4;
        Self { mode: display, format: BufferFormat::Xrgb, display, pitch, callbacks: [false; CALLBACK_SLOTS] }
    }

    /// A display also takes the smaller modes, except that only a 576-line one takes 576 lines.
    fn modes(&self) -> impl Iterator<Item = Resolution> {
        let display = self.display;
        all_modes().filter(move |&mode| mode == display || mode.height <= display.height && mode.height != 576)
    }
}

fn all_modes() -> impl Iterator<Item = Resolution> {
    Resolution::DISPLAY_MODES.into_iter().chain(NARROW_MODES)
}

impl From<Resolution> for DisplayMode {
    fn from(mode: Resolution) -> Self {
        let aspect = if mode.height < 720 { ASPECT_4_3 } else { ASPECT_16_9 };
        // One bit is 59.94 Hz and the next 50 Hz.
        let refresh_rates = if mode.height == 576 { 2 } else { 1 }.into();
        Self { resolution: mode.id, progressive: 1, aspect, refresh_rates, ..Self::new_zeroed() }
    }
}

fn check_device(output: u32, device: u32) -> CellResult {
    ensure(output <= 1, UNSUPPORTED_VIDEO_OUT).and(ensure(output == 0 && device == 0, DEVICE_NOT_FOUND))
}

library! { "cellSysutil", bad_pointer = ILLEGAL_PARAMETER;
    fn cellVideoOutGetState(system, output: u32, device: u32, out: Out<State>) -> CellResult {
        check_device(output, device)?;
        system.put(out, State { colour_space: 1, mode: system.video.mode.into(), ..State::new_zeroed() })
    }

    fn cellVideoOutGetResolution(system, id: u32, out: Out<[Be16; 2]>) -> CellResult {
        let mode = all_modes().find(|mode| u32::from(mode.id) == id).ok_or(ILLEGAL_PARAMETER)?;
        system.put(out, [mode.width, mode.height].map(Be16::new))
    }

    fn cellVideoOutConfigure(system, output: u32, configuration: Ptr<Configuration>) -> CellResult {
        let Configuration { resolution, format, aspect, pitch, .. } = system.memory.get(configuration)?;
        ensure(output == 0, UNSUPPORTED_VIDEO_OUT)?;
        ensure(all_modes().any(|mode| mode.id == resolution) && aspect <= ASPECT_16_9, ILLEGAL_CONFIGURATION)?;
        let formats = [BufferFormat::Xrgb, BufferFormat::Xbgr, BufferFormat::Float];
        let format = *formats.get(usize::from(format)).ok_or(ILLEGAL_CONFIGURATION)?;
        let mode = system.video.modes().find(|mode| mode.id == resolution).ok_or(UNSUPPORTED_DISPLAY_MODE)?;
        (system.video.mode, system.video.format, system.video.pitch) = (mode, format, pitch.get());
        Ok(())
    }

    fn cellVideoOutGetConfiguration(system, output: u32, out: Out<Configuration>) -> CellResult {
        ensure(output == 0, UNSUPPORTED_VIDEO_OUT)?;
        let DisplayMode { resolution, aspect, .. } = system.video.mode.into();
        let (format, pitch) = (system.video.format as u8, system.video.pitch.into());
        system.put(out, Configuration { resolution, format, aspect, _reserved: [0; 9], pitch })
    }

    fn cellVideoOutGetDeviceInfo(system, output: u32, device: u32, out: Out<DeviceInfo>) -> CellResult {
        check_device(output, device)?;
        let mut info = DeviceInfo::new_zeroed();
        (info.port, info.colour_space, info.available, info.full_range, info.gamma) = (1, 1, 1, 1, 100.into());
        for (place, mode) in info.modes.iter_mut().zip(system.video.modes()) {
            (*place, info.mode_count) = (mode.into(), info.mode_count + 1);
        }
        system.put(out, info)
    }

    fn cellVideoOutGetNumberOfDevice(_system, output: u32) -> CellResult<bool> {
        ensure(output <= 1, UNSUPPORTED_VIDEO_OUT).map(|()| output == 0)
    }

    fn cellVideoOutGetResolutionAvailability(system, output: u32, id: u32, _aspect: u32) -> CellResult<bool> {
        Ok(cellVideoOutGetNumberOfDevice(system, output)? && system.video.modes().any(|mode| u32::from(mode.id) == id))
    }

    fn cellVideoOutGetConvertCursorColorInfo(system, full_range: Out<u8>) -> CellResult {
        system.put(full_range, 1u8)
    }

    fn cellVideoOutRegisterCallback(system, slot: u32, _callback: Function, _data: u32) -> CellResult {
        system.video.callbacks.get_mut(slot as usize).map(|taken| *taken = true).ok_or(OUT_OF_RANGE)
    }

    fn cellVideoOutUnregisterCallback(system, slot: u32) -> CellResult {
        let taken = system.video.callbacks.get_mut(slot as usize).ok_or(OUT_OF_RANGE)?;
        ensure(std::mem::take(taken), ILLEGAL_PARAMETER)
    }
}
