//! Texture instructions: gathers their operands, however they are packed, for the stand-in.

use super::{At, Wave, storage};
use crate::texture::{LEVELS, Lookup, SAMPLES, Texture};
use crate::value::Vector;
use crate::{Reason, Value};
use nir_ir::{BaseType, ImageType, Tex, TexOp, TexSrcKind, VarMode};

impl Wave<'_, '_> {
    pub(super) fn sample(&mut self, at: At, tex: &Tex) -> Result<Vector, Reason> {
        if tex.sparse || tex.gather_offsets.is_some() {
            return Err(Reason::NotModelled(
                "sparse textures or a gather with four offsets".into(),
            ));
        }
        let (unit, ty) = self.texture_of(at, tex)?;
        let texture = Texture { unit: unit.bits(), dim: ty.map(|ty| ty.dim).or(tex.dim) };
        let mut operands = Operands { at, tex, basis: unit };
        let count = |count| Value::uint(count, at.bit_size());
        let result = match tex.op {
            TexOp::Txs => {
                let level =
                    operands.numbers(TexSrcKind::Lod, true).first().map_or(0, |&own| own as u64);
                at.each(|axis| {
                    count(if axis == 3 { LEVELS } else { texture.size(axis.into(), level) })
                })
            }
            TexOp::QueryLevels => at.each(|_| count(LEVELS)),
            TexOp::TextureSamples => at.each(|_| count(SAMPLES)),
            TexOp::Lod => at.each(|_| Value::float(0.0, at.bit_size())),
            TexOp::Tex
            | TexOp::TexPrefetch
            | TexOp::Txb
            | TexOp::Txl
            | TexOp::Txd
            | TexOp::Txf
            | TexOp::TxfMs
            | TexOp::Tg4 => {
                let sampler = self.sampler_of(at, tex, unit)?;
                operands.basis = operands.basis.depending_on(sampler);
                let lookup = Lookup { sampler: sampler.bits(), ..operands.lookup(ty)? };
                let is_float = tex.dest_type.is_none_or(|ty| ty.base == BaseType::Float);
                at.each(|channel| match texture.sample(&lookup, channel) {
                    texel if is_float || texel.is_nan() => Value::float(texel, at.bit_size()),
                    texel => count((texel * 64.0) as u64),
                })
            }
            _ => return Err(at.not_modelled()),
        };
        Ok(result.into_iter().map(|value| value.depending_on(operands.basis)).collect())
    }

    /// A number for the sampler, which is zero for the one that goes with the texture's `unit`.
    fn sampler_of(&self, at: At, tex: &Tex, unit: Value) -> Result<Value, Reason> {
        use TexSrcKind::*;
        let src = |kind| tex.src_index(&kind).filter(|&index| index < at.instr.srcs().len());
        let is_by_index = [TextureDeref, TextureDerefIntrinsic, TextureHandle]
            .into_iter()
            .all(|kind| src(kind).is_none());
        let own = match (src(SamplerHandle), src(SamplerDeref).or(src(SamplerDerefIntrinsic))) {
            _ if !tex.op.needs_sampler() => unit,
            (Some(handle), _) => return Ok(storage::identity(at.src(handle)?)),
            (_, Some(deref)) => self.unit_of(at, at.instr.src(deref))?.1,
            _ if !is_by_index => unit,
            _ => {
                let first = tex.sampler_index.or(tex.texture_index).unwrap_or(0);
                let offset =
                    src(SamplerOffset).map_or(Ok(Value::uint(0, 32)), |own| at.scalar(own))?;
                Value::uint(offset.bits().wrapping_add(first.into()), 64).depending_on(offset)
            }
        };
        Ok(Value::uint(own.bits().wrapping_sub(unit.bits()), 64).depending_on(own))
    }

    /// The unit, and its type if a variable declares it.
    fn texture_of(&self, at: At, tex: &Tex) -> Result<(Value, Option<ImageType>), Reason> {
        use TexSrcKind::*;
        let src = |kind| tex.src_index(&kind).filter(|&index| index < at.instr.srcs().len());
        let deref = src(TextureDeref).or(src(TextureDerefIntrinsic));
        let (first, ty) = match (deref, src(TextureHandle)) {
            (Some(deref), _) => {
                let (var, unit) = self.unit_of(at, at.instr.src(deref))?;
                (unit, var.and_then(|var| var.ty.image_type()))
            }
            (None, Some(handle)) => (storage::identity(at.src(handle)?), None),
            (None, None) => {
                let unit = u64::from(tex.texture_index.unwrap_or(0));
                let ty =
                    self.executable.shader.globals_of(VarMode::Uniform).find_map(|(_, var)| {
                        let element = unit.checked_sub(var.placement.as_ref()?.binding.into())?;
                        var.ty.image_type().filter(|_| element < var.ty.flat_length())
                    });
                (Value::uint(unit, 64), ty)
            }
        };
        let offset = src(TextureOffset).map_or(Ok(Value::uint(0, 32)), |index| at.scalar(index))?;
        let unit = Value::uint(first.bits().wrapping_add(offset.bits()), 64);
        Ok((unit.depending_on(first).depending_on(offset), ty))
    }
}

