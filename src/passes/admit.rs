//! What passes need of a shader beyond what the validator asks of an excerpt.

use super::{Failure, outside};
use nir_analysis::validate_ssa;
use nir_ir::op::IntrinsicInfo;
use nir_ir::{
    Body, IndexKey, Instr, InstrId, InstrKind, Intrinsic, IntrinsicOp, Origin, Problem, Shader,
    Stage,
};

/// Refuses a shader that leaves out a value's size or that is not in SSA form: the validator
/// excuses these, since missing lines could explain them. Also refuses a register that serves as a
/// value.
pub fn admit(shader: &mut Shader) -> Result<(), Failure> {
    let mut problems = Vec::new();
    if shader.provenance.is_excerpt {
        outside::imply_bit_sizes(shader)?;
        problems.extend(validate_ssa(shader).into_iter().map(|problem| {
            let message = format!("passes need SSA form, but in this excerpt {}", problem.message);
            Problem::error("incomplete", problem.site, message)
        }));
    }
    for body in shader.bodies() {
        problems.extend(body.instrs().filter_map(|id| {
            let message = format!("passes need {}", unmet_need(body, id)?);
            Some(Problem::error("incomplete", body[id].origin, message))
        }));
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}

fn unmet_need(body: &Body, id: InstrId) -> Option<&'static str> {
    if body[id].def.is_some_and(|def| !def.shape.is_known()) {
        Some("the size of this value, which the text leaves out")
    } else if !fits_a_signature(&body[id]) {
        Some("the sources and the result that this opcode has in the tables")
    } else if body[id].as_intrinsic().is_some_and(lacks_write_mask) {
        Some("the write mask, which the text leaves out")
    } else if is_register_used_as_value(body, id) {
        Some("this register to be used only through `load_reg` and `store_reg`")
    } else {
        None
    }
}

/// The validator excuses an opcode that may be older than its rows.
fn fits_a_signature(instr: &Instr) -> bool {
    let found = (instr.srcs().len(), instr.def.is_some());
    match &instr.kind {
        InstrKind::Alu(alu) => (alu.op.info().srcs.len(), true) == found,
        InstrKind::Intrinsic(own) => {
            own.op.signatures().iter().any(|info| (info.srcs.len(), info.result.is_some()) == found)
        }
        _ => true,
    }
}

fn lacks_write_mask(store: &Intrinsic) -> bool {
    let has_one = |info: &IntrinsicInfo| info.indices.contains(&IndexKey::WriteMask);
    store.write_mask().is_none() && store.op.signatures().iter().all(has_one)
}

fn is_register_used_as_value(body: &Body, id: InstrId) -> bool {
    let is_access = |user| {
        body.reg_access(user).is_some_and(|access| {
            access.reg == id && access.value != Some(id) && access.indirect != Some(id)
        })
    };
    body[id].intrinsic_op() == Some(IntrinsicOp::DeclReg)
        && !body.uses(id).iter().all(|at| at.instr().is_some_and(is_access))
}

/// Refuses an excerpt, for a pass that must see every access or every use.
pub(super) fn require_whole(shader: &Shader, pass: &str) -> Result<(), Vec<Problem>> {
    let message = format!("{pass} needs the whole shader, and lines of this one are missing");
    match shader.provenance.is_excerpt {
        true => Err(vec![Problem::error("incomplete", Origin::NONE, message)]),
        false => Ok(()),
    }
}

/// Refuses two stages of which the first cannot feed the second.
pub(super) fn require_stage_order(
    producer: &Shader,
    consumer: &Shader,
) -> Result<(), Vec<Problem>> {
    use Stage::*;
    let message = match (producer.stage, consumer.stage) {
        _ if producer.provenance.is_excerpt || consumer.provenance.is_excerpt => {
            "linking needs two whole shaders".into()
        }
        (Some(Vertex), Some(TessCtrl | TessEval | Geometry | Fragment))
        | (Some(TessCtrl), Some(TessEval))
        | (Some(TessEval), Some(Geometry | Fragment))
        | (Some(Geometry | Mesh), Some(Fragment)) => return Ok(()),
        (Some(from), Some(to)) => {
            format!("a {from} shader does not feed a {to} shader; the producer comes first")
        }
        _ => "linking needs the `shader:` line of both stages".into(),
    };
    Err(vec![Problem::error("stage-order", Origin::NONE, message)])
}
