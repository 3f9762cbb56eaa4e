//! Random programs from the instruction table, as assembly text.
//!
//! A program runs its body for many laps. Each lap loads the working registers from a table of awkward
//! values, so that LLVM can fold nothing, and adds them to running sums at its end, so that no lap's
//! results are lost.

use proptest::{prelude::*, sample::select};
use std::{fmt::Write, ops::Range};

use crate::{
    ROWS, Row, Word, disassemble,
    isa::{Flow, Kind, Op},
    mfc::opcode::{GET, GETLLAR, PUT, PUTLLC, PUTLLUC, PUTQLLUC},
    semantics::Single,
};

/// Where the body starts: near the end of a baseline unit's page, so that most bodies cross into the next.
const BODY: u32 = 0x780;
const TABLE: u32 = 0x8000;
/// Guest memory that the programs may use for DMA.
pub const MEMORY: Range<u32> = 0x1_0000..0x2_0000;

/// The code that a program stops with at its end.
pub const FINISHED: u16 = 0x2000;

const WORKING_REGISTERS: u32 = 24;
const LAPS: u32 = 600;
const TABLE_QUADWORDS: usize = 256;

#[derive(Clone, Debug)]
pub struct Program {
    items: Vec<Item>,
    table: Vec<u32>,
}

#[derive(Clone, Debug)]
enum Item {
    /// `bits` fill the operands. A branch goes over `reach` items.
    Instruction {
        row: &'static Row,
        bits: u32,
        reach: usize,
    },
    /// Runs the last `reach` items four times.
    Repeat {
        reach: usize,
    },
    /// On some laps, replaces the instruction ahead with one of these, by a store or by DMA.
    Rewrite {
        words: [u32; 2],
        by_dma: bool,
    },
    Transfer {
        opcode: u32,
        size: u32,
        offset: u32,
    },
}

/// Programs of three kinds: of anything; of one loop, which is compiled differently; and mostly of float
/// arithmetic on numbers that pass its guards, or only just fail them.
pub fn programs() -> impl Strategy<Value = Program> {
    let straight = |row: &Row| row.form.flow == Flow::Next && !Word(row.encoding).is_interpreted();
    let arithmetic = |row: &Row| Single::of(Word(row.encoding)).is_some();
    let moves = |row: &Row| matches!(row.op, Op::shufb | Op::ori | Op::fscrrd | Op::rotqbyi | Op::stqd | Op::brz);
    let word = || (rows(straight), any::<u32>()).prop_map(|(row, bits)| encode(row, bits));
    // The second has a fence, and the fourth a barrier.
    let opcodes = select(&[PUT, PUT | 2, GET, GET | 1, GETLLAR, PUTLLC, PUTLLUC, PUTQLLUC][..]);
    let anything = prop_oneof![
        100 => instructions(|_| true),
        2 => (1..8usize).prop_map(|reach| Item::Repeat { reach }),
        1 => ([word(), word()], any::<bool>()).prop_map(|(words, by_dma)| Item::Rewrite { words, by_dma }),
        1 => (opcodes, 0..17u32, 0..16u32)
            .prop_map(|(opcode, size, offset)| Item::Transfer { opcode, size: size * 16, offset: offset * 16 }),
    ];
    let floats = prop_oneof![4 => instructions(arithmetic), 1 => instructions(moves)];
    prop_oneof![
        3 => program(anything, 80, awkward_word()),
        1 => program(instructions(straight), 80, awkward_word()),
        1 => program(floats, 24, prop_oneof![400 => float(120..134), 30 => float(87..167), 1 => awkward_word()]),
    ]
}

fn program(
    item: impl Strategy<Value = Item>,
    longest: usize,
    word: impl Strategy<Value = u32>,
) -> impl Strategy<Value = Program> {
    let table = prop::collection::vec(word, 4 * (TABLE_QUADWORDS + WORKING_REGISTERS as usize)).no_shrink();
    (prop::collection::vec(item, 1..longest), table).prop_map(|(items, table)| Program { items, table })
}

