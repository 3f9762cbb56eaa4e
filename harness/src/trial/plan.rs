//! Which boots a case gets.

use super::Setup;
use crate::{
    guest::Engine,
    suite::{Boot, spec::CaseSpec},
};

/// Those that were asked for and that the emulator can make, with those that they need, in order. Never none.
pub fn boots(spec: &CaseSpec, setup: &Setup) -> Vec<Boot> {
    let is_deterministic = setup.emulator.abilities().deterministic;
    let mut boots = match &spec.boots {
        _ if spec.compile_only => vec![Boot::Cold],
        _ if setup.engine == Engine::Interpreter => vec![Boot::Interpreter],
        Some(boots) => boots.clone(),
        None if is_deterministic => vec![Boot::Cold, Boot::Warm, Boot::Interpreter, Boot::Lockstep],
        None => vec![Boot::Cold, Boot::Warm],
    };
    let uses_a_cache = boots.iter().any(|boot| *boot != Boot::Interpreter);
    boots.retain(|boot| match boot {
        Boot::Baseline | Boot::Optimized | Boot::Lockstep => is_deterministic,
        _ => *boot != Boot::Inherited,
    });
    // Lockstep checks no expectation, and goes as far as another boot went.
    if boots.contains(&Boot::Lockstep) && boots.iter().all(|boot| *boot == Boot::Lockstep) {
        boots.push(Boot::Interpreter);
    }
    if boots.contains(&Boot::Warm) && !boots.contains(&Boot::Lazy) {
        boots.push(Boot::Cold);
    }
    if uses_a_cache && setup.inherit_cache.is_some() {
        boots.push(Boot::Inherited);
    }
    boots.sort();
    boots.dedup();
    if boots.is_empty() { vec![Boot::Cold] } else { boots }
}
