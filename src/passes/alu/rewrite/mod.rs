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
//! | `bcsel:unsigned_zero` | Its users read it as a float, and none preserves a zero's sign |
//! | `a.y` | One component, in a replacement |
//! | `when` | A condition on constants, which every component must meet |
//! | `where` | A name for a part of the replacement; there may be several |
//!
//! A control counts if a matched instruction has it or the header demands it, and what is built has
//! the controls of all that was matched. A rule is passed over if the release lacks an opcode that it
//! makes, or if it would skip or add a flush of denorms. A replacement with an opcode of a fixed width is built
//! once for each component of a per-component instruction.

mod checkout;
mod condition;
mod demand;
mod matcher;
mod replacement;
mod rule;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;

pub use self::checkout::{CheckoutRules, WrittenRule, read_checkouts_with};
use crate::opt::propagate;
use matcher::Match;
use nir_ir::eval::Arithmetic;
use nir_ir::{AluOp, Body, Builder, InstrId, Release, Shader};
use replacement::Replacement;
use rule::{Expr, Rule};

/// A set of options, by their position in the list that a [`Table`] was read with.
type OptionSet = u128;

type Filter<'a> = &'a dyn Fn(&Rule) -> bool;

/// A dump from before this release is printed as one of [`Release::REFERENCE`].
const OWN_OPCODES: Release = Release(23, 3);

/// A checkout's rules may undo each other, so one instruction leads to no more rewrites than this.
const MOST_REWRITES: usize = 10_000;

/// Rules, grouped by the opcode at the root of their pattern.
#[derive(Debug)]
pub(super) struct Table {
    by_opcode: Vec<Vec<Rule>>,
    /// The options that sections may name.
    options: &'static [&'static str],
}

impl Table {
    /// Panics on a malformed rule, since tables ship with the crate.
    pub(super) fn new(texts: &[&str], options: &'static [&'static str]) -> Self {
        Self { options, ..Self::of(texts.iter().flat_map(|text| rule::parse(text, options))) }
    }

    fn of(rules: impl IntoIterator<Item = Rule>) -> Self {
        let mut by_opcode: Vec<Vec<Rule>> = AluOp::ALL.iter().map(|_| Vec::new()).collect();
        for rule in rules {
            by_opcode[rule.opcode() as usize].push(rule);
        }
        Self { by_opcode, options: &[] }
    }

    pub(super) fn run(&self, shader: &mut Shader, is_set: impl Fn(&str) -> bool) -> bool {
        let flags = self.options.iter().map(|name| OptionSet::from(is_set(name)));
        let options = flags.enumerate().map(|(position, flag)| flag << position).sum();
        self.run_where(shader, &|rule| rule.section.allows(options))
    }

    fn run_where(&self, shader: &mut Shader, is_enabled: Filter) -> bool {
        let arithmetic = &Arithmetic::of(shader);
        shader.transform(|body| {
            let mut pending = Vec::new();
            body.rewrite_instrs(|body, instr| {
                let progress = self.rewrite(body, instr, is_enabled, arithmetic, &mut pending);
                for _ in 0..MOST_REWRITES {
                    let Some(made) = pending.pop() else { break };
                    self.rewrite(body, made, is_enabled, arithmetic, &mut pending);
                }
                pending.clear();
                progress
            })
        })
    }

    /// The options that, each on its own, have a rule for `instr`.
    pub(super) fn options_for(&self, shader: &Shader, body: &Body, instr: InstrId) -> Vec<&str> {
        let arithmetic = Arithmetic::of(shader);
        let applies = |option: OptionSet| {
            let found =
                self.matches(body, instr, &|rule| rule.section.allows(option), &arithmetic).next();
            found.is_some_and(|(rule, _)| rule.section.needs == option)
        };
        let names = self.options.iter().enumerate();
        names.filter(|(i, _)| applies(1 << i)).map(|(_, &name)| name).collect()
    }

    fn matches<'a>(
        &'a self,
        body: &Body,
        instr: InstrId,
        is_enabled: Filter,
        arithmetic: &Arithmetic,
    ) -> impl Iterator<Item = (&'a Rule, Match)> {
        let release = match arithmetic.release() {
            old if old < OWN_OPCODES => Release::REFERENCE,
            release => release.min(Release::LATEST),
        };
        let rules = body[instr].alu_op().into_iter().flat_map(|op| &self.by_opcode[op as usize]);
        rules
            .filter(move |rule| rule.section.releases.contains(&release) && is_enabled(rule))
            .filter_map(move |rule| Some((rule, matcher::find(body, instr, rule, arithmetic)?)))
            .filter(move |(rule, _)| {
                rule.built().filter_map(Expr::op).all(|op| op.exists_in(release))
            })
    }

    /// Adds the instructions that it makes to `pending`, the first one last.
    fn rewrite(
        &self,
        body: &mut Body,
        instr: InstrId,
        is_enabled: Filter,
        arithmetic: &Arithmetic,
        pending: &mut Vec<InstrId>,
    ) -> bool {
        if body.block_of(instr).is_none() {
            return false;
        }
        let Some((rule, found)) = self.matches(body, instr, is_enabled, arithmetic).next() else {
            return false;
        };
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
