//! Passes on what a shader exchanges with the outside: inputs, outputs, uniforms and system values.

pub(super) mod address;
mod assign_var_locations;
mod declare;
mod footprint;
mod link_opt_varyings;
mod link_xfb_varyings;
mod lower_atomic_pre_dec;
mod lower_clip_vs;
mod lower_discard_if;
mod lower_io;
mod lower_primid_sysval_to_input;
mod lower_system_values;
mod lower_ubo_vec4;
mod lower_uniforms_to_ubo;
mod recompute_io_bases;
mod remap_dual_slot_attributes;
mod remove_unused_io_vars;
mod semantics;
pub(super) mod slots;
mod structs;

pub(super) use assign_var_locations::Kind;
pub use assign_var_locations::assign_var_locations;
pub(super) use declare::relocate;
pub(super) use footprint::io_mode;
pub use lower_atomic_pre_dec::lower_atomic_pre_dec;
pub use lower_discard_if::lower_discard_if;
pub use lower_io::lower_io;
pub use lower_primid_sysval_to_input::lower_primid_sysval_to_input;
pub use lower_system_values::lower_system_values;
pub use lower_ubo_vec4::lower_ubo_vec4;
pub use lower_uniforms_to_ubo::lower_uniforms_to_ubo;
pub use recompute_io_bases::recompute_io_bases;
pub use structs::Structs;

use super::Pass;
use crate::vars::path::Access;
use lower_system_values::SystemValue;
use nir_ir::{Body, InstrId, IntrinsicOp, Jump, Shader};

pub(super) const PASSES: &[Pass] = &[
    assign_var_locations::PASS,
    lower_io::PASS,
    lower_uniforms_to_ubo::PASS,
    lower_ubo_vec4::PASS,
    lower_atomic_pre_dec::PASS,
    lower_discard_if::PASS,
    lower_primid_sysval_to_input::PASS,
    lower_system_values::PASS,
    lower_clip_vs::PASS,
    remap_dual_slot_attributes::PASS,
    remove_unused_io_vars::PASS,
    link_opt_varyings::PASS,
    link_xfb_varyings::PASS,
];

fn emits_vertex(op: IntrinsicOp) -> bool {
    matches!(op, IntrinsicOp::EmitVertex | IntrinsicOp::EmitVertexWithCounter)
}

/// A jump that leaves the function before its last block.
fn early_exit(body: &Body) -> Option<InstrId> {
    let exits = |&block: &_| matches!(body.jump(block), Some(Jump::Return | Jump::Halt));
    body[body.blocks().filter(|&block| block != body.top().last).find(exits)?].last_instr()
}

/// The invocations whose options lower this instruction.
pub(super) fn lowerings(shader: &Shader, body: &Body, instr: InstrId) -> Vec<String> {
    let value = match Access::of(body, instr) {
        Some(Access::Load { from }) => {
            body.deref_var(from).and_then(|var| SystemValue::of(&shader.variables[var]))
        }
        _ => body[instr].intrinsic_op().map(SystemValue::Loaded),
    };
    let option = match value {
        Some(SystemValue::Loaded(
            IntrinsicOp::LoadLocalInvocationId | IntrinsicOp::LoadGlobalInvocationId,
        )) => "lower_cs_local_id_from_index",
        Some(SystemValue::Loaded(IntrinsicOp::LoadLocalInvocationIndex)) => {
            "lower_cs_local_index_from_id"
        }
        _ => return Vec::new(),
    };
    vec![format!("{}={option}:true", lower_system_values::PASS.name)]
}
