//! A pass with its arguments, as users write it: `NAME` or `NAME=key:value,…`.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::{Param, ParamKind, Pass, all, find};
use nir_ir::diagnostic::closest;
use nir_settings::Settings;

/// A pass whose arguments have been checked.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub pass: &'static Pass,
    args: Vec<(&'static str, String)>,
}

/// A wrong name or value. The message lists the valid ones.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvocationError(String);

impl FromStr for Invocation {
    type Err = InvocationError;

    fn from_str(text: &str) -> Result<Self, InvocationError> {
        let (name, args) = text.split_once('=').unwrap_or((text, ""));
        let pass = find(name.trim()).ok_or_else(|| unknown_pass(name.trim()))?;
        let args = args.split(',').map(str::trim).filter(|arg| !arg.is_empty());
        Ok(Self { pass, args: args.map(|arg| argument(pass, arg)).try_collect()? })
    }
}

fn unknown_pass(name: &str) -> InvocationError {
    let names = || all().map(|pass| pass.name);
    let likely = closest(name, names())
        .or_else(|| names().find(|own| own.ends_with(name) && !name.is_empty()));
    let suggestion = likely.map(|name| format!(" (did you mean `{name}`?)")).unwrap_or_default();
    InvocationError(format!(
        "unknown pass `{name}`{suggestion}; the passes are {}",
        names().sorted().join(", ")
    ))
}

fn argument(pass: &Pass, text: &str) -> Result<(&'static str, String), InvocationError> {
    let (key, value) =
        text.split_once(':').map_or((text, "true"), |(key, value)| (key.trim(), value.trim()));
    let Some(param) = pass.params.iter().find(|param| param.name == key) else {
        let valid = match pass.params {
            [] => "none".to_owned(),
            params => params.iter().map(|param| param.name).join(", "),
        };
        return Err(InvocationError(format!(
            "{} has no parameter `{key}`; it takes {valid}",
            pass.name
        )));
    };
    if !param.kind.accepts(value) {
        return Err(InvocationError(format!(
            "`{key}` of {} takes {}, not `{value}`",
            pass.name, param.kind
        )));
    }
    Ok((param.name, value.to_owned()))
}

fn number(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split('+').filter(|word| !word.is_empty())
}

impl ParamKind {
    fn accepts(self, value: &str) -> bool {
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
    pub(super) invocation: &'a Invocation,
}

impl Context<'_> {
    /// The value of a parameter that the pass declares.
    pub fn word(&self, key: &str) -> &str {
        let Invocation { pass, args } = self.invocation;
        let given = args.iter().rfind(|(own, _)| *own == key).map(|(_, value)| value.as_str());
        let declared = || {
            pass.params.iter().find(|param| param.name == key).map(|param: &Param| param.default)
        };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_unique_and_defaults_are_valid() {
        assert_eq!(all().map(|pass| pass.name).duplicates().collect_vec(), [""; 0]);
        for param in all().flat_map(|pass| pass.params) {
            assert!(param.kind.accepts(param.default), "{param:?}");
        }
    }
}
