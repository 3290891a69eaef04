//! Declaring and loading inputs and system values.

use nir_passes::io::Structs;
use rustc_hash::FxHashMap;

use super::declarations::range;
use super::operands::{Address, channels_of, offset, shifted, within};
use super::outputs::{check_component, io_semantics};
use super::{Emitted, Emitter};
use crate::semantics;
use crate::{
    Declaration, File, Interpolation, Location, Opcode, Register, Semantic, SemanticName, Src,
    WriteMask,
};
use nir_ir::{
    Element, GlslType, IndexKey, InstrId, Intrinsic, IntrinsicOp, Placement, Shape, Stage, VarMode,
    Variable,
};

/// The fragment inputs that have been declared.
#[derive(Default)]
pub(super) struct Interface {
    /// By driver location.
    fragment_inputs: FxHashMap<i64, FragmentInput>,
    input_arrays: u32,
}

#[derive(Clone, Copy)]
struct FragmentInput {
    register: Register,
    centroid: bool,
}

/// The slots of a type, and the channels that it uses in each. A struct whose members are not listed
/// counts as one slot, until a load says more.
fn footprint(ty: &GlslType, first_channel: u8, structs: &Structs) -> (u64, WriteMask) {
    let Element::Numeric { ty: scalar, rows, columns } = ty.element else {
        return (structs.slots(ty).map_or(ty.flat_length(), u64::from), WriteMask::XYZW);
    };
    let shape = Shape::new(rows, scalar.bit_size.unwrap_or(32));
    let per_column = if shape.bit_size == 64 && rows > 2 { 2 } else { 1 };
    let slots = ty.flat_length().saturating_mul(u64::from(columns) * per_column);
    // Mesa declares a double in `zw` as if it were in `xy`.
    let first_channel = if shape.bit_size == 64 { 0 } else { first_channel.min(3) };
    (slots, WriteMask(channels_of(shape).0 << first_channel) & WriteMask::XYZW)
}

fn interpolation(mode: nir_ir::Interpolation, semantic: Semantic) -> Interpolation {
    match (semantic.name, mode) {
        (SemanticName::Position, _) | (_, nir_ir::Interpolation::NoPerspective) => {
            Interpolation::Linear
        }
        (SemanticName::Color, nir_ir::Interpolation::None) => Interpolation::Color,
        (_, nir_ir::Interpolation::Flat) => Interpolation::Constant,
        _ => Interpolation::Perspective,
    }
}

