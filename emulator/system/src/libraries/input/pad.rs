//! cellPad. Port 0 has a DualShock 3 that follows the run's script, and a title can add pads of its own.

use super::{Devices, Ports};
use crate::{PadState, prelude::*};

type PadPorts = Ports<0x8012_1100>;
const BAD_PARAMETER: Failure = PadPorts::BAD_PARAMETER;
const TOO_MANY_DEVICES: Failure = Failure::code(0x8012_1109);

const PORTS: usize = 7;
const VENDOR_AND_PRODUCT: [u16; 2] = [0x054c, 0x0268];
/// A standard pad with pressure, sensors, fine sticks and motors.
const CAPABILITIES: u32 = 0x1f;
const CUSTOM_DEVICE: u32 = 5;
const PRESSURE_ON: u32 = 2;
const SENSORS_ON: u32 = 4;
/// The buttons that sense pressure, by their bits in [`PadState::buttons`], in the order of their words.
const PRESSURE_BITS: [u8; 12] = [5, 7, 4, 6, 12, 13, 14, 15, 10, 11, 8, 9];
/// Lying flat and still.
const SENSORS: [u16; 4] = [512, 399, 512, 512];

/// Two words of heading, two of buttons, four of sticks, twelve of pressure and four of sensors.
type Report = [u16; 24];

#[derive(Default)]
pub struct Pads {
    ports: PadPorts,
    plugged: [Option<Pad>; PORTS],
    settings: [u32; PORTS],
}

