//! Texture lookups and queries, with their operands unpacked. Each unit has a sampler variable.

use std::collections::BTreeMap;

use nir_ir::{
    AluOp, AluType, BaseType, DefId, GlslType, ImageType, InstrKind, Location, Placement,
    SamplerDim, Shader, Shape, Tex, TexOp, TexSrcKind, VarMode, Variable,
};
use smol_str::{SmolStr, format_smolstr};

use super::{Context, Obstacle, Translated, Translator, unsupported, written};
use crate::{File, Index, Instruction, Kind, Opcode, Resource, ReturnType, Swizzle, TextureTarget};

/// More units than any driver has. A longer declaration gets variables only for those in use.
const MOST_UNITS: usize = 128;

/// The type of each texture unit.
pub(super) type Samplers = BTreeMap<i32, ImageType>;

/// The GLSL type of a `sampler` or `image` with this target.
#[rustfmt::skip]
pub(super) fn glsl_type(kind: &str, target: TextureTarget, result: BaseType) -> Option<GlslType> {
    use TextureTarget::*;
    let suffix = match target {
        Buffer => "Buffer", D1 => "1D", D2 => "2D", D3 => "3D", Cube => "Cube", Rect => "2DRect",
        D1Array => "1DArray", D2Array => "2DArray", CubeArray => "CubeArray",
        D2Msaa => "2DMS", D2ArrayMsaa => "2DMSArray",
        Shadow1D => "1DShadow", Shadow2D => "2DShadow", ShadowRect => "2DRectShadow",
        Shadow1DArray => "1DArrayShadow", Shadow2DArray => "2DArrayShadow",
        ShadowCube => "CubeShadow", ShadowCubeArray => "CubeArrayShadow",
        Unknown => return None,
    };
    let prefix = match result { BaseType::Int => "i", BaseType::Uint => "u", _ => "" };
    Some(GlslType::from_name(&format!("{prefix}{kind}{suffix}")))
}

pub(super) fn bound_variable(name: SmolStr, mode: VarMode, ty: GlslType, binding: u32) -> Variable {
    let location = Location::Number(0);
    let placement = Placement { location, component: 0, driver_location: binding, binding };
    Variable { placement: Some(placement), ..Variable::new(name, mode, ty) }
}

/// How many components a size query gives.
pub(super) fn size_width(ty: ImageType) -> u8 {
    (if ty.dim == SamplerDim::Cube { 2 } else { ty.dim.num_coords() }) + u8::from(ty.is_array)
}

/// The operand that names the texture.
fn unit_operand(instruction: &Instruction) -> Option<&crate::Src> {
    match instruction.opcode.info().kind {
        Kind::Texture => instruction.srcs.last().filter(|src| src.register.file == File::Samp),
        Kind::Sample => instruction.srcs.iter().find(|src| src.register.file == File::Sview),
        _ => None,
    }
}

impl Context<'_> {
    fn view(&self, unit: i32) -> Option<(TextureTarget, BaseType)> {
        let Resource::SamplerView { target, return_types } =
            self.declaration(File::Sview, unit)?.resource.as_ref()?
        else {
            return None;
        };
        let result = match return_types[0] {
            ReturnType::Sint => BaseType::Int,
            ReturnType::Uint => BaseType::Uint,
            _ => BaseType::Float,
        };
        Some((*target, result))
    }

    /// The type that an instruction takes its texture to have, or with none that of the view.
    fn sampler_type(&self, unit: i32, instruction: Option<&Instruction>) -> Option<GlslType> {
        let view = self.view(unit);
        let target = instruction.and_then(|own| own.target).or(view.map(|view| view.0))?;
        let ty = glsl_type("sampler", target, view.map_or(BaseType::Float, |view| view.1))?;
        let compares = instruction
            .is_some_and(|own| matches!(own.opcode, Opcode::SAMPLE_C | Opcode::SAMPLE_C_LZ));
        let lacks_shadow = compares && !ty.image_type()?.is_shadow;
        Some(if lacks_shadow { GlslType::from_name(&format!("{ty}Shadow")) } else { ty })
    }
}

/// A unit has the type of its first lookup, or of one that compares, or else that of its view.
pub(super) fn declare(context: &Context, shader: &mut Shader) -> Samplers {
    let mut types = BTreeMap::<i32, GlslType>::new();
    for instruction in &context.program.instructions {
        if let Some(unit @ 0..) = unit_operand(instruction).map(|src| src.register.index.offset)
            && let Some(ty) = context.sampler_type(unit, Some(instruction))
            && (!types.contains_key(&unit) || ty.image_type().is_some_and(|own| own.is_shadow))
        {
            types.insert(unit, ty);
        }
    }
    let views = context.declarations.values().filter(|own| own.file == File::Sview);
    for unit in views.flat_map(|own| own.first as i32..=own.last as i32).take(MOST_UNITS) {
        if let Some(ty) = context.sampler_type(unit, None) {
            types.entry(unit).or_insert(ty);
        }
    }
    let declare = |(unit, ty): (i32, GlslType)| {
        let image = ty.image_type()?;
        let name = format_smolstr!("sampler_{unit}");
        shader.add_global(bound_variable(name, VarMode::Uniform, ty, unit as u32));
        Some((unit, image))
    };
    types.into_iter().filter_map(declare).collect()
}

