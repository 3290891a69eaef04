//! Sources and destinations.

use super::{Decoded, Decoder, fault};
use crate::read::statement::{Dest, Name, Operand, RegisterName, Trim, number_of};
use crate::read::token::{LineToken, TokenKind};
use crate::releases::{between, since, until};
use nir_ir::{ComponentMask, Def, MAX_COMPONENTS, Mark, Shape};

/// How many registers may stand in one another's index. Mesa prints two at most.
const DEEPEST_INDEX: usize = 4;

/// Reads `32x4`, `32`, `vec4 32` or `vec4`.
pub(super) fn shape_of(text: &str) -> Option<Shape> {
    let (width, bits) = match text.strip_prefix("vec") {
        Some(old) => old.split_once([' ', '\t']).unwrap_or((old, "0")),
        None => text.split_once('x').map_or(("1", text), |(bits, width)| (width, bits)),
    };
    let shape = Shape::new(width.parse().ok()?, bits.trim().parse().ok()?);
    let has_bit_size = matches!(shape.bit_size, 1 | 8 | 16 | 32 | 64)
        || text.starts_with("vec") && !text.contains(' ');
    (has_bit_size && (1..=MAX_COMPONENTS).contains(&usize::from(shape.num_components)))
        .then_some(shape)
}

impl<'a> Decoder<'a> {
    pub(super) fn mark(&mut self) -> Option<Mark> {
        self.eat_text(TokenKind::Mark)?.parse().ok()
    }

    pub(super) fn size(&mut self) -> Decoded<Shape> {
        let Some(token) = self.eat(TokenKind::Size) else {
            return Ok(Shape::UNKNOWN);
        };
        let text = self.text_of(token);
        self.releases.narrow(if text.starts_with("vec") { until(23, 1) } else { since(23, 2) });
        let message = "a value has 1, 8, 16, 32 or 64 bits, and at most 16 components";
        shape_of(text).map_or_else(|| fault(token.start..token.end, message), Ok)
    }

    pub(super) fn number(&self, token: LineToken) -> Decoded<u32> {
        number_of(self.text_of(token))
            .map_or_else(|| fault(token.start..token.end, "this number is too large"), Ok)
    }

    /// All before the `=`, and the value's label. A bad size does not cost the value.
    pub(super) fn dest(&mut self) -> Decoded<(Dest, Option<&'a str>)> {
        let early_mark = self.mark();
        let shape = self.recover(Self::size).unwrap_or(Shape::UNKNOWN);
        let mark = early_mark.or(self.mark());
        if let Some(token) = self.eat(TokenKind::WrittenRegister) {
            let register = self.register(token, 0)?;
            return Ok((Dest::Register(Box::new(register), self.write_mask()?), None));
        }
        let token = self.expect(TokenKind::Def, "a value's name")?;
        let is_new = self.text_of(token).starts_with('%');
        self.releases.narrow(if is_new { since(23, 2) } else { until(23, 1) });
        if mark.is_some() {
            self.releases.narrow(since(22, 1));
        }
        let label = self.eat_text(TokenKind::Suffix).map(|suffix| &suffix[1..]);
        if label.is_some() {
            self.releases.narrow(since(25, 1));
        }
        Ok((Dest::Value(Def { shape, number: self.number(token)?, mark }), label))
    }

    fn write_mask(&mut self) -> Decoded<Option<ComponentMask>> {
        let Some(token) = self.eat(TokenKind::Suffix) else {
            return Ok(None);
        };
        match ComponentMask::from_letters(&self.text_of(token)[1..]) {
            None => fault(token.start..token.end, "this is no write mask"),
            mask => Ok(mask),
        }
    }

    pub(super) fn starts_operand(&self) -> bool {
        matches!(self.peek_kind(), Some(TokenKind::Value | TokenKind::Register))
    }

    /// `-abs(%3 (1.000000).xx)` and all that is less.
    pub(super) fn operand(&mut self) -> Decoded<Operand> {
        self.nested_operand(0)
    }

    fn nested_operand(&mut self, depth: usize) -> Decoded<Operand> {
        let start = self.peek().map_or(0, |token| token.start);
        let negate = self.eat(TokenKind::Minus).is_some();
        let absolute = self.eat(TokenKind::Abs).is_some();
        let register = self.eat(TokenKind::Register).map(|token| self.register(token, depth));
        let register = register.transpose()?.map(Box::new);
        let name = if register.is_some() { Name::Register } else { self.value_or_literal()? };
        let mut trim = Trim { register, negate, absolute, ..Trim::default() };
        if let Name::Literal = name {
            trim.constant = self.tokens[self.next - 1].start..self.position();
        }
        let mut suffix = self.eat(TokenKind::Suffix);
        if let Some(constant) = self.eat(TokenKind::InlineConstant) {
            trim.constant = constant.start..constant.end;
            suffix = self.eat(TokenKind::Suffix);
        } else if let Some(comment) = self.constant_comment() {
            trim.constant = comment.start + 2..comment.end - 2;
        }
        if let Some(suffix) = suffix {
            trim.suffix = suffix.start + 1..suffix.end;
        }
        if absolute {
            self.expect(TokenKind::CloseParen, "`)`")?;
        }
        if negate || absolute {
            self.releases.narrow(until(23, 2));
        }
        Ok(Operand::trimmed(name, start..self.position(), trim))
    }

    /// The `/*(0x40200000 = 2.500000)*/` after the operand that was just read.
    fn constant_comment(&mut self) -> Option<LineToken> {
        let nearby = self.tokens.get(self.next.saturating_sub(2)..)?.iter().take(3);
        let mut comments = nearby.enumerate().filter(|(_, token)| token.kind == TokenKind::Comment);
        let (_, &comment) = comments.find(|&(offset, &token)| {
            let is_own = offset > 0 || self.tokens[self.next - 1].kind == TokenKind::Suffix;
            is_own && self.text_of(token).starts_with("/*(") && self.text_of(token).ends_with(")*/")
        })?;
        self.releases.narrow(between((22, 0), (23, 1)));
        Some(comment)
    }

    fn value_or_literal(&mut self) -> Decoded<Name> {
        if let Some(token) = self.eat(TokenKind::Value) {
            return self.number(token).map(Name::Value);
        }
        let is_literal = self.peek().is_some_and(|token| {
            matches!(token.kind, TokenKind::Number | TokenKind::InlineConstant | TokenKind::Word)
                && super::constant::group(self.text_of(token), 32).is_some()
        });
        if !is_literal {
            return self.missing("a source");
        }
        self.next();
        Ok(Name::Literal)
    }

    /// The register `name`, and the index that may follow it.
    pub(super) fn register(&mut self, name: LineToken, depth: usize) -> Decoded<RegisterName> {
        self.releases.narrow(until(23, 2));
        let span = name.start..name.end;
        let mut register =
            RegisterName { number: self.number(name)?, base: 0, indirect: None, span };
        if depth < DEEPEST_INDEX && self.eat(TokenKind::OpenBracket).is_some() {
            let base = self.expect(TokenKind::Number, "a number")?;
            let Ok(number) = self.text_of(base).parse() else {
                return fault(base.start..base.end, "this is no array index");
            };
            register.base = number;
            if self.eat(TokenKind::Plus).is_some() {
                register.indirect = Some(self.nested_operand(depth + 1)?);
            }
            self.expect(TokenKind::CloseBracket, "`]`")?;
        }
        Ok(register)
    }
}
