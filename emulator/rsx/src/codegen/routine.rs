//! Stages that are ready to run, compiled or interpreted, and the one place that calls generated code.

use cellrig_jit::{Arena, Cache, Key, Loaded};
use rustc_hash::FxHashMap;
use std::{hash::Hash, ptr, sync::Arc, time::Instant};

use super::{ENTRY, Planted, ShaderUnit, optimised};
use crate::{
    Error, ShaderEvent, ShaderWatcher, Statistics,
    lanes::Native,
    shader::{
        Interface, TEXTURE_UNITS, fragment_code,
        program::{Malformed, Program},
        vertex_code::VertexCode,
    },
    stage::{
        interpreted::{Inputs, Interpreted},
        layout::{PLANE_BLOCKS, Primitive, TILE},
    },
};

/// When there are this many, all are forgotten, so that a title that makes shaders without end levels off.
const MAX_REMEMBERED: usize = 4096;

type Entry = unsafe extern "C" fn(*const u32, *const *const u32, *const u32, *const Primitive, *mut Native) -> u32;

pub struct Routine {
    unit: ShaderUnit,
    program: Program,
    interface: Interface,
    compiled: Option<(Entry, Loaded)>,
}

#[derive(Default)]
pub struct Routines {
    cache: Option<Arc<Cache>>,
    planted: Option<Planted>,
    arena: Arena,
    known: FxHashMap<ShaderUnit, Arc<Routine>>,
    vertex_programs: FxHashMap<VertexCode, Arc<Program>>,
    fragment_programs: FxHashMap<Vec<[u32; 4]>, Arc<Program>>,
    pub watcher: Option<ShaderWatcher>,
    pub statistics: Statistics,
}

impl Routines {
    /// Without a cache, nothing is compiled.
    pub fn new(cache: Option<Arc<Cache>>, planted: Option<Planted>) -> Self {
        // Generated code converts halves in hardware.
        let cache = cache.filter(|_| !cfg!(target_arch = "x86_64") || cellrig_jit::host_has("f16c"));
        Self { planted: planted.filter(|_| cache.is_some()), cache, ..Self::default() }
    }

    pub fn vertex_program(&mut self, code: &VertexCode) -> Result<Arc<Program>, Malformed> {
        remembered(&mut self.vertex_programs, code, || code.decode())
    }

    pub fn fragment_program(&mut self, code: &Vec<[u32; 4]>) -> Result<Arc<Program>, Malformed> {
        remembered(&mut self.fragment_programs, code, || fragment_code::decode(code))
    }

    pub fn obtain(&mut self, unit: ShaderUnit) -> Result<Arc<Routine>, Error> {
        let unit = match self.planted {
            Some(planted) => planted.misread(unit),
            None => unit,
        };
        let mut known = std::mem::take(&mut self.known);
        let routine = remembered(&mut known, &unit, || {
            let (program, interface) = unit.decode()?;
            self.tell(ShaderEvent::Met(&unit));
            let compiled = self.compile(&unit, &program, &interface)?;
            self.statistics.shaders_interpreted += u64::from(compiled.is_none());
            Ok(Routine { unit: unit.clone(), program, interface, compiled })
        });
        self.known = known;
        routine
    }

    fn tell(&mut self, event: ShaderEvent) {
        if let Some(watcher) = &mut self.watcher {
            watcher(event);
        }
    }

    fn compile(
        &mut self,
        unit: &ShaderUnit,
        program: &Program,
        interface: &Interface,
    ) -> Result<Option<(Entry, Loaded)>, Error> {
        let Some(cache) = self.cache.clone() else { return Ok(None) };
        let blob = if let Some(blob) = cache.read(&Key::of(unit)) {
            self.statistics.shaders_loaded += 1;
            blob
        } else if optimised(program, interface, None, |_| ()).is_ok() {
            self.tell(ShaderEvent::CompileStarted);
            let start = Instant::now();
            let (blob, _) = cache.obtain(unit)?;
            self.statistics.shaders_compiled += 1;
            self.statistics.shader_compile_time += start.elapsed();
            self.tell(ShaderEvent::CompileEnded);
            blob
        } else {
            return Ok(None);
        };
        let loaded = self.arena.load(blob, |_| None)?;
        // SAFETY: `host` gives the function this signature.
        Ok(Some((unsafe { std::mem::transmute::<usize, Entry>(loaded.address(ENTRY)) }, loaded)))
    }
}

