//! The order of the passes.

use super::conditions::restore_boolean_conditions;
use super::varyings::fixup_varying_slots;
use crate::opt::{self, SelectOptions};
use crate::{Failure, Outcome, Pass, Runner, alu, edit, io, regs, tex, types, vars};
use nir_ir::{Shader, Stage, VarMode};
use nir_settings::tgsi::{CompilerOption, Target};

/// A loop of passes ends after this many rounds, even if two of them keep undoing each other.
const MOST_ROUNDS: usize = 32;

/// The most instructions that a branch may have and still become a select.
const SELECT_LIMIT: u32 = 8;

type Step = Result<(), Failure>;

/// Tells whether any pass made progress. Without `lowers`, only the first and the last two run.
pub(super) fn run(shader: &mut Shader, runner: &mut Runner, lowers: bool) -> Result<bool, Failure> {
    let target = runner.settings.tgsi.target(shader);
    let mut pipeline = Pipeline { shader, runner, target, changes: 0, copies_are_lowered: false };
    pipeline.try_run("fixup_varying_slots", |s| fixup_varying_slots(s, &target))?;
    if lowers {
        pipeline.lower_to_registers()?;
    }
    pipeline.run("nir_recompute_io_bases", io::recompute_io_bases)?;
    pipeline.run("nir_legacy_trivialize", |s| regs::legacy_trivialize(s, !target.lower_fabs))?;
    Ok(pipeline.changes > 0)
}

struct Pipeline<'a, 'r> {
    shader: &'a mut Shader,
    runner: &'a mut Runner<'r>,
    target: Target,
    /// How many passes have made progress.
    changes: usize,
    /// Nothing will split a `copy_deref` any more, so none may be made.
    copies_are_lowered: bool,
}

impl Pipeline<'_, '_> {
    fn run(&mut self, name: &str, pass: impl FnOnce(&mut Shader) -> bool) -> Step {
        self.try_run(name, |shader| Ok(pass(shader)))
    }

    fn try_run(&mut self, name: &str, pass: impl FnOnce(&mut Shader) -> Outcome) -> Step {
        let renamed = crate::find(name)
            .and_then(Pass::new_name)
            .filter(|_| self.shader.provenance.since(26, 0));
        let name = renamed.unwrap_or(name);
        self.changes += usize::from(self.runner.try_step(name, self.shader, pass)?);
        Ok(())
    }

    fn repeat(&mut self, round: fn(&mut Self) -> Step) -> Step {
        for _ in 0..MOST_ROUNDS {
            let before = self.changes;
            round(self)?;
            if self.changes == before {
                break;
            }
        }
        Ok(())
    }

    fn lower_to_registers(&mut self) -> Step {
        self.lower_as_the_state_tracker()?;
        self.lower_interface()?;
        self.repeat(Self::optimize)?;
        self.lower_the_rest()?;
        self.repeat(Self::optimize_late)?;
        self.lower_types()?;
        self.leave_ssa()
    }

    /// Replaces computed indices by branches, in the kinds of variable that do not support them.
    fn lower_indirects(&mut self, supported: &[(VarMode, bool)]) -> Step {
        let modes: Vec<_> =
            supported.iter().filter(|own| !own.1).map(|own| own.0.clone()).collect();
        self.try_run("nir_lower_indirect_derefs", |s| {
            vars::lower_indirect_derefs(s, &modes, u32::MAX)
        })
    }

    /// What Mesa has done before it calls `nir_to_tgsi`, for a dump from earlier than that.
    fn lower_as_the_state_tracker(&mut self) -> Step {
        self.run("nir_lower_global_vars_to_local", vars::lower_global_vars_to_local)?;
        self.try_run("nir_lower_var_copies", vars::lower_var_copies)?;
        self.run("nir_lower_system_values", |s| io::lower_system_values(s, false, true))?;
        self.run("nir_assign_var_locations", io::assign_var_locations)?;
        self.run("gl_nir_lower_images", tex::lower_images)?;
        self.run("nir_lower_samplers", tex::lower_samplers)?;
        self.try_run("nir_lower_io", |s| io::lower_io(s, &[VarMode::Uniform]))
    }