impl Emitter<'_> {
    pub(super) fn declare_fragment_inputs(&mut self) {
        let structs = Structs::new(self.shader);
        for (_, var) in self.shader.globals_of(VarMode::ShaderIn) {
            if let Some(placement) = &var.placement {
                self.at(var.origin, |emitter| {
                    emitter.declare_input_variable(var, placement, &structs)
                });
            }
        }
    }

    fn declare_input_variable(
        &mut self,
        var: &Variable,
        placement: &Placement,
        structs: &Structs,
    ) -> Emitted {
        let semantic = semantics::varying(&placement.location)?;
        let (slots, usage_mask) = footprint(&var.ty, placement.component, structs);
        self.interface.input_arrays += u32::from(var.ty.is_array());
        self.declare_fragment_input(Declaration {
            semantic: Some(semantic),
            usage_mask,
            interpolation: Some(interpolation(var.interpolation, semantic)),
            location: match (var.is("sample"), var.is("centroid")) {
                (true, _) => Location::Sample,
                (_, true) => Location::Centroid,
                _ => Location::Center,
            },
            array_id: var.ty.is_array().then_some(self.interface.input_arrays),
            ..range(File::In, placement.driver_location, slots)?
        })
    }

    fn declare_fragment_input(&mut self, declaration: Declaration) -> Emitted {
        let Declaration { first, last, location, semantic, .. } = declaration;
        let mut register = self.declarations.add(declaration);
        if semantic.is_some_and(|semantic| semantic.name == SemanticName::Face) {
            register = self.front_face(register.into())?;
        }
        for slot in first..=last {
            let register = offset(register, (slot - first).into());
            let input = FragmentInput { register, centroid: location == Location::Centroid };
            self.interface.fragment_inputs.insert(slot.into(), input);
        }
        Ok(())
    }

    /// TGSI gives the facing as a sign, and NIR as a boolean.
    fn front_face(&mut self, sign: Src) -> Emitted<Register> {
        let facing = self.temporary();
        if self.target.native_integers {
            let zero = self.float(0.0)?;
            self.push(Opcode::SGE, facing, [sign, zero]);
        } else {
            self.push(Opcode::MOV, facing, [sign]).saturate = true;
        }
        Ok(facing.register)
    }

    /// A shader whose I/O was lowered early has no variables, so its loads describe the inputs.
    fn fragment_input(&mut self, load: InstrId, intrinsic: &Intrinsic) -> Emitted<FragmentInput> {
        let base = intrinsic.base();
        let slots = intrinsic.io_semantics().map_or(1, |io| io.num_slots.max(1));
        let last = base + i64::from(slots) - 1;
        let declared = self.interface.fragment_inputs.get(&base).copied();
        if let Some(first) = declared
            && !self.interface.fragment_inputs.contains_key(&last)
        {
            self.declarations.extend(range(File::In, first.register.index.offset, slots.into())?);
            self.interface.fragment_inputs.insert(last, first);
        }
        if declared.is_none() {
            let io = io_semantics(intrinsic)?;
            let semantic = semantics::varying(&io.location)?;
            let barycentric = self.barycentric(load);
            let mode = barycentric.map_or(nir_ir::Interpolation::Flat, |barycentric| {
                barycentric.get(IndexKey::InterpMode).unwrap_or_default()
            });
            let per_sample =
                barycentric.is_some_and(|own| own.op == IntrinsicOp::LoadBarycentricSample);
            self.declare_fragment_input(Declaration {
                semantic: Some(semantic),
                interpolation: Some(interpolation(mode, semantic)),
                location: if per_sample { Location::Sample } else { Location::Center },
                ..range(File::In, base, io.num_slots.into())?
            })?;
        }
        Ok(self.interface.fragment_inputs[&base])
    }

    fn barycentric(&self, load: InstrId) -> Option<&Intrinsic> {
        let instr = &self.body[load];
        let interpolates = instr.intrinsic_op() == Some(IntrinsicOp::LoadInterpolatedInput);
        interpolates.then(|| self.body[instr.src(0)].as_intrinsic())?
    }

    fn declare_input(&mut self, load: InstrId, intrinsic: &Intrinsic) -> Emitted<Register> {
        let slots = intrinsic.io_semantics().map_or(1, |io| io.num_slots);
        let whole = range(File::In, intrinsic.base(), slots.into())?;
        Ok(match self.stage {
            Stage::Fragment => self.fragment_input(load, intrinsic)?.register,
            Stage::Vertex => {
                for slot in whole.first..=whole.last {
                    self.declarations.add(Declaration::new(File::In, slot, slot));
                }
                Register::new(File::In, whole.first as i32)
            }
            _ => {
                let semantic = Some(semantics::varying(&io_semantics(intrinsic)?.location)?);
                self.declarations.add(Declaration { semantic, ..whole })
            }
        })
    }

    pub(super) fn emit_load_input(&mut self, load: InstrId, intrinsic: &Intrinsic) -> Emitted {
        let instr = &self.body[load];
        check_component(intrinsic)?;
        let first = self.declare_input(load, intrinsic)?;
        let mut register =
            self.indexed(first, instr.src(instr.srcs().len() - 1), Address::Index)?;
        let is_allowed = register.is_direct() || self.target.indirect_inputs;
        self.require(is_allowed, "indirect addressing of inputs")?;
        if intrinsic.op == IntrinsicOp::LoadPerVertexInput {
            register.dimension = Some(self.index(0, instr.src(0), Address::Dimension)?);
        }
        let swizzle = shifted(intrinsic.component(), channels_of(instr.shape()).len());
        let input = Src::from(register).swizzled(swizzle);
        match intrinsic.op {
            IntrinsicOp::LoadInterpolatedInput => self.interpolate(load, intrinsic, input),
            _ => self.copy(load, input),
        }
    }

    /// The sample or offset of a barycentric stands in the place of its value.
    fn interpolate(&mut self, load: InstrId, intrinsic: &Intrinsic, input: Src) -> Emitted {
        use IntrinsicOp::*;
        let declared_centroid = self.fragment_input(load, intrinsic)?.centroid;
        let opcode = match self.barycentric(load).map(|barycentric| barycentric.op) {
            Some(LoadBarycentricPixel | LoadBarycentricSample) => return self.copy(load, input),
            Some(LoadBarycentricCentroid) if declared_centroid => return self.copy(load, input),
            Some(LoadBarycentricCentroid) => Opcode::INTERP_CENTROID,
            Some(LoadBarycentricAtSample) => Opcode::INTERP_SAMPLE,
            Some(LoadBarycentricAtOffset) => Opcode::INTERP_OFFSET,
            _ => return Err("TGSI cannot interpolate with computed barycentrics".into()),
        };
        let place = self.src(self.body[load].src(0))?;
        self.compute(load, opcode, [input, place].into_iter().take(opcode.info().srcs.len()))
    }

    /// A part of the fragment's position, from channel `first` on.
    pub(super) fn frag_coord(&mut self, load: InstrId, first: u8) -> Src {
        let position =
            self.declarations.by_semantic(File::Sv, Semantic::new(SemanticName::Position, 0));
        Src::from(position).swizzled(shifted(first, self.body.num_components(load).into()))
    }

    pub(super) fn emit_system_value(&mut self, load: InstrId, name: SemanticName) -> Emitted {
        let register = self.declarations.by_semantic(File::Sv, Semantic::new(name, 0));
        let value = Src::from(register).swizzled(within(channels_of(self.body.shape(load))));
        // These two are integers even for a driver that has none.
        let is_integer = matches!(name, SemanticName::Vertexid | SemanticName::Instanceid);
        if self.target.native_integers || !is_integer {
            return self.copy(load, value);
        }
        self.compute(load, Opcode::U2F, [value])
    }
}
