//! Where a pass does less than Mesa's of the same name. `docs/fidelity.md` has the measurements.

use itertools::Itertools;

use super::{Invocation, Pass};
use nir_ir::Shader;
use nir_settings::Settings;

/// These agree with Mesa's output, and no step of Mesa's is known to be missing.
const COMPLETE: &[&str] = &[
    "ac_nir_lower_intrinsics_to_args",
    "nir_copy_prop",
    "nir_legacy_trivialize",
    "nir_lower_bool_to_int32",
    "nir_lower_global_vars_to_local",
    "nir_lower_indirect_derefs",
    "nir_lower_locals_to_regs",
    "nir_lower_ubo_vec4",
    "nir_lower_uniforms_to_ubo",
    "nir_lower_vars_to_ssa",
    "nir_lower_vec_to_regs",
    "nir_opt_conditional_discard",
    "nir_opt_cse",
    "nir_opt_dce",
    "nir_opt_dead_cf",
    "nir_opt_if",
    "nir_opt_loop",
    "nir_opt_remove_phis",
    "nir_to_tgsi_lower_tex",
    "nir_trivialize_registers",
];

const PARTIAL: &[(&str, &str)] = &[
    ("nir_lower_alu_to_scalar", "does not split packing opcodes or fdph"),
    ("nir_lower_int64", "lowers only multiplies and signs"),
    ("nir_lower_io", "lowers only inputs, outputs and uniforms, to vec4 slots"),
    (
        "nir_lower_system_values",
        "has none of the driver's options, and also computes invocation IDs",
    ),
    ("nir_lower_tex", "has only some of Mesa's options"),
    ("nir_lower_var_copies", "knows only the struct members that a deref names"),
    ("nir_opt_algebraic", "has only some of Mesa's rules"),
    ("nir_opt_algebraic_late", "has only some of Mesa's rules"),
    ("nir_opt_constant_folding", "folds no load of constant data, and nothing into a select"),
    ("nir_opt_copy_prop_vars", "forwards fewer loads and copies than Mesa's"),
    ("nir_opt_idiv_const", "may choose other code for a remainder or a signed power of two"),
    ("nir_opt_load_store_vectorize", "merges only load_ubo_vec4"),
    ("nir_opt_loop_unroll", "does not guess a trip count from an array's length"),
    ("nir_opt_move", "moves fewer kinds of intrinsic than Mesa's"),
    ("nir_opt_offsets", "bounds fewer values than Mesa's, and leaves AMD's paired accesses"),
    (
        "nir_opt_peephole_select",
        "speculates fewer intrinsics than Mesa's, and does not join nested ifs",
    ),
    ("nir_opt_shrink_stores", "leaves image stores alone"),
    ("nir_opt_shrink_vectors", "drops no leading component of a load, and leaves lookups alone"),
    ("nir_opt_sink", "moves fewer kinds of intrinsic than Mesa's"),
    ("nir_opt_undef", "cannot tell the shaders for which Mesa's avoids NaN"),
    ("nir_opt_vectorize", "merges only what TGSI allows, and no phis"),
    ("nir_remove_dead_variables", "lacks the driver's test of which variables must stay"),
];

impl Pass {
    /// Why its result, or its lack of progress, may not be Mesa's: the predicate of a sentence.
    pub fn caveat(&self) -> Option<&'static str> {
        let partial = PARTIAL.iter().find(|own| own.0 == self.name).map(|own| own.1);
        let is_unmeasured = !COMPLETE.contains(&self.name);
        partial.or(is_unmeasured.then_some("has not been compared with a dump that Mesa's changed"))
    }
}

/// What a user must know beside the result of these passes on `shader`.
pub fn caveats(passes: &[Invocation], shader: &Shader, settings: &Settings) -> Vec<String> {
    let own = passes.iter().map(|invocation| invocation.pass).unique_by(|pass| pass.name);
    let caveat = |pass: &Pass| match settings.mesa.source.is_some()
        && pass.name.starts_with("nir_opt_algebraic")
    {
        true => Some("has your checkout's rules, but knows the range only of constants"),
        false => pass.caveat(),
    };
    let own = own.filter_map(|pass| Some(format!("nir-lsp's {} {}", pass.name, caveat(pass)?)));
    let kept = "every value is kept, since lines outside this excerpt may use it";
    own.chain(shader.provenance.is_excerpt.then(|| kept.to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_is_a_pass_and_stands_once() {
        let names = COMPLETE.iter().copied().chain(PARTIAL.iter().map(|own| own.0));
        assert!(names.clone().all_unique());
        assert_eq!(names.filter(|name| crate::find(name).is_none()).collect_vec(), [""; 0]);
    }
}
