//! The bits of `MEMBAR`'s operand.

use nir_ir::IntrinsicOp::{self, *};

pub(crate) const BUFFER: u32 = 1;
pub(crate) const ATOMIC_BUFFER: u32 = 2;
pub(crate) const IMAGE: u32 = 4;
pub(crate) const SHARED: u32 = 8;
pub(crate) const ALL: u32 = BUFFER | ATOMIC_BUFFER | IMAGE | SHARED;
pub(crate) const THREAD_GROUP: u32 = 16;
pub(crate) const MODES: [(&str, u32); 4] =
    [("ssbo", BUFFER | ATOMIC_BUFFER), ("shared", SHARED), ("image", IMAGE), ("global", BUFFER)];

/// Until 23.1 each kind of memory barrier was an intrinsic of its own.
pub(crate) fn of_old(op: IntrinsicOp) -> u32 {
    match op {
        MemoryBarrier | MemoryBarrierTcsPatch => ALL,
        MemoryBarrierAtomicCounter => ATOMIC_BUFFER,
        MemoryBarrierBuffer => BUFFER,
        MemoryBarrierImage => IMAGE,
        MemoryBarrierShared => SHARED,
        GroupMemoryBarrier => ALL | THREAD_GROUP,
        _ => 0,
    }
}
