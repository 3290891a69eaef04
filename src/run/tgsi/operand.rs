//! Reads and writes of TGSI registers. A value is always four 32-bit channels.

use super::{Lifter, not_modelled};
use crate::Reason;
use nir_ir::limits;
use nir_ir::{
    AluOp, Channel, ComponentMask, DefId, IndexKey, Intrinsic, IntrinsicOp, IoSemantics, Location,
    RegDecl, Scalar, Shape, Stage,
};
use nir_tgsi::{
    Dst, File, Index, Instruction, Interpolation, Register, SemanticName, Src, Type, WriteMask,
};

const VEC4: Shape = Shape::new(4, 32);
const WORD: Shape = Shape::scalar(32);

/// Where an input or output register lies in NIR's terms.
struct Slot {
    number: u32,
    semantic: Option<SemanticName>,
    is_interpolated: bool,
}

impl Lifter<'_> {
    pub(super) fn sources(&mut self, instruction: &Instruction) -> Result<Vec<DefId>, Reason> {
        (0..instruction.srcs.len()).map(|n| self.source(instruction, n)).collect()
    }

    pub(super) fn scalar(&mut self, instruction: &Instruction, n: usize) -> Result<DefId, Reason> {
        let value = self.source(instruction, n)?;
        Ok(self.b.channel(value, 0))
    }

    /// The first channel of an operand that must be an immediate.
    pub(super) fn immediate(&mut self, instruction: &Instruction, n: usize) -> Result<u32, Reason> {
        let value = self.source(instruction, n)?;
        let constant = self.b.body.const_scalar(self.b.body.chase_movs(value.into()));
        let variable =
            || Reason::NotModelled(format!("`{}` with no immediate", instruction.opcode));
        constant.map(|constant| constant.as_uint() as u32).ok_or_else(variable)
    }

    /// The nth operand, swizzled and modified. A 64-bit one comes as two components.
    pub(super) fn source(&mut self, instruction: &Instruction, n: usize) -> Result<DefId, Reason> {
        let src: &Src = instruction.operands().nth(n).expect("a well-formed instruction");
        let ty = instruction.opcode.info().srcs.get(n).copied().unwrap_or(Type::Int);
        let whole =
            self.read(src.register, src.swizzle.sources_of(instruction.used_channels(n)))?;
        let mut value = self.b.swizzle(whole, src.swizzle.0);
        if ty.is_64_bit() {
            let halves = [[0, 2], [1, 3]].map(|channels| self.b.swizzle(value, channels));
            value = self.b.alu(AluOp::Pack642x32Split, halves);
        }
        let is_float = ty.has_float_modifiers() || ty == Type::Double;
        let ops = if is_float { [AluOp::Fabs, AluOp::Fneg] } else { [AluOp::Iabs, AluOp::Ineg] };
        let modifiers =
            ops.into_iter().zip([src.absolute, src.negate]).filter(|&(_, is_set)| is_set);
        Ok(modifiers.fold(value, |value, (op, _)| self.b.alu(op, [value])))
    }

    pub(super) fn index(&mut self, index: Index) -> Result<DefId, Reason> {
        let Some(indirect) = index.indirect else { return Ok(self.b.int(index.offset.into(), 32)) };
        let address = self
            .read(Register::new(indirect.file, indirect.index), WriteMask::of(indirect.channel))?;
        let address = self.b.channel(address, indirect.channel);
        Ok(self.b.alu_imm(AluOp::Iadd, address, index.offset.into()))
    }

    fn read(&mut self, register: Register, used: WriteMask) -> Result<DefId, Reason> {
        match register.file {
            File::Temp | File::Addr => {
                let (reg, index) = (self.register(register.file), self.index(register.index)?);
                Ok(self.b.load_reg_element(reg, 0, Some(index)))
            }
            File::Imm if register.is_direct() => {
                let immediate = self.program.immediates.get(register.index.offset as usize);
                let words = immediate.ok_or_else(|| undeclared(register))?.words;
                Ok(self.b.constant(words.map(|word| Scalar::from_uint(word.into(), 32))))
            }
            File::Sv => self.system_value(register),
            // One by one, so that each channel is seeded for the type that it is used as.
            File::Const | File::In | File::Out => {
                let mut channels = [self.b.undef(WORD); 4];
                for channel in used.channels() {
                    channels[usize::from(channel)] = self.read_channel(register, channel)?;
                }
                Ok(self.b.vec(channels))
            }
            file => Err(Reason::NotModelled(format!("this use of `{file}`"))),
        }
    }

    fn read_channel(&mut self, register: Register, channel: u8) -> Result<DefId, Reason> {
        use IntrinsicOp::*;
        if register.file == File::Const {
            let buffer = self.index(register.dimension.unwrap_or(0.into()))?;
            let row = self.index(register.index)?;
            let load = Intrinsic::new(LoadUboVec4).with(IndexKey::Component, i64::from(channel));
            return Ok(self.b.load(load, [buffer, row], WORD));
        }
        let slot = self.slot(register)?;
        if slot.semantic == Some(SemanticName::Face) {
            return Ok(self.facing(channel));
        }
        if slot.semantic == Some(SemanticName::PrimId)
            && self.program.stage == Some(Stage::Geometry)
        {
            return Ok(self.b.load(Intrinsic::new(LoadPrimitiveId), [], WORD));
        }
        let (op, first) = match (register.file, register.dimension) {
            (File::In, Some(vertex)) => (LoadPerVertexInput, Some(self.index(vertex)?)),
            (File::In, None) if slot.is_interpolated => {
                (LoadInterpolatedInput, Some(self.b.undef(WORD)))
            }
            (File::In, None) => (LoadInput, None),
            (_, Some(vertex)) => (LoadPerVertexOutput, Some(self.index(vertex)?)),
            (_, None) => (LoadOutput, None),
        };
        let offset = self.index(Index { offset: 0, ..register.index })?;
        let load = io(op, &slot).with(IndexKey::Component, i64::from(channel));
        Ok(self.b.load(load, first.into_iter().chain([offset]), WORD))
    }

    /// `FACE` is `(±1, 0, 0, 1)`.
    fn facing(&mut self, channel: u8) -> DefId {
        let [back, zero, front] = [-1.0, 0.0, 1.0].map(|value| self.b.float(value, 32));
        let is_front =
            self.b.load(Intrinsic::new(IntrinsicOp::LoadFrontFace), [], Shape::scalar(1));
        [self.b.alu(AluOp::Bcsel, [is_front, front, back]), zero, zero, front][usize::from(channel)]
    }

    /// A value of fewer than four channels repeats its last.
    pub(super) fn write(&mut self, dst: Dst, value: DefId) -> Result<(), Reason> {
        let last = self.b.body.num_components(value) - 1;
        let mut value = self.b.swizzle(value, (0..4).map(|channel| last.min(channel)));
        let (register, mut mask) = (dst.register, ComponentMask(dst.mask.0.into()));
        match register.file {
            File::Null => {}
            File::Temp | File::Addr => {
                let (reg, index) = (self.register(register.file), self.index(register.index)?);
                self.b.store_reg_element(reg, 0, Some(index), value, mask);
            }
            File::Out => {
                let slot = self.slot(register)?;
                // Depth is in `z` and the stencil reference in `y`, where NIR has scalars.
                if let (Some(Stage::Fragment), number @ (0 | 1)) = (self.program.stage, slot.number)
                {
                    let component = 2 - number as u8;
                    value = self.b.vec([Channel { def: value, component }]);
                    mask = ComponentMask(mask.contains(component).into());
                }
                let vertex = register.dimension.map(|vertex| self.index(vertex)).transpose()?;
                let op = if vertex.is_some() {
                    IntrinsicOp::StorePerVertexOutput
                } else {
                    IntrinsicOp::StoreOutput
                };
                let offset = self.index(Index { offset: 0, ..register.index })?;
                let srcs = [value].into_iter().chain(vertex).chain([offset]);
                self.b.effect(io(op, &slot).with(IndexKey::WriteMask, mask), srcs);
            }
            file => return Err(Reason::Invalid(format!("a write to `{file}`"))),
        }
        Ok(())
    }

    fn register(&mut self, file: File) -> DefId {
        let decl = RegDecl { num_array_elems: limits::ARRAY_ELEMENTS, ..RegDecl::new(VEC4) };
        *self.registers.entry(file).or_insert_with(|| self.b.decl_reg(decl))
    }

    fn slot(&self, register: Register) -> Result<Slot, Reason> {
        let (file, index) = (register.file, register.index.offset as u32);
        let found =
            self.declarations.range((file, 0)..=(file, index)).next_back().map(|(_, own)| *own);
        let declaration =
            found.filter(|own| index <= own.last).ok_or_else(|| undeclared(register))?;
        let is_interpolated =
            declaration.interpolation.is_some_and(|own| own != Interpolation::Constant);
        let number = match declaration.semantic {
            _ if file == File::Sv => Some(0),
            Some(semantic) => {
                let first = self.first_slot(file, semantic.name, semantic.index);
                first.and_then(|first| first.checked_add(index - declaration.first))
            }
            None => Some(self.attribute(index)),
        };
        let semantic = declaration.semantic.map(|semantic| semantic.name);
        let number = number
            .ok_or_else(|| Reason::NotModelled(format!("the semantic of `{file}[{index}]`")))?;
        Ok(Slot { number, semantic, is_interpolated })
    }

    /// An attribute that has no slot of its own continues the one before it.
    fn attribute(&self, index: u32) -> u32 {
        const FIRST_GENERIC: u32 = 15;
        let before = self.attributes.iter().filter(|&(&own, _)| own <= index).max();
        let (own, slot) = before.map_or((0, FIRST_GENERIC), |(&own, &slot)| (own, slot));
        slot.saturating_add(index - own)
    }

    fn first_slot(&self, file: File, name: SemanticName, index: u32) -> Option<u32> {
        use SemanticName::*;
        let is_result = file == File::Out && self.program.stage == Some(Stage::Fragment);
        let writes_all = self.property("FS_COLOR0_WRITES_ALL_CBUFS") == Some("1");
        let name = match (name, is_result) {
            (Position, true) => "FRAG_RESULT_DEPTH",
            (Stencil, true) => "FRAG_RESULT_STENCIL",
            (Samplemask, true) => "FRAG_RESULT_SAMPLE_MASK",
            (Color, true) if writes_all => "FRAG_RESULT_COLOR",
            (Color, true) => "FRAG_RESULT_DATA0",
            (Position, _) => "VARYING_SLOT_POS",
            (Color, _) => "VARYING_SLOT_COL0",
            (Bcolor, _) => "VARYING_SLOT_BFC0",
            (Fog, _) => "VARYING_SLOT_FOGC",
            (Psize, _) => "VARYING_SLOT_PSIZ",
            (Generic, _) => "VARYING_SLOT_VAR0",
            (Texcoord, _) => "VARYING_SLOT_TEX0",
            (Pcoord, _) => "VARYING_SLOT_PNTC",
            (Face, _) => "VARYING_SLOT_FACE",
            (Edgeflag, _) => "VARYING_SLOT_EDGE",
            (PrimId, _) => "VARYING_SLOT_PRIMITIVE_ID",
            (Clipdist, _) => "VARYING_SLOT_CLIP_DIST0",
            (Clipvertex, _) => "VARYING_SLOT_CLIP_VERTEX",
            (Layer, _) => "VARYING_SLOT_LAYER",
            (ViewportIndex, _) => "VARYING_SLOT_VIEWPORT",
            (ViewportMask, _) => "VARYING_SLOT_VIEWPORT_MASK",
            (Patch, _) => "VARYING_SLOT_PATCH0",
            (Tessouter, _) => "VARYING_SLOT_TESS_LEVEL_OUTER",
            (Tessinner, _) => "VARYING_SLOT_TESS_LEVEL_INNER",
            _ => return None,
        };
        Location::Named(name.into()).number()?.checked_add(index)
    }

    fn system_value(&mut self, register: Register) -> Result<DefId, Reason> {
        use SemanticName::*;
        let semantic = self.slot(register)?.semantic.ok_or_else(|| undeclared(register))?;
        let (name, count) = match semantic {
            Position => ("frag_coord", 4),
            Face => ("front_face", 1),
            Pcoord => ("point_coord", 2),
            PrimId => ("primitive_id", 1),
            Instanceid => ("instance_id", 1),
            Vertexid => ("vertex_id", 1),
            VertexidNobase => ("vertex_id_zero_base", 1),
            Basevertex => ("base_vertex", 1),
            Baseinstance => ("base_instance", 1),
            Drawid => ("draw_id", 1),
            GridSize => ("num_workgroups", 3),
            BlockId => ("workgroup_id", 3),
            BlockSize => ("workgroup_size", 3),
            ThreadId => ("local_invocation_id", 3),
            Sampleid => ("sample_id", 1),
            Samplepos => ("sample_pos", 2),
            Samplemask => ("sample_mask_in", 1),
            Invocationid => ("invocation_id", 1),
            Tesscoord => ("tess_coord", 3),
            Tessouter => ("tess_level_outer", 4),
            Tessinner => ("tess_level_inner", 2),
            Verticesin => ("patch_vertices_in", 1),
            HelperInvocation => ("helper_invocation", 1),
            SubgroupSize => ("subgroup_size", 1),
            SubgroupInvocation => ("subgroup_invocation", 1),
            other => return Err(not_modelled(other)),
        };
        let op =
            IntrinsicOp::from_name(&format!("load_{name}")).expect("a system value's intrinsic");
        let value = self.b.load(Intrinsic::new(op), [], Shape::new(count, 32));
        Ok(self.b.swizzle(value, (0..4).map(|channel| (count - 1).min(channel))))
    }
}

fn io(op: IntrinsicOp, slot: &Slot) -> Intrinsic {
    let semantics =
        IoSemantics { location: Location::Number(slot.number), num_slots: 1, flags: Vec::new() };
    Intrinsic::new(op).with(IndexKey::IoSemantics, semantics)
}

fn undeclared(register: Register) -> Reason {
    Reason::Invalid(format!(
        "`{}[{}]`, which is not declared",
        register.file, register.index.offset
    ))
}
