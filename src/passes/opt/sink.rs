//! Sinking cheap instructions into the branch that uses them.
//!
//! Last instruction first, each goes to the latest block that comes before all of its uses in the
//! innermost list that holds them all. It never enters or leaves a loop.

use std::iter::successors;

use cranelift_entity::SecondaryMap;
use itertools::Itertools;

use super::effects::is_structured;
use super::move_instrs::{KINDS_PARAM, may_move};
use crate::{Action, Pass};
use nir_ir::{BlockId, Body, Cfg, Cursor, InstrId, Parent, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_sink",
    summary: "Moves constants, copies, comparisons and loads into the branch that uses them.",
    params: &[KINDS_PARAM],
    action: Action::Shader(|shader, context| {
        Ok(sink(shader, &context.words("options").collect::<Vec<_>>()))
    }),
};

fn sink(shader: &mut Shader, kinds: &[&str]) -> bool {
    shader.transform(|body| {
        if !is_structured(body) {
            return false;
        }
        let cfg = Cfg::new(body);
        let movable: Vec<_> = body.instrs().filter(|&instr| may_move(body, instr, kinds)).collect();
        let mut tops = SecondaryMap::<BlockId, Option<Cursor>>::new();
        let mut progress = false;
        for instr in movable.into_iter().rev() {
            let Some(block) = later_block(body, &cfg, instr) else { continue };
            body.move_to(instr, *tops[block].get_or_insert_with(|| body.after_phis(block)));
            progress = true;
        }
        progress
    })
}

fn later_block(body: &Body, cfg: &Cfg, instr: InstrId) -> Option<BlockId> {
    let own = body.block_of(instr)?;
    let blocks = body.uses(instr).iter().filter_map(|&at| body.use_block(at));
    let (first, last) = blocks.minmax_by_key(|&block| cfg.number(block)).into_option()?;
    let holds_last_use = |block: BlockId| match body[block].parent() {
        Parent::Then(id) => cfg.number(last) <= cfg.number(body[id].then_list().last),
        Parent::Else(id) => cfg.number(last) <= cfg.number(body[id].else_list().last),
        _ => true,
    };
    successors(Some(first), |&block| body.outer_block(block))
        .take_while(|&block| cfg.number(block) > cfg.number(own))
        .find(|&block| {
            holds_last_use(block) && cfg.innermost_loop(block) == cfg.innermost_loop(own)
        })
        .filter(|_| cfg.innermost_loop(own).is_none_or(|id| cfg.loop_contains(body, id, last)))
}
