//! Shader microcode, laid over a generated pair of programs. It is decoded, put through every pass of the
//! recompiler, and drawn with.
#![no_main]

use cellrig_rsx::{
    Options, ShaderEvent,
    testing::{Case, Channel},
};

libfuzzer_sys::fuzz_target!(|input: (u8, bool, u8, Vec<[u32; 4]>)| {
    let (seed, is_vertex, place, code) = input;
    let mut case = Case::generate(seed.into());
    let program = if is_vertex { &mut case.vertex } else { &mut case.fragment };
    let place = usize::from(place) % program.len();
    program.splice(place..place, code);
    let mut channel = Channel::new(Options { jobs: 1, ..Options::default() }).unwrap();
    channel.rsx.watch_shaders(Box::new(|event| {
        if let ShaderEvent::Met(unit) = event {
            unit.explain();
        }
    }));
    case.submit(&mut channel);
    let _any_fault_is_fine = channel.run();
});
