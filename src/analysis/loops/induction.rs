//! Finding the values that a loop steps by a constant.

use itertools::Itertools;

use nir_ir::eval::evaluate_scalar;
use nir_ir::{AluOp, Body, Channel, LoopId, Scalar};

/// A component of a header phi whose next value is one operation on it and a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InductionVariable {
    pub phi: Channel,
    /// Its value on entering the loop.
    pub init: Channel,
    /// Its value in the next trip.
    pub update: Channel,
    pub op: AluOp,
    pub step: Scalar,
}

impl InductionVariable {
    pub(super) fn all(body: &Body, id: LoopId) -> Vec<Self> {
        let channels =
            |def| (0..body.num_components(def)).map(move |component| Channel { def, component });
        let phis = body.phis(body[id].header()).flat_map(channels);
        phis.filter_map(|phi| Self::of(body, id, phi)).collect()
    }

    pub(super) fn of(body: &Body, id: LoopId, phi: Channel) -> Option<Self> {
        use AluOp::*;
        if body.block_of(phi.def) != Some(body[id].header()) || body[phi.def].srcs().len() != 2 {
            return None;
        }
        let from = |outside: bool| {
            let mut srcs = body[phi.def].phi_srcs();
            let (_, def) = srcs.find(|&(pred, _)| (pred == body[id].before()) == outside)?;
            Some(body.chase_movs(Channel { def, ..phi }))
        };
        let (init, update) = (from(true)?, from(false)?);
        let (op, [left, right]) = merged_operation(body, update)?;
        let step = match op {
            Iadd | Fadd | Imul | Fmul if right == phi => left,
            Iadd | Fadd | Imul | Fmul | Isub | Fsub | Ishl | Ishr | Ushr if left == phi => right,
            _ => return None,
        };
        Some(Self { phi, init, update, op, step: body.const_scalar(step)? })
    }

    pub(super) fn after(&self, value: Scalar) -> Option<Scalar> {
        evaluate_scalar(self.op, value.bit_size(), &[value, self.step]).ok()
    }
}

/// The operation that computes a channel, or that all sources of a phi repeat.
pub(super) fn merged_operation(body: &Body, channel: Channel) -> Option<(AluOp, [Channel; 2])> {
    if !body[channel.def].is_phi() {
        return binary_operation(body, channel);
    }
    let srcs = body[channel.def].srcs().iter().map(|src| Channel { def: src.def, ..channel });
    srcs.map(|src| binary_operation(body, src)).all_equal_value().ok()?
}

/// The opcode and operands that compute one channel from two others.
pub(super) fn binary_operation(body: &Body, channel: Channel) -> Option<(AluOp, [Channel; 2])> {
    let op = body[channel.def].alu_op().filter(|op| op.info().result.num_components.is_none())?;
    let srcs = <&[_; 2]>::try_from(body[channel.def].srcs()).ok()?;
    Some((op, srcs.map(|src| body.chase_movs(src.channel(channel.component)))))
}