fn remembered<K: Clone + Eq + Hash, V, E>(
    known: &mut FxHashMap<K, Arc<V>>,
    key: &K,
    make: impl FnOnce() -> Result<V, E>,
) -> Result<Arc<V>, E> {
    if let Some(value) = known.get(key) {
        return Ok(value.clone());
    }
    if known.len() == MAX_REMEMBERED {
        known.clear();
    }
    Ok(known.entry(key.clone()).or_insert(Arc::new(make()?)).clone())
}

/// A routine and its inputs, on one thread.
pub struct Runner<'a> {
    unit: &'a ShaderUnit,
    inputs: Inputs<'a>,
    textures: [*const u32; TEXTURE_UNITS],
    engine: Engine<'a>,
    /// The length of the tile that a fragment stage needs.
    planes: usize,
}

enum Engine<'a> {
    Compiled(Entry),
    Interpreted(Box<Interpreted<'a>>),
}

impl Routine {
    /// The inputs are those that were gathered with this routine's key: a whole set of uniforms, every
    /// constant that the program names, and an image for each sampler.
    pub fn runner<'a>(&'a self, inputs: Inputs<'a>) -> Runner<'a> {
        let engine = match self.compiled {
            Some((entry, _)) => Engine::Compiled(entry),
            None => Engine::Interpreted(Box::new(Interpreted::new(&self.program, &self.interface, inputs))),
        };
        let planes = match &self.unit {
            ShaderUnit::Fragment(_, key) => {
                key.format.plane(key.targets.iter().rposition(Option::is_some).map_or(0, |last| last + 1))
                    * PLANE_BLOCKS
            }
            ShaderUnit::Vertex(..) => 0,
        };
        Runner { planes, unit: &self.unit, inputs, textures: inputs.textures.map(<[u32]>::as_ptr), engine }
    }
}

impl Runner<'_> {
    /// A vertex has at most this many inputs or slots.
    pub const VERTEX_PLANES: usize = 72;

    pub fn shade_vertices(&self, planes: &mut [Native; Runner::VERTEX_PLANES]) -> u32 {
        let ShaderUnit::Vertex(_, key) = self.unit else { unreachable!("a fragment stage has no vertices to shade") };
        match &self.engine {
            Engine::Compiled(entry) => self.call(*entry, ptr::null(), planes),
            Engine::Interpreted(stage) => stage.shade_vertices(key, planes),
        }
    }

    /// The primitive's corners are vertices among the inputs.
    #[inline]
    pub fn shade_primitive(&self, primitive: &Primitive, tile: &mut [Native]) -> u32 {
        let ShaderUnit::Fragment(_, key) = self.unit else { unreachable!("a vertex stage has no primitive to shade") };
        let [left, top, right, bottom] = primitive.bounds;
        assert!(left < right && top < bottom && right.max(bottom) <= TILE as u32 && tile.len() >= self.planes);
        match &self.engine {
            Engine::Compiled(entry) => self.call(*entry, primitive, tile),
            Engine::Interpreted(stage) => stage.shade_primitive(key, primitive, tile),
        }
    }

    fn call(&self, entry: Entry, primitive: *const Primitive, planes: &mut [Native]) -> u32 {
        let Inputs { uniforms, vertices, .. } = self.inputs;
        // SAFETY: the code makes the accesses that the interpreted stage makes through checked slices. Fixed
        // indices follow from the key that the inputs were gathered with, and the stage clamps computed ones.
        unsafe { entry(uniforms.as_ptr(), self.textures.as_ptr(), vertices.as_ptr(), primitive, planes.as_mut_ptr()) }
    }
}
