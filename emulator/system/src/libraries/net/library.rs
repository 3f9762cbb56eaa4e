//! sys_net: the socket calls with C's conventions, and the resolver.

use super::{sockets::*, *};

const HOST_NOT_FOUND: u32 = 1;

/// Defines library functions that each make a system call with their own arguments.
macro_rules! over_the_kernel {
    ($($name:ident = $call:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        library! { "sys_net"; $(
            fn $name(system $(, $argument: $type)*) -> CellResult<$result> {
                with_errno(system, |system| $call(system $(, $argument)*))
            }
        )* }
    };
}

pub mod thin {
    use super::*;

    over_the_kernel! {
        socket = sys_net_bnet_socket(family: u32, kind: u32, protocol: u32) -> u32;
        socketclose = sys_net_bnet_close(id: u32) -> ();
        bind = sys_net_bnet_bind(id: u32, address: Ptr<SocketAddress>, size: u32) -> ();
        listen = sys_net_bnet_listen(id: u32, backlog: i32) -> ();
        accept = sys_net_bnet_accept(id: u32) -> u32;
        connect = sys_net_bnet_connect(id: u32, address: Ptr<SocketAddress>, size: u32) -> u32;
        sendto = sys_net_bnet_sendto(
            id: u32, data: u32, length: u32, flags: u32, to: Ptr<SocketAddress>, size: u32
        ) -> u32;
        sendmsg = sys_net_bnet_sendmsg(id: u32, message: Ptr<[Be32; 3]>, flags: u32) -> u32;
        recv = sys_net_bnet_recvfrom(id: u32, buffer: u32, size: u32, flags: u32) -> u32;
        recvfrom = sys_net_bnet_recvfrom(id: u32, buffer: u32, size: u32, flags: u32) -> u32;
        recvmsg = sys_net_bnet_recvmsg(id: u32, message: u32, flags: u32) -> u32;
        getpeername = sys_net_bnet_getpeername(id: u32) -> ();
        getsockname = sys_net_bnet_getsockname(id: u32, out: u32, room: Ptr<Be32>) -> ();
        shutdown = sys_net_bnet_shutdown(id: u32, how: u32) -> ();
        setsockopt = sys_net_bnet_setsockopt(id: u32, level: u32, name: u32, value: u32, size: u32) -> ();
        getsockopt = sys_net_bnet_getsockopt(id: u32, level: u32, name: u32, out: u32, room: Ptr<Be32>) -> ();
        socketpoll = sys_net_bnet_poll(entries: Ptr<[Be32; 2]>, count: u32, milliseconds: i32) -> u32;
        socketselect = sys_net_bnet_select(
            count: u32, reading: Ptr<SocketSet>, writing: Ptr<SocketSet>, failing: Ptr<SocketSet>,
            timeout: Ptr<[Be64; 2]>
        ) -> u32;
    }
}

library! { "sys_net";
    /// The memory that the title gives is for buffers, and none is ever filled.
    fn sys_net_initialize_network_ex(system, parameters: Ptr<[Be32; 2]>) -> CellResult {
        let [memory, size] = system.memory.get(parameters)?;
        Ok(system.memory.check(memory.get(), size.get() as usize, Access::ReadWrite)?)
    }

    fn sys_net_finalize_network(system) -> CellResult {
        system.libraries.network.sockets.clear();
        Ok(())
    }

    /// A thread's context is two words of its own storage, so there is nothing to free.
    fn sys_net_free_thread_context(_system, _thread: u64, _flags: u32) -> CellResult {
        Ok(())
    }

    fn _sys_net_errno_loc(system) -> CellResult<u32> {
        Ok(system.current_mut().tls + ERRNO)
    }

    fn _sys_net_h_errno_loc(system) -> CellResult<u32> {
        Ok(system.current_mut().tls + HOST_ERRNO)
    }

    fn send(system, id: u32, data: u32, length: u32, flags: u32) -> CellResult<u32> {
        thin::sendto(system, id, data, length, flags, Ptr::new(0), 0)
    }

    fn gethostbyaddr(system) -> CellResult<u32> {
        let place = _sys_net_h_errno_loc(system)?;
        Ok(system.memory.write_u32(place, HOST_NOT_FOUND).map(|()| 0)?)
    }

    fn gethostbyname(system, _name: Ptr<CStr>) -> CellResult<u32> {
        gethostbyaddr(system)
    }
}
