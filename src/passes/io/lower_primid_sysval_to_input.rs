//! `nir_lower_primid_sysval_to_input`: reads the primitive's number from an input, which is declared
//! if there is none. TGSI's drivers expect that of a geometry shader.

use super::declare::{declare, find};
use super::semantics::Interface;
use crate::{Action, Pass, edit};
use nir_ir::{AluType, Body, Builder, GlslType, InstrId, IntrinsicOp, Shader, Shape, VarMode};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_primid_sysval_to_input",
    summary: "Turns load_primitive_id into a load of the input VARYING_SLOT_PRIMITIVE_ID.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(lower_primid_sysval_to_input(shader))),
};

const LOCATION: &str = "VARYING_SLOT_PRIMITIVE_ID";

pub fn lower_primid_sysval_to_input(shader: &mut Shader) -> bool {
    let is_wanted = |body: &Body, instr: InstrId| {
        body[instr].intrinsic_op() == Some(IntrinsicOp::LoadPrimitiveId)
    };
    if !shader.instr_ids().any(|(body, instr)| is_wanted(body, instr)) {
        return false;
    }
    let id = find(shader, VarMode::ShaderIn, LOCATION).unwrap_or_else(|| {
        declare(shader, VarMode::ShaderIn, LOCATION, LOCATION, GlslType::vector(AluType::UINT32, 1))
    });
    let input = &shader.variables[id];
    let load = Interface::new(shader).intrinsic(IntrinsicOp::LoadInput, (id, input), 0, &input.ty);
    let Some(load) = load else { return false };
    edit::lower_instrs(shader, |body, instr| {
        is_wanted(body, instr).then(|| {
            let b = &mut Builder::before(body, instr);
            let offset = b.int(0, 32);
            b.load(load.clone(), [offset], Shape::scalar(32))
        })
    })
}
