//! Divergent resource indices that lack their non-uniform flag.
//!
//! Mesa has one mark for a whole vector, but a lowered pointer keeps its uniform descriptor and its
//! divergent offset in one. So this follows components.

use cranelift_entity::SecondaryMap;

use super::BodyDivergence;
use super::graph::{Fact, Node};
use super::instr::resource_flag;
use super::sources::Reason;
use crate::Names;
use nir_ir::diagnostic::Severity;
use nir_ir::{
    Access, Body, DefId, IndexKey, InstrId, InstrKind, Intrinsic, IntrinsicOp, Part, Problem,
    Shader, Src,
};

/// A bit for each component.
type Components = u16;

/// The source that picks a buffer or image.
fn resource_src(intrinsic: &Intrinsic) -> Option<usize> {
    let is_of = |family: &&str| intrinsic.op.name().starts_with(family);
    let has_resource = intrinsic.op.info().divergence.latest().has_resource
        || ["image_", "bindless_image_", "ssbo_atomic"].iter().any(is_of);
    match intrinsic.op {
        IntrinsicOp::StoreSsbo | IntrinsicOp::StoreSsboIr3 | IntrinsicOp::StoreSsboIntel => Some(1),
        _ => has_resource.then_some(0),
    }
}

/// The first source that picks a resource without its flag, and for which `differs` holds.
fn unflagged_src(body: &Body, id: InstrId, differs: impl Fn(DefId) -> bool) -> Option<usize> {
    let differs = |&index: &usize| body[id].srcs().get(index).is_some_and(|src| differs(src.def));
    match &body[id].kind {
        InstrKind::Tex(tex) => (0..tex.src_kinds.len())
            .filter(differs)
            .find(|&index| resource_flag(tex, &tex.src_kinds[index]) == Some(false)),
        InstrKind::Intrinsic(intrinsic) => {
            let lacks_flag = intrinsic.indices.get(IndexKey::Access).is_some()
                && !intrinsic.is(Access::NON_UNIFORM);
            lacks_flag.then(|| resource_src(intrinsic))?.filter(differs)
        }
        _ => None,
    }
}

/// Whether the instruction picks a resource, and does not say that lanes may differ in which.
pub(super) fn lacks_flag(body: &Body, id: InstrId) -> bool {
    unflagged_src(body, id, |_| true).is_some()
}

impl BodyDivergence {
    pub(super) fn unflagged_resources(&self, shader: &Shader, body: &Body) -> Vec<Problem> {
        let is_suspect =
            |&id: &InstrId| unflagged_src(body, id, |def| self.is_per_lane(def)).is_some();
        let suspects: Vec<_> = self.resource_users.iter().copied().filter(is_suspect).collect();
        if suspects.is_empty() {
            return Vec::new();
        }
        let shared = self.shared_components(body);
        let differs =
            |def| self.is_per_lane(def) && !all_of(body, def) | shared[def] != Components::MAX;
        let problem = |id| Some(problem(shader, body, id, unflagged_src(body, id, differs)?));
        suspects.into_iter().filter_map(problem).collect()
    }

    /// Where Mesa merely does not look, the lanes may well agree.
    fn is_per_lane(&self, def: DefId) -> bool {
        matches!(self.solution.reason(Node::of(def)), Some(Reason::PerLane | Reason::Scan))
    }

    /// For each divergent value, the components that no divergent one flows into.
    fn shared_components(&self, body: &Body) -> SecondaryMap<DefId, Components> {
        let mut shared = SecondaryMap::<DefId, Components>::new();
        for id in body.instrs().filter(|&id| self.is_divergent_by_src(body, id)) {
            let srcs = body[id].srcs();
            let is_shared = |def: DefId, read: Components| {
                self.solution.reason(Node::of(def)).is_none() || read & !shared[def] == 0
            };
            let has_shared = |src: &Src, channel| is_shared(src.def, 1 << src.swizzle.get(channel));
            let stays_shared = |&channel: &u8| match body[id].alu_op() {
                Some(op) if op.is_vec() => {
                    srcs.get(usize::from(channel)).is_some_and(|src| has_shared(src, 0))
                }
                Some(op) if op.info().result.num_components.is_none() => {
                    srcs.iter().all(|src| has_shared(src, channel))
                }
                Some(_) => srcs.iter().enumerate().all(|(index, src)| {
                    (0..body.src_width(id, index)).all(|own| has_shared(src, own))
                }),
                None => {
                    !body[id].is_phi()
                        && srcs.iter().all(|src| is_shared(src.def, all_of(body, src.def)))
                }
            };
            let channels = (0..body.num_components(id).min(16)).filter(stays_shared);
            shared[id] = channels.fold(0, |bits, channel| bits | 1 << channel);
        }
        shared
    }

    /// As opposed to by its own nature, or by control flow.
    fn is_divergent_by_src(&self, body: &Body, id: InstrId) -> bool {
        let cause = self.solution.chain(Node::of(id)).nth(1);
        matches!(cause, Some(Fact::Instr(cause)) if body[id].srcs().iter().any(|src| src.def == cause))
    }
}

fn all_of(body: &Body, def: DefId) -> Components {
    match body.num_components(def) {
        count @ 1..16 => (1 << count) - 1,
        _ => Components::MAX,
    }
}

fn problem(shader: &Shader, body: &Body, id: InstrId, index: usize) -> Problem {
    let resource = body[id].src(index);
    // The APIs demand the flag on an array of descriptors. A driver may have lowered that to a
    // handle in a way that needs none.
    let is_descriptor = body.deref_parent(resource).is_some();
    Problem {
        severity: if is_descriptor { Severity::Warning } else { Severity::Info },
        code: "non-uniform-resource",
        message: format!(
            "{} is divergent and picks the resource of `{}`, which has no non-uniform flag; \
             if lanes really differ, the result is undefined",
            Names::of(shader).value(body, resource),
            body[id].opcode_name(),
        ),
        site: body[id].origin.site(Part::Src(index)),
    }
}
