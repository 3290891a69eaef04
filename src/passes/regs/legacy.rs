//! `nir_legacy_trivialize`, and the helpers with which a backend folds modifiers and registers
//! into its instructions.
//!
//! A negation or absolute value that only float sources read becomes a modifier of those sources,
//! and an `fsat` becomes a flag of the instruction before it. Where such an instruction touches a
//! register, the pass moves it into the `legacy_*` index of the load or store, so that a backend
//! never has to look through two instructions. It then trivializes the registers.

use super::trivialize::trivialize_registers;
use crate::{Action, Pass, edit, opt};
use nir_ir::{AluOp, AluType, BaseType, Body, Cursor, Def, DefId, IndexKey, InstrId, Shader, Src};

pub(super) const PASS: Pass = Pass {
    name: "nir_legacy_trivialize",
    summary: "Folds float modifiers into register loads and stores, then makes those trivial. \
              With `tgsi.lower_fabs` it leaves `fabs` alone.",
    params: &[],
    action: Action::WholeShader(|shader, context| {
        let target = context.settings.tgsi.target(shader);
        Ok(legacy_trivialize(shader, !target.lower_fabs))
    }),
};

pub fn legacy_trivialize(shader: &mut Shader, fuse_fabs: bool) -> bool {
    let fused = edit::rewrite_instrs(shader, |body, instr| {
        if is_folded_modifier(body, instr, fuse_fabs) {
            fuse_with_load(body, instr)
        } else {
            fuse_with_store(body, instr)
        }
    });
    if fused {
        opt::dce(shader);
    }
    shader.transform(trivialize_registers) | fused
}

/// Whether `instr` is an `fneg` or `fabs` that all its users take as a source modifier.
pub fn is_folded_modifier(body: &Body, instr: InstrId, fuse_fabs: bool) -> bool {
    let op = body[instr].alu_op();
    (op == Some(AluOp::Fneg) || fuse_fabs && op == Some(AluOp::Fabs))
        && body.bit_size(instr) != 64
        && body.uses(instr).iter().all(|&at| edit::is_float_alu_src(body, at))
}

/// The `fsat` that `instr` can compute as well.
pub fn folded_saturate(body: &Body, instr: InstrId) -> Option<InstrId> {
    const ANY_FLOAT: AluType = AluType { base: BaseType::Float, bit_size: None };
    // These may be folded themselves, and one of the two has to stay.
    let may_fold = |op: &AluOp| matches!(op, AluOp::Fneg | AluOp::Fabs | AluOp::Fsat);
    let op = body[instr].alu_op().filter(|op| !may_fold(op))?;
    let only_use = body.sole_use(instr)?;
    let fsat = only_use.instr().filter(|&user| body[user].alu_op() == Some(AluOp::Fsat))?;
    let shape = body.shape(instr);
    let folds = op.info().result.ty == ANY_FLOAT
        && shape.bit_size != 64
        && shape == body.shape(fsat)
        && body.used_src(only_use).swizzle.is_identity(shape.num_components);
    folds.then_some(fsat)
}

/// The store that is the only use of `def`, so that `def` can be written to the register at once.
pub fn folded_store(body: &Body, def: DefId) -> Option<InstrId> {
    let only_use = body.sole_use(def).filter(|at| at.src_index() == 0)?;
    only_use.instr().filter(|&user| body.reg_store(user).is_some())
}

/// Gives the modifier's users a load of their own, since others may read the register as it is.
fn fuse_with_load(body: &mut Body, modifier: InstrId) -> bool {
    let Some(&src) = body[modifier].srcs().first() else { return false };
    if body.reg_load(src.def).is_none() {
        return false;
    }
    let mut load = body[src.def].clone();
    let mark = load.def.and_then(|def| def.mark);
    load.def = Some(Def { mark, ..body.new_def(load.shape()) });
    load.notes = None;
    if let Some(intrinsic) = load.as_intrinsic_mut() {
        let absolute = body[modifier].alu_op() == Some(AluOp::Fabs);
        let negate = !absolute && !intrinsic.flag(IndexKey::LegacyFneg);
        intrinsic.indices.set(IndexKey::LegacyFneg, i64::from(negate));
        if absolute {
            intrinsic.indices.set(IndexKey::LegacyFabs, 1);
        }
    }
    let load = body.insert(Cursor::Before(src.def), load);
    edit::redirect_alu_uses(body, body.uses(modifier).to_vec(), Src::swizzled(load, src.swizzle));
    body.remove(modifier);
    true
}

/// Leaves the `fsat` unused.
fn fuse_with_store(body: &mut Body, instr: InstrId) -> bool {
    let store = folded_saturate(body, instr).and_then(|fsat| folded_store(body, fsat));
    let Some(store) = store else { return false };
    if let Some(intrinsic) = body[store].as_intrinsic_mut() {
        intrinsic.indices.set(IndexKey::LegacyFsat, 1);
    }
    body.set_src(store, 0, instr);
    true
}
