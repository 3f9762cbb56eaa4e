//! Generates programs that are well formed, and that end.

use std::array::from_fn;

use super::{
    Random,
    encode::{fragment, vertex},
};
use crate::shader::{fragment_code, vertex_code};

/// The vertex temporary that counts backward branches.
const COUNTER: u32 = 9;

/// A body of nested blocks, and then a subroutine.
pub fn fragment_program(random: &mut Random) -> Vec<[u32; 4]> {
    let mut fragment: Vec<_> =
        (0..4).map(|index| fragment::operation(fragment::MOV, index, 4 + index, 0, [fragment::INPUT; 3])).collect();
    let mut calls = Vec::new();
    fragment_block(random, &mut fragment, &mut calls, 0, false);
    fragment.push(fragment::branch(5, fragment::ALWAYS, 0, 0));
    calls.into_iter().for_each(|call| fragment[call][2] |= (fragment.len() as u32) << 2);
    fragment_block(random, &mut fragment, &mut Vec::new(), 3, false);
    fragment.push([fragment::END, 0, 0, 0]);
    fragment
}

/// Every condition that depends on the flags, with any swizzle.
fn fragment_condition(random: &mut Random) -> u32 {
    random.word() & 0x9fe0_0000 | (1 + random.below(6)) << 18
}

fn fragment_block(random: &mut Random, code: &mut Vec<[u32; 4]>, calls: &mut Vec<usize>, depth: u32, in_loop: bool) {
    for _ in 0..2 + random.below(if depth == 0 { 12 } else { 5 }) {
        let (here, condition) = (code.len(), fragment_condition(random));
        match random.below(24) {
            0..3 if depth < 3 => {
                code.push([0; 4]);
                fragment_block(random, code, calls, depth + 1, in_loop);
                let otherwise = code.len() as u32;
                if random.below(2) == 0 {
                    fragment_block(random, code, calls, depth + 1, in_loop);
                }
                code[here] = fragment::branch(2, condition, otherwise, code.len() as u32);
            }
            3..5 if depth < 3 => {
                code.push([0; 4]);
                fragment_block(random, code, calls, depth + 1, true);
                let counts = random.below(4) | random.below(2) << 8 | random.below(2) << 17;
                code[here] = fragment::branch(
                    3 + random.below(2),
                    random.pick(&[condition, fragment::ALWAYS]),
                    counts,
                    code.len() as u32,
                );
            }
            5 if in_loop => code.push(fragment::branch(0, condition, 0, 0)),
            6 if depth < 3 => {
                calls.push(here);
                code.push(fragment::branch(1, random.pick(&[condition, fragment::ALWAYS]), 0, 0));
            }
            7 if depth > 0 => {
                code.push(random.pick(&[fragment::branch(5, condition, 0, 0), [0x12 << 24, condition, 0, 0]]))
            }
            _ => {
                let sources = from_fn(|_| {
                    let kind = random.pick(&[0, 0, 0, 0, 1, 2]);
                    kind | random.below(5) << 2 | random.sometimes(2, 1 << 8) | random.word() & 0x3_fe00
                });
                let opcode = if random.below(8) == 0 { fragment::TEX } else { random.opcode(fragment_code::opcode) };
                let mut words =
                    fragment::operation(opcode, random.below(5), random.below(16), random.below(2), sources);
                words[0] ^= random.sometimes(2, 0x1f80) | random.sometimes(4, 0xc0e0_0000);
                words[1] = if random.below(4) == 0 { sources[0] | condition } else { words[1] }
                    | random.sometimes(2, 0x6000_0000);
                words[2] |= random.sometimes(4, 0x7ffc_0000);
                words[3] |= random.sometimes(4, 0xc00c_0000);
                code.push(words);
                code.extend(
                    sources.iter().any(|source| source & 3 == 2).then(|| from_fn::<_, 4, _>(|_| random.number())),
                );
            }
        }
    }
}

/// Groups of three slots, which branches go between in any way at all, and then a subroutine.
pub fn vertex_program(random: &mut Random) -> Vec<[u32; 4]> {
    use vertex::Target::{Result, Temporary};
    let condition = |random: &mut Random| random.word() & 0x200_03fc | (1 + random.below(6)) << 10;
    let compute = |random: &mut Random| {
        let sources = from_fn(|_| random.pick(&[1, 1, 1, 2, 3]) | random.below(4) << 2 | random.word() & 0x1_ff00);
        let target = [Temporary(random.below(4)), Result(1 + random.below(10))][usize::from(random.below(4) == 0)];
        let mut words = vertex::operation(
            random.opcode(vertex_code::vector_opcode),
            target,
            random.below(16),
            random.below(4),
            random.below(8),
            sources,
        );
        words[0] |= random.sometimes(2, 0x2de0_4003);
        if random.below(4) == 0 {
            words[0] = words[0] & !vertex::ALWAYS | condition(random) | 1 << 13;
        }
        if random.below(3) == 0 {
            words[1] |= [random.opcode(vertex_code::scalar_opcode), 0x13 + random.below(2)]
                [usize::from(random.below(8) == 0)]
                << 27;
            words[3] = words[3] & !(0x3f << 7) | random.below(4) << 7 | random.below(16) << 17;
        }
        words[3] |= random.sometimes(2, 2);
        words
    };
    let groups = 2 + random.below(8);
    let (tail, counter) = (4 + 3 * groups, [vertex::temporary(COUNTER), 0, vertex::CONSTANT]);
    let mut code: Vec<_> = (0..4)
        .map(|index| vertex::operation(vertex::MOV, Temporary(index), 0xf, index, 0, [vertex::INPUT; 3]))
        .collect();
    for group in 0..groups {
        let ahead = 4 + 3 * (group + 1 + random.below(groups - group));
        code.extend(match random.below(8) {
            0 => {
                let mut test = vertex::operation(vertex::ADD, Temporary(COUNTER + 1), 0xf, 0, 9, counter);
                test[0] |= 1 << 25 | 1 << 29 | 1 << 14;
                let back = vertex::branch(9, 1 << 25 | 1 << 10, 4 + 3 * random.below(group + 1));
                [vertex::operation(vertex::ADD, Temporary(COUNTER), 0xf, 0, 8, counter), test, back]
            }
            1 | 2 => [compute(random), compute(random), vertex::branch(9, condition(random), ahead)],
            3 => [compute(random), compute(random), vertex::branch(0xb, condition(random), tail + 6)],
            4 => {
                let mut on_bit = vertex::branch(0x11, 0, ahead);
                on_bit[3] |= random.word() & 0x1f80_0000;
                [compute(random), compute(random), on_bit]
            }
            _ => from_fn(|_| compute(random)),
        });
    }
    code.extend(
        (0..4).map(|index| vertex::operation(vertex::MOV, Result(7 + index), 0xf, 0, 0, [vertex::temporary(index); 3])),
    );
    code.extend([vertex::copy(0, 0), vertex::branch(0xc, vertex::ALWAYS, 0)]);
    code.extend([
        compute(random),
        vertex::branch(0xc, condition(random), 0),
        compute(random),
        vertex::branch(0xc, vertex::ALWAYS, 0),
    ]);
    code
}
