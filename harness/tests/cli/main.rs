//! The `cellrig` command, used as people and their scripts use it.

mod arena;
mod bisect;
mod cache_verdicts;
mod cache_version;
mod checkout;
mod children;
mod code_cache;
mod differential;
mod disassembly;
mod goldens;
mod history;
mod hostile_text;
mod memory;
mod properties;
mod rpcs3;
mod rsx;
mod run;
mod sandbox;
mod saved_files;
mod shards;
mod spu;
mod stored;
mod system;
mod usage;
