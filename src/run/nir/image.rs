//! Images. A texel takes four words, of which its format fills some.

use nir_ir::{IndexKey, Intrinsic, SamplerDim};
use smallvec::smallvec;

use super::instr::Handled;
use super::{At, Wave, storage};
use crate::texture::{SAMPLES, Texture};
use crate::value::{Type, Vector};
use crate::{Quality, Space, Value, texel};

/// What a format's name, such as `r16g16_snorm`, says of its texels.
#[derive(Clone, Copy)]
struct Format {
    channels: usize,
    /// The least value of a normalized format.
    least: Option<f64>,
}

impl Format {
    fn named(name: Option<&str>) -> Self {
        let (layout, kind) = name.and_then(|name| name.split_once('_')).unwrap_or_default();
        let channels = layout.bytes().filter(u8::is_ascii_alphabetic).count();
        let least = [("unorm", 0.0), ("snorm", -1.0)].into_iter().find(|own| own.0 == kind);
        Self {
            channels: if layout.starts_with('r') { channels } else { 4 },
            least: least.map(|own| own.1),
        }
    }

    /// What a channel holds once `value` has been stored in it. One that the format lacks reads as
    /// 0, or 1 for alpha, unless the driver has picked a wider format.
    fn kept(self, channel: usize, value: Value) -> Value {
        let size = value.scalar.bit_size();
        let absent = match value.ty {
            Type::Int => Value::uint((channel == 3).into(), size),
            _ => Value::float((channel == 3).into(), size),
        };
        match self.least {
            _ if channel >= self.channels => absent.at_best(Quality::Open),
            Some(least) if value.ty == Type::Float => {
                Value::float(value.scalar.as_float().clamp(least, 1.0), size).depending_on(value)
            }
            _ => value,
        }
    }
}

impl Wave<'_, '_> {
    pub(super) fn image(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        let name = intrinsic.op.name().trim_start_matches("bindless_");
        let Some(action) = name.strip_prefix("image_") else { return Ok(None) };
        let mut unit = storage::identity(at.src(0)?);
        let mut dim = intrinsic.get::<SamplerDim>(IndexKey::ImageDim);
        let mut is_array = intrinsic.flag(IndexKey::ImageArray);
        let mut format = Format::named(intrinsic.text(IndexKey::Format));
        if action.starts_with("deref_") {
            let (var, own) = self.unit_of(at, at.instr.src(0))?;
            let ty = var.and_then(|var| var.ty.image_type());
            (unit, dim) = (own, ty.map(|ty| ty.dim).or(dim));
            is_array = ty.map_or(is_array, |ty| ty.is_array);
            let declared = var.and_then(|var| var.image_format.as_deref());
            format = declared.map_or(format, |name| Format::named(Some(name)));
        }
        let first = intrinsic.int(IndexKey::RangeBase).filter(|_| name == intrinsic.op.name());
        if let Some(first @ 1..) = first.filter(|_| !action.starts_with("deref_")) {
            unit = Value::uint(unit.bits().wrapping_add(first as u64), 32).depending_on(unit);
        }
        let texture = Texture { unit: unit.bits(), dim };
        let action = action.trim_start_matches("deref_");
        let count = |count| Value::uint(count, at.bit_size());
        match action {
            "size" => {
                let level = at.scalar(1).map_or(0, Value::bits);
                return Ok(Some(at.each(|axis| count(texture.size(axis.into(), level)))));
            }
            "samples" => return Ok(Some(smallvec![count(SAMPLES)])),
            _ if matches!(action, "load" | "store") || action.starts_with("atomic") => {}
            _ => return Err(at.not_modelled()),
        }
        let axes = (dim.map_or(2, SamplerDim::num_coords) + u8::from(is_array)).min(3);
        let level = [("load", 3), ("store", 4)].into_iter().find(|own| own.0 == action);
        let level = level
            .and_then(|own| at.scalar(own.1).ok())
            .filter(|own| own.is_defined() && own.bits() != 0);
        let part = level.map(|level| format!(".level{}", level.bits())).unwrap_or_default();
        let mut access = self.resource(Space::Image, unit, &part).in_words();
        for (&coord, shift) in at.src(1)?.iter().take(axes.into()).zip(texel::SHIFTS) {
            access = access.offset(coord, 1 << shift);
        }
        if dim == Some(SamplerDim::Multisample) {
            access = access.offset(at.scalar(2)?, 1 << texel::SHIFTS[3]);
        }
        let kept = |channels: &[Value]| -> Vector {
            channels.iter().enumerate().map(|(channel, &own)| format.kept(channel, own)).collect()
        };
        Ok(Some(match action {
            "load" => {
                let content = intrinsic.ty(IndexKey::DestType).map(|ty| ty.base.into());
                kept(&self.load(at, access.holding(content)))
            }
            "store" => {
                let mut texel = kept(at.src(3)?);
                texel
                    .iter_mut()
                    .skip(format.channels)
                    .for_each(|own| *own = own.at_best(Quality::Undefined));
                self.store(at, access, &texel)
            }
            _ => self.atomic(at, intrinsic, access, 3)?,
        }))
    }
}
