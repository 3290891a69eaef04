//! Registers: a view of the `decl_reg`, `load_reg` and `store_reg` intrinsics.

use super::{
    Body, Builder, ComponentMask, DefId, IndexKey, InstrId, Intrinsic, IntrinsicOp, Shape,
};

/// What a `decl_reg` declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegDecl {
    pub shape: Shape,
    /// Zero for a register that is no array.
    pub num_array_elems: u32,
    pub divergent: bool,
}

/// A load or store of a register, direct or indirect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegAccess {
    /// The `decl_reg`.
    pub reg: DefId,
    pub base: i64,
    pub indirect: Option<DefId>,
    /// The value of a store.
    pub value: Option<DefId>,
    /// The components that a store writes; empty for a load.
    pub write_mask: ComponentMask,
}

impl Body {
    pub fn reg_decl(&self, reg: DefId) -> Option<RegDecl> {
        let decl = self[reg].as_intrinsic().filter(|decl| decl.op == IntrinsicOp::DeclReg)?;
        Some(RegDecl {
            shape: Shape::new(
                decl.int(IndexKey::NumComponents)?.try_into().ok()?,
                decl.int(IndexKey::BitSize)?.try_into().ok()?,
            ),
            num_array_elems: decl.int(IndexKey::NumArrayElems)?.try_into().ok()?,
            divergent: decl.flag(IndexKey::Divergent),
        })
    }

    pub fn reg_access(&self, instr: InstrId) -> Option<RegAccess> {
        let intrinsic = self[instr].as_intrinsic()?;
        let (value, reg, indirect) = match (intrinsic.op, self[instr].srcs()) {
            (IntrinsicOp::LoadReg, [reg]) => (None, reg, None),
            (IntrinsicOp::LoadRegIndirect, [reg, offset]) => (None, reg, Some(offset.def)),
            (IntrinsicOp::StoreReg, [value, reg]) => (Some(value.def), reg, None),
            (IntrinsicOp::StoreRegIndirect, [value, reg, offset]) => {
                (Some(value.def), reg, Some(offset.def))
            }
            _ => return None,
        };
        let write_mask = intrinsic.write_mask().unwrap_or_default();
        Some(RegAccess { reg: reg.def, base: intrinsic.base(), indirect, value, write_mask })
    }

    pub fn reg_load(&self, instr: InstrId) -> Option<RegAccess> {
        self.reg_access(instr).filter(|access| access.value.is_none())
    }

    pub fn reg_store(&self, instr: InstrId) -> Option<RegAccess> {
        self.reg_access(instr).filter(|access| access.value.is_some())
    }
}

impl RegDecl {
    /// One vector, divergent as far as anyone knows.
    pub fn new(shape: Shape) -> Self {
        Self { shape, num_array_elems: 0, divergent: true }
    }

    pub fn to_intrinsic(self) -> Intrinsic {
        Intrinsic::new(IntrinsicOp::DeclReg)
            .with(IndexKey::NumComponents, i64::from(self.shape.num_components))
            .with(IndexKey::NumArrayElems, i64::from(self.num_array_elems))
            .with(IndexKey::BitSize, i64::from(self.shape.bit_size))
            .with(IndexKey::Divergent, i64::from(self.divergent))
    }
}

impl Builder<'_> {
    /// Declares a register at the top of the body, wherever the cursor is.
    pub fn decl_reg(&mut self, decl: RegDecl) -> DefId {
        let top = super::Cursor::BlockStart(self.body.start_block());
        let mut at_top = Builder::new(self.body, top, self.origin);
        let reg = at_top.load(decl.to_intrinsic(), [], Shape::scalar(32));
        if self.cursor == top {
            self.cursor = super::Cursor::After(reg);
        }
        reg
    }

    pub fn load_reg(&mut self, reg: DefId) -> DefId {
        self.load_reg_element(reg, 0, None)
    }

    pub fn load_reg_element(&mut self, reg: DefId, base: i64, indirect: Option<DefId>) -> DefId {
        let shape = self.body.reg_decl(reg).map_or(Shape::UNKNOWN, |decl| decl.shape);
        let op =
            if indirect.is_some() { IntrinsicOp::LoadRegIndirect } else { IntrinsicOp::LoadReg };
        let load = Intrinsic::new(op).with(IndexKey::Base, base);
        self.load(load, [reg].into_iter().chain(indirect), shape)
    }

    /// Stores every component.
    pub fn store_reg(&mut self, reg: DefId, value: DefId) -> InstrId {
        let write_mask = ComponentMask::first(self.body.num_components(value));
        self.store_reg_element(reg, 0, None, value, write_mask)
    }

    pub fn store_reg_element(
        &mut self,
        reg: DefId,
        base: i64,
        indirect: Option<DefId>,
        value: DefId,
        write_mask: ComponentMask,
    ) -> InstrId {
        let op =
            if indirect.is_some() { IntrinsicOp::StoreRegIndirect } else { IntrinsicOp::StoreReg };
        let store =
            Intrinsic::new(op).with(IndexKey::Base, base).with(IndexKey::WriteMask, write_mask);
        self.effect(store, [value, reg].into_iter().chain(indirect))
    }
}
