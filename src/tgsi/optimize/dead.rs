//! Drops the lanes, and then the ops, whose results nothing needs.
//!
//! An op with an effect or a fixed destination is needed. So is every def that a needed lane reads.

use cranelift_entity::SecondaryMap;

use super::body::{Body, Def, Op, Operand, Value};
use super::dataflow::{Dataflow, Site};
use crate::{Kind, Opcode};

/// Returns whether it dropped anything.
pub(super) fn remove_dead_lanes(body: &mut Body, dataflow: &Dataflow) -> bool {
    let needed = needed_defs(body, dataflow);
    let mut changed = false;
    for op in body.ops.iter_mut().filter(|op| is_removable(op)) {
        let is_needed =
            op.dst.lanes.map(|lane| lane.and_then(Value::def).is_some_and(|def| needed[def]));
        let count = is_needed.iter().filter(|&&lane| lane).count();
        if count == 0 {
            op.opcode = Opcode::NOP;
            changed = true;
        } else if count < op.dst.width() && op.kind() != Kind::Pairs {
            *op = op.narrowed(|lane| is_needed[lane]);
            changed = true;
        }
    }
    if changed {
        body.sweep();
    }
    changed
}

fn is_removable(op: &Op) -> bool {
    op.opcode == Opcode::NOP || op.opcode.is_pure() && op.dst.is_temporary()
}

fn needed_defs(body: &Body, dataflow: &Dataflow) -> SecondaryMap<Def, bool> {
    let roots = body.ops.iter().filter(|op| !is_removable(op)).flat_map(|op| &op.srcs);
    let mut pending: Vec<Def> = roots.flat_map(Operand::values).filter_map(Value::def).collect();
    let mut needed = SecondaryMap::with_capacity(dataflow.sites.len());
    while let Some(def) = pending.pop() {
        if std::mem::replace(&mut needed[def], true) {
            continue;
        }
        match &dataflow.sites[def] {
            Site::Undefined => {}
            Site::Merge { inputs, .. } => pending.extend(inputs),
            &Site::Op { at, lane } => {
                let op = &body.ops[at];
                let lanes = if op.is_per_lane() { lane..lane + 1 } else { 0..4 };
                let values = op.srcs.iter().flat_map(|src| &src.lanes[lanes.clone()]);
                pending.extend(values.filter_map(|&value| value?.def()));
            }
        }
    }
    needed
}
