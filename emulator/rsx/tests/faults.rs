//! Bad command streams and shaders are named faults.

use cellrig_rsx::{
    Error,
    method::*,
    testing::{
        Case, Channel, Random,
        encode::{fragment, vertex},
    },
};

use crate::{PROGRAM, ended, scene};

fn fault_of(compiled: bool, spoil: impl Fn(&mut Channel)) -> String {
    let mut channel = scene(compiled);
    spoil(&mut channel);
    channel.draw(value::TRIANGLES, DRAW_ARRAYS, 3);
    match channel.run() {
        Err(Error::Fault(fault)) => fault.to_string(),
        other => panic!("{other:?} is not a fault"),
    }
}

#[test]
fn bad_streams_are_named() {
    let cases: [(&[u32], &str); 10] = [
        (&[0xdead_beef], "0xdeadbeef is not a command"),
        (&[RETURN], "returns without a call"),
        (&[JUMP | 0x1000_0000], "the command stream (0x4 bytes at offset 0x10000000) is outside the main memory"),
        (&[header(0x4444, 1), 0], "method 0x4444 is not implemented"),
        (&[header(BEGIN_END, 1), 11], "0xb is not a valid primitive type"),
        (&[header(DRAW_ARRAYS, 1), 0], "outside a begin and an end"),
        (&[header(ARRAY_OFFSETS, 1), 0xfff_fff0], "a vertex array"),
        (&[header(COLOUR_SURFACES[0][1], 1), 0xfff_ff00], "a colour surface"),
        (&[header(CONSTANT_LOAD, 2), 512, 0], "0x200 is not a valid vertex constant"),
        (&[header(COPY_STEPS, 2), 0x100, 0], "0x100 is not a valid pair of steps"),
    ];
    for (words, expected) in cases {
        let fault = fault_of(false, |channel| channel.words.extend(words));
        assert!(fault.contains(expected), "{fault}");
    }
}

#[test]
fn an_inline_draw_has_no_more_vertices_than_an_indexed_one() {
    let fault = fault_of(false, |channel| {
        channel.float_arrays(0, &[(0, 1)]);
        channel.set(BEGIN_END, &[value::TRIANGLES]);
        (0..1025).for_each(|_| channel.set(REPEATED | INLINE_ARRAY, &[0; 1024]));
        channel.set(BEGIN_END, &[0]);
    });
    assert!(fault.contains("too many vertices"), "{fault}");
}

#[test]
fn bad_shaders_are_named() {
    let nothing = [fragment::END, 0, 0, 0];
    let cases: [(&[[u32; 4]], &str); 5] = [
        (&[[0x3f << 24 | fragment::END, 0, 0, 0]], "slot 0 has the unknown opcode 0x3f"),
        (&[[0; 4]], "is reached without an end"),
        (&[ended(fragment::branch(0, fragment::ALWAYS, 0, 0))], "breaks out of no loop"),
        (&[fragment::branch(2, fragment::ALWAYS, 9, 9), nothing], "slot 9 ends a block"),
        (&[fragment::branch(1, fragment::ALWAYS, 0, 0), nothing], "nested more than 8 calls"),
    ];
    for (code, expected) in cases {
        let fault = fault_of(true, |channel| channel.fragment_program(PROGRAM, code));
        assert!(fault.contains(expected), "{fault}");
    }
}

#[test]
fn programs_that_never_end_are_stopped_in_both_engines() {
    let mut loops = vec![fragment::branch(4, fragment::ALWAYS, 255, 5); 4];
    loops.extend([[0; 4], [fragment::END, 0, 0, 0]]);
    for compiled in [false, true] {
        let fault = fault_of(compiled, |channel| {
            channel.vertex_program(&[vertex::branch(9, vertex::ALWAYS, 0), vertex::copy(0, 0)])
        });
        assert!(fault.contains("a vertex program does not end"), "{fault}");
        let fault = fault_of(compiled, |channel| channel.fragment_program(PROGRAM, &loops));
        assert!(fault.contains("a fragment program does not end"), "{fault}");
    }
}

/// `CELLRIG_RSX_MUTATIONS` asks for a longer run.
#[test]
fn mutated_streams_and_shaders_never_panic() {
    let rounds = std::env::var("CELLRIG_RSX_MUTATIONS").map_or(600, |rounds| rounds.parse().unwrap());
    let mut faults = 0;
    for seed in 0..rounds {
        let (random, mut case, mut channel) = (&mut Random::new(seed), Case::generate(seed), scene(false));
        for code in [&mut case.fragment, &mut case.vertex] {
            let words = code.as_flattened_mut();
            words[random.below(words.len() as u32) as usize] ^= 1 << random.below(32);
        }
        case.submit(&mut channel);
        channel.set(COPY_OFFSETS, &[0, 0x100, 64, 64, 16, 4, 0x101, 0]);
        channel.set(LINEAR_FORMAT, &[0xa, 64 << 16, 0, 0]);
        channel.set(SCALE_FORMAT, &[3, 3, 0, 0x8_0008, 0, 0x8_0008, 1 << 19, 1 << 21]);
        channel.set(SCALE_IN_SIZE, &[0x10_0010, 0x102_0040, 0, 0]);
        channel.set(UPLOAD_POINT, &[0, 0x1_0002, 0x1_0002]);
        channel.set(UPLOAD_WORDS, &[1, 2]);
        channel.set(CLEAR, &[0x31]);
        for _ in 0..1 + random.below(6) {
            let index = random.below(channel.words.len() as u32) as usize;
            let flipped = channel.words[index] ^ 1 << random.below(32);
            let choices = [flipped, flipped, flipped, random.word(), 0, !0];
            channel.words[index] = random.pick(&choices);
        }
        faults += u64::from(matches!(channel.run(), Err(Error::Fault(_))));
    }
    assert!((rounds / 10..rounds * 9 / 10).contains(&faults), "{faults} faults: both outcomes should be common");
}
