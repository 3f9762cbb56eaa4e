//! Turns a stage into a function of (uniforms, textures, vertices, primitive, planes).

use cellrig_jit::{
    Convention, Ir,
    inkwell::{attributes::AttributeLoc, basic_block::BasicBlock, values::PointerValue},
    lanes::{Backend, Lane, Shape, Value},
};
use std::array::from_fn;

use super::{
    ENTRY, program,
    vector::{BUILT, Vector},
};
use crate::{
    lanes::{Int, LANES, Native},
    shader::{ir::Shader, semantics::Environment},
    stage::{
        Host, Region,
        fragment::{self, LANE_OFFSETS},
        interpreted::RUNAWAY,
        keys::{FragmentKey, VertexKey},
        layout::{PLANE_BLOCKS, Primitive, TILE_BLOCKS, word},
        vertex,
    },
};

type Scalar<'c> = Value<Ir<'c>, u32>;

#[derive(Clone, Copy)]
struct Emitter<'a, 'c> {
    ir: Ir<'c>,
    shader: &'a Shader,
    uniforms: PointerValue<'c>,
    textures: PointerValue<'c>,
    vertices: PointerValue<'c>,
    primitive: PointerValue<'c>,
    planes: PointerValue<'c>,
    plane_stride: usize,
    passed: PointerValue<'c>,
    /// Where `need` leaves to.
    skip: BasicBlock<'c>,
    runaway: BasicBlock<'c>,
}

pub fn vertex_function(ir: Ir, key: &VertexKey, shader: &Shader) {
    let emitter = Emitter::start(ir, shader);
    vertex::shade(&emitter, key);
    emitter.finish();
}

pub fn fragment_function(ir: Ir, key: &FragmentKey, shader: &Shader) {
    let emitter = Emitter::start(ir, shader);
    let [left, top, right, bottom] = from_fn(|side| emitter.scalar(emitter.primitive, word!(Primitive, bounds) + side));
    emitter.for_blocks(top, bottom, |y| {
        emitter.for_blocks(left, right, |x| {
            let block = ((y >> 2) * TILE_BLOCKS as u32 + (x >> 2)) * size_of::<Native>() as u32;
            let (planes, skip) = (ir.offset(emitter.planes, block.cast()), ir.block());
            let position =
                [(x, 0), (y, 1)].map(|(start, axis)| Int(Vector(start.splat() + ir.lanes(LANE_OFFSETS[axis]))));
            fragment::shade(&Emitter { planes, plane_stride: PLANE_BLOCKS, skip, ..emitter }, key, position);
            ir.jump(skip);
            ir.enter(skip);
        });
    });
    emitter.finish();
}

impl<'a, 'c> Emitter<'a, 'c> {
    fn start(ir: Ir<'c>, shader: &'a Shader) -> Self {
        let word = ir.type_of(Shape::of::<u32, 1>());
        let function = ir.function(ENTRY, ir.signature(&[ir.pointer_type(); 5], &[word]), Convention::C);
        // Without this, LLVM prefers two 256-bit operations to each 512-bit one on some processors.
        function.add_attribute(
            AttributeLoc::Function,
            ir.context().create_string_attribute("min-legal-vector-width", "512"),
        );
        let [uniforms, textures, vertices, primitive, planes] = from_fn(|index| {
            function.add_attribute(AttributeLoc::Param(index as u32), ir.attribute("noalias", 0));
            function.get_nth_param(index as u32).expect("it has five").into_pointer_value()
        });
        let passed = ir.builder().build_alloca(word, "").expect(BUILT);
        ir.store(passed, ir.value(0u32).raw);
        let (skip, runaway) = (ir.block(), ir.block());
        Self { ir, shader, uniforms, textures, vertices, primitive, planes, plane_stride: 1, passed, skip, runaway }
    }

    fn finish(self) {
        self.ir.jump(self.skip);
        self.ir.enter(self.skip);
        self.ir.give(&[self.scalar(self.passed, 0).raw]);
        self.ir.enter(self.runaway);
        self.ir.give(&[self.ir.value(RUNAWAY).raw]);
    }

    /// Runs `body` for the first pixel of each block that the range touches. The range is not empty.
    fn for_blocks(self, start: Scalar<'c>, end: Scalar<'c>, body: impl Fn(Scalar<'c>)) {
        let ir = self.ir;
        let (first, before, head) = (start & !3, ir.current_block(), ir.block());
        ir.jump(head);
        ir.enter(head);
        let counter = ir.phi(&[(first.raw, before)]);
        let pixel: Scalar = ir.wrap(counter.as_basic_value());
        body(pixel);
        let (next, exit) = (pixel + 4, ir.block());
        counter.add_incoming(&[(&next.raw, ir.current_block())]);
        ir.branch(next.lt(end), head, exit);
        ir.enter(exit);
    }

    fn scalar(self, words: PointerValue<'c>, index: usize) -> Scalar<'c> {
        self.ir.load(self.ir.field(words, 4 * index))
    }

    fn words(self, region: Region) -> PointerValue<'c> {
        let ir = self.ir;
        match region {
            Region::Uniforms => self.uniforms,
            Region::Primitive => self.primitive,
            Region::Corner(corner) => {
                ir.offset(self.vertices, self.scalar(self.primitive, word!(Primitive, corners) + corner).cast() << 2)
            }
            Region::Texture(unit) => {
                ir.load_raw(ir.pointer_type(), ir.field(self.textures, unit * size_of::<usize>())).into_pointer_value()
            }
        }
    }

    fn plane(self, plane: usize) -> PointerValue<'c> {
        self.ir.field(self.planes, plane * self.plane_stride * size_of::<Native>())
    }

