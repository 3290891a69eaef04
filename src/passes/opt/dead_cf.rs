//! Removing dead control flow.
//!
//! One walk replaces each `if` on a constant by its live branch, and cuts every list at the point
//! that control cannot pass. Phis are then matched to the edges that are left. A second walk sums
//! up each `if` and loop from its parts, and removes those with no effect and no value that is used
//! after them.

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::branches::{resolve_phis, undef_like};
use super::effects::{can_reorder, is_structured, require_known_edges};
use crate::{Action, Pass};
use nir_ir::{
    BlockId, Body, CfEvent, CfList, CfNode, Cfg, Cursor, DefId, IfId, InstrKind, Jump, Shader,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_dead_cf",
    summary: "Removes branches that are never taken, unreachable code, and ifs and loops that do nothing.",
    params: &[],
    action: Action::Shader(|shader, _| {
        require_known_edges(shader, PASS.name)?;
        Ok(dead_cf(shader))
    }),
};

pub fn dead_cf(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        if !is_structured(body) {
            return false;
        }
        let progress = remove_unreachable(body);
        if progress {
            match_phis_to_edges(body);
        }
        remove_useless_nodes(body) | progress
    })
}

fn remove_unreachable(body: &mut Body) -> bool {
    let (mut progress, mut reachable) = (false, true);
    let (mut then_falls_through, mut loop_has_break) = (Vec::new(), Vec::new());
    let mut next = Some(CfEvent::Block(body.start_block()));
    while let Some(event) = next {
        match event {
            CfEvent::Block(block) if !reachable => progress |= cut(body, Cursor::BlockStart(block)),
            CfEvent::Block(block) => {
                if let Some(jump) = body.jump(block) {
                    reachable = false;
                    progress |= cut(body, Cursor::BlockEnd(block));
                    if let (Jump::Break, Some(has_break)) = (jump, loop_has_break.last_mut()) {
                        *has_break = true;
                    }
                } else if let Some(CfNode::If(id)) = body[block].next()
                    && inline_live_branch(body, id)
                {
                    progress = true;
                    continue;
                }
            }
            CfEvent::If(_) => {}
            CfEvent::Else(_) => then_falls_through.push(std::mem::replace(&mut reachable, true)),
            CfEvent::EndIf(_) => reachable |= then_falls_through.pop() == Some(true),
            CfEvent::Loop(_) => loop_has_break.push(false),
            CfEvent::Continue(_) => reachable = true,
            CfEvent::EndLoop(_) => reachable = loop_has_break.pop() == Some(true),
        }
        next = body.event_after(event);
    }
    progress
}

fn inline_live_branch(body: &mut Body, id: IfId) -> bool {
    let (condition, after) = (body[id].condition(), body[id].after());
    let live = match body.const_scalar(condition) {
        Some(value) if value.as_bool() => body[id].then_list(),
        None if !body[condition].is_undef() => return false,
        _ => body[id].else_list(),
    };
    if body.jump(live.last).is_some() {
        cut(body, Cursor::BlockStart(after));
    }
    resolve_phis(body, after, live.last);
    let live = body.extract_list(live);
    let end = body.reinsert(live, Cursor::BlockEnd(body[id].before()));
    let rest = body.extract(Cursor::BlockEnd(end), Cursor::BlockStart(after));
    delete(body, rest);
    true
}

/// Deletes all from `from` to the end of its list, and tells whether there was anything.
fn cut(body: &mut Body, from: Cursor) -> bool {
    let (block, kept) = body.resolve(from);
    if body[block].next().is_none() && kept == body[block].last_instr() {
        return false;
    }
    let next_block = |&block: &BlockId| match body[block].next()? {
        CfNode::Block(next) => Some(next),
        CfNode::If(id) => Some(body[id].after()),
        CfNode::Loop(id) => Some(body[id].after()),
    };
    let last = successors(Some(block), next_block).last().unwrap_or(block);
    let rest = body.extract(from, Cursor::BlockEnd(last));
    delete(body, rest);
    true
}

