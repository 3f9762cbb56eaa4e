//! Builds LLVM IR from plans.
use crate::plan::{Region, Unit};
use cellrig_jit::Ir;
pub const ENTRY: &str = "entry";
pub const IN_GLUE: &str = "glue.";
pub const GLUE: [&str; 3] = ["enter", "bridge", "pause"];
pub fn glue(_: Ir) {
    panic!("the translator has not landed")
}
pub fn baseline(_: Ir, _: &Unit) {
    panic!("the translator has not landed")
}
pub fn optimized(_: Ir, _: &Region) {
    panic!("the translator has not landed")
}
pub fn read_site(site: u32) -> (u32, u32) {
    (site, 0)
}