    /// A `T` at each lane's word index.
    fn gathered<T: Lane>(self, region: Region, indices: Int<Vector<'c>>) -> Value<Ir<'c>, T, LANES> {
        let (ir, words) = (self.ir, self.words(region));
        let load = |lane| ir.load::<T, 1>(ir.offset(words, indices.0.0.lane(lane).cast::<u64>() << 2));
        self.assemble(load)
    }

    fn assemble<T: Lane>(self, lane: impl Fn(usize) -> Value<Ir<'c>, T>) -> Value<Ir<'c>, T, LANES> {
        let ir = self.ir;
        let empty = ir.type_of(Shape::of::<T, LANES>()).into_vector_type().get_poison();
        let insert = |vector, index: usize| {
            ir.builder()
                .build_insert_element(vector, lane(index).raw, ir.value(index as u32).raw.into_int_value(), "")
                .expect(BUILT)
        };
        ir.wrap((0..LANES).fold(empty, insert).into())
    }
}

impl<'c> Host for Emitter<'_, 'c> {
    type Lanes = Vector<'c>;

    fn constant(&self, bits: u32) -> Int<Vector<'c>> {
        Int(Vector::splat(self.ir, bits))
    }

    fn word(&self, region: Region, index: usize) -> Int<Vector<'c>> {
        let index = if matches!(region, Region::Corner(_)) { index * LANES } else { index };
        Int(Vector(self.scalar(self.words(region), index).splat()))
    }

    fn lookup(&self, region: Region, start: usize, indices: Int<Vector<'c>>) -> Int<Vector<'c>> {
        let ir = self.ir;
        let table = ir.load::<u32, LANES>(ir.field(self.words(region), 4 * start));
        if cellrig_jit::host_has("avx512f") {
            return Int(Vector(ir.wrap(ir.intrinsic(
                "llvm.x86.avx512.permvar.si.512",
                &[],
                &[table.raw, indices.0.0.raw],
            ))));
        }
        self.gather(region, indices + start as u32)
    }

    fn gather_pairs(&self, region: Region, indices: Int<Vector<'c>>) -> [Int<Vector<'c>>; 2] {
        let words = self.gathered::<u64>(region, indices).bits::<u32, { 2 * LANES }>();
        [0, 1].map(|which| Int(Vector(words.shuffle(words, from_fn(|lane| 2 * lane + which)))))
    }

    fn gather(&self, region: Region, indices: Int<Vector<'c>>) -> Int<Vector<'c>> {
        Int(Vector(self.gathered(region, indices)))
    }

    fn load(&self, plane: usize) -> Int<Vector<'c>> {
        Int(Vector(self.ir.load(self.plane(plane))))
    }

    fn store(&self, plane: usize, value: Int<Vector<'c>>) {
        self.ir.store(self.plane(plane), value.0.0.raw);
    }

    fn need(&self, mask: Int<Vector<'c>>) -> Option<()> {
        let onward = self.ir.block();
        self.ir.branch(mask.0.truths().any(), onward, self.skip);
        self.ir.enter(onward);
        Some(())
    }

    fn repeat<const N: usize>(
        &self,
        state: [Vector<'c>; N],
        wanted: impl Fn([Vector<'c>; N]) -> Int<Vector<'c>>,
        body: impl Fn([Vector<'c>; N]) -> [Vector<'c>; N],
    ) -> [Vector<'c>; N] {
        let ir = self.ir;
        let (before, [head, inside, exit]) = (ir.current_block(), from_fn(|_| ir.block()));
        ir.jump(head);
        ir.enter(head);
        let phis = state.map(|value| ir.phi(&[(value.0.raw, before)]));
        let state = phis.map(|phi| Vector::from_phi(ir, phi));
        ir.branch(wanted(state).0.truths().any(), inside, exit);
        ir.enter(inside);
        for (phi, value) in phis.iter().zip(body(state)) {
            phi.add_incoming(&[(&value.0.raw, ir.current_block())]);
        }
        ir.jump(head);
        ir.enter(exit);
        state
    }

    fn count(&self, mask: Int<Vector<'c>>) {
        let ir = self.ir;
        let bits = ir.builder().build_bit_cast(mask.0.truths().raw, ir.context().i16_type(), "").expect(BUILT);
        ir.store(self.passed, (self.scalar(self.passed, 0) + ir.wrap::<u16, 1>(bits).count_ones().cast::<u32>()).raw);
    }

    fn report_runaway(&self, mask: Int<Vector<'c>>) {
        self.ir.rarely(mask.0.truths().any(), self.runaway);
    }

    fn program_inputs(&self) -> u64 {
        self.shader.inputs
    }

    fn run_program(&self, environment: &dyn Environment<Vector<'c>>) -> Vec<Vector<'c>> {
        program::emit(self.ir, self.shader, environment)
    }
}
