//! What several of the debugger's tools ask of a whole shader, or do to one.

use itertools::Itertools;
use nir_ir::diagnostic::Severity;
use nir_ir::{Body, DerefKind, Instr, Shader, VarId};

/// The globals, and then each function's locals.
pub(crate) fn declared_variables(shader: &Shader) -> impl Iterator<Item = VarId> {
    shader.globals.iter().chain(shader.bodies().flat_map(|body| &body.locals)).copied()
}

/// That of a `deref_var`.
pub(crate) fn named_variable(instr: &Instr) -> Option<VarId> {
    if let DerefKind::Var(var) = instr.as_deref()?.kind { Some(var) } else { None }
}

pub(crate) fn is_valid(shader: &Shader) -> bool {
    nir_analysis::validate(shader).iter().all(|problem| problem.severity != Severity::Error)
}

/// Removes every `div` and `con`, and tells whether a value had one.
pub(crate) fn unmark(body: &mut Body) -> bool {
    body.blocks().collect_vec().into_iter().for_each(|block| body[block].mark = None);
    body.loops().collect_vec().into_iter().for_each(|id| body[id].mark = None);
    body.rewrite_instrs(|body, id| body[id].def.as_mut().and_then(|def| def.mark.take()).is_some())
}
