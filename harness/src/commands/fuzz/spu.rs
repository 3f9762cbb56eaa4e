//! Generated SPU programs.

use super::Campaign;
use crate::{
    commands::{Status, assemble, progress_bar, say},
    files,
    guest::Engine,
    text,
};
use anyhow::Result;
use cellrig_spu::{
    Tier,
    fuzz::{Divergence, Fuzzer},
};
use std::path::Path;

fn fuzzer(campaign: &Campaign) -> Result<Fuzzer> {
    // The tiered engine has only the optimized tier, and no generated program is hot enough for it.
    let tier = |engine| if engine == Engine::Baseline { Tier::Baseline } else { Tier::Optimized };
    let check = &campaign.args.check;
    Ok(Fuzzer::new(campaign.seed, check.engines()?.into_iter().map(tier).collect(), check.plant_spu))
}

pub fn run(campaign: &Campaign) -> Result<Status> {
    let (mut fuzzer, bar) = (fuzzer(campaign)?, progress_bar("instructions"));
    campaign.args.time.is_none().then(|| bar.set_length(campaign.instructions));
    while !campaign.is_over(fuzzer.coverage.instructions()) {
        if let Some(divergence) = fuzzer.step()? {
            bar.finish_and_clear();
            return report(campaign, fuzzer.coverage.programs + 1, &divergence);
        }
        bar.set_position(fuzzer.coverage.instructions());
    }
    bar.finish_and_clear();
    let coverage = &fuzzer.coverage;
    Ok(super::agreed("spu", coverage.programs, coverage.instructions(), coverage.rarest_row()))
}

pub fn replay(campaign: &Campaign, source: &Path) -> Result<Status> {
    let divergence = fuzzer(campaign)?.replay(&assemble::image(source)?)?;
    say(divergence.as_ref().map_or("spu: no divergence".into(), |divergence| format!("spu: {divergence}")));
    Ok(Status::failed_if(divergence.is_some()))
}

fn report(campaign: &Campaign, program: u64, divergence: &Divergence) -> Result<Status> {
    say(format!("spu: in program {program}, {divergence}\nthe program shrinks to:\n{}", divergence.body));
    let source = campaign.args.check.out.join(format!("fuzz-{}.spu", campaign.seed));
    files::write(&source, &divergence.program)?;
    let command = ["cellrig".as_ref(), "fuzz".as_ref(), "--replay-spu".as_ref(), source.as_os_str()];
    say(format!("repeat: {}", text::shell_command(command)));
    Ok(Status::FAILED)
}
