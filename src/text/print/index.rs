//! The indices of intrinsics.

use nir_ir::{Index, IndexKey, IndexValue};

/// One entry of an intrinsic's index list.
pub fn index(Index { key, value }: &Index) -> String {
    use IndexKey::*;
    match key {
        Unknown | IoXfb | IoXfb2 | CmatDesc | FpMathCtrl => value.to_string(),
        IoSemantics => format!("io location={value}"),
        SrcAccess | DstAccess => match value {
            IndexValue::Access(access) => format!("{key}={}", access.bits()),
            _ => format!("{key}={value}"),
        },
        WriteMask => format!("wrmask={value}"),
        MemorySemantics => format!("mem_semantics={value}"),
        MemoryModes => format!("mem_modes={value}"),
        ResourceAccessIntel => format!("resource_intel={value}"),
        CmatSignedMask => format!("cmat_signed={value}"),
        PreambleClass => format!("class={value}"),
        _ => format!("{key}={value}"),
    }
}
