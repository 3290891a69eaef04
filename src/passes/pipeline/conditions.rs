//! Conditions that have already become floats are compared with zero again.
//!
//! The optimizations take a 32-bit condition for an integer, and would flatten its `if` into a
//! select that a target without integers lacks.

use nir_ir::{AluOp, Builder, Cursor, IfId, Shader, Use};

pub(super) fn restore_boolean_conditions(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let ifs: Vec<IfId> =
            body.ifs().filter(|&id| body.bit_size(body[id].condition()) == 32).collect();
        for &id in &ifs {
            let (condition, origin) = (body[id].condition(), body[id].origin);
            let cursor = Cursor::BlockEnd(body[id].before());
            let mut builder = Builder::new(body, cursor, origin);
            let zero = builder.float(0.0, 32);
            let is_set = builder.alu(AluOp::Fneu, [condition, zero]);
            body.rewrite_use(Use::of_if(id), is_set);
        }
        !ifs.is_empty()
    })
}
