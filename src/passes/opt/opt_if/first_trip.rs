//! What a loop's header does differently in the first trip.
//!
//! A phi with one constant from before the loop and another from its back edge tells the first trip
//! from the rest. A select on it becomes a phi, and an `if` on it is taken apart: the header and one
//! branch go before the loop, and the header again with the other branch to the back edge.

use smallvec::SmallVec;

use crate::opt::branches::{back_edge, following_if, has_work, phi_src, remove_if};
use crate::opt::move_instrs::is_comparison;
use crate::opt::spill::Spills;
use nir_ir::{
    AluOp, BlockId, Body, Builder, CfList, CloneMap, Cursor, DefId, InstrId, Jump, LoopId, Src, Use,
};

/// The blocks that lead to the header: the one before the loop, and the only other.
fn edges(body: &Body, id: LoopId) -> Option<[BlockId; 2]> {
    Some([body[id].before(), back_edge(body, id)?])
}

fn is_header_phi(body: &Body, id: LoopId, def: DefId) -> bool {
    body[def].is_phi() && body.block_of(def) == Some(body[id].header())
}

/// The value of `condition` in the first trip, if it has the other in all the rest.
fn first_value(body: &Body, id: LoopId, condition: DefId) -> Option<bool> {
    let edges = edges(body, id).filter(|_| is_header_phi(body, id, condition))?;
    let [first, rest] = edges.map(|pred| body.const_scalar(phi_src(body, condition, pred)?));
    let first = first?.as_bool();
    (first != rest?.as_bool()).then_some(first)
}

fn replace_by_phi(body: &mut Body, instr: InstrId, id: LoopId, srcs: [(BlockId, DefId); 2]) {
    let (shape, origin) = (body.shape(instr), body[instr].origin);
    let phi = Builder::new(body, body.after_phis(body[id].header()), origin).phi(shape, srcs);
    body.replace(instr, phi);
}

/// For a select of whole values on the trip, its source in the first trip and in the rest.
fn select_arms(body: &Body, id: LoopId, instr: InstrId) -> Option<[DefId; 2]> {
    body[instr].alu_op().filter(|op| matches!(op, AluOp::Bcsel | AluOp::B32csel))?;
    let is_scalar = |src: &Src| body.num_components(src.def) == 1 && src.swizzle.is_identity(1);
    (body.num_components(instr) == 1 && body[instr].srcs().iter().all(is_scalar)).then_some(())?;
    let arms = if first_value(body, id, body[instr].src(0))? { [1, 2] } else { [2, 1] };
    Some(arms.map(|arm| body[instr].src(arm)))
}

pub(super) fn resolve_selects(body: &mut Body, id: LoopId) -> bool {
    let resolve = |body: &mut Body, instr| {
        let (arms, edges) = (select_arms(body, id, instr)?, edges(body, id)?);
        arms.iter().all(|&arm| is_header_phi(body, id, arm)).then_some(())?;
        let src = |side: usize| Some((edges[side], phi_src(body, arms[side], edges[side])?));
        let srcs = [src(0)?, src(1)?];
        replace_by_phi(body, instr, id, srcs);
        Some(())
    };
    let instrs: Vec<_> = body.instrs_in(body[id].header()).collect();
    instrs.into_iter().fold(false, |progress, instr| resolve(body, instr).is_some() | progress)
}

/// Computes on both edges the header's ALU instructions that read its phis and what is there before
/// the loop. That pays if the copy before the loop folds, or if a select then becomes a phi.
pub(super) fn split_alu(body: &mut Body, id: LoopId) -> bool {
    let header = body[id].header();
    let Some(edges) = edges(body, id).filter(|own| own[1] != header && has_work(body, own[1]))
    else {
        return false;
    };
    let mut progress = false;
    for instr in body.instrs_in(header).collect::<Vec<_>>() {
        if is_worth_splitting(body, id, instr) {
            let srcs = edges.map(|pred| (pred, copy_to_edge(body, id, instr, pred)));
            replace_by_phi(body, instr, id, srcs);
            progress = true;
        }
    }
    progress
}

fn is_worth_splitting(body: &Body, id: LoopId, instr: InstrId) -> bool {
    let Some(op) = body[instr].alu_op() else { return false };
    // Loop analysis looks for comparisons, and other passes would bring copies back.
    let (info, is_copy) = (op.info(), op == AluOp::Mov || op.is_vec());
    let converts = matches!(&info.srcs[..], [only] if only.ty != info.result.ty);
    if is_copy || converts || is_comparison(op) {
        return false;
    }
    let srcs = body[instr].srcs().iter().map(|src| src.def);
    let own = srcs.filter(|&def| body.block_of(def) == Some(body[id].header()));
    let firsts = own.map(|def| phi_src(body, def, body[id].before()));
    let Some(firsts) = firsts.collect::<Option<SmallVec<[DefId; 4]>>>() else { return false };
    let feeds_select = matches!(body.uses(instr), [only] if only.instr().is_some_and(|user| {
        let arms = select_arms(body, id, user);
        arms.is_some_and(|arms| arms.iter().any(|&arm| is_header_phi(body, id, arm)))
    }));
    !firsts.is_empty()
        && (feeds_select
            || firsts.iter().all(|&def| body[def].as_const().is_some())
            || firsts.iter().all(|&def| body[def].is_undef()))
}

fn copy_to_edge(body: &mut Body, id: LoopId, instr: InstrId, pred: BlockId) -> DefId {
    let copy = body.clone_instr(instr, body.before_jump(pred));
    for index in 0..body[copy].srcs().len() {
        let def = body[copy].src(index);
        if let Some(value) = phi_src(body, def, pred).filter(|_| is_header_phi(body, id, def)) {
            body.rewrite_use(Use::of_instr(copy, index), value);
        }
    }
    copy
}

pub(super) fn peel_if(body: &mut Body, id: LoopId, spills: &mut Spills) -> Option<()> {
    let header = body[id].header();
    let (test, back) = (following_if(body, header)?, back_edge(body, id)?);
    let (then, otherwise) = (body[test].then_list(), body[test].else_list());
    let (first, rest) = match first_value(body, id, body[test].condition())? {
        true => (then, otherwise),
        false => (otherwise, then),
    };
    let jumps = |list: CfList| body.blocks_in(list).filter_map(|block| body.jump(block));
    let can_move = jumps(first).next().is_none()
        && body.jump(rest.last).is_none()
        && jumps(rest).all(|jump| jump != Jump::Continue);
    can_move.then_some(())?;

    spills.spill_phis(body, header);
    spills.spill_phis(body, body[test].after());
    let blocks = body.blocks_in(first).chain(body.blocks_in(rest)).chain([header]);
    for block in blocks.collect::<Vec<_>>() {
        spills.spill_values(body, block);
    }
    let top = body.extract(Cursor::BlockStart(header), Cursor::BlockEnd(header));
    for list in [body.clone_list(top, &mut CloneMap::default()), body.extract_list(first)] {
        body.reinsert(list, Cursor::BlockEnd(body[id].before()));
    }
    let back = body.reinsert(top, body.before_jump(back));
    let rest = body.extract_list(rest);
    body.reinsert(rest, body.before_jump(back));
    remove_if(body, test);
    Some(())
}
