//! Rules, and reading them.

use std::iter::Peekable;
use std::ops::Range;

use itertools::Itertools;

use super::OptionSet;
use super::demand::Demand;
use crate::opt::is_per_component;
use nir_ir::{AluOp, BaseType, FloatControls, Release, Scalar, Swizzle};

/// The `[…]` line above a rule.
#[derive(Clone, Debug)]
pub(super) struct Section {
    pub needs: OptionSet,
    pub forbids: OptionSet,
    pub releases: Range<Release>,
}

#[derive(Debug)]
pub(super) struct Rule {
    pub section: Section,
    /// The freedoms that it takes: it skips an instruction that has any of these controls.
    pub unless: FloatControls,
    pub pattern: Expr,
    pub replacement: Expr,
    pub condition: Option<Expr>,
    /// The `where` clauses, each with its variable.
    pub parts: Vec<(usize, Expr)>,
    /// The variables' names, by number.
    pub variables: Vec<String>,
    /// For one of a checkout, its number there.
    pub written: usize,
}

#[derive(Debug)]
pub(super) struct Expr {
    pub kind: ExprKind,
    pub bit_size: Option<u8>,
    /// In a pattern, what the value must meet.
    pub demands: Vec<Demand>,
    /// In a pattern, the controls that the instruction may not have. In a replacement, those that it gets.
    pub controls: FloatControls,
}

#[derive(Debug)]
pub(super) enum ExprKind {
    Op { op: AluOp, srcs: Vec<Expr> },
    Variable { number: usize, constant: Option<bool>, component: Option<u8> },
    Literal(Literal),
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

impl Expr {
    /// Itself, and all that it holds.
    pub(super) fn nodes(&self) -> Vec<&Self> {
        let srcs = if let ExprKind::Op { srcs, .. } = &self.kind { &srcs[..] } else { &[] };
        [self].into_iter().chain(srcs.iter().flat_map(Self::nodes)).collect()
    }

    pub(super) fn op(&self) -> Option<AluOp> {
        if let ExprKind::Op { op, .. } = self.kind { Some(op) } else { None }
    }

    fn computes_float(&self) -> bool {
        self.op().is_some_and(|op| op.info().result.ty.base == BaseType::Float)
    }

    fn mixes_channels(&self) -> bool {
        self.op().is_some_and(|op| !is_per_component(op))
    }
}

impl Rule {
    pub(super) fn opcode(&self) -> AluOp {
        self.pattern.op().expect("a pattern starts with an opcode")
    }

    /// All of the replacement and of its parts.
    pub(super) fn built(&self) -> impl Iterator<Item = &Expr> {
        self.parts.iter().map(|part| &part.1).chain([&self.replacement]).flat_map(Expr::nodes)
    }

    /// Whether only one of its sides flushes the denorms that it passes on.
    pub(super) fn changes_flush(&self) -> bool {
        let made = &self.replacement;
        if self.pattern.computes_float() {
            // An option's lowering is needed in any mode.
            let is_literal = matches!(made.kind, ExprKind::Literal(_));
            self.section.needs == 0 && !made.computes_float() && !is_literal
        } else {
            made.computes_float() && made.op().is_some_and(|op| op.info().srcs.len() > 1)
        }
    }

    /// Whether the replacement can stand for only one component of the pattern at a time.
    pub(super) fn is_scalar(&self) -> bool {
        !self.pattern.mixes_channels() && self.built().any(Expr::mixes_channels)
    }
}

pub(super) fn parse(text: &str, options: &[&str]) -> Vec<Rule> {
    let mut section = Section::parse("", options).expect("an empty section is valid");
    let mut rules = Vec::new();
    for line in text.replace("\\\n", " ").lines().map(str::trim) {
        if let Some(words) = line.strip_prefix('[') {
            section = Section::parse(words.trim_end_matches(']'), options)
                .unwrap_or_else(|| panic!("malformed section `{line}`"));
        } else if !line.is_empty() && !line.starts_with("//") {
            rules.extend(variants(line).map(|line| {
                parse_rule(&line, &section).unwrap_or_else(|| panic!("malformed rule `{line}`"))
            }));
        }
    }
    rules
}

impl Section {
    pub(super) fn allows(&self, options: OptionSet) -> bool {
        options & (self.needs | self.forbids) == self.needs
    }

