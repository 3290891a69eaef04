//! Rewriting and lowering arithmetic.

mod algebraic;
mod frexp;
mod idiv_const;
mod int64;
mod rewrite;
mod source_mods;
mod to_scalar;

pub use algebraic::{algebraic, algebraic_late};
pub use frexp::lower_frexp;
pub use rewrite::{CheckoutRules, WrittenRule, read_checkouts_with};
pub use to_scalar::lower_alu_to_scalar;

use super::Pass;
use nir_ir::{AluOp, Body, InstrId, Shader};

pub(super) const PASSES: &[Pass] = &[
    algebraic::PASS,
    algebraic::LATE_PASS,
    idiv_const::PASS,
    to_scalar::PASS,
    source_mods::PASS,
    frexp::PASS,
    int64::PASS,
];

/// The invocations, as `NAME` or `NAME=key:value`, that lower this instruction of a valid shader.
pub fn lowerings(shader: &Shader, body: &Body, instr: InstrId) -> Vec<String> {
    let is_frexp = matches!(body[instr].alu_op(), Some(AluOp::FrexpExp | AluOp::FrexpSig));
    let is_division = idiv_const::as_division(body, instr).is_some();
    let plain =
        [is_frexp.then_some(frexp::PASS.name), is_division.then_some(idiv_const::PASS.name)];
    let early = algebraic::EARLY.options_for(shader, body, instr).into_iter();
    let early = early.filter(|name| name.starts_with("lower_"));
    let early = early.map(|name| format!("{}={name}:true", algebraic::PASS.name));
    let wide = int64::RULES.options_for(shader, body, instr).into_iter();
    let wide = wide.map(|name| format!("{}=options:{name}", int64::PASS.name));
    early.chain(wide).chain(plain.into_iter().flatten().map(str::to_owned)).collect()
}
