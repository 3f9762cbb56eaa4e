//! `cellrig boot`.

use super::{
    Status,
    output::{Output, OutputOptions},
    print,
    session::{Account, Session, SessionOptions},
    warn,
};
use crate::{
    driver::Task,
    events::{Counts, EndKind, Ending, FaultSite},
    files,
    guest::{Engine, GuestOptions},
    interrupt,
    suite::spec::CaseSpec,
    trial::options::TrialOptions,
    units::{Number, Span},
};
use anyhow::Result;
use cellrig_machine::{CLOCK_HZ, Event, Limit, Machine, Options, Outcome, Title, Until};
use std::{cell::RefCell, path::PathBuf, rc::Rc, time::Instant};

/// How often, in guest time, the reasons to stop are looked at. Pausing changes nothing that the guest can see.
const PAUSE_CYCLES: u64 = CLOCK_HZ / 100;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cellrig boot hello.elf
  cellrig boot game/ --frames 60 --save-frame title.png
  cellrig boot test.elf --engine interpreter --storage out --stats stats.json")]
pub struct Args {
    #[command(flatten)]
    session: SessionOptions,
    /// What runs the guest's code
    #[arg(long, default_value_t)]
    engine: Engine,
    /// Where the guest's writes land: /app_home/x in DIR/app_home/x [default: a folder that is removed afterwards]
    #[arg(long, value_name = "DIR")]
    storage: Option<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
    /// Stop, successfully, after this much guest time
    #[arg(long, value_name = "TIME")]
    until_time: Option<Span>,
    /// Fail as a hang after this much real time
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// Log every system and library call on standard error
    #[arg(long, conflicts_with = "emulator")]
    trace: bool,
    /// Stop before the instruction at ADDRESS and print the registers; may be repeated
    #[arg(long = "break", value_name = "ADDRESS", value_parser = address, conflicts_with = "emulator")]
    breakpoints: Vec<u32>,
    /// Make every instruction an entry point, as a last resort for odd titles
    #[arg(long, conflicts_with = "emulator")]
    greedy: bool,
    /// Name compiled code by guest address for `perf`
    #[arg(long, conflicts_with = "emulator")]
    perf_map: bool,
    #[command(flatten)]
    guest: GuestOptions,
    /// Arguments for the guest
    #[arg(last = true, value_name = "ARGUMENT")]
    rest: Vec<String>,
}

fn address(text: &str) -> Result<u32, String> {
    let digits = format!("0x{}", text.trim_start_matches("0x"));
    let number = digits.parse().ok().and_then(|Number(number)| u32::try_from(number).ok());
    number.filter(|number| number % 4 == 0).ok_or("write an instruction's address in hexadecimal, like 0x10200".into())
}

pub fn run(mut args: Args) -> Result<Status> {
    args.guest.arguments.append(&mut args.rest);
    if args.session.emulator.is_some() {
        return delegate(&args)?.conclude(&args.session);
    }
    let session = Rc::new(RefCell::new(Session::start(&args.session)?));
    if args.session.events.is_some() {
        // The harness asks with a signal before it kills, and the answer is where the guest hangs.
        interrupt::catch()?;
    }
    let is_watched = args.session.events.is_some() || args.session.stats.is_some();
    let output = Rc::new(RefCell::new(Output::new(args.output.clone(), is_watched)));
    let account = boot(&args, &session, &output).unwrap_or_else(|error| session.borrow_mut().fail(error));
    let status = account.conclude(&args.session)?;
    let mut output = output.borrow_mut();
    match output.error.take().map_or_else(|| output.save_last_frame(), Err) {
        // The guest's failure is the news, not the frame that it did not get to.
        Err(error) if status == Status::FINE => Err(error),
        _ => Ok(status),
    }
}

