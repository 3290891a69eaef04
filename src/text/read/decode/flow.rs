//! The lines of control flow. A broken one still opens or closes what it was meant to.

use smol_str::SmolStr;

use super::{Decoded, Decoder, single_spaced};
use crate::read::statement::Meaning;
use crate::read::token::TokenKind;
use crate::releases::{since, until};

impl Decoder<'_> {
    pub(super) fn block_header(&mut self) -> Meaning {
        let mark = self.mark();
        self.next();
        let number = self.recover(Self::block_name);
        self.recover(|line| line.expect(TokenKind::Colon, "`:`"));
        if mark.is_some() {
            self.releases.narrow(since(24, 1));
        }
        Meaning::Block { number, mark, has_edges: self.comments().next().is_some() }
    }

    pub(super) fn block_name(&mut self) -> Decoded<u32> {
        let token = self.expect(TokenKind::BlockName, "a block's name")?;
        let name = self.text_of(token);
        self.releases.narrow(if name.starts_with("block_") { until(23, 1) } else { since(23, 2) });
        self.number(token)
    }

    pub(super) fn if_header(&mut self) -> Meaning {
        self.next();
        let condition = self.recover(|line| line.bracketed(Self::operand));
        Meaning::If { condition, hint: self.opening_brace() }
    }

    pub(super) fn loop_header(&mut self) -> Meaning {
        let mark = self.mark();
        self.next();
        let hint = self.opening_brace();
        if hint.is_some() {
            self.releases.narrow(since(25, 3));
        } else if mark.is_some() {
            self.releases.narrow(since(24, 2));
        }
        Meaning::Loop { mark, hint }
    }

    /// `} else {` or `} continue {`.
    pub(super) fn middle_brace(&mut self, meaning: Meaning) -> Meaning {
        self.recover(|line| line.expect(TokenKind::CloseBrace, "`}`"));
        self.next();
        self.recover(|line| line.expect(TokenKind::OpenBrace, "`{`"));
        meaning
    }

    /// Gives the hint that stands before the brace.
    fn opening_brace(&mut self) -> Option<SmolStr> {
        if let Some(hint) = self.eat_text(TokenKind::Hint) {
            return Some(single_spaced(hint.trim_matches(['/', '{', ' ', '\t'])));
        }
        let after_condition = self.next;
        self.recover(|line| line.expect(TokenKind::OpenBrace, "`{`"));
        let hint = self.comments().find(|(position, text)| {
            (after_condition..self.next).contains(position) && !text.starts_with('(')
        });
        hint.map(|(_, text)| single_spaced(text))
    }
}
