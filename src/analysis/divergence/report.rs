//! What divergence has to say about a dump: stale marks and registers, and missing non-uniform flags.

use super::graph::Node;
use super::sources::Reason;
use super::{BodyDivergence, Divergence, Level};
use crate::Names;
use nir_ir::diagnostic::Severity;
use nir_ir::{
    Access, Body, IndexKey, InstrId, InstrKind, Intrinsic, IntrinsicOp, Origin, Part, Problem,
    Shader, TexSrcKind,
};

/// How many defs have a printed mark, and how many of those the analysis contradicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MarkCount {
    pub printed: usize,
    pub stale: usize,
}

impl Divergence {
    fn with_bodies<'a>(
        &'a self,
        shader: &'a Shader,
    ) -> impl Iterator<Item = (&'a Body, &'a BodyDivergence)> {
        let functions = shader.functions.iter().zip(&self.functions);
        functions.filter_map(|(function, result)| Some((function.body.as_ref()?, result)))
    }

    /// Compares the printed marks of the analysed `shader` with the results.
    pub fn count_marks(&self, shader: &Shader) -> MarkCount {
        let mut count = MarkCount::default();
        for (body, result) in self.with_bodies(shader) {
            for id in body.instrs().filter(|&id| body[id].def.is_some_and(|def| def.mark.is_some()))
            {
                count.printed += 1;
                count.stale += usize::from(result.is_stale(body, id));
            }
        }
        count
    }

    /// A summary of stale marks on the dump's first line, each function's first store that belies its
    /// register's flag, and each divergent resource index that lacks its non-uniform flag. None of them is an error.
    pub fn problems(&self, shader: &Shader) -> Vec<Problem> {
        let mut problems = Vec::from_iter(self.stale_marks(shader));
        for (body, result) in self.with_bodies(shader) {
            let unflagged = |id| result.unflagged_resource(shader, body, id);
            problems.extend(body.instrs().filter_map(unflagged));
            problems.extend(body.instrs().find_map(|id| result.stale_register(shader, body, id)));
        }
        problems
    }

    fn stale_marks(&self, shader: &Shader) -> Option<Problem> {
        let MarkCount { printed, stale } = self.count_marks(shader);
        let verb = if stale == 1 { "differs" } else { "differ" };
        (stale > 0).then(|| Problem {
            severity: Severity::Info,
            code: "stale-marks",
            message: format!(
                "{stale} of {printed} printed marks {verb} from the analysis, which assumes {}; \
                 Mesa does not renew marks after later passes",
                self.assumption
            ),
            site: Origin::at_line(0).into(),
        })
    }
}

/// The source that picks a buffer or image.
fn resource_src(intrinsic: &Intrinsic) -> Option<usize> {
    let name = intrinsic.op.name();
    let has_resource = intrinsic.op.info().divergence.has_resource
        || ["image_", "bindless_image_", "ssbo_atomic"]
            .iter()
            .any(|family| name.starts_with(family));
    match intrinsic.op {
        IntrinsicOp::StoreSsbo => Some(1),
        _ => has_resource.then_some(0),
    }
}

impl BodyDivergence {
    /// Mesa takes a register's divergence from its declaration, and not from what is stored.
    fn stale_register(&self, shader: &Shader, body: &Body, id: InstrId) -> Option<Problem> {
        let store = body.reg_store(id)?;
        let is_stale = self.computed(store.value?) == Level::Divergent
            && self.computed(store.reg) == Level::Uniform;
        is_stale.then(|| Problem {
            severity: Severity::Info,
            code: "stale-register",
            message: format!(
                "this stores a divergent value, but {} is declared with `divergent=0`, so Mesa and the hints take its \
                 loads as uniform; the flag means nothing unless the driver ran the analysis before leaving SSA",
                Names::of(shader).value(body, store.reg),
            ),
            site: body[id].origin.site(Part::Src(1)),
        })
    }

    fn unflagged_resource(&self, shader: &Shader, body: &Body, id: InstrId) -> Option<Problem> {
        use TexSrcKind::*;
        // Where Mesa merely does not look, the lanes may well agree.
        let differs = |index: &usize| {
            let reason =
                body[id].srcs().get(*index).and_then(|src| self.solution.reason(Node::of(src.def)));
            matches!(reason, Some(Reason::PerLane | Reason::Scan))
        };
        let index = match &body[id].kind {
            InstrKind::Tex(tex) => {
                (0..tex.src_kinds.len()).filter(differs).find(|&index| match tex.src_kinds[index] {
                    TextureDeref | TextureOffset | TextureHandle => !tex.texture_non_uniform,
                    SamplerDeref | SamplerOffset | SamplerHandle => !tex.sampler_non_uniform,
                    _ => false,
                })
            }
            InstrKind::Intrinsic(intrinsic) => {
                resource_src(intrinsic).filter(differs).filter(|_| {
                    intrinsic.indices.get(IndexKey::Access).is_some()
                        && !intrinsic.is(Access::NON_UNIFORM)
                })
            }
            _ => None,
        }?;
        let resource = body[id].src(index);
        // The APIs demand the flag on an array of descriptors. A driver may have lowered that to a
        // handle in a way that needs none.
        let is_descriptor = body.deref_parent(resource).is_some();
        Some(Problem {
            severity: if is_descriptor { Severity::Warning } else { Severity::Info },
            code: "non-uniform-resource",
            message: format!(
                "{} is divergent and picks the resource of `{}`, which has no non-uniform flag; \
                 if lanes really differ, the result is undefined",
                Names::of(shader).value(body, resource),
                body[id].opcode_name(),
            ),
            site: body[id].origin.site(Part::Src(index)),
        })
    }
}