/// Whatever still reads a deleted value is unreachable too, and gets an undef.
fn delete(body: &mut Body, list: CfList) {
    let instrs: Vec<_> = body.blocks_in(list).flat_map(|block| body.instrs_in(block)).collect();
    body.delete(list);
    for instr in instrs {
        if body.is_used(instr) {
            let undef = undef_like(body, instr);
            body.replace_uses(instr, undef);
        }
    }
}

fn match_phis_to_edges(body: &mut Body) {
    let cfg = Cfg::new(body);
    for &block in cfg.blocks() {
        let preds = cfg.preds(block);
        for phi in body.phis(block).collect::<Vec<_>>() {
            let old: FxHashMap<BlockId, DefId> = body[phi].phi_srcs().collect();
            let src = |pred| old.get(pred).copied().unwrap_or_else(|| undef_like(body, phi)).into();
            let srcs: Vec<_> = preds.iter().map(src).collect();
            body[phi].kind = InstrKind::Phi(preds.into());
            body.set_srcs(phi, srcs);
        }
    }
}

/// What an `if` or loop means to the code around it.
#[derive(Clone, Copy, Default)]
struct Summary {
    has_effect: bool,
    breaks: bool,
    continues: bool,
    /// The number of the last block that uses one of its values.
    last_use: u32,
}

impl Summary {
    fn add(&mut self, other: Self) {
        self.has_effect |= other.has_effect;
        self.breaks |= other.breaks;
        self.continues |= other.continues;
        self.last_use = self.last_use.max(other.last_use);
    }

    fn add_block(&mut self, body: &Body, cfg: &Cfg, block: BlockId) {
        for instr in body.instrs_in(block) {
            match body[instr].kind {
                InstrKind::Jump(Jump::Break) => self.breaks = true,
                InstrKind::Jump(Jump::Continue) => self.continues = true,
                InstrKind::Phi(_) => {}
                // A loop that polls memory waits for another invocation, which is an effect.
                _ => self.has_effect |= !can_reorder(body, instr),
            }
            if self.has_effect {
                return;
            }
            let blocks = body.uses(instr).iter().filter_map(|&at| body.use_block(at));
            self.last_use = blocks.map(|block| cfg.number(block)).fold(self.last_use, u32::max);
        }
    }
}

fn remove_useless_nodes(body: &mut Body) -> bool {
    let cfg = Cfg::new(body);
    let (mut open, mut useless) = (Vec::<Summary>::new(), Vec::new());
    for event in body.walk() {
        let after = match event {
            CfEvent::EndIf(id) => body[id].after(),
            CfEvent::EndLoop(id) => body[id].after(),
            CfEvent::If(_) | CfEvent::Loop(_) => {
                open.push(Summary::default());
                continue;
            }
            CfEvent::Block(block) => {
                open.last_mut().into_iter().for_each(|node| node.add_block(body, &cfg, block));
                continue;
            }
            CfEvent::Else(_) | CfEvent::Continue(_) => continue,
        };
        let mut node = open.pop().unwrap_or_default();
        if matches!(event, CfEvent::EndLoop(_)) {
            let has_effect = node.has_effect || !node.breaks;
            node = Summary { has_effect, breaks: false, continues: false, ..node };
        }
        let is_felt = node.has_effect || node.breaks || node.continues;
        if !is_felt && node.last_use < cfg.number(after) && body.phis(after).next().is_none() {
            useless.push(event);
        }
        open.last_mut().into_iter().for_each(|outer| outer.add(node));
    }
    for &node in &useless {
        match node {
            CfEvent::EndIf(id) => body.delete_between(body[id].before(), body[id].after()),
            CfEvent::EndLoop(id) => body.delete_between(body[id].before(), body[id].after()),
            _ => {}
        }
    }
    !useless.is_empty()
}
