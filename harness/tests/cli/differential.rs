//! `diff`, `fuzz` and the lockstep check, on sound engines and with faults planted in them.

use crate::sandbox::{Ran, SPIN, Sandbox, account, assert_contains};
use cellrig::{suite::Boot, tiny_title, verdict::Verdict};
use cellrig_ppu::Op;

/// A title that goes round a loop `thousands` times 1024, and then runs `rest` and exits.
fn after_a_loop(thousands: u32, rest: &[u32]) -> Vec<u8> {
    let spin = [Op::Addi.encode(&[9, 0, thousands]), Op::Mulli.encode(&[9, 9, 1024]), Op::Mtspr.encode(&[9, 9])];
    let spin = [&spin[..], &[Op::Addi.encode(&[10, 10, 1]), Op::Bc.encode(&[16, 0, -4i32 as u32])]].concat();
    tiny_title::printing_then(b"hello\n", &[&spin, rest, &tiny_title::exit(0)].concat())
}

/// Adds -1 and 5 with a carry out, amid other instructions.
fn with_a_carry() -> Vec<u8> {
    let setup = [Op::Addi.encode(&[20, 0, !0]), Op::Addi.encode(&[21, 0, 5])];
    after_a_loop(300, &[setup[0], setup[1], Op::Addc.encode(&[22, 20, 21]), Op::Addze.encode(&[23, 21])])
}

fn saved_case(ran: &Ran) -> String {
    let said = format!("{}{}", ran.stdout, ran.stderr);
    said.lines().find_map(|line| line.strip_prefix("saved as a case: cellrig run ")).expect("a case is saved").into()
}

#[test]
fn sound_engines_agree_however_the_guest_ends() {
    let sandbox = Sandbox::new();
    sandbox.write("carry.elf", with_a_carry());
    sandbox.write("spin.elf", tiny_title::printing_then(b"", &SPIN));
    sandbox.cellrig("diff carry.elf").exits(0).says("no divergence in 614417 instructions").says("optimized: 100.00%");
    sandbox.cellrig("diff spin.elf --max-instructions 1e5").exits(0).says("the instruction limit was reached");
}

#[test]
fn a_dropped_flag_is_named_in_either_tier_and_saved_as_a_case_that_repeats_it() {
    let sandbox = Sandbox::new();
    sandbox.write("carry.elf", with_a_carry());
    for tier in ["baseline", "optimized"] {
        let ran = sandbox.cellrig(&format!("diff carry.elf --engine {tier} --plant addc=add")).exits(1);
        let ran = ran.says(&format!("{tier} differs from the interpreter at 0x000100b8: addc r22,r20,r21"));
        let ran = ran.says("r20 = 0xffffffffffffffff").says("xer.ca\n    interpreter  0x1");
        let case = saved_case(&ran);
        sandbox
            .cellrig(&format!("diff {} --plant addc=add", case.replace(".yaml", ".elf")))
            .exits(1)
            .says(": addc r22");
        sandbox.judged(&case, Verdict::Pass);
    }
}

#[test]
fn a_wrong_store_that_nothing_reads_is_found_among_millions_of_instructions() {
    let sandbox = Sandbox::new();
    let store = Op::Sth.encode(&[10, 1 << 16 | 0xff00]);
    let more = [Op::Addis.encode(&[9, 0, 40]), Op::Mtspr.encode(&[9, 9]), Op::Bc.encode(&[16, 0, 0])];
    sandbox.write("store.elf", after_a_loop(2001, &[&[store][..], &more].concat()));
    let ran =
        sandbox.cellrig("diff store.elf --plant sth=stb").exits(1).says(": sth r10,-256(r1)").says("memory at 0x");
    let title = saved_case(&ran).replace(".yaml", ".elf");
    sandbox.cellrig(&format!("diff {title} --plant sth=stb")).exits(1).says(": sth r10");
}

#[test]
fn a_run_that_only_interpreted_is_no_check() {
    let sandbox = Sandbox::new();
    sandbox.cellrig("diff hello.elf --engine interpreter").exits(2).says("the interpreter is the reference");
    sandbox.cellrig("diff hello.elf --engine llvm --until-instructions 1").exits(2).says("nothing was checked");
}

#[test]
fn every_case_is_checked_and_a_divergence_is_a_junit_failure_with_its_case() {
    let sandbox = Sandbox::new();
    sandbox.write("carry.elf", with_a_carry());
    let sound = sandbox.judged("carry.elf", Verdict::Pass);
    assert!(
        sound.boots.iter().any(|boot| boot.boot == Boot::Lockstep && boot.counts.interpreted_instructions == Some(0))
    );

    sandbox.stand_in("faulty", "[ $task = diff ] && set -- \"$@\" --plant addc=add\nreal");
    let failure = account(&sandbox.judged("carry.elf --emulator ./faulty", Verdict::Divergence));
    assert_contains(&sandbox.read("reports/latest/junit.xml"), "addc r22,r20,r21");
    let (_, case) = failure.rsplit_once("beside this report: ").unwrap();
    assert_contains(&sandbox.read(&format!("reports/latest/{case}")), "# baseline differs");
}

#[test]
fn generated_programs_agree_and_a_seed_repeats_them() {
    let sandbox = Sandbox::new();
    sandbox.cellrig("fuzz --processor ppu --seed 1 --instructions 1e5").exits(0).says("ppu: no divergence");
    let run = |seed| {
        sandbox
            .cellrig(&format!("fuzz --processor ppu --engine baseline --seed {seed} --instructions 1e4"))
            .exits(0)
            .stdout
    };
    let [first, again, other] = [2, 2, 3].map(|seed| run(seed).lines().last().unwrap().to_owned());
    assert!(first == again && first != other, "{first}\n{again}\n{other}");
}

#[test]
fn the_fuzzer_names_a_wrong_lowering_and_a_dropped_record_bit() {
    let sandbox = Sandbox::new();
    for (tier, fault, named) in [("optimized", "fmadds=fmsubs", ": fmadds"), ("baseline", "and.=and", ": and. ")] {
        let ran = sandbox.cellrig(&format!("fuzz --processor ppu --seed 1 --engine {tier} --plant {fault}"));
        let case = saved_case(&ran.exits(1).says(named));
        assert!(sandbox.read(&case.replace(".yaml", ".txt")).matches("\n*").count() < 6, "the program is shrunk");
        sandbox.cellrig(&format!("diff {} --plant {fault}", case.replace(".yaml", ".elf"))).exits(1).says(named);
    }
}

#[test]
fn qemu_agrees_on_every_row_that_nothing_else_checks() {
    let ran = Sandbox::new().cellrig("fuzz --qemu --seed 1 --instructions 4e4").exits(0).says("QEMU agrees");
    assert!(!ran.stdout.contains("none of them was"), "{}", ran.stdout);
}

#[test]
fn qemu_names_a_wrong_meaning_that_all_engines_would_share() {
    let sandbox = Sandbox::new();
    sandbox.cellrig("fuzz --qemu --seed 1 --plant sraw=srw").exits(1).says("qemu differs").says(": sraw");
    sandbox.cellrig("fuzz --qemu ./absent").exits(2).says("install qemu-user");
}

#[test]
fn bad_options_are_named() {
    let sandbox = Sandbox::new();
    sandbox.cellrig("diff absent.elf").exits(2).says("absent.elf");
    sandbox.cellrig("diff hello.elf --plant add=plus").exits(2).says("`plus` is not");
    sandbox.cellrig("fuzz --instructions 0").exits(2).says("would check nothing");
}