#[derive(Clone, Copy, Default)]
struct Pad {
    /// The last report that the title gave a pad of its own.
    custom: Option<Report>,
    last_read: Option<Report>,
    /// Whether the title has been told that it was plugged in.
    is_known: bool,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Data {
    /// How many words there are, or 0 if nothing has changed.
    length: Be32,
    words: [Be16; 64],
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Info {
    ports: Be32,
    connected: Be32,
    _intercepted: Be32,
    status: [Be32; PORTS],
    settings: [Be32; PORTS],
    capabilities: [Be32; PORTS],
    kinds: [Be32; PORTS],
}

impl Pads {
    fn at(&mut self, port: u32) -> CellResult<&mut Pad> {
        let (index, count) = (self.ports.index(port)?, self.ports.count()?);
        self.plugged.get_mut(index).filter(|_| port < count).and_then(Option::as_mut).ok_or(PadPorts::NO_DEVICE)
    }

    fn custom(&mut self, port: u32) -> CellResult<&mut Report> {
        self.at(port)?.custom.as_mut().ok_or(PadPorts::NO_DEVICE)
    }

    /// Changes the settings under `mask`. A port keeps them for a pad that is plugged in later.
    fn set(&mut self, port: u32, mask: u32, bits: u32) -> CellResult {
        let index = self.ports.index(port)?;
        self.settings.iter_mut().skip(index).take(1).for_each(|setting| *setting = *setting & !mask | bits & mask);
        Ok(())
    }

    fn switch(&mut self, port: u32, setting: u32, mode: u32) -> CellResult {
        self.ports.index(port).and(ensure(mode <= 1, BAD_PARAMETER))?;
        self.set(port, setting, setting * mode)
    }

    fn info(&mut self) -> CellResult<Info> {
        let (mut info, count) = (Info::new_zeroed(), self.ports.count()?.min(PORTS as u32));
        (info.ports, info.settings) = (count.into(), self.settings.map(Be32::new));
        for (port, pad) in self.plugged.iter_mut().enumerate().take(count as usize) {
            let Some(pad) = pad else { continue };
            info.connected += 1;
            info.status[port].set(if std::mem::replace(&mut pad.is_known, true) { 1 } else { 3 });
            info.capabilities[port].set(CAPABILITIES);
            info.kinds[port].set(pad.custom.map_or(0, |_| CUSTOM_DEVICE));
        }
        Ok(info)
    }
}

fn report(state: PadState) -> Report {
    let mut report = [0; 24];
    [report[2], report[3]] = state.buttons.to_le_bytes().map(u16::from);
    report[4..8].copy_from_slice(&state.axes.map(u16::from));
    report[8..20].copy_from_slice(&PRESSURE_BITS.map(|bit| (state.buttons >> bit & 1) * 0xff));
    report[20..].copy_from_slice(&SENSORS);
    report
}

/// The words are there even when the length says that they are old, since programs do read them then.
fn read(system: &mut System, port: u32) -> CellResult<Data> {
    let (scripted, pads) = (system.options.pad.at(system.counts.flips), &mut system.libraries.input.pads);
    let mut report = pads.at(port)?.custom.unwrap_or_else(|| report(scripted));
    let setting = pads.settings[port as usize];
    let length = if setting & SENSORS_ON != 0 {
        24
    } else if setting & PRESSURE_ON != 0 {
        20
    } else {
        8
    };
    [report[0], report[1]] = [0, 0x70 | (length as u16 / 2)];
    report[length..].fill(0);
    if setting & PRESSURE_ON == 0 {
        report[8..20].fill(0);
    }
    let is_new = pads.at(port)?.last_read.replace(report) != Some(report);
    let words = std::array::from_fn(|index| report.get(index).copied().unwrap_or(0).into());
    Ok(Data { length: if is_new { length as u32 } else { 0 }.into(), words })
}

library! { "sys_io", bad_pointer = BAD_PARAMETER;
    fn cellPadInit(system, ports: u32) -> CellResult {
        let pads = &mut system.libraries.input.pads;
        pads.ports.start(ports).map(|()| pads.plugged[0] = Some(Pad::default()))
    }

    fn cellPadEnd(system) -> CellResult {
        std::mem::take(&mut system.libraries.input.pads).ports.end()
    }

    fn cellPadGetInfo2(system, out: Out<Info>) -> CellResult {
        let info = system.libraries.input.pads.info()?;
        system.put(out, info)
    }

    fn cellPadGetInfo(system, out: Out<Devices>) -> CellResult {
        let (pads, mut devices) = (&mut system.libraries.input.pads, Devices::new_zeroed());
        devices.ports.set(pads.ports.count()?);
        for port in (0..PORTS).filter(|&port| pads.at(port as u32).is_ok()) {
            [devices.vendors[port], devices.products[port]] = VENDOR_AND_PRODUCT.map(Be16::new);
            (devices.is_connected[port], devices.connected) = (1, devices.connected + 1);
        }
        system.put(out, devices)
    }

    /// After the usual information come each pad's class and profile, which are 0 for a standard one.
    fn cellPadPeriphGetInfo(system, out: Out<[Be32; 3 + 6 * PORTS]>) -> CellResult {
        system.put(out, [Be32::ZERO; _])?;
        cellPadGetInfo2(system, Out::new(&system.memory, out.pointer().address())?)
    }

    fn cellPadGetData(system, port: u32, out: Out<Data>) -> CellResult {
        read(system, port).and_then(|data| system.put(out, data))
    }

    fn cellPadGetDataExtra(system, port: u32, kind: Option<Out<Be32>>, out: Out<Data>) -> CellResult {
        cellPadGetData(system, port, out).and_then(|()| system.put_if(kind, 0))
    }

    fn cellPadPeriphGetData(system, port: u32, class_and_profile: Out<[Be32; 2]>) -> CellResult {
        cellPadGetData(system, port, Out::new(&system.memory, class_and_profile.pointer().at(1).address())?)?;
        system.put(class_and_profile, [Be32::ZERO; 2])
    }

    fn cellPadClearBuf(system, port: u32) -> CellResult {
        system.libraries.input.pads.at(port).map(|pad| pad.last_read = None)
    }

    fn cellPadGetCapabilityInfo(system, port: u32, out: Out<[Be32; 32]>) -> CellResult {
        system.libraries.input.pads.at(port)?;
        system.put(out, std::array::from_fn(|index| Be32::new(if index == 0 { CAPABILITIES } else { 0 })))
    }

    fn cellPadInfoPressMode(system, port: u32) -> CellResult<bool> {
        system.libraries.input.pads.at(port).map(|_| true)
    }

    fn cellPadInfoSensorMode(system, port: u32) -> CellResult<bool> {
        cellPadInfoPressMode(system, port)
    }

    fn cellPadSetPortSetting(system, port: u32, setting: u32) -> CellResult {
        system.libraries.input.pads.set(port, PRESSURE_ON | SENSORS_ON, setting)
    }

    fn cellPadSetPressMode(system, port: u32, mode: u32) -> CellResult {
        system.libraries.input.pads.switch(port, PRESSURE_ON, mode)
    }

    fn cellPadSetSensorMode(system, port: u32, mode: u32) -> CellResult {
        system.libraries.input.pads.switch(port, SENSORS_ON, mode)
    }

    /// Nobody feels the motors.
    fn cellPadSetActDirect(system, port: u32, motors: Ptr<[u8; 8]>) -> CellResult {
        system.libraries.input.pads.at(port)?;
        ensure(system.memory.get(motors)?[2..] == [0; 6], BAD_PARAMETER)
    }

    /// A custom pad's handle is its port.
    fn cellPadLddRegisterController(system) -> CellResult<u32> {
        let pads = &mut system.libraries.input.pads;
        let port = pads.plugged.iter().take(pads.ports.count()? as usize).position(Option::is_none);
        let port = port.ok_or(TOO_MANY_DEVICES)?;
        pads.plugged[port] = Some(Pad { custom: Some(report(PadState::default())), ..Pad::default() });
        Ok(port as u32)
    }

    fn cellPadLddGetPortNo(system, handle: u32) -> CellResult<u32> {
        system.libraries.input.pads.custom(handle).map(|_| handle)
    }

    fn cellPadLddDataInsert(system, handle: u32, data: Ptr<Data>) -> CellResult {
        let (report, words) = (system.libraries.input.pads.custom(handle)?, system.memory.get(data)?.words);
        *report = std::array::from_fn(|index| words[index].get());
        Ok(())
    }

    fn cellPadLddUnregisterController(system, handle: u32) -> CellResult {
        let pads = &mut system.libraries.input.pads;
        pads.custom(handle)?;
        pads.plugged[handle as usize] = None;
        Ok(())
    }
}
