//! Cuts a shader down to what one value needs.
//!
//! An instruction needs its sources, the `if`s and loops around it, and every write to the storage
//! that it reads, but for those that can only run after the value. An `if` needs its condition, and
//! a loop its jumps. Gotos stay. All else is removed, and the value is stored to a new variable, `result`, so
//! that it stays alive and `run` prints it.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use nir_ir::{
    Access, AluType, BaseType, BlockId, Body, Builder, CfEvent, Cfg, ComponentMask, DefId,
    GlslType, HeaderKey, InstrId, InstrKind, IntrinsicOp, Jump, Location, Parent, Placement,
    Shader, Stage, ValueTypes, VarId, VarMode, Variable,
};

use crate::shaders::named_variable;

/// The part of a valid shader that computes `def`, a value of its entry point.
pub fn slice(shader: &Shader, def: DefId) -> Shader {
    let mut sliced = shader.clone();
    let Some(body) = sliced.entry_mut() else { return sliced };
    let needs = Needs::of(body, def);
    let has_outputs = needs.read.contains(&Storage::Outputs);
    remove_the_rest(body, &needs);
    drop_declarations(&mut sliced);
    expose(&mut sliced, def, has_outputs);
    sliced
}

/// What a read may see the writes to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage {
    Variable(VarId),
    Register(DefId),
    Outputs,
    /// Buffers, images and shared memory.
    Memory,
    /// Which lanes are alive.
    Lanes,
    /// What a call or an unknown instruction may touch.
    Anything,
}

/// What needs marking, once something else is needed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Trigger {
    Read(Storage),
    /// The `if` or loop after this block stays.
    Kept(BlockId),
}

#[derive(Default)]
struct Needs {
    instrs: FxHashSet<InstrId>,
    /// The block before each `if` and loop that stays.
    constructs: FxHashSet<BlockId>,
    read: FxHashSet<Storage>,
    waiting: FxHashMap<Trigger, Vec<InstrId>>,
    work: Vec<InstrId>,
}

impl Needs {
    fn of(body: &Body, def: DefId) -> Self {
        let gotos = body
            .instrs()
            .filter(|&id| matches!(body[id].as_jump(), Some(Jump::Goto(_) | Jump::GotoIf { .. })));
        let mut work = gotos.collect_vec();
        let waiting = triggers(body, Some(def).filter(|_| work.is_empty()));
        work.push(def);
        let mut needs = Self { waiting, work, ..Self::default() };
        while let Some(id) = needs.work.pop() {
            if !needs.instrs.insert(id) {
                continue;
            }
            needs.work.extend(body[id].srcs().iter().map(|src| src.def));
            let preds = body[id].phi_srcs().map(|(pred, _)| pred);
            preds.chain(body.block_of(id)).for_each(|block| needs.keep_around(body, block));
            if let (Some(storage), _) = accesses(body, id) {
                needs.keep_writes(storage);
            }
        }
        needs
    }

    fn fire(&mut self, trigger: Trigger) {
        self.work.extend(self.waiting.remove(&trigger).unwrap_or_default());
    }

    fn keep_around(&mut self, body: &Body, mut block: BlockId) {
        while let Some(outer) =
            body.outer_block(block).filter(|&outer| self.constructs.insert(outer))
        {
            if let Parent::Then(id) | Parent::Else(id) = body[block].parent() {
                self.work.push(body[id].condition());
            }
            self.fire(Trigger::Kept(outer));
            block = outer;
        }
    }

    fn keep_writes(&mut self, storage: Storage) {
        if self.read.insert(storage) && storage == Storage::Anything {
            let reads = self.waiting.keys().copied().filter(|own| matches!(own, Trigger::Read(_)));
            reads.collect_vec().into_iter().for_each(|trigger| self.fire(trigger));
        }
        if storage == Storage::Memory {
            self.fire(Trigger::Read(Storage::Lanes));
        }
        self.fire(Trigger::Read(storage));
        self.fire(Trigger::Read(Storage::Anything));
    }
}

