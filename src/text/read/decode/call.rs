//! Calls, and the variables that 18.0 and 18.1 pass in them.

use std::ops::Range;

use itertools::Itertools;

use super::{Decoded, Decoder, is_remark};
use crate::read::statement::{LineSpan, Name, Operand, Operation};
use crate::read::token::{LineToken, TokenKind};
use crate::releases::{since, until};
use nir_ir::{Call, CallKind, InstrKind};

/// It stands before the variable that takes the result, which is the last.
pub(super) const RETURNING: &str = "returning ";

impl Decoder<'_> {
    pub(super) fn call(&mut self) -> Decoded<Operation> {
        let opcode = self.eat_text(TokenKind::Call).unwrap_or_default();
        let call =
            |callee: &str, kind| InstrKind::Call(Box::new(Call { callee: callee.into(), kind }));
        if opcode != "call" {
            self.releases.narrow(since(26, 0));
            let callee = self.eat_text(TokenKind::Name).unwrap_or_default();
            let kind = call(callee, CallKind::Matrix(opcode.into()));
            return Ok(Operation::plain(kind, self.list(usize::MAX, Self::argument)?));
        }
        let callee = self.expect(TokenKind::Name, "a function's name")?;
        let callee = self.text_of(callee);
        if self.passes_variables() {
            self.releases.narrow(until(18, 1));
            return Ok(Operation::plain(call(callee, CallKind::Direct), self.passed_variables()));
        }
        let is_indirect = self.peek_kind() == Some(TokenKind::OpenParen);
        let address = is_indirect.then(|| self.bracketed(Self::operand)).transpose()?;
        let kind = if is_indirect { CallKind::Indirect } else { CallKind::Direct };
        let arguments = self.list(usize::MAX, Self::argument)?;
        Ok(Operation::plain(call(callee, kind), address.into_iter().chain(arguments)))
    }

    /// A value, after the name of its parameter if that has one.
    fn argument(&mut self) -> Decoded<Operand> {
        while !self.starts_operand() && !self.is_done() {
            self.next();
        }
        self.operand()
    }

    /// Whether there are arguments, and values only in their array indices.
    fn passes_variables(&self) -> bool {
        let is_argument = |(before, token): (&LineToken, &LineToken)| {
            matches!(token.kind, TokenKind::Value | TokenKind::Register)
                && before.kind != TokenKind::Plus
        };
        let mut pairs = self.tokens.iter().filter(|token| !is_remark(token)).tuple_windows();
        !self.is_done() && !pairs.any(is_argument)
    }

    fn passed_variables(&mut self) -> Vec<Operand> {
        let last = self.tokens.iter().rposition(|token| !is_remark(token)).unwrap_or(self.next);
        let chains = self.split_list(self.next..last + 1, |chain| vec![(TokenKind::Word, chain)]);
        chains.into_iter().map(|chain| Operand::plain(Name::Chain, chain)).collect()
    }

    /// Splits the text of some tokens at `, `, as names may hold anything else. The tokens that
    /// `tokens_of` makes of each item take their place and are passed over. Gives the items.
    pub(super) fn split_list(
        &mut self,
        tokens: Range<usize>,
        tokens_of: impl Fn(LineSpan) -> Vec<(TokenKind, LineSpan)>,
    ) -> Vec<LineSpan> {
        let list = self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end;
        let (mut start, mut items, mut parts) = (list.start, Vec::new(), Vec::new());
        for text in self.text[list.start as usize..list.end as usize].split(", ") {
            let end = start + text.len() as u32;
            let mut item = text.trim_start();
            if let Some(rest) = item.strip_prefix(RETURNING) {
                let keyword = end - item.len() as u32;
                parts.push((TokenKind::Keyword, keyword..end - rest.len() as u32 - 1));
                item = rest.trim_start();
            }
            start = end - item.len() as u32;
            items.push(start..end);
            parts.extend(tokens_of(start..end));
            parts.extend((end < list.end).then_some((TokenKind::Comma, end..end + 1)));
            start = end + 2;
        }
        self.next = tokens.start + parts.len();
        let mut all = self.tokens.to_vec();
        let token = |(kind, Range { start, end })| LineToken { kind, start, end };
        all.splice(tokens, parts.into_iter().map(token));
        self.tokens = all.into();
        items
    }
}
