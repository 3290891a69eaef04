//! The constant indices of intrinsics, with the keys and values that Mesa 25.0 would print.

use std::sync::Arc;

use itertools::Itertools;
use smol_str::{SmolStr, ToSmolStr};

use super::variable::location;
use super::{names, single_spaced};
use crate::read::releases::{Releases, since, until};
use nir_ir::{
    AluType, BaseType, ComponentMask, Index, IndexValue, Indices, Interpolation, IntrinsicOp,
    IoSemantics, Release,
};

pub(super) fn decode(
    op: Option<IntrinsicOp>,
    entries: &[&str],
    releases: &mut Releases,
) -> Indices {
    let raw_keys = raw_keys(op, entries);
    let mut indices: Vec<Index> = Vec::with_capacity(entries.len());
    for (position, &entry) in entries.iter().enumerate() {
        let (mut key, value) = match raw_keys.get(position) {
            Some(&key) => (SmolStr::new_static(key), entry),
            None => split(entry, op),
        };
        // 18.3 and 19.0 print the array flag under the dimension's key.
        if key == "image_dim" && matches!(value, "true" | "false") {
            key = SmolStr::new_static("image_array");
        }
        let value = decode_value(&key, value, releases);
        indices.push(Index { key, value });
    }
    indices.into_iter().collect()
}

/// The keys of bare numbers, if just one signature has that many.
fn raw_keys(op: Option<IntrinsicOp>, entries: &[&str]) -> &'static [&'static str] {
    let signatures = op
        .filter(|_| entries.iter().all(|entry| entry.parse::<i64>().is_ok()))
        .map_or(&[][..], IntrinsicOp::signatures);
    let old = signatures.iter().filter(|info| *info.releases.start() <= Release(21, 3));
    let fitting =
        old.map(|info| info.indices.as_slice()).filter(|keys| keys.len() == entries.len());
    fitting.dedup().exactly_one().unwrap_or(&[])
}

/// An entry's key in the opcode table, and its value.
pub(in crate::read) fn split(entry: &str, op: Option<IntrinsicOp>) -> (SmolStr, &str) {
    let keyless = [("xfb(", "io_xfb"), ("xfb2(", "io_xfb2"), ("coopmat<", "cmat_desc")];
    if let Some((_, key)) = keyless.iter().find(|(start, _)| entry.starts_with(start)) {
        return (SmolStr::new_static(key), entry);
    }
    let Some((printed, value)) = entry.split_once('=') else {
        return (SmolStr::default(), entry);
    };
    let key = match printed {
        "wrmask" => "write_mask",
        "mem_semantics" => "memory_semantics",
        "mem_modes" => "memory_modes",
        "mem_scope" => "memory_scope",
        "exec_scope" => "execution_scope",
        "resource_intel" => "resource_access_intel",
        "cmat_signed" => "cmat_signed_mask",
        "type" if op.is_some_and(|op| op.info().result.is_none()) => "src_type",
        "type" => "dest_type",
        _ if printed.ends_with("location") && value.contains("slots=") => "io_semantics",
        _ if printed.contains('-') => return (printed.replace('-', "_").into(), value),
        _ => printed,
    };
    (key.into(), value)
}

fn decode_value(key: &str, text: &str, releases: &mut Releases) -> IndexValue {
    let number = text.parse::<i64>().ok();
    let decoded = match (key, number) {
        ("write_mask", Some(bits)) => Some(ComponentMask(bits as u16).into()),
        ("write_mask", None) => ComponentMask::from_letters(text).map(IndexValue::Mask),
        ("src_type" | "dest_type", Some(bits)) => raw_type(bits).map(IndexValue::Type),
        ("src_type" | "dest_type", None) => AluType::from_name(text).map(IndexValue::Type),
        ("io_semantics", None) => io_semantics(text).map(|io| IndexValue::Io(Arc::new(io))),
        ("access" | "src_access" | "dst_access", _) => {
            releases.narrow(if number.is_some() { until(23, 2) } else { since(23, 3) });
            number.and_then(access).map(IndexValue::Text)
        }
        ("interp_mode", Some(number)) => {
            interpolation(number).map(|mode| IndexValue::Text(mode.to_smolstr()))
        }
        ("memory_modes", None) if text.is_empty() => Some(IndexValue::Int(0)),
        // One digit for each lane, so a leading zero counts.
        ("swizzle_mask", _) => Some(text.into()),
        _ => None,
    };
    decoded.or(number.map(IndexValue::Int)).unwrap_or_else(|| IndexValue::Text(single_spaced(text)))
}

/// `nir_alu_type` as a number: a base type in bits 1, 2 and 7, and the bit size in the others.
fn raw_type(bits: i64) -> Option<AluType> {
    let base = match bits & 0x86 {
        0x02 => BaseType::Int,
        0x04 => BaseType::Uint,
        0x06 => BaseType::Bool,
        0x80 => BaseType::Float,
        _ => return None,
    };
    Some(AluType { base, bit_size: Some((bits & 0x79) as u8).filter(|&size| size != 0) })
}

fn access(bits: i64) -> Option<SmolStr> {
    // `readonly` prints before `writeonly`, though its bit comes after.
    let mut words = [0, 1, 2, 4, 3, 5, 6, 7, 8]
        .into_iter()
        .filter(|bit| bits >> bit & 1 == 1)
        .map(|bit| names::ACCESS_BITS[bit]);
    match bits {
        0 => Some("none".into()),
        1..512 => Some(words.join("|").into()),
        _ => None,
    }
}

fn interpolation(number: i64) -> Option<Interpolation> {
    use Interpolation::*;
    [None, Smooth, Flat, NoPerspective, Explicit, Color].get(usize::try_from(number).ok()?).copied()
}

/// `VARYING_SLOT_VAR0 slots=1 mediump gs_streams(x=0 y=0 z=1 w=1)`.
fn io_semantics(text: &str) -> Option<IoSemantics> {
    let mut in_brackets = false;
    let words = text.split(|c| {
        in_brackets = (in_brackets || c == '(') && c != ')';
        c == ' ' && !in_brackets
    });
    let mut words = words.filter(|word| !word.is_empty());
    let location = location(words.next()?);
    let num_slots = words.next()?.strip_prefix("slots=")?.parse().ok()?;
    Some(IoSemantics { location, num_slots, flags: words.map(single_spaced).collect() })
}
