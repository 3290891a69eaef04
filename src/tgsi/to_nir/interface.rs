//! Inputs, outputs and system values. They are declared as variables, and accessed as after
//! `nir_lower_io`, with the register's number as the driver location.

use std::ops::Range;

use nir_ir::op::Width;
use nir_ir::{
    AluOp, AluType, ComponentMask, DefId, GlslType, IndexKey, Intrinsic, IntrinsicOp, IoSemantics,
    Location, Placement, Shader, Stage, VarMode, Variable,
};
use smol_str::{SmolStr, format_smolstr};

use super::{Context, Obstacle, Translated, Translator, header, span, undeclared, unsupported};
use crate::SemanticName::{self, Face, Position, PrimId, Stencil};
use crate::{Declaration, Dst, File, Index, Interpolation, Register, WriteMask, semantics};

const FIRST_GENERIC_ATTRIBUTE: u32 = 15;

fn mode(file: File) -> VarMode {
    if file == File::In { VarMode::ShaderIn } else { VarMode::ShaderOut }
}

fn name(declaration: &Declaration) -> Option<SemanticName> {
    declaration.semantic.map(|semantic| semantic.name)
}

fn interpolation(declaration: &Declaration) -> nir_ir::Interpolation {
    match declaration.interpolation {
        None | Some(Interpolation::Constant) => nir_ir::Interpolation::Flat,
        Some(Interpolation::Linear) if name(declaration) != Some(Position) => {
            nir_ir::Interpolation::NoPerspective
        }
        Some(Interpolation::Color) => nir_ir::Interpolation::None,
        _ => nir_ir::Interpolation::Smooth,
    }
}

impl Context<'_> {
    fn is_fragment(&self, declaration: &Declaration, file: File) -> bool {
        declaration.file == file && self.program.stage == Some(Stage::Fragment)
    }

    /// The slot of one register of a declaration.
    fn location(&self, declaration: &Declaration, index: u32) -> Option<Location> {
        let number = match declaration.semantic {
            Some(mut semantic) => {
                semantic.index = semantic.index.checked_add(index - declaration.first)?;
                let broadcasts = self.property("FS_COLOR0_WRITES_ALL_CBUFS") == Some("1");
                match self.is_fragment(declaration, File::Out) {
                    true => semantics::fragment_result_slot(semantic, broadcasts)?,
                    false => semantics::varying_slot(semantic)?,
                }
            }
            None => self.attribute(index),
        };
        let named = |stage| Location::of_slot(stage, &mode(declaration.file), number);
        Some(self.program.stage.map_or(Location::Number(number), named))
    }

    /// An attribute that has no slot of its own continues the one before it.
    fn attribute(&self, index: u32) -> u32 {
        let before = self.attributes.iter().filter(|&(&own, _)| own <= index).max();
        let (own, slot) = before.map_or((0, FIRST_GENERIC_ATTRIBUTE), |(&own, &slot)| (own, slot));
        slot.saturating_add(index - own)
    }

    /// Depth is in `z` and the stencil reference in `y`, where NIR has scalars.
    fn scalar_channel(&self, declaration: &Declaration) -> Option<u8> {
        match name(declaration).filter(|_| self.is_fragment(declaration, File::Out))? {
            Position => Some(2),
            Stencil => Some(1),
            SemanticName::Samplemask => Some(0),
            _ => None,
        }
    }

    fn variable(&self, declaration: &Declaration) -> Option<Variable> {
        let Declaration { file, first, usage_mask, .. } = *declaration;
        let component = usage_mask.channels().next()?;
        let (component, width) = match self.scalar_channel(declaration) {
            Some(_) => (0, 1),
            None => (component, span(usage_mask) - component),
        };
        let mut ty = match name(declaration) {
            Some(Face) => GlslType::from_name("bool"),
            _ => GlslType::vector(AluType::FLOAT32, width),
        };
        if declaration.register_count() > 1 {
            ty = ty.array_of(declaration.register_count() as u32);
        }
        let is_per_vertex = declaration.is_per_vertex(self.program.stage);
        if is_per_vertex {
            ty = ty.array_of(header::vertex_count(self, file));
        }
        let is_patch = matches!(
            (self.program.stage, file),
            (Some(Stage::TessCtrl), File::Out) | (Some(Stage::TessEval), File::In)
        );
        let qualifiers = [
            ("centroid", declaration.location == crate::Location::Centroid),
            ("sample", declaration.location == crate::Location::Sample),
            ("patch", is_patch && !is_per_vertex),
            ("invariant", declaration.invariant),
        ];
        let location = self.location(declaration, first)?;
        let name = format_smolstr!("{}_{first}", file.to_string().to_lowercase());
        let interpolated =
            self.is_fragment(declaration, File::In).then(|| interpolation(declaration));
        Some(Variable {
            qualifiers: qualifiers.iter().filter(|own| own.1).map(|own| own.0.into()).collect(),
            interpolation: interpolated.unwrap_or_default(),
            placement: Some(Placement { location, component, driver_location: first, binding: 0 }),
            ..Variable::new(name, mode(file), ty)
        })
    }

    /// An intrinsic with the indices that follow from the declaration of a register.
    fn access(&self, op: IntrinsicOp, register: Register) -> Translated<Intrinsic> {
        let Register { file, index: Index { offset: base, indirect }, .. } = register;
        let declaration = self.declaration_of(register)?;
        let location = self.location(declaration, base as u32);
        let location = location
            .ok_or_else(|| Obstacle::Unsupported(format!("the semantic of `{file}[{base}]`")))?;
        // An index reaches as far as the slots go on, since an array may be declared slot by slot.
        let continues = |further: &u32| {
            let index = base.saturating_add_unsigned(*further);
            let next =
                self.declaration(file, index).and_then(|own| self.location(own, index as u32));
            indirect.is_some()
                && next.and_then(|next| next.number())
                    == location.number().map(|first| first + further)
        };
        let num_slots = 1 + (1..Location::FIRST_PATCH_VARYING).take_while(continues).count() as u32;
        let mut flags: Vec<SmolStr> = Vec::new();
        if (file, self.program.stage) == (File::Out, Some(Stage::Geometry)) {
            let [x, y, z, w] = declaration.semantic.map(|own| own.streams).unwrap_or_default();
            flags.push(format_smolstr!("gs_streams(x={x} y={y} z={z} w={w})"));
        }
        Ok(Intrinsic::new(op)
            .with(IndexKey::Base, i64::from(base))
            .with(IndexKey::Range, i64::from(num_slots))
            .with(IndexKey::IoSemantics, IoSemantics { location, num_slots, flags }))
    }
}

