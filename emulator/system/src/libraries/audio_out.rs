//! Audio out: one HDMI device that takes stereo PCM at 48 kHz.

use crate::prelude::*;

const ILLEGAL_CONFIGURATION: Failure = Failure::code(0x8002_b241);
const ILLEGAL_PARAMETER: Failure = Failure::code(0x8002_b242);
const DEVICE_NOT_FOUND: Failure = Failure::code(0x8002_b244);
const UNSUPPORTED_AUDIO_OUT: Failure = Failure::code(0x8002_b245);
const UNSUPPORTED_SOUND_MODE: Failure = Failure::code(0x8002_b246);

const PCM: u8 = 0;
const CHANNELS: u8 = 2;
const RATE_48_KHZ: u8 = 4;
/// The coding, the channels, the rate, and a word for the speakers' layout.
const MODE: [u8; 8] = [PCM, CHANNELS, RATE_48_KHZ, 0, 0, 0, 0, 1];

/// How the title asked for eight channels to be mixed down.
#[derive(Default)]
pub struct DownMixer(Be32);

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Configuration {
    channels: u8,
    coding: u8,
    _reserved: [u8; 10],
    down_mixer: Be32,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct State {
    /// Enabled, and not encoded.
    _state_and_coding: [u8; 8],
    down_mixer: Be32,
    mode: [u8; 8],
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct DeviceInfo {
    _port: u8,
    mode_count: u8,
    state: u8,
    _reserved_and_latency: [u8; 5],
    modes: [[u8; 8]; 16],
}

fn check_device(system: &mut System, output: u32, device: u32) -> CellResult {
    ensure(cellAudioOutGetNumberOfDevice(system, output)? && device == 0, DEVICE_NOT_FOUND)
}

library! { "cellSysutil", bad_pointer = ILLEGAL_PARAMETER;
    fn cellAudioOutGetNumberOfDevice(_system, output: u32) -> CellResult<bool> {
        ensure(output <= 1, ILLEGAL_PARAMETER).map(|()| output == 0)
    }

    /// The most channels that the device takes in this form.
    fn cellAudioOutGetSoundAvailability(_system, output: u32, coding: u32, rate: u32) -> CellResult<u32> {
        Ok(if (output, coding, rate) == (0, PCM.into(), RATE_48_KHZ.into()) { CHANNELS.into() } else { 0 })
    }

    fn cellAudioOutGetSoundAvailability2(
        system, output: u32, coding: u32, rate: u32, channels: u32,
    ) -> CellResult<u32> {
        cellAudioOutGetSoundAvailability(system, output, coding, rate)
            .map(|most| if most == channels { most } else { 0 })
    }

    fn cellAudioOutGetState(system, output: u32, device: u32, out: Out<State>) -> CellResult {
        check_device(system, output, device)?;
        system.put(out, State { down_mixer: system.libraries.down_mixer.0, mode: MODE, ..State::new_zeroed() })
    }

    fn cellAudioOutGetDeviceInfo(system, output: u32, device: u32, out: Out<DeviceInfo>) -> CellResult {
        check_device(system, output, device)?;
        let mut info = DeviceInfo { mode_count: 1, state: 1, ..DeviceInfo::new_zeroed() };
        info.modes[0] = MODE;
        system.put(out, info)
    }

    fn cellAudioOutConfigure(system, output: u32, configuration: Ptr<Configuration>) -> CellResult {
        let Configuration { channels, coding, down_mixer, .. } = system.memory.get(configuration)?;
        ensure(output == 0, UNSUPPORTED_AUDIO_OUT)?;
        ensure(down_mixer <= 2, ILLEGAL_CONFIGURATION)?;
        ensure((coding, channels) == (PCM, CHANNELS), UNSUPPORTED_SOUND_MODE)?;
        system.libraries.down_mixer.0 = down_mixer;
        Ok(())
    }

    fn cellAudioOutGetConfiguration(system, output: u32, out: Out<Configuration>) -> CellResult {
        ensure(output == 0, UNSUPPORTED_AUDIO_OUT)?;
        let down_mixer = system.libraries.down_mixer.0;
        system.put(out, Configuration { channels: CHANNELS, coding: PCM, _reserved: [0; 10], down_mixer })
    }

    fn cellAudioOutSetCopyControl(_system, output: u32, control: u32) -> CellResult {
        ensure(output <= 1 && control <= 2, ILLEGAL_PARAMETER)
    }
}
