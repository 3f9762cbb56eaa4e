//! Asynchronous reads and writes, carried out in order by a library thread that then calls back.

use std::collections::{BTreeSet, VecDeque};

use super::GuestPath;
use crate::{prelude::*, scheduler::NewThread};

const MAX_PENDING: usize = 64;
const WORK: Wait = Wait::on("a file request", 0);
/// About what a request takes on a console's disk, so that its caller returns before its callback runs.
const LATENCY: u64 = clock::micros(1000);

#[derive(Default)]
pub struct Aio {
    devices: BTreeSet<Vec<u8>>,
    pending: VecDeque<Job>,
    issued: u32,
    has_thread: bool,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Request {
    fd: Be32,
    _padding: Be32,
    offset: Be64,
    buffer: Be32,
    _more_padding: Be32,
    size: Be64,
}

struct Job {
    id: u32,
    request: Ptr<Request>,
    callback: Function,
    writes: bool,
    cancelled: bool,
}

fn submit(system: &mut System, request: Ptr<Request>, id: Out<Be32>, callback: Function, writes: bool) -> CellResult {
    let path = system.files.path_of(system.memory.get(request)?.fd.get())?;
    ensure(system.libraries.aio.devices.contains(path.device()), EINVAL)?;
    ensure(system.libraries.aio.pending.len() < MAX_PENDING, EBUSY)?;
    if !system.libraries.aio.has_thread {
        system.spawn(NewThread::service("file requests", 512), serve)?;
    }
    let aio = &mut system.libraries.aio;
    (aio.has_thread, aio.issued) = (true, aio.issued.wrapping_add(1));
    aio.pending.push_back(Job { id: aio.issued, request, callback, writes, cancelled: false });
    system.wake_one(WORK, Ok(0));
    system.put(id, system.libraries.aio.issued)
}

fn serve(system: &mut System) -> CellResult<u64> {
    loop {
        if system.libraries.aio.pending.is_empty() {
            system.wait(WORK, 0)?;
        }
        system.sleep(LATENCY);
        let Some(job) = system.libraries.aio.pending.pop_front() else { continue };
        let (error, count) = match carry_out(system, &job) {
            Ok(count) => (0, count),
            Err(Failure::Code(code)) => (code as i32 as u64, 0),
            Err(ending) => return Err(ending),
        };
        system.call_handler(job.callback, &[job.request.address().into(), error, job.id.into(), count])?;
    }
}

fn carry_out(system: &mut System, job: &Job) -> CellResult<u64> {
    ensure(!job.cancelled, ECANCELED)?;
    let transfer = if job.writes { System::write_file } else { System::read_file };
    let done = system.memory.get(job.request).map_err(Failure::from).and_then(|request| {
        transfer(system, request.fd.get(), Some(request.offset.get()), request.buffer.get(), request.size.get())
    });
    done.map_err(|failure| if matches!(failure, Failure::BadPointer(_)) { EFAULT } else { failure })
}

fn device(system: &mut System, mount: Ptr<CStr>) -> CellResult<Vec<u8>> {
    let path: GuestPath = system.path(mount)?;
    ensure(system.files.tree.exists(&path), EINVAL).map(|()| path.device().into())
}

library! { "sys_fs", bad_pointer = EFAULT;
    fn cellFsAioInit(system, mount: Ptr<CStr>) -> CellResult {
        device(system, mount).map(|device| _ = system.libraries.aio.devices.insert(device))
    }

    fn cellFsAioFinish(system, mount: Ptr<CStr>) -> CellResult {
        let device = device(system, mount)?;
        ensure(system.libraries.aio.devices.remove(&device), EINVAL)
    }

    fn cellFsAioRead(system, request: Ptr<Request>, id: Out<Be32>, callback: Function) -> CellResult {
        submit(system, request, id, callback, false)
    }

    fn cellFsAioWrite(system, request: Ptr<Request>, id: Out<Be32>, callback: Function) -> CellResult {
        submit(system, request, id, callback, true)
    }

    fn cellFsAioCancel(system, id: u32) -> CellResult {
        system.libraries.aio.pending.iter_mut().find(|job| job.id == id).map(|job| job.cancelled = true).ok_or(EINVAL)
    }
}
