//! Lowering 64-bit multiplies and signs to work on 32-bit halves, by `rules/int64.rules`.

use std::sync::LazyLock;

use super::rewrite::Table;
use crate::{Action, Param, ParamKind, Pass};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_int64",
    summary: "Computes 64-bit multiplies, high multiplies and signs from 32-bit halves.",
    params: &[Param {
        name: "options",
        summary: "The operations to lower. imul_high64 stands for imul_high and umul_high.",
        kind: ParamKind::Set(OPTIONS),
        default: "imul64+isign64+imul_high64",
    }],
    action: Action::Shader(|shader, context| {
        Ok(RULES.run(shader, |name| context.words("options").any(|word| word == name)))
    }),
};

const OPTIONS: &[&str] = &["imul64", "isign64", "imul_high64"];

pub(super) static RULES: LazyLock<Table> =
    LazyLock::new(|| Table::new(&[include_str!("rules/int64.rules")], OPTIONS));
