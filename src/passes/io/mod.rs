//! Passes on what a shader exchanges with the outside: inputs, outputs, uniforms and system values.

pub(super) mod address;
mod declare;
mod lower_atomic_pre_dec;
mod lower_discard_if;
mod lower_io;
mod lower_primid_sysval_to_input;
mod lower_ubo_vec4;
mod lower_uniforms_to_ubo;
mod semantics;
pub(super) mod slots;

pub(crate) use lower_atomic_pre_dec::lower_atomic_pre_dec;
pub(crate) use lower_discard_if::lower_discard_if;
pub(crate) use lower_io::lower_io;
pub(crate) use lower_primid_sysval_to_input::lower_primid_sysval_to_input;
pub(crate) use lower_ubo_vec4::lower_ubo_vec4;
pub(crate) use lower_uniforms_to_ubo::lower_uniforms_to_ubo;

use super::Pass;
use crate::ir::IntrinsicOp;

pub(super) const PASSES: &[Pass] = &[
    lower_io::PASS,
    lower_uniforms_to_ubo::PASS,
    lower_ubo_vec4::PASS,
    lower_atomic_pre_dec::PASS,
    lower_discard_if::PASS,
    lower_primid_sysval_to_input::PASS,
];

fn emits_vertex(op: IntrinsicOp) -> bool {
    matches!(op, IntrinsicOp::EmitVertex | IntrinsicOp::EmitVertexWithCounter)
}
