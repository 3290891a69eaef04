//! Reads a `DCL` line.

use super::cursor::{Expected, Parsed, parse_channels};
use super::{Mention, Reader, Role, Statement, StatementKind, Use};
use crate::{Declaration, File, MemoryType, Resource, ReturnType, Semantic, WriteMask};
use nir_ir::diagnostic::Span;

impl Reader<'_> {
    pub(super) fn declaration(&mut self, statement: &mut Statement) -> Parsed {
        statement.kind = StatementKind::Declaration(None);
        statement.head = self.cursor.word(Role::Keyword, "`DCL`")?.1;
        let mut declaration = self.declared_range()?;
        let outcome = self.options(&mut declaration);
        statement.kind = StatementKind::Declaration(Some(self.source.program.declarations.len()));
        self.source.program.declarations.push(declaration);
        outcome
    }

    fn declared_range(&mut self) -> Parsed<Declaration> {
        let (file, start) = self.file()?;
        self.cursor.expect(b'[', "`[`")?;
        let outer = if self.cursor.eat(b']') { None } else { Some(self.range()?) };
        let (outer, (first, last, number)) = match outer {
            _ if self.cursor.eat_on_line(b'[') => (outer, self.range()?),
            Some(only) => (None, only),
            None => return Err(Expected("`[`")),
        };
        // On inputs and outputs, the outer bracket stands for the vertices.
        let buffer =
            outer.filter(|_| !matches!(file, File::In | File::Out)).map(|(buffer, ..)| buffer);
        let mention = Mention::new(file, first, start, Use::Declare);
        self.mention(Mention { last, number, buffer: buffer.or(Some(0)), ..mention });
        let dimension = buffer.map(|buffer| buffer as u32);
        Ok(Declaration { dimension, ..Declaration::new(file, first as u32, last as u32) })
    }

    /// `2]` or `2..5]`.
    fn range(&mut self) -> Parsed<(i32, i32, Span)> {
        let (first, span) = self.cursor.index()?;
        let mut last = first;
        if self.cursor.eat(b'.') {
            self.cursor.expect(b'.', "`..`")?;
            last = self.cursor.index()?.0;
        }
        self.cursor.expect(b']', "`]`")?;
        Ok((first, last, span))
    }

    fn options(&mut self, declaration: &mut Declaration) -> Parsed {
        declaration.usage_mask = self.write_mask()?;
        while self.cursor.eat(b',') {
            if self.cursor.is_at_label() {
                return Err(Expected("an option"));
            }
            if !self.resource_option(declaration)? && !self.option(declaration)? {
                let (_, span) = self.cursor.word(Role::Name, "an option")?;
                self.report_unknown("an option of this declaration", span);
                self.semantic_index()?;
            }
        }
        Ok(())
    }

    fn option(&mut self, declaration: &mut Declaration) -> Parsed<bool> {
        let cursor = &mut self.cursor;
        let word = cursor.peek_word().to_ascii_uppercase();
        if cursor.eat_word("ARRAY") {
            declaration.array_id = Some(self.arguments::<u32, 1>()?[0]);
        } else if cursor.eat_word("LOCAL") {
            declaration.local = true;
        } else if cursor.eat_word("INVARIANT") {
            declaration.invariant = true;
        } else if let Some(semantic) = &mut declaration.semantic
            && cursor.eat_word("STREAM")
        {
            semantic.streams = self.arguments()?;
        } else if declaration.semantic.is_none()
            && let Some(name) = cursor.keyword(Role::Name)
        {
            declaration.semantic = Some(Semantic::new(name, self.semantic_index()?));
        } else if let Some(interpolation) = cursor.keyword(Role::Name) {
            declaration.interpolation = Some(interpolation);
        } else if let Some(location) = cursor.keyword(Role::Name) {
            declaration.location = location;
        } else if let Some(channels) = word.strip_prefix("CYLWRAP_").and_then(parse_channels) {
            cursor.eat_word(&word);
            declaration.cylindrical_wrap = channels.into_iter().collect();
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn resource_option(&mut self, declaration: &mut Declaration) -> Parsed<bool> {
        let cursor = &mut self.cursor;
        let word = cursor.peek_word().to_ascii_uppercase();
        let resource = match (declaration.file, &mut declaration.resource) {
            (File::Sview, None) => {
                let Some(target) = cursor.keyword(Role::Name) else { return Ok(false) };
                Some(Resource::SamplerView { target, return_types: self.return_types()? })
            }
            (File::Image, None) => cursor.keyword(Role::Name).map(|target| Resource::Image {
                target,
                format: "PIPE_FORMAT_NONE".into(),
                writable: false,
                raw: false,
            }),
            (_, Some(Resource::Image { format, writable, raw, .. })) => {
                match word.as_str() {
                    "WR" => *writable = true,
                    "RAW" => *raw = true,
                    _ if word.starts_with("PIPE_FORMAT_") => *format = word.as_str().into(),
                    _ => return Ok(false),
                }
                return Ok(cursor.eat_word(&word));
            }
            (File::Buffer, _) => cursor.eat_word("ATOMIC").then_some(Resource::AtomicBuffer),
            (File::Memory, _) => cursor.keyword::<MemoryType>(Role::Name).map(Resource::Memory),
            _ => None,
        };
        Ok(resource.map(|resource| declaration.resource = Some(resource)).is_some())
    }

    /// One type for all channels, or four.
    fn return_types(&mut self) -> Parsed<[ReturnType; 4]> {
        let mut types = [ReturnType::Float; 4];
        for n in 0..4 {
            if n == 1 && !self.cursor.is_at(b',') {
                return Ok([types[0]; 4]);
            }
            self.cursor.expect(b',', "one return type or four")?;
            types[n] =
                self.cursor.keyword(Role::Name).ok_or(Expected("a return type such as `FLOAT`"))?;
        }
        Ok(types)
    }

    fn semantic_index(&mut self) -> Parsed<u32> {
        if !self.cursor.eat_on_line(b'[') {
            return Ok(0);
        }
        let index = self.cursor.unsigned(Role::Number)?;
        self.cursor.expect(b']', "`]`").map(|()| index)
    }

    /// Numbers in parentheses.
    pub(super) fn arguments<T: std::str::FromStr + Copy + Default, const N: usize>(
        &mut self,
    ) -> Parsed<[T; N]> {
        let mut values = [T::default(); N];
        for (n, value) in values.iter_mut().enumerate() {
            let (sign, what) = if n == 0 { (b'(', "`(`") } else { (b',', "`,`") };
            self.cursor.expect(sign, what)?;
            *value = self.cursor.digits(Role::Number, "a smaller number")?.0;
        }
        self.cursor.expect(b')', "`)`").map(|()| values)
    }

    pub(super) fn write_mask(&mut self) -> Parsed<WriteMask> {
        let in_order = |channels: &[u8]| {
            channels.is_sorted_by(|a, b| a < b).then(|| channels.iter().copied().collect())
        };
        let mask = self.cursor.channels("a write mask, in the order `xyzw`", in_order)?;
        Ok(mask.unwrap_or(WriteMask::XYZW))
    }
}
