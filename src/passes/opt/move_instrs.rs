//! Moving cheap instructions down to their first use, which shortens live ranges.
//!
//! Each block is walked backwards, and every instruction gets a rank that grows towards the top. One
//! that may move goes just before its use of the highest rank. It takes that rank, and stands above
//! the others that moved there. With no use in the block it goes to the end, as does the condition of
//! the `if` that follows.

use cranelift_entity::SecondaryMap;
use itertools::Itertools;

use super::branches::following_if;
use super::effects::can_reorder;
use super::is_per_component;
use crate::{Action, Param, ParamKind, Pass};
use nir_ir::{AluOp, BaseType, BlockId, Body, Cursor, InstrId, InstrKind, IntrinsicOp, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_move",
    summary: "Moves constants, copies, comparisons and loads down to their first use in the block.",
    params: &[KINDS_PARAM],
    action: Action::Shader(|shader, context| {
        Ok(move_kinds(shader, &context.words("options").collect::<Vec<_>>()))
    }),
};

/// The members of `nir_move_options`.
pub(super) const KINDS: &[&str] = &[
    "const_undef",
    "load_ubo",
    "load_input",
    "comparisons",
    "copies",
    "load_ssbo",
    "load_uniform",
    "alu",
];

pub(super) const KINDS_PARAM: Param = Param {
    name: "options",
    summary: "The kinds of instruction to move. alu stands for those with at most one source that is no constant.",
    kind: ParamKind::Set(KINDS),
    default: "const_undef+load_ubo+load_input+comparisons+copies+load_ssbo+load_uniform",
};

/// Moves the kinds that `nir_to_tgsi` does.
pub fn move_instrs(shader: &mut Shader) -> bool {
    move_kinds(shader, &KINDS_PARAM.default.split('+').collect::<Vec<_>>())
}

fn move_kinds(shader: &mut Shader, kinds: &[&str]) -> bool {
    shader.transform(|body| {
        let mut ranks = SecondaryMap::with_capacity(body.instr_capacity());
        let blocks: Vec<BlockId> = body.blocks().collect();
        blocks
            .into_iter()
            .fold(false, |progress, block| move_in_block(body, block, kinds, &mut ranks) | progress)
    })
}

/// The member of [`KINDS`] under which it may move.
pub(super) fn kind_of(body: &Body, instr: InstrId) -> Option<&'static str> {
    use IntrinsicOp::*;
    let kind = match &body[instr].kind {
        InstrKind::Const(_) | InstrKind::Undef => "const_undef",
        InstrKind::Alu(alu) if alu.op.is_vec() || matches!(alu.op, AluOp::Mov | AluOp::B2i32) => {
            "copies"
        }
        InstrKind::Alu(alu) if is_comparison(alu.op) => "comparisons",
        InstrKind::Alu(_) if has_one_variable_src(body, instr) => "alu",
        InstrKind::Intrinsic(load) => match load.op {
            LoadUbo | LoadUboVec4 => "load_ubo",
            LoadInput
            | LoadInterpolatedInput
            | LoadPerVertexInput
            | LoadPerPrimitiveInput
            | LoadFragCoord
            | LoadPixelCoord => "load_input",
            LoadSsbo => "load_ssbo",
            LoadUniform | LoadKernelInput => "load_uniform",
            _ => return None,
        },
        _ => return None,
    };
    can_reorder(body, instr).then_some(kind)
}

/// Moving it then makes no more values live.
fn has_one_variable_src(body: &Body, instr: InstrId) -> bool {
    let is_constant = |def: InstrId| {
        body[def].as_const().is_some()
            || body[def].intrinsic_op() == Some(IntrinsicOp::LoadPreamble)
    };
    let srcs = body[instr].srcs().iter().enumerate().filter(|(_, src)| !is_constant(src.def));
    srcs.map(|(index, src)| (src.def, src.swizzle.take(body.src_width(instr, index)).collect_vec()))
        .all_equal()
}

/// NIR counts `inot` among them.
pub(super) fn is_comparison(op: AluOp) -> bool {
    let info = op.info();
    op == AluOp::Inot
        || info.result.ty.base == BaseType::Bool && info.srcs.len() == 2 && is_per_component(op)
}

fn move_in_block(
    body: &mut Body,
    block: BlockId,
    kinds: &[&str],
    ranks: &mut SecondaryMap<InstrId, usize>,
) -> bool {
    let condition = following_if(body, block).map(|id| body[id].condition());
    // What those with no use in the block go before.
    let mut end = body.jump(block).and(body[block].last_instr());
    // The topmost instruction of each rank. Rank 0 is for those that went to the end.
    let mut tops = vec![None];
    let mut progress = false;
    for instr in body.instrs_in_reverse(block).collect::<Vec<_>>() {
        ranks[instr] = tops.len();
        tops.push(Some(instr));
        if !kind_of(body, instr).is_some_and(|kind| kinds.contains(&kind)) {
            continue;
        }
        let users = body.uses(instr).iter().filter_map(|at| at.instr());
        let local =
            users.filter(|&user| body.block_of(user) == Some(block) && !body[user].is_phi());
        let first = local.chain(end.filter(|_| Some(instr) != condition));
        let rank = first.map(|user| ranks[user]).max();
        let next = rank.and_then(|rank| tops[rank]);
        if body.next_instr(instr) == next {
            continue;
        }
        body.move_to(instr, next.map_or(Cursor::BlockEnd(block), Cursor::Before));
        (ranks[instr], progress) = (rank.unwrap_or(0), true);
        match rank {
            Some(rank) => tops[rank] = Some(instr),
            None => (tops[0], end) = (tops[0].or(Some(instr)), Some(instr)),
        }
    }
    progress
}
