//! The kernel's sockets. They can be made, bound and waited on, but nothing goes out or comes in.

use std::{collections::BTreeMap, net::Ipv4Addr};

use super::*;

const STREAM: u32 = 1;
const DATAGRAM: u32 = 2;
/// The console's own kinds, for play between peers.
const PEER_DATAGRAM: u32 = 6;
const PEER_STREAM: u32 = 10;

const SOCKET_LEVEL: u32 = 0xffff;
const RECEIVE_TIMEOUT: u32 = 0x1006;
const KIND: u32 = 0x1008;
const NON_BLOCKING: u32 = 0x1100;
const DO_NOT_WAIT: u32 = 0x80;
const WRITABLE: u16 = 4;
const NOT_A_SOCKET: u16 = 0x20;

const MAX_SOCKETS: u32 = 1024;
const MAX_OPTIONS: usize = 64;
const FIRST_FREE_PORT: u16 = 49152;
const TRAFFIC: Wait = Wait::on("the network, which is offline", 0);

pub struct Socket {
    kind: u32,
    address: SocketAddress,
    is_listening: bool,
    /// By level and name.
    options: BTreeMap<[u32; 2], Vec<u8>>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct SocketAddress {
    size: u8,
    family: u8,
    port: Be16,
    host: [u8; 4],
    _zero: [u8; 8],
}

/// One bit for each socket.
pub type SocketSet = [Be32; MAX_SOCKETS as usize / 32];

impl Socket {
    fn is_stream(&self) -> bool {
        matches!(self.kind, STREAM | PEER_STREAM)
    }

