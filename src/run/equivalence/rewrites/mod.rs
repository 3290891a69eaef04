//! Checks a step that only rewrites arithmetic, one rewrite at a time.
//!
//! Both shaders must have the same control flow, and the same instructions but for ALU and
//! constants. Their arithmetic goes into one graph, in which equal expressions are one node. Each
//! new node is held against the old ones that it resembles, with the values that both read as free
//! inputs, and merged with one that it equals. In the end every source of the other instructions
//! must be equal. So a rewrite meets its rare inputs directly, however deep in the shader it lies.
//!
//! Free inputs may take values that no run gives them, so a difference here is only a suspicion.

mod cone;
mod graph;

use itertools::Itertools;
use nir_ir::{Body, CfEvent, Channel, DerefKind, InstrId, InstrKind, Origin, Scalar, Shader, Use};
use rustc_hash::FxHashMap;

use self::cone::{Counterexample, Prover};
use self::graph::{Graph, Node, NodeId};
use crate::compare::Pair;

/// How many old nodes a new one is held against.
const CANDIDATES: usize = 3;

/// What the rewrites of a step come to.
pub(super) enum Rewrites {
    /// Each was right on all the inputs that it was given: so many in all.
    Hold(u64),
    /// One is wrong for values that runs seldom give it.
    Suspect(Suspect),
    /// The step does more than rewrite arithmetic, or relies on where an instruction stands.
    Unclear,
}

pub(super) struct Suspect {
    /// In the second shader.
    pub origin: Origin,
    /// The values that make it wrong, each with where the first shader has it.
    pub values: Vec<(Channel, Scalar)>,
}

pub(super) fn check(pair: &Pair) -> Rewrites {
    let has_one_function = pair.shaders().iter().all(|shader| shader.bodies().count() == 1);
    let is_checked = has_one_function && pair.trials.given.is_empty();
    is_checked.then(|| check_bodies(pair)).flatten().unwrap_or(Rewrites::Unclear)
}

fn check_bodies(pair: &Pair) -> Option<Rewrites> {
    let shaders = pair.shaders();
    let bodies = [shaders[0].entry()?, shaders[1].entry()?];
    let fixed =
        bodies.map(|body| body.instrs().filter(|&id| !is_arithmetic(body, id)).collect_vec());
    let is_kept = |(&old, &new)| are_alike(shaders, bodies, [old, new]);
    let is_alike = bodies[0].walk().eq(bodies[1].walk())
        && fixed[0].len() == fixed[1].len()
        && fixed[0].iter().zip(&fixed[1]).all(is_kept);
    if !is_alike {
        return None;
    }
    let mut prover = Prover::new(Graph::new(pair));
    let old = nodes_of(&mut prover, 0, bodies[0], |_, _| Some(None))?;
    prover.graph.settle_old_nodes()?;
    let new = nodes_of(&mut prover, 1, bodies[1], merged)?;
    let [from, to] = [0, 1].map(|side| sources(bodies[side], &fixed[side]));
    let mut holds = from.len() == to.len();
    for (from, to) in from.into_iter().zip(to) {
        let pair = [*old.get(&from)?, *new.get(&to)?];
        match prover.tell_apart(pair)? {
            Some(found) if found.is_rare => return Some(suspect(&prover, bodies[1], to, found)),
            Some(_) => holds = false,
            None => {}
        }
    }
    holds.then_some(Rewrites::Hold(prover.samples))
}

fn suspect(prover: &Prover, body: &Body, read: Channel, found: Counterexample) -> Rewrites {
    let graph = &prover.graph;
    let values = found.leaves.iter().map(|&(node, value)| (graph[node].channel, value.scalar));
    let origin = body[found.first_new.map_or(read, |node| graph[node].channel).def].origin;
    Rewrites::Suspect(Suspect { origin, values: values.collect() })
}

fn is_arithmetic(body: &Body, id: InstrId) -> bool {
    match &body[id].kind {
        InstrKind::Alu(alu) => !alu.op.info().derivative,
        kind => matches!(kind, InstrKind::Const(_) | InstrKind::Undef),
    }
}

