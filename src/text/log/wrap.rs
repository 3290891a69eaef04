//! Tells the rest of a line that a mailer wrapped from a line of prose.

use super::cursor::{Cursor, contains};
use super::kind::Kind;
use super::nir;
use crate::dialect::float_controls;

/// No mailer wraps a line that is shorter.
const NARROWEST: usize = 60;

/// A line that has grown longer takes no more.
const LONGEST: usize = 1600;

/// The previous line of a dump, with its prefix, if it is of a kind that can be too long.
#[derive(Debug, Default)]
pub(super) struct Unfinished {
    kind: Option<Kind>,
    text: Vec<u8>,
    /// The length of its last part.
    width: usize,
}

impl Unfinished {
    pub(super) fn follow(&mut self, kind: Kind, line: &[u8]) {
        use Kind::{Block, Comment, Declaration, Def, Field, Instruction, Wrapped};
        if kind != Wrapped {
            self.text.clear();
            let can_wrap =
                matches!(kind, Def(_) | Instruction | Declaration | Field | Block | Comment);
            self.kind = can_wrap.then_some(kind);
        }
        if self.kind.is_some() {
            self.text.extend_from_slice(line);
            self.width = line.len();
        }
    }

    /// Whether a comment is one that Mesa prints only after an instruction.
    pub(super) fn owns_comment(&self, comment: &[u8]) -> bool {
        let is_index = comment.starts_with(b"/*")
            && (comment.contains(&b'=') || comment.get(2).is_some_and(|&byte| byte != b' '));
        let is_meaningful = is_index
            || str::from_utf8(&comment[2..])
                .is_ok_and(|text| float_controls(text.trim()).is_some())
            || comment.starts_with(b"// &");
        is_meaningful && matches!(self.kind, Some(Kind::Def(_) | Kind::Instruction))
    }

    /// Whether a long line stops before its opcode, so that what looks like an instruction with no
    /// result is its rest.
    pub(super) fn lacks_opcode(&self) -> bool {
        self.width >= NARROWEST / 2
            && (self.text.ends_with(b" =") || self.text.ends_with(b"= intrinsic"))
    }

    /// Whether `rest`, which is not indented and is nothing by itself, belongs to the line.
    pub(super) fn goes_on_with(&self, rest: &[u8]) -> bool {
        let Some(kind) = self.kind.filter(|_| self.text.len() < LONGEST) else { return false };
        let count = |part: &str| memchr::memmem::find_iter(&self.text, part).count();
        let is_open = |open, close| count(open) > count(close);
        let first_word = rest.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        let overflows = self.width + first_word.len() >= NARROWEST;
        let is_sentence = nir::is_sentence(rest);
        match kind {
            Kind::Field => is_open("{", "}") && rest.starts_with(b"0x"),
            // The lists of predecessors and successors.
            Kind::Block | Kind::Comment => {
                let is_block =
                    matches!(rest, [b'b', b'0'..=b'9', ..]) || rest.starts_with(b"block_");
                overflows && is_block || is_open("/*", "*/") && rest.ends_with(b"*/")
            }
            // Access, precision, type and name are plain words, but there are few of them.
            Kind::Declaration => {
                let is_short = rest.split(u8::is_ascii_whitespace).count() <= 3;
                let is_complete = self.text.ends_with(b")") && !matches!(rest[0], b'(' | b'=');
                overflows
                    && (is_open("(", ")") || is_open("{", "}") || !is_complete)
                    && (is_short || !is_sentence || rest.ends_with(b")"))
            }
            _ => {
                let wants_more =
                    [&b","[..], b"=", b" //"].iter().any(|end| self.text.ends_with(end));
                is_open("/*", "*/") && contains(rest, "*/")
                    || self.lacks_opcode() && (!is_sentence || rest.starts_with(b"intrinsic "))
                    || matches!(rest, [b'/', b'/' | b'*', ..]) && self.owns_comment(rest)
                    || !is_sentence
                        && (is_open("(", ")") && (overflows || contains(rest, ")"))
                            || wants_more && overflows
                            || (wants_more || overflows) && starts_like_code(rest, first_word))
            }
        }
    }
}

fn starts_like_code(rest: &[u8], first_word: &[u8]) -> bool {
    let mut at = Cursor(rest);
    at.eat("-");
    at.is_at("(") && !nir::is_sentence(&rest[1..])
        || at.is_at("abs(")
        || at.is_at("/*")
        || at.is_at("&")
        || nir::operand(&mut at).is_some()
        || first_word.contains(&b'=')
        || first_word.starts_with(b"block_")
        || matches!(first_word, [b'b', b'0'..=b'9', .., b':'])
        || contains(rest, " (") && rest[0].is_ascii_digit()
}
