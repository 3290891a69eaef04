//! Loads, stores and atomics on buffers, shared and scratch memory, and images.

use smallvec::smallvec;

use super::instr::Handled;
use super::subgroup::componentwise;
use super::{Access, At, Wave};
use crate::inputs::Content;
use crate::texture::{SAMPLES, Texture};
use crate::value::Vector;
use crate::{Quality, Reason, Region, Space, Value, mix};
use nir_ir::{AluOp, AtomicOp, BaseType, IndexKey, Intrinsic, SamplerDim};

/// One number for an index, a descriptor or a handle. Zeros after the first component do not count.
pub(super) fn identity(components: &[Value]) -> Value {
    let first = Value::uint(components[0].bits(), 64).depending_on(components[0]);
    components[1..].iter().fold(first, |all, &next| {
        let bits = if next.bits() == 0 { all.bits() } else { mix(all.bits(), next.bits()) };
        Value::uint(bits, 64).depending_on(all).depending_on(next)
    })
}

/// The space of an intrinsic, whether a source picks the buffer, and how many then give the offset.
fn addressing(name: &str) -> Option<(Space, bool, usize)> {
    let stem = name.trim_start_matches("load_").trim_start_matches("store_");
    let stem = stem.split_once("_atomic").map_or(stem, |(stem, _)| stem);
    Some(match stem {
        "uniform" => (Space::Ubo, false, 1),
        "ubo" | "ubo_vec4" => (Space::Ubo, true, 1),
        "ssbo" => (Space::Ssbo, true, 1),
        "buffer_amd" => (Space::Ssbo, true, 3),
        "push_constant" => (Space::Push, false, 1),
        "constant" => (Space::Constant, false, 1),
        "shared" => (Space::Shared, false, 1),
        "scratch" => (Space::Scratch, false, 1),
        "task_payload" => (Space::Payload, false, 1),
        "global" | "global_constant" if !name.ends_with("_amd") => (Space::Global, false, 1),
        "global_amd" | "smem_amd" => (Space::Global, false, 2),
        _ if name.starts_with("atomic_counter_") => (Space::Counter, false, 1),
        _ => return None,
    })
}

impl Wave<'_, '_> {
    pub(super) fn storage(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        let name = intrinsic.op.name();
        let Some((space, has_buffer, offsets)) = addressing(name) else {
            return self.resource(at, intrinsic);
        };
        let is_store = name.starts_with("store_");
        let first = usize::from(is_store);
        let buffer = has_buffer.then(|| at.src(first).map(identity)).transpose()?;
        let base = intrinsic.base() as u64;
        let (index, base, unit) = match name {
            "load_uniform" => (Some(0), base, self.executable.uniform_unit),
            _ if space == Space::Counter => {
                (Some(base), intrinsic.int(IndexKey::RangeBase).unwrap_or(0) as u64, 1)
            }
            _ => {
                let shift = if space == Space::Ubo { self.executable.first_ubo } else { 0 };
                let unit = if name == "load_ubo_vec4" { 16 } else { 1 };
                (buffer.map(|buffer| buffer.bits().wrapping_add(shift)), base, unit)
            }
        };
        let start = self.memory.start_of(Region { index, ..Region::of(space) });
        let component = u64::from(intrinsic.component()) * u64::from(at.bit_size()) / 8;
        let mut access = Access::at(start.plus(base.wrapping_mul(unit)).plus(component));
        access.basis = buffer.unwrap_or(access.basis);
        let first_offset = first + usize::from(has_buffer);
        for (count, src) in (first_offset..first_offset + offsets).enumerate() {
            // The third is an element's index, whose stride is in the descriptor.
            access = access.offset(at.scalar(src)?, if count == 2 { 1 << 16 } else { unit });
        }
        if space != Space::Global {
            access.address.byte &= (u64::from(u32::MAX) + 1) * unit - 1;
            // A negative offset is out of bounds in any buffer, and passes assume that none wraps.
            if access.address.byte >= 1 << 30 {
                access.basis = access.basis.at_best(Quality::Undefined);
            }
        }
        Ok(Some(match name.starts_with("load_") {
            true => self.load(at, access),
            false if is_store => self.store(at, access, at.src(0)?),
            false => self.atomic(at, intrinsic, access, first_offset + offsets)?,
        }))
    }

    /// Descriptors, sizes, exports and images.
    fn resource(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        let int = |key| intrinsic.int(key).unwrap_or(0) as u64;
        let descriptor = |index: Value| {
            at.each(|own| {
                Value::uint(if own == 0 { index.bits() } else { 0 }, at.bit_size())
                    .depending_on(index)
            })
        };
        Ok(Some(match intrinsic.op.name() {
            "vulkan_resource_index" => {
                let index = at.scalar(0)?;
                let number = (index.bits() << 16 | int(IndexKey::DescSet) << 8)
                    .wrapping_add(int(IndexKey::Binding));
                descriptor(Value::uint(number, 64).depending_on(index))
            }
            "load_vulkan_descriptor" => descriptor(at.scalar(0)?),
            "get_ssbo_size" | "get_buffer_size" => {
                let buffer = identity(at.src(0)?);
                let size =
                    Region { name: ".size".into(), ..Region::indexed(Space::Ssbo, buffer.bits()) };
                let access = Access::at(self.memory.start_of(size));
                self.load(
                    at,
                    Access { content: Some(Content::AtMost(1 << 20)), basis: buffer, ..access },
                )
            }
            "export_amd" => {
                let target = Access::at(
                    self.memory.start_of(Region::indexed(Space::Export, int(IndexKey::Base))),
                );
                self.store(at, Access { stride: 4, ..target }, at.src(0)?)
            }
            name => match name.trim_start_matches("bindless_").strip_prefix("image_") {
                Some(action) => self.image(at, intrinsic, action)?,
                None => return Ok(None),
            },
        }))
    }

