//! Combining barriers: of two that follow each other, the first takes the wider scopes and the
//! modes and semantics of both, and the second goes.

use itertools::Itertools;

use crate::{Action, Pass, edit};
use nir_ir::{Body, IndexKey, InstrId, Intrinsic, IntrinsicOp, Scope, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_combine_barriers",
    summary: "Merges barriers that follow each other.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(combine_barriers(shader))),
};

pub fn combine_barriers(shader: &mut Shader) -> bool {
    edit::rewrite_instrs(shader, |body, instr| combine(body, instr).is_some())
}

fn as_barrier(body: &Body, instr: InstrId) -> Option<&Intrinsic> {
    body[instr].as_intrinsic().filter(|barrier| barrier.op == IntrinsicOp::Barrier)
}

fn combine(body: &mut Body, instr: InstrId) -> Option<()> {
    let (second, previous) = (as_barrier(body, instr)?, body.prev_instr(instr)?);
    let first = as_barrier(body, previous)?;
    let mut merged = first.clone();
    for key in [IndexKey::ExecutionScope, IndexKey::MemoryScope] {
        merged.indices.set(key, first.get::<Scope>(key)?.max(second.get(key)?));
    }
    for key in [IndexKey::MemorySemantics, IndexKey::MemoryModes] {
        let words = [first, second].into_iter().filter_map(|barrier| barrier.text(key));
        let words = words.flat_map(|words| words.split('|'));
        let union = words.filter(|word| !matches!(*word, "" | "NONE" | "none")).unique().join("|");
        if !union.is_empty() {
            merged.indices.set(key, union.as_str());
        }
    }
    *body[previous].as_intrinsic_mut()? = merged;
    body.remove(instr);
    Some(())
}