fn rows(wanted: fn(&Row) -> bool) -> impl Strategy<Value = &'static Row> {
    select(ROWS.iter().filter(|row| wanted(row)).collect::<Vec<_>>()).no_shrink()
}

fn instructions(wanted: fn(&Row) -> bool) -> impl Strategy<Value = Item> {
    (rows(wanted), any::<u32>().no_shrink(), 0..4usize).prop_map(|(row, bits, reach)| Item::Instruction {
        row,
        bits,
        reach,
    })
}

fn float(exponents: Range<u32>) -> impl Strategy<Value = u32> {
    let fraction = prop_oneof![any::<u32>(), any::<u32>().prop_map(|bits| bits & 0x8060_0001), Just(u32::MAX)];
    let number = (exponents, fraction).prop_map(|(exponent, bits)| exponent << 23 | bits & 0x807f_ffff);
    prop_oneof![8 => number, 1 => select(&[0, 1 << 31][..])]
}

fn awkward_word() -> impl Strategy<Value = u32> {
    let edges = [0, 1, 0x7fff, 0x8000, 0xffff, 0x1_0000, 0x10_0000, 0x7ff0_0000, 0x7ff8_0000, 0x7fff_ffff, 1 << 31, !0];
    prop_oneof![
        any::<u32>(),
        select(edges.to_vec()),
        (-130..130).prop_map(|small| small as u32),
        float(0..3),
        float(100..160),
        float(252..256)
    ]
}

/// A word of this row whose registers are working ones. A store's address is made harmless.
fn encode(row: &Row, bits: u32) -> u32 {
    let stores = row.mnemonic.starts_with("stq");
    let fields = row.form.operands.iter().enumerate().map(|(index, operand)| {
        let value = operand.extract(Word(bits));
        operand.deposit(match operand.kind {
            Kind::Source if stores && index > 0 => 101,
            // Half of the shuffles have one source and a control that moves whole words.
            Kind::Source if row.op == Op::shufb && bits >> 31 != 0 => [0, bits % 8, bits % 8, 105 + bits % 3][index],
            Kind::Source | Kind::Target | Kind::Merged => value % WORKING_REGISTERS,
            Kind::Absolute | Kind::Relative if stores => 0x8000 + value % 0x100,
            Kind::Channel => value % 32,
            _ => value,
        })
    });
    row.encoding | fields.sum::<u32>()
}

impl Program {
    /// The addresses of the generated instructions, given the assembled [`Self::source`].
    pub fn body(code: &[u8]) -> Range<u32> {
        let mut words = code[..TABLE as usize].as_chunks().0.iter().map(|&bytes| Word(u32::from_be_bytes(bytes)));
        BODY..4 * words.rposition(|word| word.op() == Some(Op::fscrrd)).unwrap_or(0) as u32
    }

    /// The source of the body.
    pub fn items(&self) -> Vec<String> {
        let items = self.items.iter().enumerate();
        items.map(|(index, item)| format!("i{index}: {}", item.source(index, self.items.len()))).collect()
    }

    /// `$100` counts laps, `$101` points at scratch space, `$102` at the lap's values, and `$103` and `$104`
    /// are temporaries. Interrupts are counted in `$110`.
    pub fn source(&self) -> String {
        let mut text = format!(
            "ai $110,$110,1; iret\n.balign 16\n\
             controls: .word 0x04050607,0x04050607,0x1c1d1e1f,0x80808080, 0x00010203,0x08090a0b,0x00010203,0x0c0d0e0f\n\
             .word 0x00010203,0x04050607,0x0b0a0908,0xc0c0e0e0\n\
             start: lqr $105,controls; lqr $106,controls+16; lqr $107,controls+32; il $100,{LAPS}; br lap\n\
             .org {:#x}\n\
             lap: mpyi $102,$100,16*7; ila $103,{:#x}; and $102,$102,$103; ila $103,table; a $102,$102,$103\n\
             ila $101,0x28000; a $101,$101,$102\n",
            BODY - 4 * (7 + WORKING_REGISTERS),
            TABLE_QUADWORDS * 16 - 1,
        );
        let mut line = |line: String| writeln!(text, "{line}").expect("a string takes anything");
        (0..WORKING_REGISTERS).for_each(|register| line(format!("lqd ${register},{}($102)", 16 * register)));
        self.items().into_iter().for_each(&mut line);
        // The FPSCR is summed too, and then gets new rounding modes and no flags.
        line(format!("i{}: fscrrd $103; a $31,$31,$103", self.items.len()));
        line("fsmbi $103,0x2000; and $103,$103,$1; fscrwr $103".into());
        (0..WORKING_REGISTERS).for_each(|register| line(format!("a ${0},${0},${register}", 32 + register)));
        line(format!("ai $100,$100,-1; brnz $100,lap\nend: stop {FINISHED:#x}; br end\n.org {TABLE:#x}\ntable:"));
        for words in self.table.chunks(8) {
            line(format!(".word {}", words.iter().map(|word| format!("{word:#x}")).collect::<Vec<_>>().join(",")));
        }
        text
    }
}

