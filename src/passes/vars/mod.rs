//! Passes on variables and derefs.

mod array_usage;
pub(super) mod escape;
mod lower_global_vars_to_local;
mod lower_indirect_derefs;
mod lower_var_copies;
mod lower_vars_to_ssa;
mod opt_copy_prop_vars;
mod opt_dead_write_vars;
mod opt_find_array_copies;
pub(super) mod path;
mod phi_builder;
mod rematerialize_derefs;
mod remove_dead_variables;
mod shrink_vec_array_vars;
mod timeline;
pub(super) mod vector;

pub use lower_global_vars_to_local::lower_global_vars_to_local;
pub use lower_indirect_derefs::lower_indirect_derefs;
pub use lower_var_copies::lower_var_copies;
pub use lower_vars_to_ssa::lower_vars_to_ssa;
pub use opt_copy_prop_vars::opt_copy_prop_vars;
pub use opt_dead_write_vars::opt_dead_write_vars;
pub use opt_find_array_copies::opt_find_array_copies;
pub(crate) use phi_builder::PhiBuilder;
pub use remove_dead_variables::remove_dead_variables;

use super::{Context, Pass};
use nir_ir::limits::EXPANDED_ELEMENTS;
use nir_ir::{Body, InstrId, Problem, VarMode};

pub(super) const PASSES: &[Pass] = &[
    lower_vars_to_ssa::PASS,
    lower_var_copies::PASS,
    lower_global_vars_to_local::PASS,
    lower_indirect_derefs::PASS,
    remove_dead_variables::PASS,
    opt_copy_prop_vars::PASS,
    opt_dead_write_vars::PASS,
    opt_find_array_copies::PASS,
    shrink_vec_array_vars::PASS,
    rematerialize_derefs::PASS,
];

/// The values of a `modes` parameter.
const MODES: &[&str] = &[
    "function_temp",
    "shader_temp",
    "shader_in",
    "shader_out",
    "system",
    "uniform",
    "image",
    "ubo",
    "ssbo",
    "shared",
];

/// The pass's `modes` parameter.
pub(super) fn modes(context: &Context) -> Vec<VarMode> {
    context.words("modes").map(VarMode::from).collect()
}

fn too_many_elements(body: &Body, access: InstrId) -> Problem {
    let message = format!(
        "lowering this access passes the limit of {EXPANDED_ELEMENTS} array elements in one pass"
    );
    Problem::error("limit", body[access].origin, message)
}
