//! The argument behind a load in a lowered dump, for people.

use itertools::Itertools;

use crate::{Hint, Markdown};
use nir_passes::amd::{Candidate, Naming};

fn registers(candidate: &Candidate) -> Option<String> {
    candidate.register.map(|first| candidate.file.registers(first, candidate.size))
}

pub(super) fn label(naming: &Naming) -> Option<String> {
    match (naming.certain(), naming.bits) {
        (Some(only), None) => {
            Some(std::iter::once(only.name.to_string()).chain(registers(only)).join(" "))
        }
        (Some(only), Some(bits)) => Some(match only.field(bits) {
            Some(field) => field.intrinsic.to_owned(),
            None => format!("{} {bits}", only.name),
        }),
        (None, Some(bits)) => {
            let fields = naming.candidates.iter().filter_map(|candidate| candidate.field(bits));
            doubtful(fields.map(|field| field.intrinsic.to_owned()).unique().collect())
        }
        (None, None) => {
            doubtful(naming.candidates.iter().map(|own| own.name.to_string()).collect())
        }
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

pub(super) fn hover(naming: &Naming) -> Markdown {
    let mut text = Markdown::new();
    text.bold(format_args!("AMD argument {}", naming.index));
    if let Some(bits) = naming.bits {
        text.text(format_args!(", {bits}"));
    }
    text.paragraph();
    match naming.certain() {
        Some(only) => describe(&mut text, only, naming),
        None if naming.candidates.is_empty() => {
            text.prose(
                "No layout of RADV 25.0 fits this shader's loads. `[amd.args]` can state it.",
            );
            return text;
        }
        None => {
            text.text("The text does not decide which it is. It can be:");
            naming.candidates.iter().for_each(|candidate| describe(text.item(), candidate, naming));
        }
    }
    text.paragraph().prose(match (naming.is_stated, naming.is_complete) {
        (true, _) => "From `[amd.args]`.",
        (false, true) => {
            "Assumes the order of RADV 25.0. `amd.gfx` and `amd.hw_stage` narrow the choice, and `[amd.args]` settles it."
        }
        (false, false) => {
            "These follow the order of RADV 25.0. This dump is from another driver or release, so it may be none of them. `[amd.args]` settles it."
        }
    });
    text
}

fn describe(text: &mut Markdown, candidate: &Candidate, naming: &Naming) {
    text.code(candidate.name).text(" in ");
    match registers(candidate) {
        Some(registers) => text.code(registers),
        None => {
            text.text(candidate.file.to_string().to_uppercase() + "s that depend on the pipeline")
        }
    };
    text.text(". ").prose(candidate.name.meaning());
    if let Some(field) = naming.bits.and_then(|bits| candidate.field(bits)) {
        text.prose(format_args!(" These bits are {}, from `{}`.", field.meaning, field.intrinsic));
    }
}
