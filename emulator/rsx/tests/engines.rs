//! The recompiler against the interpreter.

use cellrig_rsx::{
    method::*,
    testing::{Case, Comparer, encode::fragment},
};

use crate::{PROGRAM, ended, scene};

#[test]
fn a_move_may_swap_a_registers_components_and_constants_may_change_between_draws() {
    const YXZW: u32 = 0b0101 << 9;
    let load = fragment::operation(fragment::MOV, 0, 0, 0, [fragment::CONSTANT; 3]);
    let swap = ended(fragment::operation(fragment::MOV, 0, 0, 0, [fragment::temporary(0) ^ YXZW; 3]));
    for compiled in [false, true] {
        let mut channel = scene(compiled);
        for (constant, expected) in [([1.0, 0.0, 0.0, 1.0], 0xff00_ff00), ([0.0, 1.0, 1.0, 0.0], 0x00ff_00ff)] {
            channel.fragment_program(PROGRAM, &[load, constant.map(f32::to_bits), swap]);
            channel.draw(value::TRIANGLES, DRAW_ARRAYS, 3);
            channel.run().unwrap();
            assert_eq!(channel.load(0, 1), [expected]);
        }
    }
}

#[test]
fn generated_programs_and_state_draw_the_same_bits_in_both_engines() {
    let mut comparer = Comparer::new(None).unwrap();
    for seed in 0..24 {
        if let Some(divergence) = comparer.check(&Case::generate(seed)).unwrap() {
            panic!("{divergence}");
        }
    }
    assert_eq!(comparer.compiled(), 48, "each case has two programs, and none was left to the interpreter");
}
