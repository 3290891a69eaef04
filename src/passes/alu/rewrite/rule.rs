//! Rules, and reading them.

use std::iter::Peekable;

use super::OptionSet;
use nir_ir::{AluOp, Scalar, Swizzle};

pub(super) struct Rule {
    pub needs: OptionSet,
    pub forbids: OptionSet,
    pub inexact: bool,
    pub pattern: Expr,
    pub replacement: Expr,
    pub condition: Option<Expr>,
    /// The `where` clauses, each with its variable.
    pub parts: Vec<(usize, Expr)>,
    /// The variables' names, by number.
    pub variables: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Expr {
    pub kind: ExprKind,
    pub bit_size: Option<u8>,
}

#[derive(Debug)]
pub(super) enum ExprKind {
    Op { op: AluOp, srcs: Vec<Expr>, uses: Option<Uses> },
    Variable { number: usize, constant: bool, component: Option<u8> },
    Literal(Literal),
}

/// What a pattern asks of an instruction's uses.
#[derive(Clone, Copy, Debug, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Uses {
    Once,
    Summed,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Literal {
    Int(i64),
    Float(f64),
}

impl Literal {
    pub(super) fn at(self, bit_size: u8) -> Scalar {
        match self {
            Self::Int(value) => Scalar::from_int(value, bit_size),
            Self::Float(value) => Scalar::from_float(value, bit_size),
        }
    }

    fn parse(word: &str) -> Option<Self> {
        Some(match word {
            "true" => Self::Int(-1),
            "false" => Self::Int(0),
            _ => match word.strip_prefix("0x") {
                Some(hex) => Self::Int(u64::from_str_radix(hex, 16).ok()? as i64),
                None => word.parse().map(Self::Int).or(word.parse().map(Self::Float)).ok()?,
            },
        })
    }
}

impl Rule {
    pub(super) fn opcode(&self) -> AluOp {
        match self.pattern.kind {
            ExprKind::Op { op, .. } => op,
            _ => unreachable!("a pattern starts with an opcode"),
        }
    }
}

pub(super) fn parse(text: &str, options: &[&str]) -> Vec<Rule> {
    let (mut needs, mut forbids) = (0, 0);
    let mut rules = Vec::new();
    for line in text.replace("\\\n", " ").lines().map(str::trim) {
        if let Some(section) = line.strip_prefix('[') {
            (needs, forbids) = (0, 0);
            for word in section.trim_end_matches(']').split_whitespace() {
                let position = options.iter().position(|&own| own == word.trim_start_matches('!'));
                let set = if word.starts_with('!') { &mut forbids } else { &mut needs };
                *set |= 1 << position.unwrap_or_else(|| panic!("unknown option in `{line}`"));
            }
        } else if !line.is_empty() && !line.starts_with("//") {
            let rule = parse_rule(line).unwrap_or_else(|| panic!("malformed rule `{line}`"));
            rules.push(Rule { needs, forbids, ..rule });
        }
    }
    rules
}

fn parse_rule(line: &str) -> Option<Rule> {
    // Each opcode's signature says how many sources follow, so brackets are only for the reader.
    let words = line.trim_start_matches('~').split([' ', '(', ')', ',']);
    let words = words.filter(|word| !word.is_empty()).peekable();
    let mut parser = Parser { words, variables: Vec::new() };
    let pattern = parser.expr()?;
    parser.words.next_if_eq(&"->")?;
    let replacement = parser.expr()?;
    let (mut condition, mut parts) = (None, Vec::new());
    while let Some(keyword) = parser.words.next() {
        match keyword {
            "when" => condition = Some(parser.expr()?),
            "where" => {
                let name = parser.words.next()?;
                parser.words.next_if_eq(&"=")?;
                parts.push((parser.variable(name), parser.expr()?));
            }
            _ => return None,
        }
    }
    let (inexact, variables) = (line.starts_with('~'), parser.variables);
    Some(Rule { needs: 0, forbids: 0, inexact, pattern, replacement, condition, parts, variables })
}

struct Parser<Words: Iterator> {
    words: Peekable<Words>,
    variables: Vec<String>,
}

impl<'a, Words: Iterator<Item = &'a str>> Parser<Words> {
    fn expr(&mut self) -> Option<Expr> {
        let (word, uses) = split_suffix(self.words.next()?, ':', |uses| uses.parse().ok())?;
        let (word, bit_size) = split_suffix(word, '@', |size| size.parse().ok())?;
        let kind = if let Some(op) = AluOp::from_name(word) {
            let srcs = op.info().srcs.iter().map(|_| self.expr()).collect::<Option<_>>()?;
            ExprKind::Op { op, srcs, uses }
        } else if let Some(literal) = Literal::parse(word) {
            ExprKind::Literal(literal)
        } else {
            let (name, component) =
                split_suffix(word, '.', |letter| Some(Swizzle::from_letters(letter)?.get(0)))?;
            let number = self.variable(name.trim_start_matches('#'));
            ExprKind::Variable { number, constant: name.starts_with('#'), component }
        };
        Some(Expr { kind, bit_size })
    }

    fn variable(&mut self, name: &str) -> usize {
        self.variables.iter().position(|own| own == name).unwrap_or_else(|| {
            self.variables.push(name.to_owned());
            self.variables.len() - 1
        })
    }
}

/// `None` if there is a suffix and it is malformed.
fn split_suffix<T>(
    word: &str,
    separator: char,
    parse: impl Fn(&str) -> Option<T>,
) -> Option<(&str, Option<T>)> {
    word.split_once(separator)
        .map_or(Some((word, None)), |(stem, suffix)| Some((stem, Some(parse(suffix)?))))
}
