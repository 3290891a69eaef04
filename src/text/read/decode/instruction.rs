//! Instruction lines: what they all share, and the kinds that need little code.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Decoded, Decoder, clues, constant, fault, names, single_spaced};
use crate::dialect::float_controls;
use crate::read::statement::{Action, Dest, Meaning, Name, Operand, Operation, number_of};
use crate::read::token::TokenKind;
use crate::releases::{Releases, since, until};
use nir_ir::{
    Alu, Def, FloatControls, Indices, InstrKind, Intrinsic, Jump, Notes, Opaque, OpaqueKind,
    ParallelCopy, Shape,
};

impl Operation {
    pub(super) fn new(action: Action, operands: impl IntoIterator<Item = Operand>) -> Self {
        let operands = operands.into_iter().collect();
        Self { dest: Dest::None, action, operands, saturate: false, notes: None }
    }

    pub(super) fn plain(kind: InstrKind, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self::new(Action::Plain(kind), operands)
    }
}

pub(super) fn opaque(kind: OpaqueKind, name: &str, indices: Indices) -> InstrKind {
    InstrKind::Opaque(Box::new(Opaque { kind, name: single_spaced(name), indices }))
}

impl Decoder<'_> {
    pub(super) fn instruction(&mut self) -> Meaning {
        use TokenKind::*;
        if self.is_parallel_copy() {
            let start = self.next;
            match self.parallel_copy() {
                Ok(entries) => return Meaning::ParallelCopy(entries),
                Err(_) => self.next = start,
            }
        }
        let has_dest = matches!(self.peek_kind(), Some(Mark | Size | Def | WrittenRegister | Star));
        let (mut dest, label) =
            has_dest.then(|| self.recover(Self::dest)).flatten().unwrap_or((Dest::None, None));
        if has_dest {
            self.recover(|line| line.expect(Equals, "`=`"));
        }
        let start = self.next;
        let read =
            self.fault.is_none().then(|| self.recover(|line| line.operation(&mut dest))).flatten();
        let mut operation = read.unwrap_or_else(|| self.unreadable(start));
        if has_dest && matches!(dest, Dest::None) {
            dest = self.lost_dest();
        }
        operation.dest = dest;
        self.annotate(&mut operation, label);
        Meaning::Instruction(operation)
    }

    fn operation(&mut self, dest: &mut Dest) -> Decoded<Operation> {
        let has_dest = !matches!(dest, Dest::None);
        match self.peek_kind() {
            Some(TokenKind::Opcode | TokenKind::ResultType) if self.is_texture() => self.texture(),
            Some(TokenKind::Opcode) => self.sketched_intrinsic(dest).map_or_else(|| self.alu(), Ok),
            Some(TokenKind::IntrinsicName | TokenKind::Keyword) => self.intrinsic(),
            Some(TokenKind::LoadConst) => self.load_const(dest),
            Some(TokenKind::DerefKind) => self.deref(),
            Some(TokenKind::Phi) => self.phi(),
            Some(TokenKind::Undefined) => Ok(self.keyword(InstrKind::Undef)),
            Some(TokenKind::Jump) if !has_dest => Ok(self.jump()),
            Some(TokenKind::Goto) if !has_dest => self.goto(),
            Some(TokenKind::Call) if !has_dest => self.call(),
            _ => self.missing("an opcode"),
        }
    }

    /// Keeps the text from token `start` on, and the values that it names.
    fn unreadable(&mut self, start: usize) -> Operation {
        self.next = self.tokens.len();
        let tokens = &self.tokens[start..];
        let values = tokens.iter().filter(|token| token.kind == TokenKind::Value);
        let operands = values.filter_map(|&token| {
            let name = Name::Value(number_of(self.text_of(token))?);
            Some(Operand::plain(name, token.start..token.end))
        });
        let text = tokens.first().map_or("", |first| self.text[first.start as usize..].trim_end());
        Operation::plain(opaque(OpaqueKind::Unreadable, text, Indices::default()), operands)
    }

    /// An intrinsic as people write it, with no size and no `@`: `ssa_2 = load_ubo(ssa_0, ssa_1)`.
    fn sketched_intrinsic(&mut self, dest: &Dest) -> Option<Operation> {
        let name = self.text_of(
            self.peek().filter(|_| matches!(dest, Dest::Value(def) if def.shape.bit_size == 0))?,
        );
        let op =
            names::intrinsic_op(name, false, true).filter(|_| names::alu_op(name).is_none())?;
        let action =
            Action::Plain(InstrKind::Intrinsic(Intrinsic { op, indices: Indices::default() }));
        Some(Operation { action, ..self.unreadable(self.next) })
    }

    /// The value before the `=` of a line whose start is broken.
    fn lost_dest(&self) -> Dest {
        let name =
            self.text.split_once('=').and_then(|(before, _)| before.split_whitespace().next_back());
        let number = name.filter(|name| name.contains('%') || name.contains("ssa_"));
        let number = number.and_then(|name| number_of(name.rsplit(['%', '_']).next()?));
        number.map_or(Dest::None, |number| {
            Dest::Value(Def { shape: Shape::UNKNOWN, number, mark: None })
        })
    }

    /// Keeps the label, and what follows the instruction unless the printer would write that itself.
    fn annotate(&mut self, operation: &mut Operation, label: Option<&str>) {
        let last = self.tokens.iter().rposition(|token| {
            token.kind != TokenKind::Note && !self.text_of(*token).starts_with("(pass_")
        });
        let comment =
            self.comments().last().and_then(|(at, text)| (Some(at) == last).then_some(text));
        let is_derived =
            |text: &&str| text.starts_with(['&', '(']) || text.starts_with("ptr_stride=");
        let aside = self
            .peek()
            .map(|token| self.text[token.start as usize..].trim_end())
            .filter(|&text| text != ";");
        let path = comment.filter(|text| text.starts_with('&'));
        let member_format = path.and_then(|path| path.strip_suffix(')')?.rsplit_once(" ("));
        let mut comment = aside.or(comment.filter(|text| !is_derived(text)));
        if let Action::Plain(InstrKind::Alu(alu)) = &mut operation.action
            && let Some((controls, remark)) = comment.and_then(float_controls)
        {
            alu.float_controls |= controls;
            comment = Some(remark).filter(|remark| !remark.is_empty());
            self.releases.narrow(if comment.is_none() { since(26, 1) } else { Releases::ANY });
        }
        let is_partial = matches!(operation.action, Action::Plain(InstrKind::Tex(_)))
            && self.has(TokenKind::Elision);
        if label.is_some() || comment.is_some() || member_format.is_some() || is_partial {
            operation.notes = Some(Arc::new(Notes {
                label: label.map(Into::into),
                comment: comment.map(single_spaced),
                member_format: member_format.map(|(_, format)| format.into()),
                is_partial,
            }));
        }
    }

    fn keyword(&mut self, kind: InstrKind) -> Operation {
        self.next();
        Operation::plain(kind, [])
    }

    fn jump(&mut self) -> Operation {
        let jump = match self.peek().map(|token| self.text_of(token)) {
            Some("break") => Jump::Break,
            Some("continue") => Jump::Continue,
            Some("halt") => Jump::Halt,
            Some("abort") => Jump::Abort,
            _ => Jump::Return,
        };
        if jump == Jump::Abort {
            self.releases.narrow(since(26, 2));
        }
        self.keyword(InstrKind::Jump(jump))
    }

    fn alu(&mut self) -> Decoded<Operation> {
        let written = self.eat_text(TokenKind::Opcode).unwrap_or_default();
        let (name, suffixes) = written.split_at(written.find(['!', '.']).unwrap_or(written.len()));
        let has = |suffix| !suffixes.is_empty() && suffixes.split('.').any(|own| own == suffix);
        let is_known =
            suffixes.split('.').all(|suffix| matches!(suffix, "" | "!" | "sat" | "nsw" | "nuw"));
        let op = names::alu_op(name).filter(|_| is_known);
        let kind = match op {
            Some(op) => InstrKind::Alu(Alu {
                float_controls: if has("!") { FloatControls::BANG } else { FloatControls::empty() },
                no_signed_wrap: has("nsw"),
                no_unsigned_wrap: has("nuw"),
                ..op.into()
            }),
            None => opaque(OpaqueKind::UnknownAlu, written, Indices::default()),
        };
        let saturate = has("sat") && op.is_some();
        match name {
            "fmov" | "imov" => self.releases.narrow(until(19, 1)),
            _ if saturate => self.releases.narrow(until(23, 2)),
            _ if has("!") => self.releases.narrow(until(26, 0)),
            _ => {}
        }
        if let Some(op) = op {
            self.releases.narrow(clues::of_alu(op));
        }
        let count = op.map_or(usize::MAX, |op| op.info().srcs.len());
        let operands = self.bracketed(|line| line.list(count, Self::operand))?;
        Ok(Operation { operands, saturate, ..Operation::plain(kind, []) })
    }

    /// Items with commas between them. After `enough` of them, anything but a comma ends the list.
    pub(super) fn list(
        &mut self,
        enough: usize,
        mut item: impl FnMut(&mut Self) -> Decoded<Operand>,
    ) -> Decoded<SmallVec<[Operand; 2]>> {
        let mut items = SmallVec::new();
        while !self.is_done()
            && (items.len() < enough || self.peek_kind() == Some(TokenKind::Comma))
        {
            if !items.is_empty() {
                self.expect(TokenKind::Comma, "`,`")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn load_const(&mut self, dest: &mut Dest) -> Decoded<Operation> {
        self.next();
        let token = self
            .eat(TokenKind::Number)
            .map_or_else(|| self.expect(TokenKind::Constant, "a value in parentheses"), Ok)?;
        let text = self.text_of(token);
        let written = if let Dest::Value(def) = dest { def.shape.bit_size } else { 0 };
        let bit_size = if written == 0 { constant::likely_bit_size(text) } else { written };
        let is_closed = text.starts_with('(') == text.ends_with(')');
        let Some(values) = constant::group(text, bit_size)
            .filter(|values| is_closed && values.len() <= nir_ir::MAX_COMPONENTS)
        else {
            return fault(token.start..token.end, "expected at most 16 numbers in parentheses");
        };
        while self.eat(TokenKind::Equals).is_some() {
            self.expect(TokenKind::Constant, "another reading of the value")?;
        }
        if text.contains("/*") {
            self.releases.narrow(until(21, 3));
        } else if self.text[token.start as usize..].contains('=') {
            self.releases.narrow(since(22, 0));
        }
        let readings = &self.text[token.start as usize..self.position() as usize];
        self.releases.narrow(clues::of_readings(readings));
        if let (Dest::Value(def), 0) = (dest, written) {
            def.shape = Shape::new(values.len() as u8, bit_size);
        }
        Ok(Operation::plain(InstrKind::Const(values), []))
    }

    fn phi(&mut self) -> Decoded<Operation> {
        self.next();
        let mut preds = SmallVec::new();
        let operands = self.list(usize::MAX, |line| {
            preds.push(line.block_name()?);
            line.expect(TokenKind::Colon, "`:`")?;
            line.operand()
        })?;
        if !preds.is_sorted() {
            self.releases.narrow(until(25, 0));
        }
        Ok(Operation::new(Action::Phi(preds), operands))
    }

    fn goto(&mut self) -> Decoded<Operation> {
        self.next();
        let target = self.block_name()?;
        if self.eat(TokenKind::Keyword).is_none() {
            return Ok(Operation::new(Action::Goto(smallvec![target]), []));
        }
        let condition = self.operand()?;
        self.expect(TokenKind::Keyword, "`else`")?;
        Ok(Operation::new(Action::Goto(smallvec![target, self.block_name()?]), [condition]))
    }

    fn is_parallel_copy(&self) -> bool {
        let mut after_equals =
            self.tokens.iter().skip_while(|token| token.kind != TokenKind::Equals).skip(1);
        let source = after_equals.find(|token| token.kind != TokenKind::Comment);
        source.is_some_and(|token| {
            matches!(token.kind, TokenKind::Value | TokenKind::Register | TokenKind::Star)
        })
    }

    fn parallel_copy(&mut self) -> Decoded<Vec<Operation>> {
        let mut entries = Vec::new();
        while !self.is_done() {
            let writes_register = self.eat(TokenKind::Star).is_some();
            let start = self.peek().map_or(0, |token| token.start);
            let (dest, _) = self.dest()?;
            let span = start..self.position();
            self.expect(TokenKind::Equals, "`=`")?;
            let copy = ParallelCopy {
                src_is_reg: self.eat(TokenKind::Star).is_some(),
                joins_previous: !entries.is_empty(),
            };
            let mut entry = Operation::plain(InstrKind::ParallelCopy(copy), [self.operand()?]);
            match dest {
                Dest::Value(handle) if writes_register => {
                    entry.operands.push(Operand::plain(Name::Value(handle.number), span))
                }
                _ => entry.dest = dest,
            }
            entries.push(entry);
            if !self.is_done() {
                self.expect(TokenKind::Semicolon, "`;`")?;
            }
        }
        self.releases.narrow(until(25, 3));
        Ok(entries)
    }
}
