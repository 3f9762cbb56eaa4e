//! `cellrig diff`.

use super::{
    Status, progress_bar,
    reproducer::CheckOptions,
    say,
    session::{Account, Session, SessionOptions},
};
use crate::{
    driver::Task,
    events::{Counts, EndKind, Ending},
    files,
    guest::{Engine, GuestOptions},
    interrupt,
    suite::spec::CaseSpec,
    trial::{agreement::storage_difference, options::TrialOptions},
    units::Number,
};
use anyhow::Result;
use cellrig_machine::{
    Options, Outcome, Phase, Title,
    diff::{Agreement, Diff, Divergence, Verdict},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cellrig diff test.elf
  cellrig diff game/ --engine optimized --frames 600
  cellrig diff test.elf --plant addc=add      See how a dropped carry would be reported

Exit status: 0 the engines agree, however the guest ends; 1 they differ; 2 bad input, or no compiled code ran.")]
pub struct Args {
    #[command(flatten)]
    session: SessionOptions,
    #[command(flatten)]
    check: CheckOptions,
    /// Stop, successfully, after this many instructions
    #[arg(long, value_name = "N", conflicts_with = "emulator")]
    until_instructions: Option<Number>,
    /// Check the code that `boot --greedy` runs
    #[arg(long, conflicts_with = "emulator")]
    greedy: bool,
    #[command(flatten)]
    guest: GuestOptions,
}

pub fn run(args: Args) -> Result<Status> {
    let account = if args.session.emulator.is_some() { delegate(&args)? } else { compare(&args)? };
    if account.ending.kind == EndKind::Stopped {
        say(&account.ending.account);
    }
    account.conclude(&args.session)
}

fn compare(args: &Args) -> Result<Account> {
    let (engines, scratch, mut session) =
        (args.check.engines()?, files::scratch_folder()?, Session::start(&args.session)?);
    interrupt::catch()?;
    let title = match Title::open(&args.session.title) {
        Ok(title) => title,
        Err(error) => return Ok(session.fail(error.into())),
    };
    let (storage, greedy, planted) = (Some(scratch.path().to_owned()), args.greedy, args.check.plant);
    let (planted_in_spu, planted_in_shaders) = (args.check.plant_spu, args.check.plant_shader);
    let options = args.session.machine_options(Options {
        storage,
        greedy,
        planted,
        planted_in_spu,
        planted_in_shaders,
        ..args.guest.machine_options()
    });
    let until = args.until_instructions.map_or(u64::MAX, |Number(count)| count);
    let diff = Diff { title: &title, options, engines: engines.iter().map(|&engine| engine.into()).collect(), until };
    session.enter(Phase::Run);
    let bar = progress_bar("million instructions");
    let verdict = diff.run(|checked| {
        bar.set_position(checked / 1_000_000);
        !interrupt::requested()
    });
    bar.finish_and_clear();
    let (ending, counts) = match verdict {
        Ok(Verdict::Agreed(agreement)) => agreed(&diff, &engines, &agreement),
        Ok(Verdict::Diverged(divergence)) => (diverged(args, &divergence)?, Counts::default()),
        Ok(Verdict::Abandoned) => {
            (Ending::new(EndKind::Interrupted, "by a signal", "ended by a signal"), Counts::default())
        }
        Err(error) => return Ok(session.fail(error)),
    };
    Ok(session.end(ending, counts))
}

fn agreed(
    diff: &Diff,
    engines: &[Engine],
    Agreement { outcome, instructions, compiled }: &Agreement,
) -> (Ending, Counts) {
    let least = compiled.iter().copied().min().unwrap_or(0);
    let counts = Counts {
        instructions: Some(*instructions),
        interpreted_instructions: Some(instructions - least),
        ..Counts::default()
    };
    let mut lines = vec![format!("no divergence in {instructions} instructions")];
    for (&engine, &compiled) in engines.iter().zip(compiled) {
        let roots = [Engine::Interpreter, engine].map(|engine| diff.storage(engine.into()).unwrap_or_default());
        if let Some((file, how)) = storage_difference(roots) {
            let account = format!("the {engine} engine differs from the interpreter in {file}: {how}");
            return (Ending::new(EndKind::Diverged, file, account), counts);
        } else if compiled == 0 && *instructions > 0 {
            let account =
                format!("the {engine} engine interpreted all {instructions} instructions, so nothing was checked");
            return (Ending::new(EndKind::BadInput, "no compiled code ran", account), counts);
        }
        lines.push(format!("  {engine}: {:.2}% ran compiled", 100.0 * compiled as f64 / (*instructions).max(1) as f64));
    }
    lines.extend(outcome.iter().map(|outcome| format!("in every engine: {outcome}")));
    let ending = match outcome {
        Some(Outcome::Unimplemented { call, .. }) => Ending::new(EndKind::Unimplemented, call, lines.join("\n")),
        _ => Ending::stopped(lines.join("\n")),
    };
    (ending, counts)
}

fn diverged(args: &Args, divergence: &Divergence) -> Result<Ending> {
    let (blame, mut account) = (&divergence.blame, divergence.to_string());
    let name =
        files::slug(&format!("{}-{}", crate::suite::Case::bare(&args.session.title).spec.name, blame.signature()));
    let saved = blame.scene().map(|scene| args.check.save(&name, scene, &account)).transpose()?.flatten();
    // The harness moves the case into its report, and says where.
    if args.session.events.is_none() {
        let until = format!("--until-instructions {} repeats it", divergence.between[1]);
        account += &format!("\n{}", saved.unwrap_or(format!("it does not go wrong apart from the title; {until}")));
    }
    Ok(Ending::new(
        EndKind::Diverged,
        format!("{:?}, {}", divergence.engine, blame.signature()).to_lowercase(),
        account,
    ))
}

fn delegate(args: &Args) -> Result<Account> {
    anyhow::ensure!(
        args.check.is_default(),
        "--emulator checks both tiers as they are; run that build's own diff for more"
    );
    let mut spec = CaseSpec::default();
    TrialOptions { guest: args.guest.clone(), ..Default::default() }.apply(&mut spec);
    let keep = |seen: &crate::driver::Observation| files::copy_folder(&seen.reproducer(), &args.check.out);
    args.session.delegate(Task::Diff { until: None }, spec, Engine::default(), keep)
}
