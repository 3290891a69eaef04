//! Lets ops write an output directly, in branches and loops too.
//!
//! A group whose only reader is one copy to an output becomes that output. The copy must run
//! exactly once and be the only write of its channels, and nothing may look at the outputs before
//! the end.

use rustc_hash::FxHashMap;

use super::body::{Body, Op, Value, Var};
use super::dataflow::Dataflow;
use crate::{File, Opcode};

pub(super) fn write_outputs_directly(body: &mut Body, dataflow: &Dataflow) -> bool {
    let sees_outputs = |op: &Op| {
        matches!(op.opcode, Opcode::EMIT | Opcode::BARRIER)
            || op.srcs.iter().any(|src| body.is_in_file(src, File::Out))
    };
    if body.ops.iter().any(sees_outputs) {
        return false;
    }
    let mut reads = vec![0; body.groups.all().len()];
    for var in body.ops.iter().flat_map(|op| &op.srcs).filter_map(|src| src.vars().next()) {
        reads[body.groups.group(var)] += 1;
    }
    let mut outputs = FxHashMap::default();
    for at in 0..body.ops.len() {
        if let Some(channels) = output_channels(body, dataflow, &reads, at) {
            outputs.extend(channels);
            body.ops[at].opcode = Opcode::NOP;
        }
    }
    body.sweep();
    for value in body.ops.iter_mut().flat_map(|op| op.dst.lanes.iter_mut().flatten()) {
        *value = value.var().and_then(|var| outputs.get(&var).copied()).unwrap_or(*value);
    }
    !outputs.is_empty()
}

/// The channel of an output that each variable read by this copy can become.
fn output_channels(
    body: &Body,
    dataflow: &Dataflow,
    reads: &[usize],
    at: usize,
) -> Option<Vec<(Var, Value)>> {
    let copy =
        Some(&body.ops[at]).filter(|op| op.is_copy() && body.is_in_file(&op.dst, File::Out))?;
    let (groups, src) = (&body.groups, &copy.srcs[0]);
    let group = groups.group(src.vars().next()?);
    let members = groups.all()[group].into_iter().flatten();
    let channels: Vec<_> = src.vars().zip(copy.dst.values()).collect();
    let keeps_pin = |&(var, output): &(Var, Value)| {
        !groups.is_pinned(var)
            || matches!(output, Value::Fixed(_, c) if usize::from(c) == groups.channel(var))
    };
    let is_possible = reads[group] == 1
        && dataflow.flow.block_at(at).in_body.is_none()
        && body.addresses(&copy.dst).next().is_none()
        && body.storage(&copy.dst).all(|cell| dataflow.write_count(cell) == 1)
        && members.clone().count() == channels.len()
        && members.into_iter().all(|member| {
            src.vars().any(|var| var == member) && !dataflow.is_written_in(member, at..usize::MAX)
        })
        && channels.iter().all(keeps_pin);
    is_possible.then_some(channels)
}
