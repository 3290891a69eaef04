//! `gl_nir_lower_images`: names images by index, not by deref.
//!
//! Each `image_deref_*` intrinsic becomes its `image_*` twin, whose first source is the unit that
//! the deref picks. The dimension comes from the variable's type, which old dumps do not repeat on
//! the intrinsic, and so does the format if the intrinsic has none.

use super::unit::Unit;
use crate::vars::path;
use crate::{Action, Pass};
use nir_ir::{AluOp, Body, Builder, IndexKey, InstrId, InstrKind, IntrinsicOp, Shader, Variables};

pub(super) const PASS: Pass = Pass {
    name: "gl_nir_lower_images",
    summary: "Turns the derefs of image loads, stores, atomics and queries into indices.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(lower_images(shader))),
};

pub fn lower_images(shader: &mut Shader) -> bool {
    shader.transform_with_variables(|body, variables| {
        body.rewrite_instrs(|body, instr| lower(body, variables, instr).is_some())
    })
}

fn lower(body: &mut Body, variables: &Variables, instr: InstrId) -> Option<()> {
    let by_deref = body[instr].as_intrinsic()?;
    let action = by_deref.op.name().strip_prefix("image_deref_")?;
    let op = IntrinsicOp::from_name(&format!("image_{action}"))?;
    let deref = body[instr].srcs().first()?.def;
    let variable = &variables[body.deref_var(deref)?];
    let image = variable.ty.image_type()?;

    let mut by_index = by_deref
        .converted_to(op)
        .with(IndexKey::ImageDim, image.dim)
        .with(IndexKey::ImageArray, image.is_array);
    if let (Some("none"), Some(format)) = (by_index.text(IndexKey::Format), &variable.image_format)
    {
        by_index = by_index.with(IndexKey::Format, format.as_str());
    }
    let Unit { index, offset } = Unit::of(body, variables, instr, deref)?;
    let b = &mut Builder::before(body, instr);
    let index = match offset {
        Some(offset) => b.alu_imm(AluOp::Iadd, offset, index.into()),
        None => b.int(index.into(), 32),
    };
    body[instr].kind = InstrKind::Intrinsic(by_index);
    body.set_src(instr, 0, index);
    path::remove_if_unused(body, deref);
    Some(())
}
