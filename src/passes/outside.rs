//! Values from outside an excerpt, whose sizes the text does not give.
//!
//! A pass sizes what it builds after its sources. So each such value first gets the bit size that
//! an ALU instruction implies by reading it, and a result that still lacks a size is refused.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::Failure;
use super::failure::errors;
use crate::edit;
use nir_ir::op::{AluInfo, could_apply};
use nir_ir::{BaseType, Body, InstrId, InstrKind, Problem, Release, Shader};

/// Fails if two uses imply different sizes.
pub(super) fn imply_bit_sizes(shader: &mut Shader) -> Result<(), Failure> {
    let releases = shader.provenance.releases.clone();
    let mut is_any_implied = false;
    edit::rewrite_instrs(shader, |body, user| {
        for index in 0..body[user].srcs().len() {
            let value = body[user].src(index);
            if body[value].kind == InstrKind::External
                && body.bit_size(value) == 0
                && let Some(implied) = implied_bit_size(body, user, index, &releases)
                && let Some(def) = &mut body[value].def
            {
                (def.shape.bit_size, is_any_implied) = (implied, true);
            }
        }
        false
    });
    let conflicts = if is_any_implied { errors(shader) } else { Vec::new() };
    if conflicts.is_empty() { Ok(()) } else { Err(conflicts.into()) }
}

/// The size on which all the dump's possible releases agree.
fn implied_bit_size(
    body: &Body,
    user: InstrId,
    index: usize,
    releases: &RangeInclusive<Release>,
) -> Option<u8> {
    let may_have_wide_booleans = *releases.start() < Release(19, 0);
    let implied = |info: &AluInfo| {
        let ty = info.srcs.get(index)?.ty;
        if ty.base == BaseType::Bool && may_have_wide_booleans {
            return None;
        }
        let srcs = body[user].srcs().iter().map(|src| src.def).zip(&info.srcs);
        let operands = srcs.chain([(user, &info.result)]);
        let sharing = operands.filter(|(_, operand)| operand.ty.bit_size.is_none());
        let mut shared = sharing.map(|(value, _)| body.bit_size(value));
        ty.bit_size.or_else(|| shared.find(|&size| size != 0))
    };
    let signatures = body[user].alu_op()?.signatures().iter();
    let possible = signatures.filter(|info| could_apply(&info.releases, releases));
    possible.map(implied).all_equal_value().ok()?
}

pub(super) fn require_sized_result(pass: &str, shader: &Shader) -> Result<(), Failure> {
    let mut instrs = shader.instrs();
    let Some(instr) = instrs.find(|instr| instr.def.is_some_and(|def| !def.shape.is_known()))
    else {
        return Ok(());
    };
    let message = format!("{pass} needs the sizes of these sources, which the text leaves out");
    Err(vec![Problem::error("incomplete", instr.origin, message)].into())
}
