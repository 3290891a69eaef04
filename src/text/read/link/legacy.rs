//! What releases up to 23.2 wrote differently: registers, source modifiers, 32-bit booleans and
//! numbered slots. All of it becomes today's instructions.

use std::sync::Arc;

use smol_str::format_smolstr;

use super::BodyLinker;
use crate::read::map::Entity;
use crate::read::statement::{Operand, RegisterName, register_name};
use nir_ir::{
    Alu, AluOp, BaseType, ComponentMask, DefId, DerefKind, IndexKey, InstrKind, Intrinsic,
    IntrinsicOp, IoSemantics, Location, Notes, RegDecl, Release, Shape, Src, Swizzle, VarMode,
};

/// Under a write mask, a printed swizzle has a letter for each written channel only.
pub(super) fn spread(printed: Swizzle, mask: ComponentMask) -> Swizzle {
    let mut swizzle = Swizzle::splat(printed.get(0));
    for (letter, channel) in (0..).zip(mask.iter()) {
        swizzle.set(channel, printed.get(letter));
    }
    swizzle
}

impl BodyLinker<'_, '_> {
    pub(super) fn declare_register(&mut self, number: u32, decl: RegDecl) {
        let instr =
            self.implied(InstrKind::Intrinsic(decl.to_intrinsic()), [], Some(Shape::scalar(32)));
        self.name_register(number, instr);
        self.set_entity(Entity::Instr { function: self.function, instr, def: None });
    }

    /// The handle's comment keeps the register's name, for messages.
    fn name_register(&mut self, number: u32, handle: DefId) {
        let notes = Notes { comment: Some(register_name(number)), ..Notes::default() };
        self.body[handle].notes = Some(Arc::new(notes));
        self.scope.registers.insert(number, handle);
    }

    /// The handle of a register, and the size of its elements.
    fn register(&mut self, name: &RegisterName) -> (DefId, Shape) {
        let handle = self.scope.registers.get(&name.number).copied().unwrap_or_else(|| {
            if !self.dump.out.has_lost_line {
                let message = format!("`{}` is not declared", self.dump.text(&name.span));
                self.dump.report("undefined-value", self.dump.span(&name.span), message);
            }
            self.dump.out.has_undefined = true;
            let handle = self.unknown_value();
            self.name_register(name.number, handle);
            handle
        });
        (handle, self.body.reg_decl(handle).map_or(Shape::UNKNOWN, |decl| decl.shape))
    }

    pub(super) fn read_register(&mut self, name: &RegisterName) -> DefId {
        let (handle, shape) = self.register(name);
        let offset = name.indirect.as_ref().map(|offset| self.source(offset, 32));
        let op = if offset.is_some() { IntrinsicOp::LoadRegIndirect } else { IntrinsicOp::LoadReg };
        let load = InstrKind::Intrinsic(Intrinsic::new(op).with(IndexKey::Base, name.base));
        self.implied(load, [handle.into()].into_iter().chain(offset), Some(shape))
    }

    /// The size of what an instruction computes for a register.
    pub(super) fn written_shape(
        &mut self,
        name: &RegisterName,
        mask: Option<ComponentMask>,
        kind: &InstrKind,
    ) -> Shape {
        let shape = self.register(name).1;
        let fixed =
            if let InstrKind::Alu(alu) = kind { alu.op.info().result.num_components } else { None };
        let undeclared = mask.filter(|_| shape.num_components == 0).map(ComponentMask::end);
        Shape { num_components: fixed.or(undeclared).unwrap_or(shape.num_components), ..shape }
    }

    pub(super) fn write_register(
        &mut self,
        name: &RegisterName,
        mask: Option<ComponentMask>,
        mut value: DefId,
    ) {
        let (handle, shape) = self.register(name);
        let width = self.body.num_components(value);
        if shape.is_known() && width != shape.num_components {
            let padded = Src::swizzled(value, Swizzle::padded(width));
            value = self.implied(InstrKind::Alu(AluOp::Mov.into()), [padded], Some(shape));
        }
        let offset = name.indirect.as_ref().map(|offset| self.source(offset, 32));
        let op =
            if offset.is_some() { IntrinsicOp::StoreRegIndirect } else { IntrinsicOp::StoreReg };
        let mask = mask.unwrap_or(ComponentMask::first(self.body.num_components(value)));
        let store =
            Intrinsic::new(op).with(IndexKey::Base, name.base).with(IndexKey::WriteMask, mask);
        let srcs = [value.into(), handle.into()].into_iter().chain(offset);
        self.implied(InstrKind::Intrinsic(store), srcs, None);
    }

