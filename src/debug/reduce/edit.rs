//! The ways to make a shader smaller. An edit whose target has gone already does nothing.

use itertools::Itertools;
use nir_ir::{
    AluOp, Body, Builder, Channel, ComponentMask, Cursor, DefId, GlslType, IfId, IndexKey, Instr,
    InstrId, InstrKind, Intrinsic, IntrinsicOp, LoopId, Release, Scalar, Shader, Shape, Src,
    Swizzle, ValueTypes, VarId,
};
use nir_passes::opt;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::flow;
use super::repair::{Constants, is_storage, repair};
use crate::shaders::{declared_variables, named_variable, unmark};

/// New inputs are push constants from this byte on, past those that Vulkan drivers have.
pub(super) const FIRST_INPUT: u32 = 256;

#[derive(Clone, Debug)]
pub(super) enum Edit {
    /// In the function with this index.
    Code(usize, Change),
    /// Makes this value of the entry point the only result.
    Expose(Channel),
    Undeclare(VarId),
    DropFunction(SmolStr),
    DropField(SmolStr),
    DropStruct(SmolStr),
    Unmark,
    /// Removes all that no effect needs.
    Sweep,
    /// Folds constants, and removes the components that nothing reads.
    Shrink,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    /// Its users read zero.
    Drop(InstrId),
    /// Its users read one.
    One(DefId),
    /// Its users read a new input at this byte.
    Input(DefId, u32),
    /// Its users read the source with this index.
    Forward(DefId, usize),
    /// Its users read the second value.
    Alias(DefId, DefId),
    /// It computes one component, which its users read for all.
    Narrow(DefId),
    /// It no longer stores this component.
    Unwrite(InstrId, u8),
    /// The branch for this condition takes its place.
    Decide(IfId, bool),
    DropLoop(LoopId),
    /// Its body runs once.
    Unloop(LoopId),
}

/// The result is valid in most cases, and must be checked.
pub(super) fn apply<'a>(shader: &mut Shader, edits: impl Iterator<Item = &'a Edit>) {
    let mut changes = FxHashMap::<usize, Vec<Change>>::default();
    for edit in edits {
        match edit {
            Edit::Code(function, change) => changes.entry(*function).or_default().push(*change),
            Edit::Expose(channel) => expose(shader, *channel),
            Edit::Undeclare(var) => {
                shader.globals.retain(|own| own != var);
                for body in shader.functions.iter_mut().flat_map(|own| &mut own.body) {
                    body.locals.retain(|own| own != var);
                }
            }
            Edit::DropFunction(name) => shader.functions.retain(|own| own.name != *name),
            Edit::DropField(name) => shader.header.fields.retain(|own| own.name != *name),
            Edit::DropStruct(name) => shader.structs.retain(|own| own.name != *name),
            Edit::Unmark => _ = shader.transform(unmark),
            Edit::Sweep => _ = opt::dce(shader),
            Edit::Shrink => {
                shader.transform(repeat_read_components);
                for pass in [
                    opt::constant_folding,
                    opt::shrink_stores,
                    opt::copy_prop,
                    opt::shrink_vectors,
                    opt::copy_prop,
                    opt::dce,
                ] {
                    pass(shader);
                }
            }
        }
    }
    let release = shader.provenance.release;
    for (function, changes) in changes {
        let Some(body) = &mut shader.functions[function].body else { continue };
        let mut editor = Editor {
            constants: Constants::of(body),
            inputs: FxHashMap::default(),
            types: ValueTypes::new(body),
            release,
            body,
        };
        changes.into_iter().for_each(|change| editor.change(change));
        repair(editor.body, &mut editor.constants);
    }
}

