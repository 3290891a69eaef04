//! Header fields, functions and old registers.

use std::ops::Range;

use smol_str::SmolStr;

use super::call::RETURNING;
use super::operand::shape_of;
use super::{Decoded, Decoder, clues, past_limit, single_spaced};
use crate::read::statement::Meaning;
use crate::read::token::{LineKind, TokenKind};
use crate::releases::{between, since, until};
use nir_ir::{Function, HeaderField, Mark, Origin, Param, RegDecl, Shape, limits};

/// More would be no parameter list, and would take memory that the text does not.
const MOST_PARAMS: usize = 4096;

fn field(key: &str, value: Option<&str>) -> Meaning {
    let (key, value) = (single_spaced(key), value.map(single_spaced));
    Meaning::Field(Box::new(HeaderField::new(key, value, Origin::NONE)))
}

impl Decoder<'_> {
    pub(super) fn field(&mut self) -> Meaning {
        let key = self.eat_text(TokenKind::Key).unwrap_or_default().trim_end_matches([':', ' ']);
        let value = self.eat_text(TokenKind::Text).unwrap_or_default();
        self.releases.narrow(clues::of_field(&single_spaced(key), value));
        field(key, Some(value))
    }

    /// The header lines that the grammar does not know: one with no colon, or an odd key.
    pub(super) fn stray_text(&mut self, kind: LineKind) -> Option<Meaning> {
        let text = self.text_of(self.peek().filter(|_| kind == LineKind::Other)?);
        let meaning = match text.split_once(": ") {
            Some((key, value)) if key.contains('.') && !key.contains(' ') => {
                field(key, Some(value))
            }
            _ if text.starts_with("Unhandled") => field(text, None),
            _ => return None,
        };
        self.next();
        Some(meaning)
    }

    pub(super) fn function_name(&mut self) -> SmolStr {
        self.next();
        let name = self.recover(|line| line.expect(TokenKind::Name, "a function's name"));
        name.map(|name| self.text_of(name).into()).unwrap_or_default()
    }

    pub(super) fn function(&mut self) -> Decoded<Meaning> {
        let mut function = Function { name: self.function_name(), ..Function::default() };
        let signature = self.eat_text(TokenKind::Signature).unwrap_or_default();
        let mut groups = signature
            .split('(')
            .skip(1)
            .map(|group| group.split(')').next().unwrap_or_default().trim());
        let params = groups.next().unwrap_or_default();
        function.attributes = groups.map(SmolStr::from).collect();
        if let Some((params, result)) = signature.rsplit_once(RETURNING) {
            self.releases.narrow(until(18, 1));
            let address = |name| Param { shape: Shape::scalar(32), name };
            function.params = vec![address(None); params.matches(',').count()];
            let has_result = !result.trim_start().starts_with("void");
            function.params.extend(has_result.then(|| address(Some("return".into()))));
        } else if let Some(count) = params.strip_suffix("params") {
            self.releases.narrow(between((18, 2), (24, 3)));
            let count = count.trim().parse().ok().filter(|&count| count <= MOST_PARAMS);
            function.params = vec![Param::default(); count.unwrap_or(0)];
        } else if signature.starts_with('(') {
            self.releases.narrow(since(25, 0));
            function.params =
                params.split(',').filter(|text| !text.is_empty()).map(param).collect();
        }
        Ok(Meaning::Function(Box::new(function)))
    }

    pub(super) fn function_body(&mut self) -> Meaning {
        let name = self.function_name();
        if self.eat(TokenKind::Signature).is_some() {
            self.named_params();
        }
        self.recover(|line| line.expect(TokenKind::OpenBrace, "`{`"));
        Meaning::Impl(name)
    }

    /// Splits the `vec4 a, returning float r` that was just read into types and names.
    fn named_params(&mut self) {
        let text = self.text;
        self.split_list(self.next - 1..self.next, |Range { start, end }| {
            let Some((ty, name)) = text[start as usize..end as usize].split_once(' ') else {
                return vec![(TokenKind::Signature, start..end)];
            };
            let (ty, name) = (ty.len() as u32, name.trim_start().len() as u32);
            vec![
                (TokenKind::Declarator, start..start + ty),
                (TokenKind::VariableName, end - name..end),
            ]
        });
    }

    pub(super) fn register_declaration(&mut self) -> Decoded<Meaning> {
        self.next();
        self.releases.narrow(until(23, 2));
        let early_mark = self.mark();
        let shape = self.size()?;
        let mark = early_mark.or(self.mark());
        self.eat(TokenKind::Keyword);
        let name = self.expect(TokenKind::Register, "a register")?;
        let name = self.register(name, 0)?;
        let Some(num_array_elems) =
            u32::try_from(name.base).ok().filter(|&count| count <= limits::ARRAY_ELEMENTS)
        else {
            let message =
                format!("a register array may have at most {} elements", limits::ARRAY_ELEMENTS);
            return past_limit(name.span, message);
        };
        let divergent = mark != Some(Mark::Uniform);
        Ok(Meaning::Register(name.number, RegDecl { shape, num_array_elems, divergent }))
    }
}

/// `32x4 tint`.
fn param(text: &str) -> Param {
    let mut words = text.split_whitespace();
    let shape = words.next().and_then(shape_of).unwrap_or(Shape::UNKNOWN);
    Param { shape, name: words.next().map(SmolStr::from) }
}
