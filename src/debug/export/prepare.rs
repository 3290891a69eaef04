//! The shader as the builder will make it, so that the code and the expected text agree.

use itertools::Itertools;
use nir_analysis::Dominance;
use nir_ir::{
    Body, Cfg, Cursor, DefId, DerefKind, Element, GlslType, Index, Instr, InstrId, InstrKind,
    IntrinsicOp, Notes, Provenance, Release, Scalar, Shader, Shape, Stage, VarMode, Variables,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::shaders::{declared_variables, named_variable, unmark};

pub(super) fn prepared(original: &Shader) -> Shader {
    let mut shader = original.clone();
    let release = shader.provenance.syntax().max(Release::REFERENCE);
    let releases = release..=release;
    shader.provenance = Provenance { releases, release, is_excerpt: false, ..shader.provenance };
    shader.stage.get_or_insert(Stage::Compute);
    shader.shows_modifiers = false;
    for variable in shader.variables.values_mut() {
        variable.ty = without_variant(&variable.ty);
    }
    for function in shader.functions.iter_mut().filter(|function| function.name.is_empty()) {
        function.name = "main".into();
    }
    shader.transform_with_variables(|body, variables| {
        place_constants(body);
        supply_array_indices(body);
        for id in body.instrs().collect_vec() {
            simplify(body, id, variables, release);
        }
        unmark(body)
    });
    declare_hidden_variables(&mut shader);
    shader
}

/// The `#0` that Mesa puts after a type stands for a layout that it does not print. That of a
/// struct can stay as part of its name.
pub(super) fn without_variant(ty: &GlslType) -> GlslType {
    let mut element = ty.without_array();
    if element.element != Element::Opaque {
        element = GlslType::from_name(element.to_string().split('#').next().unwrap_or_default());
    }
    ty.dims.iter().rfold(element, |inner, &length| inner.array_of(length))
}

/// Gives a line to each constant that only its uses reveal.
fn place_constants(body: &mut Body) {
    let srcs = body.instrs().flat_map(|id| body[id].srcs()).map(|src| src.def);
    let used = srcs.chain(body.ifs().map(|id| body[id].condition()));
    let is_unplaced = |&def: &DefId| body[def].as_const().is_some() && body.block_of(def).is_none();
    for def in used.filter(is_unplaced).unique().collect_vec().into_iter().rev() {
        body[def].def = Some(body.new_def(body.shape(def)));
        body.move_to(def, Cursor::BlockStart(body.start_block()));
    }
}

/// Mesa prints a constant index as a number, which hides its def. Any that has the value will do,
/// but one that nothing else uses is there for such a reason.
fn supply_array_indices(body: &mut Body) {
    let dominance = Dominance::new(&Cfg::new(body));
    let mut constants = FxHashMap::<Scalar, Vec<DefId>>::default();
    for id in body.instrs().collect_vec() {
        if let Some(&[scalar]) = body[id].as_const().map(|constant| constant.as_slice()) {
            constants.entry(scalar).or_default().push(id);
        }
        let InstrKind::Deref(deref) = &mut body[id].kind else { continue };
        let (DerefKind::Array(index) | DerefKind::PtrAsArray(index)) = &mut deref.kind else {
            continue;
        };
        let Some(index) = index.take() else { continue };
        let scalar = Scalar::from_int(index, body.bit_size(id));
        let dominates = |&def: &DefId| {
            body.block_of(def)
                .zip(body.block_of(id))
                .is_some_and(|(a, b)| dominance.dominates(a, b))
        };
        let mut usable = constants.get(&scalar).into_iter().flatten().copied().filter(dominates);
        let found = usable.clone().rfind(|&def| !body.is_used(def)).or_else(|| usable.next_back());
        let index = found.unwrap_or_else(|| {
            let def = Some(body.new_def(Shape::scalar(scalar.bit_size())));
            let kind = InstrKind::Const([scalar].into_iter().collect());
            body.insert(Cursor::Before(id), Instr::new(kind, [], def, body[id].origin))
        });
        body.set_srcs(id, [body[id].src(0).into(), index.into()]);
    }
}

/// Drops what the builder does not keep, and gives a deref the type that the builder will.
fn simplify(body: &mut Body, id: InstrId, variables: &Variables, release: Release) {
    let parent = body.deref_parent(id).and_then(|parent| body[parent].as_deref());
    let element = parent.filter(|parent| parent.ty.is_array()).and_then(|it| it.ty.indexed());
    let instr = &mut body[id];
    let name = instr.notes.take().and_then(|notes| notes.comment.clone());
    match &mut instr.kind {
        InstrKind::Alu(alu) => alu.as_modifier = false,
        InstrKind::Deref(deref) => {
            deref.ty = match (&deref.kind, element) {
                (DerefKind::Var(var), _) => variables[*var].ty.clone(),
                (DerefKind::Array(_) | DerefKind::ArrayWildcard, Some((element, _))) => element,
                _ => without_variant(&deref.ty),
            }
        }
        InstrKind::Intrinsic(intrinsic) => {
            let dated = intrinsic.in_release(release);
            let is_kept = |index: &Index| {
                dated.indices.get(index.key).is_some() || *index == Index::zero(index.key)
            };
            if intrinsic.indices.iter().all(is_kept) {
                *intrinsic = dated;
            }
            if name.is_some() && prints_a_name(intrinsic.op) {
                instr.notes = Some(Notes { comment: name, ..Notes::default() }.into());
            }
        }
        _ => {}
    }
}

fn prints_a_name(op: IntrinsicOp) -> bool {
    use IntrinsicOp::*;
    matches!(
        op,
        LoadUniform
            | LoadInput
            | LoadPerPrimitiveInput
            | LoadInterpolatedInput
            | LoadPerVertexInput
            | LoadOutput
            | StoreOutput
            | StorePerVertexOutput
            | StorePerViewOutput
    )
}

/// An excerpt leaves declarations out. So does Mesa, for inputs and outputs with no slot.
fn declare_hidden_variables(shader: &mut Shader) {
    let mut declared: FxHashSet<_> = declared_variables(shader).collect();
    for body in shader.functions.iter_mut().filter_map(|function| function.body.as_mut()) {
        let used = body.instrs().filter_map(|id| named_variable(&body[id]));
        for var in used.filter(|&var| declared.insert(var)).collect_vec() {
            let is_local = shader.variables[var].mode == VarMode::FunctionTemp;
            if is_local { &mut body.locals } else { &mut shader.globals }.push(var);
        }
    }
}

/// Makes the shader print as Mesa's tests do.
pub(super) fn as_printed(shader: &mut Shader) {
    shader.structs.clear();
    let Shader { globals, variables, .. } = shader;
    globals.retain(|&var| {
        let variable = &variables[var];
        variable.placement.is_some()
            || !matches!(variable.mode, VarMode::ShaderIn | VarMode::ShaderOut)
    });
    shader.transform(|body| {
        let defs = body.instrs().filter(|&id| body[id].def.is_some()).collect_vec();
        for (number, id) in (0..).zip(defs) {
            body[id].def.iter_mut().for_each(|def| def.number = number);
        }
        true
    });
}
