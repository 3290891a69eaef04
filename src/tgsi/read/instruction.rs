//! Reads an instruction and its operands.

use strum::VariantArray;

use super::cursor::{Expected, Parsed};
use super::{Mention, Reader, Role, Statement, StatementKind, Use, warning};
use crate::{Dst, File, Index, Indirect, Instruction, Kind, Opcode, Register, Src, Swizzle};
use nir_ir::Origin;
use nir_ir::diagnostic::{Span, closest};

/// What Mesa's tokens can hold: two destinations, five sources and four offsets.
const MAX_OPERANDS: usize = 11;

/// An opcode's word in upper case, taken apart.
#[derive(Debug)]
pub struct Spelling<'a> {
    pub name: &'a str,
    saturate: bool,
    precise: bool,
}

impl<'a> Spelling<'a> {
    pub fn of(word: &'a str) -> Self {
        let without_precise = word.strip_suffix("_PRECISE");
        let without_saturate = without_precise.unwrap_or(word).strip_suffix("_SAT");
        let name = without_saturate.or(without_precise).unwrap_or(word);
        Self { name, saturate: without_saturate.is_some(), precise: without_precise.is_some() }
    }

    /// The opcode that an unknown name was probably meant to be.
    pub fn suggestion(&self) -> Option<&'static str> {
        let current = Opcode::VARIANTS.iter().filter(|opcode| opcode.is_current());
        closest(self.name, current.map(|opcode| opcode.info().name))
    }
}

