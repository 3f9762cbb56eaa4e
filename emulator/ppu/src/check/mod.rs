//! Holds compiled code against the interpreter, and names the instruction at which they part.
//!
//! Compiled code can be stopped only at slice points and system calls, so states are compared there.
//! What runs between two such points is a *stretch*: it has no backward branch, so no word runs twice.
//! A stretch that went wrong is lifted out as a [`Scene`], and cut down from both ends.

mod assembly;
mod bench;
mod blame;
mod difference;
mod executable;
pub mod fuzz;
mod image;
pub mod oracle;
mod planted;
mod scene;
mod trace;

pub use bench::Subject;
pub use blame::Blame;
pub use difference::Difference;
pub use executable::executable;
pub use planted::Planted;
pub use scene::Scene;
pub use trace::{Step, Trace};
