//! Tidying the jumps of loops.
//!
//! For each `if` in a loop, inner ones first:
//! - When both branches end in the same jump, one jump after the `if` replaces them.
//! - A `continue` that ends a branch goes, if nothing but the end of the loop follows the `if`.
//! - When one branch ends in `break`, the other's contents move after the `if`. This leaves the plain
//!   terminator that loop analysis and TGSI like.
//!
//! A `continue` that ends the loop's body goes too. Where two edges become one, a new phi after the
//! `if` merges what they carried.

use super::branches::{is_empty, phi_src, resolve_phis};
use crate::{Action, Pass};
use nir_ir::{BlockId, Body, Builder, Cfg, Cursor, IfId, Jump, LoopId, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_loop",
    summary: "Merges and removes needless jumps, and moves code out of the ifs that end a loop.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(opt_loop(shader))),
};

pub fn opt_loop(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let loops: Vec<LoopId> = body.loops().collect();
        if loops.is_empty() {
            return false;
        }
        let cfg = Cfg::new(body);
        let in_loop = |id: IfId| Some((id, cfg.innermost_loop(body[id].before())?));
        let mut progress = false;
        for (id, outer) in body.ifs().filter_map(in_loop).collect::<Vec<_>>() {
            if body.jump(body[id].before()).is_none() {
                progress |= merge_jumps(body, id, outer) || empty_other_branch(body, id);
            }
        }
        for id in loops {
            let last = body[id].list().last;
            if body.jump(last) == Some(Jump::Continue) {
                remove_jump(body, last);
                progress = true;
            }
        }
        progress
    })
}

fn remove_jump(body: &mut Body, block: BlockId) {
    if let Some(jump) = body[block].last_instr() {
        body.remove(jump);
    }
}

fn merge_jumps(body: &mut Body, id: IfId, outer: LoopId) -> bool {
    let after = body[id].after();
    if !body[after].is_empty() || body[after].next().is_some() {
        return false;
    }
    let ends = [body[id].then_list().last, body[id].else_list().last];
    let ends_loop = after == body[outer].list().last;
    let jump = match ends.map(|end| body.jump(end)) {
        [Some(Jump::Break), Some(Jump::Break)] => Jump::Break,
        [Some(Jump::Continue), Some(Jump::Continue)] => Jump::Continue,
        [Some(Jump::Continue), None] | [None, Some(Jump::Continue)] if ends_loop => Jump::Continue,
        _ => return false,
    };
    let target =
        if jump == Jump::Break { body[outer].after() } else { body[outer].continue_target() };
    let jumping: Vec<BlockId> = ends.into_iter().filter(|&end| body.jump(end).is_some()).collect();

    let mut merged = Vec::new();
    for phi in body.phis(target).collect::<Vec<_>>() {
        let srcs = ends.iter().filter_map(|&end| {
            Some((end, phi_src(body, phi, if jumping.contains(&end) { end } else { after })?))
        });
        let (srcs, shape): (Vec<_>, _) = (srcs.collect(), body.shape(phi));
        let mut builder = Builder::new(body, Cursor::BlockEnd(after), body[phi].origin);
        merged.push((phi, builder.phi(shape, srcs)));
    }
    for successor in body.fallthrough(after) {
        body.remove_phi_pred(successor, after);
    }
    for end in jumping {
        body.remove_phi_pred(target, end);
        remove_jump(body, end);
    }
    for (phi, value) in merged {
        body.add_phi_src(phi, after, value);
    }
    Builder::new(body, Cursor::BlockEnd(after), body[id].origin).jump(jump);
    true
}

fn empty_other_branch(body: &mut Body, id: IfId) -> bool {
    let (then, otherwise) = (body[id].then_list(), body[id].else_list());
    let other = match (body.jump(then.last), body.jump(otherwise.last)) {
        (Some(Jump::Break), None) => otherwise,
        (None, Some(Jump::Break)) => then,
        _ => return false,
    };
    if is_empty(body, other) {
        return false;
    }
    resolve_phis(body, body[id].after(), other.last);
    let contents = body.extract_list(other);
    body.reinsert(contents, Cursor::BlockStart(body[id].after()));
    true
}
