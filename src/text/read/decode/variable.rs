//! `decl_var` lines. Names are not escaped, so each word is known by its position.

use smol_str::SmolStr;

use super::{Decoded, Decoder, clues, constant, fault, names, past_limit};
use crate::read::statement::Meaning;
use crate::read::token::{LineToken, TokenKind};
use crate::releases::{since, until};
use nir_ir::{
    Access, ComponentMask, Element, GlslType, ImageKind, Initializer, Location, Placement, VarMode,
    Variable, limits,
};

const QUALIFIERS: &[&str] = &[
    "centroid",
    "sample",
    "patch",
    "invariant",
    "per_view",
    "per_primitive",
    "per_vertex",
    "bindless",
    "ray_query",
    "fb_fetch_output",
    "always_active_io",
];
pub(super) const PRECISIONS: &[&str] = &["highp", "mediump", "lowp"];

fn is_access(word: &str) -> bool {
    !Access::from_words([word]).is_empty()
        || word == "speculatable"
        || word.contains('-') && !word.contains('<')
}

fn is_image(word: &str) -> bool {
    GlslType::from_name(word).image_type().is_some_and(|image| image.kind == ImageKind::Image)
}

/// Which word is the type: the first that is no access, precision or image format.
fn type_position(words: &[&str]) -> Option<usize> {
    let is_plain = |&position: &usize| {
        let word = words[position];
        word != "none" && !is_access(word) && !PRECISIONS.contains(&word)
    };
    let mut candidates = (0..words.len()).filter(is_plain);
    let first = candidates.next()?;
    let is_format = GlslType::from_name(words[first]).element == Element::Opaque;
    Some(candidates.next().filter(|&second| is_format && is_image(words[second])).unwrap_or(first))
}

impl Decoder<'_> {
    pub(super) fn variable(&mut self) -> Decoded<Meaning> {
        self.next();
        let mut qualifiers: Vec<SmolStr> =
            std::iter::from_fn(|| self.eat_text(TokenKind::Qualifier)).map(SmolStr::from).collect();
        qualifiers.iter().for_each(|word| self.releases.narrow(clues::of_word(word)));
        let mode = qualifiers.pop_if(|last| !QUALIFIERS.contains(&last.as_str()));
        let mode = mode.map_or(VarMode::ShaderTemp, |mode| names::mode(&mode));
        let token = self.expect(TokenKind::Interpolation, "`INTERP_MODE_…`")?;
        let Ok(interpolation) = self.text_of(token).parse() else {
            return fault(token.start..token.end, "this is no interpolation mode");
        };
        let mut variable = Variable { qualifiers, interpolation, ..self.declarator(mode)? };
        variable.placement = self.eat_text(TokenKind::Location).map(placement);
        let slot = variable.location().and_then(Location::name);
        self.releases.narrow(clues::of_word(slot.unwrap_or_default()));
        while let Some(word) = self.eat_text(TokenKind::Declarator) {
            variable.compact |= word == "compact";
        }
        if self.eat(TokenKind::Equals).is_some() {
            let token = self.expect(TokenKind::Initializer, "an initializer")?;
            variable.initializer = Some(self.initializer(token, &variable.ty)?);
        }
        Ok(Meaning::Variable(Box::new(variable)))
    }

    /// From the access words to the name.
    fn declarator(&mut self, mode: VarMode) -> Decoded<Variable> {
        let first = self.next;
        let is_declarator = |token: &LineToken| token.kind == TokenKind::Declarator;
        let tokens: Vec<_> =
            self.tokens[first..].iter().copied().take_while(is_declarator).collect();
        self.next += tokens.len();
        let words: Vec<&str> = tokens.iter().map(|&token| self.text_of(token)).collect();
        let Some(position) = type_position(&words) else {
            return self.missing("a type");
        };
        let name = tokens.get(position + 1).map(|first| LineToken {
            kind: TokenKind::VariableName,
            start: first.start,
            end: self.position(),
        });
        let ty = GlslType::from_name(words[position]);
        check_nesting(ty.dims.len(), tokens[position])?;
        let mut variable = Variable::new(name.map_or("", |name| self.text_of(name)), mode, ty);
        self.attributes(&mut variable, &words[..position], is_image(words[position]));

        let kept = first + position + 1;
        let (before, after) = (&self.tokens[..kept], &self.tokens[self.next..]);
        self.tokens = before.iter().chain(&name).chain(after).copied().collect();
        self.next = kept + usize::from(name.is_some());
        Ok(variable)
    }

    fn attributes(&mut self, variable: &mut Variable, words: &[&str], is_image: bool) {
        let mut words = words.to_vec();
        variable.precision = words.pop_if(|last| PRECISIONS.contains(last)).map(SmolStr::from);
        variable.image_format =
            words.pop_if(|last| is_image && !is_access(last)).map(SmolStr::from);
        match words.as_slice() {
            [] => self.releases.narrow(until(23, 2)),
            ["none"] => self.releases.narrow(since(23, 3)),
            _ => variable.access = words.into_iter().map(SmolStr::from).collect(),
        }
    }

    fn initializer(&self, token: LineToken, ty: &GlslType) -> Decoded<Initializer> {
        let text = self.text_of(token).split(" error: ").next().unwrap_or_default();
        let depths = text.bytes().scan(0usize, |depth, byte| {
            *depth = (*depth + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
            Some(*depth)
        });
        check_nesting(depths.max().unwrap_or(0), token)?;
        if text.matches('{').count() != text.matches('}').count() {
            return fault(token.start..token.end, "the braces of this initializer do not match");
        }
        let scalar = |word: &str| {
            let is_wide = word.starts_with("0x") && word.len() > "0x00000000".len();
            let guessed = if is_wide { 64 } else { 32 };
            constant::scalar(word, ty.scalar_type().and_then(|ty| ty.bit_size).unwrap_or(guessed))
        };
        let words = text.split(['{', '}', ',', ' ']).filter(|word| !word.is_empty());
        Ok(Initializer { text: super::single_spaced(text), scalars: words.map(scalar).collect() })
    }
}

pub(super) fn check_nesting(depth: usize, token: LineToken) -> Decoded<()> {
    if depth <= limits::NESTING {
        return Ok(());
    }
    let message = format!("this is nested more deeply than the limit of {}", limits::NESTING);
    past_limit(token.start..token.end, message)
}

/// `(VARYING_SLOT_VAR2.yz, 1, 0)`.
fn placement(text: &str) -> Placement {
    let mut parts = text.trim_matches(['(', ')']).split(',').map(str::trim);
    let slot = parts.next().unwrap_or_default();
    let (slot, letters) = slot.split_once('.').unwrap_or((slot, ""));
    let mut number = || parts.next().and_then(|part| part.parse::<i64>().ok()).unwrap_or(0) as u32;
    let component =
        ComponentMask::from_letters(letters).and_then(|mask| mask.iter().next()).unwrap_or(0);
    Placement { location: location(slot), component, driver_location: number(), binding: number() }
}

pub(super) fn location(slot: &str) -> Location {
    match slot.parse() {
        Ok(u32::MAX) => Location::Unassigned,
        Ok(number) => Location::Number(number),
        Err(_) if slot == "~0" => Location::Unassigned,
        Err(_) => Location::Named(slot.into()),
    }
}
