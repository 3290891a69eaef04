//! Deref instructions.

use smallvec::SmallVec;

use super::variable::{PRECISIONS, check_nesting};
use super::{Decoded, Decoder, fault, names, single_spaced};
use crate::read::statement::{Action, NamedVariable, Operand, Operation};
use crate::read::token::TokenKind;
use crate::releases::since;
use nir_ir::{Deref, DerefKind, GlslType, InstrKind, VarMode};

/// `(shared|global mediump vec2)`.
struct Pointee<'a> {
    modes: SmallVec<[VarMode; 1]>,
    precision: Option<&'a str>,
    ty: GlslType,
}

impl<'a> Decoder<'a> {
    pub(super) fn deref(&mut self) -> Decoded<Operation> {
        self.releases.narrow(since(18, 2));
        let opcode = self.eat_text(TokenKind::DerefKind).unwrap_or_default();
        if opcode == "deref_var" {
            return self.deref_var();
        }
        self.eat(TokenKind::Ampersand).or_else(|| self.eat(TokenKind::Cast));
        let parent = self.bracketed(Self::operand)?;
        let (step, index) = self.step(opcode)?;
        let Pointee { modes, ty, .. } = self.pointee()?;
        let detail = self
            .eat_text(TokenKind::DerefDetail)
            .or_else(|| self.comments().last().map(|(_, text)| text));
        let kind = step.unwrap_or_else(|| cast(detail.unwrap_or_default()));
        let in_bounds = detail.is_some_and(|detail| single_spaced(detail) == "(in bounds)");
        if in_bounds {
            self.releases.narrow(since(26, 0));
        }
        let deref = Deref { kind, modes, ty, in_bounds };
        Ok(Operation::plain(InstrKind::Deref(Box::new(deref)), [parent].into_iter().chain(index)))
    }

    fn deref_var(&mut self) -> Decoded<Operation> {
        self.expect(TokenKind::VariableName, "`&` and a variable's name")?;
        let name = &mut std::sync::Arc::make_mut(&mut self.tokens)[self.next - 1];
        name.start += 1;
        let name = self.text[name.span()].into();
        let Pointee { modes, precision, ty } = self.pointee()?;
        let mode = modes.into_iter().next().unwrap_or(VarMode::ShaderTemp);
        let named = NamedVariable { name, mode, precision: precision.map(Into::into), ty };
        Ok(Operation::new(Action::DerefVar(Box::new(named)), []))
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

    fn pointee(&mut self) -> Decoded<Pointee<'a>> {
        let token =
            self.expect(TokenKind::DerefType, "a mode and a type, such as `(uniform vec4)`")?;
        let (modes, ty) =
            self.text_of(token).trim_matches(['(', ')']).split_once(' ').unwrap_or_default();
        let (precision, ty) = match ty.trim().split_once(' ') {
            Some((first, rest)) if PRECISIONS.contains(&first) => (Some(first), rest.trim()),
            _ => (None, ty.trim()),
        };
        if precision.is_some() {
            self.releases.narrow(since(25, 2));
        }
        let ty = GlslType::from_name(ty);
        check_nesting(ty.dims.len(), token)?;
        let modes = modes.split('|').filter(|mode| !mode.is_empty()).map(names::mode).collect();
        Ok(Pointee { modes, precision, ty })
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