/// The declarations that nothing names, last first. A sampler or a buffer may still be used by number.
pub(super) fn unnamed(shader: &Shader) -> Vec<Edit> {
    let (mut variables, mut callees) = (FxHashSet::default(), FxHashSet::default());
    for body in shader.bodies() {
        callees.extend(&body.preamble);
        for id in body.instrs() {
            variables.extend(named_variable(&body[id]));
            if let InstrKind::Call(call) = &body[id].kind {
                callees.insert(&call.callee);
            }
        }
    }
    let unused = declared_variables(shader).filter(|var| !variables.contains(var));
    let functions = shader.functions.iter().enumerate();
    let functions = functions.filter(|&(index, own)| {
        Some(index) != shader.entry_index() && !callees.contains(&own.name)
    });
    let functions = functions.map(|(_, own)| Edit::DropFunction(own.name.clone()));
    let structs = shader.structs.iter().filter(|own| {
        let is_it = |ty: &GlslType| ty.without_array() == GlslType::from_name(&own.name);
        let members =
            shader.structs.iter().flat_map(|other| &other.members).map(|member| &member.1);
        !declared_variables(shader).map(|var| &shader.variables[var].ty).chain(members).any(is_it)
    });
    let structs = structs.map(|own| Edit::DropStruct(own.name.clone()));
    unused.map(Edit::Undeclare).chain(functions).chain(structs).collect()
}

/// Where one of the new inputs starts, if this loads one.
pub(super) fn input_offset(instr: &Instr) -> Option<u32> {
    let load = instr.as_intrinsic().filter(|own| own.op == IntrinsicOp::LoadPushConstant)?;
    u32::try_from(load.base()).ok().filter(|&base| base >= FIRST_INPUT)
}

/// The first byte that no new input takes. Far offsets are no such inputs, and do not count.
pub(super) fn end_of_inputs(body: &Body) -> u32 {
    let ends = body
        .instrs()
        .filter_map(|id| input_offset(&body[id])?.checked_add(byte_size(body.shape(id))));
    ends.filter(|&end| end < 1 << 30).max().unwrap_or(0)
}

/// How a new input holds a value of this shape. A boolean takes a word.
pub(super) fn stored_shape(shape: Shape) -> Shape {
    Shape::new(shape.num_components, if shape.bit_size == 1 { 32 } else { shape.bit_size })
}

pub(super) fn byte_size(shape: Shape) -> u32 {
    u32::from(shape.num_components) * u32::from(stored_shape(shape).bit_size / 8)
}

fn expose(shader: &mut Shader, Channel { def, component }: Channel) {
    let Some(body) = shader.entry_mut().filter(|body| body.block_of(def).is_some()) else { return };
    let scalar = Builder::after(body, def).channel(def, component);
    *shader = crate::slice(shader, scalar);
}

/// Gives the components of a `vecN` that nothing reads the source of one that is read.
fn repeat_read_components(body: &mut Body) -> bool {
    body.rewrite_instrs(|body, id| {
        let read = body.components_read(id);
        let first = read.iter().next().filter(|_| body[id].alu_op().is_some_and(AluOp::is_vec));
        let Some(first) = first else { return false };
        let src = |own| body[id].srcs()[usize::from(if read.contains(own) { own } else { first })];
        body.set_srcs(id, (0..body.num_components(id)).map(src).collect_vec());
        true
    })
}

/// Keeps one of each constant, at the start of the function.
pub(super) fn merge_constants(body: &mut Body) -> bool {
    let mut first = FxHashMap::default();
    body.rewrite_instrs(|body, id| {
        let Some(values) = body[id].as_const() else { return false };
        let kept = *first.entry(values.clone()).or_insert(id);
        if kept != id {
            body.move_to(kept, Cursor::BlockStart(body.start_block()));
            body.replace(id, kept);
        }
        kept != id
    })
}

struct Editor<'a> {
    body: &'a mut Body,
    constants: Constants,
    inputs: FxHashMap<u32, DefId>,
    types: ValueTypes,
    release: Release,
}

