//! What the lowerings of 1-bit booleans share: all but the choice of ALU opcodes.

use std::ops::RangeInclusive;

use crate::Outcome;
use nir_ir::{
    AluOp, AluType, BaseType, Body, Builder, IndexKey, InstrId, InstrKind, IntrinsicOp, Release,
    Scalar, Shader,
};

/// Whether the instruction defines or reads a 1-bit value.
fn touches_one_bit(body: &Body, instr: InstrId) -> bool {
    body.bit_size(instr) == 1 || body[instr].srcs().iter().any(|src| body.bit_size(src.def) == 1)
}

/// How booleans are held in 32 bits.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub truth: Scalar,
    /// Converts the result of an intrinsic that has no 32-bit form.
    pub conversion: AluOp,
}

/// Makes every 1-bit value 32 bits wide. `plan` tells, before anything has changed, how `apply` is
/// to rewrite an ALU instruction that touches one, or that it cannot.
pub(super) fn widen<Plan>(
    shader: &mut Shader,
    form: Form,
    plan: impl Fn(&Body, InstrId, AluOp) -> Option<Plan>,
    apply: impl Fn(&mut Body, InstrId, Plan),
) -> Outcome {
    let releases = shader.provenance.possible();
    let mut plans = super::plan_all(shader, |body, instr, op| {
        let is_done = op == form.conversion && stays_narrow(body, body[instr].src(0), &releases);
        (touches_one_bit(body, instr) && !is_done)
            .then(|| plan(body, instr, op).ok_or_else(|| no_wide_form(body, instr, op)))
    })?
    .into_iter();
    let mut progress = false;
    for param in shader.functions.iter_mut().flat_map(|function| &mut function.params) {
        if param.shape.bit_size == 1 {
            (param.shape.bit_size, progress) = (32, true);
        }
    }
    progress |= shader.transform(|body| {
        let widened = body.rewrite_instrs(|body, instr| widen_instr(body, instr, form, &releases));
        let plans = plans.next().unwrap_or_default();
        let planned = !plans.is_empty();
        plans.into_iter().for_each(|(instr, plan)| apply(body, instr, plan));
        widened || planned
    });
    Ok(progress)
}

fn stays_narrow(body: &Body, def: InstrId, releases: &RangeInclusive<Release>) -> bool {
    body[def].intrinsic_op().is_some_and(|op| op.info_in(releases).result_bit_sizes == [1])
}

fn widen_instr(
    body: &mut Body,
    instr: InstrId,
    form: Form,
    releases: &RangeInclusive<Release>,
) -> bool {
    for index in 0..body[instr].srcs().len() {
        // A value from outside the text is in no block.
        let src = body[instr].src(index);
        if body.block_of(src).is_none() {
            widen_def(body, src, form.truth);
        }
    }
    if !stays_narrow(body, instr, releases) {
        return widen_def(body, instr, form.truth) | widen_register(body, instr);
    }
    let mut uses = body.uses(instr).to_vec();
    uses.retain(|at| at.instr().and_then(|user| body[user].alu_op()) != Some(form.conversion));
    if !uses.is_empty() {
        let wide = Builder::after(body, instr).alu(form.conversion, [instr]);
        uses.iter().for_each(|&at| body.rewrite_use(at, wide));
    }
    !uses.is_empty()
}

fn no_wide_form(body: &Body, instr: InstrId, op: AluOp) -> String {
    let values = body[instr].srcs().iter().map(|src| src.def).chain([instr]);
    let sizes: Vec<_> = values.map(|value| body.bit_size(value)).collect();
    match sizes.iter().max() {
        Some(bit_size) if !sizes.contains(&0) => {
            format!("{op} on {bit_size}-bit values has no form with these booleans")
        }
        _ => format!("lowering {op} needs the size of its sources, which the text leaves out"),
    }
}

fn widen_def(body: &mut Body, id: InstrId, truth: Scalar) -> bool {
    let instr = &mut body[id];
    let Some(def) = instr.def.as_mut().filter(|def| def.shape.bit_size == 1) else { return false };
    def.shape.bit_size = 32;
    match &mut instr.kind {
        InstrKind::Const(values) => {
            for value in values {
                *value = if value.as_bool() { truth } else { Scalar::from_uint(0, 32) };
            }
        }
        InstrKind::Tex(tex) => tex.dest_type = Some(AluType::sized(BaseType::Bool, 32)),
        _ => {}
    }
    true
}

fn widen_register(body: &mut Body, instr: InstrId) -> bool {
    let decl = body[instr].as_intrinsic_mut().filter(|decl| decl.op == IntrinsicOp::DeclReg);
    decl.filter(|decl| decl.int(IndexKey::BitSize) == Some(1))
        .map(|decl| decl.indices.set(IndexKey::BitSize, 32))
        .is_some()
}