/// Of all that can run before `value` does. With gotos that may be anything.
fn triggers(body: &Body, value: Option<DefId>) -> FxHashMap<Trigger, Vec<InstrId>> {
    let (cfg, mut waiting) = (Cfg::new(body), FxHashMap::<_, Vec<_>>::default());
    let (mut outermost, mut is_past) = (body.start_block(), false);
    for block in body.blocks() {
        if body[block].parent() == Parent::Body {
            outermost = block;
        }
        for id in body.instrs_in(block) {
            is_past |= Some(id) == value;
            if is_past && block == outermost {
                return waiting;
            }
            let trigger = match (body[id].as_jump(), cfg.innermost_loop(block)) {
                (Some(Jump::Break | Jump::Continue), Some(own)) => {
                    Some(Trigger::Kept(body[own].before()))
                }
                (Some(_), _) => Some(Trigger::Kept(outermost)),
                (None, _) => accesses(body, id).1.map(Trigger::Read),
            };
            trigger.into_iter().for_each(|trigger| waiting.entry(trigger).or_default().push(id));
        }
    }
    waiting
}

/// What an instruction reads, and what it writes.
fn accesses(body: &Body, id: InstrId) -> (Option<Storage>, Option<Storage>) {
    let instr = &body[id];
    let intrinsic = match &instr.kind {
        InstrKind::Intrinsic(intrinsic) => intrinsic,
        InstrKind::Call(_) | InstrKind::Opaque(_) | InstrKind::ParallelCopy(_) => {
            return (Some(Storage::Anything), Some(Storage::Anything));
        }
        _ => return (None, None),
    };
    let through = |index: usize| {
        let deref = instr.srcs().get(index)?.def;
        Some(match (body[deref].as_deref()?.modes.first()?, body.deref_var(deref)) {
            (VarMode::ShaderOut, _) => Storage::Outputs,
            (VarMode::Ssbo | VarMode::Shared | VarMode::Global | VarMode::Image, _) => {
                Storage::Memory
            }
            (mode, None) if mode.is_temp() => Storage::Anything,
            (_, var) => var.map_or(Storage::Memory, Storage::Variable),
        })
    };
    let name = intrinsic.op.name();
    let is_output = name.contains("output")
        || name.starts_with("emit_")
        || name.starts_with("end_prim")
        || name.starts_with("export");
    let register = body.reg_access(id).map(|access| Storage::Register(access.reg));
    let ends_lanes = ["demote", "terminate", "discard"].iter().any(|stem| name.starts_with(stem));
    let storage = register.or(through(0)).unwrap_or(match () {
        _ if is_output => Storage::Outputs,
        _ if ends_lanes || nir_run::reads_other_lanes(instr) => Storage::Lanes,
        _ => Storage::Memory,
    });
    let is_constant = storage == Storage::Memory
        && [Access::READONLY, Access::REORDERABLE].into_iter().any(|own| intrinsic.is(own));
    let info = intrinsic.op.info();
    let read = match intrinsic.op {
        IntrinsicOp::CopyDeref => through(1),
        IntrinsicOp::DeclReg => None,
        _ => (instr.def.is_some() && !info.can_reorder && !is_constant).then_some(storage),
    };
    (read, (!info.can_eliminate).then_some(storage))
}

fn remove_the_rest(body: &mut Body, needs: &Needs) {
    let unneeded = body.instrs().filter(|id| !needs.instrs.contains(id)).collect_vec();
    unneeded.into_iter().for_each(|id| body.remove(id));
    let constructs = body.walk().filter_map(|event| match event {
        CfEvent::If(id) => Some((body[id].before(), body[id].after())),
        CfEvent::Loop(id) => Some((body[id].before(), body[id].after())),
        _ => None,
    });
    let is_outermost =
        |before| body.outer_block(before).is_none_or(|outer| needs.constructs.contains(&outer));
    let unneeded = constructs
        .filter(|(before, _)| !needs.constructs.contains(before) && is_outermost(*before));
    let unneeded = unneeded.collect_vec();
    // A run of neighbours goes at once, so that no instruction moves twice.
    let runs = unneeded.into_iter().coalesce(|a, b| {
        if a.1 == b.0 && body[a.1].is_empty() { Ok((a.0, b.1)) } else { Err((a, b)) }
    });
    let mut joined = FxHashMap::default();
    for (before, after) in runs.collect_vec() {
        let before = joined.get(&before).copied().unwrap_or(before);
        body.delete_between(before, after);
        joined.insert(after, before);
    }
}

