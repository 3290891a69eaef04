//! How alike two shaders are.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use itertools::Itertools;
use nir_ir::{ArrayIndex, Body, CfEvent, Cfg, DefId, DerefKind, InstrId, InstrKind, Shader};
use nir_passes::opt;

/// A phi's key is refined this often by the values that come round its loop.
const ROUNDS: usize = 4;

pub(super) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The same variables, and the same instructions in the same order, whatever their numbers.
pub(super) fn is_identical(a: &Shader, b: &Shader) -> bool {
    let keys = |shader: &Shader| shader.bodies().map(|body| listing(shader, body)).collect_vec();
    variables(a) == variables(b) && keys(a) == keys(b)
}

/// Identical but for dead values.
pub(super) fn has_same_live_code(a: &Shader, b: &Shader) -> bool {
    let (mut a, mut b) = (a.clone(), b.clone());
    opt::dce(&mut a);
    opt::dce(&mut b);
    is_identical(&a, &b)
}

/// Once [`cleaned`], the same control flow and effects on the same expressions.
pub(super) fn is_equivalent(a: &Shader, b: &Shader) -> bool {
    let keys = |shader: Shader| shader.bodies().map(|body| effects(&shader, body)).collect_vec();
    variables(a) == variables(b) && keys(cleaned(a)) == keys(cleaned(b))
}

/// Without copies, work on constants, needless phis, repeated values and dead ones.
pub(super) fn cleaned(shader: &Shader) -> Shader {
    let mut shader = shader.clone();
    let passes = [opt::copy_prop, opt::constant_folding, opt::remove_phis, opt::cse, opt::dce];
    while passes.iter().fold(false, |progress, pass| pass(&mut shader) | progress) {}
    shader
}

/// By how many instructions of each opcode the two differ.
pub(super) fn distance(a: &Shader, b: &Shader) -> usize {
    let counts = |shader: &Shader| {
        let names =
            |body: &Body| body.instrs().map(|id| body[id].opcode_name().to_owned()).collect_vec();
        cleaned(shader).bodies().flat_map(names).counts()
    };
    let (a, b) = (counts(a), counts(b));
    let gap = |name| a.get(name).unwrap_or(&0).abs_diff(*b.get(name).unwrap_or(&0));
    a.keys().chain(b.keys()).unique().map(gap).sum()
}

/// The printer adds `#` and a number to a name that it has seen, and makes one up where there is none.
fn variable(shader: &Shader, id: nir_ir::VarId) -> u64 {
    let variable = &shader.variables[id];
    hash((variable.name.split(['#', '@']).next(), &variable.mode, &variable.ty))
}

fn variables(shader: &Shader) -> Vec<u64> {
    let all = shader.globals.iter().chain(shader.bodies().flat_map(|body| &body.locals));
    all.map(|&id| variable(shader, id)).sorted().collect()
}

/// An instruction, with `value` for each def that it reads.
fn key(shader: &Shader, body: &Body, cfg: &Cfg, id: InstrId, value: impl Fn(DefId) -> u64) -> u64 {
    let instr = &body[id];
    let mut srcs = instr.srcs().iter().map(|src| value(src.def)).collect_vec();
    let operation = match &instr.kind {
        InstrKind::Alu(alu) => {
            for (index, src) in instr.srcs().iter().enumerate() {
                srcs[index] =
                    hash((srcs[index], src.swizzle.take(body.src_width(id, index)).collect_vec()));
            }
            if alu.op.info().commutative {
                srcs[..2].sort_unstable();
            }
            hash(alu)
        }
        InstrKind::Phi(_) => {
            let edge = |(pred, def)| hash((cfg.number(pred), value(def)));
            srcs = instr.phi_srcs().map(edge).sorted().collect();
            0
        }
        InstrKind::Deref(deref) => match deref.kind {
            DerefKind::Var(var) => variable(shader, var),
            DerefKind::Array(_) if literal_index(body, id).is_some() => {
                srcs.truncate(1);
                hash((&deref.ty, literal_index(body, id)))
            }
            _ => hash(deref),
        },
        kind => hash(kind),
    };
    hash((operation, instr.shape(), srcs))
}

/// A deref prints a constant index as a number, and not as a use of the constant.
fn literal_index(body: &Body, id: InstrId) -> Option<i64> {
    match body.deref_index(id)? {
        ArrayIndex::Const(index) => Some(index),
        ArrayIndex::Dynamic(def) => Some(body.const_scalar(def)?.as_int()),
    }
}

/// A constant that may serve only as such an index is left out, since the text cannot tell.
fn listing(shader: &Shader, body: &Body) -> Vec<u64> {
    let indices: HashSet<i64> = body.instrs().filter_map(|id| literal_index(body, id)).collect();
    let may_be_index = |id: InstrId| {
        let mut users = body.uses(id).iter().map(|at| at.instr());
        body.const_scalar(id).is_some_and(|value| indices.contains(&value.as_int()))
            && users.all(|user| user.is_some_and(|user| literal_index(body, user).is_some()))
    };
    let positions: HashMap<_, _> = body.instrs().filter(|&id| !may_be_index(id)).zip(1..).collect();
    let (cfg, position) = (Cfg::new(body), |def| positions.get(&def).copied().unwrap_or(0));
    let key = |id| positions.contains_key(&id).then(|| key(shader, body, &cfg, id, position));
    in_order(body, key, position)
}

fn effects(shader: &Shader, body: &Body) -> Vec<u64> {
    let (cfg, mut keys) = (Cfg::new(body), HashMap::new());
    let is_ordered = |id| {
        !body.can_eliminate(id) || body[id].intrinsic_op().is_some() && !opt::can_reorder(body, id)
    };
    for _ in 0..ROUNDS {
        let mut effects_before = 0;
        for id in body.instrs() {
            let own = key(shader, body, &cfg, id, |def| keys.get(&def).copied().unwrap_or(0));
            keys.insert(id, hash((own, is_ordered(id).then_some(effects_before))));
            effects_before += usize::from(is_ordered(id));
        }
    }
    let key = |id| keys.get(&id).copied().unwrap_or(0);
    in_order(body, |id| is_ordered(id).then(|| key(id)), key)
}

/// The control flow, with the keys of the instructions that have one.
fn in_order(
    body: &Body,
    instr: impl Fn(InstrId) -> Option<u64>,
    condition: impl Fn(DefId) -> u64,
) -> Vec<u64> {
    let keys = |event| match event {
        CfEvent::Block(block) => body.instrs_in(block).filter_map(&instr).collect(),
        CfEvent::If(id) => vec![hash(condition(body[id].condition()))],
        other => vec![hash(std::mem::discriminant(&other))],
    };
    body.walk().flat_map(keys).collect()
}
