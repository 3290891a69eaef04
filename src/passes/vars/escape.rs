//! Which variables are reached by other means than loads, stores and copies of their parts.

use rustc_hash::FxHashSet;

use super::path::{Access, Step};
use nir_ir::{Body, DefId, DerefKind, Use, VarId};

/// The variables whose address goes to a cast, a call, an atomic or the like.
pub(crate) fn escaping_variables(body: &Body) -> FxHashSet<VarId> {
    body.instrs()
        .filter(|&instr| body[instr].as_deref().is_some())
        .filter(|&deref| !body.uses(deref).iter().all(|&at| is_plain_use(body, at)))
        .filter_map(|deref| root_variable(body, deref))
        .collect()
}

/// The variable that a chain starts at, whatever casts follow.
pub(crate) fn root_variable(body: &Body, deref: DefId) -> Option<VarId> {
    match body[body.deref_path(deref)[0]].as_deref()?.kind {
        DerefKind::Var(var) => Some(var),
        _ => None,
    }
}

fn is_plain_use(body: &Body, at: Use) -> bool {
    at.instr().is_some_and(|user| match Access::of(body, user) {
        Some(Access::Store { .. }) => at.src_index() == 0,
        Some(_) => true,
        None => at.src_index() == 0 && Step::of(body, user).is_some(),
    })
}

/// The variable of each `deref_var`.
pub(crate) fn named_variables(body: &Body) -> impl Iterator<Item = VarId> {
    body.instrs().filter_map(|instr| match body[instr].as_deref()?.kind {
        DerefKind::Var(var) => Some(var),
        _ => None,
    })
}
