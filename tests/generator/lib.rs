//! Random valid shaders, for property tests.
//!
//! Loops end, indices stay in bounds, and divisors and roots are guarded, so that nearly every run
//! is defined. This file has the interface and the control flow; `value` has the instructions.

mod edits;
mod strategy;
mod value;

use std::path::{Path, PathBuf};

use fastrand::Rng;

pub use edits::edit_of_a_line;

use nir_ir::{
    AluOp, AluType, BaseType, BlockId, Body, Builder, ComponentMask, Cursor, DefId, Function,
    GlslType, HeaderKey, Interpolation, Jump, Location, Origin, Placement, Shader, Shape, Stage,
    VarId, VarMode, Variable,
};

pub use strategy::{Generated, cases, seed, shaders, steps};

/// Mesa's real output: the folder that `NIR_CORPUS` names, or else the fixtures.
pub fn corpus() -> PathBuf {
    let fixtures = || Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    std::env::var_os("NIR_CORPUS").map_or_else(fixtures, PathBuf::from)
}

/// What a generated shader may contain. All have branches, loops, phis, vectors and a UBO.
#[derive(Clone, Debug)]
pub struct Features {
    /// About how many statements it has. Each is a few instructions.
    pub size: usize,
    /// Integer inputs and arithmetic. Without it, integers only count and index.
    pub integers: bool,
    /// Local variables and arrays.
    pub locals: bool,
    /// `continue`, which some targets lack.
    pub continues: bool,
    /// Uniform variables, as before `nir_lower_io`. Otherwise UBO 0 holds the uniforms.
    pub uniform_variables: bool,
    pub textures: bool,
    pub subgroups: bool,
}

impl Default for Features {
    fn default() -> Self {
        Self {
            size: 30,
            integers: true,
            locals: true,
            continues: true,
            uniform_variables: false,
            textures: true,
            subgroups: false,
        }
    }
}

const INPUTS: u32 = 3;
const OUTPUTS: u32 = 2;
/// The `vec4`s of floats in the UBO. One of integers follows them.
const UBO_ROWS: u32 = 4;
const MAX_DEPTH: usize = 3;

/// A vertex or fragment shader in the form in which `nir_to_tgsi` receives it.
pub fn generate(seed: u64, features: &Features) -> Shader {
    assemble(seed, features, |generator| {
        while generator.budget > 0 {
            generator.statement(0);
        }
    })
}

/// The interface and the first and last instructions, around those of `statements`.
fn assemble(seed: u64, features: &Features, statements: impl FnOnce(&mut Generator)) -> Shader {
    let mut rng = Rng::with_seed(seed);
    let stage = if rng.bool() { Stage::Vertex } else { Stage::Fragment };
    let (mut shader, mut body) = (Shader::new(Some(stage)), Body::new());
    let start = Cursor::BlockEnd(body.start_block());
    let b = Builder::new(&mut body, start, Origin::NONE);
    let (scope, loops) = (Vec::new(), Vec::new());
    let mut generator =
        Generator { rng, features, shader: &mut shader, b, scope, loops, budget: features.size };
    generator.declare(stage);
    generator.start();
    statements(&mut generator);
    generator.finish();
    let (name, attributes) = ("main".into(), vec!["entrypoint".into()]);
    shader.functions.push(Function { name, attributes, body: Some(body), ..Function::default() });
    shader
}

/// A value that the next instruction may read.
#[derive(Clone, Copy)]
struct Typed {
    def: DefId,
    ty: BaseType,
}

struct OpenLoop {
    /// The counter's phi, then the other phis of the header.
    phis: Vec<Typed>,
    next_count: DefId,
    /// Each block that breaks, with the value that it hands to the exit.
    exits: Vec<(BlockId, DefId)>,
    exit_width: u8,
}

struct Generator<'a> {
    rng: Rng,
    features: &'a Features,
    shader: &'a mut Shader,
    b: Builder<'a>,
    scope: Vec<Typed>,
    loops: Vec<OpenLoop>,
    budget: usize,
}

