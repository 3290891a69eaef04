//! Reads what `tgsi_dump` prints and `tgsi_text` accepts.
//!
//! Reading is total. As in Mesa, statements may share a line or span several, and the opcode says
//! whether operands follow. A statement that breaks keeps what was read of it and costs the rest of
//! its first line.

mod check;
mod cursor;
mod declaration;
mod instruction;
mod source;

pub use instruction::Spelling;
pub use source::{Mention, Role, Source, Statement, StatementKind, Use, Word};

use super::{Immediate, ImmediateType, PROPERTY_NAMES, Property, STAGE_NAMES};
use cursor::{Cursor, Expected, Parsed};
use nir_ir::diagnostic::{Diagnostic, Severity, Span};
use nir_ir::limits;
use nir_text::log::Masked;

/// Reads and checks one program, or a fragment of one.
pub fn read(text: &str) -> Source {
    read_into(Source::default(), text)
}

/// Reads a region of a log.
pub fn read_masked(masked: &Masked) -> Source {
    let diagnostics = masked.ignored.iter().map(unknown_text).collect();
    let source = Source { has_gaps: !masked.gaps.is_empty(), diagnostics, ..Source::default() };
    read_into(source, &masked.text)
}

fn warning(code: &'static str, span: &Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Severity::Warning, code, span.clone(), message)
}

fn unknown_text(span: &Span) -> Diagnostic {
    warning("unknown-text", span, "this is not TGSI, and is skipped")
}

fn read_into(source: Source, text: &str) -> Source {
    if let Some(refusal) = exceeded_limit(text) {
        return Source { diagnostics: vec![refusal], ..source };
    }
    let cursor = Cursor { text, ..Cursor::default() };
    let mut reader = Reader { cursor, source, line: 0, counted: 0 };
    while reader.cursor.skip_gap() {
        reader.statement();
    }
    let mut source = Source { words: reader.cursor.words, ..reader.source };
    let holes = lines_with_holes(text);
    source.has_gaps |= !holes.is_empty();
    check::check(&mut source);
    source.diagnostics.retain(|diagnostic| {
        let next = holes.partition_point(|line| line.end <= diagnostic.span.start);
        holes.get(next).is_none_or(|line| diagnostic.span.start < line.start)
    });
    source
}

/// Each with its line end.
fn lines(text: &str) -> impl Iterator<Item = Span> {
    text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some(*end - line.len()..*end)
    })
}

/// The lines with a `printf` hole, as TGSI in C sources has them. Nothing can be said of those.
fn lines_with_holes(text: &str) -> Vec<Span> {
    let is_conversion = |rest: &str| rest.starts_with(['s', 'u', 'd', 'i', 'f', 'c']);
    lines(text).filter(|line| text[line.clone()].split('%').skip(1).any(is_conversion)).collect()
}

fn exceeded_limit(text: &str) -> Option<Diagnostic> {
    lines(text).enumerate().find_map(|(number, line)| {
        let message = if number >= limits::SHADER_LINES {
            format!("this shader is longer than the limit of {} lines", limits::SHADER_LINES)
        } else if line.len() > limits::LINE_BYTES {
            format!("this line is longer than the limit of {} bytes", limits::LINE_BYTES)
        } else {
            return None;
        };
        Some(Diagnostic::error("limit", line.start..line.start, message))
    })
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    source: Source,
    /// The line of the current statement, and the offset up to which lines are counted.
    line: u32,
    counted: usize,
}

