//! The SPUs under `diff`, `fuzz`, `compile`, `cache` and `assemble`.

use crate::{checkout, sandbox::Sandbox};

fn rom(name: &str) -> String {
    checkout::rom(&format!("spu/{name}.elf"))
}

#[test]
fn diff_names_the_spu_and_the_instruction_of_a_wrong_lowering() {
    let (sandbox, diff) = (Sandbox::new(), format!("diff '{}' --engine baseline --cache cache", rom("threads")));
    sandbox
        .cellrig(&format!("{diff} --plant-spu a=sf"))
        .exits(1)
        .says("$2 after a $2,$2,$5 at 0x00020")
        .says("in SPU thread");
    sandbox.cellrig(&diff).exits(0).says("no divergence");
}

#[test]
fn fuzz_shrinks_a_wrong_lowering_to_a_program_that_repeats_it() {
    let (sandbox, fault) = (Sandbox::new(), "--engine baseline --plant-spu fa=fs");
    let ran = sandbox.cellrig(&format!("fuzz --processor spu --seed 1 {fault}")).exits(1).says("// fa $");
    assert!(ran.stdout.lines().count() < 10, "{}", ran.stdout);
    let replay = "fuzz --replay-spu reports/divergences/fuzz-1.spu";
    sandbox.cellrig(&format!("{replay} {fault}")).exits(1).says("diverge after");
    sandbox.cellrig(replay).exits(0).says("no divergence");
}

#[test]
fn compile_fills_the_cache_with_spu_code_that_a_boot_uses_and_verify_checks() {
    let (sandbox, title) = (Sandbox::new(), rom("events"));
    let figures = |command: &str| {
        sandbox.cellrig(&format!("{command} '{title}' --cache cache --stats stats.json")).exits(0);
        let stats: serde_json::Value = serde_json::from_str(&sandbox.read("stats.json")).unwrap();
        ["units_compiled", "units_loaded"].map(|key| stats["details"]["spu"][key].as_u64().unwrap() > 0)
    };
    assert_eq!(figures("compile"), [true, false]);
    assert_eq!(figures("boot --engine baseline"), [false, true]);
    sandbox.cellrig("cache verify --cache cache").exits(0);
    sandbox.shell("for entry in cache/*/spu-*; do truncate -s 40 $entry; done").exits(0);
    sandbox.cellrig("cache verify --cache cache").exits(1).says("spu-baseline-");
}

#[test]
fn a_hang_says_what_each_spu_does_and_spurs_is_unimplemented() {
    let boot = |way: &str| Sandbox::new().cellrig(&format!("boot '{}' --max-instructions 1e7 -- {way}", rom("faults")));
    boot("wait").exits(1).says("deadlock").says("\"job\" at 0x00000604 waits on SPU_RdInMbox");
    boot("spin").exits(1).says("instruction limit").says("\"job\" at 0x00000618 runs");
    boot("delay").exits(1).says("deadlock").says("\"job\" at 0x0000061");
    boot("spurs").exits(1).says("unimplemented call").says("cellSpurs");
}

#[test]
fn assemble_names_the_file_and_line_of_a_mistake() {
    let sandbox = Sandbox::new();
    sandbox.write("job.spu", "\u{feff}il $3,1\r\nai $3,$3,512\r\n");
    sandbox.cellrig("assemble job.spu -o job.elf").exits(2).says("job.spu: line 2: `512` is out of range");
    assert!(!sandbox.path("job.elf").exists());
}
