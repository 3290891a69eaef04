//! Lowering ALU instructions to scalars.
//!
//! A per-component instruction becomes one for each component, and a `vecN` of those. A dot product or
//! a comparison of whole vectors becomes one instruction for each pair, and a chain that joins them.
//! The chain starts at the last pair, unless it is an exact sum.

use crate::opt::is_per_component;
use crate::{Action, Param, ParamKind, Pass, edit};
use nir_ir::{AluOp, Body, Builder, DefId, FloatControls, InstrId, InstrKind, Shader, Shape, Src};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_alu_to_scalar",
    summary: "Splits vector ALU instructions into scalar ones.",
    params: &[
        Param {
            name: "filter",
            summary: "The instructions to split: all, or as for TGSI those with a 64-bit result or source.",
            kind: ParamKind::Choice(&["all", "64bit"]),
            default: "all",
        },
        Param::on(
            "lower_ffma",
            "A dot product becomes multiplies and adds, and not a chain of ffma.",
        ),
    ],
    action: Action::Shader(|shader, context| {
        let filter =
            if context.word("filter") == "all" { |_: &Body, _| true } else { edit::is_64bit };
        Ok(lower(shader, filter, !context.flag("lower_ffma")))
    }),
};

/// Each reduction without its width, with the opcode for one pair and the one that joins results.
const REDUCTIONS: [(&str, AluOp, AluOp); 11] = {
    use AluOp::*;
    [
        ("fdot", Fmul, Fadd),
        ("ball_fequal", Feq, Iand),
        ("ball_iequal", Ieq, Iand),
        ("bany_fnequal", Fneu, Ior),
        ("bany_inequal", Ine, Ior),
        ("b32all_fequal", Feq32, Iand),
        ("b32all_iequal", Ieq32, Iand),
        ("b32any_fnequal", Fneu32, Ior),
        ("b32any_inequal", Ine32, Ior),
        ("fall_equal", Seq, Fmin),
        ("fany_nequal", Sne, Fmax),
    ]
};

pub fn lower_alu_to_scalar(shader: &mut Shader, filter: fn(&Body, InstrId) -> bool) -> bool {
    lower(shader, filter, false)
}

fn lower(shader: &mut Shader, filter: fn(&Body, InstrId) -> bool, fuses: bool) -> bool {
    let is_weak = shader.provenance.since(26, 2);
    let fused = fuses.then_some(if is_weak { AluOp::FfmaWeak } else { AluOp::Ffma });
    edit::lower_instrs(shader, |body, instr| {
        let op = body[instr].alu_op().filter(|_| filter(body, instr))?;
        if is_per_component(op) { split(body, instr) } else { reduce(body, instr, op, fused) }
    })
}

fn channel_srcs(body: &Body, instr: InstrId, index: u8) -> Vec<Src> {
    body[instr].srcs().iter().map(|src| src.channel(index).into()).collect()
}

fn split(body: &mut Body, instr: InstrId) -> Option<DefId> {
    let (alu, shape) = (body[instr].as_alu()?, body.shape(instr));
    AluOp::vec(shape.num_components.into()).filter(|op| op.is_vec())?;
    let mut builder = Builder::before(body, instr);
    let scalar = |index| {
        let srcs = channel_srcs(builder.body, instr, index);
        builder.instr(InstrKind::Alu(alu), srcs, Some(Shape::scalar(shape.bit_size)))
    };
    let scalars: Vec<DefId> = (0..shape.num_components).map(scalar).collect();
    Some(builder.vec(scalars))
}

fn reduce(body: &mut Body, instr: InstrId, op: AluOp, fused: Option<AluOp>) -> Option<DefId> {
    let stem = op.name().trim_end_matches(|c: char| c.is_ascii_digit());
    let &(_, pair, join) = REDUCTIONS.iter().find(|reduction| reduction.0 == stem)?;
    let (width, is_sum) = (body.src_width(instr, 0), join == AluOp::Fadd);
    let is_in_order = is_sum && body[instr].float_controls().intersects(FloatControls::EXACT);
    let mut builder = Builder::before(body, instr);
    (0..width).fold(None, |total: Option<DefId>, step| {
        let index = if is_in_order { step } else { width - 1 - step };
        let mut srcs = channel_srcs(builder.body, instr, index);
        if let Some((total, fused)) = total.zip(fused).filter(|_| is_sum) {
            srcs.push(total.into());
            return Some(builder.alu_swizzled(fused, srcs, 1));
        }
        let term = builder.alu_swizzled(pair, srcs, 1);
        Some(total.map_or(term, |total| builder.alu(join, [total, term])))
    })
}
