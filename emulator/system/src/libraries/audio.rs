//! cellAudio: ports that are rings of blocks in guest memory, mixed to stereo on the virtual clock.

use crate::{Event, kernel::event_queue::QueueEvent, prelude::*};

const ALREADY_INITIALISED: Failure = Failure::code(0x8031_0701);
const NOT_INITIALISED: Failure = Failure::code(0x8031_0703);
const BAD_PARAMETER: Failure = Failure::code(0x8031_0704);
const PORTS_FULL: Failure = Failure::code(0x8031_0705);
const ALREADY_RUNNING: Failure = Failure::code(0x8031_0706);
const NOT_OPEN: Failure = Failure::code(0x8031_0707);
const NOT_RUNNING: Failure = Failure::code(0x8031_0708);
const BAD_QUEUE_KEY: Failure = Failure::code(0x8031_0709);
const NO_QUEUE: Failure = Failure::code(0x8031_070d);
const TAG_NOT_FOUND: Failure = Failure::code(0x8031_070f);

/// Samples of each channel in a block.
const BLOCK: usize = 256;
const PERIOD: u64 = clock::CLOCK_HZ * BLOCK as u64 / 48_000;
const HAS_LEVEL: u64 = 0x1000;
/// The status of a port.
const READY: u32 = 1;
const RUNNING: u32 = 2;
const CLOSED: u32 = 0x1010;
const FIRST_QUEUE_KEY: u64 = 0x8000_4d49_4f32_3221;
const MAX_QUEUES: usize = 64;
/// How much of each of eight channels goes left and right: front, centre, bass, sides and rear.
const DOWN_MIX: [[f32; 2]; 8] = {
    const HALF_POWER: f32 = std::f32::consts::FRAC_1_SQRT_2;
    let (left, right) = ([HALF_POWER, 0.0], [0.0, HALF_POWER]);
    [[1.0, 0.0], [0.0, 1.0], [HALF_POWER; 2], [0.0; 2], left, right, left, right]
};

pub struct Audio {
    ports: [Option<Port>; 8],
    /// The keys of the queues that hear of every block.
    queues: Vec<u64>,
    /// Blocks mixed so far, which is the tag of the next.
    mixed: u64,
    started: u64,
    mixer: Alarm,
}

