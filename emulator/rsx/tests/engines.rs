//! The recompiler against the interpreter.

use cellrig_rsx::testing::{Case, Comparer};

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
