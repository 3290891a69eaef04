//! Shrinking stores: the value of a store is cut after the last component that it writes.

use crate::{Action, Pass, edit};
use nir_ir::{AluOp, Body, Builder, InstrId, IntrinsicOp, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_shrink_stores",
    summary: "Drops the trailing components that a store does not write from its value.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(shrink_stores(shader))),
};

pub fn shrink_stores(shader: &mut Shader) -> bool {
    edit::rewrite_instrs(shader, |body, instr| shrink(body, instr).is_some())
}

fn shrink(body: &mut Body, instr: InstrId) -> Option<()> {
    use IntrinsicOp::*;
    const STORES: [IntrinsicOp; 6] =
        [StoreOutput, StorePerVertexOutput, StoreSsbo, StoreShared, StoreGlobal, StoreScratch];
    let store = body[instr].as_intrinsic().filter(|store| STORES.contains(&store.op))?;
    let (value, width) = (body[instr].src(0), store.write_mask()?.end());
    AluOp::vec(width.into()).filter(|_| width < body.num_components(value))?;
    let shorter = Builder::before(body, instr).swizzle(value, 0..width);
    body.set_src(instr, 0, shorter);
    Some(())
}
