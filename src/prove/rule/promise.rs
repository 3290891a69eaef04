//! How exact a rule claims to be.

use nir_ir::{AluOp, BaseType, FloatControls};

use super::typing::info;
use super::{Difference, Expr, Rule};

/// Tests of the float mode that fail in the one that is modelled: nearest even, with denorms.
const OTHER_MODES: [&str; 2] = ["nir_is_rounding_mode_rtz", "nir_is_denorm_flush_to_zero"];

pub(super) struct Promise {
    /// `~` or `contract`: it need only hold for real numbers.
    pub is_inexact: bool,
    /// Why the rule does not apply in the mode that is modelled.
    pub other_mode: Option<String>,
    /// It stands in for a float opcode that a driver lacks, and Mesa applies it however imprecise it is.
    is_lowering: bool,
    /// An opcode that may keep more bits than it is run with.
    relaxed: Option<AluOp>,
    /// An opcode whose rounding is up to the driver.
    approximate: Option<AluOp>,
}

impl Promise {
    pub(super) fn of(rule: &Rule) -> Self {
        let ops = || {
            let operations =
                rule.search.nodes().chain(rule.replace.nodes()).filter_map(Expr::operation);
            operations.filter_map(|operation| operation.opcode.at(32))
        };
        let has_floats = ops().any(|op| {
            info(op).srcs.iter().chain([&info(op).result]).any(|it| it.ty.base == BaseType::Float)
        });
        let condition = rule.condition.as_deref().unwrap_or_default();
        let mut operations = rule.search.nodes().filter_map(Expr::operation);
        let other_mode = OTHER_MODES.into_iter().find(|test| requires(condition, test));
        Self {
            is_inexact: has_floats
                && operations.any(|it| it.excluded.intersects(FloatControls::EXACT)),
            other_mode: other_mode
                .map(|test| format!("it depends on `{test}`, and that mode is not modelled")),
            is_lowering: has_floats
                && (requires(condition, "options->lower_")
                    || requires(&format!("!({condition})"), "options->has_")),
            relaxed: ops().find(|op| op.name().contains('2') && op.name().ends_with("mp")),
            approximate: ops().find(|&op| is_approximate(op) || rounds_freely(op, &rule.replace)),
        }
    }

    /// Whether only a gross difference can be a fault.
    pub(super) fn may_round(&self) -> bool {
        self.excuse(Difference::Ordinary, false).is_some()
    }

    /// Why a difference may be no fault. A gross one is large, and shows on small, finite values.
    pub(super) fn excuse(&self, difference: Difference, is_gross: bool) -> Option<String> {
        match (self.relaxed, self.approximate) {
            (Some(op), _) => Some(format!("the precision of `{op}` is up to the driver")),
            _ if is_gross => None,
            _ if self.is_inexact => {
                Some("it may round, and no proof for real numbers was found".into())
            }
            _ if self.is_lowering => Some("a lowering may be imprecise".into()),
            (_, Some(op)) if !matches!(difference, Difference::Nan | Difference::ZeroSign) => {
                Some(format!("the rounding of `{op}` is up to the driver"))
            }
            _ => None,
        }
    }
}

/// Whether a C condition has a word that starts with `start`, under an even number of `!`.
fn requires(condition: &str, start: &str) -> bool {
    let (mut groups, mut is_negated) = (vec![false], false);
    for (at, character) in condition.char_indices() {
        let is_inverted = is_negated != groups.last().is_some_and(|&it| it);
        match character {
            _ if condition[at..].starts_with(start) && !is_inverted => return true,
            '!' if !condition[at..].starts_with("!=") => is_negated = !is_negated,
            ' ' => {}
            '(' => {
                groups.push(is_inverted);
                is_negated = false;
            }
            ')' => _ = groups.pop(),
            _ => is_negated = false,
        }
    }
    false
}

/// Whether it narrows with no rounding of its own, and the replacement picks one.
fn rounds_freely(op: AluOp, replacement: &Expr) -> bool {
    let mut made = replacement.nodes().filter_map(Expr::operation);
    matches!(op, AluOp::F2f16 | AluOp::PackHalf2x16Split)
        && made.any(|it| it.opcode.name().contains("_rt"))
}

fn is_approximate(op: AluOp) -> bool {
    let stems =
        ["fdot", "fdph", "fsum", "fexp2", "flog2", "fpow", "fsin", "fcos", "ftanh", "frsq", "flrp"];
    stems.iter().any(|stem| op.name().starts_with(stem))
}
