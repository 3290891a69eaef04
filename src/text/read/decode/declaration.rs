//! Header fields, functions and old registers.

use smol_str::SmolStr;

use super::operand::shape_of;
use super::{Decoded, Decoder, fault, single_spaced};
use crate::diagnostic::Diagnostic;
use crate::ir::{Function, HeaderField, Mark, Origin, Param, RegDecl, Shape};
use crate::limits;
use crate::text::read::releases::{self, between, since, until};
use crate::text::read::statement::Meaning;
use crate::text::read::syntax::{LineKind, TokenKind};

/// More would be no parameter list, and would take memory that the text does not.
const MOST_PARAMS: usize = 4096;

fn field(key: &str, value: Option<&str>) -> Meaning {
    let (key, value) = (single_spaced(key), value.map(single_spaced));
    Meaning::Field(Box::new(HeaderField { key, value, origin: Origin::NONE }))
}

impl Decoder<'_> {
    pub(super) fn field(&mut self) -> Meaning {
        let key = self.eat_text(TokenKind::Key).unwrap_or_default().trim_end_matches([':', ' ']);
        let value = self.eat_text(TokenKind::Text).unwrap_or_default();
        self.releases.narrow(releases::of_field(&single_spaced(key), value));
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
        if signature.contains("returning") {
            self.releases.narrow(until(18, 1));
            function.params = vec![Param::default(); signature.matches(',').count()];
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
        self.eat(TokenKind::Signature);
        self.recover(|line| line.expect(TokenKind::OpenBrace, "`{`"));
        Meaning::Impl(name)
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
            return fault(name.span, message)
                .map_err(|fault| Box::new(Diagnostic { code: "limit", ..*fault }));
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
