//! The instructions that an effect depends on.

use cranelift_entity::EntitySet;

use nir_ir::{Body, InstrId};

/// Those with an effect, the conditions of `if`s, `also`, and all that these read.
pub fn needed_instrs(body: &Body, also: impl IntoIterator<Item = InstrId>) -> EntitySet<InstrId> {
    let effects = body.instrs().filter(|&instr| !body.can_eliminate(instr));
    let conditions = body.ifs().map(|id| body[id].condition());
    let mut pending: Vec<_> = effects.chain(conditions).chain(also).collect();
    let mut needed = EntitySet::with_capacity(body.instr_capacity());
    while let Some(instr) = pending.pop() {
        if needed.insert(instr) {
            pending.extend(body[instr].srcs().iter().map(|src| src.def));
        }
    }
    needed
}
