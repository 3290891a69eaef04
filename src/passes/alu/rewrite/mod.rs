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
//! [lower_fmod !lower_fdiv >=26.2]     what the following rules need; [] for nothing
//! imul(a, #b) -> ishl(a, find_lsb(b)) when ieq(bit_count(b), 1)
//! fmul(a, 0.0) -> 0.0 unless sz+inf+nan
//! ~fsin(a@32) -> fmul(t, t) where t = ffract(a)
//! ```
//!
//! | Form | Meaning |
//! |---|---|
//! | `[a !b >=25.1 <26.2]` | Option `a` is set and `b` is not; the dump's release is in this range |
//! | `unless` | The float controls that forbid it: `sz`, `inf`, `nan`, `no-contract`, `no-reassoc`, `no-transform` |
//! | `~` | Any float control forbids it |
//! | `{imin\|imax}` | A rule with the first word of each group, another with the second, and so on |
//! | `a`, `#a`, `%a` | Any value; any constant; anything else |
//! | `@32` | Only at this bit size |
//! | `fmul:once`, `fmul:summed` | The instruction has one use; it is only ever added |
//! | `a.y` | One component, in a replacement |
//! | `when` | A condition on constants, which every component must meet |
//! | `where` | A name for a part of the replacement; there may be several |
//!
//! A control counts if a matched instruction has it or the header demands it, and what is built has
//! the controls of all that was matched. A rule is passed over if the release lacks an opcode that it
//! makes, or if it would skip or add a flush of denorms. A replacement with an opcode of a fixed width is built
//! once for each component of a per-component instruction.

mod matcher;
mod replacement;
mod rule;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;

use crate::opt::propagate;
use matcher::Match;
use nir_ir::eval::Arithmetic;
use nir_ir::{AluOp, Body, Builder, InstrId, Release, Shader};
use replacement::Replacement;
use rule::{Expr, Rule};

/// A set of options, by their position in the list that a [`Table`] was read with.
pub(super) type OptionSet = u128;

pub(super) fn option_set(names: &[&str], is_set: impl Fn(&str) -> bool) -> OptionSet {
    names.iter().enumerate().map(|(position, name)| OptionSet::from(is_set(name)) << position).sum()
}

/// A dump from before this release is printed as one of [`Release::REFERENCE`].
const OWN_OPCODES: Release = Release(23, 3);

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
        let arithmetic = &Arithmetic::of(shader);
        shader.transform(|body| {
            let mut pending = Vec::new();
            body.rewrite_instrs(|body, instr| {
                let progress = self.rewrite(body, instr, options, arithmetic, &mut pending);
                while let Some(made) = pending.pop() {
                    self.rewrite(body, made, options, arithmetic, &mut pending);
                }
                progress
            })
        })
    }

    /// The options that, each on its own, have a rule for `instr`.
    pub(super) fn options_for<'a>(
        &self,
        shader: &Shader,
        body: &Body,
        instr: InstrId,
        names: &[&'a str],
    ) -> Vec<&'a str> {
        let arithmetic = Arithmetic::of(shader);
        let applies = |option: OptionSet| {
            let found = self.find(body, instr, option, &arithmetic);
            found.is_some_and(|(rule, _)| rule.section.needs == option)
        };
        names.iter().enumerate().filter(|(i, _)| applies(1 << i)).map(|(_, &name)| name).collect()
    }

    fn find(
        &self,
        body: &Body,
        instr: InstrId,
        options: OptionSet,
        arithmetic: &Arithmetic,
    ) -> Option<(&Rule, Match)> {
        let release = match arithmetic.release() {
            old if old < OWN_OPCODES => Release::REFERENCE,
            release => release.min(Release::LATEST),
        };
        let is_enabled = |Rule { section, .. }: &&Rule| {
            options & (section.needs | section.forbids) == section.needs
                && section.releases.contains(&release)
        };
        let rules = self.by_opcode[body[instr].alu_op()? as usize].iter().filter(is_enabled);
        rules
            .filter_map(|rule| Some((rule, matcher::find(body, instr, rule, arithmetic)?)))
            .find(|(rule, _)| rule.built().filter_map(Expr::op).all(|op| op.exists_in(release)))
    }

    /// Adds the instructions that it makes to `pending`, the first one last.
    fn rewrite(
        &self,
        body: &mut Body,
        instr: InstrId,
        options: OptionSet,
        arithmetic: &Arithmetic,
        pending: &mut Vec<InstrId>,
    ) -> bool {
        if body.block_of(instr).is_none() {
            return false;
        }
        let Some((rule, found)) = self.find(body, instr, options, arithmetic) else { return false };
        let (shape, previous) = (body.shape(instr), body.prev_instr(instr));
        let builder = Builder { float_controls: found.controls, ..Builder::before(body, instr) };
        let value = Replacement { builder, arithmetic, values: found.values }.build(rule, shape);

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
