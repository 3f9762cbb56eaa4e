//! What a guest pays for system calls, locks, thread switches and file reads, beside the host's own. The
//! guest's loops are in cases/kernel/costs.c. Each of its rounds is followed at once by the host's, and the
//! best CPU time of each counts.

#[path = "../../tests/cli/checkout.rs"]
mod checkout;
#[path = "../support/mod.rs"]
mod support;

use cellrig_machine::{Event, Machine, Options, Title};
use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs::File,
    hint::black_box,
    os::unix::fs::FileExt,
    rc::Rc,
    sync::{Mutex, mpsc},
};
use support::cpu_seconds;

/// The guest's name for each operation, what it is, and what it is compared with.
const OPERATIONS: [[&str; 3]; 7] = [
    ["call", "system call", "getppid"],
    ["lwmutex", "lightweight lock and unlock", "std::sync::Mutex"],
    ["mutex", "kernel lock and unlock", "std::sync::Mutex"],
    ["handover", "two thread switches", "two channels"],
    ["crowded", "the same with 500 sleeping threads", "two channels"],
    ["read-4k", "4 KiB file read", "pread"],
    ["read-1m", "1 MiB file read", "pread"],
];

/// Nanoseconds for each of `count` runs.
fn each(count: u32, mut operation: impl FnMut()) -> f64 {
    let start = cpu_seconds();
    (0..count).for_each(|_| operation());
    (cpu_seconds() - start) * 1e9 / f64::from(count)
}

fn on_the_host(name: &str, count: u32, file: &File) -> f64 {
    let (mutex, mut buffer) = (Mutex::new(()), vec![1; if name == "read-1m" { 1 << 20 } else { 4096 }]);
    match name {
        "call" => each(count, || _ = black_box(std::os::unix::process::parent_id())),
        "lwmutex" | "mutex" => each(count, || drop(black_box(&mutex).lock())),
        "handover" | "crowded" => {
            let ((ping, pinged), (pong, ponged)) = (mpsc::channel(), mpsc::channel());
            std::thread::spawn(move || pinged.iter().try_for_each(|()| pong.send(())));
            each(count / 20, || ping.send(()).ok().and_then(|()| ponged.recv().ok()).unwrap())
        }
        _ => each(count, || file.read_exact_at(&mut buffer, 0).unwrap()),
    }
}

fn main() -> anyhow::Result<()> {
    let title = Title::open(checkout::rom("kernel/costs.elf").as_ref())?;
    let (cache, best) = (tempfile::tempdir()?, Rc::new(RefCell::new(BTreeMap::<String, [f64; 2]>::new())));
    // By the third boot the hot code is optimized from its start.
    for _ in 0..3 {
        let (file, best, mut start) = (tempfile::tempfile()?, best.clone(), cpu_seconds());
        file.write_all_at(&vec![0; 1 << 20], 0)?;
        let observer = move |event: Event| {
            let (Event::Tty(line), elapsed) = (event, cpu_seconds() - start) else { return };
            if let Some((name, count)) = String::from_utf8_lossy(line).trim().split_once(' ') {
                let count: u32 = count.parse().unwrap();
                let times = [elapsed * 1e9 / f64::from(count), on_the_host(name, count, &file)];
                let mut best = best.borrow_mut();
                let best = best.entry(name.into()).or_insert(times);
                *best = [0, 1].map(|side| best[side].min(times[side]));
            }
            start = cpu_seconds();
        };
        let options = Options { cache: Some(cache.path().into()), ..Options::default() };
        let mut machine = Machine::boot(&title, options, Box::new(observer))?;
        let outcome = machine.run_to_end()?;
        anyhow::ensure!(outcome.is_success(), "{outcome}");
        machine.finish()?;
    }
    println!("| Operation | Guest, ns | The host's | Host, ns | Ratio |\n|---|---|---|---|---|");
    for [name, operation, native] in OPERATIONS {
        let [guest, host] = best.borrow()[name];
        println!("| {operation} | {guest:.0} | {native} | {host:.0} | {:.2} |", guest / host);
    }
    Ok(())
}
