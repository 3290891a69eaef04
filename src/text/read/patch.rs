//! Follows an edit of a few instructions without reading the rest of the dump again.
//!
//! The new lines are parsed, and linked into the body where the old ones stood. That gives what a
//! fresh read would as long as no other line is read in another way for it, so an edit is refused
//! if it touches control flow, a declaration or a phi, leaves a value with no definition or with
//! two, or changes which releases the text allows.

use std::iter::successors;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::map::Entity;
use super::parse::parse;
use super::statement::{Action, Dest, Meaning, Name, Operand, Statement};
use super::token::LineKind;
use super::votes::Election;
use super::{Reading, link, report};
use crate::log::{Region, Replacement};
use nir_ir::diagnostic::Diagnostic;
use nir_ir::{Cursor, Instr, InstrKind, IntrinsicOp, OpaqueKind, Origin, Patch, Release, limits};

/// What a reading rests on, besides its lines.
#[derive(Clone, Debug)]
pub(super) struct Premises {
    /// Without its place.
    region: Region,
    election: Election,
}

fn unplaced(region: &Region) -> Region {
    Region { span: 0..0, line: 0, ..region.clone() }
}

impl Premises {
    /// `None` if what one line means may depend on any other.
    pub(super) fn of(reading: &Reading, region: &Region, election: Election) -> Option<Self> {
        let is_damaged = reading.is_misnested
            || reading.has_lost_line
            || region.is_interrupted
            || region.is_interrupting
            || reading.map.statements.iter().any(|statement| statement.has_odd_label);
        let is_sound = reading.is_whole
            && !is_damaged
            // Before that, the meaning of an opcode depends on its sources.
            && election.winners().first >= Release(19, 0);
        is_sound.then(|| Self { region: unplaced(region), election })
    }
}

impl Reading {
    /// Makes this the reading of `region`, which is its text with a replacement. After `None`, all
    /// that it is good for is to be the `earlier` of [`read_dump`](super::read_dump).
    pub fn patch(&mut self, region: &Region, replacement: &Replacement) -> Option<Patch> {
        let mut premises = self.premises.take().filter(|own| own.region == unplaced(region))?;
        let Replacement { span, masked, .. } = replacement;
        let line_at = |offset| self.map.starts.binary_search(&offset).ok();
        let lines = line_at(span.start)?..line_at(span.end)?;
        let (old, new) = (&self.map.statements[lines.clone()], parse(masked));
        let is_local =
            old.iter().chain(&new).all(|statement| self.is_local(statement, lines.start))
                && !self.map.statements.get(lines.end)?.has_note
                && self.map.passages.last().is_none_or(|passage| passage.end <= span.start)
                && self.map.statements.len() + new.len() < limits::SHADER_LINES
                && vendors_ops(old) == vendors_ops(&new)
                && premises.election.is_settled_before(lines.start);
        let releases = premises.election.winners();
        premises.election.count(old, -1);
        premises.election.count(&new, 1);
        if !is_local || premises.election.winners() != releases {
            return None;
        }

        let new_lines = lines.start..lines.start + new.len();
        let (mut patch, cursor) = self.begin_patch(&lines, &new_lines)?;
        self.map.splice(lines, masked, new);
        self.shader.move_lines(patch.old_lines.end, patch.new_lines.end);
        let found = link::relink(self, releases, &mut patch, cursor)?;
        self.splice_diagnostics(replacement, report::of_lines(&self.map, new_lines, found));
        if report::may_be_mixed(&self.map, &self.diagnostics) {
            return None;
        }
        self.premises = Some(premises);
        Some(patch)
    }

    /// Whether a statement that stands at `line` or below is nothing, or one plain instruction.
    fn is_local(&self, statement: &Statement, line: usize) -> bool {
        if statement.has_note
            || statement.is_elided
            || statement.has_odd_label
            || statement.is_lost()
        {
            return false;
        }
        let Meaning::Instruction(operation) = &statement.meaning else {
            return statement.kind == LineKind::Other && statement.fault.is_none();
        };
        let is_plain = |operand: &Operand| {
            matches!(operand.name, Name::Value(_)) && !operand.negate && !operand.absolute
        };
        let is_contained = match (&operation.action, &operation.dest) {
            (_, Dest::Register(..)) => false,
            (Action::Phi(_) | Action::Goto(..) | Action::Plain(InstrKind::Jump(_)), _) => false,
            // Anything else may be a misspelt jump.
            (Action::Plain(InstrKind::Opaque(opaque)), Dest::None) => {
                opaque.kind == OpaqueKind::UnknownIntrinsic
            }
            (Action::Plain(_), _) => true,
            (Action::DerefVar(named), _) => {
                let var = self.map.bindings.variables.get(&named.name);
                var.is_some_and(|&var| {
                    self.shader.variables[var].origin < Origin::at_line(line as u32)
                })
            }
        };
        is_contained && !operation.saturate && operation.operands.iter().all(is_plain)
    }

    /// The patch with its old instructions, and the place before them.
    fn begin_patch(
        &self,
        old_lines: &Range<usize>,
        new_lines: &Range<usize>,
    ) -> Option<(Patch, Cursor)> {
        let is_code =
            |&line: &usize| !matches!(self.map.statements[line].meaning, Meaning::Nothing);
        let above = Origin::at_line((0..old_lines.start).rfind(is_code)? as u32);
        let function = self.map.function_at(above)?;
        let body = self.shader.functions[function].body.as_ref()?;
        let from = |first| successors(first, |&id| body.next_instr(id));
        let (cursor, first) = match self.map.entity(above) {
            Entity::Block { block, .. } if block != body.end_block() => {
                (Cursor::BlockStart(block), body[block].first_instr())
            }
            Entity::Instr { instr, .. } if self.map.kind(above) == LineKind::Instruction => {
                let last = from(Some(instr)).take_while(|&id| body[id].origin == above).last();
                let last = last.filter(|&id| body[id].as_jump().is_none())?;
                (Cursor::After(last), body.next_instr(last))
            }
            _ => return None,
        };
        let [old_lines, new_lines] =
            [old_lines, new_lines].map(|it| it.start as u32..it.end as u32);
        let mut rest = from(first).map(|id| (id, &body[id])).peekable();
        let is_old = |(_, instr): &(_, &Instr)| instr.origin < Origin::at_line(old_lines.end);
        let old: FxHashMap<_, _> =
            rest.peeking_take_while(is_old).map(|(id, it)| (id, it.clone())).collect();
        let next = rest.find(|(_, instr)| !matches!(instr.kind, InstrKind::Opaque(_)));
        next.is_none_or(|(_, instr)| !instr.is_phi())
            .then_some((Patch { function, old_lines, new_lines, old, new: Vec::new() }, cursor))
    }

    fn splice_diagnostics(
        &mut self,
        Replacement { span, text, .. }: &Replacement,
        new: Vec<Diagnostic>,
    ) {
        let all = &mut self.diagnostics;
        let [first, end] =
            [span.start, span.end].map(|at| all.partition_point(|own| own.span.start < at));
        let moved = |offset: usize| offset - span.len() + text.len();
        all[end..].iter_mut().for_each(|own| own.span = moved(own.span.start)..moved(own.span.end));
        all.splice(first..end, new);
    }
}

/// The intrinsics that tell whose dump it is.
fn vendors_ops(statements: &[Statement]) -> FxHashSet<IntrinsicOp> {
    let ops = statements.iter().filter_map(Statement::intrinsic_op);
    ops.filter(|op| op.vendor().is_some()).collect()
}
