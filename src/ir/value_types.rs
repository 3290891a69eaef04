//! Which values are used as floats and which as integers, as `nir_gather_types` finds.
//!
//! Typed opcodes give their type to their result and sources. Moves, selects and phis pass types
//! both ways, except out of a constant or undef, which unrelated uses may share.

use cranelift_entity::EntitySet;

use super::{AluOp, BaseType, Body, DefId, IndexKey, InstrId, InstrKind, IntrinsicOp, Release};

/// A value may be in both sets, or in neither. Booleans count as integers.
#[derive(Debug, Default)]
pub struct ValueTypes {
    floats: EntitySet<DefId>,
    ints: EntitySet<DefId>,
}

impl ValueTypes {
    pub fn new(body: &Body) -> Self {
        Self::in_release(body, Release::REFERENCE)
    }

    /// Each release takes more sources for offsets, and so for integers.
    pub fn in_release(body: &Body, release: Release) -> Self {
        let (mut floats, mut ints) = (Vec::new(), Vec::new());
        for instr in body.instrs() {
            let seed =
                |i| body.src_type_in(instr, i, release).filter(|_| !copies_src(body, instr, i));
            let srcs = body[instr].srcs().iter().enumerate().map(|(i, src)| (src.def, seed(i)));
            for (def, ty) in srcs.chain([(instr, result_type(body, instr))]) {
                match ty {
                    Some(BaseType::Float) => floats.push(def),
                    Some(_) => ints.push(def),
                    None => {}
                }
            }
        }
        Self { floats: spread(body, floats), ints: spread(body, ints) }
    }

    pub fn is_float(&self, def: DefId) -> bool {
        self.floats.contains(def)
    }

    pub fn is_int(&self, def: DefId) -> bool {
        self.ints.contains(def)
    }
}

impl Body {
    /// The type that an instruction's signature gives to source `index`.
    pub fn src_type(&self, instr: InstrId, index: usize) -> Option<BaseType> {
        self.src_type_in(instr, index, Release::REFERENCE)
    }

    /// Like [`Self::src_type`], with the offsets that `release` knows.
    pub fn src_type_in(&self, instr: InstrId, index: usize, release: Release) -> Option<BaseType> {
        match &self[instr].kind {
            InstrKind::Alu(alu) => alu.op.info().srcs.get(index).map(|operand| operand.ty.base),
            InstrKind::Tex(tex) => Some(tex.src_type(index)),
            InstrKind::Intrinsic(intrinsic) => match (intrinsic.op, index) {
                (IntrinsicOp::StoreDeref, 1) => pointee_type(self, instr),
                (IntrinsicOp::StoreOutput, 0) => intrinsic.ty(IndexKey::SrcType).map(|ty| ty.base),
                _ => (intrinsic.offset_src_in(release) == Some(index)).then_some(BaseType::Int),
            },
            _ => None,
        }
    }
}

/// The first source that the instruction copies without looking at it; so are all after it.
fn first_copied_src(body: &Body, instr: InstrId) -> Option<usize> {
    match body[instr].alu_op() {
        Some(AluOp::Bcsel | AluOp::B32csel) => Some(1),
        Some(op) => (op == AluOp::Mov || op.is_vec()).then_some(0),
        None => body[instr].is_phi().then_some(0),
    }
}

fn copies_src(body: &Body, instr: InstrId, index: usize) -> bool {
    first_copied_src(body, instr).is_some_and(|first| index >= first)
}

fn result_type(body: &Body, instr: InstrId) -> Option<BaseType> {
    use IntrinsicOp::{LoadDeref, LoadInput, LoadPerPrimitiveInput, LoadUniform};
    match &body[instr].kind {
        InstrKind::Alu(alu) if first_copied_src(body, instr).is_none() => {
            Some(alu.op.info().result.ty.base)
        }
        InstrKind::Tex(tex) => tex.dest_type.map(|ty| ty.base),
        InstrKind::Intrinsic(intrinsic) => match intrinsic.op {
            LoadDeref => pointee_type(body, instr),
            LoadInput | LoadPerPrimitiveInput | LoadUniform => {
                intrinsic.ty(IndexKey::DestType).map(|ty| ty.base)
            }
            _ => None,
        },
        _ => None,
    }
}

fn pointee_type(body: &Body, access: InstrId) -> Option<BaseType> {
    Some(body[body[access].srcs().first()?.def].as_deref()?.ty.scalar_type()?.base)
}

fn spread(body: &Body, mut pending: Vec<DefId>) -> EntitySet<DefId> {
    let mut typed = EntitySet::with_capacity(body.instr_capacity());
    while let Some(def) = pending.pop() {
        if !typed.insert(def) || matches!(body[def].kind, InstrKind::Const(_) | InstrKind::Undef) {
            continue;
        }
        if let Some(first) = first_copied_src(body, def) {
            pending.extend(body[def].srcs().iter().skip(first).map(|src| src.def));
        }
        let copies = body
            .uses(def)
            .iter()
            .filter_map(|at| at.instr().filter(|&user| copies_src(body, user, at.src_index())));
        pending.extend(copies);
    }
    typed
}