    fn option(&self, name: u32) -> &[u8] {
        self.options.get(&[SOCKET_LEVEL, name]).map_or(&[], Vec::as_slice)
    }
}

fn socket(system: &mut System, id: u32) -> CellResult<&mut Socket> {
    system.libraries.network.sockets.get_mut(&id).ok_or(BAD_SOCKET)
}

fn address_at(system: &System, address: Ptr<SocketAddress>, size: u32) -> CellResult<SocketAddress> {
    ensure(size as usize >= size_of::<SocketAddress>(), INVALID)?;
    let address = system.memory.get(address).map_err(|_| BAD_ADDRESS)?;
    ensure(u32::from(address.family) == INTERNET, BAD_FAMILY).map(|()| address)
}

fn is_taken(system: &System, kind: u32, port: Be16) -> bool {
    system.libraries.network.sockets.values().any(|socket| (socket.kind, socket.address.port) == (kind, port))
}

/// Writes as much of a value as there is room for, and how much that was.
fn put_sized(system: &System, place: u32, room: Ptr<Be32>, value: &[u8]) -> CellResult {
    let value = &value[..value.len().min(system.memory.get(room).map_err(|_| BAD_ADDRESS)?.get() as usize)];
    system
        .memory
        .write(place, value)
        .and(system.memory.put(room, Be32::new(value.len() as u32)))
        .map_err(|_| BAD_ADDRESS)
}

/// Why nothing can be sent to an address.
fn reach(system: &mut System, id: u32, address: Ptr<SocketAddress>, size: u32) -> CellResult<u32> {
    let (kind, address) = (socket(system, id)?.kind, address_at(system, address, size)?);
    ensure(Ipv4Addr::from(address.host).is_loopback(), UNREACHABLE)?;
    ensure(is_taken(system, kind, address.port), REFUSED)?;
    Err(system.unsupported("traffic between a title's own sockets"))
}

/// Waits for what never comes, for some microseconds or for ever.
fn idle(system: &mut System, timeout: Option<u64>) {
    if timeout != Some(0) {
        let _timed_out = system.wait(TRAFFIC, timeout.unwrap_or(0));
    }
}

fn micros([seconds, micros]: [Be64; 2]) -> u64 {
    seconds.get().saturating_mul(1_000_000).saturating_add(micros.get())
}

fn receive(system: &mut System, id: u32, flags: u32) -> CellResult<u32> {
    let socket = socket(system, id)?;
    ensure(flags & DO_NOT_WAIT == 0 && socket.option(NON_BLOCKING).iter().all(|&byte| byte == 0), WOULD_BLOCK)?;
    let timeout = FromBytes::read_from_bytes(socket.option(RECEIVE_TIMEOUT)).ok().map(micros);
    idle(system, timeout.filter(|&timeout| timeout != 0));
    Err(WOULD_BLOCK)
}

syscalls! {
    713 fn sys_net_bnet_socket(system, family: u32, kind: u32, _protocol: u32) -> CellResult<u32> {
        ensure(family == INTERNET, BAD_FAMILY)?;
        ensure(matches!(kind, STREAM | DATAGRAM | PEER_DATAGRAM | PEER_STREAM), BAD_PROTOCOL)?;
        let sockets = &mut system.libraries.network.sockets;
        let id = (0..MAX_SOCKETS).find(|id| !sockets.contains_key(id)).ok_or(TOO_MANY_SOCKETS)?;
        let address = SocketAddress { size: 16, family: INTERNET as u8, ..SocketAddress::new_zeroed() };
        let options = [([SOCKET_LEVEL, KIND], kind.to_be_bytes().into())].into();
        sockets.insert(id, Socket { kind, address, is_listening: false, options });
        Ok(id)
    }

    714 fn sys_net_bnet_close(system, id: u32) -> CellResult {
        system.libraries.network.sockets.remove(&id).ok_or(BAD_SOCKET)?;
        Ok(())
    }

    701 fn sys_net_bnet_bind(system, id: u32, address: Ptr<SocketAddress>, size: u32) -> CellResult {
        let &mut Socket { kind, address: old, .. } = socket(system, id)?;
        let wish = address_at(system, address, size)?;
        ensure(old.port == 0, INVALID)?;
        let host = Ipv4Addr::from(wish.host);
        ensure(host.is_unspecified() || host.is_loopback(), ADDRESS_UNAVAILABLE)?;
        let ports = if wish.port == 0 { FIRST_FREE_PORT..=u16::MAX } else { wish.port.get()..=wish.port.get() };
        let port = ports.map(Be16::new).find(|&port| !is_taken(system, kind, port)).ok_or(ADDRESS_IN_USE)?;
        socket(system, id).map(|socket| socket.address = SocketAddress { port, host: wish.host, ..old })
    }

    706 fn sys_net_bnet_listen(system, id: u32, _backlog: i32) -> CellResult {
        let socket = socket(system, id)?;
        ensure(socket.is_stream(), NOT_SUPPORTED).map(|()| socket.is_listening = true)
    }

    700 fn sys_net_bnet_accept(system, id: u32) -> CellResult<u32> {
        ensure(socket(system, id)?.is_listening, INVALID)?;
        receive(system, id, 0)
    }

    702 fn sys_net_bnet_connect(system, id: u32, address: Ptr<SocketAddress>, size: u32) -> CellResult<u32> {
        reach(system, id, address, size)
    }

    710 fn sys_net_bnet_sendto(
        system, id: u32, _data: u32, _length: u32, _flags: u32, address: Ptr<SocketAddress>, size: u32,
    ) -> CellResult<u32> {
        ensure(!socket(system, id)?.is_stream(), NOT_CONNECTED)?;
        ensure(!address.is_null(), NO_DESTINATION)?;
        reach(system, id, address, size)
    }

    /// A message starts with its address, in 64 bits, and that address's size.
    709 fn sys_net_bnet_sendmsg(system, id: u32, message: Ptr<[Be32; 3]>, flags: u32) -> CellResult<u32> {
        let [_, address, size] = system.memory.get(message).map_err(|_| BAD_ADDRESS)?.map(Be32::get);
        sys_net_bnet_sendto(system, id, 0, 0, flags, Ptr::new(address), size)
    }

    707 fn sys_net_bnet_recvfrom(system, id: u32, _buffer: u32, _size: u32, flags: u32) -> CellResult<u32> {
        ensure(!socket(system, id)?.is_stream(), NOT_CONNECTED)?;
        receive(system, id, flags)
    }

    708 fn sys_net_bnet_recvmsg(system, id: u32, _message: u32, flags: u32) -> CellResult<u32> {
        sys_net_bnet_recvfrom(system, id, 0, 0, flags)
    }

    703 fn sys_net_bnet_getpeername(system, id: u32) -> CellResult {
        socket(system, id).and(Err(NOT_CONNECTED))
    }

    712 fn sys_net_bnet_shutdown(system, id: u32, _how: u32) -> CellResult {
        sys_net_bnet_getpeername(system, id)
    }

    704 fn sys_net_bnet_getsockname(system, id: u32, out: u32, room: Ptr<Be32>) -> CellResult {
        let address = socket(system, id)?.address;
        put_sized(system, out, room, address.as_bytes())
    }

    711 fn sys_net_bnet_setsockopt(system, id: u32, level: u32, name: u32, value: u32, size: u32) -> CellResult {
        ensure(socket(system, id)?.options.len() < MAX_OPTIONS && (1..=64).contains(&size), INVALID)?;
        let value = system.memory.read_vec(value, size as usize).map_err(|_| BAD_ADDRESS)?;
        socket(system, id).map(|socket| _ = socket.options.insert([level, name], value))
    }

    /// An option that was never set is 0.
    705 fn sys_net_bnet_getsockopt(system, id: u32, level: u32, name: u32, out: u32, room: Ptr<Be32>) -> CellResult {
        let value = socket(system, id)?.options.get(&[level, name]).cloned().unwrap_or(vec![0; 4]);
        put_sized(system, out, room, &value)
    }

    /// Only a datagram socket is ever ready, and only for writing. An entry is a socket, then the events that
    /// are wanted in the upper half of a word and those that happened in the lower.
    715 fn sys_net_bnet_poll(system, entries: Ptr<[Be32; 2]>, count: u32, milliseconds: i32) -> CellResult<u32> {
        ensure(count <= MAX_SOCKETS, INVALID)?;
        let mut ready = 0;
        for entry in (0..count).map(|index| entries.at(index)) {
            let [id, events] = system.memory.get(entry).map_err(|_| BAD_ADDRESS)?.map(Be32::get);
            let happened = match socket(system, id) {
                Ok(socket) if !socket.is_stream() => (events >> 16) as u16 & WRITABLE,
                Err(_) if id as i32 >= 0 => NOT_A_SOCKET,
                _ => 0,
            };
            ready += u32::from(happened != 0);
            system
                .memory
                .put(entry, [id, events & !0xffff | u32::from(happened)].map(Be32::new))
                .map_err(|_| BAD_ADDRESS)?;
        }
        if ready == 0 {
            idle(system, u64::try_from(milliseconds).ok().map(|milliseconds| milliseconds * 1000));
        }
        Ok(ready)
    }

    716 fn sys_net_bnet_select(
        system, count: u32, reading: Ptr<SocketSet>, writing: Ptr<SocketSet>, failing: Ptr<SocketSet>,
        timeout: Ptr<[Be64; 2]>,
    ) -> CellResult<u32> {
        ensure(count <= MAX_SOCKETS, INVALID)?;
        let timeout = (!timeout.is_null()).then(|| system.memory.get(timeout)).transpose().map_err(|_| BAD_ADDRESS)?;
        let mut ready = 0;
        for (set, is_for_writing) in [(reading, false), (writing, true), (failing, false)] {
            if set.is_null() {
                continue;
            }
            let (asked, mut answer) = (system.memory.get(set).map_err(|_| BAD_ADDRESS)?, SocketSet::new_zeroed());
            for id in (0..count).filter(|id| asked[*id as usize / 32].get() >> (id % 32) & 1 != 0) {
                if !socket(system, id)?.is_stream() && is_for_writing {
                    answer[id as usize / 32] |= 1 << (id % 32);
                    ready += 1;
                }
            }
            system.memory.put(set, answer).map_err(|_| BAD_ADDRESS)?;
        }
        if ready == 0 {
            idle(system, timeout.map(micros));
        }
        Ok(ready)
    }
}