fn boot(
    args: &Args,
    session: &Rc<RefCell<Session>>,
    output: &Rc<RefCell<Output>>,
) -> Result<Account, cellrig_machine::Error> {
    let options = args.session.machine_options(Options {
        engine: args.engine.into(),
        storage: args.storage.clone(),
        trace: args.trace,
        breakpoints: args.breakpoints.clone(),
        greedy: args.greedy,
        perf_map: args.perf_map,
        ..args.guest.machine_options()
    });
    let (watching, showing) = (Rc::clone(session), Rc::clone(output));
    let observer = move |event: Event| match event {
        Event::Phase(phase) => watching.borrow_mut().enter(phase),
        Event::Tty(bytes) => showing.borrow_mut().tty(bytes),
        Event::Flip { number, frame } => showing.borrow_mut().flip(number, frame),
        Event::Audio(samples) => showing.borrow_mut().audio(samples),
        Event::Shader(_) => {}
        Event::Trace(line) => warn(line),
        Event::Warning(text) => warn(format!("warning: {text}")),
    };
    let mut machine = Machine::boot(&Title::open(&args.session.title)?, options, Box::new(observer))?;
    let ending = run_to_end(&mut machine, args, output)?;
    if ending.kind == EndKind::Interrupted {
        return Ok(session.borrow_mut().end(ending, Counts::default()));
    }
    let statistics = machine.finish()?;
    let counts = Counts {
        instructions: Some(statistics.instructions),
        interpreted_instructions: Some(
            statistics.ppu.interpreted_instructions + statistics.spu.interpreted_instructions,
        ),
        compiled_guest_bytes: statistics.ppu.compiled_guest_bytes + statistics.spu.compiled_guest_bytes,
        modules_compiled: statistics.ppu.baseline_units_compiled,
        modules_loaded: statistics.ppu.units_loaded,
        damaged_entries: statistics.damaged_entries.clone(),
        flips: statistics.flips,
        ..output.borrow().digests()
    };
    let mut account = session.borrow_mut().end(ending, counts);
    account.details = serde_json::to_value(&statistics).unwrap_or_default();
    Ok(account)
}

fn run_to_end(machine: &mut Machine, args: &Args, output: &RefCell<Output>) -> Result<Ending, cellrig_machine::Error> {
    let started = Instant::now();
    let last_cycle = args.until_time.map_or(u64::MAX, |Span(time)| (time.as_secs_f64() * CLOCK_HZ as f64) as u64);
    loop {
        let pause = machine.system().now().saturating_add(PAUSE_CYCLES).min(last_cycle);
        let outcome = machine.run(Until::CyclesOrWork(pause))?;
        return Ok(if output.borrow().saw_awaited_line {
            Ending::stopped("stopped at the line that was waited for")
        } else if let Some(outcome) = outcome {
            ending(&outcome)
        } else if machine.system().now() >= last_cycle || output.borrow().error.is_some() {
            Ending::stopped("stopped at the time that was asked for")
        } else if let Some(limit) = args.timeout.filter(|limit| started.elapsed() > limit.0) {
            Ending::new(EndKind::Timeout, "time limit", format!("still running after {limit}{}", whereabouts(machine)))
        } else if interrupt::requested() {
            Ending::new(EndKind::Interrupted, "by a signal", format!("ended by a signal{}", whereabouts(machine)))
        } else {
            continue;
        });
    }
}

fn whereabouts(machine: &mut Machine) -> String {
    let threads = machine.system().report_threads();
    threads.iter().map(|report| format!("\n  {} at {:#010x} {}", report.thread, report.pc, report.state)).collect()
}

fn ending(outcome: &Outcome) -> Ending {
    let account = outcome.to_string();
    match outcome {
        Outcome::Exited { status } => Ending::exited(*status),
        Outcome::LastFrame { .. } => Ending::stopped(account),
        Outcome::Breakpoint { .. } => {
            warn(&account);
            Ending::stopped(account)
        }
        Outcome::Fault(fault) => {
            Ending::fault(FaultSite { kind: fault.kind.clone(), address: fault.address, pc: fault.pc }, account)
        }
        Outcome::Deadlock { .. } => {
            Ending::fault(FaultSite { kind: "deadlock".into(), address: None, pc: None }, account)
        }
        Outcome::Unimplemented { call, .. } => Ending::new(EndKind::Unimplemented, call, account),
        Outcome::Limit { limit: Limit::Instructions, .. } => {
            Ending::new(EndKind::Timeout, "instruction limit", account)
        }
        Outcome::Limit { limit: Limit::VirtualTime, .. } => Ending::new(EndKind::Timeout, "guest time limit", account),
    }
}

fn delegate(args: &Args) -> Result<Account> {
    let mut spec = CaseSpec::default();
    let (guest, until_tty) = (args.guest.clone(), args.output.until_tty.clone());
    TrialOptions { guest, until_tty, until_time: args.until_time, timeout: args.timeout, ..Default::default() }
        .apply(&mut spec);
    args.session.delegate(Task::Boot, spec, args.engine, |seen| {
        args.storage.iter().try_for_each(|storage| files::copy_folder(&seen.storage(), storage))?;
        print(&seen.tty).map(drop)
    })
}