impl Generator<'_> {
    fn declare(&mut self, stage: Stage) {
        let is_vertex = stage == Stage::Vertex;
        let first_input = if is_vertex { 15 } else { Location::FIRST_GENERIC_VARYING };
        let inputs = (0..INPUTS).map(|index| (VarMode::ShaderIn, index, first_input + index));
        let slots = if is_vertex { [0, Location::FIRST_GENERIC_VARYING] } else { [4, 5] };
        let outputs =
            (0..OUTPUTS).zip(slots).map(|(index, slot)| (VarMode::ShaderOut, index, slot));
        for (mode, index, slot) in inputs.chain(outputs) {
            let is_input = mode == VarMode::ShaderIn;
            let is_int = is_input && index == INPUTS - 1 && self.features.integers;
            let name = format!("{}{index}", if is_input { "in" } else { "out" });
            let location = Location::of_slot(stage, &mode, slot);
            let id =
                self.global(&name, mode, if is_int { "ivec4" } else { "vec4" }, location, index);
            if is_input && !is_vertex {
                self.shader.variables[id].interpolation =
                    if is_int { Interpolation::Flat } else { Interpolation::Smooth };
            }
            let key = if is_input { HeaderKey::InputsRead } else { HeaderKey::OutputsWritten };
            self.shader.header.set_slots(key, self.shader.header.slots(key) | 1 << slot);
        }
        self.global(
            "uniform_0",
            VarMode::Ubo,
            &format!("vec4[{}]", UBO_ROWS + 1),
            Location::Number(0),
            0,
        );
        if self.features.uniform_variables {
            self.global("scale", VarMode::Uniform, "vec4", Location::Number(0), 0);
            self.global("table", VarMode::Uniform, "vec4[3]", Location::Number(1), 1);
            self.shader.header.set(HeaderKey::Uniforms, 4);
        } else {
            self.shader.header.set(HeaderKey::FirstUboIsDefaultUbo, true);
        }
        if self.features.textures {
            self.global("picture", VarMode::Uniform, "sampler2D", Location::Number(4), 0);
        }
        for (key, count) in
            [(HeaderKey::NumUbos, 1), (HeaderKey::Inputs, INPUTS), (HeaderKey::Outputs, OUTPUTS)]
        {
            self.shader.header.set(key, count);
        }
    }

    fn global(
        &mut self,
        name: &str,
        mode: VarMode,
        ty: &str,
        location: Location,
        driver_location: u32,
    ) -> VarId {
        let placement = Some(Placement { location, component: 0, driver_location, binding: 0 });
        self.shader.add_global(Variable {
            placement,
            ..Variable::new(name, mode, GlslType::from_name(ty))
        })
    }

    /// Puts a value of each type in scope, and gives every local a value.
    fn start(&mut self) {
        for id in self.globals(VarMode::ShaderIn) {
            self.load_variable(id);
        }
        self.load_ubo();
        let count = self.b.int(self.rng.i64(1..4), 32);
        self.define(count, BaseType::Int);
        self.comparison();
        for index in 0..if self.features.locals { 3 } else { 0 } {
            let width = self.rng.u8(1..=4);
            let scalar = if index == 2 && self.features.integers {
                AluType::INT32
            } else {
                AluType::FLOAT32
            };
            let vector = GlslType::vector(scalar, width);
            let ty = if index == 0 { vector } else { vector.array_of(self.rng.u32(2..=4)) };
            let id = self.shader.variables.push(Variable::new(
                format!("local{index}"),
                VarMode::FunctionTemp,
                ty,
            ));
            self.b.body.locals.push(id);
            for element in 0..self.shader.variables[id].ty.flat_length() {
                let (deref, value) =
                    (self.deref(id, Some(element)), self.value(scalar.base, width));
                self.b.store_deref(deref, value, ComponentMask::first(width));
            }
        }
    }

    /// Adds all that nothing has used yet to the outputs.
    fn finish(&mut self) {
        for local in self.b.body.locals.clone() {
            self.load_variable(local);
        }
        let mut totals = [(); OUTPUTS as usize].map(|()| self.value(BaseType::Float, 4));
        for typed in self.scope.clone() {
            if !self.b.body.is_used(typed.def) {
                let (value, total) =
                    (self.as_float(typed), &mut totals[self.rng.usize(..OUTPUTS as usize)]);
                *total = self.b.alu(AluOp::Fadd, [*total, value]);
            }
        }
        for (id, total) in self.globals(VarMode::ShaderOut).into_iter().zip(totals) {
            let deref = self.deref(id, None);
            self.b.store_deref(deref, total, ComponentMask::first(4));
        }
    }

    fn globals(&self, mode: VarMode) -> Vec<VarId> {
        self.shader.globals_of(mode).map(|(id, _)| id).collect()
    }

    fn block(&self) -> BlockId {
        self.b.body.resolve(self.b.cursor).0
    }

    fn statements(&mut self, depth: usize) {
        (0..self.rng.usize(..5)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: usize) {
        self.budget = self.budget.saturating_sub(1);
        let may_nest = depth < MAX_DEPTH && self.budget > 0;
        match self.rng.u8(..16) {
            0 | 1 if may_nest => self.branch(depth + 1),
            2 if may_nest && self.loops.len() < 2 => self.repeat(depth + 1),
            3..=5 if may_nest && !self.loops.is_empty() => self.leave(depth + 1),
            _ => self.instruction(),
        }
    }

    fn condition(&mut self) -> DefId {
        self.comparison();
        self.value(BaseType::Bool, 1)
    }

    fn branch(&mut self, depth: usize) {
        let (condition, outer) = (self.condition(), self.scope.len());
        let merged: Vec<_> =
            (0..self.rng.u8(1..3)).map(|_| (self.any_type(), self.rng.u8(1..=4))).collect();
        let id = self.b.push_if(condition);
        let [then_values, else_values] = [(); 2].map(|()| {
            self.statements(depth);
            let values: Vec<_> = merged.iter().map(|&(ty, width)| self.value(ty, width)).collect();
            self.scope.truncate(outer);
            self.b.push_else(id);
            values
        });
        for ((ty, _), (then_value, else_value)) in
            merged.into_iter().zip(then_values.into_iter().zip(else_values))
        {
            let phi = self.b.if_phi(id, then_value, else_value);
            self.define(phi, ty);
        }
    }

    fn repeat(&mut self, depth: usize) {
        let limit =
            if self.rng.bool() { self.b.int(self.rng.i64(0..5), 32) } else { self.index(5) };
        let mut firsts = vec![Typed { def: self.b.int(0, 32), ty: BaseType::Int }];
        for _ in 0..self.rng.u8(1..3) {
            let (ty, width) = (self.any_type(), self.rng.u8(1..=4));
            firsts.push(Typed { def: self.value(ty, width), ty });
        }
        let (before, outer) = (self.block(), self.scope.len());
        let id = self.b.body.insert_loop(self.b.cursor, Origin::NONE);
        self.b.cursor = Cursor::BlockEnd(self.b.body[id].header());
        let phi = |first: Typed| Typed {
            def: self.b.phi(self.b.body.shape(first.def), [(before, first.def)]),
            ..first
        };
        let phis: Vec<Typed> = firsts.into_iter().map(phi).collect();
        self.scope.extend(&phis);
        let is_done = self.b.alu(AluOp::Ige, [phis[0].def, limit]);
        let next_count = self.b.alu_imm(AluOp::Iadd, phis[0].def, 1);
        let exit_width = self.rng.u8(1..=4);
        self.loops.push(OpenLoop { phis: phis.clone(), next_count, exits: Vec::new(), exit_width });
        let test = self.b.push_if(is_done);
        self.jump(Jump::Break);
        self.b.pop_if(test);
        (0..2).for_each(|_| self.statements(depth));
        self.feed_header();
        let exits = self.loops.pop().map(|open| open.exits).unwrap_or_default();
        // The header dominates the exit, so its phis stay in scope.
        self.scope.truncate(outer + phis.len());
        self.b.cursor = Cursor::BlockEnd(self.b.body[id].after());
        let exit = self.b.phi(Shape::new(exit_width, 32), exits);
        self.define(exit, BaseType::Float);
    }

    /// An `if` that ends in a jump.
    fn leave(&mut self, depth: usize) {
        let (condition, outer) = (self.condition(), self.scope.len());
        let id = self.b.push_if(condition);
        if self.rng.bool() {
            self.b.push_else(id);
        }
        self.statements(depth + 1);
        let is_continue = self.features.continues && self.rng.bool();
        self.jump(if is_continue { Jump::Continue } else { Jump::Break });
        self.scope.truncate(outer);
        self.b.pop_if(id);
    }

    fn jump(&mut self, jump: Jump) {
        let innermost = self.loops.len() - 1;
        if jump == Jump::Break {
            let exit =
                (self.block(), self.value(BaseType::Float, self.loops[innermost].exit_width));
            self.loops[innermost].exits.push(exit);
        } else {
            self.feed_header();
        }
        self.b.jump(jump);
    }

    /// Gives the innermost loop's phis their sources for the current block.
    fn feed_header(&mut self) {
        let open = &self.loops[self.loops.len() - 1];
        let (phis, block) = (open.phis.clone(), self.block());
        self.b.body.add_phi_src(phis[0].def, block, open.next_count);
        for &Typed { def, ty } in &phis[1..] {
            let value = self.value(ty, self.b.body.num_components(def));
            let value =
                if ty == BaseType::Float && self.rng.bool() { self.clamped(value) } else { value };
            self.b.body.add_phi_src(def, block, value);
        }
    }
}