impl Reader<'_> {
    pub(super) fn instruction(&mut self, statement: &mut Statement) -> Parsed {
        let has_label = self.cursor.is_at_label();
        if has_label {
            self.cursor.word(Role::Label, "a number")?;
            self.cursor.eat(b':');
        }
        let written = self.cursor.peek_word();
        let word = written.to_ascii_uppercase();
        let spelling = Spelling::of(&word);
        let opcode = Opcode::named(spelling.name).unwrap_or(Opcode::UNKNOWN);
        if !self.is_instruction(opcode, has_label, written == word) {
            return Err(Expected("a statement"));
        }
        statement.head = self.cursor.word(Role::Opcode, "an opcode")?.1;
        if opcode == Opcode::UNKNOWN {
            let advice = spelling.suggestion().map(|name| format!("; did you mean `{name}`?"));
            let message =
                format!("`{}` is not a TGSI opcode{}", spelling.name, advice.unwrap_or_default());
            self.source.diagnostics.push(warning("unknown-opcode", &statement.head, message));
        }
        let mut instruction = Instruction::new(opcode, None, [], Origin::at_line(self.line));
        (instruction.saturate, instruction.precise) = (spelling.saturate, spelling.precise);
        let outcome = self.operands(&mut instruction, statement);
        statement.kind = StatementKind::Instruction(self.source.program.instructions.len());
        self.source.program.instructions.push(instruction);
        self.source.instructions.push(self.source.statements.len());
        outcome
    }

    /// Tells an instruction from prose, in which "if", "or" and "end" are words too.
    fn is_instruction(&mut self, opcode: Opcode, has_label: bool, is_upper_case: bool) -> bool {
        let (start, word) = (self.cursor.at, self.cursor.peek_word());
        self.cursor.skip_gap();
        self.cursor.at += word.len();
        let has_operand = self.is_at_operand();
        let ends_line = !self.cursor.continues_line() || self.cursor.ahead().is_empty();
        self.cursor.at = start;
        let is_likely = match opcode {
            Opcode::UNKNOWN => {
                has_operand && !ends_line || is_upper_case && (has_label || ends_line)
            }
            _ => has_label || is_upper_case || has_operand || opcode.info().operand_count() == 0,
        };
        is_likely && word.starts_with(|letter: char| letter.is_ascii_alphabetic())
    }

    fn is_at_operand(&self) -> bool {
        let names_file =
            self.cursor.is_word_before('[') && self.cursor.peek_word().parse::<File>().is_ok();
        names_file || self.cursor.is_at(b'-') || self.cursor.is_at(b'|')
    }

    fn operands(&mut self, instruction: &mut Instruction, statement: &mut Statement) -> Parsed {
        let info = instruction.opcode.info();
        let starts_immediate = self.cursor.peek_word().eq_ignore_ascii_case("IMM");
        let is_unexpected =
            self.is_at_operand() && self.cursor.continues_line() && !starts_immediate;
        if info.operand_count() > 0 || is_unexpected {
            self.operand(instruction, statement)?;
            while self.cursor.eat(b',') {
                let lacks_sources =
                    instruction.srcs.len() < info.srcs.len() && self.cursor.is_word_before('[');
                match lacks_sources || self.is_at_operand() {
                    true => self.operand(instruction, statement)?,
                    false => self.trailing_word(instruction)?,
                }
            }
        }
        if self.cursor.eat(b':') {
            instruction.label = Some(self.cursor.unsigned(Role::Label)?);
        }
        Ok(())
    }

    fn operand(&mut self, instruction: &mut Instruction, statement: &mut Statement) -> Parsed {
        let info = instruction.opcode.info();
        if statement.operands.len() == MAX_OPERANDS {
            return Err(Expected("fewer operands"));
        }
        let start = self.cursor.text.len() - self.cursor.ahead().len();
        let is_unknown = instruction.opcode == Opcode::UNKNOWN;
        let guessed_dst = is_unknown && statement.operands.is_empty() && self.looks_like_dst();
        let position = instruction.srcs.len() + instruction.offsets.len();
        if instruction.dsts.len() < info.dsts.len() || guessed_dst {
            let register = self.register(Use::Write(instruction.dsts.len()))?;
            instruction.dsts.push(Dst { register, mask: self.write_mask()? });
        } else if instruction.target.is_some()
            || info.kind == Kind::Sample && position >= info.srcs.len()
        {
            // Texel offsets follow the target or, where there is none, the sources.
            let register = self.register(Use::Read(position))?;
            let three = |letters: &[u8]| {
                <[u8; 3]>::try_from(letters).ok().map(|[x, y, z]| Swizzle([x, y, z, z]))
            };
            let swizzle =
                self.cursor.channels("three channels", three)?.unwrap_or(Swizzle([0, 1, 2, 2]));
            instruction.offsets.push(Src::from(register).swizzled(swizzle));
        } else {
            instruction.srcs.push(self.src(position)?);
        }
        statement.operands.push(start..self.cursor.at);
        Ok(())
    }

    /// Whether the first operand of an unknown opcode has neither modifiers nor a swizzle.
    fn looks_like_dst(&self) -> bool {
        let operand = self.cursor.ahead().split([',', '\n']).next().unwrap_or_default().trim_end();
        let letters = operand.rsplit_once("].").map_or("", |(_, letters)| letters);
        !operand.starts_with(['-', '|']) && letters.len() < 4
    }

    fn trailing_word(&mut self, instruction: &mut Instruction) -> Parsed {
        let lacks_sources = instruction.srcs.len() < instruction.opcode.info().srcs.len();
        if self.cursor.is_at_label() || lacks_sources && !self.cursor.continues_line() {
            return Err(Expected("an operand"));
        }
        if let Some(target) = self.cursor.keyword(Role::Name) {
            instruction.target = Some(target);
        } else if let Some(qualifier) = self.cursor.keyword(Role::Name) {
            instruction.qualifiers.push(qualifier);
        } else if lacks_sources {
            return Err(Expected("a register such as `TEMP[0]`"));
        } else {
            let (word, span) = self.cursor.word(Role::Name, "an operand")?;
            match word.to_ascii_uppercase() {
                format if format.starts_with("PIPE_FORMAT_") => {
                    instruction.format = Some(format.into())
                }
                _ => self.report_unknown("a target, a qualifier or a format", span),
            }
        }
        Ok(())
    }

    fn src(&mut self, position: usize) -> Parsed<Src> {
        let (negate, absolute) = (self.cursor.eat(b'-'), self.cursor.eat(b'|'));
        let register = self.register(Use::Read(position))?;
        let four = |letters: &[u8]| letters.try_into().ok().map(Swizzle);
        let swizzle =
            self.cursor.channels("a swizzle of four channels", four)?.unwrap_or(Swizzle::IDENTITY);
        if absolute {
            self.cursor.expect(b'|', "`|`")?;
        }
        Ok(Src { register, swizzle, negate, absolute })
    }

    /// A register file, and where its name starts.
    pub(super) fn file(&mut self) -> Parsed<(File, usize)> {
        let length = self.cursor.peek_word().len();
        let file =
            self.cursor.keyword(Role::File).ok_or(Expected("a register such as `TEMP[0]`"))?;
        Ok((file, self.cursor.at - length))
    }

    fn register(&mut self, usage: Use) -> Parsed<Register> {
        let (file, start) = self.file()?;
        self.cursor.expect(b'[', "`[`")?;
        let outer = self.index()?;
        let (dimension, (index, number)) = match self.cursor.eat_on_line(b'[') {
            true => (Some(outer.0), self.index()?),
            false => (None, outer),
        };
        let buffer = match dimension.filter(|_| !matches!(file, File::In | File::Out)) {
            Some(dimension) => dimension.indirect.is_none().then_some(dimension.offset),
            None => Some(0),
        };
        let mention = Mention::new(file, index.offset, start, usage);
        self.mention(Mention { number, buffer, is_indirect: index.indirect.is_some(), ..mention });
        Ok(Register { file, dimension, index })
    }

    /// What follows `[`, and the place of its number.
    fn index(&mut self) -> Parsed<(Index, Span)> {
        let mut indirect = self.cursor.is_word_before('[').then(|| self.address()).transpose()?;
        let (offset, number) = match indirect.is_some() && self.cursor.is_at(b']') {
            true => (0, self.cursor.at..self.cursor.at),
            false => self.cursor.signed()?,
        };
        self.cursor.expect(b']', "`]`")?;
        if let Some(indirect) = &mut indirect
            && self.cursor.continues_line()
            && self.cursor.is_at(b'(')
        {
            [indirect.array_id] = self.arguments()?;
        }
        Ok((Index { offset, indirect }, number))
    }

    fn address(&mut self) -> Parsed<Indirect> {
        let (file, start) = self.file()?;
        self.cursor.expect(b'[', "`[`")?;
        let (index, number) =
            self.cursor.digits::<i16>(Role::Number, "an index within the limit of 32767")?;
        self.cursor.expect(b']', "`]`")?;
        let position = self.source.mentions.len();
        let mention = Mention::new(file, index.into(), start, Use::Address(0));
        self.mention(Mention { number, ..mention });
        let one = |letters: &[u8]| <[u8; 1]>::try_from(letters).ok();
        let [channel] = self.cursor.channels("one channel", one)?.unwrap_or_default();
        self.source.mentions[position].usage = Use::Address(channel);
        Ok(Indirect { file, index, channel, array_id: 0 })
    }
}
