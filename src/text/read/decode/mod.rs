//! Turns the tokens of one line into a [`Statement`].

mod call;
pub(super) mod constant;
mod declaration;
mod deref;
mod flow;
pub(super) mod indices;
mod instruction;
mod intrinsic;
mod operand;
mod texture;
mod variable;

use std::sync::Arc;

use smol_str::SmolStr;

use super::statement::{Content, LineSpan, Meaning, Statement};
use super::syntax::Tokenized;
use super::token::{LineKind, LineToken, TokenKind, odd_label};
use crate::releases::{Releases, clues, names, since};
use nir_ir::diagnostic::{Diagnostic, Severity};

/// The result of decoding a part of a line.
type Decoded<T> = Result<T, Box<Diagnostic>>;

pub(super) fn decode(
    text: &str,
    Tokenized { kind, tokens }: Tokenized,
    hidden: Option<Arc<Vec<LineSpan>>>,
) -> Statement {
    let mut line = Decoder { text, tokens, next: 0, releases: Releases::ANY, fault: None };
    let meaning = match kind {
        LineKind::Other => Meaning::Nothing,
        LineKind::HeaderField => line.field(),
        LineKind::Variable => line.recover(Decoder::variable).unwrap_or(Meaning::Nothing),
        LineKind::RegisterDeclaration => {
            line.recover(Decoder::register_declaration).unwrap_or(Meaning::Nothing)
        }
        LineKind::Function => line.recover(Decoder::function).unwrap_or(Meaning::Nothing),
        LineKind::Impl => line.function_body(),
        LineKind::Preamble => Meaning::Preamble(line.function_name()),
        LineKind::BlockHeader => line.block_header(),
        LineKind::If => line.if_header(),
        LineKind::Loop => line.loop_header(),
        LineKind::Else => line.middle_brace(Meaning::Else),
        LineKind::ContinueConstruct => line.middle_brace(Meaning::Continue),
        LineKind::End => line.next().map_or(Meaning::Nothing, |_| Meaning::End),
        LineKind::Instruction => line.instruction(),
    };
    let meaning = line.stray_text(kind).unwrap_or(meaning);
    line.recover(Decoder::end);
    line.split_note();
    Statement {
        len: text.len() as u32,
        kind,
        releases: line.releases,
        has_note: line.has(TokenKind::Note),
        is_elided: line.has(TokenKind::Elision)
            || line.fault.is_some() && (text.contains("...") || text.contains('…')),
        has_odd_label: hidden.is_some() || odd_label(text, &line.tokens).is_some(),
        fault: line.fault.map(Arc::from),
        content: Arc::new(Content { meaning, tokens: line.tokens, hidden }),
    }
}

/// A position in the tokens of a line. Comments and notes are passed over.
struct Decoder<'a> {
    text: &'a str,
    tokens: Arc<[LineToken]>,
    next: usize,
    releases: Releases,
    /// The first thing that is wrong with the line.
    fault: Option<Box<Diagnostic>>,
}

fn is_remark(token: &LineToken) -> bool {
    matches!(token.kind, TokenKind::Comment | TokenKind::Note)
}

fn fault<T>(span: LineSpan, message: impl Into<String>) -> Decoded<T> {
    Err(Box::new(Diagnostic::error("syntax", span.start as usize..span.end as usize, message)))
}

fn past_limit<T>(span: LineSpan, message: String) -> Decoded<T> {
    fault(span, message).map_err(|fault| Box::new(Diagnostic { code: "limit", ..*fault }))
}

impl<'a> Decoder<'a> {
    fn has(&self, kind: TokenKind) -> bool {
        self.tokens.iter().any(|token| token.kind == kind)
    }

