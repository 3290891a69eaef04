//! Deref instructions.

use super::variable::{PRECISIONS, check_nesting};
use super::{Decoded, Decoder, fault, names};
use crate::read::releases::since;
use crate::read::statement::{Action, Operand, Operation};
use crate::read::syntax::TokenKind;
use nir_ir::{Deref, DerefKind, GlslType, InstrKind, VarMode};

impl<'a> Decoder<'a> {
    pub(super) fn deref(&mut self) -> Decoded<Operation> {
        self.releases.narrow(since(18, 2));
        let opcode = self.eat_text(TokenKind::DerefKind).unwrap_or_default();
        if opcode == "deref_var" {
            return self.deref_var();
        }
        self.eat(TokenKind::Ampersand).or_else(|| self.eat(TokenKind::Cast));
        let is_bracketed = self.eat(TokenKind::OpenParen).is_some();
        let parent = self.operand()?;
        if is_bracketed {
            self.expect(TokenKind::CloseParen, "`)`")?;
        }
        let (step, index) = self.step(opcode)?;
        let (modes, ty) = self.deref_type()?;
        let detail = self
            .eat_text(TokenKind::DerefDetail)
            .or_else(|| self.comments().last().map(|(_, text)| text));
        let kind = step.unwrap_or_else(|| cast(detail.unwrap_or_default()));
        let deref = Deref { kind, modes: modes.collect(), ty };
        Ok(Operation::plain(InstrKind::Deref(Box::new(deref)), [parent].into_iter().chain(index)))
    }

    fn deref_var(&mut self) -> Decoded<Operation> {
        self.expect(TokenKind::VariableName, "`&` and a variable's name")?;
        let name = &mut self.tokens[self.next - 1];
        name.start += 1;
        let name = self.text[name.span()].into();
        let (mut modes, ty) = self.deref_type()?;
        let mode = modes.next().unwrap_or(VarMode::ShaderTemp);
        Ok(Operation::new(Action::DerefVar(Box::new((name, mode, ty))), []))
    }

    /// What follows the parent, and the index if that is a value. A cast has nothing there.
    fn step(&mut self, opcode: &str) -> Decoded<(Option<DerefKind>, Option<Operand>)> {
        match opcode {
            "deref_cast" => return Ok((None, None)),
            "deref_struct" => {
                let field = self.expect(TokenKind::Field, "`->` and a member's name")?;
                return Ok((Some(DerefKind::Struct(self.text_of(field)[2..].into())), None));
            }
            _ => {}
        }
        self.expect(TokenKind::OpenBracket, "`[`")?;
        let array =
            if opcode == "deref_ptr_as_array" { DerefKind::PtrAsArray } else { DerefKind::Array };
        let (kind, index) = if self.eat(TokenKind::Star).is_some() {
            (DerefKind::ArrayWildcard, None)
        } else if let Some(token) = self.eat(TokenKind::Number) {
            // 19.1 alone prints bare hex.
            let text = self.text_of(token);
            let Ok(index) = text.parse().or_else(|_| i64::from_str_radix(text, 16)) else {
                return fault(token.start..token.end, "this is no array index");
            };
            (array(Some(index)), None)
        } else {
            (array(None), Some(self.operand()?))
        };
        self.expect(TokenKind::CloseBracket, "`]`")?;
        Ok((Some(kind), index))
    }

    /// `(shared|global mediump vec2)`.
    fn deref_type(&mut self) -> Decoded<(impl Iterator<Item = VarMode> + use<'a>, GlslType)> {
        let token =
            self.expect(TokenKind::DerefType, "a mode and a type, such as `(uniform vec4)`")?;
        let (modes, ty) =
            self.text_of(token).trim_matches(['(', ')']).split_once(' ').unwrap_or_default();
        let ty = ty.trim();
        let ty = ty
            .split_once(' ')
            .filter(|(first, _)| PRECISIONS.contains(first))
            .map_or(ty, |(_, ty)| ty.trim());
        let ty = GlslType::from_name(ty);
        check_nesting(ty.dims.len(), token)?;
        Ok((modes.split('|').filter(|mode| !mode.is_empty()).map(names::mode), ty))
    }
}

/// From `ptr_stride=16, align_mul=0, align_offset=0`.
fn cast(detail: &str) -> DerefKind {
    let number = |key| {
        let digits = detail.split_once(key)?.1.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse().ok()
    };
    let [ptr_stride, align_mul, align_offset] =
        ["ptr_stride=", "align_mul=", "align_offset="].map(|key| number(key).unwrap_or(0));
    DerefKind::Cast { ptr_stride, align_mul, align_offset }
}
