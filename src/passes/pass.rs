//! What a pass tells users about itself, and what it is run with.

use std::fmt;

use nir_ir::{Problem, Shader};
use nir_settings::Settings;

/// Whether a pass made progress, or what kept it from running.
pub type Outcome = Result<bool, Vec<Problem>>;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Shader(fn(&mut Shader, &Context) -> Outcome),
    /// Must see every use and every access, and so refuses an excerpt.
    WholeShader(fn(&mut Shader, &Context) -> Outcome),
    /// Takes a producer, then a consumer that it can feed.
    Link(fn(&mut Shader, &mut Shader, &Context) -> bool),
}

/// A pass that users can name.
#[derive(Debug)]
pub struct Pass {
    pub name: &'static str,
    /// One sentence.
    pub summary: &'static str,
    pub params: &'static [Param],
    pub action: Action,
}

/// The passes that Mesa 26.0 renamed, each with its new name.
const RENAMED: [(&str, &str); 2] = [
    ("nir_copy_prop", "nir_opt_copy_prop"),
    ("nir_lower_indirect_derefs", "nir_lower_indirect_derefs_to_if_else_trees"),
];

impl Pass {
    /// What Mesa calls it now, if that is not its `name`.
    pub fn new_name(&self) -> Option<&'static str> {
        RENAMED.iter().find(|names| names.0 == self.name).map(|names| names.1)
    }

    /// Whether it works on two stages at once.
    pub fn links_stages(&self) -> bool {
        matches!(self.action, Action::Link(_))
    }
}

/// A parameter, given as `key:value`.
#[derive(Debug)]
pub struct Param {
    pub name: &'static str,
    pub summary: &'static str,
    pub kind: ParamKind,
    /// As a user would write it.
    pub default: &'static str,
}

impl Param {
    /// A flag that is set unless the user clears it.
    pub(super) const fn on(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, kind: ParamKind::Flag, default: "true" }
    }

    pub(super) const fn off(name: &'static str, summary: &'static str) -> Self {
        Self { default: "false", ..Self::on(name, summary) }
    }
}

/// The values that a parameter takes.
#[derive(Clone, Copy, Debug)]
pub enum ParamKind {
    Flag,
    /// Decimal or `0x` hexadecimal, up to this much.
    Number(u64),
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Any of these words, joined by `+`.
    Set(&'static [&'static str]),
}

fn number(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split('+').filter(|word| !word.is_empty())
}

impl ParamKind {
    pub(super) fn accepts(self, value: &str) -> bool {
        match self {
            Self::Flag => value.parse::<bool>().is_ok(),
            Self::Number(most) => number(value).is_some_and(|value| value <= most),
            Self::Choice(choices) => choices.contains(&value),
            Self::Set(choices) => words(value).all(|word| choices.contains(&word)),
        }
    }
}

impl fmt::Display for ParamKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("true or false"),
            Self::Number(most) => write!(f, "a number up to {most}"),
            Self::Choice(choices) => write!(f, "one of {}", choices.join(", ")),
            Self::Set(choices) => write!(f, "any of {}, joined by +", choices.join(", ")),
        }
    }
}

/// What a pass is run with.
#[derive(Debug)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub(super) pass: &'a Pass,
    pub(super) args: &'a [(&'static str, String)],
}

impl Context<'_> {
    /// The value of a parameter that the pass declares.
    pub fn word(&self, key: &str) -> &str {
        let Self { pass, args, .. } = self;
        let given = args.iter().rfind(|(own, _)| *own == key).map(|(_, value)| value.as_str());
        let declared = || Some(pass.params.iter().find(|param| param.name == key)?.default);
        given.or_else(declared).expect("the pass declares the parameter")
    }

    pub fn flag(&self, key: &str) -> bool {
        self.word(key) == "true"
    }

    pub fn number(&self, key: &str) -> u64 {
        number(self.word(key)).expect("the value was checked")
    }

    pub fn words(&self, key: &str) -> impl Iterator<Item = &str> {
        words(self.word(key))
    }
}
