//! The indices of intrinsics.

use itertools::Itertools;

use nir_ir::{Index, IndexValue};

/// One entry of an intrinsic's index list.
pub fn index(index: &Index) -> String {
    let value = match &index.value {
        IndexValue::Int(number) => number.to_string(),
        IndexValue::Mask(mask) => mask.letters(0),
        IndexValue::Type(ty) => ty.to_string(),
        IndexValue::Text(text) => text.to_string(),
        IndexValue::Io(io) => {
            let flags = io.flags.iter().format_with("", |flag, f| f(&format_args!(" {flag}")));
            return format!("io location={} slots={}{flags}", io.location, io.num_slots);
        }
    };
    match index.key.as_str() {
        "" | "io_xfb" | "io_xfb2" | "cmat_desc" | "fp_math_ctrl" => value,
        "write_mask" => format!("wrmask={value}"),
        "memory_semantics" => format!("mem_semantics={value}"),
        "memory_modes" => format!("mem_modes={value}"),
        "resource_access_intel" => format!("resource_intel={value}"),
        "cmat_signed_mask" => format!("cmat_signed={value}"),
        key => format!("{key}={value}"),
    }
}
