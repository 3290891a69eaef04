//! `nir_lower_io`: turns derefs of inputs, outputs and uniforms into intrinsics with slot offsets.
//!
//! The variable gives the base, the component and the semantics, and the deref's indices the offset
//! and the vertex. A fragment input that is not flat is loaded at barycentric coordinates. Booleans
//! travel as 32 bits. A constant index outside its array loads zero and stores nothing.

use super::Kind;
use super::address::{Address, build_index};
use super::semantics::Interface;
use super::slots::is_at;
use crate::vars::escape::named_variables;
use crate::vars::path::{self, Access};
use crate::vars::{modes, vector};
use crate::{Action, Outcome, Param, ParamKind, Pass};
use nir_ir::{
    AluOp, ArrayIndex, Body, Builder, ComponentMask, DefId, IndexKey, InstrId, Interpolation,
    Intrinsic, IntrinsicOp, Origin, Problem, Scalar, Shader, Shape, Stage, VarId, VarMode,
    Variable,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_io",
    summary: "Turns loads and stores of inputs, outputs and uniforms into intrinsics on vec4 slots.",
    params: &[Param {
        name: "modes",
        summary: "The modes of the variables to lower.",
        kind: ParamKind::Set(&["shader_in", "shader_out", "uniform"]),
        default: "shader_in+shader_out",
    }],
    action: Action::Shader(|shader, context| lower_io(shader, &modes(context))),
};

pub fn lower_io(shader: &mut Shader, modes: &[VarMode]) -> Outcome {
    let is_wanted = |var: VarId| modes.contains(&shader.variables[var].mode);
    if !shader.bodies().flat_map(named_variables).any(is_wanted) {
        return Ok(false);
    }
    let kinds = [
        (VarMode::ShaderIn, Kind::Input),
        (VarMode::ShaderOut, Kind::Output),
        (VarMode::Uniform, Kind::Uniform),
    ];
    if let Some((mode, _)) =
        kinds.iter().find(|(mode, kind)| modes.contains(mode) && kind.collides(shader))
    {
        let message = format!(
            "the {mode} variables share driver locations; run nir_assign_var_locations first"
        );
        return Err(vec![Problem::error("unknown-layout", Origin::NONE, message)]);
    }
    let interface = Interface::new(shader);
    let mut problems = Vec::new();
    let progress = shader.transform_with_variables(|body, variables| {
        body.rewrite_instrs(|body, instr| {
            let deref = path::is_load_or_store(body, instr).then(|| body[instr].src(0));
            let Some(id) = deref.and_then(|deref| body.deref_var(deref)) else { return false };
            let variable = &variables[id];
            if !modes.contains(&variable.mode) {
                return false;
            }
            if let Err(reason) = (Lowering { interface: &interface, id, variable, instr }).run(body)
            {
                let message =
                    format!("this access to `{}` cannot be lowered: {reason}", variable.name);
                problems.push(Problem::error("unknown-layout", body[instr].origin, message));
            }
            true
        })
    });
    if problems.is_empty() { Ok(progress) } else { Err(problems) }
}

type Lowered<T> = Result<T, &'static str>;

struct Lowering<'a> {
    interface: &'a Interface,
    id: VarId,
    variable: &'a Variable,
    instr: InstrId,
}