pub(super) fn declare(context: &Context, shader: &mut Shader) {
    let varyings =
        context.declarations.values().filter(|own| matches!(own.file, File::In | File::Out));
    // A geometry shader's primitive ID is a system value in NIR.
    let is_input = |own: &&&Declaration| {
        (own.file, name(own), context.program.stage)
            != (File::In, Some(PrimId), Some(Stage::Geometry))
    };
    for variable in varyings.filter(is_input).filter_map(|own| context.variable(own)) {
        shader.add_global(variable);
    }
}

impl Translator<'_> {
    /// The channels `part` of an input or output. A fragment input is interpolated `at` this
    /// barycentric with its source, or else as it is declared.
    pub(super) fn load_varying(
        &mut self,
        register: Register,
        part: Range<u8>,
        ty: AluType,
        at: Option<(IntrinsicOp, Option<DefId>)>,
    ) -> Translated<DefId> {
        use IntrinsicOp::*;
        let context = self.context;
        let declaration = context.declaration_of(register)?;
        let is_interpolated = context.is_fragment(declaration, File::In)
            && interpolation(declaration) != nir_ir::Interpolation::Flat;
        let vertex = register.dimension.map(|vertex| self.index(vertex)).transpose()?;
        let (op, selector) = match (register.file, name(declaration), vertex) {
            (File::In, Some(Face), _) => return self.facing(register, part),
            (File::In, Some(PrimId), _) if self.shader.stage == Some(Stage::Geometry) => {
                let id = self.load(Intrinsic::new(LoadPrimitiveId), [], 1);
                return Ok(self.b.swizzle(id, part.map(|_| 0)));
            }
            (File::In, _, Some(_)) => (LoadPerVertexInput, vertex),
            (File::In, _, None) if is_interpolated => {
                let (op, place) = at.unwrap_or(match declaration.location {
                    crate::Location::Center => (LoadBarycentricPixel, None),
                    crate::Location::Centroid => (LoadBarycentricCentroid, None),
                    crate::Location::Sample => (LoadBarycentricSample, None),
                });
                let barycentric =
                    Intrinsic::new(op).with(IndexKey::InterpMode, interpolation(declaration));
                (LoadInterpolatedInput, Some(self.load(barycentric, place, 2)))
            }
            (File::In, ..) => (LoadInput, None),
            (_, _, Some(_)) => (LoadPerVertexOutput, vertex),
            (_, _, None) => (LoadOutput, None),
        };
        let offset = self.index(Index { offset: 0, ..register.index })?;
        let load = context.access(op, register)?.with(IndexKey::DestType, ty);
        if context.scalar_channel(declaration).is_some() {
            let scalar = self.load(load, [offset], 1);
            return Ok(self.b.swizzle(scalar, part.map(|_| 0)));
        }
        let load = load.with(IndexKey::Component, i64::from(part.start));
        Ok(self.load(load, selector.into_iter().chain([offset]), part.len() as u8))
    }

    /// The colour that the framebuffer has for an output.
    pub(super) fn fetch_framebuffer(&mut self, register: Register) -> Translated<DefId> {
        let load = self.context.access(IntrinsicOp::LoadOutput, register)?;
        let mut io = load.io_semantics().cloned().expect("an access has its semantics");
        io.flags.push("fbfetch".into());
        let load = load.with(IndexKey::IoSemantics, io).with(IndexKey::DestType, AluType::FLOAT32);
        let offset = self.index(Index { offset: 0, ..register.index })?;
        Ok(self.load(load, [offset], 4))
    }

    /// The input `FACE` is `(±1, 0, 0, 1)`.
    fn facing(&mut self, register: Register, part: Range<u8>) -> Translated<DefId> {
        let load = self.context.access(IntrinsicOp::LoadInput, register)?;
        let load = load.with(IndexKey::DestType, AluType::sized(nir_ir::BaseType::Bool, 32));
        let offset = self.b.int(0, 32);
        let is_front = self.load(load, [offset], 1);
        let is_front = self.b.alu(AluOp::B2b1, [is_front]);
        let [back, zero, one] = [-1.0, 0.0, 1.0].map(|value| self.b.float(value, 32));
        let channels = [self.b.alu(AluOp::Bcsel, [is_front, one, back]), zero, zero, one];
        Ok(self.b.vec(part.map(|channel| channels[usize::from(channel)])))
    }

    /// `value` has all four channels.
    pub(super) fn store_output(&mut self, dst: Dst, value: DefId) -> Translated {
        let Dst { register, mut mask } = dst;
        let declaration = self.context.declaration(File::Out, register.index.offset);
        let mut channels = 0..span(mask);
        if let Some(channel) = declaration.and_then(|own| self.context.scalar_channel(own)) {
            if !mask.contains(channel) {
                return Ok(());
            }
            (channels, mask) = (channel..channel + 1, WriteMask::X);
        }
        let value = self.b.swizzle(value, channels);
        let vertex = register.dimension.map(|vertex| self.index(vertex)).transpose()?;
        let op = vertex.map_or(IntrinsicOp::StoreOutput, |_| IntrinsicOp::StorePerVertexOutput);
        let offset = self.index(Index { offset: 0, ..register.index })?;
        let store = self
            .context
            .access(op, register)?
            .with(IndexKey::WriteMask, ComponentMask(mask.0.into()))
            .with(IndexKey::SrcType, AluType::FLOAT32);
        self.perform(store, [value].into_iter().chain(vertex).chain([offset]));
        Ok(())
    }

    /// All four channels. A shorter value repeats its last.
    pub(super) fn system_value(&mut self, register: Register) -> Translated<DefId> {
        let name =
            name(self.context.declaration_of(register)?).ok_or_else(|| undeclared(register))?;
        let op = semantics::system_value_load(name, self.context.release)
            .ok_or_else(|| unsupported(name))?;
        let width = if let Some(Width::Fixed(width)) = op.info().result { width } else { 2 };
        let value = self.load(Intrinsic::new(op), [], width);
        if name == Face {
            let [zero, one] = [0, 1].map(|word| self.b.int(word, 32));
            return Ok(self.b.vec([value, zero, zero, one]));
        }
        Ok(self.written_of(value, WriteMask::XYZW))
    }
}