type Sources = Vec<(TexSrcKind, DefId)>;

impl Translator<'_> {
    pub(super) fn texture(&mut self, instruction: &Instruction) -> Translated<DefId> {
        use Opcode::*;
        let operand = unit_operand(instruction)
            .ok_or_else(|| Obstacle::Unsupported("a bindless texture".into()))?;
        let unit = operand.register.index.offset;
        let ty = self.context.sampler_type(unit, Some(instruction)).and_then(|ty| ty.image_type());
        let (Some(ty), Some(declared)) = (ty, self.samplers.get(&unit)) else {
            return Err(Obstacle::Invalid("a texture whose target is not given".into()));
        };
        if (ty.dim, ty.is_array) != (declared.dim, declared.is_array) {
            return Err(Obstacle::Unsupported("a texture unit with two targets".into()));
        }
        let mask = written(instruction);
        let value = match instruction.opcode {
            TXQ | SVIEWINFO => self.size_and_levels(instruction, ty)?,
            TXQS | SAMPLE_INFO => {
                self.lookup(instruction, Tex::new(TexOp::TextureSamples), ty, Vec::new(), 1)?
            }
            _ => self.sample(instruction, ty)?,
        };
        // A view's swizzle picks from the result.
        let is_view = operand.register.file == File::Sview;
        let swizzle = if is_view { operand.swizzle } else { Swizzle::IDENTITY };
        let last = self.b.body.num_components(value) - 1;
        let value = self.b.swizzle(value, mask.channels().map(|own| swizzle.get(own).min(last)));
        Ok(if instruction.opcode == SAMPLE_INFO {
            self.b.alu(AluOp::U2f32, [value])
        } else {
            value
        })
    }

    fn size_and_levels(&mut self, instruction: &Instruction, ty: ImageType) -> Translated<DefId> {
        let level = vec![(TexSrcKind::Lod, self.source(instruction, 0, [0])?)];
        let size = self.lookup(instruction, Tex::new(TexOp::Txs), ty, level, size_width(ty))?;
        let levels = self.lookup(instruction, Tex::new(TexOp::QueryLevels), ty, Vec::new(), 1)?;
        Ok(self.size_with(size, levels))
    }

    /// A size in `xyz`, as far as it has components, and `last` in `w`.
    pub(super) fn size_with(&mut self, size: DefId, last: DefId) -> DefId {
        let (width, zero) = (self.b.body.num_components(size), self.b.int(0, 32));
        let axes = (0..3).map(|component| {
            if component < width { nir_ir::Channel { def: size, component } } else { zero.into() }
        });
        self.b.vec(axes.chain([last.into()]))
    }

    fn sample(&mut self, instruction: &Instruction, ty: ImageType) -> Translated<DefId> {
        use {Opcode::*, TexSrcKind::*};
        let (opcode, axes) = (instruction.opcode, ty.dim.num_coords());
        let is_multisampled = ty.dim == SamplerDim::Multisample;
        let (op, last) = match opcode {
            TEX | TEX2 | SAMPLE | SAMPLE_C => (TexOp::Tex, None),
            TXP => (TexOp::Tex, Some(Projector)),
            TXB | TXB2 | SAMPLE_B => (TexOp::Txb, Some(Bias)),
            TXL | TXL2 | TEX_LZ | SAMPLE_L | SAMPLE_C_LZ => (TexOp::Txl, Some(Lod)),
            TXD | SAMPLE_D => (TexOp::Txd, None),
            TXF | SAMPLE_I | SAMPLE_I_MS if is_multisampled => (TexOp::TxfMs, Some(MsIndex)),
            TXF | TXF_LZ | SAMPLE_I if matches!(ty.dim, SamplerDim::Buf | SamplerDim::Rect) => {
                (TexOp::Txf, None)
            }
            TXF | TXF_LZ | SAMPLE_I => (TexOp::Txf, Some(Lod)),
            TG4 | GATHER4 => (TexOp::Tg4, None),
            LODQ | LOD => (TexOp::Lod, None),
            _ => return Err(unsupported(opcode)),
        };
        let coordinates = axes + u8::from(ty.is_array && op != TexOp::Lod);
        let mut srcs = vec![(Coord, self.source(instruction, 0, 0..coordinates)?)];
        let is_sample = opcode.info().kind == Kind::Sample;
        let compares = match is_sample {
            true => matches!(opcode, SAMPLE_C | SAMPLE_C_LZ),
            false => ty.is_shadow && !op.is_fetch() && op != TexOp::Lod,
        };
        let comparator = coordinates.max(2);
        if compares && is_sample {
            srcs.push((Comparator, self.source(instruction, 3, [0])?));
        } else if compares {
            srcs.push((Comparator, self.packed(instruction, comparator)?));
        }
        if let Some(kind) = last {
            let value = match opcode {
                TEX_LZ | TXF_LZ | SAMPLE_C_LZ => self.b.int(0, 32),
                SAMPLE_B | SAMPLE_L | SAMPLE_I_MS => {
                    self.source(instruction, instruction.srcs.len() - 1, [0])?
                }
                TXB2 | TXL2 => {
                    self.packed(instruction, (comparator + u8::from(compares)).max(4))?
                }
                _ => self.packed(instruction, 3)?,
            };
            srcs.push((kind, value));
        }
        if op == TexOp::Txd {
            let first = if is_sample { 3 } else { 1 };
            srcs.push((Ddx, self.source(instruction, first, 0..axes)?));
            srcs.push((Ddy, self.source(instruction, first + 1, 0..axes)?));
        }
        let mut tex = Tex::new(op);
        if tex.op == TexOp::Tg4 {
            let is_named = opcode == TG4 && !compares;
            tex.gather_component =
                Some(if is_named { self.immediate(instruction, 1, 0)? as u8 & 3 } else { 0 });
        }
        self.add_offsets(instruction, axes, &mut tex, &mut srcs)?;
        let width = if tex.op == TexOp::Lod { 2 } else { 4 };
        self.lookup(instruction, tex, ty, srcs, width)
    }

    /// A channel of the first source, or from four on of the second.
    fn packed(&mut self, instruction: &Instruction, channel: u8) -> Translated<DefId> {
        let n = usize::from(channel / 4);
        if n + 1 >= instruction.srcs.len() {
            return Err(Obstacle::Invalid(format!("`{}` with this target", instruction.opcode)));
        }
        self.source(instruction, n, [channel % 4])
    }

    fn add_offsets(
        &mut self,
        instruction: &Instruction,
        axes: u8,
        tex: &mut Tex,
        srcs: &mut Sources,
    ) -> Translated {
        let first = instruction.srcs.len();
        match instruction.offsets.len() {
            0 => {}
            1 => srcs.push((TexSrcKind::Offset, self.source(instruction, first, 0..axes)?)),
            4 if tex.op == TexOp::Tg4 => {
                let mut offsets = [[0; 2]; 4];
                for (n, axis) in itertools::iproduct!(0..4, 0..2) {
                    offsets[n][usize::from(axis)] =
                        self.immediate(instruction, first + n, axis)? as i8;
                }
                tex.gather_offsets = Some(offsets);
            }
            count => return Err(Obstacle::Invalid(format!("{count} texel offsets"))),
        }
        Ok(())
    }

    fn lookup(
        &mut self,
        instruction: &Instruction,
        tex: Tex,
        ty: ImageType,
        mut srcs: Sources,
        width: u8,
    ) -> Translated<DefId> {
        let texture = unit_operand(instruction).expect("the unit was checked").register.index;
        let sampler = instruction.srcs.iter().find(|src| src.register.file == File::Samp);
        let sampler = sampler.map(|src| src.register.index).filter(|_| tex.op.needs_sampler());
        for (kind, unit) in
            [(TexSrcKind::TextureOffset, Some(texture)), (TexSrcKind::SamplerOffset, sampler)]
        {
            if let Some(unit) = unit.filter(|unit| unit.indirect.is_some()) {
                srcs.push((kind, self.index(Index { offset: 0, ..unit })?));
            }
        }
        let result = match tex.op {
            TexOp::Txs | TexOp::QueryLevels | TexOp::TextureSamples => BaseType::Int,
            TexOp::Lod => BaseType::Float,
            _ => ty.result,
        };
        let tex = Tex {
            dest_type: Some(AluType::sized(result, 32)),
            src_kinds: srcs.iter().map(|(kind, _)| kind.clone()).collect(),
            texture_index: Some(texture.offset as u32),
            sampler_index: sampler.map(|unit| unit.offset as u32),
            dim: Some(ty.dim).filter(|_| self.shader.provenance.since(26, 0)),
            ..tex
        };
        let srcs = srcs.into_iter().map(|(_, def)| def.into());
        Ok(self.b.instr(InstrKind::Tex(tex.into()), srcs, Some(Shape::new(width, 32))))
    }
}