/// Whether two instructions do the same with equal sources.
fn are_alike(shaders: [&Shader; 2], bodies: [&Body; 2], ids: [InstrId; 2]) -> bool {
    let [old, new] = [0, 1].map(|side| &bodies[side][ids[side]]);
    let variable = |side: usize| match bodies[side][ids[side]].as_deref()?.kind {
        DerefKind::Var(var) => Some(super::structure::variable(shaders[side], var)),
        _ => None,
    };
    old.kind == new.kind
        && old.kind != InstrKind::External
        && (old.shape(), old.srcs().len()) == (new.shape(), new.srcs().len())
        && bodies[0].block_of(ids[0]) == bodies[1].block_of(ids[1])
        && variable(0) == variable(1)
}

/// All that the `fixed` instructions and the `if`s read.
fn sources(body: &Body, fixed: &[InstrId]) -> Vec<Channel> {
    let mut read = Vec::new();
    for &id in fixed {
        for (index, src) in body[id].srcs().iter().enumerate() {
            match body[id].as_alu() {
                Some(_) => read.extend((0..body.src_width(id, index)).map(|own| src.channel(own))),
                None => {
                    let components = body.components_read_by(Use::of_instr(id, index));
                    read.extend(
                        components.iter().map(|component| Channel { def: src.def, component }),
                    );
                }
            }
        }
    }
    let conditions = body.walk().filter_map(|event| match event {
        CfEvent::If(id) => Some(Channel::from(body[id].condition())),
        _ => None,
    });
    read.into_iter().chain(conditions).collect()
}

/// The node of each channel of a body. `stand_in` may give an equal node for one that is new.
fn nodes_of(
    prover: &mut Prover,
    side: usize,
    body: &Body,
    stand_in: impl Fn(&mut Prover, NodeId) -> Option<Option<NodeId>>,
) -> Option<FxHashMap<Channel, NodeId>> {
    let (mut nodes, mut fixed) = (FxHashMap::default(), 0);
    for def in body.instrs() {
        fixed += usize::from(!is_arithmetic(body, def));
        for channel in (0..body.num_components(def)).map(|component| Channel { def, component }) {
            let source = body.chase_movs(channel);
            let node = match &body[def].kind {
                _ if source != channel => {
                    nodes.insert(channel, *nodes.get(&source)?);
                    continue;
                }
                _ if !is_arithmetic(body, def) => Node::Fixed(fixed, channel.component),
                InstrKind::Const(_) => Node::Const(body.const_scalar(channel)?),
                &InstrKind::Alu(alu) => {
                    let mut srcs = Vec::new();
                    for (src, operand) in body[def].srcs().iter().zip(&alu.op.info().srcs) {
                        let own = channel.component;
                        let read = operand.num_components.map_or(own..own + 1, |count| 0..count);
                        srcs.push(
                            read.map(|own| nodes.get(&src.channel(own)).copied())
                                .collect::<Option<_>>()?,
                        );
                    }
                    let component =
                        alu.op.info().result.num_components.map_or(0, |_| channel.component);
                    Node::Alu { alu, component, srcs }
                }
                _ => Node::Undef,
            };
            let (id, is_new) = prover.graph.add(node, body.bit_size(def), side, channel)?;
            let equal = if is_new { stand_in(prover, id)? } else { None };
            equal.into_iter().for_each(|equal| prover.graph.merge(id, equal));
            nodes.insert(channel, equal.unwrap_or(id));
        }
    }
    Some(nodes)
}

/// The old node that a new one equals, if any does. `None` if that cannot be worked out.
fn merged(prover: &mut Prover, new: NodeId) -> Option<Option<NodeId>> {
    for old in prover.graph.lookalikes(new).into_iter().take(CANDIDATES) {
        if prover.tell_apart([old, new])?.is_none() {
            return Some(Some(old));
        }
    }
    Some(None)
}
