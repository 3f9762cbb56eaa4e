//! What `diff` and `fuzz` have in common: the engines that they check, and the case that they leave.

use crate::{files, guest::Engine, text};
use anyhow::{Result, ensure};
use cellrig_machine::diff::{Planted, Scene, executable};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct CheckOptions {
    /// What is held against the interpreter; may be repeated [default: baseline and optimized]
    #[arg(long, value_delimiter = ',')]
    engine: Vec<Engine>,
    /// Where a case that repeats a divergence is written
    #[arg(long, value_name = "DIR", default_value = "reports/divergences")]
    pub out: PathBuf,
    /// Test the checker: have what is checked take one PPU instruction for another, such as addc=add
    #[arg(long, value_name = "FROM=TO")]
    pub plant: Option<Planted>,
    /// The same for an SPU instruction, such as a=sf
    #[arg(long, value_name = "FROM=TO")]
    pub plant_spu: Option<cellrig_spu::Planted>,
    /// The same for a fragment program's instruction, such as mul=add
    #[arg(long, value_name = "FROM=TO")]
    pub plant_shader: Option<cellrig_rsx::Planted>,
}

impl CheckOptions {
    pub fn is_default(&self) -> bool {
        self.engine.is_empty() && self.plant.is_none() && self.plant_spu.is_none() && self.plant_shader.is_none()
    }

    pub fn engines(&self) -> Result<Vec<Engine>> {
        ensure!(
            !self.engine.contains(&Engine::Interpreter),
            "the interpreter is the reference; give --engine baseline or optimized"
        );
        let named = std::collections::BTreeSet::from_iter(self.engine.iter().copied());
        Ok(if named.is_empty() { vec![Engine::Baseline, Engine::Optimized] } else { Vec::from_iter(named) })
    }

    /// Writes `name.elf` and a suite with `account` as its comment, and returns a line that says so.
    pub fn save(&self, name: &str, scene: &Scene, account: &str) -> Result<Option<String>> {
        let Some(title) = executable(scene) else { return Ok(None) };
        let comment: String = text::printable(account).lines().map(|line| format!("# {line}\n")).collect();
        let suite = self.out.join(format!("{name}.yaml"));
        files::write(&self.out.join(format!("{name}.elf")), title)?;
        files::write(&suite, format!("{comment}cases:\n  - name: {name:?}\n    title: \"{name}.elf\"\n"))?;
        Ok(Some(format!(
            "saved as a case: {}",
            text::shell_command(["cellrig".as_ref(), "run".as_ref(), suite.as_os_str()])
        )))
    }
}
