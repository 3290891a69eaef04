//! What the passes on a producer and its consumer share.

use nir_ir::{Origin, Problem, Shader, Stage};

/// The qualifier of a varying that must stay though the other stage has no use for it. Mesa has
/// the flag and does not print it.
pub(super) const ALWAYS_ACTIVE: &str = "always_active_io";

/// Refuses two stages of which the first cannot feed the second.
pub(super) fn check_order(producer: &Shader, consumer: &Shader) -> Result<(), Vec<Problem>> {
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
