//! Mesa's constants for the words that it prints.

use itertools::Itertools;
use nir_ir::{AluType, FloatControls, IoSemantics, Location, SamplerDim};

use super::code::{Written, name};

/// The right one of the pair whose left one is `word`.
pub(super) fn look_up<'a>(pairs: &[(&str, &'a str)], word: &str) -> Option<&'a str> {
    pairs.iter().find(|pair| pair.0 == word).map(|pair| pair.1)
}

/// The union of some flags. C++ needs the cast.
pub(super) fn flags<W: AsRef<str>>(
    ty: &str,
    words: impl IntoIterator<Item = W>,
    flag: impl Fn(&str) -> Written,
) -> Written {
    let words = words.into_iter().filter(|word| !word.as_ref().is_empty());
    let flags: Vec<String> = words.map(|word| flag(word.as_ref())).try_collect()?;
    Ok(match flags.as_slice() {
        [] => format!("({ty})0"),
        [only] => only.clone(),
        _ => format!("({ty})({})", flags.join(" | ")),
    })
}

pub(super) fn mode(word: &str) -> Written {
    match word {
        "system" => name("nir_var_", "system_value"),
        "pixel_local" => name("nir_var_mem_", "pixel_local_inout"),
        "uniform" | "image" | "function_temp" | "ray_hit_attrib" => name("nir_var_", word),
        _ if word.starts_with("shader_") || word.ends_with("_heap") => name("nir_var_", word),
        _ => name("nir_var_mem_", word),
    }
}

pub(super) fn access<W: AsRef<str>>(words: impl IntoIterator<Item = W>) -> Written {
    const RENAMED: &[(&str, &str)] = &[
        ("readonly", "non_writeable"),
        ("writeonly", "non_readable"),
        ("reorderable", "can_reorder"),
        ("speculatable", "can_speculate"),
    ];
    flags("enum gl_access_qualifier", words, |word| {
        name("ACCESS_", &look_up(RENAMED, word).unwrap_or(word).to_uppercase())
    })
}

pub(super) fn format(word: &str) -> Written {
    // The `x` of a block's size, as in `ASTC_4x4`, stays small. No image has such a format.
    name("PIPE_FORMAT_", &word.to_uppercase())
}

pub(super) fn alu_type(ty: AluType) -> String {
    format!("nir_type_{ty}")
}

pub(super) fn dim(dim: SamplerDim) -> String {
    let ending = match dim {
        SamplerDim::Multisample => "MS".into(),
        SamplerDim::SubpassMultisample => "SUBPASS_MS".into(),
        _ => dim.to_string().to_uppercase(),
    };
    format!("GLSL_SAMPLER_DIM_{ending}")
}

pub(super) fn float_controls(controls: FloatControls) -> String {
    const NAMES: [(FloatControls, &str); 8] = [
        (FloatControls::EXACT, "exact"),
        (FloatControls::NO_CONTRACT, "no_contract"),
        (FloatControls::NO_REASSOC, "no_reassoc"),
        (FloatControls::NO_TRANSFORM, "no_transform"),
        (FloatControls::PRESERVE_ALL, "preserve_sz_inf_nan"),
        (FloatControls::PRESERVE_SIGNED_ZERO, "preserve_signed_zero"),
        (FloatControls::PRESERVE_INF, "preserve_inf"),
        (FloatControls::PRESERVE_NAN, "preserve_nan"),
    ];
    let (mut rest, mut names) = (controls, Vec::new());
    for (flags, name) in NAMES {
        if rest.contains(flags) {
            rest -= flags;
            names.push(format!("nir_fp_{name}"));
        }
    }
    if names.is_empty() { "nir_fp_fast_math".into() } else { names.join(" | ") }
}

pub(super) fn location(location: &Location) -> Written {
    const KINDS: [&str; 4] = ["VARYING_SLOT_", "VERT_ATTRIB_", "FRAG_RESULT_", "SYSTEM_VALUE_"];
    match location {
        Location::Number(number) => Ok(number.to_string()),
        Location::Unassigned => Ok("-1".into()),
        Location::Named(slot) if KINDS.iter().any(|kind| slot.starts_with(kind)) => name("", slot),
        Location::Named(slot) => Err(format!("the location `{slot}`")),
    }
}

pub(super) fn io_semantics(io: &IoSemantics) -> Written {
    /// In the order of the struct, which C++ insists on.
    const FIELDS: [(&str, &str); 14] = [
        ("dualsrc", "dual_source_blend_index"),
        ("fbfetch", "fb_fetch_output"),
        ("coherent", "fb_fetch_output_coherent"),
        ("gs_streams", "gs_streams"),
        ("mediump", "medium_precision"),
        ("perview", "per_view"),
        ("high_16bits", "high_16bits"),
        ("invariant", "invariant"),
        ("high_dvec2", "high_dvec2"),
        ("no_varying", "no_varying"),
        ("no_sysval_output", "no_sysval_output"),
        ("explicit_strict", "interp_explicit_strict"),
        ("no_validate", "no_validate"),
        ("no_signed_zero", "no_signed_zero"),
    ];
    let field = |flag: &str| {
        let (word, streams) = flag.split_once('(').unwrap_or((flag, "1"));
        let digits = streams.chars().filter_map(|digit| digit.to_digit(4));
        let value = digits.rfold(0, |higher, digit| higher << 2 | digit);
        let position = FIELDS.iter().position(|field| field.0 == word);
        position.map(|position| (position, value)).ok_or(format!("the I/O flag `{flag}`"))
    };
    let fields: Vec<_> = io.flags.iter().map(|flag| field(flag)).try_collect()?;
    let fields = fields.into_iter().sorted().dedup().filter(|&(_, value)| value != 0);
    Ok(format!(
        "(nir_io_semantics){{.location = {}, .num_slots = {}{}}}",
        location(&io.location)?,
        io.num_slots,
        fields.map(|(position, value)| format!(", .{} = {value}", FIELDS[position].1)).join("")
    ))
}
