//! A pass with its arguments, as users write it: `NAME` or `NAME=key:value,…`.

use std::str::FromStr;

use itertools::Itertools;

use super::{Context, Pass, all, find};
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

impl Invocation {
    pub(super) fn context<'a>(&'a self, settings: &'a Settings) -> Context<'a> {
        Context { settings, pass: self.pass, args: &self.args }
    }
}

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
