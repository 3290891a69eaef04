//! Dead code elimination.
//!
//! Instructions with an effect and the conditions of `if`s are live, and so is all that a live
//! instruction reads. The rest goes, cycles of phis included.

use cranelift_entity::EntitySet;

use crate::ir::{Body, InstrId, Shader};
use crate::passes::{Action, Pass};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_dce",
    summary: "Removes instructions that no effect depends on.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(dce(shader))),
};

pub(crate) fn dce(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let live = live_instrs(body);
        let dead: Vec<InstrId> = body.instrs().filter(|&instr| !live.contains(instr)).collect();
        dead.iter().for_each(|&instr| body.remove(instr));
        !dead.is_empty()
    })
}

fn live_instrs(body: &Body) -> EntitySet<InstrId> {
    let effects = body.instrs().filter(|&instr| !body.can_eliminate(instr));
    let mut pending: Vec<_> = effects.chain(body.ifs().map(|id| body[id].condition())).collect();
    let mut live = EntitySet::with_capacity(body.instr_capacity());
    while let Some(instr) = pending.pop() {
        if live.insert(instr) {
            pending.extend(body[instr].srcs().iter().map(|src| src.def));
        }
    }
    live
}
