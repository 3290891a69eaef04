//! Making instructions: `nir_builder`.

use smallvec::{SmallVec, smallvec};

use super::{
    Alu, AluOp, BlockId, Body, Channel, ComponentMask, Constant, Cursor, DefId, Deref, DerefKind,
    FloatControls, IfId, IndexKey, Instr, InstrId, InstrKind, Intrinsic, IntrinsicOp, Jump, Origin,
    Scalar, Shape, Src, Swizzle, VarId, Variable,
};

/// Inserts at a cursor, which moves past each new instruction.
#[derive(Debug)]
pub struct Builder<'a> {
    pub body: &'a mut Body,
    pub cursor: Cursor,
    /// Given to all that is made.
    pub origin: Origin,
    /// Given to every ALU instruction, as far as they are valid for its opcode.
    pub float_controls: FloatControls,
}

impl<'a> Builder<'a> {
    pub fn new(body: &'a mut Body, cursor: Cursor, origin: Origin) -> Self {
        Self { body, cursor, origin, float_controls: FloatControls::empty() }
    }

    /// Builds before `instr`, with its origin and float controls.
    pub fn before(body: &'a mut Body, instr: InstrId) -> Self {
        let (origin, float_controls) = (body[instr].origin, body[instr].float_controls());
        Self { body, cursor: Cursor::Before(instr), origin, float_controls }
    }

    /// Builds after `instr`, and after all phis if it is one.
    pub fn after(body: &'a mut Body, instr: InstrId) -> Self {
        let phi_block = body.block_of(instr).filter(|_| body[instr].is_phi());
        let cursor = phi_block.map_or(Cursor::After(instr), |block| body.after_phis(block));
        Self { cursor, ..Self::before(body, instr) }
    }

    /// Any instruction; it has a def if it has a shape.
    pub fn instr(
        &mut self,
        kind: InstrKind,
        srcs: impl IntoIterator<Item = Src>,
        shape: Option<Shape>,
    ) -> InstrId {
        let def = shape.map(|shape| self.body.new_def(shape));
        let id = self.body.insert(self.cursor, Instr::new(kind, srcs, def, self.origin));
        self.cursor = Cursor::After(id);
        id
    }

    pub fn constant(&mut self, values: impl IntoIterator<Item = Scalar>) -> DefId {
        let values: Constant = values.into_iter().collect();
        let shape =
            Shape::new(values.len() as u8, values.first().map_or(0, |value| value.bit_size()));
        self.instr(InstrKind::Const(values), [], Some(shape))
    }

    pub fn int(&mut self, value: i64, bit_size: u8) -> DefId {
        self.constant([Scalar::from_int(value, bit_size)])
    }

    pub fn float(&mut self, value: f64, bit_size: u8) -> DefId {
        self.constant([Scalar::from_float(value, bit_size)])
    }

    pub fn bool(&mut self, value: bool) -> DefId {
        self.constant([Scalar::from_bool(value, 1)])
    }

    pub fn undef(&mut self, shape: Shape) -> DefId {
        self.instr(InstrKind::Undef, [], Some(shape))
    }

    /// An ALU instruction on whole values. It is as wide as the widest per-component source, and a
    /// narrower source repeats its last component.
    pub fn alu(&mut self, op: AluOp, srcs: impl AsRef<[DefId]>) -> DefId {
        let (srcs, info) = (srcs.as_ref(), op.info());
        let per_component =
            srcs.iter().zip(&info.srcs).filter(|(_, operand)| operand.num_components.is_none());
        let widest = per_component.map(|(&src, _)| self.body.num_components(src)).max();
        let padded = |&def| Src::swizzled(def, Swizzle::padded(self.body.num_components(def)));
        let srcs: SmallVec<[Src; 4]> = srcs.iter().map(padded).collect();
        self.alu_swizzled(op, srcs, widest.unwrap_or(1))
    }

    /// An ALU instruction on swizzled sources. An opcode with a result of fixed width ignores
    /// `num_components`.
    pub fn alu_swizzled(
        &mut self,
        op: AluOp,
        srcs: impl AsRef<[Src]>,
        num_components: u8,
    ) -> DefId {
        let (srcs, info) = (srcs.as_ref(), op.info());
        let unsized_src =
            srcs.iter().zip(&info.srcs).find(|(_, operand)| operand.ty.bit_size.is_none());
        let bit_size =
            info.result.ty.bit_size.or(unsized_src.map(|(src, _)| self.body.bit_size(src.def)));
        let num_components = info.result.num_components.unwrap_or(num_components);
        let shape = Shape::new(num_components, bit_size.unwrap_or(32));
        let float_controls = self.float_controls & FloatControls::valid_for(op);
        let alu = Alu { float_controls, ..op.into() };
        self.instr(InstrKind::Alu(alu), srcs.iter().copied(), Some(shape))
    }

    /// `op` on a value and an integer constant of its size, or of the size that the opcode fixes.
    pub fn alu_imm(&mut self, op: AluOp, src: DefId, immediate: i64) -> DefId {
        let bit_size = op.info().srcs[1].ty.bit_size.unwrap_or(self.body.bit_size(src));
        let immediate = self.int(immediate, bit_size);
        self.alu(op, [src, immediate])
    }

