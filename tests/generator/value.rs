//! The instructions of a generated shader.

use super::{Generator, Typed, UBO_ROWS};
use nir_ir::AluOp::{self, *};
use nir_ir::BaseType::{self, Bool, Float, Int};
use nir_ir::{
    AluType, ArrayIndex, ComponentMask, DefId, IndexKey, InstrKind, Intrinsic, IntrinsicOp, Scalar,
    Shape, Src, Tex, TexOp, TexSrcKind, VarId, VarMode,
};

const FLOAT_OPS: &[AluOp] = &[
    Fadd, Fadd, Fmul, Fmul, Ffma, Fmin, Fmax, Fneg, Fabs, Fsat, Flrp, Ffloor, Ffract, Fsign, Fsin,
    Mov,
];
const INT_OPS: &[AluOp] =
    &[Iadd, Iadd, Imul, Ineg, Iabs, Imin, Imax, Iand, Ior, Ixor, Inot, Ishl, Ushr, Ishr];
const FLOATS: [f64; 9] = [0.0, 1.0, -1.0, 0.5, 2.0, 0.25, -3.0, 0.3, 1.7];

impl Generator<'_> {
    pub(super) fn define(&mut self, def: DefId, ty: BaseType) {
        self.scope.push(Typed { def, ty });
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub(super) fn any_type(&mut self) -> BaseType {
        let int = if self.features.integers { Int } else { Float };
        self.pick(&[Float, Float, Float, int, Bool])
    }

    /// A swizzle of a value in scope, most likely a recent one, or a constant.
    fn operand(&mut self, ty: BaseType, width: u8) -> Src {
        let mut candidates = self.scope.iter().rev().filter(|own| own.ty == ty);
        let reach = if self.rng.bool() { 3 } else { 12 };
        let def = match candidates.clone().nth(self.rng.usize(..reach)).or(candidates.next()) {
            Some(typed) if self.rng.u8(..8) > 0 => typed.def,
            _ => self.constant(ty, width),
        };
        let count = self.b.body.num_components(def);
        if count >= width && self.rng.bool() {
            return def.into();
        }
        Src::swizzled(def, (0..width).map(|_| self.rng.u8(..count)).collect())
    }

    fn constant(&mut self, ty: BaseType, width: u8) -> DefId {
        let scalar = |_| match ty {
            Float => Scalar::from_float(self.pick(&FLOATS), 32),
            Bool => Scalar::from_bool(self.rng.bool(), 1),
            _ => Scalar::from_int(self.rng.i64(-2..6), 32),
        };
        let scalars: Vec<Scalar> = (0..width).map(scalar).collect();
        self.b.constant(scalars)
    }

    pub(super) fn value(&mut self, ty: BaseType, width: u8) -> DefId {
        let src = self.operand(ty, width);
        self.b.mov(src, width)
    }

    fn apply(&mut self, op: AluOp, types: &[BaseType], width: u8) -> DefId {
        let operands = op.info().srcs.iter().zip(types.iter().cycle());
        let srcs: Vec<Src> = operands
            .map(|(src, &ty)| self.operand(ty, src.num_components.unwrap_or(width)))
            .collect();
        self.b.alu_swizzled(op, srcs, width)
    }

    pub(super) fn clamped(&mut self, value: DefId) -> DefId {
        let (low, high) = (self.b.float(-8.0, 32), self.b.float(8.0, 32));
        let raised = self.b.alu(Fmax, [value, low]);
        self.b.alu(Fmin, [raised, high])
    }

    pub(super) fn as_float(&mut self, Typed { def, ty }: Typed) -> DefId {
        match ty {
            Float => def,
            Bool => self.b.alu(B2f32, [def]),
            _ if !self.features.integers => self.b.alu(I2f32, [def]),
            _ => {
                let low = self.b.alu_imm(Iand, def, 0xff);
                self.b.alu(I2f32, [low])
            }
        }
    }

    /// A scalar in `0..length` that is not known before the run.
    pub(super) fn index(&mut self, length: u32) -> DefId {
        if self.features.integers {
            let value = self.value(Int, 1);
            return self.b.alu_imm(Umod, value, length.into());
        }
        let value = self.value(Float, 1);
        let (fraction, scale) =
            (self.b.alu(Fsat, [value]), self.b.float(f64::from(length) - 0.5, 32));
        let scaled = self.b.alu(Fmul, [fraction, scale]);
        self.b.alu(F2i32, [scaled])
    }

    pub(super) fn comparison(&mut self) {
        let (ty, ops): (_, &[AluOp]) = match self.features.integers && self.rng.u8(..3) == 0 {
            true => (Int, &[Ilt, Ige, Ieq, Ine, Ult, Uge]),
            false => (Float, &[Flt, Flt, Fge, Fge, Feq, Fneu]),
        };
        let (op, width) = (self.pick(ops), self.pick(&[1, 1, 2, 4]));
        let def = self.apply(op, &[ty], width);
        self.define(def, Bool);
    }

    pub(super) fn instruction(&mut self) {
        let (features, width) = (self.features, self.rng.u8(1..=4));
        let (ty, int_op, float_op) = (self.any_type(), self.pick(INT_OPS), self.pick(FLOAT_OPS));
        let (def, ty) = match self.rng.u8(..28) {
            0 => return self.comparison(),
            1 | 2 => return self.load_ubo(),
            3..=7 if features.locals => return self.use_local(),
            8 if features.uniform_variables => return self.load_uniform(),
            9 if features.textures => (self.sample(), Float),
            10 | 11 if features.subgroups => return self.cross_lanes(ty),
            12..=14 if features.integers => (self.apply(int_op, &[Int], width), Int),
            15 => return self.convert(width),
            16 => (self.apply(Bcsel, &[Bool, ty, ty], width), ty),
            17 => (self.apply(AluOp::vec(width.into()).unwrap_or(Mov), &[ty], 1), ty),
            18 => (
                self.apply([Fmul, Fdot2, Fdot3, Fdot4][usize::from(width - 1)], &[Float], 1),
                Float,
            ),
            19 => {
                (self.apply([Inot, Iand, Ior, Iand][usize::from(width - 1)], &[Bool], width), Bool)
            }
            20 => (self.guarded(width), Float),
            _ => (self.apply(float_op, &[Float], width), Float),
        };
        self.define(def, ty);
    }

    /// An opcode that needs a positive source.
    fn guarded(&mut self, width: u8) -> DefId {
        let (size, half) = (self.apply(Fabs, &[Float], width), self.b.float(0.5, 32));
        let (positive, op) =
            (self.b.alu(Fadd, [size, half]), self.pick(&[Frcp, Frsq, Fsqrt, Flog2]));
        self.b.alu(op, [positive])
    }

    fn convert(&mut self, width: u8) {
        let ty = self.pick(&[Float, Int, Bool]);
        let def = self.value(ty, width);
        if ty == Float && self.features.integers {
            let clamped = self.clamped(def);
            let int = self.b.alu(F2i32, [clamped]);
            return self.define(int, Int);
        }
        let float = self.as_float(Typed { def, ty });
        self.define(float, Float);
    }

    pub(super) fn load_ubo(&mut self) {
        let ty = if self.features.integers && self.rng.u8(..3) == 0 { Int } else { Float };
        let width = self.rng.u8(1..=4);
        let component = i64::from(self.rng.u8(..=4 - width)) * 4;
        let offset = if ty == Float && self.rng.u8(..4) == 0 {
            let row = self.index(UBO_ROWS);
            let start = self.b.alu_imm(Imul, row, 16);
            self.b.alu_imm(Iadd, start, component)
        } else {
            let row = if ty == Float { self.rng.u32(..UBO_ROWS) } else { UBO_ROWS };
            self.b.int(i64::from(row) * 16 + component, 32)
        };
        let indices = [
            (IndexKey::AlignMul, 16),
            (IndexKey::AlignOffset, component),
            (IndexKey::Range, i64::from(UBO_ROWS + 1) * 16),
        ];
        let load =
            indices.iter().fold(Intrinsic::new(IntrinsicOp::LoadUbo), |load, &(key, value)| {
                load.with(key, value)
            });
        let buffer = self.b.int(0, 32);
        let def = self.b.load(load, [buffer, offset], Shape::new(width, 32));
        self.define(def, ty);
    }

    fn load_uniform(&mut self) {
        let mut uniforms = self.globals(VarMode::Uniform);
        uniforms.retain(|&id| self.shader.variables[id].ty.scalar_type().is_some());
        let id = self.pick(&uniforms);
        self.load_variable(id);
    }

    /// A vector of the variable: the given element, or any.
    pub(super) fn deref(&mut self, id: VarId, element: Option<u64>) -> DefId {
        let root = self.b.deref_var(id, &self.shader.variables[id]);
        let Some(&length) = self.shader.variables[id].ty.dims.first() else { return root };
        let index = match element {
            Some(element) => ArrayIndex::Const(element as i64),
            None if self.rng.bool() => ArrayIndex::Const(self.rng.u32(..length).into()),
            None => ArrayIndex::Dynamic(self.index(length)),
        };
        self.b.deref_array(root, index).expect("an array")
    }

    fn type_of(&self, id: VarId) -> BaseType {
        self.shader.variables[id].ty.scalar_type().map_or(Float, |ty| ty.base)
    }

    pub(super) fn load_variable(&mut self, id: VarId) {
        let deref = self.deref(id, None);
        let def = self.b.load_deref(deref);
        self.define(def, self.type_of(id));
    }

    fn use_local(&mut self) {
        let id = self.pick(&self.b.body.locals.clone());
        if self.rng.bool() {
            return self.load_variable(id);
        }
        let width = self.shader.variables[id]
            .ty
            .without_array()
            .shape()
            .map_or(1, |own| own.num_components);
        let (value, deref) = (self.value(self.type_of(id), width), self.deref(id, None));
        let mask = if self.rng.bool() {
            ComponentMask::first(width)
        } else {
            ComponentMask(self.rng.u16(1..1 << width))
        };
        self.b.store_deref(deref, value, mask);
    }

    fn sample(&mut self) -> DefId {
        let srcs = [self.value(Float, 2), self.value(Float, 1)].map(Src::from);
        let tex = Tex {
            dest_type: Some(AluType::FLOAT32),
            src_kinds: [TexSrcKind::Coord, TexSrcKind::Lod].into(),
            texture_index: Some(0),
            sampler_index: Some(0),
            ..Tex::new(TexOp::Txl)
        };
        self.b.instr(InstrKind::Tex(tex.into()), srcs, Some(Shape::new(4, 32)))
    }

    fn cross_lanes(&mut self, ty: BaseType) {
        use IntrinsicOp::*;
        let (op, ty) = self.pick(&[
            (ReadFirstInvocation, ty),
            (VoteAny, Bool),
            (Reduce, Int),
            (InclusiveScan, Int),
        ]);
        let mut intrinsic = Intrinsic::new(op);
        if matches!(op, Reduce | InclusiveScan) {
            intrinsic = intrinsic
                .with(IndexKey::ReductionOp, self.pick(&[AluOp::Iadd, AluOp::Umax, AluOp::Iand]));
        }
        let value = self.value(ty, 1);
        let def = self.b.load(intrinsic, [value], self.b.body.shape(value));
        self.define(def, ty);
    }
}
