//! Passes that hold values of one type in another: booleans, integers and wide 64-bit vectors.

mod booleans;
mod lower_64bit_to_vec2;
mod lower_bool_to_float;
mod lower_bool_to_int32;
mod lower_int_to_float;
mod split_64bit_vec3_and_vec4;

pub use lower_64bit_to_vec2::lower_64bit_to_vec2;
pub use lower_bool_to_float::lower_bool_to_float;
pub use lower_bool_to_int32::lower_bool_to_int32;
pub use lower_int_to_float::lower_int_to_float;
pub use split_64bit_vec3_and_vec4::split_64bit_vec3_and_vec4;

use super::Pass;
use nir_ir::{Alu, AluOp, Body, InstrId, InstrKind, Problem, Shader};

pub(super) const PASSES: &[Pass] = &[
    lower_bool_to_int32::PASS,
    lower_bool_to_float::PASS,
    lower_int_to_float::PASS,
    lower_64bit_to_vec2::PASS,
    split_64bit_vec3_and_vec4::PASS,
];

/// What is to be done to each ALU instruction of a body.
type Plans<Plan> = Vec<(InstrId, Plan)>;

/// The plans for each body, or every refusal, so that a pass changes all or nothing.
fn plan_all<Plan>(
    shader: &Shader,
    plan: impl Fn(&Body, InstrId, AluOp) -> Option<Result<Plan, String>>,
) -> Result<Vec<Plans<Plan>>, Vec<Problem>> {
    let mut problems = Vec::new();
    let plan_body = |body: &Body| {
        let plan_instr = |instr: InstrId| {
            let planned = plan(body, instr, body[instr].alu_op()?)?;
            let refuse =
                |why| problems.push(Problem::error("not-lowerable", body[instr].origin, why));
            Some((instr, planned.map_err(refuse).ok()?))
        };
        body.instrs().filter_map(plan_instr).collect()
    };
    let plans = shader.bodies().map(plan_body).collect();
    if problems.is_empty() { Ok(plans) } else { Err(problems) }
}

/// Changes an ALU instruction's opcode. What was known about wrapping does not carry over.
fn set_op(body: &mut Body, instr: InstrId, op: AluOp) {
    if let InstrKind::Alu(alu) = &mut body[instr].kind {
        *alu = Alu { float_controls: alu.float_controls, ..op.into() };
    }
}