impl Item {
    fn source(&self, index: usize, count: usize) -> String {
        // After the interpreter has had to step in, a call to the next word leads back into compiled code.
        const BACK_IN: &str = "brsl $103,.+4";
        match *self {
            Self::Instruction { row, bits, reach } => {
                let (word, ahead) = (encode(row, bits), format!("i{}", count.min(index + 1 + reach)));
                match row.form.flow {
                    Flow::Direct { .. } if row.form.operands.len() == 1 => format!("{} {ahead}", row.mnemonic),
                    Flow::Direct { .. } => format!("{} ${},{ahead}", row.mnemonic, Word(word).rt().index()),
                    Flow::Indirect { .. } => {
                        let switch = [Word::ENABLE_INTERRUPTS, Word::DISABLE_INTERRUPTS].get(bits as usize >> 29);
                        let word = word & !(127 << 7) | 104 << 7 | switch.unwrap_or(&0);
                        format!("ila $104,{ahead}+{}; wrch $SPU_WrSRR0,$104; {}", bits % 4, disassemble(word, 0))
                    }
                    _ if row.mnemonic.starts_with('h') || Word(word).is_interpreted() => {
                        format!(".word {word:#010x}; {BACK_IN} // {}", disassemble(word, 0))
                    }
                    _ => format!(".word {word:#010x} // {}", disassemble(word, 0)),
                }
            }
            Self::Repeat { reach } => {
                let (counter, back) = (60 + index % 40, index.saturating_sub(reach));
                format!("ai ${counter},${counter},1; andi $103,${counter},3; brnz $103,i{back}")
            }
            Self::Rewrite { words: [first, second], by_dma } => {
                let copy = match by_dma {
                    true => format!(
                        "stqa $104,0x3ff00; {}; {}",
                        dma(PUT, "0x3ff00", 16, 0),
                        dma(GET, &format!("p{index}"), 16, 0)
                    ),
                    false => format!("stqr $104,p{index}"),
                };
                format!(
                    "andi $103,$100,16; ila $104,v{index}; lqx $104,$104,$103; br c{index}\n.balign 16\n\
                     v{index}: .word {first:#x},0x200000,0x200000,0x200000, 0x200000,{second:#x},0x200000,0x200000\n\
                     c{index}: {copy}; br p{index}\n.balign 16\np{index}: lnop; lnop; lnop; lnop; {BACK_IN}"
                )
            }
            Self::Transfer { opcode, size, offset } => dma(opcode, &format!("{:#x}", TABLE + offset), size, offset),
        }
    }
}

fn dma(opcode: u32, local: &str, size: u32, offset: u32) -> String {
    let values = [
        local.to_owned(),
        "0".into(),
        (MEMORY.start + offset).to_string(),
        size.to_string(),
        "1".into(),
        opcode.to_string(),
    ];
    let writes = (16..).zip(values).map(|(channel, value)| format!("ila $103,{value}; wrch $ch{channel},$103"));
    writes.collect::<Vec<_>>().join("; ")
}
