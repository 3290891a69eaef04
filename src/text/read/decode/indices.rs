//! The constant indices of intrinsics, from the spelling of any release.

use std::sync::Arc;

use itertools::Itertools;

use super::variable::location;
use super::{clues, single_spaced};
use crate::releases::{Releases, since, until};
use nir_ir::{
    Access, AluOp, AluType, BaseType, ComponentMask, FloatControls, Index, IndexKey, IndexValue,
    Indices, Interpolation, IntrinsicOp, IoSemantics, Release,
};

pub(super) fn decode(
    op: Option<IntrinsicOp>,
    entries: &[&str],
    releases: &mut Releases,
) -> Indices {
    let raw_keys = raw_keys(op, entries);
    let index = |(position, &entry): (usize, &&str)| {
        let (mut key, value) = match raw_keys.get(position) {
            Some(&key) => (key, entry),
            None => split(entry, op),
        };
        // 18.3 and 19.0 print the array flag under the dimension's key.
        if key == IndexKey::ImageDim && matches!(value, "true" | "false") {
            key = IndexKey::ImageArray;
        }
        Index { key, value: decode_value(key, value, releases) }
    };
    entries.iter().enumerate().map(index).collect()
}

/// The keys of bare numbers, if just one signature has that many.
fn raw_keys(op: Option<IntrinsicOp>, entries: &[&str]) -> &'static [IndexKey] {
    let signatures = op
        .filter(|_| entries.iter().all(|entry| entry.parse::<i64>().is_ok()))
        .map_or(&[][..], IntrinsicOp::signatures);
    let old = signatures.iter().filter(|info| *info.releases.start() <= Release(21, 3));
    let fitting =
        old.map(|info| info.indices.as_slice()).filter(|keys| keys.len() == entries.len());
    fitting.dedup().exactly_one().unwrap_or(&[])
}

/// An entry's key in the opcode table, and its value.
pub(in crate::read) fn split(entry: &str, op: Option<IntrinsicOp>) -> (IndexKey, &str) {
    let keyless =
        [("xfb(", IndexKey::IoXfb), ("xfb2(", IndexKey::IoXfb2), ("coopmat<", IndexKey::CmatDesc)];
    if let Some(&(_, key)) = keyless.iter().find(|(start, _)| entry.starts_with(start)) {
        return (key, entry);
    }
    let Some((printed, value)) = entry.split_once('=') else {
        let is_controls = FloatControls::parse(entry).is_some();
        return (if is_controls { IndexKey::FpMathCtrl } else { IndexKey::Unknown }, entry);
    };
    let key = match printed {
        "wrmask" => IndexKey::WriteMask,
        "mem_semantics" => IndexKey::MemorySemantics,
        "mem_modes" => IndexKey::MemoryModes,
        "mem_scope" => IndexKey::MemoryScope,
        "exec_scope" => IndexKey::ExecutionScope,
        "resource_intel" => IndexKey::ResourceAccessIntel,
        "cmat_signed" => IndexKey::CmatSignedMask,
        "class" => IndexKey::PreambleClass,
        "type" if op.is_some_and(|op| op.info().result.is_none()) => IndexKey::SrcType,
        "type" => IndexKey::DestType,
        _ if printed.ends_with("location") && value.contains("slots=") => IndexKey::IoSemantics,
        _ if printed.contains('-') => {
            printed.replace('-', "_").parse().unwrap_or(IndexKey::Unknown)
        }
        _ => printed.parse().unwrap_or(IndexKey::Unknown),
    };
    (key, if key == IndexKey::Unknown { entry } else { value })
}

fn decode_value(key: IndexKey, text: &str, releases: &mut Releases) -> IndexValue {
    use IndexKey as Key;
    let number = text.parse::<i64>().ok();
    let decoded = match (key, number) {
        (Key::WriteMask, Some(bits)) => Some(ComponentMask(bits as u16).into()),
        (Key::WriteMask, None) => ComponentMask::from_letters(text).map(IndexValue::Mask),
        (Key::SrcType | Key::DestType, Some(bits)) => raw_type(bits).map(IndexValue::Type),
        (Key::SrcType | Key::DestType, None) => AluType::from_name(text).map(IndexValue::Type),
        (Key::IoSemantics, None) => {
            text.split(' ').for_each(|word| releases.narrow(clues::of_word(word)));
            io_semantics(text).map(|io| IndexValue::Io(Arc::new(io)))
        }
        (Key::Access | Key::SrcAccess | Key::DstAccess, _) => {
            // Those of a copy are still numbers.
            if key == Key::Access {
                releases.narrow(if number.is_some() { until(23, 2) } else { since(23, 3) });
            }
            text.split('|').for_each(|word| releases.narrow(clues::of_word(word)));
            number.map_or_else(|| access(text), raw_access).map(IndexValue::Access)
        }
        (Key::InterpMode, _) => {
            releases.narrow(if number.is_some() { until(24, 2) } else { since(24, 3) });
            number.map_or_else(|| text.parse().ok(), interpolation).map(IndexValue::Interpolation)
        }
        (Key::ExecutionScope | Key::MemoryScope, None) => text.parse().ok().map(IndexValue::Scope),
        (Key::AtomicOp, None) => {
            releases.narrow(if text == "isub" { since(25, 3) } else { Releases::ANY });
            text.parse().ok().map(IndexValue::Atomic)
        }
        (Key::ReductionOp | Key::AluOp, None) => AluOp::from_name(text).map(IndexValue::Alu),
        (Key::ImageDim, None) => text.parse().ok().map(IndexValue::Dim),
        (Key::FpMathCtrl, None) => FloatControls::parse(text).map(IndexValue::FloatControls),
        (Key::MemoryModes, None) if text.is_empty() => Some(IndexValue::Int(0)),
        // One digit for each lane, so a leading zero counts.
        (Key::SwizzleMask, _) => Some(text.into()),
        _ => text.parse().ok().map(IndexValue::Bool),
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

/// `None` if a word is unknown, so that the text is kept.
fn access(text: &str) -> Option<Access> {
    let access = Access::from_words(text.split('|'));
    (text == "none" || access.iter().count() == text.split('|').count()).then_some(access)
}

/// The bits above the ninth have had several meanings.
fn raw_access(bits: i64) -> Option<Access> {
    (0..512).contains(&bits).then(|| Access::from_bits_retain(bits as u32))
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
