//! Steps that passes of several families share.

use nir_ir::{BaseType, Body, DefId, InstrId, Shader, Src, Use};

/// [`Body::rewrite_instrs`] on every body.
pub(crate) fn rewrite_instrs(
    shader: &mut Shader,
    mut visit: impl FnMut(&mut Body, InstrId) -> bool,
) -> bool {
    shader.transform(|body| body.rewrite_instrs(&mut visit))
}

/// Replaces each instruction for which `lower` builds a value: `nir_shader_lower_instructions`.
pub(crate) fn lower_instrs(
    shader: &mut Shader,
    lower: impl Fn(&mut Body, InstrId) -> Option<DefId>,
) -> bool {
    rewrite_instrs(shader, |body, instr| {
        lower(body, instr).map(|value| body.replace(instr, value)).is_some()
    })
}

/// Makes each of these ALU sources read `src`, through its own swizzle.
pub(crate) fn redirect_alu_uses(body: &mut Body, uses: Vec<Use>, src: Src) {
    for (user, at) in uses.into_iter().filter_map(|at| Some((at.instr()?, at))) {
        let swizzle = body.used_src(at).swizzle.through(src.swizzle);
        body.set_src(user, at.src_index(), Src::swizzled(src.def, swizzle));
    }
}

pub(crate) fn is_float_alu_src(body: &Body, at: Use) -> bool {
    let operand = at.instr().and_then(|user| body[user].alu_op()?.info().srcs.get(at.src_index()));
    operand.is_some_and(|operand| operand.ty.base == BaseType::Float)
}

/// The filter that `nir_to_tgsi` gives the passes that split or join vectors.
pub(crate) fn is_64bit(body: &Body, alu: InstrId) -> bool {
    body.bit_size(alu) == 64 || body.bit_size(body[alu].src(0)) == 64
}
