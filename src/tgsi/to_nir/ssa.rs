//! The translation that people read: in SSA form, with a value for each instruction's result.
//!
//! A result is *pinned* while the passes run: it goes through an opaque instruction, which none of
//! them removes or sees through. So it stays in its place, which matters for divergence: a copy of
//! a uniform value is divergent after a loop that lanes leave at different times.

use std::collections::BTreeMap;

use nir_ir::{
    AluOp, Body, Builder, DefId, InstrKind, Opaque, OpaqueKind, Problem, Release, Shader, VarMode,
};
use nir_passes::{Failure, Runner, opt, vars};
use rustc_hash::FxHashMap;

use super::{Obstacle, Purpose, build};
use crate::Program;

/// A program as NIR.
#[derive(Debug)]
pub struct Translation {
    pub shader: Shader,
    /// By an instruction's number, the index of a function and the value in it that holds the
    /// written channels, or one for all.
    pub results: BTreeMap<usize, (usize, DefId)>,
}

type Step = (&'static str, fn(&mut Shader) -> bool);

const STEPS: [Step; 8] = [
    ("nir_lower_vars_to_ssa", vars::lower_vars_to_ssa),
    ("nir_copy_prop", opt::copy_prop),
    ("nir_opt_dce", opt::dce),
    ("nir_opt_remove_phis", opt::remove_phis),
    ("nir_opt_cse", opt::cse),
    ("nir_copy_prop", opt::copy_prop),
    ("nir_opt_dce", opt::dce),
    ("nir_remove_dead_variables", |shader| {
        vars::remove_dead_variables(shader, &[VarMode::FunctionTemp, VarMode::ShaderTemp])
    }),
];

/// A whole program as NIR of one release.
pub fn translate(
    program: &Program,
    release: Release,
    runner: &mut Runner,
) -> Result<Translation, Failure> {
    let built = build(program, release, Purpose::Reading, &FxHashMap::default());
    let Translation { mut shader, mut results } = built.map_err(|(obstacle, origin)| {
        let (Obstacle::Unsupported(what) | Obstacle::Invalid(what)) = obstacle;
        vec![Problem::error("no-nir", origin, format!("cannot translate {what}"))]
    })?;
    for (name, pass) in STEPS {
        runner.step(name, &mut shader, pass)?;
    }
    for (function, result) in results.values_mut() {
        *result = unpin(shader.functions[*function].body.as_mut().expect("a routine"), *result);
    }
    shader.transform(number_values);
    Ok(Translation { shader, results })
}

fn number_values(body: &mut Body) -> bool {
    let values: Vec<DefId> = body.instrs().filter(|&instr| body[instr].def.is_some()).collect();
    for (number, value) in (0..).zip(values) {
        body[value].def.iter_mut().for_each(|def| def.number = number);
    }
    true
}

pub(super) fn pin(b: &mut Builder, value: DefId) -> DefId {
    let pin = Opaque {
        kind: OpaqueKind::UnknownIntrinsic,
        name: "pin".into(),
        indices: Default::default(),
    };
    b.instr(InstrKind::Opaque(pin.into()), [value.into()], Some(b.body.shape(value)))
}

/// The pinned value if its own instruction made it, and else a move.
fn unpin(body: &mut Body, pin: DefId) -> DefId {
    let value = body[pin].src(0);
    let place = |def: DefId| (body[def].origin, body.block_of(def));
    if place(value) == place(pin) {
        body.replace(pin, value);
        return value;
    }
    body[pin].kind = InstrKind::Alu(AluOp::Mov.into());
    pin
}
