//! Simplifying `if`s, and the selects that a loop makes on whether it is in its first trip.
//!
//! First what a condition tells is [used](known) wherever a branch dominates. Then, inner ones first,
//! each `if`:
//! - is [merged](merge) with a following one on the same condition;
//! - changes its branches' places, under the opposite condition, if only the else branch has contents;
//! - gives its condition to the phis that choose between true and false.
//!
//! Around that, work on a loop header's phis is [moved to the edges](first_trip) that lead there.

mod first_trip;
mod known;
mod merge;

use super::branches::{ends, phi_src};
use super::effects::{is_structured, require_known_edges};
use super::spill::Spills;
use crate::{Action, Param, Pass};
use nir_ir::{AluOp, Body, Builder, CfList, Cursor, DefId, IfId, Release, Shader, Shape, Use};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_if",
    summary: "Uses what an if's condition tells, merges and inverts ifs, and peels what a loop does only in its first trip.",
    params: &[Param::on(
        "optimize_phi_true_false",
        "A phi of true and false becomes the condition.",
    )],
    action: Action::Shader(|shader, context| {
        require_known_edges(shader, PASS.name)?;
        let phi_true_false = context.flag("optimize_phi_true_false");
        Ok(simplify(shader, Options { phi_true_false, splits_alu: true }))
    }),
};

#[derive(Clone, Copy)]
struct Options {
    phi_true_false: bool,
    splits_alu: bool,
}

/// The pass, less the step that gives a loop more phis, each of which costs TGSI a move.
pub fn opt_if(shader: &mut Shader) -> bool {
    simplify(shader, Options { phi_true_false: true, splits_alu: false })
}

fn simplify(shader: &mut Shader, options: Options) -> bool {
    let release = shader.provenance.release;
    shader.transform(|body| {
        if body[body.start_block()].next().is_none() || !is_structured(body) {
            return false;
        }
        let (ifs, loops): (Vec<_>, Vec<_>) = (body.ifs().collect(), body.loops().collect());
        let mut progress = known::use_conditions(body, release);
        for &id in loops.iter().filter(|_| options.splits_alu) {
            progress |= first_trip::split_alu(body, id);
        }
        for id in ifs {
            if body.holds_if(id) && is_variable_bool(body, id) {
                progress |= merge::with_next(body, id, release).is_some()
                    | invert_if_then_is_empty(body, id, release)
                    | (options.phi_true_false && replace_phis_by_condition(body, id));
            }
        }
        let mut spills = Spills::default();
        for id in loops {
            progress |= first_trip::resolve_selects(body, id)
                | first_trip::peel_if(body, id, &mut spills).is_some();
        }
        spills.rebuild_ssa(body);
        progress
    })
}

fn is_variable_bool(body: &Body, id: IfId) -> bool {
    let condition = &body[body[id].condition()];
    condition.shape() == Shape::scalar(1)
        && condition.as_const().is_none()
        && body.jump(body[id].before()).is_none()
}

fn opposite_condition(body: &mut Body, id: IfId) -> DefId {
    let (condition, end) = (body[id].condition(), Cursor::BlockEnd(body[id].before()));
    Builder::new(body, end, body[id].origin).alu(AluOp::Inot, [condition])
}

fn replace_phis_by_condition(body: &mut Body, id: IfId) -> bool {
    let phis = body.phis(body[id].after()).filter(|&phi| body.shape(phi) == Shape::scalar(1));
    let mut progress = false;
    for phi in phis.collect::<Vec<_>>() {
        let constant = |end| body.const_scalar(body.chase_movs(phi_src(body, phi, end)?.into()));
        let value = match ends(body, id).map(|end| Some(constant(end)?.as_bool())) {
            [Some(true), Some(false)] => body[id].condition(),
            [Some(false), Some(true)] => opposite_condition(body, id),
            _ => continue,
        };
        body.replace(phi, value);
        progress = true;
    }
    progress
}

/// From 26.1 on, constants and undefs do not count as contents.
fn invert_if_then_is_empty(body: &mut Body, id: IfId, release: Release) -> bool {
    let is_free = |instr: DefId| {
        release >= Release(26, 1) && (body[instr].as_const().is_some() || body[instr].is_undef())
    };
    let is_empty =
        |list: CfList| list.first == list.last && body.instrs_in(list.first).all(is_free);
    if !is_empty(body[id].then_list()) || is_empty(body[id].else_list()) {
        return false;
    }
    while let Some(instr) = body[body[id].then_list().first].first_instr() {
        body.move_to(instr, Cursor::BlockEnd(body[id].before()));
    }
    let opposite = opposite_condition(body, id);
    body.rewrite_use(Use::of_if(id), opposite);
    body.swap_branches(id);
    true
}
