//! Internet addresses and their text.

use std::net::Ipv4Addr;

use super::*;

const NONE: u32 = u32::MAX;
const TEXT_SIZE: u32 = 16;

/// One to four numbers with dots between them, each written as in C.
fn parts(system: &System, text: Ptr<CStr>) -> CellResult<Option<Vec<u32>>> {
    let number = |part: &str| {
        let (digits, radix) =
            part.strip_prefix("0x").map_or((part, if part.starts_with('0') { 8 } else { 10 }), |it| (it, 16));
        u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
    };
    let text = String::from_utf8_lossy(&system.text(text, 64)?).to_lowercase();
    Ok(text.split('.').map(number).collect::<Option<Vec<_>>>().filter(|parts| parts.len() <= 4))
}

/// The last number fills all the bytes that the others leave.
fn parse(system: &System, text: Ptr<CStr>) -> CellResult<Option<u32>> {
    Ok(parts(system, text)?.and_then(|parts| {
        let (&last, first) = parts.split_last()?;
        let fits = first.iter().all(|&part| part <= 0xff) && last <= u32::MAX >> (8 * first.len());
        fits.then(|| first.iter().zip([24, 16, 8]).fold(last, |address, (part, shift)| address | part << shift))
    }))
}

/// How many bits of an address name the host, by its class.
fn host_bits(address: u32) -> u32 {
    24 - 8 * address.leading_ones().min(2)
}

library! { "sys_net";
    fn inet_addr(system, text: Ptr<CStr>) -> CellResult<u32> {
        Ok(parse(system, text)?.unwrap_or(NONE))
    }

    fn inet_aton(system, text: Ptr<CStr>, out: Option<Out<Be32>>) -> CellResult<bool> {
        parse(system, text)?.map_or(Ok(false), |address| system.put_if(out, address).map(|()| true))
    }

    fn inet_network(system, text: Ptr<CStr>) -> CellResult<u32> {
        let bytes = parts(system, text)?.filter(|parts| parts.iter().all(|&part| part <= 0xff));
        Ok(bytes.map_or(NONE, |bytes| bytes.into_iter().fold(0, |number, byte| number << 8 | byte)))
    }

    fn inet_pton(system, family: u32, text: Ptr<CStr>, out: Out<Be32>) -> CellResult<bool> {
        with_errno(system, |_| ensure(family == INTERNET, BAD_FAMILY))?;
        let address = String::from_utf8_lossy(&system.text(text, 64)?).parse::<Ipv4Addr>();
        address.map_or(Ok(false), |address| system.put(out, address.to_bits()).map(|()| true))
    }

    fn inet_ntop(system, family: u32, address: Ptr<[u8; 4]>, out: Ptr<u8>, room: u32) -> CellResult<u32> {
        let text = Ipv4Addr::from(system.memory.get(address)?).to_string();
        match ensure(family == INTERNET, BAD_FAMILY).and(ensure(text.len() < room as usize, NO_SPACE)) {
            Ok(()) => system.put_text(out, room, text.as_bytes()).map(|()| out.address()),
            Err(code) => set_errno(system, code).map(|()| 0),
        }
    }

    fn inet_ntoa(system, address: u32) -> CellResult<u32> {
        let place = system.libraries.network.text.map_or_else(|| system.allocate(TEXT_SIZE, 1), Ok)?;
        system.libraries.network.text = Some(place);
        system.put_text(Ptr::new(place), TEXT_SIZE, Ipv4Addr::from(address).to_string().as_bytes()).map(|()| place)
    }

    fn inet_netof(_system, address: u32) -> CellResult<u32> {
        Ok(address >> host_bits(address))
    }

    fn inet_lnaof(_system, address: u32) -> CellResult<u32> {
        Ok(address & ((1 << host_bits(address)) - 1))
    }

    fn inet_makeaddr(_system, network: u32, host: u32) -> CellResult<u32> {
        let bits = [(1 << 7, 24), (1 << 16, 16), (1 << 24, 8)].into_iter().find(|class| network < class.0);
        Ok(bits.map_or(network | host, |(_, bits)| network << bits | host & ((1 << bits) - 1)))
    }
}
