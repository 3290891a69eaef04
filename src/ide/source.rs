//! What the user's own Mesa checkout says.

use itertools::Itertools;
use nir_passes::alu::CheckoutRules;
use nir_text::read::Entity;

use crate::{Markdown, NirView};

const MOST_RULES: usize = 4;

/// An opcode's definition there, for a hover.
pub fn source_text(place: &str, signature: &str, documentation: &str) -> Markdown {
    let mut text = Markdown::new();
    text.text("In your checkout, at ").code(place).text(":").code_block("text", signature);
    for paragraph in documentation.replace("``", "`").split("\n\n") {
        text.paragraph().prose(paragraph);
    }
    text
}

/// Adds the rules that match the instruction at `offset`, up to the first that needs no option.
pub(crate) fn add_rules(view: &NirView, rules: &CheckoutRules, offset: usize, text: &mut Markdown) {
    let map = &view.reading().map;
    let Entity::Instr { function, instr, .. } = map.entity(map.origin_at(offset)) else { return };
    let Some(body) = &view.shader().functions[function].body else { return };
    let found = ["nir_opt_algebraic", "nir_opt_algebraic_late"].into_iter().flat_map(|pass| {
        let matching = rules.matching(pass, view.shader(), body, instr).into_iter();
        matching.take_while_inclusive(|(rule, _)| rule.condition.is_some())
    });
    for (rule, _) in found.take(MOST_RULES) {
        text.paragraph().code(&rule.pass).text(" has a rule for this, at ").code(&rule.place);
        text.text(":").code_block("python", &rule.text);
    }
}
