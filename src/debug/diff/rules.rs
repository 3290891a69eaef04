//! Which rules of the user's checkout are behind the changes of an algebraic pass.
//!
//! The log does not say which options the driver had. So of the rules that match a line which went, it
//! names the first whose new opcodes are among those that came.

use std::fmt;

use nir_ir::{Body, InstrId};
use nir_passes::alu::CheckoutRules;
use nir_settings::Settings;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Change, Diff, Side};
use crate::{LogDump, ReadDump};

/// A rule, and the line that it rewrote.
#[derive(Clone, Debug, Serialize)]
pub struct RuleUse {
    /// In the first dump's file, from 1.
    pub line: usize,
    /// The file and line in the checkout.
    pub place: String,
    pub rule: String,
}

impl Diff {
    /// Fails if `mesa.source` is needed and cannot be read.
    pub fn name_rules(&mut self, dumps: [&LogDump; 2], settings: &Settings) -> Result<(), String> {
        let pass = self.to.pass.as_ref().filter(|pass| pass.starts_with("nir_opt_algebraic"));
        let Some(pass) = pass else { return Ok(()) };
        let Some(rules) = CheckoutRules::of(settings).transpose()? else { return Ok(()) };
        let [before, after] = dumps.map(LogDump::read);
        if before.has_errors() {
            return Ok(());
        }
        let gone = self.changed(&before, |change| &change.before);
        let came = self.changed(&after, |change| &change.after);
        let made: FxHashSet<_> = came.filter_map(|(body, id, _)| body[id].alu_op()).collect();
        let uses = gone.filter_map(|(body, id, line)| {
            let mut matching = rules.matching(pass, before.shader(), body, id);
            // What a rule makes may be rewritten at once, but one that needs no option did apply.
            matching.retain(|(rule, ops)| {
                rule.condition.is_none() || ops.iter().all(|op| made.contains(op))
            });
            let (rule, _) = matching.first()?;
            Some(RuleUse { line, place: rule.place.clone(), rule: rule.text.clone() })
        });
        self.rules = uses.collect();
        Ok(())
    }

    /// The instructions of one side that changed, each with its line.
    fn changed<'a>(
        &self,
        dump: &'a ReadDump,
        side: fn(&Change) -> &Option<Side>,
    ) -> impl Iterator<Item = (&'a Body, InstrId, usize)> + use<'a> {
        let changes = self.changes.iter().filter(|own| !own.moved);
        let lines: FxHashSet<_> = changes.filter_map(|own| side(own).as_ref()?.line).collect();
        dump.shader().instr_ids().filter_map(move |(body, id)| {
            Some((body, id, dump.line(body[id].origin).filter(|line| lines.contains(line))?))
        })
    }
}

impl fmt::Display for RuleUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "# line {} matches {}: {}", self.line, self.place, self.rule)
    }
}
