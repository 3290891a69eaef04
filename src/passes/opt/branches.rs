//! Steps that the control-flow optimisations share.

use itertools::Itertools;

use nir_ir::{
    AluOp, BlockId, Body, Builder, CfList, CfNode, Cursor, DefId, IfId, InstrId, LoopId, Use,
};

/// Whether a branch is one empty block.
pub(super) fn is_empty(body: &Body, list: CfList) -> bool {
    list.first == list.last && body[list.first].is_empty()
}

/// The value that `phi` takes from `pred`.
pub(super) fn phi_src(body: &Body, phi: InstrId, pred: BlockId) -> Option<DefId> {
    body[phi].phi_srcs().find(|&(own, _)| own == pred).map(|(_, def)| def)
}

/// Replaces each phi of `block` by its value from `pred`, the only block that will lead there.
pub(super) fn resolve_phis(body: &mut Body, block: BlockId, pred: BlockId) {
    for phi in body.phis(block).collect::<Vec<_>>() {
        if let Some(def) = phi_src(body, phi, pred) {
            body.replace(phi, def);
        }
    }
}

/// Deletes an `if` that has no phis after it.
pub(super) fn remove_if(body: &mut Body, id: IfId) {
    body.delete_between(body[id].before(), body[id].after());
}

/// The last blocks of the then and the else branch.
pub(super) fn ends(body: &Body, id: IfId) -> [BlockId; 2] {
    [body[id].then_list().last, body[id].else_list().last]
}

/// The `if` that control goes into from `block`.
pub(super) fn following_if(body: &Body, block: BlockId) -> Option<IfId> {
    match body[block].next() {
        Some(CfNode::If(id)) if body.jump(block).is_none() => Some(id),
        _ => None,
    }
}

/// The `if` or loop that comes before this one in their list.
pub(super) fn node_before(body: &Body, node: CfNode) -> Option<CfNode> {
    match node {
        CfNode::Block(block) => body[block].previous(),
        CfNode::If(id) => body[body[id].before()].previous(),
        CfNode::Loop(id) => body[body[id].before()].previous(),
    }
}

/// Whether it ends its list, and holds at most a jump.
pub(super) fn is_bare(body: &Body, block: BlockId) -> bool {
    body[block].next().is_none()
        && body[block].first_instr().is_none_or(|first| body[first].as_jump().is_some())
}

/// Whether more than phis and copies come from here to the end of the list.
pub(super) fn has_work(body: &Body, block: BlockId) -> bool {
    let is_copy =
        |instr: InstrId| body[instr].alu_op().is_some_and(|op| op == AluOp::Mov || op.is_vec());
    body[block].next().is_some()
        || body.instrs_in(block).any(|instr| !body[instr].is_phi() && !is_copy(instr))
}

/// The one block that repeats a loop. `None` also if it has a continue construct, or no phi to tell.
pub(super) fn back_edge(body: &Body, id: LoopId) -> Option<BlockId> {
    let phi = body.phis(body[id].header()).next().filter(|_| body[id].continue_list().is_none())?;
    let preds = body[phi].phi_srcs().map(|(pred, _)| pred);
    preds.filter(|&pred| pred != body[id].before()).exactly_one().ok()
}

pub(super) fn remove_jump(body: &mut Body, block: BlockId) {
    if let Some(jump) = body.jump(block).and(body[block].last_instr()) {
        body.remove(jump);
    }
}

/// The last place at which a value for this use can be computed.
pub(super) fn before_use(body: &Body, at: Use) -> Cursor {
    match at.instr().filter(|&user| !body[user].is_phi()) {
        Some(user) => Cursor::Before(user),
        None => body.before_jump(body.use_block(at).expect("the use is in a block")),
    }
}

/// An undef at the top of the body, with the shape and origin of `def`.
pub(super) fn undef_like(body: &mut Body, def: DefId) -> DefId {
    let (shape, start) = (body.shape(def), Cursor::BlockStart(body.start_block()));
    Builder::new(body, start, body[def].origin).undef(shape)
}