/// Samplers and buffers are named by number, so theirs stay if any texture or load does.
fn drop_declarations(shader: &mut Shader) {
    let entry = shader.entry_index();
    let calls = |body: &Body| body.instrs().any(|id| matches!(body[id].kind, InstrKind::Call(_)));
    if !shader.entry().is_some_and(calls) {
        shader.functions =
            entry.map(|index| shader.functions.swap_remove(index)).into_iter().collect();
    }
    let used: FxHashSet<_> = shader.instrs().filter_map(named_variable).collect();
    let has_textures = shader.instrs().any(|instr| instr.as_tex().is_some());
    let has_ubos = shader
        .instrs()
        .filter_map(|instr| instr.intrinsic_op())
        .any(|op| op.name().starts_with("load_ubo"));
    let variables = &shader.variables;
    shader.globals.retain(|&id| {
        let var = &variables[id];
        used.contains(&id)
            || has_textures && var.ty.image_type().is_some()
            || has_ubos && var.mode == VarMode::Ubo
    });
    for body in shader.functions.iter_mut().filter_map(|function| function.body.as_mut()) {
        body.locals.retain(|id| used.contains(id));
    }
}

/// `result` is an output where a stage has plain ones to spare, and else a buffer.
fn expose(shader: &mut Shader, def: DefId, has_outputs: bool) {
    let Some(body) = shader.entry().filter(|body| body[def].as_deref().is_none()) else { return };
    let shape = body.shape(def);
    let base = match shape.bit_size {
        1 => BaseType::Bool,
        16.. if ValueTypes::new(body).is_float(def) => BaseType::Float,
        _ => BaseType::Uint,
    };
    let output =
        |stage, slot| (VarMode::ShaderOut, Location::of_slot(stage, &VarMode::ShaderOut, slot));
    let (mode, location) = match shader.stage.filter(|_| !has_outputs && shape.num_components <= 4)
    {
        Some(stage @ (Stage::Vertex | Stage::TessEval)) => {
            output(stage, Location::FIRST_GENERIC_VARYING)
        }
        Some(Stage::Fragment) => output(Stage::Fragment, 4),
        _ => (VarMode::Ssbo, Location::Unassigned),
    };
    if !has_outputs {
        shader
            .header
            .set_slots(HeaderKey::OutputsWritten, location.number().map_or(0, |slot| 1 << slot));
    }
    let is_taken = |name: &String| shader.variables.values().any(|var| var.name == *name);
    let name = std::iter::successors(Some("result".to_owned()), |name| Some(format!("{name}_")))
        .find(|name| !is_taken(name));
    let ty = GlslType::vector(AluType::sized(base, shape.bit_size), shape.num_components);
    let placement = Some(Placement { location, component: 0, driver_location: 0, binding: 0 });
    let variable = Variable { placement, ..Variable::new(name.unwrap_or_default(), mode, ty) };
    let id = shader.add_global(variable.clone());
    if let Some(body) = shader.entry_mut() {
        // An excerpt may show a value only where it is used.
        let (start, origin) = (body.before_jump(body.start_block()), body[def].origin);
        let mut b = match body.block_of(def) {
            Some(_) => Builder::after(body, def),
            None => Builder::new(body, start, origin),
        };
        let deref = b.deref_var(id, &variable);
        b.store_deref(deref, def, ComponentMask::first(shape.num_components));
    }
}

#[cfg(test)]
mod tests {
    use nir_text::{print, read::read_shader};

    #[test]
    fn gotos_stay() {
        let text = "impl main {\nblock b0:\ngoto b1\nblock b1:\n32 %0 = undefined\ngoto b2\nblock b2:\n}\n";
        let shader = read_shader(text).shader;
        let value = shader.entry().unwrap().instrs().nth(1).unwrap();
        assert_eq!(print::shader(&super::slice(&shader, value)).matches("goto").count(), 2);
    }

    #[test]
    fn a_constant_that_only_its_use_shows() {
        let shader = read_shader("32 %4 = imul %3, %2 (0x4)\n").shader;
        let body = shader.entry().unwrap();
        let constant = body[body.instrs().last().unwrap()].src(1);
        let text = print::shader(&super::slice(&shader, constant));
        assert!(text.contains("@store_deref") && !text.contains("imul"), "{text}");
    }
}
