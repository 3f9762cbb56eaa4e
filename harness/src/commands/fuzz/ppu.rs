//! Generated PPU programs.

use super::Campaign;
use crate::{
    commands::{Status, progress_bar, say},
    files,
};
use anyhow::{Result, ensure};
use cellrig_machine::diff::{
    Subject,
    fuzz::{Coverage, Failure, Fuzzer},
    oracle::Oracle,
};
use std::path::Path;

/// After this many programs, an engine that has run no compiled code never will.
const PATIENCE: u64 = 20;

pub fn run(campaign: &Campaign) -> Result<Status> {
    let (check, bar) = (&campaign.args.check, progress_bar("instructions"));
    let subject = |engine: crate::guest::Engine| Subject { planted: check.plant, ..Subject::new(engine.into()) };
    let mut fuzzer = Fuzzer::new(campaign.seed, check.engines()?.into_iter().map(subject).collect());
    campaign.args.time.is_none().then(|| bar.set_length(campaign.instructions));
    let usual = if campaign.args.instructions.is_none() && campaign.args.time.is_none() { 10 } else { 0 };
    let each_row = campaign.args.each_row.map_or(usual, |count| count.0);
    // Until every row has run often enough, only time or a signal ends the run.
    let is_thin = |coverage: &Coverage| coverage.rarest_row().1 < each_row;
    while !campaign
        .is_over(fuzzer.coverage.instructions().min(campaign.instructions - u64::from(is_thin(&fuzzer.coverage))))
    {
        if let Some(failure) = fuzzer.step()? {
            bar.finish_and_clear();
            return report(campaign, fuzzer.coverage.programs + 1, &failure);
        }
        let (programs, instructions) = (fuzzer.coverage.programs, fuzzer.coverage.instructions());
        ensure!(
            instructions > 0 || programs < PATIENCE,
            "an engine only interpreted; give --engine baseline or optimized"
        );
        bar.set_position(instructions);
    }
    bar.finish_and_clear();
    let coverage = &fuzzer.coverage;
    Ok(super::agreed("ppu", coverage.programs, coverage.instructions(), coverage.rarest_row()))
}

fn report(campaign: &Campaign, program: u64, failure: &Failure) -> Result<Status> {
    let (check, account) = (&campaign.args.check, failure.blame.to_string());
    let name = files::slug(&format!("fuzz-{}-{}", campaign.seed, failure.blame.signature()));
    say(format!("ppu: in program {program}, {account}"));
    let listing = check.out.join(format!("{name}.txt"));
    files::write(&listing, &failure.listing)?;
    say(format!("the whole program, shrunk: {}", listing.display()));
    check.save(&name, failure.blame.scene().unwrap_or(&failure.program), &account)?.into_iter().for_each(say);
    Ok(Status::FAILED)
}

pub fn against_qemu(campaign: &Campaign, qemu: &Path) -> Result<Status> {
    let check = &campaign.args.check;
    let mut oracle = Oracle::new(qemu.into(), campaign.seed, check.plant);
    while !campaign.is_over(oracle.agreed.iter().sum()) {
        let blames = oracle.step()?;
        blames.iter().for_each(|blame| say(format!("ppu: {blame}")));
        if !blames.is_empty() {
            return Ok(Status::FAILED);
        }
    }
    say(format!("ppu: QEMU agrees on {} instructions", oracle.agreed.iter().sum::<u64>()));
    let unchecked = oracle.unchecked_rows();
    if !unchecked.is_empty() {
        say(format!("none of them was {}", unchecked.join(", ")));
    }
    Ok(Status::FINE)
}
