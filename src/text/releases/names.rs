//! Today's names for what older releases called something else.

use std::borrow::Cow;

use nir_ir::{AluOp, IntrinsicOp, TexOp, TexSrcKind, VarMode};

/// Opcodes that came after the tables' last release. They are no misspellings.
const NEWER_OPCODES: &[&str] = &["fmad", "ffma_weak"];

pub(crate) fn alu_op(name: &str) -> Option<AluOp> {
    AluOp::from_name(match name {
        "fmov" | "imov" => "mov",
        "fne" => "fneu",
        "fne32" => "fneu32",
        "fdot_replicated2" => "fdot2_replicated",
        "fdot_replicated3" => "fdot3_replicated",
        "fdot_replicated4" => "fdot4_replicated",
        "b2f" => "b2f32",
        "b2i" => "b2i32",
        "f2b" => "f2b32",
        "i2b" => "i2b32",
        _ => name,
    })
}

/// `has_variables` tells that the instruction names variables, as in 18.0 and 18.1.
pub(crate) fn intrinsic_op(
    name: &str,
    has_variables: bool,
    has_indices: bool,
) -> Option<IntrinsicOp> {
    let name: Cow<str> = match name {
        _ if has_variables && name.contains("var") => name.replacen("var", "deref", 1).into(),
        _ if has_variables => name.replacen("image_", "image_deref_", 1).into(),
        "scoped_barrier" => "barrier".into(),
        "barrier" if !has_indices => "control_barrier".into(),
        "load_local_group_size" => "load_workgroup_size".into(),
        "get_buffer_size" => "get_ssbo_size".into(),
        _ if name.contains("work_group") => name.replace("work_group", "workgroup").into(),
        _ => name.into(),
    };
    IntrinsicOp::from_name(&name)
}

pub(crate) fn tex_op(name: &str) -> TexOp {
    match name {
        "txf_ms_mcs" => TexOp::TxfMsMcsIntel,
        "fragment_fetch" => TexOp::FragmentFetchAmd,
        "fragment_mask_fetch" => TexOp::FragmentMaskFetchAmd,
        _ => name.into(),
    }
}

pub(crate) fn tex_src_kind(role: &str) -> TexSrcKind {
    if role == "ms_mcs" { TexSrcKind::MsMcsIntel } else { role.into() }
}

pub(crate) fn mode(name: &str) -> VarMode {
    match name {
        "local" | "function" => VarMode::FunctionTemp,
        "shader_storage" => VarMode::Ssbo,
        _ => name.into(),
    }
}

/// Whether some release has an instruction of this name.
pub(crate) fn is_opcode(name: &str) -> bool {
    alu_op(name).is_some()
        || matches!(name, "load_const" | "undefined" | "phi")
        || name.starts_with("deref_")
        || intrinsic_op(name, false, true).is_some()
        || NEWER_OPCODES.contains(&name)
        || !matches!(tex_op(name), TexOp::Other(_))
}

/// The opcode that an unknown one is most likely a misspelling of.
pub fn closest_opcode(name: &str, is_intrinsic: bool) -> Option<&'static str> {
    if is_intrinsic {
        return nir_ir::diagnostic::closest(name, IntrinsicOp::ALL.iter().map(|op| op.name()));
    }
    let others = ["load_const", "undefined", "phi"];
    nir_ir::diagnostic::closest(name, AluOp::ALL.iter().map(|op| op.name()).chain(others))
}