impl Editor<'_> {
    fn change(&mut self, change: Change) {
        use Change::*;
        if let Drop(id)
        | One(id)
        | Input(id, _)
        | Forward(id, _)
        | Alias(id, _)
        | Narrow(id)
        | Unwrite(id, _) = change
            && self.body.block_of(id).is_none()
        {
            return;
        }
        match change {
            Drop(id) if !self.body.is_used(id) || is_storage(self.body, id) => self.body.remove(id),
            Drop(id) => {
                let zero = self.constants.zero(self.body, self.body.shape(id));
                self.replace(id, zero);
            }
            One(id) => {
                let Shape { num_components, bit_size } = self.body.shape(id);
                let is_float = self.types.is_float(id) && bit_size >= 16;
                let one = if is_float {
                    Scalar::from_float(1.0, bit_size)
                } else {
                    Scalar::from_uint(1, bit_size)
                };
                let one = self.constants.splat(self.body, one, num_components);
                self.replace(id, one);
            }
            Input(id, offset) => {
                let input = self.input(offset, self.body.shape(id));
                self.replace(id, input);
            }
            Forward(id, index) => {
                if let Some(&src) = self.body[id].srcs().get(index) {
                    self.replace(id, src.def);
                }
            }
            Alias(id, other) => self.replace(id, other),
            Narrow(id) => narrow(self.body, id),
            Unwrite(id, component) => unwrite(self.body, id, component),
            Decide(id, condition) => flow::decide(self.body, id, condition),
            DropLoop(id) => flow::drop_loop(self.body, id),
            Unloop(id) => flow::unloop(self.body, id),
        }
    }

    fn replace(&mut self, old: DefId, new: DefId) {
        if old != new {
            self.body.replace(old, new);
        }
    }

    fn input(&mut self, offset: u32, shape: Shape) -> DefId {
        *self.inputs.entry(offset).or_insert_with(|| {
            let is_it = |&id: &InstrId| input_offset(&self.body[id]) == Some(offset);
            let known = self.body.instrs().find(is_it).filter(|&id| self.body.shape(id) == shape);
            if let Some(known) = known {
                let zero = self.body[known].src(0);
                self.body.move_to(known, Cursor::After(zero));
                return known;
            }
            let zero = self.constants.zero(self.body, Shape::scalar(32));
            let load = Intrinsic::new(IntrinsicOp::LoadPushConstant)
                .with(IndexKey::Base, i64::from(offset))
                .with(IndexKey::Range, i64::from(byte_size(shape)))
                .with(IndexKey::AlignMul, 8)
                .in_release(self.release);
            let mut b = Builder::new(self.body, Cursor::After(zero), Default::default());
            let loaded = b.load(load, [zero], stored_shape(shape));
            if shape.bit_size == 1 { b.alu(AluOp::Ine, [loaded, zero]) } else { loaded }
        })
    }
}

/// Only the users that have a swizzle can read a narrower value.
fn narrow(body: &mut Body, def: DefId) {
    let users = body.uses(def).iter().map(|at| {
        Some((at.instr().filter(|&user| body[user].alu_op().is_some())?, at.src_index()))
    });
    let Some(users) = users.collect::<Option<Vec<_>>>() else { return };
    let component = body.components_read(def).iter().next().unwrap_or(0);
    match &mut body[def].kind {
        InstrKind::Const(values) => {
            *values = [values[usize::from(component)]].into_iter().collect()
        }
        InstrKind::Alu(alu) if alu.op.is_vec() => {
            alu.op = AluOp::Mov;
            body.set_srcs(def, [body[def].srcs()[usize::from(component)]]);
        }
        InstrKind::Alu(alu) if alu.op.info().result.num_components.is_none() => {
            let srcs = body[def].srcs().iter().map(|src| Src::from(src.channel(component)));
            body.set_srcs(def, srcs.collect_vec());
        }
        _ => return,
    }
    body[def].def.iter_mut().for_each(|own| own.shape.num_components = 1);
    users
        .into_iter()
        .for_each(|(user, index)| body.set_src(user, index, Src::swizzled(def, Swizzle::splat(0))));
}

fn unwrite(body: &mut Body, id: InstrId, component: u8) {
    let Some(store) = body[id].as_intrinsic_mut() else { return };
    let mask: ComponentMask =
        store.write_mask().unwrap_or_default().iter().filter(|&own| own != component).collect();
    if !mask.is_empty() {
        *store = store.clone().with(IndexKey::WriteMask, mask);
    }
}
