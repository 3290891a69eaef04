//! `nir_link_opt_varyings`: spares a fragment shader the inputs that are constants or duplicates.
//!
//! The last stores in the producer's last block give the final values of scalar generic outputs.
//! The consumer's loads of a constant one become that constant. Where two outputs get one value,
//! loads of the earlier read the later, provided that both are interpolated alike.

use rustc_hash::FxHashMap;

use super::footprint::{Footprint, io_mode};
use crate::vars::path::{self, Access};
use crate::{Action, Pass};
use nir_ir::{
    Body, Builder, DefId, InstrId, InstrKind, Interpolation, Intrinsic, IntrinsicOp, Location,
    Scalar, Shader, Stage, VarId, VarMode, Variable, Variables,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_link_opt_varyings",
    summary: "Replaces a fragment shader's scalar inputs that are constant, or equal to another input.",
    params: &[],
    action: Action::Link(|producer, consumer, _| link_opt_varyings(producer, consumer)),
};

/// One scalar of a generic slot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Varying {
    slot: u32,
    component: u8,
    bit_size: u8,
}

#[derive(Clone, Copy)]
enum Value {
    Constant(Scalar),
    SameAs(Varying),
}

/// How an input is interpolated.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Sampling {
    Declared { mode: Interpolation, centroid: bool, sample: bool },
    Flat,
    Barycentric(Intrinsic),
}

/// A way to read an input.
enum Source {
    Variable(VarId),
    Load(InstrKind),
}

impl Source {
    /// Loads this input in the way that `load` loads its own.
    fn load_for(&self, body: &mut Body, variables: &Variables, load: InstrId) -> DefId {
        let (srcs, shape) = (body[load].srcs().to_vec(), body.shape(load));
        let b = &mut Builder::before(body, load);
        match *self {
            Self::Load(ref kind) => b.instr(kind.clone(), srcs, Some(shape)),
            Self::Variable(var) => {
                let deref = b.deref_var(var, &variables[var]);
                b.load_deref(deref)
            }
        }
    }
}

fn link_opt_varyings(producer: &Shader, consumer: &mut Shader) -> bool {
    let applies = matches!(producer.stage, Some(Stage::Vertex | Stage::TessEval))
        && consumer.stage == Some(Stage::Fragment);
    let Some(body) = producer.entry().filter(|body| applies && super::early_exit(body).is_none())
    else {
        return false;
    };
    let (values, sources) = (final_values(producer, body), sources(consumer));
    consumer.transform_with_variables(|body, variables| {
        body.rewrite_instrs(|body, load| {
            let value = input_load(body, variables, load).and_then(|(varying, sampling)| {
                match *values.get(&varying)? {
                    Value::Constant(value) => Some(Builder::before(body, load).constant([value])),
                    Value::SameAs(other) => {
                        Some(sources.get(&(other, sampling))?.load_for(body, variables, load))
                    }
                }
            });
            value.map(|value| path::replace_load(body, load, value)).is_some()
        })
    })
}

fn generic(location: &Location, component: u8, bit_size: u8) -> Option<Varying> {
    let slot = location.number()?;
    (Location::FIRST_GENERIC_VARYING..Location::FIRST_PATCH_VARYING)
        .contains(&slot)
        .then_some(Varying { slot, component, bit_size })
}

fn of_variable(variable: &Variable) -> Option<Varying> {
    let (placement, shape) = (variable.placement.as_ref()?, variable.ty.shape()?);
    generic(&placement.location, placement.component, shape.bit_size)
        .filter(|_| shape.num_components == 1)
}

/// Of a lowered access that loads or stores `value`.
fn of_intrinsic(body: &Body, instr: InstrId, value: DefId) -> Option<Varying> {
    let access = body[instr].as_intrinsic()?;
    let io = access.io_semantics().filter(|io| !io.has("high_16bits"))?;
    let offset = body.const_scalar(body[instr].src(access.offset_src()?))?;
    generic(&io.location, access.component(), body.bit_size(value))
        .filter(|_| offset.as_uint() == 0 && body.num_components(value) == 1)
}

fn final_values(producer: &Shader, body: &Body) -> FxHashMap<Varying, Value> {
    let (mut values, mut holders) = (FxHashMap::default(), FxHashMap::default());
    let mut written_later = Footprint::default();
    let instrs = body.instrs_in_reverse(body.top().last);
    for instr in instrs
        .take_while(|&instr| !matches!(body[instr].kind, InstrKind::Call(_) | InstrKind::Opaque(_)))
    {
        let Some((footprint, stored)) = output_write(producer, body, instr) else { continue };
        if let Some((varying, value)) = stored.filter(|_| !footprint.overlaps(written_later)) {
            let holder = *holders.entry(value).or_insert(varying);
            let known = body
                .const_scalar(value)
                .map(Value::Constant)
                .or((holder != varying).then_some(Value::SameAs(holder)));
            values.extend(known.map(|known| (varying, known)));
        }
        written_later = written_later | footprint;
    }
    values
}

/// What a write to an output may touch, and the varying and its value if it is a scalar store.
fn output_write(
    shader: &Shader,
    body: &Body,
    instr: InstrId,
) -> Option<(Footprint, Option<(Varying, DefId)>)> {
    if let Some(access) = Access::of(body, instr) {
        let output = Some(&shader.variables[body.deref_var(access.written()?)?])
            .filter(|own| own.mode == VarMode::ShaderOut)?;
        let value = if let Access::Store { value, .. } = access { Some(value) } else { None };
        let footprint = Footprint::of_variable(output, shader.stage);
        return Some((footprint, of_variable(output).zip(value)));
    }
    io_mode(body[instr].intrinsic_op()?).filter(|_| body[instr].def.is_none())?;
    let value = body[instr].src(0);
    Some((Footprint::of_intrinsic(body, instr), of_intrinsic(body, instr, value).zip(Some(value))))
}

fn declared_input(input: &Variable) -> Option<(Varying, Sampling)> {
    let sampling = Sampling::Declared {
        mode: input.interpolation,
        centroid: input.is("centroid"),
        sample: input.is("sample"),
    };
    Some((of_variable(input).filter(|_| input.mode == VarMode::ShaderIn)?, sampling))
}

fn input_load(body: &Body, variables: &Variables, load: InstrId) -> Option<(Varying, Sampling)> {
    let sampling = match body[load].intrinsic_op()? {
        IntrinsicOp::LoadDeref => {
            return declared_input(&variables[body.deref_var(body[load].src(0))?]);
        }
        IntrinsicOp::LoadInput => Sampling::Flat,
        IntrinsicOp::LoadInterpolatedInput => {
            Sampling::Barycentric(body[body[load].src(0)].as_intrinsic()?.clone())
        }
        _ => return None,
    };
    Some((of_intrinsic(body, load, load)?, sampling))
}

fn sources(consumer: &Shader) -> FxHashMap<(Varying, Sampling), Source> {
    let loads = consumer.bodies().flat_map(|body| {
        body.instrs().filter_map(|load| {
            let input = input_load(body, &consumer.variables, load)?;
            Some((input, Source::Load(body[load].kind.clone())))
        })
    });
    let variables = consumer
        .globals_of(VarMode::ShaderIn)
        .filter_map(|(var, input)| Some((declared_input(input)?, Source::Variable(var))));
    // Variables come last, and so replace the loads of themselves.
    loads.chain(variables).collect()
}
