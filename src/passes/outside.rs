//! Values from outside an excerpt, whose sizes the text does not give.
//!
//! A pass sizes what it builds after its sources. So each such value first gets the bit size that
//! an ALU instruction implies by reading it, and a result that still lacks a size is refused.

use super::Failure;
use crate::ir::{BaseType, Body, InstrId, InstrKind, Problem, Release, Shader};

pub(super) fn imply_bit_sizes(shader: &mut Shader) {
    let has_wide_booleans = *shader.releases.start() < Release(19, 0);
    shader.transform(|body| {
        body.rewrite_instrs(|body, user| {
            for index in 0..body[user].srcs().len() {
                let value = body[user].src(index);
                if body[value].kind == InstrKind::External
                    && body.bit_size(value) == 0
                    && let Some(implied) = implied_bit_size(body, user, index, has_wide_booleans)
                    && let Some(def) = &mut body[value].def
                {
                    def.shape.bit_size = implied;
                }
            }
            false
        })
    });
}

fn implied_bit_size(body: &Body, user: InstrId, index: usize, wide_booleans: bool) -> Option<u8> {
    let info = body[user].as_alu()?.op.info();
    let ty = info.srcs.get(index)?.ty;
    if ty.base == BaseType::Bool && wide_booleans {
        return None;
    }
    let srcs = body[user].srcs().iter().map(|src| src.def).zip(&info.srcs);
    let operands = srcs.chain([(user, &info.result)]);
    let sharing = operands.filter(|(_, operand)| operand.ty.bit_size.is_none());
    ty.bit_size.or_else(|| sharing.map(|(value, _)| body.bit_size(value)).find(|&size| size != 0))
}

pub(super) fn require_sized_result(pass: &str, shader: &Shader) -> Result<(), Failure> {
    let mut instrs = shader.bodies().flat_map(|body| body.instrs().map(|id| &body[id]));
    let Some(instr) = instrs.find(|instr| instr.def.is_some_and(|def| !def.shape.is_known()))
    else {
        return Ok(());
    };
    let message = format!("{pass} needs the sizes of these sources, which the text leaves out");
    Err(vec![Problem::error("incomplete", instr.origin, message)].into())
}
