//! The argument behind a load in a lowered dump, for people.

use itertools::Itertools;

use crate::{Hint, Markdown};
use nir_passes::amd::{Abi, Basis, Candidate, Naming};

pub(super) fn label(naming: &Naming) -> Option<String> {
    match (naming.certain(), naming.bits) {
        (Some(only), None) => {
            Some(only.registers.map_or(only.name.clone(), |own| format!("{} {own}", only.name)))
        }
        (Some(only), Some(bits)) => Some(match only.field(bits) {
            Some(field) => field.intrinsic.to_owned(),
            None => format!("{} {bits}", only.name),
        }),
        (None, Some(bits)) => {
            let fields = naming.candidates.iter().filter_map(|candidate| candidate.field(bits));
            doubtful(fields.map(|field| field.intrinsic.to_owned()).unique().collect())
        }
        (None, None) => doubtful(naming.candidates.iter().map(|own| own.name.clone()).collect()),
    }
}

/// As many names as fit in a hint, and a count of the rest.
fn doubtful(names: Vec<String>) -> Option<String> {
    let with = |shown: usize| match names.len() - shown {
        0 => format!("{}?", names.join(" or ")),
        rest => format!("{} or {rest} more?", names[..shown].join(", ")),
    };
    let fitting = (2..=names.len()).rev().map(with).find(|label| label.len() <= Hint::MAX_LABEL);
    fitting.or_else(|| (!names.is_empty()).then(|| with(1)))
}

pub(super) fn hover(naming: &Naming, abi: &Abi) -> Markdown {
    let mut text = Markdown::new();
    match naming.basis {
        Basis::Hardware => text.bold("AMD trap temporary"),
        _ => text.bold(format_args!("AMD argument {}", naming.index)),
    };
    if let Some(bits) = naming.bits {
        text.text(format_args!(", {bits}"));
    }
    text.paragraph();
    match naming.certain() {
        Some(only) => describe(&mut text, only, naming),
        None if naming.candidates.is_empty() => {
            text.prose(
                "No known layout of RADV or radeonsi fits this shader's loads. `[amd.args]` can state it.",
            );
            return text;
        }
        None => {
            text.text("The text does not decide which it is. It can be:");
            naming.candidates.iter().for_each(|candidate| describe(text.item(), candidate, naming));
        }
    }
    let basis = match naming.basis {
        Basis::Hardware => return text,
        Basis::Stated(table) => format!("From {table}."),
        Basis::Orders { has_registers: true } => {
            "From the driver's order, the shader's loads and the log's `p_startpgm`.".into()
        }
        Basis::Orders { has_registers: false } => "From the driver's order and the shader's loads. \
            ACO's `p_startpgm` after the dump, `amd.gfx` and `amd.hw_stage` narrow the choice."
            .into(),
        Basis::Resemblance => "These follow the orders of Mesa 25.0 to 26.2. The dump's release or \
            its `p_startpgm` has none of those, so it may be another argument. `[amd.args]` settles it."
            .into(),
    };
    text.paragraph().prose(basis);
    if let Basis::Orders { .. } = naming.basis {
        // A name holds for everything that is left open, but for the compiler.
        let is_known =
            |key: &str| abi.assumptions().iter().any(|own| own.key == key && own.is_known);
        let is_shown = |key: &str| match key {
            "release" | "driver" | "gfx" | "hw_stage" => is_known(key),
            _ => key == "use_llvm",
        };
        text.paragraph().append(&super::sources(abi, is_shown));
    }
    text
}

fn describe(text: &mut Markdown, candidate: &Candidate, naming: &Naming) {
    text.code(&candidate.name);
    match candidate.registers {
        Some(registers) => text.text(" in ").code(registers),
        None if naming.basis == Basis::Hardware => text,
        None => {
            let file = candidate.file.to_string().to_uppercase();
            text.text(format_args!(" in {file}s that depend on the pipeline"))
        }
    };
    text.text(".");
    if let Some(meaning) = candidate.meaning() {
        text.text(" ").prose(meaning);
    }
    if let Some(field) = naming.bits.and_then(|bits| candidate.field(bits)) {
        text.prose(format_args!(" These bits are {}, from `{}`.", field.meaning, field.intrinsic));
    }
}