struct Operands<'a> {
    at: At<'a>,
    tex: &'a Tex,
    /// Defined if all operands taken so far are.
    basis: Value,
}

impl Operands<'_> {
    fn values(&self, kind: TexSrcKind) -> &[Value] {
        self.tex.src_index(&kind).and_then(|index| self.at.src(index).ok()).unwrap_or_default()
    }

    fn number(&mut self, value: Value, is_int: bool) -> f64 {
        self.basis = self.basis.depending_on(value);
        if is_int { value.scalar.as_int() as f64 } else { value.scalar.as_float() }
    }

    fn numbers(&mut self, kind: TexSrcKind, is_int: bool) -> Vec<f64> {
        self.values(kind).to_vec().into_iter().map(|value| self.number(value, is_int)).collect()
    }

    fn lookup(&mut self, ty: Option<ImageType>) -> Result<Lookup, Reason> {
        use TexSrcKind::*;
        let is_fetch = self.tex.op.is_fetch();
        let mut scalar = |kind, is_int| self.numbers(kind, is_int).first().copied();
        let mut lookup = Lookup {
            projector: scalar(Projector, false),
            comparator: scalar(Comparator, false),
            level: scalar(MsIndex, true).or(scalar(Lod, is_fetch)).or(scalar(Bias, false)),
            min_level: scalar(MinLod, false),
            plane: scalar(Plane, true).unwrap_or(0.0) as u64,
            coords: self.numbers(Coord, is_fetch),
            offsets: self.numbers(Offset, true),
            gradients: [Ddx, Ddy].map(|kind| self.numbers(kind, false)).into(),
            gathered: (self.tex.op == TexOp::Tg4).then(|| self.tex.gather_component.unwrap_or(0)),
            is_fetch,
            sampler: 0,
        };
        lookup.gradients.retain(|gradient| !gradient.is_empty());
        if !self.values(Backend1).is_empty() {
            // TGSI's order takes in all of these, and fills the first source before the second.
            let is_given = |kind| !self.values(kind).is_empty();
            if [Comparator, Bias, Lod, Projector, MsIndex].into_iter().any(is_given)
                || (self.values(Backend1).len() < 4 && is_given(Backend2))
            {
                return Err(Reason::NotModelled("a backend's packed coordinates".into()));
            }
            let unknown = Reason::NotModelled("packed coordinates of an undeclared sampler".into());
            self.unpack(&mut lookup, ty.ok_or(unknown)?);
        }
        Ok(lookup)
    }

    /// Reads TGSI's order: the coordinates in at least two channels, the comparator, and from the
    /// fourth channel on the level or the projector.
    fn unpack(&mut self, lookup: &mut Lookup, ty: ImageType) {
        let channels =
            [self.values(TexSrcKind::Backend1), self.values(TexSrcKind::Backend2)].concat();
        let coords = usize::from(ty.dim.num_coords() + u8::from(ty.is_array));
        let is_shadow = ty.is_shadow && !lookup.is_fetch;
        let has_levels = !matches!(ty.dim, nir_ir::SamplerDim::Buf | nir_ir::SamplerDim::Rect);
        let last = (coords.max(2) + usize::from(is_shadow)).max(3);
        let (op, is_fetch) = (&self.tex.op, lookup.is_fetch);
        let mut take = |index: usize| Some(self.number(*channels.get(index)?, is_fetch));
        lookup.coords = (0..coords).filter_map(&mut take).collect();
        lookup.comparator = is_shadow.then(|| take(coords.max(2))).flatten();
        match op {
            TexOp::Tex => lookup.projector = take(last),
            TexOp::Txb | TexOp::Txl | TexOp::Txf | TexOp::TxfMs if has_levels => {
                lookup.level = take(last)
            }
            _ => {}
        }
    }
}
