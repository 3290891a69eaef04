//! Dead code elimination.
//!
//! Instructions with an effect and the conditions of `if`s are live, and so is all that a live
//! instruction reads. The rest goes, cycles of phis included.

use crate::{Action, Pass};
use nir_analysis::needed_instrs;
use nir_ir::{InstrId, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_dce",
    summary: "Removes instructions that no effect depends on.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(dce(shader))),
};

pub fn dce(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let live = needed_instrs(body, []);
        let dead: Vec<InstrId> = body.instrs().filter(|&instr| !live.contains(instr)).collect();
        dead.iter().for_each(|&instr| body.remove(instr));
        !dead.is_empty()
    })
}