#[derive(Clone, Copy)]
struct Port {
    channels: u32,
    blocks: u32,
    /// The ring. After it comes the index of the next block to be read, for the guest to see.
    address: u32,
    next: u32,
    level: f32,
    is_running: bool,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct PortParameters {
    channels: Be64,
    blocks: Be64,
    attributes: Be64,
    level: BeF32,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct PortConfiguration {
    index_address: Be32,
    status: Be32,
    channels: Be64,
    blocks: Be64,
    size: Be32,
    address: Be32,
}

impl Port {
    fn block_size(&self) -> u32 {
        self.channels * (BLOCK * size_of::<f32>()) as u32
    }

    fn block(&self, index: u32) -> u32 {
        self.address + index % self.blocks * self.block_size()
    }

    fn size(&self) -> u32 {
        self.blocks * self.block_size()
    }
}

fn audio(system: &mut System) -> CellResult<&mut Audio> {
    system.libraries.audio.as_mut().ok_or(NOT_INITIALISED)
}

fn slot(system: &mut System, number: u32) -> CellResult<&mut Option<Port>> {
    audio(system)?.ports.get_mut(number as usize).ok_or(BAD_PARAMETER)
}

fn port(system: &mut System, number: u32) -> CellResult<&mut Port> {
    slot(system, number)?.as_mut().ok_or(NOT_OPEN)
}

/// Hosts disagree on the bits of a NaN, so none is let out.
fn audible(sample: f32) -> f32 {
    if sample.is_nan() { 0.0 } else { sample }
}

fn samples(system: &System, address: u32, channels: u32) -> CellResult<Vec<f32>> {
    let bytes = system.memory.read_vec(address, channels as usize * BLOCK * size_of::<f32>())?;
    Ok(bytes.as_chunks().0.iter().map(|&bytes| audible(f32::from_be_bytes(bytes))).collect())
}

/// Plays the next block of every running port, and silences it for the guest to fill again.
fn mix(system: &mut System) -> CellResult {
    let (mut stereo, ports) = (None, audio(system)?.ports);
    for (number, slot) in (0..).zip(ports) {
        let Some(running) = slot.filter(|port| port.is_running) else { continue };
        let (block, next) = (running.block(running.next), (running.next + 1) % running.blocks);
        let samples = samples(system, block, running.channels)?;
        let pairs = stereo.get_or_insert([[0f32; 2]; BLOCK]);
        for (pair, frame) in pairs.iter_mut().zip(samples.chunks(running.channels as usize)) {
            for (sample, weights) in frame.iter().zip(DOWN_MIX) {
                *pair = [0, 1].map(|side| pair[side] + audible(sample * running.level * weights[side]));
            }
        }
        system.memory.fill(block, running.block_size() as usize, 0)?;
        system.memory.put(Ptr::new(running.address + running.size()), Be64::new(next.into()))?;
        port(system, number)?.next = next;
        system.count_work(samples.len() as u64);
    }
    if let Some(stereo) = stereo {
        system.emit(Event::Audio(&stereo.map(|pair| pair.map(|sample| audible(sample).clamp(-1.0, 1.0)))));
    }
    audio(system)?.mixed += 1;
    for key in audio(system)?.queues.clone() {
        // A queue that is full, or gone, misses the event.
        let queue = system.objects.find(Kind::EventQueue, key);
        let _ = queue.and_then(|queue| system.send_event(queue, QueueEvent { source: key, data: [0; 3] }));
    }
    Ok(())
}

/// Adds a block of samples, in the first `channels` channels, to the block after the one that is played next.
fn add(system: &mut System, number: u32, source: u32, count: u32, volume: f32, channels: Option<u32>) -> CellResult {
    let port = *port(system, number)?;
    let (channels, block) = (channels.unwrap_or(port.channels), port.block(port.next + 1));
    ensure(count as usize == BLOCK && channels <= port.channels, BAD_PARAMETER)?;
    let (added, mut sums) = (samples(system, source, channels)?, samples(system, block, port.channels)?);
    for (sums, added) in sums.chunks_mut(port.channels as usize).zip(added.chunks(channels as usize)) {
        sums.iter_mut().zip(added).for_each(|(sum, sample)| *sum = audible(*sum + sample * volume));
    }
    Ok(system.memory.write(block, sums.into_iter().map(BeF32::new).collect::<Vec<_>>().as_bytes())?)
}

library! { "cellAudio", bad_pointer = BAD_PARAMETER;
    fn cellAudioInit(system) -> CellResult {
        ensure(system.libraries.audio.is_none(), ALREADY_INITIALISED)?;
        let mixer = system.every(PERIOD, |system| mix(system).expect("the library's own memory stays mapped"));
        system.libraries.audio =
            Some(Audio { ports: [None; 8], queues: Vec::new(), mixed: 0, started: system.now(), mixer });
        Ok(())
    }

    fn cellAudioQuit(system) -> CellResult {
        let Audio { ports, mixer, .. } = system.libraries.audio.take().ok_or(NOT_INITIALISED)?;
        system.cancel(mixer);
        ports.iter().flatten().try_for_each(|port| system.free(port.address))
    }

    fn cellAudioPortOpen(system, parameters: Ptr<PortParameters>, out: Out<Be32>) -> CellResult {
        let number = audio(system)?.ports.iter().position(Option::is_none);
        let PortParameters { channels, blocks, attributes, level } = system.memory.get(parameters)?;
        ensure(matches!(channels.get(), 2 | 8) && matches!(blocks.get(), 2 | 4 | 8 | 16 | 32), BAD_PARAMETER)?;
        let (number, channels, blocks) = (number.ok_or(PORTS_FULL)? as u32, channels.get() as u32, blocks.get() as u32);
        let level = if attributes & HAS_LEVEL != 0 && level.get() >= 0.0 { level.get() } else { 1.0 };
        let mut port = Port { channels, blocks, address: 0, next: 0, level, is_running: false };
        port.address = system.allocate(port.size() + size_of::<Be64>() as u32, 128)?;
        *slot(system, number)? = Some(port);
        system.put(out, number)
    }

    fn cellAudioPortClose(system, number: u32) -> CellResult {
        let port = slot(system, number)?.take().ok_or(NOT_OPEN)?;
        system.free(port.address)
    }

    fn cellAudioPortStart(system, number: u32) -> CellResult {
        ensure(!std::mem::replace(&mut port(system, number)?.is_running, true), ALREADY_RUNNING)
    }

    fn cellAudioPortStop(system, number: u32) -> CellResult {
        ensure(slot(system, number)?.as_mut().is_some_and(|port| std::mem::take(&mut port.is_running)), NOT_RUNNING)
    }

    fn cellAudioGetPortConfig(system, number: u32, out: Out<PortConfiguration>) -> CellResult {
        let configuration = match *slot(system, number)? {
            None => PortConfiguration { status: CLOSED.into(), ..PortConfiguration::new_zeroed() },
            Some(port) => PortConfiguration {
                index_address: (port.address + port.size()).into(),
                status: if port.is_running { RUNNING } else { READY }.into(),
                channels: u64::from(port.channels).into(),
                blocks: u64::from(port.blocks).into(),
                size: port.size().into(),
                address: port.address.into(),
            },
        };
        system.put(out, configuration)
    }

    fn cellAudioSetPortLevel(system, number: u32, level: f32) -> CellResult {
        let port = port(system, number)?;
        ensure(level >= 0.0, BAD_PARAMETER).map(|()| port.level = level)
    }

    /// The tag that a block will have when it is next played.
    fn cellAudioGetPortBlockTag(system, number: u32, block: u64, tag: Out<Be64>) -> CellResult {
        let (Port { blocks, next, .. }, mixed) = (*port(system, number)?, audio(system)?.mixed);
        ensure(block < blocks.into(), BAD_PARAMETER)?;
        system.put(tag, mixed + u64::from((block as u32 + blocks - next) % blocks))
    }

    /// The system time at which the block with a tag was played.
    fn cellAudioGetPortTimestamp(system, number: u32, tag: u64, time: Out<Be64>) -> CellResult {
        port(system, number)?;
        let &mut Audio { mixed, started, .. } = audio(system)?;
        ensure(tag < mixed, TAG_NOT_FOUND)?;
        system.put(time, (started + (tag + 1) * PERIOD) / clock::micros(1))
    }

    fn cellAudioAddData(system, number: u32, source: u32, count: u32, volume: f32) -> CellResult {
        add(system, number, source, count, volume, None)
    }

    fn cellAudioAdd2chData(system, number: u32, source: u32, count: u32, volume: f32) -> CellResult {
        add(system, number, source, count, volume, Some(2))
    }

    fn cellAudioAdd6chData(system, number: u32, source: u32, volume: f32) -> CellResult {
        add(system, number, source, BLOCK as u32, volume, Some(6))
    }

    fn cellAudioCreateNotifyEventQueue(system, id: Out<Be32>, key: Out<Be64>) -> CellResult {
        let mut keys = (FIRST_QUEUE_KEY..).take(MAX_QUEUES);
        let free = keys.find(|&key| system.objects.find(Kind::EventQueue, key).is_err()).ok_or(NO_QUEUE)?;
        let queue = system.create_event_queue(free, 2, Order::Fifo, false).map_err(|_| NO_QUEUE)?;
        system.put(id, queue).and(system.put(key, free))
    }

    fn cellAudioCreateNotifyEventQueueEx(system, id: Out<Be32>, key: Out<Be64>, flags: u32) -> CellResult {
        if flags != 0 {
            return Err(system.unsupported("cellAudioCreateNotifyEventQueueEx with flags"));
        }
        cellAudioCreateNotifyEventQueue(system, id, key)
    }

    fn cellAudioSetNotifyEventQueue(system, key: u64) -> CellResult {
        let exists = system.objects.find(Kind::EventQueue, key).is_ok();
        let queues = &mut audio(system)?.queues;
        ensure(exists && !queues.contains(&key) && queues.len() < MAX_QUEUES, BAD_QUEUE_KEY).map(|()| queues.push(key))
    }

    fn cellAudioRemoveNotifyEventQueue(system, key: u64) -> CellResult {
        let queues = &mut audio(system)?.queues;
        queues.remove(queues.iter().position(|&known| known == key).ok_or(BAD_QUEUE_KEY)?);
        Ok(())
    }

    /// The flags choose the moment within a block's period, and here a block is mixed in an instant.
    fn cellAudioSetNotifyEventQueueEx(system, key: u64, _flags: u32) -> CellResult {
        cellAudioSetNotifyEventQueue(system, key)
    }

    fn cellAudioRemoveNotifyEventQueueEx(system, key: u64, _flags: u32) -> CellResult {
        cellAudioRemoveNotifyEventQueue(system, key)
    }
}
