//! Checks a step that rewrites arithmetic and branches, one rewrite at a time.
//!
//! Both shaders go into one graph, in which equal expressions are one node. Each new node is held
//! against the old ones that it resembles, with the values that both read as free inputs, and merged
//! with one that it equals. In the end both must have the same events, under equal conditions and
//! with equal sources. So a rewrite meets its rare inputs directly, however deep in the shader it
//! lies, and a solver sees only the parts that differ.
//!
//! Free inputs may take values that no run gives them, so a difference here is only a suspicion.

mod cone;
mod flatten;
mod graph;
mod judge;
mod proof;

use nir_ir::{AluOp, Body, Channel, Origin, Scalar};
use nir_prove::Solver;

use self::cone::{Counterexample, Rarity};
use self::flatten::{Event, Lookups, flatten};
use self::graph::{Graph, Node, NodeId};
use self::judge::Judge;
use self::proof::Proofs;
use super::structure;
use crate::compare::Pair;

/// What the rewrites of a step come to.
pub(super) enum Rewrites {
    /// Each was right on all the inputs that it was given: so many in all.
    Hold { samples: u64, are_proved: bool },
    /// One is wrong for values that runs may never give it.
    Suspect(Suspect),
    /// The step does more than that, or relies on where an instruction stands.
    Unclear,
}

pub(super) struct Suspect {
    /// In the second shader.
    pub origin: Origin,
    /// The values that make it wrong, each with where the first shader has it.
    pub values: Vec<(Channel, Scalar)>,
}

pub(super) fn check(pair: &Pair, solver: Option<&Solver>) -> Rewrites {
    let [before, after] = pair.shaders();
    if !structure::have_one_outline(before, after) || !pair.trials.given.is_empty() {
        return Rewrites::Unclear;
    }
    let each = before.bodies().zip(after.bodies()).map(|bodies| {
        let attempt =
            |proofs| check_bodies(pair, bodies.into(), proofs).unwrap_or(Rewrites::Unclear);
        let sampled = attempt(None);
        // A solver's time goes only to the steps that samples leave standing.
        match Proofs::new(pair, solver).filter(|_| matches!(sampled, Rewrites::Hold { .. })) {
            Some(proofs) => attempt(Some(proofs)),
            None => sampled,
        }
    });
    each.reduce(Rewrites::and).unwrap_or(Rewrites::Unclear)
}

impl Rewrites {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (
                Self::Hold { samples, are_proved },
                Self::Hold { samples: more, are_proved: also },
            ) => Self::Hold { samples: samples + more, are_proved: are_proved && also },
            (Self::Suspect(suspect), _) | (_, Self::Suspect(suspect)) => Self::Suspect(suspect),
            _ => Self::Unclear,
        }
    }
}

fn check_bodies<'a>(
    pair: &'a Pair,
    bodies: [&'a Body; 2],
    proofs: Option<Proofs<'a>>,
) -> Option<Rewrites> {
    let (mut judge, mut lookups) =
        (Judge::new(Graph::new(pair, bodies), proofs), Lookups::default());
    let old = flatten(&mut judge, &mut lookups, 0)?;
    judge.graph.settle_old_nodes()?;
    let new = flatten(&mut judge, &mut lookups, 1)?;
    let events = || old.iter().zip(&new);
    let are_alike = |(a, b): (&Event, &Event)| a.kind == b.kind && a.reads.len() == b.reads.len();
    (old.len() == new.len() && events().all(are_alike)).then_some(())?;
    // Otherwise two events that differ for ordinary values may just be no counterparts.
    let keeps_outline = lookups.are_all_kept()
        && bodies[0].walk().eq(bodies[1].walk())
        && events().all(|(a, b)| a.block == b.block);

    let mut claims: Vec<_> = lookups.premises.iter().map(|&(pair, at)| (pair, None, at)).collect();
    for (old, new) in events() {
        claims.push(([old.condition, new.condition], None, new.origin));
        let reads = old.reads.iter().zip(&new.reads);
        claims.extend(reads.map(|(&a, &b)| ([a, b], Some(old.condition), new.origin)));
    }
    let (mut first_suspect, mut holds) = (None, true);
    for (pair, condition, origin) in claims {
        let Some(found) = tell_apart_under(&mut judge, pair, condition)? else { continue };
        let is_rewritten = keeps_outline && judge.graph.is_new_arithmetic(pair[1]);
        match found.rarity {
            Rarity::Rare => _ = first_suspect.get_or_insert(suspect(&judge, origin, found)),
            _ if is_rewritten => {
                return Some(Rewrites::Suspect(suspect(&judge, origin, found)));
            }
            _ => holds = false,
        }
    }
    match first_suspect {
        Some(suspect) if holds || keeps_outline => Some(Rewrites::Suspect(suspect)),
        _ if holds => {
            let is_complete = judge.proofs.is_some_and(|proofs| proofs.are_complete);
            let are_proved = is_complete && structure::have_one_header(pair.shaders());
            Some(Rewrites::Hold { samples: judge.samples, are_proved })
        }
        _ => None,
    }
}

/// A pass may use what the condition says of the values.
fn tell_apart_under(
    judge: &mut Judge,
    pair: [NodeId; 2],
    condition: Option<NodeId>,
) -> Option<Option<Counterexample>> {
    let found = judge.tell_apart(pair)?;
    let condition = condition.filter(|&own| !matches!(judge.graph[own].node, Node::Const(_)));
    let (Some(_), Some(condition)) = (&found, condition) else { return Some(found) };
    let (bit_size, channel) = (judge.graph[pair[0]].bit_size, judge.graph[pair[0]].channel);
    let (zero, _) =
        judge.graph.add(Node::Const(Scalar::from_uint(0, bit_size)), bit_size, 1, channel)?;
    let [old, new] = pair.map(|value| {
        let (side, channel) = (judge.graph[value].side, judge.graph[value].channel);
        let node = Node::scalar(AluOp::Bcsel, [condition, value, zero]);
        judge.graph.add(node, bit_size, side, channel).map(|own| own.0)
    });
    judge.tell_apart([old?, new?])
}

/// `origin` is that of the second shader's instruction which reads the wrong value.
fn suspect(judge: &Judge, origin: Origin, found: Counterexample) -> Suspect {
    let graph = &judge.graph;
    // The search knows loads by their place in the entry point.
    let leaves = found.leaves.iter().filter(|_| graph.is_of_entry());
    let values = leaves.map(|&(node, value)| (graph[node].channel, value.scalar));
    let is_new = graph[found.first_new].side == 1;
    let origin = if is_new { graph.origin(found.first_new) } else { origin };
    Suspect { origin, values: values.collect() }
}
