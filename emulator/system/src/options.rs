//! Everything about a run that its user can choose.

use cellrig_ppu::Engine;
use std::{path::PathBuf, time::Duration};

use crate::{PadScript, Resolution};

#[derive(Clone, Debug)]
pub struct Options {
    pub engine: Engine,
    /// The folder of compiled code. Without one, nothing is read from or written to disk.
    pub cache: Option<PathBuf>,
    /// Host threads for compiling and drawing.
    pub jobs: usize,
    pub greedy: bool,
    pub breakpoints: Vec<u32>,
    pub perf_map: bool,
    pub planted: Option<cellrig_ppu::check::Planted>,
    pub planted_in_spu: Option<cellrig_spu::Planted>,
    pub planted_in_shaders: Option<cellrig_rsx::Planted>,
    /// Where the guest's writes land. Without one, a temporary folder.
    pub storage: Option<PathBuf>,
    pub arguments: Vec<String>,
    pub patches: Vec<PathBuf>,
    pub resolution: Resolution,
    pub pad: PadScript,
    /// Chooses another legal interleaving of threads.
    pub schedule_seed: Option<u64>,
    pub trace: bool,
    /// Ends the run, successfully, at this flip.
    pub frames: Option<u64>,
    pub max_instructions: Option<u64>,
    /// A limit on guest time.
    pub max_time: Option<Duration>,
}

impl Default for Options {
    fn default() -> Self {
        let cellrig_ppu::Options { engine, jobs, greedy, breakpoints, perf_map, .. } = Default::default();
        Self {
            engine,
            cache: None,
            jobs,
            greedy,
            breakpoints,
            perf_map,
            planted: None,
            planted_in_spu: None,
            planted_in_shaders: None,
            storage: None,
            arguments: Vec::new(),
            patches: Vec::new(),
            resolution: Resolution::default(),
            pad: PadScript::default(),
            schedule_seed: None,
            trace: false,
            frames: None,
            max_instructions: None,
            max_time: None,
        }
    }
}
