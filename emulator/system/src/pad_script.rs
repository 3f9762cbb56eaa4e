//! Controller input, scripted by frame number.

use std::{collections::BTreeMap, str::FromStr};

/// In the order of their bits in the two words of digital buttons, low bit first.
const BUTTONS: [&str; 16] = [
    "select", "l3", "r3", "start", "up", "right", "down", "left", //
    "l2", "r2", "l1", "r1", "triangle", "circle", "cross", "square",
];
/// In the order in which the pad reports them.
const AXES: [&str; 4] = ["rx", "ry", "lx", "ly"];

/// What is held. It parses from words such as `cross left lx=0`; `none` releases everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PadState {
    pub buttons: u16,
    pub axes: [u8; 4],
    /// The word `quit`: the user quits the game from the system's menu, which asks the title to exit.
    pub quits: bool,
}

/// The first pad's state from each flip on; 0 is the start of the run. It parses from `10:cross,12:none`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PadScript(pub BTreeMap<u64, PadState>);

#[derive(Debug, thiserror::Error)]
pub enum PadScriptError {
    #[error("`{0}` is not a pad input: use {buttons}, none, quit, or one of {axes} with =0 to =255",
        buttons = BUTTONS.join(", "), axes = AXES.join(", "))]
    Input(String),
    #[error("`{0}` is not a pad step: write a flip number, a colon and inputs, as in `10:cross+left`")]
    Step(String),
    #[error("the pad script has two steps for flip {0}")]
    Repeated(u64),
}

impl Default for PadState {
    fn default() -> Self {
        Self { buttons: 0, axes: [0x80; 4], quits: false }
    }
}

impl FromStr for PadState {
    type Err = PadScriptError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut state = Self::default();
        for word in text.split(|c: char| c == '+' || c.is_whitespace()).filter(|word| !word.is_empty()) {
            let unknown = || PadScriptError::Input(word.into());
            let find = |names: &[&str], name: &str| {
                names.iter().position(|known| known.eq_ignore_ascii_case(name)).ok_or_else(unknown)
            };
            match word.split_once('=') {
                Some((axis, value)) => state.axes[find(&AXES, axis)?] = value.parse().map_err(|_| unknown())?,
                None if word.eq_ignore_ascii_case("none") => {}
                None if word.eq_ignore_ascii_case("quit") => state.quits = true,
                None => state.buttons |= 1 << find(&BUTTONS, word)?,
            }
        }
        Ok(state)
    }
}

impl FromStr for PadScript {
    type Err = PadScriptError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut steps = BTreeMap::new();
        for step in text.split([',', '\n']).map(str::trim).filter(|step| !step.is_empty()) {
            let malformed = || PadScriptError::Step(step.into());
            let (flip, inputs) = step.split_once(':').ok_or_else(malformed)?;
            let flip = flip.trim().parse().map_err(|_| malformed())?;
            if steps.insert(flip, inputs.parse()?).is_some() {
                return Err(PadScriptError::Repeated(flip));
            }
        }
        Ok(Self(steps))
    }
}

impl PadScript {
    pub fn has_quit(&self, flips: u64) -> bool {
        self.0.range(..=flips).any(|(_, state)| state.quits)
    }

    /// The state once `flips` flips have happened.
    pub fn at(&self, flips: u64) -> PadState {
        self.0.range(..=flips).next_back().map(|(_, state)| *state).unwrap_or_default()
    }
}
