//! Merging two `if`s on one condition that have only phis between them.

use rustc_hash::FxHashSet;

use crate::opt::branches::{ends, following_if, phi_src, remove_if};
use nir_ir::{AluOp, BlockId, Body, Cursor, DefId, IfId, Release};

/// From 26.2 on, the conditions may also be each other's opposite.
pub(super) fn with_next(body: &mut Body, first: IfId, release: Release) -> Option<()> {
    let between = body[first].after();
    let second = following_if(body, between)?;
    let (a, b) = (body[first].condition(), body[second].condition());
    let is_opposite = release >= Release(26, 2) && (negates(body, a, b) || negates(body, b, a));
    let phis: Vec<_> = body.phis(between).collect();
    let mut lists = [body[second].then_list(), body[second].else_list()];
    let falls_through = |block| body.jump(block).is_none();
    let can_merge = (a == b || is_opposite)
        && body[between].last_instr() == phis.last().copied()
        && [first, second].into_iter().flat_map(|id| ends(body, id)).all(falls_through)
        // The phis would no longer be there for the target of a jump.
        && (phis.is_empty() || lists.iter().flat_map(|&list| body.blocks_in(list)).all(falls_through));
    if !can_merge {
        return None;
    }
    if is_opposite {
        lists.reverse();
    }
    for (list, end) in lists.into_iter().zip(ends(body, first)) {
        if !phis.is_empty() {
            read_srcs_in(body, &phis, end, &body.blocks_in(list).collect());
        }
        let contents = body.extract_list(list);
        let new_end = body.reinsert(contents, Cursor::BlockEnd(end));
        body.rename_phi_pred(body[second].after(), list.first, new_end);
    }
    remove_if(body, second);
    Some(())
}

fn negates(body: &Body, a: DefId, b: DefId) -> bool {
    body[a].alu_op() == Some(AluOp::Inot) && body[a].src(0) == b
}

/// Makes the uses of `phis` in `blocks` read the value from `pred`.
fn read_srcs_in(body: &mut Body, phis: &[DefId], pred: BlockId, blocks: &FxHashSet<BlockId>) {
    for &phi in phis {
        let Some(value) = phi_src(body, phi, pred) else { continue };
        for at in body.uses(phi).to_vec() {
            if body.use_block(at).is_some_and(|block| blocks.contains(&block)) {
                body.rewrite_use(at, value);
            }
        }
    }
}
