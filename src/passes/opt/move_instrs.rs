//! Moving cheap instructions down to their first use, which shortens live ranges.
//!
//! Each block is walked backwards, and every instruction gets a rank that grows towards the top. One
//! that may move goes just before its use of the highest rank, or to the end if the block has none.
//! It takes that use's rank, and stands above the others that moved there, so their order is kept.

use cranelift_entity::SecondaryMap;

use super::effects::can_reorder;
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
];

pub(super) const KINDS_PARAM: Param = Param {
    name: "options",
    summary: "The kinds of instruction to move.",
    kind: ParamKind::Set(KINDS),
    default: "const_undef+load_ubo+load_input+comparisons+copies+load_ssbo+load_uniform",
};

/// Moves every kind of instruction that can be.
pub fn move_instrs(shader: &mut Shader) -> bool {
    move_kinds(shader, KINDS)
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

pub(super) fn may_move(body: &Body, instr: InstrId, kinds: &[&str]) -> bool {
    use IntrinsicOp::*;
    let kind = match &body[instr].kind {
        InstrKind::Const(_) | InstrKind::Undef => "const_undef",
        InstrKind::Alu(alu) if alu.op.is_vec() || matches!(alu.op, AluOp::Mov | AluOp::B2i32) => {
            "copies"
        }
        InstrKind::Alu(alu) if alu.op.info().result.ty.base == BaseType::Bool => "comparisons",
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
            _ => return false,
        },
        _ => return false,
    };
    kinds.contains(&kind) && can_reorder(body, instr)
}

fn move_in_block(
    body: &mut Body,
    block: BlockId,
    kinds: &[&str],
    ranks: &mut SecondaryMap<InstrId, usize>,
) -> bool {
    // The topmost instruction of each rank. Rank 0 is the end of the block.
    let mut tops = vec![body[block].last_instr().filter(|&last| body[last].as_jump().is_some())];
    let mut progress = false;
    for instr in body.instrs_in_reverse(block).collect::<Vec<_>>() {
        if !may_move(body, instr, kinds) {
            ranks[instr] = tops.len();
            tops.push(Some(instr));
            continue;
        }
        let users = body.uses(instr).iter().filter_map(|at| at.instr());
        let local =
            users.filter(|&user| body.block_of(user) == Some(block) && !body[user].is_phi());
        let rank = local.map(|user| ranks[user]).max().unwrap_or(0);
        let next = tops[rank].replace(instr);
        ranks[instr] = rank;
        if body.next_instr(instr) != next {
            body.move_to(instr, next.map_or(Cursor::BlockEnd(block), Cursor::Before));
            progress = true;
        }
    }
    progress
}
