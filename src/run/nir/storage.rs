//! Loads, stores and atomics on buffers, and on shared and scratch memory.

use nir_ir::{IndexKey, Intrinsic, IntrinsicOp};

use super::instr::Handled;
use super::{Access, At, Wave};
use crate::seeds::Content;
use crate::value::Vector;
use crate::{Hazard, Quality, Reason, Region, Space, Value, mix};

/// One number for an index, a descriptor or a handle. Zeros after the first component do not count.
pub(super) fn identity(components: &[Value]) -> Value {
    let first = Value::uint(components[0].bits(), 64).depending_on(components[0]);
    components[1..].iter().fold(first, |all, &next| {
        let bits = if next.bits() == 0 { all.bits() } else { mix(all.bits(), next.bits()) };
        Value::uint(bits, 64).depending_on(all).depending_on(next)
    })
}

/// How the sources after a store's value give an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Addressing {
    /// So many offsets, which add up.
    Offsets(usize),
    /// A buffer and an offset.
    Buffer,
    /// A buffer, an offset that the hardware ignores, and last of all one that counts components.
    Scaled,
    /// A buffer, two offsets, and an element whose stride is in the descriptor.
    Structured,
}

fn addressing(op: IntrinsicOp) -> Option<(Space, Addressing)> {
    use Addressing::*;
    let name = op.name();
    let stem = name.strip_prefix("load_").or(name.strip_prefix("store_"));
    let stem = stem.or_else(|| Some(name.split_once("_atomic")?.0)).unwrap_or(name);
    Some(match stem {
        "uniform" => (Space::Ubo, Offsets(1)),
        "ubo" | "ubo_vec4" => (Space::Ubo, Buffer),
        "ssbo_ir3" => (Space::Ssbo, Scaled),
        "ssbo" => (Space::Ssbo, if name.ends_with("_ir3") { Scaled } else { Buffer }),
        "buffer_amd" | "typed_buffer_amd" if !name.contains("atomic") => (Space::Ssbo, Structured),
        "push_constant" => (Space::Push, Offsets(1)),
        "constant" => (Space::Constant, Offsets(1)),
        "shared" => (Space::Shared, Offsets(1)),
        "scratch" => (Space::Scratch, Offsets(1)),
        "task_payload" => (Space::Payload, Offsets(1)),
        "global" | "global_constant" if op.vendor().is_none() => (Space::Global, Offsets(1)),
        "global_amd" | "smem_amd" => (Space::Global, Offsets(2)),
        _ if name.starts_with("atomic_counter_") => (Space::Counter, Offsets(1)),
        _ => return None,
    })
}

/// The storage that an intrinsic addresses.
pub(crate) fn space_of(op: IntrinsicOp) -> Option<Space> {
    addressing(op).map(|(space, _)| space)
}

/// Which source picks the buffer.
pub(super) fn buffer_src(op: IntrinsicOp) -> Option<usize> {
    let has_buffer = !matches!(addressing(op)?.1, Addressing::Offsets(_));
    has_buffer.then_some(op.name().starts_with("store_").into())
}

impl Wave<'_, '_> {
    pub(super) fn storage(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        let Some((space, addressing)) = addressing(intrinsic.op) else {
            return self.descriptor(at, intrinsic);
        };
        let name = intrinsic.op.name();
        let is_store = name.starts_with("store_");
        let access = self.address(at, intrinsic, (space, addressing), is_store.into())?;
        Ok(Some(match name.starts_with("load_") {
            true => self.load(at, access),
            false if is_store => self.store(at, access, at.src(0)?),
            false => {
                let data = if let Addressing::Offsets(count) = addressing { count } else { 2 };
                self.atomic(at, intrinsic, access, data)?
            }
        }))
    }