impl Lowering<'_> {
    fn run(&self, body: &mut Body) -> Lowered<()> {
        let deref = body[self.instr].src(0);
        let address = Address::of(body, deref, self.variable, self.interface)?;
        let in_bounds = !path::is_out_of_bounds(body, deref);
        let (access, shape) = (Access::of(body, self.instr), body.shape(self.instr));
        let b = &mut Builder::before(body, self.instr);
        let result = match access {
            Some(Access::Store { value, .. }) if in_bounds => self.store(b, &address, value)?,
            Some(Access::Store { value, .. }) => value,
            _ if in_bounds => self.load(b, &address)?,
            _ => {
                b.constant((0..shape.num_components).map(|_| Scalar::from_uint(0, shape.bit_size)))
            }
        };
        path::replace_load(body, self.instr, result);
        Ok(())
    }

    fn intrinsic(&self, body: &Body, op: IntrinsicOp, address: &Address) -> Lowered<Intrinsic> {
        let intrinsic = path::deref_type(body, address.vector).and_then(|vector| {
            self.interface.intrinsic(op, (self.id, self.variable), address.component, vector)
        });
        intrinsic.ok_or("the text does not give its location and size")
    }

    fn load(&self, b: &mut Builder, address: &Address) -> Lowered<DefId> {
        let bit_size = b.body.bit_size(self.instr);
        let width = vector_width(b.body, address)?;
        let offset = address.build_offset(b);
        let (op, selector) = self.load_op(b, address);
        let shape = Shape::new(width, if bit_size == 1 { 32 } else { bit_size });
        let load = self.intrinsic(b.body, op, address)?;
        let loaded = b.load(load, selector.into_iter().chain([offset]), shape);
        let loaded = address.element.map_or(loaded, |index| vector::extract(b, loaded, index));
        Ok(if bit_size == 1 { b.alu(AluOp::B2b1, [loaded]) } else { loaded })
    }

    /// The intrinsic, and the vertex or coordinates that it takes before the offset.
    fn load_op(&self, b: &mut Builder, address: &Address) -> (IntrinsicOp, Option<DefId>) {
        use IntrinsicOp::*;
        let variable = self.variable;
        let vertex = match b.body[self.instr].intrinsic_op() {
            Some(InterpDerefAtVertex) => Some(b.body[self.instr].src(1)),
            _ => address.vertex.map(|index| build_index(b, index)),
        };
        let in_fragment = self.interface.stage == Some(Stage::Fragment);
        let op = match (&variable.mode, vertex) {
            (VarMode::Uniform, _) => LoadUniform,
            (VarMode::ShaderOut, None) => LoadOutput,
            (VarMode::ShaderOut, _) if variable.is("per_primitive") => LoadPerPrimitiveOutput,
            (VarMode::ShaderOut, _) if variable.is("per_view") => LoadPerViewOutput,
            (VarMode::ShaderOut, _) => LoadPerVertexOutput,
            (_, Some(_)) if in_fragment => LoadInputVertex,
            (_, Some(_)) => LoadPerVertexInput,
            _ if variable.is("per_primitive") => LoadPerPrimitiveInput,
            _ if in_fragment && variable.interpolation != Interpolation::Flat => {
                return (LoadInterpolatedInput, Some(self.barycentrics(b)));
            }
            _ => LoadInput,
        };
        (op, vertex)
    }

    fn barycentrics(&self, b: &mut Builder) -> DefId {
        use IntrinsicOp::*;
        let op = match b.body[self.instr].intrinsic_op() {
            Some(InterpDerefAtCentroid) => LoadBarycentricCentroid,
            Some(InterpDerefAtSample) => LoadBarycentricAtSample,
            Some(InterpDerefAtOffset) => LoadBarycentricAtOffset,
            _ if self.variable.is("sample") => LoadBarycentricSample,
            _ if self.variable.is("centroid") => LoadBarycentricCentroid,
            _ => LoadBarycentricPixel,
        };
        // Only colours leave their interpolation to the shade model.
        const COLORS: [&str; 4] =
            ["VARYING_SLOT_COL0", "VARYING_SLOT_COL1", "VARYING_SLOT_BFC0", "VARYING_SLOT_BFC1"];
        let mode = match self.variable.interpolation {
            Interpolation::None if !COLORS.iter().any(|color| is_at(self.variable, color)) => {
                Interpolation::Smooth
            }
            mode => mode,
        };
        let position = b.body[self.instr].srcs().get(1).map(|src| src.def);
        b.load(Intrinsic::new(op).with(IndexKey::InterpMode, mode), position, Shape::new(2, 32))
    }

    fn store(&self, b: &mut Builder, address: &Address, value: DefId) -> Lowered<InstrId> {
        use IntrinsicOp::*;
        let op = match address.vertex {
            _ if self.variable.mode != VarMode::ShaderOut => return Err("it is read-only"),
            None => StoreOutput,
            Some(_) if self.variable.is("per_view") => StorePerViewOutput,
            Some(_) if self.variable.is("per_primitive") => StorePerPrimitiveOutput,
            Some(_) => StorePerVertexOutput,
        };
        let width = vector_width(b.body, address)?;
        let value = if b.body.bit_size(value) == 1 { b.alu(AluOp::B2b32, [value]) } else { value };
        let (value, mask) = match address.element {
            None => (value, b.body[self.instr].as_intrinsic().and_then(Intrinsic::write_mask)),
            Some(ArrayIndex::Const(index)) => {
                (b.swizzle(value, (0..width).map(|_| 0)), Some(ComponentMask::single(index as u8)))
            }
            Some(ArrayIndex::Dynamic(_)) => {
                return Err("a dynamic component needs nir_lower_indirect_derefs first");
            }
        };
        let store = self
            .intrinsic(b.body, op, address)?
            .with(IndexKey::WriteMask, mask.unwrap_or(ComponentMask::first(width)));
        let vertex = address.vertex.map(|index| build_index(b, index));
        let offset = address.build_offset(b);
        Ok(b.effect(store, [value].into_iter().chain(vertex).chain([offset])))
    }
}

fn vector_width(body: &Body, address: &Address) -> Lowered<u8> {
    let shape = path::deref_type(body, address.vector).and_then(|ty| ty.shape());
    shape.map(|shape| shape.num_components).ok_or("it is not a scalar or vector")
}
