//! Lines of C, and the ways in which a dump's text may enter them.

use std::fmt::{Display, Write};

use itertools::Itertools;
use nir_ir::{Origin, Problem, Release};
use rustc_hash::FxHashSet;

/// The functions that the code may call besides Mesa's, with a blank line between two.
const HELPERS: &str = include_str!("helpers.c");

/// What starts the comment at a place to fill in.
pub(super) const MARK: &str = "FILL IN";

/// Deeper code is not indented further, so that its size stays linear.
const DEEPEST: usize = 16;

/// Code, or a noun phrase for what cannot be expressed.
pub(super) type Written<T = String> = Result<T, String>;

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub text: String,
    pub origin: Origin,
    /// What the line asks to be filled in.
    pub omission: Option<String>,
}

#[derive(Debug)]
pub(super) struct Code {
    pub release: Release,
    pub lines: Vec<Line>,
    pub problems: Vec<Problem>,
    pub depth: usize,
    origin: Origin,
    helpers: FxHashSet<&'static str>,
}

impl Code {
    pub(super) fn new(release: Release, depth: usize) -> Self {
        let (lines, problems, helpers) = Default::default();
        Self { release, lines, problems, depth, origin: Origin::NONE, helpers }
    }

    /// Whether the builder has `fp_math_ctrl`, and the other changes of that time.
    pub(super) fn has_new_api(&self) -> bool {
        self.release >= Release(26, 1)
    }

    pub(super) fn line(&mut self, text: impl Display) {
        let text = format!("{}{text}", "   ".repeat(self.depth.min(DEEPEST)));
        self.lines.push(Line { text: text.trim_end().into(), origin: self.origin, omission: None });
    }

    pub(super) fn lines(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(line));
    }

    /// Ends a paragraph.
    pub(super) fn gap(&mut self) {
        if self.lines.last().is_some_and(|last| !last.text.is_empty()) {
            self.line("");
        }
    }

    /// Marks the next line as a place where the dump does not say what is right.
    pub(super) fn omission(&mut self, what: impl Display) {
        let is_safe = |c: char| c == ' ' || c.is_ascii_graphic() && c != '*';
        let what = what.to_string().replace(|c| !is_safe(c), "_");
        self.line(format_args!("/* {MARK}: {what} */"));
        self.lines.last_mut().expect("there is one now").omission = Some(what);
    }

    /// Writes the code for a line of the dump, or notes why there is none.
    pub(super) fn of_line(&mut self, origin: Origin, write: impl FnOnce(&mut Self) -> Written<()>) {
        self.origin = origin;
        if let Err(what) = write(self) {
            let message = format!("cannot export {what} for Mesa {}", self.release);
            self.problems.push(Problem::error("export", origin, message));
        }
        self.origin = Origin::NONE;
    }

    /// The name of a function of `helpers.c`, which the code will then define.
    pub(super) fn helper(&mut self, name: &'static str) -> &'static str {
        self.helpers.insert(name);
        name
    }

    /// Defines the helpers that `user` calls.
    pub(super) fn define_helpers_of(&mut self, user: &Self) {
        let take_controls = match self.has_new_api() {
            true => "alu->fp_math_ctrl = nir_op_valid_fp_math_ctrl(op, b->fp_math_ctrl);",
            false => "alu->exact = b->exact;\n   alu->fp_fast_math = b->fp_fast_math;",
        };
        for function in HELPERS.split("\n\n") {
            let mut names = function.lines().filter_map(|line| Some(line.split_once('(')?.0));
            if names.any(|name| user.helpers.contains(name)) {
                self.lines(&function.replace("$TAKE_FLOAT_CONTROLS", take_controls));
                self.gap();
            }
        }
    }
}

/// A call with the builder as its first argument.
pub(super) fn call<T: Display>(
    function: impl Display,
    args: impl IntoIterator<Item = T>,
) -> String {
    format!(
        "{function}(b{})",
        args.into_iter().format_with("", |arg, f| f(&format_args!(", {arg}")))
    )
}

/// A string literal.
pub(super) fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        _ = match byte {
            // Two question marks can start a trigraph.
            b'"' | b'\\' | b'?' => write!(literal, "\\{}", char::from(byte)),
            b' '..=b'~' => literal.write_char(byte.into()),
            _ => write!(literal, "\\{byte:03o}"),
        };
    }
    literal + "\""
}

pub(super) fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// One of Mesa's names that ends in a word of the dump, whose hyphens become underscores.
pub(super) fn name(prefix: &str, word: &str) -> Written {
    let ending = word.replace('-', "_");
    if is_word(&ending) { Ok(format!("{prefix}{ending}")) } else { Err(format!("`{word}`")) }
}

/// Gives things of the dump identifiers that resemble their names, and that differ.
#[derive(Debug, Default)]
pub(super) struct Identifiers(FxHashSet<String>);

impl Identifiers {
    pub(super) fn fresh(&mut self, kind: &str, name: &str) -> String {
        let words =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut identifier = std::iter::once(kind).chain(words).join("_");
        identifier.truncate(48);
        while !self.0.insert(identifier.clone()) {
            _ = write!(identifier, "_{}", self.0.len());
        }
        identifier
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_ends_a_comment_or_a_string() {
        let mut code = Code::new(Release::LATEST, 0);
        code.omission("a */ b\n\u{202e}");
        assert_eq!(code.lines[0].text, "/* FILL IN: a _/ b__ */");
        assert_eq!(quoted("\"\\\n1é"), r#""\"\\\0121\303\251""#);
    }

    #[test]
    fn names_that_differ_only_in_signs_get_two_identifiers() {
        let mut identifiers = Identifiers::default();
        assert_eq!(identifiers.fresh("var", "a.b"), "var_a_b");
        assert_eq!(identifiers.fresh("var", "a[b]"), "var_a_b_1");
    }
}
