//! What values hold in each lane of a wave.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use nir_ir::cancel::Cancel;
use nir_ir::diagnostic::Severity;
use nir_ir::{Body, DefId, Mark, Part, Problem, Shader};
use nir_run::{Executable, Inputs, Options, Refusal, Step, Value};
use nir_settings::divergence::DivergenceOption;

/// How many executions of a value in a loop are kept at a time.
pub const MAX_EXECUTIONS: usize = 32;

/// One execution of an instruction.
#[derive(Clone, Debug, Serialize)]
pub struct Execution {
    /// How many lanes the waves before its own have.
    pub first_lane: u8,
    /// The components in each lane; `None` where the lane was not active.
    pub lanes: Vec<Option<Vec<String>>>,
}

/// Consecutive executions of an instruction.
#[derive(Clone, Debug, Serialize)]
pub struct LaneValues {
    /// How many came before these.
    pub skipped: usize,
    pub executions: Vec<Execution>,
    /// How often it was executed in all.
    pub count: usize,
}

/// Runs the shader and records `def`, a value of the function with the index `function`.
pub fn lane_values(
    executable: &Executable,
    (function, def): (usize, DefId),
    inputs: &Inputs,
    options: &Options,
    skipped: usize,
) -> Result<LaneValues, Refusal> {
    let mut values = LaneValues { skipped, executions: Vec::new(), count: 0 };
    let lanes = executable.lanes_of(options.launch).min(options.launch.lanes.into()) as u8;
    executable.trace(inputs, options, &mut |step| {
        if (step.function, step.instr) != (function, def) {
            return;
        }
        values.count += 1;
        if values.count > skipped && values.executions.len() < MAX_EXECUTIONS {
            let text = |lane| step.value(def, lane).iter().map(Value::to_string).collect();
            let lanes =
                (0..lanes).map(|lane| step.active.contains(lane.into()).then(|| text(lane)));
            values
                .executions
                .push(Execution { first_lane: step.first_lane, lanes: lanes.collect() });
        }
    })?;
    Ok(values)
}

impl fmt::Display for LaneValues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.count == 0 {
            return writeln!(f, "  no lane reaches it");
        }
        for (number, execution) in (self.skipped + 1..).zip(&self.executions) {
            if self.count > 1 {
                writeln!(f, "  execution {number} of {}", self.count)?;
            }
            let numbered = (usize::from(execution.first_lane)..).zip(&execution.lanes);
            for (value, lanes) in &numbered.chunk_by(|&(_, value)| value) {
                let lanes = match lanes.collect_vec()[..] {
                    [(first, _), .., (last, _)] => format!("lanes {first}-{last}"),
                    ref only => format!("lane {}", only[0].0),
                };
                let value = value.as_ref().map_or("inactive".into(), |own| own.join(", "));
                writeln!(f, "    {lanes}: {value}")?;
            }
        }
        Ok(())
    }
}

/// Runs the shader, and reports each value for which `is_uniform` holds and that differs between
/// two active lanes. `is_uniform` gets a function's index, its body and the value.
pub fn false_uniforms(
    shader: &Shader,
    is_uniform: impl Fn(usize, &Body, DefId) -> bool,
    inputs: &Inputs,
    options: &Options,
) -> Result<Vec<Problem>, Refusal> {
    let mut found = BTreeMap::new();
    Executable::new(shader)?.trace(inputs, options, &mut |step| {
        let Some(body) = &shader.functions[step.function].body else { return };
        let (instr, key) = (&body[step.instr], (step.function, step.instr));
        if let Some(def) = instr.def.filter(|_| is_uniform(step.function, body, step.instr))
            && !found.contains_key(&key)
            && let Some(lanes) = disagreement(step)
        {
            let [first, second] = lanes.map(|lane| {
                format!("{} in lane {lane}", step.value(step.instr, lane).iter().format(", "))
            });
            let message = format!(
                "%{} is marked con, but with seed {} it is {first} and {second}",
                def.number, inputs.seed
            );
            let problem = Problem::error("uniform-differs", instr.origin.site(Part::Def), message);
            found.insert(key, Problem { severity: Severity::Warning, ..problem });
        }
    })?;
    Ok(found.into_values().collect())
}

/// Two lanes with different defined values.
fn disagreement(step: &Step) -> Option<[u8; 2]> {
    let value = |lane| step.value(step.instr, lane);
    let mut lanes =
        step.active.iter().filter(|&lane| value(lane).iter().all(|own| own.is_defined()));
    let first = lanes.next()?;
    let bits = |lane| value(lane).iter().map(|own| own.scalar);
    Some([first, lanes.find(|&lane| bits(lane).ne(bits(first)))?])
}

/// For [`false_uniforms`]: whether the dump says `con`.
pub fn is_marked_uniform(_function: usize, body: &Body, def: DefId) -> bool {
    body[def].def.is_some_and(|def| def.mark == Some(Mark::Uniform))
}

/// The `con` marks that a short run on a few lanes disproves. It is cheap enough for every edit.
pub fn mark_problems(
    shader: &Shader,
    options: &[DivergenceOption],
    cancel: &Cancel,
) -> Vec<Problem> {
    use DivergenceOption::*;
    // These promise more of a subgroup than the interpreter's lanes keep.
    let is_narrower =
        |own: &_| matches!(own, Vertex | TcsInvocationIdUniform | UniformLocalInvocationIdZ);
    if shader.provenance.is_excerpt
        || options.iter().any(is_narrower)
        || !shader.bodies().any(|body| {
            body.instr_capacity() < 2_000
                && body.instrs().any(|def| is_marked_uniform(0, body, def))
        })
    {
        return Vec::new();
    }
    let options = Options { max_steps: 16_000, cancel: cancel.clone(), ..Options::with_lanes(4) };
    false_uniforms(shader, is_marked_uniform, &Inputs::seeded(1), &options).unwrap_or_default()
}
