//! The RSX under `boot`, `run`, `inspect`, `diff` and `fuzz`.

use crate::{
    checkout,
    sandbox::{Sandbox, assert_contains},
};
use cellrig::verdict::Verdict;

fn rom(name: &str) -> String {
    checkout::rom(&format!("rsx/{name}.elf"))
}

fn pixels(path: impl AsRef<std::path::Path>) -> image::RgbImage {
    image::open(path).unwrap().into_rgb8()
}

fn golden(name: &str) -> image::RgbImage {
    pixels(checkout::root().join(format!("golden/rsx/{name}.png")))
}

/// The bundled cases run with two workers, interpreted and compiled for this processor.
#[test]
fn frames_are_the_same_with_one_worker_and_without_avx_512() {
    let sandbox = Sandbox::new();
    for name in ["fifo", "vertices", "raster", "output", "surfaces", "textures", "programs"] {
        let title = rom(name);
        let mut boot = sandbox.command(&format!("boot '{title}' --jobs 1 --save-frame frame.png --stats stats.json"));
        if cfg!(target_arch = "x86_64") {
            boot.env("CELLRIG_HOST_CPU", "x86-64-v3");
        }
        assert!(boot.output().unwrap().status.success(), "{name}");
        assert_contains(&sandbox.read("stats.json"), "\"shaders_interpreted\": 0");
        assert!(pixels(sandbox.path("frame.png")) == golden(name), "{name}");
    }
}

#[test]
fn a_golden_that_is_off_by_one_level_in_one_pixel_fails() {
    let (sandbox, mut frame) = (Sandbox::new(), golden("cpu_frame-1"));
    let case =
        format!("name: card, title: '{}', boots: [lazy], expect: {{ frames: {{ 1: card.png }} }}", rom("cpu_frame"));
    sandbox.suite(&[&case]);
    frame.save(sandbox.path("card.png")).unwrap();
    sandbox.judged("suite.yaml", Verdict::Pass);
    frame[(400, 300)][1] ^= 1;
    frame.save(sandbox.path("card.png")).unwrap();
    sandbox.cellrig("run suite.yaml").exits(1).says("1 pixel");
}

#[test]
fn shaders_are_a_phase_of_a_cold_boot_and_come_from_the_cache_in_a_warm_one() {
    let sandbox = Sandbox::new();
    let figures = || {
        sandbox.cellrig(&format!("boot '{}' --cache cache --stats stats.json", rom("vertices"))).exits(0);
        let stats: serde_json::Value = serde_json::from_str(&sandbox.read("stats.json")).unwrap();
        let counts = ["shaders_compiled", "shaders_loaded"].map(|key| stats["details"]["rsx"][key].as_u64().unwrap());
        (counts, stats["phases"].as_array().unwrap().iter().any(|phase| phase["phase"] == "shaders"))
    };
    assert_eq!(figures(), ([3, 0], true));
    assert_eq!(figures(), ([0, 3], false));
    sandbox.cellrig("cache verify --cache cache").exits(0);
    sandbox.shell("for entry in cache/*/shader-*; do truncate -s 40 $entry; done").exits(0);
    assert_eq!(figures(), ([3, 0], true));
}

#[test]
fn inspect_prints_a_shader_after_each_pass() {
    let ran = Sandbox::new().cellrig(&format!("inspect --shaders '{}'", rom("vertices"))).exits(0);
    let stages = ["decode", "control-flow-graph", "structured-control-flow", "ssa", "resource-tracking", "dead-code"];
    stages.iter().for_each(|stage| assert_contains(&ran.stdout, &format!("after {stage}:\n")));
    ran.says("add out0.xyzw, in0, r0").says("3 shaders in ");
}

#[test]
fn diff_names_the_draw_that_a_wrong_shader_spoils() {
    let diff = format!("diff '{}' --engine baseline --plant-shader mov=frc", rom("vertices"));
    Sandbox::new().cellrig(&diff).exits(1).says("the RSX's surfaces after draw 1");
}

#[test]
fn fuzz_shrinks_a_wrong_shader_and_says_how_to_repeat_it() {
    let (sandbox, fault) = (Sandbox::new(), "--plant-shader mov=frc");
    let ran = sandbox.cellrig(&format!("fuzz --processor shader --seed 1 {fault}")).exits(1).says("mov r");
    let repeat = ran.stdout.lines().find_map(|line| line.strip_prefix("repeat: cellrig ")).unwrap();
    sandbox.cellrig(&format!("{repeat} {fault}")).exits(1);
    sandbox.cellrig(repeat).exits(0).says("no divergence in 1 draw with 2 compiled programs");
}
