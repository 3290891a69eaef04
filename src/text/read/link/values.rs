//! Looks up values. A use may come before its def, or have none.

use super::BodyLinker;
use crate::read::decode::constant;
use crate::read::statement::{Name, Operand};
use nir_ir::diagnostic::Span;
use nir_ir::{Def, DefId, Instr, InstrKind, Origin, Shape, Src, Swizzle};

/// A value that is used and not yet defined.
pub(super) struct Pending {
    first_use: Span,
    /// The constant that a use shows, and its likely bit size.
    constant: Option<(Span, u8)>,
}

impl BodyLinker<'_, '_> {
    /// A def that the text has no name for.
    pub(super) fn spare_def(&mut self, shape: Shape) -> Def {
        self.scope.first_spare.get_or_insert(self.spare_number);
        self.spare_number += 1;
        Def { shape, number: self.spare_number - 1, mark: None }
    }

    pub(super) fn unknown_value(&mut self) -> DefId {
        let def = self.spare_def(Shape::UNKNOWN);
        self.body.create(Instr::new(InstrKind::External, [], Some(def), Origin::NONE))
    }

    /// The value `number`, as used at `span`.
    pub(super) fn value(&mut self, number: u32, span: Span) -> DefId {
        self.scope.values.get(number).unwrap_or_else(|| {
            let def = Def { shape: Shape::UNKNOWN, number, mark: None };
            let id = self.body.create(Instr::new(InstrKind::External, [], Some(def), Origin::NONE));
            self.pending.insert(id, Pending { first_use: span, constant: None });
            self.scope.values.insert(number, id);
            id
        })
    }

    /// Takes an instruction out. It stands in for its value until a line defines that again.
    pub(super) fn retract(&mut self, id: DefId) {
        self.body.remove(id);
        self.pending.insert(id, Pending { first_use: 0..0, constant: None });
    }

    /// Creates the instruction that defines a written value, in the place of its stand-in if an
    /// earlier line used it.
    pub(super) fn define(&mut self, instr: Instr, number: u32) -> DefId {
        let earlier = self.scope.values.get(number);
        if let Some(id) = earlier.filter(|id| self.pending.remove(id).is_some()) {
            self.body.set_srcs(id, instr.srcs().iter().copied());
            let target = &mut self.body[id];
            (target.kind, target.def, target.origin, target.notes) =
                (instr.kind, instr.def, instr.origin, instr.notes);
            return id;
        }
        if earlier.is_some() {
            let (map, origin) = (self.dump.map, self.dump.origin());
            let span = map.def_name(origin).unwrap_or_else(|| map.content(origin));
            let message = format!("`{}` is already defined", &map.text[span.clone()]);
            self.dump.report("redefined-value", span, message);
            self.dump.out.has_lost_line = true;
        }
        let id = self.body.create(instr);
        self.scope.values.insert(number, id);
        id
    }

    /// What an operand reads, without its modifiers and swizzle. `bit_size` is a guess at its
    /// size, for a constant that has no other trace.
    pub(super) fn source(&mut self, operand: &Operand, bit_size: u8) -> Src {
        let def = match &operand.name {
            Name::Value(number) => self.value(*number, self.dump.span(&operand.span)),
            Name::Register => self.read_register(operand.register.as_ref().expect("it names one")),
            Name::Chain => self.chain(&operand.span),
            Name::Literal => self.literal(self.dump.text(&operand.constant), bit_size),
        };
        if !operand.constant.is_empty()
            && !self.pending.is_empty()
            && let Some(pending) = self.pending.get_mut(&def)
            && (pending.constant.is_none() || self.dump.text(&operand.constant).starts_with("(0x"))
        {
            pending.constant = Some((self.dump.span(&operand.constant), bit_size));
        }
        def.into()
    }

    /// A number in place of a value. Its origin tells it from a constant that has a name.
    pub(super) fn literal(&mut self, text: &str, bit_size: u8) -> DefId {
        let id = self.unknown_value();
        self.make_constant(id, text, bit_size);
        if self.body[id].as_const().is_some() {
            self.body[id].origin = self.dump.origin();
        }
        id
    }

    fn make_constant(&mut self, id: DefId, text: &str, bit_size: u8) {
        let bit_size = match constant::likely_bit_size(text) {
            1 => 1,
            likely if bit_size <= 1 => likely,
            _ => bit_size,
        };
        let values =
            constant::group(text, bit_size).filter(|values| values.len() <= nir_ir::MAX_COMPONENTS);
        if let (Some(values), Some(def)) = (values, &mut self.body[id].def) {
            def.shape = Shape::new(values.len() as u8, bit_size);
            self.body[id].kind = InstrKind::Const(values);
        }
    }

    /// The swizzle that is written on a use of `def`, and its number of letters. From 25.1 on, the
    /// value's label comes first.
    pub(super) fn swizzle(&mut self, operand: &Operand, def: DefId) -> Option<(Swizzle, usize)> {
        if operand.suffix.is_empty() {
            return None;
        }
        let label = self.body[def].label();
        let suffix = self.dump.text(&operand.suffix);
        if let (None, Some(swizzle)) = (label, Swizzle::from_letters(suffix)) {
            return Some((swizzle, suffix.len()));
        }
        let label = label.filter(|_| operand.constant.is_empty());
        let letters = match label.and_then(|label| suffix.strip_prefix(label)) {
            Some("") => return None,
            Some(rest) => rest.strip_prefix('.').unwrap_or(suffix),
            None if self.body[def].kind == InstrKind::External => suffix.rsplit_once('.')?.1,
            None => suffix,
        };
        let swizzle = Swizzle::from_letters(letters);
        if swizzle.is_none() {
            let message = format!("`{letters}` is no swizzle");
            self.dump.report("syntax", self.dump.span(&operand.suffix), message);
        }
        Some((swizzle?, letters.len()))
    }

    /// Reports each value that stayed undefined, at its first use.
    pub(super) fn finish_values(&mut self) {
        let mut undefined: Vec<_> = self.pending.drain().collect();
        undefined.sort_by_key(|&(id, _)| id);
        self.dump.out.has_undefined |= !undefined.is_empty();
        for (id, Pending { first_use, constant }) in undefined {
            let text = &self.dump.map.text;
            if let Some((span, bit_size)) = constant {
                self.make_constant(id, &text[span], bit_size);
            }
            if !self.dump.out.has_lost_line {
                let span = name_in(text, first_use);
                let message = format!("`{}` is not defined", &text[span.clone()]);
                self.dump.report("undefined-value", span, message);
            }
        }
    }
}

/// The value's name within an operand such as `-abs(ssa_2.x)`.
fn name_in(text: &str, operand: Span) -> Span {
    let written = &text[operand.clone()];
    let Some((start, sigil)) =
        ["%", "ssa_"].iter().find_map(|sigil| Some((written.find(sigil)?, sigil.len())))
    else {
        return operand;
    };
    let digits = written[start + sigil..].bytes().take_while(u8::is_ascii_digit).count();
    operand.start + start..operand.start + start + sigil + digits
}
