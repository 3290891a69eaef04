//! Rewriting ALU expressions by tables of rules.
//!
//! Instructions are visited in program order, and each tries the rules for its opcode from the top of
//! the table. A replacement is built with its constant parts folded, and its own instructions are
//! rewritten before the walk goes on. Moves are propagated and dead sources removed at once, so that a
//! whole chain collapses in one run.
//!
//! A table has one rule on each line, which a final `\` continues:
//!
//! ```text
//! [lower_fmod !lower_fdiv]      the options that the following rules need; [] for none
//! imul(a, #b) -> ishl(a, find_lsb(b)) when ieq(bit_count(b), 1)
//! ~fsin(a@32) -> fmul(t, t) where t = ffract(a)
//! ```
//!
//! | Form | Meaning |
//! |---|---|
//! | `~` | The result may differ in rounding, sign of zero or NaN, so the rule skips `exact` instructions |
//! | `a`, `#a` | Any value; any constant |
//! | `@32` | Only at this bit size |
//! | `fmul:once`, `fmul:summed` | The instruction has one use; it is only ever added |
//! | `a.y` | One component, in a replacement |
//! | `when` | A condition on constants, which every component must meet |
//! | `where` | A name for a part of the replacement; there may be several |

mod matcher;
mod replacement;
mod rule;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;

use crate::opt::propagate;
use matcher::Match;
use nir_ir::{AluOp, Body, Builder, InstrId, Shader};
use replacement::Replacement;
use rule::Rule;

/// A set of options, by their position in the list that a [`Table`] was read with.
pub(super) type OptionSet = u64;

pub(super) fn option_set(names: &[&str], is_set: impl Fn(&str) -> bool) -> OptionSet {
    names.iter().enumerate().map(|(position, name)| u64::from(is_set(name)) << position).sum()
}

/// Rules, grouped by the opcode at the root of their pattern.
pub(super) struct Table {
    by_opcode: Vec<Vec<Rule>>,
}

impl Table {
    /// Panics on a malformed rule, since tables ship with the crate.
    pub(super) fn new(texts: &[&str], options: &[&str]) -> Self {
        let mut by_opcode: Vec<Vec<Rule>> = AluOp::ALL.iter().map(|_| Vec::new()).collect();
        for rule in texts.iter().flat_map(|text| rule::parse(text, options)) {
            by_opcode[rule.opcode() as usize].push(rule);
        }
        Self { by_opcode }
    }

    pub(super) fn run(&self, shader: &mut Shader, options: OptionSet) -> bool {
        shader.transform(|body| {
            let mut pending = Vec::new();
            body.rewrite_instrs(|body, instr| {
                let progress = self.rewrite(body, instr, options, &mut pending);
                while let Some(made) = pending.pop() {
                    self.rewrite(body, made, options, &mut pending);
                }
                progress
            })
        })
    }

    /// The options that, each on its own, have a rule for `instr`.
    pub(super) fn options_for<'a>(
        &'a self,
        body: &'a Body,
        instr: InstrId,
        names: &'a [&'a str],
    ) -> impl Iterator<Item = &'a str> {
        let applies = move |option: OptionSet| {
            self.find(body, instr, option).is_some_and(|(rule, _)| rule.needs == option)
        };
        names.iter().enumerate().filter(move |(i, _)| applies(1 << i)).map(|(_, &name)| name)
    }

    fn find(&self, body: &Body, instr: InstrId, options: OptionSet) -> Option<(&Rule, Match)> {
        let rules = self.by_opcode[body[instr].alu_op()? as usize].iter();
        rules
            .filter(|rule| options & (rule.needs | rule.forbids) == rule.needs)
            .find_map(|rule| Some((rule, matcher::find(body, instr, rule)?)))
    }

    /// Adds the instructions that it makes to `pending`, the first one last.
    fn rewrite(
        &self,
        body: &mut Body,
        instr: InstrId,
        options: OptionSet,
        pending: &mut Vec<InstrId>,
    ) -> bool {
        if body.block_of(instr).is_none() {
            return false;
        }
        let Some((rule, found)) = self.find(body, instr, options) else { return false };
        let (shape, previous) = (body.shape(instr), body.prev_instr(instr));
        let builder = Builder { float_controls: found.controls, ..Builder::before(body, instr) };
        let value = Replacement::new(builder, found.values).build(rule, shape);

        let made = std::iter::successors(body.prev_instr(instr), |&made| body.prev_instr(made));
        let known = pending.len();
        pending.extend(made.take_while(|&made| Some(made) != previous));
        body.replace_uses(instr, value);
        remove_with_dead_srcs(body, instr, value);
        if pending.get(known) == Some(&value) && body[value].alu_op() == Some(AluOp::Mov) {
            propagate(body, value);
        }
        true
    }
}

/// Dead instructions would count as uses, and keep `:once` from matching.
fn remove_with_dead_srcs(body: &mut Body, instr: InstrId, keep: InstrId) {
    let mut dead = SmallVec::<[InstrId; 8]>::from_slice(&[instr]);
    while let Some(instr) = dead.pop() {
        let srcs: SmallVec<[InstrId; 4]> = body[instr].srcs().iter().map(|src| src.def).collect();
        body.remove(instr);
        let is_dead = |&src: &InstrId| body[src].as_alu().is_some() && !body.is_used(src);
        dead.extend(srcs.into_iter().filter(|&src| src != keep).filter(is_dead));
    }
}
