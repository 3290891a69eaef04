//! Simplifying `if`s.
//!
//! Inside a branch the condition is known, so one walk replaces its uses there by a constant. Then,
//! for each `if`, a phi of true and false becomes the condition, and an empty then branch changes
//! places with the else branch under the opposite condition.

use rustc_hash::FxHashMap;

use super::branches::{is_empty, phi_src};
use crate::{Action, Pass};
use nir_ir::{AluOp, Body, Builder, CfEvent, Cursor, DefId, IfId, Shader, Shape, Use};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_if",
    summary: "Uses an if's condition in its branches and phis, and turns an empty then branch into an empty else.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(opt_if(shader))),
};

pub fn opt_if(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let known = uses_of_known_conditions(body);
        for &(at, value) in &known {
            let origin = body[body.used_src(at).def].origin;
            let start = Cursor::BlockStart(body.start_block());
            let constant = Builder::new(body, start, origin).bool(value);
            body.rewrite_use(at, constant);
        }
        let ifs: Vec<IfId> = body.ifs().filter(|&id| is_variable_bool(body, id)).collect();
        ifs.into_iter().fold(!known.is_empty(), |progress, id| {
            replace_phis_by_condition(body, id) | invert_if_then_is_empty(body, id) | progress
        })
    })
}

fn is_variable_bool(body: &Body, id: IfId) -> bool {
    let condition = &body[body[id].condition()];
    condition.shape() == Shape::scalar(1)
        && condition.as_const().is_none()
        && body.jump(body[id].before()).is_none()
}

fn uses_of_known_conditions(body: &Body) -> Vec<(Use, bool)> {
    // For each condition, the outermost open `if` on it, and the branch that the walk is in.
    let mut known = FxHashMap::<DefId, (IfId, bool)>::default();
    let mut uses = Vec::new();
    for event in body.walk() {
        match event {
            CfEvent::If(id) if is_variable_bool(body, id) => {
                let (outer, value) = *known.entry(body[id].condition()).or_insert((id, true));
                uses.extend((outer != id).then_some((Use::of_if(id), value)));
            }
            CfEvent::Else(id) if known.get(&body[id].condition()) == Some(&(id, true)) => {
                known.insert(body[id].condition(), (id, false));
            }
            CfEvent::EndIf(id) if known.get(&body[id].condition()) == Some(&(id, false)) => {
                known.remove(&body[id].condition());
            }
            CfEvent::Block(block) if !known.is_empty() => {
                for instr in body.instrs_in(block) {
                    uses.extend(body[instr].srcs().iter().enumerate().filter_map(
                        |(index, src)| Some((Use::of_instr(instr, index), known.get(&src.def)?.1)),
                    ));
                }
            }
            _ => {}
        }
    }
    uses
}

fn opposite_condition(body: &mut Body, id: IfId) -> DefId {
    let (condition, end) = (body[id].condition(), Cursor::BlockEnd(body[id].before()));
    Builder::new(body, end, body[id].origin).alu(AluOp::Inot, [condition])
}

fn replace_phis_by_condition(body: &mut Body, id: IfId) -> bool {
    let ends = [body[id].then_list().last, body[id].else_list().last];
    let phis = body.phis(body[id].after()).filter(|&phi| body.shape(phi) == Shape::scalar(1));
    let mut progress = false;
    for phi in phis.collect::<Vec<_>>() {
        let values = ends.map(|end| Some(body.const_scalar(phi_src(body, phi, end)?)?.as_bool()));
        let value = match values {
            [Some(true), Some(false)] => body[id].condition(),
            [Some(false), Some(true)] => opposite_condition(body, id),
            _ => continue,
        };
        body.replace(phi, value);
        progress = true;
    }
    progress
}

fn invert_if_then_is_empty(body: &mut Body, id: IfId) -> bool {
    if !is_empty(body, body[id].then_list()) || is_empty(body, body[id].else_list()) {
        return false;
    }
    let opposite = opposite_condition(body, id);
    body.rewrite_use(Use::of_if(id), opposite);
    body.swap_branches(id);
    true
}
