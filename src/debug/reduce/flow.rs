//! Removing `if`s and loops. Phis and uses that this breaks are left to `repair`.

use std::iter::successors;

use itertools::Itertools;
use nir_ir::{BlockId, Body, CfList, CfNode, Cursor, IfId, Jump, LoopId, Parent};

/// Puts the branch for `condition` in the place of the `if`.
pub(super) fn decide(body: &mut Body, id: IfId, condition: bool) {
    if is_attached(body, body[id].before()) {
        let kept = if condition { body[id].then_list() } else { body[id].else_list() };
        resolve_phis(body, body[id].after(), |pred| pred == kept.last);
        hoist(body, kept, |body| [body[id].before(), body[id].after()]);
    }
}

pub(super) fn drop_loop(body: &mut Body, id: LoopId) {
    let (before, after) = (body[id].before(), body[id].after());
    if is_attached(body, before) {
        body.phis(after).collect_vec().into_iter().for_each(|phi| body.remove(phi));
        body.delete_between(before, after);
    }
}

/// Puts the first trip in the place of the loop, without its `break`s and `continue`s.
pub(super) fn unloop(body: &mut Body, id: LoopId) {
    let before = body[id].before();
    if !is_attached(body, before) {
        return;
    }
    resolve_phis(body, body[id].header(), |pred| pred == before);
    resolve_phis(body, body[id].after(), |_| true);
    let own_jumps = body.blocks_in(body[id].list()).filter(|&block| {
        matches!(body.jump(block), Some(Jump::Break | Jump::Continue))
            && body.innermost_loop(block) == Some(id)
    });
    let own_jumps = own_jumps.filter_map(|block| body[block].last_instr()).collect_vec();
    own_jumps.into_iter().for_each(|jump| body.remove(jump));
    hoist(body, body[id].list(), |body| [body[id].before(), body[id].after()]);
}

fn is_attached(body: &Body, block: BlockId) -> bool {
    body[block].parent() != Parent::Detached
}

/// Replaces each phi of `block` by its first source from such a predecessor.
fn resolve_phis(body: &mut Body, block: BlockId, is_taken: impl Fn(BlockId) -> bool) {
    for phi in body.phis(block).collect_vec() {
        let taken = body[phi].phi_srcs().find(|&(pred, def)| is_taken(pred) && def != phi);
        match taken {
            Some((_, def)) => body.replace(phi, def),
            None => body.remove(phi),
        }
    }
}

/// Moves `list` out of the construct between the blocks that `around` gives, and deletes the
/// construct. If the list ends in a jump, what follows the construct goes too.
fn hoist(body: &mut Body, list: CfList, around: impl Fn(&Body) -> [BlockId; 2]) {
    let list = body.extract_list(list);
    body.reinsert(list, Cursor::BlockEnd(around(body)[0]));
    let [before, after] = around(body);
    if body.jump(before).is_none() {
        return body.delete_between(before, after);
    }
    let following = successors(Some(after), |&block| match body[block].next()? {
        CfNode::Block(next) => Some(next),
        CfNode::If(id) => Some(body[id].after()),
        CfNode::Loop(id) => Some(body[id].after()),
    });
    let rest =
        body.extract(Cursor::BlockEnd(before), Cursor::BlockEnd(following.last().unwrap_or(after)));
    body.delete(rest);
}