    /// The first `num_components` channels of `src` as a value; no move if it is one already.
    pub fn mov(&mut self, src: Src, num_components: u8) -> DefId {
        if num_components == self.body.num_components(src.def)
            && src.swizzle.is_identity(num_components)
        {
            return src.def;
        }
        self.alu_swizzled(AluOp::Mov, [src], num_components)
    }

    /// What source `index` of an ALU instruction reads, as a value.
    pub fn alu_src(&mut self, instr: InstrId, index: usize) -> DefId {
        self.mov(self.body[instr].srcs()[index], self.body.src_width(instr, index))
    }

    pub fn channel(&mut self, def: DefId, component: u8) -> DefId {
        self.mov(Src::swizzled(def, Swizzle::splat(component)), 1)
    }

    pub fn swizzle(&mut self, def: DefId, components: impl IntoIterator<Item = u8>) -> DefId {
        let components: SmallVec<[u8; 16]> = components.into_iter().collect();
        self.mov(Src::swizzled(def, components.iter().copied().collect()), components.len() as u8)
    }

    /// Gathers channels, or scalar values, into a vector. Their count must be a valid width.
    pub fn vec(&mut self, channels: impl IntoIterator<Item = impl Into<Channel>>) -> DefId {
        let srcs: SmallVec<[Src; 4]> =
            channels.into_iter().map(|channel| channel.into().into()).collect();
        match srcs[..] {
            [only] => self.mov(only, 1),
            _ => self.alu_swizzled(AluOp::vec(srcs.len()).expect("a valid vector width"), srcs, 1),
        }
    }

    /// An intrinsic with a result.
    pub fn load(
        &mut self,
        intrinsic: Intrinsic,
        srcs: impl IntoIterator<Item = DefId>,
        shape: Shape,
    ) -> DefId {
        self.instr(InstrKind::Intrinsic(intrinsic), srcs.into_iter().map(Src::from), Some(shape))
    }

    /// An intrinsic with no result.
    pub fn effect(
        &mut self,
        intrinsic: Intrinsic,
        srcs: impl IntoIterator<Item = DefId>,
    ) -> InstrId {
        self.instr(InstrKind::Intrinsic(intrinsic), srcs.into_iter().map(Src::from), None)
    }

    pub fn jump(&mut self, jump: Jump) -> InstrId {
        self.instr(InstrKind::Jump(jump), [], None)
    }

    /// A phi at the cursor. [`Body::add_phi_src`] adds sources that are not known yet.
    pub fn phi(&mut self, shape: Shape, srcs: impl AsRef<[(BlockId, DefId)]>) -> DefId {
        let srcs = srcs.as_ref();
        let preds = srcs.iter().map(|&(pred, _)| pred).collect();
        self.instr(InstrKind::Phi(preds), srcs.iter().map(|&(_, def)| def.into()), Some(shape))
    }

    /// Inserts an `if`, and moves to its then branch.
    pub fn push_if(&mut self, condition: DefId) -> IfId {
        let id = self.body.insert_if(self.cursor, condition, self.origin);
        self.cursor = Cursor::BlockEnd(self.body[id].then_list().last);
        id
    }

    pub fn push_else(&mut self, id: IfId) {
        self.cursor = Cursor::BlockEnd(self.body[id].else_list().last);
    }

    pub fn pop_if(&mut self, id: IfId) {
        self.cursor = self.body.after_phis(self.body[id].after());
    }

    /// Moves past the `if`, and merges a value from each branch.
    pub fn if_phi(&mut self, id: IfId, then_value: DefId, else_value: DefId) -> DefId {
        self.pop_if(id);
        let (then_end, else_end) = (self.body[id].then_list().last, self.body[id].else_list().last);
        self.phi(self.body.shape(then_value), [(then_end, then_value), (else_end, else_value)])
    }

    pub fn deref_var(&mut self, id: VarId, variable: &Variable) -> DefId {
        let modes = smallvec![variable.mode.clone()];
        let deref = Deref::new(DerefKind::Var(id), modes, variable.ty.clone());
        self.instr(InstrKind::Deref(Box::new(deref)), [], Some(Shape::scalar(32)))
    }

    /// An element, column or component of `parent`; `None` if its type has none.
    pub fn deref_array(&mut self, parent: DefId, index: super::ArrayIndex) -> Option<DefId> {
        let outer = self.body[parent].as_deref()?;
        let (constant, dynamic) = match index {
            super::ArrayIndex::Const(value) => (Some(value), None),
            super::ArrayIndex::Dynamic(def) => (None, Some(def)),
        };
        let (element, _) = outer.ty.indexed()?;
        let deref = Deref::new(DerefKind::Array(constant), outer.modes.clone(), element);
        let srcs = [parent].into_iter().chain(dynamic).map(Src::from);
        Some(self.instr(InstrKind::Deref(Box::new(deref)), srcs, Some(self.body.shape(parent))))
    }

    /// Loads through a deref of a scalar or vector.
    pub fn load_deref(&mut self, deref: DefId) -> DefId {
        let shape = self.body[deref].as_deref().and_then(|deref| deref.ty.shape());
        self.load(Intrinsic::new(IntrinsicOp::LoadDeref), [deref], shape.unwrap_or(Shape::UNKNOWN))
    }

    pub fn store_deref(
        &mut self,
        deref: DefId,
        value: DefId,
        write_mask: ComponentMask,
    ) -> InstrId {
        let store = Intrinsic::new(IntrinsicOp::StoreDeref).with(IndexKey::WriteMask, write_mask);
        self.effect(store, [deref, value])
    }
}
