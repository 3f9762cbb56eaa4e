//! `cellrig compile`.

use super::{
    Status, print, progress_bar,
    session::{Account, Session, SessionOptions},
    warn,
};
use crate::{
    driver::Task,
    events::{Counts, EndKind, Ending},
    guest::Engine,
    suite::spec::CaseSpec,
    text,
    units::Size,
};
use anyhow::Result;
use cellrig_machine::{Compilation, Event, Options, Title};
use std::{cell::RefCell, path::PathBuf, rc::Rc};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cellrig compile game/ --cache cache --stats compile.json
  cellrig compile EBOOT.BIN --emulator ~/rpcs3.AppImage")]
pub struct Args {
    #[command(flatten)]
    session: SessionOptions,
    /// A patch.yml to apply to the executable; may be repeated
    #[arg(long = "patch", value_name = "FILE")]
    patches: Vec<PathBuf>,
    /// Make every instruction an entry point, as `boot --greedy` does
    #[arg(long, conflicts_with = "emulator")]
    greedy: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let (account, compiled) = if args.session.emulator.is_some() {
        let spec = CaseSpec { patches: args.patches.clone(), ..CaseSpec::default() };
        (args.session.delegate(Task::Compile, spec, Engine::default(), |_| Ok(()))?, None)
    } else {
        let session = Rc::new(RefCell::new(Session::start(&args.session)?));
        let compiled = compile(&args, Rc::clone(&session));
        let mut session = session.borrow_mut();
        match compiled {
            Ok(compiled) => (account(&mut session, &compiled), Some(compiled)),
            Err(error) => (session.fail(error), None),
        }
    };
    if account.ending.kind == EndKind::Stopped {
        print(summary(&account, compiled.as_ref()))?;
    }
    account.conclude(&args.session)
}

fn compile(args: &Args, session: Rc<RefCell<Session>>) -> Result<Compilation, cellrig_machine::Error> {
    let options = Options { patches: args.patches.clone(), greedy: args.greedy, ..Options::default() };
    let observer = move |event: Event| match event {
        Event::Phase(phase) => session.borrow_mut().enter(phase),
        Event::Warning(text) => warn(format!("warning: {text}")),
        _ => {}
    };
    let bar = progress_bar("modules");
    let progress = |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let title = Title::open(&args.session.title)?;
    let compiled =
        cellrig_machine::compile(&title, args.session.machine_options(options), Box::new(observer), &progress);
    bar.finish_and_clear();
    compiled
}

fn account(session: &mut Session, compiled: &Compilation) -> Account {
    let Compilation { ppu, spu, .. } = compiled;
    let counts = Counts {
        instructions: Some(0),
        interpreted_instructions: Some(0),
        compiled_guest_bytes: ppu.compiled_guest_bytes + spu.compiled_guest_bytes,
        modules_compiled: ppu.units_compiled + spu.units_compiled,
        modules_loaded: ppu.units - ppu.units_compiled + spu.units_loaded,
        code_digest: Some(compiled.digest.clone()),
        ..Counts::default()
    };
    let mut account = session.end(Ending::stopped("compiled"), counts);
    account.details = serde_json::to_value(compiled).unwrap_or_default();
    account
}

fn summary(account: &Account, compiled: Option<&Compilation>) -> String {
    let Counts { modules_compiled, modules_loaded, .. } = account.counts;
    let mut rows = Vec::new();
    let mut add = |label: &str, value: String| rows.push(vec![label.to_owned(), value]);
    if let Some(Compilation { ppu, spu, spu_programs, .. }) = compiled {
        let (covered, whole) = (Size(ppu.covered_bytes), Size(ppu.executable_bytes));
        add("coverage", format!("{:.2}% ({covered} of {whole})", 100.0 * ppu.coverage()));
        add("host code", Size(ppu.host_bytes + spu.host_bytes).to_string());
        if *spu_programs > 0 {
            let (modules, seconds) = (spu.units_compiled + spu.units_loaded, spu.compile_seconds);
            add("SPU programs", format!("{spu_programs} ({modules} modules, {seconds:.2} s of compiling)"));
        }
    }
    add("modules", format!("{} ({modules_loaded} from the cache)", modules_compiled + modules_loaded));
    add("cache version", account.build.cache_version.clone().unwrap_or("unknown".into()));
    for phase in account.phases.iter().filter(|phase| phase.phase != "run") {
        let (wall, cpu, peak) = (phase.wall_seconds, phase.cpu_seconds, Size(phase.peak_rss_bytes));
        add(&phase.phase, format!("time {wall:.2} s, CPU {cpu:.2} s, peak RSS {peak}"));
    }
    text::table(&rows)
}