    fn lower_interface(&mut self) -> Step {
        let (stage, floats_only) = (self.shader.stage, !self.target.native_integers);
        self.run("lower_regs_to_locals", regs::lower_regs_to_locals)?;
        if floats_only {
            self.run("restore_boolean_conditions", restore_boolean_conditions)?;
        }
        self.lower_indirects(&[
            // Fragment inputs are declared one by one, so they are never indexed.
            (VarMode::ShaderIn, self.target.indirect_inputs && stage != Some(Stage::Fragment)),
            (VarMode::ShaderOut, self.target.indirect_outputs),
        ])?;
        if stage == Some(Stage::Fragment) && self.reads_inputs_through_variables() {
            self.run("nir_remove_dead_variables", |s| {
                vars::remove_dead_variables(s, &[VarMode::ShaderIn])
            })?;
        }
        self.try_run("nir_lower_io", |s| {
            io::lower_io(s, &[VarMode::ShaderIn, VarMode::ShaderOut])
        })?;
        self.run("nir_to_tgsi_lower_txp", tex::lower_txp)?;
        self.run("nir_to_tgsi_lower_tex", tex::pack_tex_srcs)?;
        if stage == Some(Stage::Geometry) {
            self.run("nir_lower_primid_sysval_to_input", io::lower_primid_sysval_to_input)?;
        }
        self.run("ntt_lower_atomic_pre_dec", io::lower_atomic_pre_dec)?;
        self.run("nir_lower_uniforms_to_ubo", |s| {
            io::lower_uniforms_to_ubo(s, false, floats_only)
        })?;
        self.run("nir_lower_alu_to_scalar", |s| alu::lower_alu_to_scalar(s, edit::is_64bit))?;
        self.run("nir_to_tgsi_lower_64bit_to_vec2", types::lower_64bit_to_vec2)?;
        self.run("nir_lower_ubo_vec4", io::lower_ubo_vec4)
    }

    /// Once inputs are lowered, their variables look dead, but still say how to interpolate.
    fn reads_inputs_through_variables(&self) -> bool {
        use nir_ir::IntrinsicOp::{LoadInput, LoadInterpolatedInput};
        let mut ops = self.shader.instrs().filter_map(|instr| instr.intrinsic_op());
        !ops.any(|op| matches!(op, LoadInput | LoadInterpolatedInput))
    }