    pub(super) fn parse(words: &str, options: &[&str]) -> Option<Self> {
        let mut section = Self { needs: 0, forbids: 0, releases: Release::OLDEST..Release::FUTURE };
        let bit = |name| Some(1 << options.iter().position(|&own| own == name)?);
        for word in words.split_whitespace() {
            if let Some(first) = word.strip_prefix(">=") {
                section.releases.start = first.parse().ok()?;
            } else if let Some(end) = word.strip_prefix('<') {
                section.releases.end = end.parse().ok()?;
            } else if let Some(name) = word.strip_prefix('!') {
                section.forbids |= bit(name)?;
            } else {
                section.needs |= bit(word)?;
            }
        }
        Some(section)
    }
}

/// The line with the first word of each `{…|…}`, then with the second, and so on.
fn variants(line: &str) -> impl Iterator<Item = String> {
    let pieces = line.split(['{', '}']).map(|piece| piece.split('|').collect_vec()).collect_vec();
    let count = pieces.iter().map(Vec::len).max().unwrap_or(1);
    (0..count).map(move |variant| {
        pieces
            .iter()
            .map(|words| if words.len() == 1 { words[0] } else { words[variant] })
            .collect()
    })
}

fn parse_rule(line: &str, section: &Section) -> Option<Rule> {
    // Each opcode's signature says how many sources follow, so brackets are only for the reader.
    let words = line.trim_start_matches('~').split([' ', '(', ')', ',']);
    let words = words.filter(|word| !word.is_empty()).peekable();
    let mut parser = Parser { words, variables: Vec::new() };
    let pattern = parser.expr()?;
    parser.words.next_if_eq(&"->")?;
    let replacement = parser.expr()?;
    let mut unless =
        if line.starts_with('~') { FloatControls::all() } else { FloatControls::empty() };
    let (mut condition, mut parts) = (None, Vec::new());
    while let Some(keyword) = parser.words.next() {
        match keyword {
            "when" => condition = Some(parser.expr()?),
            "unless" => {
                for name in parser.words.next()?.split('+') {
                    unless |= control(name)?;
                }
            }
            "where" => {
                let name = parser.words.next()?;
                parser.words.next_if_eq(&"=")?;
                parts.push((parser.variable(name), parser.expr()?));
            }
            _ => return None,
        }
    }
    let (section, variables) = (section.clone(), parser.variables);
    Some(Rule { section, unless, pattern, replacement, condition, parts, variables, written: 0 })
}

fn control(name: &str) -> Option<FloatControls> {
    Some(match name {
        "sz" => FloatControls::PRESERVE_SIGNED_ZERO,
        "inf" => FloatControls::PRESERVE_INF,
        "nan" => FloatControls::PRESERVE_NAN,
        "no-contract" => FloatControls::NO_CONTRACT,
        "no-reassoc" => FloatControls::NO_REASSOC,
        "no-transform" => FloatControls::NO_TRANSFORM,
        _ => return None,
    })
}

struct Parser<Words: Iterator> {
    words: Peekable<Words>,
    variables: Vec<String>,
}

impl<'a, Words: Iterator<Item = &'a str>> Parser<Words> {
    fn expr(&mut self) -> Option<Expr> {
        let (word, demand) = split_suffix(self.words.next()?, ':', Demand::of_suffix)?;
        let (word, bit_size) = split_suffix(word, '@', |size| size.parse().ok())?;
        let kind = if let Some(op) = AluOp::from_name(word) {
            let srcs = op.info().srcs.iter().map(|_| self.expr()).collect::<Option<_>>()?;
            ExprKind::Op { op, srcs }
        } else if let Some(literal) = Literal::parse(word) {
            ExprKind::Literal(literal)
        } else {
            let (name, component) =
                split_suffix(word, '.', |letter| Some(Swizzle::from_letters(letter)?.get(0)))?;
            let number = self.variable(name.trim_start_matches(['#', '%']));
            let constant = name.starts_with(['#', '%']).then(|| name.starts_with('#'));
            ExprKind::Variable { number, constant, component }
        };
        Some(Expr {
            kind,
            bit_size,
            demands: demand.into_iter().collect(),
            controls: FloatControls::empty(),
        })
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
