//! Whether the runs came to the code that changed.

use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use nir_ir::{AluOp, BlockId, Body, CfEvent, Channel, DefId, InstrId, InstrKind, Origin, Shader};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::compare::Coverage;

/// How many values the range of a condition may rest on.
const RANGE_STEPS: u32 = 200;

/// A form of instruction or `if` that did not run, and that the other shader has not as often
/// among those that did not: the side, and where it stands.
pub(super) fn missed_change(shaders: [&Shader; 2], coverage: &Coverage) -> Option<(usize, Origin)> {
    let missed = [0, 1].map(|side| missed_forms(shaders[side], &coverage.tested[side]));
    let is_surplus =
        |side: usize, form, count| missed[1 - side].get(form).map_or(0, Vec::len) < count;
    [1, 0].into_iter().find_map(|side| {
        let surplus = missed[side].iter().filter(|(form, own)| is_surplus(side, form, own.len()));
        surplus.map(|(_, origins)| (side, origins[0])).min()
    })
}

fn missed_forms(
    shader: &Shader,
    reached: &FxHashSet<(usize, usize)>,
) -> FxHashMap<u64, Vec<Origin>> {
    let mut missed = FxHashMap::<_, Vec<_>>::default();
    for (function, body) in shader.functions.iter().enumerate() {
        let Some(body) = &body.body else { continue };
        let has_run = |block: BlockId| reached.contains(&(function, block.index()));
        // What follows a branch that no input can turn, or lies in a function never called, is dead.
        let mut is_dead = true;
        for event in body.walk() {
            match event {
                CfEvent::If(id) | CfEvent::Else(id) | CfEvent::EndIf(id)
                    if has_run(body[id].before()) =>
                {
                    let condition = body[id].condition();
                    let (least, most) = range(body, condition.into(), &mut { RANGE_STEPS });
                    is_dead = least == most || reads_no_input(body, condition);
                }
                CfEvent::If(id) if !is_dead => {
                    let form = !kind(body, body[id].condition());
                    missed.entry(form).or_default().push(body[id].origin);
                }
                CfEvent::Block(block) if !is_dead && !has_run(block) => {
                    for id in body.instrs_in(block).filter(|&id| counts(body, id)) {
                        missed.entry(form(body, id)).or_default().push(body[id].origin);
                    }
                }
                _ => {}
            }
        }
    }
    missed
}

/// Instructions that only name or carry a value show in the forms of their users.
fn counts(body: &Body, id: InstrId) -> bool {
    let is_carrier = matches!(
        body[id].kind,
        InstrKind::Const(_) | InstrKind::Undef | InstrKind::Deref(_) | InstrKind::Phi(_)
    );
    let is_move = body[id].def.is_some() && body.chase_movs(id.into()).def != id;
    !is_carrier && !is_move && (body.is_used(id) || !body.can_eliminate(id))
}

fn kind(body: &Body, id: InstrId) -> u64 {
    match &body[id].kind {
        InstrKind::Deref(_) | InstrKind::Phi(_) => FxBuildHasher.hash_one(body[id].opcode_name()),
        kind => FxBuildHasher.hash_one(kind),
    }
}

fn form(body: &Body, id: InstrId) -> u64 {
    let srcs = body[id].srcs().iter().map(|src| body.chase_movs(src.channel(0)));
    let srcs = srcs.map(|src| (kind(body, src.def), src.component));
    FxBuildHasher.hash_one((kind(body, id), srcs.collect_vec()))
}

/// The least and the most that a value can be as a signed number, where true is -1. It knows enough
/// to see the iteration too many that unrolling leaves behind.
fn range(body: &Body, channel: Channel, steps: &mut u32) -> (i128, i128) {
    let channel = body.chase_movs(channel);
    let (instr, half) =
        (&body[channel.def], 1i128 << (body.bit_size(channel.def).clamp(1, 64) - 1));
    let any = (-half, half - 1);
    if let Some(value) = body.const_scalar(channel).map(|own| own.as_int().into()) {
        return (value, value);
    }
    let is_componentwise = |op: AluOp| op.info().result.num_components.is_none();
    if *steps == 0 || !(instr.is_phi() || instr.alu_op().is_some_and(is_componentwise)) {
        return any;
    }
    *steps -= 1;
    let srcs = instr.srcs().iter().map(|src| range(body, src.channel(channel.component), steps));
    let srcs = srcs.collect_vec();
    let is_less =
        |a: (i128, i128), b: (i128, i128)| (-i128::from(a.0 < b.1), -i128::from(a.1 < b.0));
    let not = |a: (i128, i128)| (!a.1, !a.0);
    let are_natural = srcs.iter().all(|own| own.0 >= 0);
    let found = match (instr.alu_op(), &srcs[..]) {
        (None, _) => srcs.iter().copied().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))),
        (Some(AluOp::Inot), &[a]) => Some(not(a)),
        (Some(AluOp::Iadd), [a, b]) => Some((a.0 + b.0, a.1 + b.1)),
        (Some(AluOp::Imin), [a, b]) => Some((a.0.min(b.0), a.1.min(b.1))),
        (Some(AluOp::Iand), [a, b]) if half == 1 => Some((a.0.max(b.0), a.1.max(b.1))),
        (Some(AluOp::Ior), [a, b]) if half == 1 => Some((a.0.min(b.0), a.1.min(b.1))),
        (Some(AluOp::Umin | AluOp::Iand), _) => {
            srcs.iter().filter(|own| own.0 >= 0).map(|own| (0, own.1)).min()
        }
        (Some(op @ (AluOp::Ilt | AluOp::Ult)), &[a, b]) if op == AluOp::Ilt || are_natural => {
            Some(is_less(a, b))
        }
        (Some(op @ (AluOp::Ige | AluOp::Uge)), &[a, b]) if op == AluOp::Ige || are_natural => {
            Some(not(is_less(a, b)))
        }
        _ => None,
    };
    found.filter(|own| any.0 <= own.0 && own.1 <= any.1).unwrap_or(any)
}

/// Whether a value follows from constants and the size of a wave alone.
fn reads_no_input(body: &Body, def: DefId) -> bool {
    use nir_ir::IntrinsicOp::{LoadNumSubgroups, LoadSubgroupIdShiftIr3, LoadSubgroupSize};
    let of_wave_size = [LoadNumSubgroups, LoadSubgroupSize, LoadSubgroupIdShiftIr3];
    let (mut work, mut seen) = (vec![def], FxHashSet::default());
    while let Some(def) = work.pop() {
        match &body[def].kind {
            InstrKind::Const(_) | InstrKind::Undef => {}
            InstrKind::Alu(_) | InstrKind::Phi(_) => {
                let srcs = body[def].srcs().iter().map(|src| src.def);
                work.extend(srcs.filter(|&src| seen.insert(src)));
            }
            InstrKind::Intrinsic(load) if of_wave_size.contains(&load.op) => {}
            _ => return false,
        }
    }
    true
}
