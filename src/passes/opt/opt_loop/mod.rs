//! Giving loops fewer jumps, and plain terminators.
//!
//! Jumps, `if`s and loops are visited in the order in which they end:
//! - A jump takes over the same jump of earlier `if`s in its list. So does the end of a loop, which
//!   is a `continue`.
//! - An `if` whose branches end in the same jump is followed by one jump instead.
//! - When one branch ends in `break`, the other's contents move after the `if`.
//! - Two terminators with little between them become one.
//! - A loop whose first test has a known result on entry is rotated, so that it tests at its end.
//!
//! Whatever these disturb is [spilled](super::spill) meanwhile.

mod jumps;
mod rotate;
mod terminators;

use super::effects::{is_structured, require_known_edges};
use super::spill::Spills;
use crate::{Action, Pass};
use nir_ir::{Body, CfEvent, IfId, InstrId, Jump, LoopId, Release, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_loop",
    summary: "Merges jumps and terminators, moves code out of terminators, and rotates loops to test at their end.",
    params: &[],
    action: Action::Shader(|shader, _| {
        require_known_edges(shader, PASS.name)?;
        Ok(simplify(shader, true))
    }),
};

/// The part of the pass that only removes jumps and moves code. The rest makes a loop larger or
/// hides its trip count, which suits no target that has to unroll it.
pub fn opt_loop(shader: &mut Shader) -> bool {
    simplify(shader, false)
}

/// A place that is visited, with the loop that it is in.
enum Site {
    Jump(InstrId, LoopId),
    If(IfId, LoopId),
    Loop(LoopId),
}

fn simplify(shader: &mut Shader, reshapes: bool) -> bool {
    let release = shader.provenance.release;
    shader.transform(|body| {
        let sites = sites(body);
        if sites.is_empty() || !is_structured(body) {
            return false;
        }
        let mut editor = Editor { body, spills: Spills::default(), release };
        let progress =
            sites.into_iter().fold(false, |any, site| editor.visit(site, reshapes) | any);
        editor.spills.rebuild_ssa(editor.body);
        progress
    })
}

fn sites(body: &Body) -> Vec<Site> {
    let mut open = Vec::new();
    let site = |event| match event {
        CfEvent::Loop(id) => {
            open.push(id);
            None
        }
        CfEvent::EndLoop(_) => open.pop().map(Site::Loop),
        CfEvent::EndIf(id) => Some(Site::If(id, *open.last()?)),
        CfEvent::Block(block) => {
            Some(Site::Jump(body.jump(block).and(body[block].last_instr())?, *open.last()?))
        }
        _ => None,
    };
    body.walk().filter_map(site).collect()
}

struct Editor<'a> {
    body: &'a mut Body,
    spills: Spills,
    release: Release,
}

impl Editor<'_> {
    fn visit(&mut self, site: Site, reshapes: bool) -> bool {
        match site {
            Site::Jump(jump, outer) => self.absorb_jumps_before(jump, outer),
            Site::If(id, _) if self.body.jump(self.body[id].before()).is_some() => false,
            Site::If(id, outer) => {
                self.merge_branch_jumps(id, outer)
                    | self.empty_other_branch(id, outer)
                    | (reshapes && self.merge_terminators(id, outer).is_some())
            }
            Site::Loop(id) => self.absorb_continues(id) | (reshapes && self.rotate(id).is_some()),
        }
    }

    /// Readies the block that `jump` leads to for a change of its edges.
    fn spill_target(&mut self, jump: Jump, outer: LoopId) {
        match jump {
            Jump::Break => self.spills.spill_phis(self.body, self.body[outer].after()),
            Jump::Continue => self.spills.spill_phis(self.body, self.body[outer].continue_target()),
            _ => {}
        }
    }
}