    /// `first` is the first source of the address.
    fn address(
        &mut self,
        at: At,
        intrinsic: &Intrinsic,
        (space, addressing): (Space, Addressing),
        first: usize,
    ) -> Result<Access, Reason> {
        let (mut region, mut base, mut basis) =
            (Region::of(space), at.index(IndexKey::Base), Value::uint(0, 32));
        let bytes = u64::from(at.data_bit_size(first == 1)?) / 8;
        let shift = intrinsic.int(IndexKey::OffsetShift);
        let unit = match (intrinsic.op, addressing, shift) {
            (IntrinsicOp::LoadUniform, ..) => self.executable.uniform_unit,
            (IntrinsicOp::LoadUboVec4, ..) => 16,
            (.., Some(shift)) => 1 << (shift & 31),
            (_, Addressing::Scaled, _) if intrinsic.atomic_op().is_some() => 4,
            (_, Addressing::Scaled, _) => bytes.clamp(1, 4),
            _ => 1,
        };
        let offsets = match addressing {
            Addressing::Offsets(count) => first..first + count,
            Addressing::Buffer => first + 1..first + 2,
            Addressing::Scaled => at.instr.srcs().len().saturating_sub(1)..at.instr.srcs().len(),
            Addressing::Structured => first + 1..first + 3,
        };
        match addressing {
            _ if space == Space::Counter => {
                (region.index, base) = (Some(base), at.index(IndexKey::RangeBase))
            }
            Addressing::Offsets(_) => region.index = (space == Space::Ubo).then_some(0),
            _ => {
                basis = identity(at.src(first)?);
                if addressing == Addressing::Structured && at.instr.srcs().len() > first + 3 {
                    basis = identity(&[basis, at.scalar(first + 3)?]);
                    region.name = intrinsic.text(IndexKey::Format).unwrap_or_default().into();
                }
                let shift = if space == Space::Ubo { self.executable.first_ubo } else { 0 };
                region.index = Some(basis.bits().wrapping_add(shift));
            }
        }
        let mut access = Access { basis, ..self.start_of(region).plus(base.wrapping_mul(unit)) };
        for src in offsets.clone() {
            access = access.offset(at.scalar(src)?, unit);
        }
        if space != Space::Global {
            access.address.byte &= (u64::from(u32::MAX) + 1) * unit - 1;
            // A negative offset is out of bounds in any buffer, and passes assume that none wraps.
            if access.address.byte >= 1 << 30 {
                access.basis = access.basis.at_best(Quality::Undefined);
            }
        }
        let broken = broken_promise(at, at.scalar(offsets.start)?.bits(), access.address.byte);
        // No input can meet a range that a constant offset misses, so it says nothing of inputs.
        // Panfrost's system values have such ranges.
        let is_fixed = space == Space::Ubo
            && at.frame.body.const_scalar(at.instr.src(offsets.start)).is_some();
        let broken = broken.filter(|&hazard| !(is_fixed && hazard == Hazard::OutOfRange));
        self.memory.hazard = broken.or(self.memory.hazard);
        Ok(access.plus(u64::from(intrinsic.component()) * bytes))
    }

    /// Descriptors and sizes.
    fn descriptor(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        let descriptor = |index: Value| -> Vector {
            let word = |own| Value::uint(if own == 0 { index.bits() } else { 0 }, at.bit_size());
            at.each(|own| word(own).depending_on(index))
        };
        Ok(Some(match intrinsic.op {
            IntrinsicOp::VulkanResourceIndex => {
                let index = at.scalar(0)?;
                let number = index.bits() << 16 | at.index(IndexKey::DescSet) << 8;
                let number = number.wrapping_add(at.index(IndexKey::Binding));
                descriptor(Value::uint(number, 64).depending_on(index))
            }
            IntrinsicOp::LoadVulkanDescriptor => descriptor(at.scalar(0)?),
            IntrinsicOp::GetSsboSize | IntrinsicOp::GetBufferSize => {
                let size = self.resource(Space::Ssbo, identity(at.src(0)?), ".size");
                self.load(at, size.holding(Some(Content::AtMost(1 << 20))))
            }
            _ => return Ok(None),
        }))
    }
}

/// Whether an access lies outside the range or off the alignment that its indices give.
fn broken_promise(at: At, offset: u64, byte: u64) -> Option<Hazard> {
    let range = Some(at.index(IndexKey::Range)).filter(|range| (1..1 << 31).contains(range));
    if range.is_some_and(|range| offset.wrapping_sub(at.index(IndexKey::RangeBase)) >= range) {
        return Some(Hazard::OutOfRange);
    }
    // An address that was seeded is a multiple of no more than this.
    let alignment = at.index(IndexKey::AlignMul).clamp(1, 256);
    let has_alignment = at.instr.intrinsic_op().is_some_and(|op| op.vendor().is_none());
    let is_aligned = byte.wrapping_sub(at.index(IndexKey::AlignOffset)).is_multiple_of(alignment);
    (has_alignment && !is_aligned).then_some(Hazard::Misaligned)
}
