//! Lowering `frexp_exp` and `frexp_sig` to operations on the exponent's bits, by `rules/frexp.rules`.

use std::sync::LazyLock;

use super::rewrite::Table;
use crate::{Action, Pass};
use nir_ir::Shader;

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_frexp",
    summary: "Replaces frexp_exp and frexp_sig by bit operations.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(lower_frexp(shader))),
};

pub(super) static RULES: LazyLock<Table> =
    LazyLock::new(|| Table::new(&[include_str!("rules/frexp.rules")], &[]));

pub fn lower_frexp(shader: &mut Shader) -> bool {
    RULES.run(shader, |_| false)
}
