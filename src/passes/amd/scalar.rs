//! Which uniform loads can use the scalar memory unit: `ac_nir_flag_smem_for_loads`.
//!
//! Its cache does not see what the shader's own stores write. So besides being uniform, a load must
//! read memory that stays the same while the shader runs.

use super::Abi;
use nir_ir::amd::Gfx;
use nir_ir::{Access, Body, Driver, InstrId, IntrinsicOp, Release};

/// What becomes of a load whose result is uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarLoad {
    /// The driver has made it one.
    Is,
    Can,
    /// A clause that says why not, with code in backticks.
    Cannot(&'static str),
}

impl Abi {
    /// `None` unless the instruction is a load from a buffer or from global memory.
    pub fn scalar_load(&self, body: &Body, id: InstrId) -> Option<ScalarLoad> {
        use IntrinsicOp::*;
        let (load, target) = (body[id].as_intrinsic()?, &self.target);
        let is_considered = matches!(
            load.op,
            LoadUbo | LoadSsbo | LoadGlobal | LoadGlobalConstant | LoadConstant | LoadGlobalAmd
        );
        if load.op == LoadSmemAmd || load.is(Access::SMEM_AMD) && body[id].def.is_some() {
            return Some(ScalarLoad::Is);
        }
        let is_constant =
            load.op.info().can_reorder || load.is(Access::REORDERABLE) || load.is(Access::READONLY);
        let bit_size = body.bit_size(id);
        let reason = if !is_considered {
            return None;
        } else if load.is(Access::VOLATILE) {
            "it is `volatile`"
        } else if !is_constant {
            "it is neither `readonly` nor `reorderable`, so the shader may write what it reads"
        } else if load.is(Access::COHERENT) && target.gfx < Gfx::Gfx8 {
            "it is `coherent`, which scalar loads cannot be before gfx8"
        } else if load.op == LoadSsbo && load.is(Access::ATOMIC) && bit_size == 64 {
            "it is an atomic load of 64 bits"
        } else if target.use_llvm && load.op != LoadUbo {
            "with LLVM only `load_ubo` is marked, and LLVM decides the rest"
        } else if load.op == LoadGlobalAmd && target.release >= Release(25, 3) {
            "the driver marks a load before it becomes `load_global_amd`, and did not mark this one"
        } else if (1..32).contains(&bit_size)
            && target.driver == Driver::Radeonsi
            && target.release < Release(25, 2)
        {
            "before Mesa 25.2, radeonsi needs at least 32 bits"
        } else {
            return Some(ScalarLoad::Can);
        };
        Some(ScalarLoad::Cannot(reason))
    }
}
