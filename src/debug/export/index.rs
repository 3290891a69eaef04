//! The values of intrinsics' indices.

use itertools::Itertools;
use nir_ir::{AtomicOp, Index, IndexKey, IndexValue, IntrinsicOp, Release};

use super::code::{Written, name};
use super::words::{self, flags, look_up};

/// The values of `VkDescriptorType`, which the index held before it had a type of its own.
const VULKAN_DESCRIPTORS: &[(&str, &str)] = &[
    ("sampler", "0 /* sampler */"),
    ("texture+sampler", "1 /* texture+sampler */"),
    ("texture", "2 /* texture */"),
    ("image", "3 /* image */"),
    ("texture-buffer", "4 /* texture-buffer */"),
    ("image-buffer", "5 /* image-buffer */"),
    ("UBO", "6 /* UBO */"),
    ("SSBO", "7 /* SSBO */"),
    ("input-att", "10 /* input-att */"),
    ("inline-UBO", "1000138000 /* inline-UBO */"),
    ("accel-struct", "1000150000 /* accel-struct */"),
];

const RESOURCES: &[(&str, &str)] = &[
    ("sampler", "sampler"),
    ("texture", "sampled_image"),
    ("RO-image", "read_only_image"),
    ("RW-image", "read_write_image"),
    ("texture+sampler", "combined_sampled_image"),
    ("UBO", "uniform_buffer"),
    ("SSBO", "storage_buffer"),
    ("RO-SSBO", "read_only_storage_buffer"),
    ("RW-SSBO", "read_write_storage_buffer"),
    ("accel-struct", "acceleration_structure"),
];

const SEMANTICS: &[(&str, &str)] = &[
    ("ACQ", "ACQUIRE"),
    ("REL", "RELEASE"),
    ("AVAILABLE", "MAKE_AVAILABLE"),
    ("VISIBLE", "MAKE_VISIBLE"),
    ("ARRIVE", "CONTROL_ARRIVE"),
    ("WAIT", "CONTROL_WAIT"),
];

pub(super) fn value(op: IntrinsicOp, Index { key, value }: &Index, release: Release) -> Written {
    Ok(match value {
        IndexValue::Int(value) => number(*key, *value),
        IndexValue::Bool(value) => value.to_string(),
        IndexValue::Mask(mask) => format!("{:#x}", mask.0),
        IndexValue::Type(ty) => words::alu_type(*ty),
        IndexValue::Access(access) => words::access(access.to_string().split('|'))?,
        IndexValue::Scope(scope) => format!("SCOPE_{scope}"),
        IndexValue::Atomic(AtomicOp::OrderedAdd) => "nir_atomic_op_ordered_add_gfx12_amd".into(),
        IndexValue::Atomic(op) => format!("nir_atomic_op_{op}"),
        IndexValue::Alu(op) => format!("nir_op_{op}"),
        IndexValue::Dim(dim) => words::dim(*dim),
        IndexValue::Interpolation(mode) => mode.to_string(),
        IndexValue::FloatControls(controls) => words::float_controls(*controls),
        IndexValue::Io(io) => words::io_semantics(io)?,
        IndexValue::Text(text) => {
            of_text(op, *key, text, release).map_err(|_| format!("the index `{key}={text}`"))?
        }
    })
}

/// Mesa prints every number with a sign, but only `base` has one.
fn number(key: IndexKey, value: i64) -> String {
    use IndexKey::*;
    match key {
        Base => (value as i32).to_string(),
        SrcBaseType | SrcBaseType2 | DestBaseType => format!("(enum glsl_base_type){value}"),
        Access | SrcAccess | DstAccess => format!("(enum gl_access_qualifier){value}"),
        _ if value < 0 => format!("{:#x}", value as u32),
        _ => value.to_string(),
    }
}

fn of_text(op: IntrinsicOp, key: IndexKey, text: &str, release: Release) -> Written {
    use IndexKey::*;
    let listed = |pairs, word: &str| look_up(pairs, word).ok_or_else(String::new);
    let parts = text.split('|');
    match key {
        Access => words::access(parts),
        // A bit size with no base type.
        SrcType | DestType => {
            let bit_size = text.strip_prefix("invalid").and_then(|size| size.parse::<u8>().ok());
            bit_size.map(|size| format!("(nir_alu_type){size}")).ok_or_else(String::new)
        }
        Format => words::format(text),
        MemoryModes => flags("nir_variable_mode", parts, words::mode),
        MemorySemantics => {
            flags("nir_memory_semantics", parts.filter(|&word| word != "NONE"), |word| {
                name("NIR_MEMORY_", listed(SEMANTICS, word)?)
            })
        }
        ResourceAccessIntel => {
            flags("nir_resource_data_intel", parts, |word| name("nir_resource_intel_", word))
        }
        DescType if release < Release(26, 1) => listed(VULKAN_DESCRIPTORS, text).map(Into::into),
        DescType => name("nir_descriptor_type_", listed(RESOURCES, text)?),
        ResourceType => name("nir_resource_type_", listed(RESOURCES, text)?),
        RoundingMode if text != "unknown" => name("nir_rounding_mode_", text),
        RayQueryValue if text != "unknown" => name("nir_ray_query_value_", text),
        PreambleClass => name("nir_preamble_class_", text),
        SwizzleMask => swizzle_mask(op, text).ok_or_else(String::new),
        IoXfb => xfb(text, 0).ok_or_else(String::new),
        IoXfb2 => xfb(text, 2).ok_or_else(String::new),
        _ => Err(String::new()),
    }
}

fn numbers(text: &str) -> impl Iterator<Item = u16> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

/// Reads `1032`, a digit for each lane of a quad, or `((id & 31) | 0) ^ 1`.
fn swizzle_mask(op: IntrinsicOp, text: &str) -> Option<String> {
    let (fields, bits) = match op {
        IntrinsicOp::QuadSwizzleAmd => (text.chars().map(|lane| lane.to_digit(4)).collect(), 2),
        IntrinsicOp::MaskedSwizzleAmd => (Some(numbers(text).map(u32::from).collect_vec()), 5),
        _ => return Some(number(IndexKey::SwizzleMask, text.parse().ok()?)),
    };
    Some(format!("{:#x}", fields?.into_iter().rfold(0, |higher, field| higher << bits | field)))
}

/// Reads `xfb(components=0..1 buffer=0 offset=16, component=3 buffer=1 offset=0)`. The index
/// describes the components from `lowest` on.
fn xfb(text: &str, lowest: u16) -> Option<String> {
    let mut outputs = Vec::new();
    for entry in text.split_once('(')?.1.split(',') {
        let (first, last, buffer, offset) = match numbers(entry).collect_vec()[..] {
            [only @ ..4, buffer, offset] => (only, only, buffer, offset),
            [first @ ..4, last @ ..4, buffer, offset] => (first, last, buffer, offset),
            _ => return None,
        };
        outputs.resize(first.checked_sub(lowest)?.into(), "{0, 0, 0}".to_owned());
        outputs.push(format!("{{{}, {buffer}, {}}}", last.checked_sub(first)? + 1, offset / 4));
    }
    Some(format!("(nir_io_xfb){{{{{}}}}}", outputs.join(", ")))
}
