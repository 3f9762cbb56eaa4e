//! Three 720p scenes, drawn by the RSX and by Mesa's llvmpipe in turn. Both use every core that the
//! process may run on, so `taskset` chooses how many.

mod mesa;
mod ours;
mod scenes;
#[path = "../support/mod.rs"]
mod support;

use anyhow::{Result, ensure};
use std::time::Instant;
use support::cpu_seconds;

const FRAMES: usize = 30;
/// The two must draw the same picture: this share of pixels may differ by more than these levels.
const LEVELS: u8 = 4;
const STRAY_PIXELS: f64 = 0.005;

fn main() -> Result<()> {
    let (jobs, mut mesa) = (std::thread::available_parallelism()?.get(), mesa::Mesa::open()?);
    println!("{} on {jobs} cores; the best of {FRAMES} frames, in ms", mesa.name());
    println!(
        "| Scene | cellrig | llvmpipe | Times as fast | cellrig, CPU | llvmpipe, CPU | Times as fast, CPU | Pixels alike |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for scene in scenes::all() {
        let mut rsx = ours::Rsx::new(&scene, jobs)?;
        mesa.load(&scene)?;
        let mut best = [[f64::MAX; 2]; 2];
        for _ in 0..FRAMES {
            keep_best(&mut best[0], || rsx.draw())?;
            keep_best(&mut best[1], || mesa.draw());
        }
        let alike = share_alike(&rsx.frame(), &mesa.frame());
        let [wall, cpu] = [0, 1].map(|clock| {
            let [ours, theirs] = best.map(|times| 1e3 * times[clock]);
            format!("{ours:.2} | {theirs:.2} | {:.2}", theirs / ours)
        });
        println!("| {} | {wall} | {cpu} | {:.2}% |", scene.name, 100.0 * alike);
        ensure!(alike >= 1.0 - STRAY_PIXELS, "the two renderers drew different pictures of {}", scene.name);
    }
    Ok(())
}

fn keep_best<T>(best: &mut [f64; 2], work: impl FnOnce() -> T) -> T {
    let (start, cpu) = (Instant::now(), cpu_seconds());
    let result = work();
    *best = [best[0].min(start.elapsed().as_secs_f64()), best[1].min(cpu_seconds() - cpu)];
    result
}

fn share_alike(ours: &[u32], theirs: &[u32]) -> f64 {
    let alike =
        |(a, b): &(&u32, &u32)| a.to_le_bytes().iter().zip(b.to_le_bytes()).all(|(a, b)| a.abs_diff(b) <= LEVELS);
    ours.iter().zip(theirs).filter(alike).count() as f64 / ours.len() as f64
}
