//! `ntt_lower_atomic_pre_dec`: TGSI's atomics return the old value, so a counter that is decremented
//! before it is read becomes one that is read first, less one.

use crate::{Action, Pass, edit};
use nir_ir::{AluOp, Builder, IntrinsicOp, Shader};

pub(super) const PASS: Pass = Pass {
    name: "ntt_lower_atomic_pre_dec",
    summary: "Turns atomic_counter_pre_dec into atomic_counter_post_dec and a subtraction.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(lower_atomic_pre_dec(shader))),
};

pub fn lower_atomic_pre_dec(shader: &mut Shader) -> bool {
    edit::lower_instrs(shader, |body, instr| {
        let atomic =
            body[instr].as_intrinsic().filter(|own| own.op == IntrinsicOp::AtomicCounterPreDec)?;
        let post_dec = atomic.converted_to(IntrinsicOp::AtomicCounterPostDec);
        let (offset, shape) = (body[instr].src(0), body.shape(instr));
        let b = &mut Builder::before(body, instr);
        let old = b.load(post_dec, [offset], shape);
        Some(b.alu_imm(AluOp::Iadd, old, -1))
    })
}
