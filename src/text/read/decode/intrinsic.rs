//! Intrinsics: a name, then groups of sources, variables and indices.

use std::sync::Arc;

use smallvec::SmallVec;

use super::instruction::opaque;
use super::{Decoded, Decoder, clues, constant, indices, names};
use crate::read::statement::{Name, Operand, Operation};
use crate::read::token::{LineToken, TokenKind};
use crate::releases::{between, since, until};
use nir_ir::{InstrKind, Intrinsic, OpaqueKind};

/// The text between one pair of parentheses.
#[derive(Default)]
struct Group {
    operands: SmallVec<[Operand; 2]>,
    entries: SmallVec<[LineToken; 8]>,
}

impl<'a> Decoder<'a> {
    pub(super) fn intrinsic(&mut self) -> Decoded<Operation> {
        let is_old = self.eat(TokenKind::Keyword).is_some();
        self.releases.narrow(if is_old { until(23, 1) } else { since(23, 2) });
        let name = self.expect(TokenKind::IntrinsicName, "an intrinsic's name")?;
        let name = self.text_of(name).trim_start_matches('@');
        let mut groups = SmallVec::<[Group; 3]>::new();
        while groups.len() < 3 && self.eat(TokenKind::OpenParen).is_some() {
            groups.push(self.group()?);
        }
        let has_empty_group =
            groups.iter().any(|group| group.operands.is_empty() && group.entries.is_empty());
        match groups.len() {
            3 => self.releases.narrow(until(18, 1)),
            2 if has_empty_group || is_old => self.releases.narrow(between((18, 2), (24, 0))),
            0 | 1 if !is_old => self.releases.narrow(since(24, 1)),
            _ => {}
        }
        let variables =
            if groups.len() == 3 { self.chains(&groups[1].entries) } else { Vec::new() };
        let entries = self.entries(groups.last().map_or(&[], |group| &group.entries));
        let op = names::intrinsic_op(name, !variables.is_empty(), !entries.is_empty() || !is_old);
        let indices = indices::decode(op, &entries, &mut self.releases);
        let kind = match op {
            Some(op) => {
                let srcs = groups.first().map_or(0, |group| group.operands.len());
                self.releases.narrow(clues::of_intrinsic(op, srcs, &indices));
                InstrKind::Intrinsic(Intrinsic { op, indices })
            }
            None => opaque(OpaqueKind::UnknownIntrinsic, name, indices),
        };
        let operands = groups.into_iter().flat_map(|group| group.operands);
        Ok(Operation::plain(kind, variables.into_iter().chain(operands)))
    }

    /// A list of indices that is cut off costs only those that are missing.
    fn group(&mut self) -> Decoded<Group> {
        let mut group = Group::default();
        if self.starts_operand() || self.retag_as_sources() {
            group.operands.push(self.operand()?);
            while self.eat(TokenKind::Comma).is_some() {
                group.operands.push(self.operand()?);
            }
            self.expect(TokenKind::CloseParen, "`,` or `)`")?;
            return Ok(group);
        }
        while let Some(TokenKind::Index | TokenKind::Comma | TokenKind::Elision) = self.peek_kind()
        {
            group.entries.extend(self.next().filter(|token| token.kind == TokenKind::Index));
        }
        if self.recover(|line| line.expect(TokenKind::CloseParen, "`)`")).is_none() {
            group.entries.pop();
        }
        Ok(group)
    }

    /// The grammar takes a group that starts with a constant, as in `(0, %1)`, for indices. If it has
    /// only constants and at least one value, this makes them sources.
    fn retag_as_sources(&mut self) -> bool {
        let is_value = |text: &str| {
            let digits = text.strip_prefix('%').or_else(|| text.strip_prefix("ssa_"));
            digits.is_some_and(|digits| digits.parse::<u32>().is_ok())
        };
        let group = (self.next..self.tokens.len())
            .take_while(|&at| matches!(self.tokens[at].kind, TokenKind::Index | TokenKind::Comma));
        let entries = group.filter(|&at| self.tokens[at].kind == TokenKind::Index);
        let entries: SmallVec<[_; 8]> =
            entries.map(|at| (at, self.text_of(self.tokens[at]))).collect();
        let are_sources = entries.iter().any(|(_, text)| is_value(text))
            && entries
                .iter()
                .all(|(_, text)| is_value(text) || constant::group(text, 32).is_some());
        for &(at, text) in entries.iter().filter(|_| are_sources) {
            let kind = if is_value(text) { TokenKind::Value } else { TokenKind::Number };
            Arc::make_mut(&mut self.tokens)[at].kind = kind;
        }
        are_sources
    }

    /// The variables of 18.0 and 18.1. A name may hold a comma, though not one with a space after it.
    fn chains(&self, entries: &[LineToken]) -> Vec<Operand> {
        let chains = entries.chunk_by(|first, second| second.start == first.end + 1);
        chains
            .map(|parts| Operand::plain(Name::Chain, parts[0].start..parts[parts.len() - 1].end))
            .collect()
    }

    /// The text of each index. Before 22.0 the group has raw numbers, which comments then explain.
    fn entries(&mut self, written: &[LineToken]) -> SmallVec<[&'a str; 8]> {
        let is_raw = !written.is_empty()
            && written.iter().all(|&token| self.text_of(token).parse::<i64>().is_ok());
        let explains =
            |&(position, text): &(usize, &str)| position >= self.next && text.contains('=');
        let comments: SmallVec<[_; 8]> =
            if is_raw { self.comments().filter(explains).collect() } else { SmallVec::new() };
        if is_raw {
            self.releases.narrow(until(21, 3));
        } else if !written.is_empty() {
            self.releases.narrow(since(22, 0));
        }
        if comments.is_empty() {
            let is_whole = |text: &&str| !text.ends_with("...") && !text.ends_with('…');
            // An entry with no key may hold commas: `coopmat<…, …>`, `exact, preserve:sz,inf`.
            let is_keyless =
                |token: &LineToken| !is_raw && !self.text_of(*token).contains(['=', '(']);
            let is_one_entry = |a: &LineToken, b: &LineToken| is_keyless(a) && is_keyless(b);
            let text = |parts: &[LineToken]| {
                &self.text[parts[0].start as usize..parts[parts.len() - 1].end as usize]
            };
            return written.chunk_by(is_one_entry).map(text).filter(is_whole).collect();
        }
        for &(position, _) in &comments {
            Arc::make_mut(&mut self.tokens)[position].kind = TokenKind::Index;
            self.next = position + 1;
        }
        comments.into_iter().map(|(_, text)| text).collect()
    }
}