    /// `ty` is how the user reads the source, if its opcode says.
    pub(super) fn apply_modifiers(
        &mut self,
        operand: &Operand,
        mut def: DefId,
        ty: Option<BaseType>,
        bit_size: u8,
    ) -> DefId {
        let is_float = ty.map_or_else(
            || !self.dump.map.text[self.dump.map.content(self.dump.origin())].contains("imov"),
            |ty| ty == BaseType::Float,
        );
        let ops = if is_float { [AluOp::Fabs, AluOp::Fneg] } else { [AluOp::Iabs, AluOp::Ineg] };
        let own = self.body.shape(def);
        let shape = if own.bit_size == 0 { Shape { bit_size, ..own } } else { own };
        for (op, is_written) in ops.into_iter().zip([operand.absolute, operand.negate]) {
            if is_written {
                let modifier = InstrKind::Alu(Alu { as_modifier: true, ..op.into() });
                def = self.implied(modifier, [def.into()], Some(shape));
            }
        }
        def
    }

    pub(super) fn modernize(&self, kind: &mut InstrKind, srcs: &[Src], shape: Option<Shape>) {
        let first = self.dump.out.releases.first;
        match kind {
            InstrKind::Alu(alu) if first < Release(19, 0) => {
                alu.op = self.with_wide_booleans(alu.op, srcs, shape).unwrap_or(alu.op)
            }
            InstrKind::Intrinsic(intrinsic) if first < Release(23, 1) => {
                if let Some(io) = self.with_named_slot(intrinsic) {
                    intrinsic.indices.set(IndexKey::IoSemantics, io);
                }
            }
            // `global` meant a temporary before it meant memory.
            InstrKind::Deref(deref)
                if first < Release(19, 0) && deref.mode_is(&VarMode::Global) =>
            {
                let is_temporary = match deref.kind {
                    DerefKind::Var(_) => true,
                    DerefKind::Cast { .. } => false,
                    _ => self.body[srcs[0].def]
                        .as_deref()
                        .is_some_and(|parent| parent.mode_is(&VarMode::ShaderTemp)),
                };
                if is_temporary {
                    deref.modes[0] = VarMode::ShaderTemp;
                }
            }
            _ => {}
        }
    }

    /// Before 19.0 every boolean had 32 bits, under the names that now mean one bit.
    fn with_wide_booleans(&self, op: AluOp, srcs: &[Src], shape: Option<Shape>) -> Option<AluOp> {
        let shape = shape?;
        let name = match op {
            AluOp::Bcsel if self.body.bit_size(srcs.first()?.def) == 32 => {
                return Some(AluOp::B32csel);
            }
            AluOp::B2f32 | AluOp::B2i32 if shape.bit_size == 64 => {
                op.name().replace("32", "64").into()
            }
            _ if op.info().result.ty.bit_size != Some(1) || shape.bit_size != 32 => return None,
            _ => match op.name().strip_prefix('b') {
                Some(reduction) => format_smolstr!("b32{reduction}"),
                None => format_smolstr!("{op}32"),
            },
        };
        AluOp::from_name(&name)
    }

    fn with_named_slot(&self, intrinsic: &Intrinsic) -> Option<IoSemantics> {
        let io = intrinsic.io_semantics()?;
        let Location::Number(number) = io.location else { return None };
        let is_output = intrinsic.op.name().contains("output");
        let mode = if is_output { VarMode::ShaderOut } else { VarMode::ShaderIn };
        let shader = &self.dump.out.shader;
        let mut location = Location::of_slot(shader.stage?, &mode, number);
        // Vertex attributes had other numbers before 22.0, so there the declaration decides.
        if self.dump.out.releases.last < Release(22, 0)
            && location.name()?.starts_with("VERT_ATTRIB")
        {
            let mut placements =
                shader.globals_of(mode).take(64).flat_map(|(_, own)| &own.placement);
            let declared =
                placements.find(|own| i64::from(own.driver_location) == intrinsic.base());
            location = declared?.location.clone();
        }
        Some(IoSemantics { location, ..io.clone() })
    }
}
