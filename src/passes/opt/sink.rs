//! Sinking cheap instructions into the branch that uses them.
//!
//! Last instruction first, each goes to the top of the latest block that dominates all of its uses. It
//! never enters a loop. A load from a buffer does not leave one either, since its index may be uniform
//! only in there.

use std::iter::successors;

use cranelift_entity::SecondaryMap;
use itertools::Itertools;

use super::effects::{is_structured, require_known_edges};
use super::move_instrs::{KINDS_PARAM, kind_of};
use crate::{Action, Pass};
use nir_analysis::Dominance;
use nir_ir::{BlockId, Body, Cfg, Cursor, InstrId, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_sink",
    summary: "Moves constants, copies, comparisons and loads into the branch that uses them.",
    params: &[KINDS_PARAM],
    action: Action::Shader(|shader, context| {
        require_known_edges(shader, PASS.name)?;
        Ok(sink(shader, &context.words("options").collect::<Vec<_>>()))
    }),
};

fn sink(shader: &mut Shader, kinds: &[&str]) -> bool {
    shader.transform(|body| {
        if !is_structured(body) {
            return false;
        }
        let cfg = Cfg::new(body);
        let dominance = Dominance::new(&cfg);
        let may_move =
            |&instr: &InstrId| kind_of(body, instr).is_some_and(|it| kinds.contains(&it));
        let movable: Vec<_> = body.instrs().filter(may_move).collect();
        let mut tops = SecondaryMap::<BlockId, Option<Cursor>>::new();
        let mut progress = false;
        for instr in movable.into_iter().rev() {
            let Some(block) = later_block(body, &cfg, &dominance, instr) else { continue };
            body.move_to(instr, *tops[block].get_or_insert_with(|| body.after_phis(block)));
            progress = true;
        }
        progress
    })
}

fn later_block(body: &Body, cfg: &Cfg, dominance: &Dominance, instr: InstrId) -> Option<BlockId> {
    let own = body.block_of(instr)?;
    let blocks = body.uses(instr).iter().filter_map(|&at| body.use_block(at));
    let in_preorder = blocks.filter_map(|block| Some((dominance.subtree(block)?.start, block)));
    let ((_, first), (_, last)) = in_preorder.minmax().into_option()?;
    let stays_in_loop = matches!(kind_of(body, instr), Some("load_ubo" | "load_ssbo"));
    let is_in_loop_of = |block, other| {
        cfg.innermost_loop(other).is_none_or(|id| cfg.loop_contains(body, id, block))
    };
    successors(Some(first), |&block| dominance.idom(block)).take_while(|&block| block != own).find(
        |&block| {
            dominance.dominates(block, last)
                && is_in_loop_of(own, block)
                && (!stays_in_loop || is_in_loop_of(block, own))
        },
    )
}