    fn optimize(&mut self) -> Step {
        let target = self.target;
        let limit = if target.control_flow { SELECT_LIMIT } else { u32::MAX };
        let select = SelectOptions {
            limit,
            indirect_load_ok: true,
            expensive_alu_ok: true,
            discard_ok: false,
            count_moves: false,
        };
        let (most_trips, force_indirect) = (target.max_unroll_iterations, !target.indirect_temps);
        self.run("nir_lower_vars_to_ssa", vars::lower_vars_to_ssa)?;
        self.run("nir_split_64bit_vec3_and_vec4", types::split_64bit_vec3_and_vec4)?;
        self.run("nir_copy_prop", opt::copy_prop)?;
        self.run("nir_opt_algebraic", |s| alu::algebraic(s, &target))?;
        self.run("nir_opt_constant_folding", opt::constant_folding)?;
        self.run("nir_opt_remove_phis", opt::remove_phis)?;
        if self.shader.provenance.since(25, 1) {
            let discards = SelectOptions {
                limit: 0,
                indirect_load_ok: false,
                expensive_alu_ok: false,
                discard_ok: true,
                ..select
            };
            self.run("nir_opt_peephole_select", |s| opt::peephole_select(s, discards))?;
        } else {
            self.run("nir_opt_conditional_discard", opt::conditional_discard)?;
        }
        self.run("nir_opt_dce", opt::dce)?;
        self.run("nir_opt_dead_cf", opt::dead_cf)?;
        self.run("nir_opt_cse", opt::cse)?;
        if !self.copies_are_lowered {
            self.run("nir_opt_find_array_copies", vars::opt_find_array_copies)?;
        }
        self.run("nir_opt_copy_prop_vars", vars::opt_copy_prop_vars)?;
        self.run("nir_opt_dead_write_vars", vars::opt_dead_write_vars)?;
        self.run("nir_opt_if", opt::opt_if)?;
        self.run("nir_opt_peephole_select", |s| opt::peephole_select(s, select))?;
        self.run("nir_opt_algebraic", |s| alu::algebraic(s, &target))?;
        self.run("nir_opt_constant_folding", opt::constant_folding)?;
        self.run("nir_opt_load_store_vectorize", opt::load_store_vectorize)?;
        self.run("nir_opt_shrink_stores", opt::shrink_stores)?;
        self.run("nir_opt_shrink_vectors", opt::shrink_vectors)?;
        self.run("nir_opt_loop", opt::opt_loop)?;
        self.run("nir_opt_vectorize", opt::vectorize)?;
        self.run("nir_opt_undef", opt::undef)?;
        self.run("nir_opt_loop_unroll", |s| opt::loop_unroll(s, most_trips, force_indirect))?;
        self.run("nir_opt_offsets", |s| opt::offsets(s, u32::MAX))
    }

    fn lower_the_rest(&mut self) -> Step {
        let before = self.changes;
        self.try_run("nir_lower_var_copies", vars::lower_var_copies)?;
        self.copies_are_lowered = true;
        self.lower_indirects(&[(VarMode::FunctionTemp, self.target.indirect_temps)])?;
        if self.changes > before {
            self.repeat(Self::optimize)?;
        }
        self.run("nir_lower_discard_if", |s| io::lower_discard_if(s, true, false))?;
        self.run("nir_lower_frexp", alu::lower_frexp)
    }

    fn optimize_late(&mut self) -> Step {
        let target = self.target;
        self.run("nir_opt_algebraic_late", |s| alu::algebraic_late(s, &target))?;
        self.run("nir_copy_prop", opt::copy_prop)?;
        self.run("nir_opt_dce", opt::dce)?;
        self.run("nir_opt_cse", opt::cse)
    }

    fn lower_types(&mut self) -> Step {
        let target = self.target;
        self.run("nir_opt_combine_barriers", opt::combine_barriers)?;
        if target.native_integers {
            return self.try_run("nir_lower_bool_to_int32", types::lower_bool_to_int32);
        }
        let lower_fdiv = target.has(CompilerOption::LowerFdiv);
        // `fcsel` is a `CMP` of an absolute value.
        let has_fcsel = !target.lower_cmp && !target.lower_fabs;
        let has_fcsel_gt = target.has(CompilerOption::HasFusedCompAndCsel);
        self.try_run("nir_lower_int_to_float", |s| types::lower_int_to_float(s, lower_fdiv))?;
        self.try_run("nir_lower_bool_to_float", |s| {
            types::lower_bool_to_float(s, has_fcsel, has_fcsel_gt)
        })?;
        self.run("nir_copy_prop", opt::copy_prop)?;
        self.run("nir_opt_dce", opt::dce)
    }

    fn leave_ssa(&mut self) -> Step {
        let floats_only = !self.target.native_integers;
        self.run("nir_opt_move", opt::move_instrs)?;
        self.run("nir_convert_from_ssa", regs::convert_from_ssa)?;
        self.run("nir_lower_vec_to_regs", regs::lower_vec_to_regs)?;
        self.run("nir_lower_locals_to_regs", |s| regs::lower_locals_to_regs(s, floats_only))?;
        self.run("nir_opt_dce", opt::dce)
    }
}
