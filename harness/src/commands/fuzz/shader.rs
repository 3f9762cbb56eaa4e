//! Generated vertex and fragment programs, with generated state around them.

use super::Campaign;
use crate::{
    commands::{Status, progress_bar, say},
    text,
};
use anyhow::Result;
use cellrig_rsx::testing::{Case, Comparer};

pub fn run(campaign: &Campaign) -> Result<Status> {
    let (mut comparer, bar) = (Comparer::new(campaign.args.check.plant_shader)?, progress_bar("instructions"));
    campaign.args.time.is_none().then(|| bar.set_length(campaign.instructions));
    let (mut draws, mut work) = (0, 0);
    while !campaign.is_over(work) {
        let case = Case::generate(campaign.seed.wrapping_add(draws));
        if let Some(divergence) = comparer.check(&case)? {
            bar.finish_and_clear();
            say(format!(
                "shader: {divergence}repeat: cellrig fuzz --processor shader --seed {} --instructions 1",
                case.seed
            ));
            return Ok(Status::FAILED);
        }
        (draws, work) = (draws + 1, work + case.work());
        bar.set_position(work);
    }
    bar.finish_and_clear();
    let programs = comparer.compiled() as usize;
    anyhow::ensure!(programs > 0, "no shader was compiled, so nothing was checked");
    let (draws, programs) = (text::count(draws as usize, "draw"), text::count(programs, "compiled program"));
    say(format!("shader: no divergence in {draws} with {programs}"));
    Ok(Status::FINE)
}
