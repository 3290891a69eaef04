//! AMD hardware arguments: their layouts, and the lowering of intrinsics to them.
