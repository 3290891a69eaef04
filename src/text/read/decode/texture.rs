//! Texture instructions: a list of sources with their roles, numbered items and flags.

use super::{Decoded, Decoder, clues, fault, names, single_spaced};
use crate::read::statement::{Name, Operand, Operation};
use crate::read::token::TokenKind;
use crate::releases::{since, until};
use nir_ir::TexSrcKind::{SamplerDeref, TextureDeref};
use nir_ir::{AluType, InstrKind, Tex, TexOp};

fn unbracketed(text: &str) -> &str {
    text.trim_matches(['(', ')'])
}

impl Decoder<'_> {
    pub(super) fn is_texture(&self) -> bool {
        let is_alu =
            || self.peek().is_some_and(|opcode| names::alu_op(self.text_of(opcode)).is_some());
        (self.has(TokenKind::Role) || self.has(TokenKind::ResultType)) && !is_alu()
    }

    pub(super) fn texture(&mut self) -> Decoded<Operation> {
        let dest_type = self.eat_text(TokenKind::ResultType);
        self.releases.narrow(if dest_type.is_some() { since(20, 2) } else { until(20, 1) });
        let opcode = self.expect(TokenKind::Opcode, "a texture opcode")?;
        let is_prefetch = self.eat(TokenKind::Role).is_some();
        let op = if is_prefetch { TexOp::TexPrefetch } else { names::tex_op(self.text_of(opcode)) };
        let mut tex = Tex::new(op);
        tex.dest_type = dest_type.map(unbracketed).and_then(AluType::from_name);
        self.releases.narrow(clues::of_word(self.text_of(opcode)));
        let mut operands = Vec::new();
        while !self.is_done() {
            if self.eat(TokenKind::Comma).or_else(|| self.eat(TokenKind::Elision)).is_some() {
                continue;
            }
            if self.starts_operand() {
                operands.push(self.operand()?);
                let role = self.expect(TokenKind::Role, "the source's role, such as `(coord)`")?;
                let role = unbracketed(self.text_of(role));
                self.releases.narrow(clues::of_word(role));
                tex.src_kinds.push(names::tex_src_kind(role));
            } else {
                operands.extend(self.texture_item(&mut tex)?);
            }
        }
        let is_elided = self.has(TokenKind::Elision);
        // An item that is not known may be a new dimension.
        if tex.dim.is_none() && tex.other_items.is_empty() && dest_type.is_some() && !is_elided {
            self.releases.narrow(until(25, 3));
        }
        Ok(Operation::plain(InstrKind::Tex(Box::new(tex)), operands))
    }

    /// An item that is not a value. Before 18.2 it may be a variable, which becomes a source.
    fn texture_item(&mut self, tex: &mut Tex) -> Decoded<Option<Operand>> {
        let start = self.peek().map_or(0, |token| token.start);
        while !matches!(
            self.peek_kind(),
            None | Some(TokenKind::Comma | TokenKind::Role | TokenKind::Unparsed)
        ) {
            self.next();
        }
        if self.position() <= start {
            return self.missing("a source");
        }
        let span = start..self.position();
        let item = single_spaced(&self.text[start as usize..span.end as usize]);
        match (self.eat_text(TokenKind::Role).map(unbracketed), item.parse::<u32>()) {
            (Some("texture"), Ok(index)) => tex.texture_index = Some(index),
            (Some("sampler"), Ok(index)) => tex.sampler_index = Some(index),
            (Some("gather_component"), Ok(component @ 0..4)) => {
                tex.gather_component = Some(component as u8)
            }
            (Some(role @ ("texture" | "sampler")), Err(_)) => {
                self.releases.narrow(until(18, 1));
                tex.src_kinds.push(if role == "texture" { TextureDeref } else { SamplerDeref });
                return Ok(Some(Operand::plain(Name::Chain, span)));
            }
            (Some("offsets"), _) => match offsets(&item) {
                None => return fault(span, "expected four pairs of offsets"),
                offsets => tex.gather_offsets = offsets,
            },
            (Some(_), _) => tex
                .other_items
                .push(single_spaced(&self.text[start as usize..self.position() as usize])),
            (None, _) => self.texture_flag(tex, &item),
        }
        Ok(None)
    }

    fn texture_flag(&mut self, tex: &mut Tex, flag: &str) {
        match (flag, flag.parse()) {
            ("texture non-uniform", _) => tex.texture_non_uniform = true,
            ("sampler non-uniform", _) => tex.sampler_non_uniform = true,
            ("sparse", _) => tex.sparse = true,
            ("implicit lod", _) => tex.implicit_lod = true,
            (_, Ok(dim)) => {
                tex.dim = Some(dim);
                self.releases.narrow(since(26, 0));
            }
            _ => {
                self.releases.narrow(clues::of_word(flag));
                tex.other_items.push(flag.into());
            }
        }
    }
}

/// `{ (0, 1), (1, 1), (-1, 0), (0, 0) }`.
fn offsets(text: &str) -> Option<[[i8; 2]; 4]> {
    let numbers = text.split(['{', '}', '(', ')', ',', ' ']).filter(|number| !number.is_empty());
    let numbers: Vec<i8> = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
    numbers.as_chunks::<2>().0.try_into().ok()
}
