//! Removing phis that have no choice to make.
//!
//! Apart from the phi itself and undefs, all sources must be one value, or equal constants or ALU
//! instructions. That value replaces the phi if it dominates it; otherwise a copy of it is made
//! in the immediate dominator, if its own sources are available there. The phis that read a removed one are
//! looked at again.

use cranelift_entity::EntitySet;

use super::branches::undef_like;
use super::cse::compute_the_same;
use crate::{Action, Pass};
use nir_analysis::Dominance;
use nir_ir::{Body, Cfg, DefId, InstrId, InstrKind, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_remove_phis",
    summary: "Removes phis whose sources are all the same value.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(remove_phis(shader))),
};

pub fn remove_phis(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let mut round: Vec<InstrId> = body.blocks().flat_map(|block| body.phis(block)).collect();
        if round.is_empty() {
            return false;
        }
        let dominance = Dominance::new(&Cfg::new(body));
        let mut queued = EntitySet::new();
        queued.extend(round.iter().copied());
        let mut progress = false;
        while !round.is_empty() {
            for phi in std::mem::take(&mut round) {
                queued.remove(phi);
                let Some(value) = replacement(body, &dominance, phi) else { continue };
                let users = body.uses(phi).iter().filter_map(|at| at.instr());
                round.extend(users.filter(|&user| body[user].is_phi() && queued.insert(user)));
                body.replace(phi, value);
                progress = true;
            }
        }
        progress
    })
}

fn replacement(body: &mut Body, dominance: &Dominance, phi: InstrId) -> Option<DefId> {
    let block = body.block_of(phi)?;
    let is_available =
        |def| body.block_of(def).is_none_or(|own| own != block && dominance.dominates(own, block));
    let is_copyable =
        |def: DefId| matches!(body[def].kind, InstrKind::Alu(_) | InstrKind::Const(_));
    let srcs = body[phi].srcs().iter().map(|src| src.def);
    let mut values = srcs.filter(|&def| def != phi && !body[def].is_undef());
    let Some(value) = values.next() else {
        return Some(undef_like(body, phi));
    };
    let is_equal = |other| {
        is_copyable(value)
            && compute_the_same(body, value, other)
            && body[value].float_controls() == body[other].float_controls()
    };
    if !values.all(|other| other == value || is_equal(other)) {
        return None;
    }
    if is_available(value) {
        return Some(value);
    }
    let dominator = dominance.idom(block)?;
    let can_copy = is_copyable(value) && body[value].srcs().iter().all(|src| is_available(src.def));
    can_copy.then(|| body.clone_instr(value, body.before_jump(dominator)))
}