    fn text_of(&self, token: LineToken) -> &'a str {
        &self.text[token.span()]
    }

    fn peek(&self) -> Option<LineToken> {
        self.tokens[self.next..].iter().find(|token| !is_remark(token)).copied()
    }

    fn peek_kind(&self) -> Option<TokenKind> {
        self.peek().map(|token| token.kind)
    }

    fn next(&mut self) -> Option<LineToken> {
        self.next += self.tokens[self.next..].iter().position(|token| !is_remark(token))? + 1;
        Some(self.tokens[self.next - 1])
    }

    fn eat(&mut self, kind: TokenKind) -> Option<LineToken> {
        (self.peek_kind() == Some(kind)).then(|| self.next())?
    }

    fn eat_text(&mut self, kind: TokenKind) -> Option<&'a str> {
        self.eat(kind).map(|token| self.text_of(token))
    }

    fn expect(&mut self, kind: TokenKind, what: &str) -> Decoded<LineToken> {
        self.eat(kind).map_or_else(|| self.missing(what), Ok)
    }

    /// Runs `step`, between parentheses if one comes next.
    fn bracketed<T>(&mut self, step: impl FnOnce(&mut Self) -> Decoded<T>) -> Decoded<T> {
        let is_bracketed = self.eat(TokenKind::OpenParen).is_some();
        let inside = step(self)?;
        if is_bracketed {
            self.expect(TokenKind::CloseParen, "`)`")?;
        }
        Ok(inside)
    }

    /// Where the token before the next one ends.
    fn position(&self) -> u32 {
        self.tokens[..self.next].last().map_or(0, |token| token.end)
    }

    fn missing<T>(&self, what: &str) -> Decoded<T> {
        if let Some(token) = self.peek() {
            return fault(token.start..token.end, format!("expected {what}"));
        }
        let last = self.tokens[..self.next].last().map_or(0..0, |last| last.start..last.end);
        fault(last, format!("expected {what} after this"))
    }

    /// Runs `step`, and keeps its fault unless the line has one.
    fn recover<T>(&mut self, step: impl FnOnce(&mut Self) -> Decoded<T>) -> Option<T> {
        step(self).map_err(|fault| self.fault.get_or_insert(fault)).ok()
    }

    /// Whether the statement is over. People add a semicolon or an arrow with a remark, and Markdown
    /// takes the stars from a comment.
    fn is_done(&self) -> bool {
        self.peek().is_none_or(|token| {
            let is_aside = || {
                ["<-", "<=", "<<", "←", ";", "#", "^", "/ ", "]]>"]
                    .iter()
                    .any(|start| self.text_of(token).starts_with(start))
            };
            token.kind == TokenKind::Unparsed && is_aside()
        })
    }

    fn end(&mut self) -> Decoded<()> {
        while self.eat(TokenKind::Semicolon).or_else(|| self.eat(TokenKind::Elision)).is_some() {}
        match (self.is_done(), self.next) {
            (true, _) => Ok(()),
            (false, 0) => self.missing("an instruction, a declaration or control flow"),
            (false, _) => self.prose().map_or_else(|| self.missing("the end of the line"), Err),
        }
    }

    /// Words after a whole statement are a person's remark, or another writer's message.
    fn prose(&self) -> Option<Box<Diagnostic>> {
        let start = self.peek()?.start as usize;
        let rest = self.text[start..].trim_end();
        let is_word = |word: &&str| {
            word.bytes().filter(u8::is_ascii_alphabetic).count() > 1
                && !word.contains(['_', '%', '='])
        };
        let (span, message) = (start..start + rest.len(), "this is not NIR, and is left out");
        let is_prose = rest.split_whitespace().filter(is_word).count() >= 2;
        is_prose
            .then(|| Box::new(Diagnostic::new(Severity::Warning, "foreign-text", span, message)))
    }

    /// The text of each comment, without its delimiters.
    fn comments(&self) -> impl Iterator<Item = (usize, &'a str)> {
        let comments =
            self.tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Comment);
        comments.filter_map(|(position, &token)| {
            let text = self.text_of(token);
            let inner = text
                .strip_prefix("//")
                .or_else(|| Some(text.strip_prefix("/*")?.trim_end_matches("*/")))?;
            let ends =
                [" error: ", " (pass_flags: "].map(|end| inner.find(end).unwrap_or(inner.len()));
            Some((position, inner[..ends[0].min(ends[1])].trim()))
        })
    }

    /// From 26.0 on, the validator's note can follow a comment, which the grammar runs to the end
    /// of the line.
    fn split_note(&mut self) {
        let Some(&last) = self.tokens.last() else { return };
        if matches!(last.kind, TokenKind::Comment | TokenKind::Initializer)
            && self.text_of(last).ends_with(')')
            && let Some(at) = self.text_of(last).find(" error: ")
        {
            let split = last.start + at as u32;
            let parts = [
                LineToken { end: split, ..last },
                LineToken { kind: TokenKind::Note, start: split + 1, ..last },
            ];
            self.tokens =
                self.tokens[..self.tokens.len() - 1].iter().copied().chain(parts).collect();
            self.releases.narrow(since(26, 0));
        }
    }
}

/// The words of `text` with single spaces, as masking may have widened the gaps.
fn single_spaced(text: &str) -> SmolStr {
    if text.contains("  ") {
        text.split_whitespace().collect::<Vec<_>>().join(" ").into()
    } else {
        text.into()
    }
}
