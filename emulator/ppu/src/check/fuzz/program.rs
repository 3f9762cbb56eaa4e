//! What proptest generates and shrinks: a flat list of items, of which some enclose those that follow.

use crate::check::Subject;
use proptest::{bool::weighted, collection::vec, prelude::*, sample::select};

const LONGEST: usize = 120;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub items: Vec<Item>,
    /// How often the items run, each time on other operands.
    pub rounds: u32,
    /// The lengths of its time slices, in turn.
    pub slices: Vec<u64>,
    pub style: Style,
    /// Each of these has other code generated.
    pub writable: bool,
    pub greedy: bool,
    pub devices: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub theme: Theme,
    /// How many registers of each file it uses. Few make operands alias and results chain.
    pub registers: u32,
    /// The percentages of operands that are edge values, of inputs that are loaded afresh, and of results
    /// that are stored. Low figures keep code on its fast paths and values in host registers.
    pub edges: u32,
    pub loads: u32,
    pub stores: u32,
    /// Where a sweep starts.
    pub first_row: usize,
    pub seed: u64,
}

/// The rows that most of a program's instructions come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    /// Every row in turn, from program to program, so that a short run leaves none out.
    Sweep,
    Everything,
    Integers,
    Memory,
    Singles,
    Doubles,
    /// Scalar floats of both sizes, and all that reads or writes FPSCR.
    Floats,
    Vectors,
    VectorFloats,
    /// Scalar and vector floats, which want different modes of the host.
    AllFloats,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub kind: Kind,
    /// How many of the next items it encloses, if it is of a kind that does.
    pub span: usize,
    /// Its index before any shrinking.
    pub place: usize,
    /// Decides its details.
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Instruction,
    /// A forward branch of any form.
    Skip,
    Loop,
    /// The enclosed items become a function.
    Call,
    /// Each enclosed item is one case of a jump table.
    Switch,
    /// An instruction that faults for some operands.
    Hazard,
}

impl Program {
    pub fn varied(&self, subject: &Subject) -> Subject {
        let greedy = subject.greedy || self.greedy && subject.engine == crate::Engine::Baseline;
        Subject { greedy, devices: self.devices, ..subject.clone() }
    }
}

pub fn programs(first_row: usize) -> impl Strategy<Value = Program> {
    use Theme::*;
    let kinds = prop_oneof![
        170 => Just(Kind::Instruction),
        14 => Just(Kind::Skip),
        6 => Just(Kind::Loop),
        6 => Just(Kind::Call),
        2 => Just(Kind::Switch),
        1 => Just(Kind::Hazard),
    ];
    let item = (kinds, 0..9usize, any::<u64>()).prop_map(|(kind, span, seed)| Item { kind, span, place: 0, seed });
    let themes =
        [Sweep, Sweep, Sweep, Everything, Integers, Memory, Singles, Doubles, Floats, Vectors, VectorFloats, AllFloats];
    let percentages = (select(&[0, 3, 30, 70][..]), select(&[15, 50, 100][..]), select(&[10, 50, 100][..]));
    let style = (select(themes.to_vec()), select(&[3, 5, 10, 30][..]), percentages, any::<u64>()).prop_map(
        move |(theme, registers, (edges, loads, stores), seed)| Style {
            theme,
            registers,
            edges,
            loads,
            stores,
            first_row,
            seed,
        },
    );
    let slices = vec(prop_oneof![1..200u64, 200..20_000u64], 1..4);
    let variations = (weighted(0.06), weighted(0.06), weighted(0.1));
    // Shrinking first halves its way to the last item that matters and to the first, and only then drops single ones.
    let (end, length, kept) = (1..=LONGEST, 1..16 * LONGEST, vec(weighted(0.98), LONGEST));
    let items = (vec(item, LONGEST).no_shrink(), end, length, kept).prop_map(|(items, end, length, kept)| {
        (end.saturating_sub(length)..end)
            .filter(|&index| kept[index])
            .map(|place| Item { place, ..items[place] })
            .collect()
    });
    (items, 1..512u32, slices.no_shrink(), style.no_shrink(), variations).prop_map(
        |(items, rounds, slices, style, (writable, greedy, devices))| Program {
            items,
            rounds,
            slices,
            style,
            writable,
            greedy,
            devices,
        },
    )
}