    /// A texel is four words, whatever the format.
    fn image(&mut self, at: At, intrinsic: &Intrinsic, action: &str) -> Result<Vector, Reason> {
        let mut unit = identity(at.src(0)?);
        let mut dim = intrinsic.get::<SamplerDim>(IndexKey::ImageDim);
        let mut is_array = intrinsic.flag(IndexKey::ImageArray);
        if action.starts_with("deref_") {
            let (var, own) = self.unit_of(at, at.instr.src(0))?;
            let ty = var.and_then(|var| var.ty.image_type());
            (unit, dim, is_array) =
                (own, ty.map(|ty| ty.dim).or(dim), ty.map_or(is_array, |ty| ty.is_array));
        }
        let texture = Texture { unit: unit.bits(), dim };
        let action = action.trim_start_matches("deref_");
        match action {
            "size" => {
                return Ok(at.each(|axis| Value::uint(texture.size(axis.into(), 0), at.bit_size())));
            }
            "samples" => return Ok(smallvec![Value::uint(SAMPLES, at.bit_size())]),
            _ if matches!(action, "load" | "store") || action.starts_with("atomic") => {}
            _ => return Err(at.not_modelled()),
        }
        let axes = (dim.map_or(2, SamplerDim::num_coords) + u8::from(is_array)).min(3);
        let start = self.memory.start_of(Region::indexed(Space::Image, unit.bits()));
        let mut access = Access { stride: 4, basis: unit, ..Access::at(start) };
        for (&coord, shift) in at.src(1)?.iter().take(axes.into()).zip([4, 20, 36]) {
            access = access.offset(coord, 1 << shift);
        }
        if dim == Some(SamplerDim::Multisample) {
            access = access.offset(at.scalar(2)?, 1 << 52);
        }
        Ok(match action {
            "load" => self.load(at, access),
            "store" => self.store(at, access, at.src(3)?),
            _ => self.atomic(at, intrinsic, access, 3)?,
        })
    }

    /// Lanes take their turns in order. `data` is the first source after the address.
    pub(super) fn atomic(
        &mut self,
        at: At,
        intrinsic: &Intrinsic,
        access: Access,
        data: usize,
    ) -> Result<Vector, Reason> {
        // Before 23.2, and for counters, the operation is the end of the name.
        let name = intrinsic.op.name().trim_end_matches("_deref");
        let suffix =
            name.rsplit_once("atomic_").map(|(_, rest)| rest.trim_start_matches("counter_"));
        let operation = intrinsic.atomic_op().map(AtomicOp::name).or(suffix).unwrap_or_default();
        let ty = if operation.starts_with('f') { BaseType::Float } else { BaseType::Uint };
        let old = self.load(at, Access { content: Some(ty.into()), ..access });
        let &old = old.first().ok_or_else(|| at.invalid("no result"))?;
        let apply = |op, other: Value| {
            Ok::<_, Reason>(componentwise(op, &[smallvec![old], smallvec![other]])?[0])
        };
        let number = |value: i64| Value::uint(value as u64, at.bit_size());
        let new = match operation {
            "read" => return Ok(smallvec![old]),
            "inc" => apply(AluOp::Iadd, number(1))?,
            "pre_dec" | "post_dec" => apply(AluOp::Isub, number(1))?,
            "xchg" | "exchange" => at.scalar(data)?,
            "cmpxchg" | "comp_swap" | "fcmpxchg" | "fcomp_swap" => {
                let equal = apply(
                    if ty == BaseType::Float { AluOp::Feq } else { AluOp::Ieq },
                    at.scalar(data)?,
                )?;
                (if equal.scalar.as_bool() { at.scalar(data + 1)? } else { old })
                    .depending_on(equal)
            }
            "inc_wrap" if old.bits() >= at.scalar(data)?.bits() => number(0),
            "inc_wrap" => apply(AluOp::Iadd, number(1))?,
            "dec_wrap" if old.bits() == 0 || old.bits() > at.scalar(data)?.bits() => {
                at.scalar(data)?
            }
            "dec_wrap" => apply(AluOp::Isub, number(1))?,
            _ => {
                let op = AluOp::from_name(operation)
                    .or_else(|| AluOp::from_name(&format!("i{operation}")));
                apply(op.ok_or_else(|| at.not_modelled())?, at.scalar(data)?)?
            }
        };
        self.steer_by(access.basis);
        if self.may_write(at, access) {
            self.memory.store(access.address, at.lane, None, new);
        }
        Ok(smallvec![if operation == "pre_dec" { new } else { old }])
    }
}