impl Reader<'_> {
    fn statement(&mut self) {
        let (start, first_word) = (self.cursor.at, self.cursor.words.len());
        self.line += self.cursor.text[self.counted..start].matches('\n').count() as u32;
        self.counted = start;
        let (span, head) = (start..start, start..start);
        let mut statement = Statement { span, head, line: self.line, ..Statement::default() };
        if let Err(expected) = self.dispatch(&mut statement) {
            self.recover(&mut statement, expected);
        }
        statement.span.end = self.cursor.at;
        statement.words = first_word..self.cursor.words.len();
        self.source.statements.push(statement);
    }

    fn dispatch(&mut self, statement: &mut Statement) -> Parsed {
        let word = self.cursor.peek_word();
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
        if self.source.program.stage.is_none()
            && let Some(&(stage, _)) = STAGE_NAMES.iter().find(|(_, name)| is(name))
        {
            statement.kind = StatementKind::Stage;
            statement.head = self.cursor.word(Role::Keyword, "a stage")?.1;
            self.source.program.stage = Some(stage);
            Ok(())
        } else if is("PROPERTY") {
            self.property(statement)
        } else if is("DCL") {
            self.declaration(statement)
        } else if is("IMM") {
            self.immediate(statement)
        } else {
            self.instruction(statement)
        }
    }

    /// Reports a broken statement, and goes on after its first line.
    fn recover(&mut self, statement: &mut Statement, Expected(what): Expected) {
        let (text, start) = (self.cursor.text, statement.span.start);
        let line = text[start..].lines().next().unwrap_or_default().trim_end();
        let end = start + line.len();
        self.cursor.skip_gap();
        let found = self.cursor.at.min(end)..end;
        self.cursor.rewind_to(end);
        while self.source.mentions.pop_if(|mention| mention.span.end > end).is_some() {}
        for span in statement.operands.iter_mut().chain([&mut statement.head]) {
            *span = span.start.min(end)..span.end.min(end);
        }
        statement.is_broken = true;
        if line.contains("...") || line.contains('…') {
            self.source.has_gaps = true;
        } else if statement.kind == StatementKind::Other {
            self.source.diagnostics.push(unknown_text(&(start..end)));
        } else {
            let message = format!("expected {what}");
            self.source.diagnostics.push(Diagnostic::error("syntax", found, message));
        }
    }

    /// A word from another release, or the number that Mesa prints for a value without a name.
    fn report_unknown(&mut self, what: &str, span: Span) {
        let message = format!("`{}` is not {what} of Mesa 25.0", &self.cursor.text[span.clone()]);
        let hint = Diagnostic::new(Severity::Hint, "unknown-word", span, message);
        self.source.diagnostics.push(hint);
    }

    fn property(&mut self, statement: &mut Statement) -> Parsed {
        statement.kind = StatementKind::Property;
        statement.head = self.cursor.word(Role::Keyword, "`PROPERTY`")?.1;
        let (name, span) = self.cursor.word(Role::Name, "a property's name")?;
        let name = name.to_ascii_uppercase();
        if !PROPERTY_NAMES.contains(&name.as_str()) {
            self.report_unknown("a property", span);
        }
        let mut values = Vec::new();
        while values.is_empty() || self.cursor.eat(b',') {
            if self.cursor.is_at_label() {
                return Err(Expected("a value"));
            }
            let sign = if self.cursor.eat(b'-') { "-" } else { "" };
            values.push(format!("{sign}{}", self.cursor.word(Role::Name, "a value")?.0));
        }
        let property = Property::new(&name, values.join(", ").to_ascii_uppercase());
        self.source.program.properties.push(property);
        Ok(())
    }

    fn immediate(&mut self, statement: &mut Statement) -> Parsed {
        let position = self.source.program.immediates.len();
        statement.kind = StatementKind::Immediate(position);
        self.source.program.immediates.push(Immediate { ty: ImmediateType::Uint32, words: [0; 4] });
        statement.head = self.cursor.word(Role::File, "`IMM`")?.1;
        let mut mention =
            Mention::new(super::File::Imm, position as i32, statement.head.start, Use::Declare);
        if self.cursor.eat(b'[') {
            (mention.first, mention.number) = self.cursor.signed()?;
            mention.last = mention.first;
            self.cursor.expect(b']', "`]`")?;
        }
        self.mention(mention);
        let ty = self.cursor.keyword(Role::Name).ok_or(Expected("a type such as `FLT32`"))?;
        let words = self.values(ty, statement)?;
        self.source.program.immediates[position] = Immediate { ty, words };
        Ok(())
    }

    fn values(&mut self, ty: ImmediateType, statement: &mut Statement) -> Parsed<[u32; 4]> {
        let mut words = [0; 4];
        self.cursor.expect(b'{', "`{`")?;
        for (n, value) in words.chunks_mut(if ty.is_64_bit() { 2 } else { 1 }).enumerate() {
            if n > 0 {
                self.cursor
                    .expect(b',', if ty.is_64_bit() { "two values" } else { "four values" })?;
            }
            let (bits, span) =
                self.cursor.number("a value of this type", |text| parse_value(ty, text))?;
            value.iter_mut().zip([bits, bits >> 32]).for_each(|(word, bits)| *word = bits as u32);
            statement.operands.push(span);
        }
        self.cursor.expect(b'}', "`}`")?;
        Ok(words)
    }

    /// Records a register that ends at the cursor.
    fn mention(&mut self, mut mention: Mention) {
        mention.span.end = self.cursor.at;
        mention.statement = self.source.statements.len();
        self.source.mentions.push(mention);
    }
}

/// The bits of a value. In a float, `0x` and all its digits is a bit pattern.
fn parse_value(ty: ImmediateType, text: &str) -> Option<u64> {
    let digits = if ty.is_64_bit() { 16 } else { 8 };
    let hex = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let is_float = matches!(ty, ImmediateType::Flt32 | ImmediateType::Flt64);
    if let Some(hex) = hex {
        let fits = hex.len() == digits || hex.len() < digits && !is_float;
        return u64::from_str_radix(hex, 16).ok().filter(|_| fits);
    }
    match ty {
        ImmediateType::Flt32 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        ImmediateType::Flt64 => text.parse::<f64>().ok().map(f64::to_bits),
        ImmediateType::Uint32 => text.parse::<u32>().ok().map(u64::from),
        ImmediateType::Int32 => text.parse::<i32>().ok().map(|value| value as u64),
        ImmediateType::Uint64 => text.parse().ok(),
        ImmediateType::Int64 => text.parse::<i64>().ok().map(|value| value as u64),
    }
}
