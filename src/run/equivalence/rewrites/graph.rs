//! The arithmetic of two shaders as one graph of scalars, in which sources precede their users.

use std::ops::Index;

use itertools::Itertools;
use nir_ir::{Alu, AluOp, BaseType, Body, Channel, Origin, Scalar, Shape};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::arithmetic::{self, Arithmetic};
use crate::compare::Pair;
use crate::seeds::{self, Content, Extremes, Usage};
use crate::value::{Type, Vector};
use crate::{Quality, Value, mix, nir};

pub(super) type NodeId = usize;

/// On so many ordinary inputs each node's value is kept, one for each range of the seeds.
const PROBES: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// A component of what the event of this number gives.
    Result(usize, u8),
    /// Likewise of a lookup.
    Lookup(usize, u8),
    /// One of the phis at the start or the end of a loop, after so many events.
    Phi {
        event: usize,
        place: usize,
        component: u8,
    },
    Const(Scalar),
    Undef,
    Alu {
        alu: Alu,
        component: u8,
        srcs: Vec<SmallVec<[NodeId; 4]>>,
    },
}

impl Node {
    pub(super) fn scalar<const N: usize>(op: AluOp, srcs: [NodeId; N]) -> Self {
        Self::Alu { alu: op.into(), component: 0, srcs: srcs.map(|src| smallvec![src]).into() }
    }

    pub(super) fn as_const(&self) -> Option<Scalar> {
        if let Self::Const(scalar) = *self { Some(scalar) } else { None }
    }

    /// Whether no other nodes give its value.
    pub(super) fn is_input(&self) -> bool {
        matches!(self, Self::Result(..) | Self::Lookup(..) | Self::Phi { .. })
    }
}

pub(super) struct Entry {
    pub node: Node,
    pub bit_size: u8,
    /// The first shader that has it, and where.
    pub side: usize,
    pub channel: Channel,
    usage: Usage,
    probes: [Value; PROBES],
}

pub(super) struct Graph<'a> {
    pub pair: &'a Pair<'a>,
    pub bodies: [&'a Body; 2],
    entries: Vec<Entry>,
    numbers: FxHashMap<(Node, u8), NodeId>,
    /// How many nodes the first shader has.
    old_count: usize,
    /// The last of these that the second shader was seen to have too.
    last_kept: NodeId,
}

impl Index<NodeId> for Graph<'_> {
    type Output = Entry;

    fn index(&self, id: NodeId) -> &Entry {
        &self.entries[id]
    }
}

impl Entry {
    pub(super) fn srcs(&self) -> impl Iterator<Item = NodeId> {
        let srcs = if let Node::Alu { srcs, .. } = &self.node { &srcs[..] } else { &[] };
        srcs.iter().flatten().copied()
    }
}

impl<'a> Graph<'a> {
    pub(super) fn new(pair: &'a Pair<'a>, bodies: [&'a Body; 2]) -> Self {
        Self {
            pair,
            bodies,
            entries: Vec::new(),
            numbers: FxHashMap::default(),
            old_count: 0,
            last_kept: 0,
        }
    }

    /// The node's number, and whether it is new. `None` if it cannot be evaluated.
    pub(super) fn add(
        &mut self,
        node: Node,
        bit_size: u8,
        side: usize,
        channel: Channel,
    ) -> Option<(NodeId, bool)> {
        let (key, id) = ((node, bit_size), self.entries.len());
        if let Some(&known) = self.numbers.get(&key) {
            let is_old_alu = known < self.old_count && matches!(key.0, Node::Alu { .. });
            self.last_kept = if is_old_alu { known } else { self.last_kept };
            return Some((known, false));
        }
        let (usage, probes) = (Usage::default(), [Value::undefined(32); PROBES]);
        let node = Some(key.0.clone()).filter(|_| (1..=64).contains(&bit_size))?;
        self.entries.push(Entry { node, bit_size, side, channel, usage, probes });
        self.numbers.insert(key, id);
        if self.old_count > 0 {
            self.probe(id)?;
        }
        Some((id, true))
    }

    /// From now on, `new` is spelled `old`.
    pub(super) fn merge(&mut self, new: NodeId, old: NodeId) {
        self.numbers.insert((self[new].node.clone(), self[new].bit_size), old);
        self.last_kept = old;
    }

    /// Works out what the first shader's nodes hold, now that their uses are known.
    pub(super) fn settle_old_nodes(&mut self) -> Option<()> {
        self.old_count = self.entries.len();
        for id in (0..self.old_count).rev() {
            let usage = self.usage_of(id);
            self.entries[id].usage = usage;
            let Node::Alu { alu, srcs, .. } = self[id].node.clone() else { continue };
            for (index, (src, operand)) in srcs.iter().zip(&alu.op.info().srcs).enumerate() {
                let is_copied = index > 0 && matches!(alu.op, AluOp::Bcsel | AluOp::B32csel);
                let content = if is_copied { usage.content } else { Some(operand.ty.base.into()) };
                for &src in src {
                    let own = &mut self.entries[src].usage.content;
                    *own = content.filter(|&new| own.is_none() || new == Content::Float).or(*own);
                }
            }
        }
        (0..self.old_count).try_for_each(|id| self.probe(id))
    }

    /// What a node holds, by its own kind and else by its uses so far.
    fn usage_of(&self, id: NodeId) -> Usage {
        let Entry { node, bit_size, channel, usage, .. } = &self[id];
        let holding = |content| Usage { content: Some(content), ..*usage };
        match node {
            _ if *bit_size == 1 => holding(Content::Bool),
            Node::Alu { alu, .. } => match alu.op.info().result.ty.base {
                BaseType::Uint => *usage,
                base => holding(base.into()),
            },
            _ if node.is_input() && self.is_of_entry() => {
                match nir::system_value_bound(&self.pair.before, *channel) {
                    Some(most) => holding(Content::AtMost(most)),
                    None => *usage,
                }
            }
            _ => *usage,
        }
    }

    fn probe(&mut self, id: NodeId) -> Option<()> {
        for seed in 0..PROBES {
            self.entries[id].probes[seed] = match self[id].node.is_input() {
                true => self.made_up(id, seed as u64, None),
                false => self.evaluate(id, 0, false, |src| self[src].probes[seed])?,
            };
        }
        Some(())
    }

    /// A value for a node that is taken as an input.
    pub(super) fn made_up(&self, id: NodeId, seed: u64, extremes: Option<&Extremes>) -> Value {
        let Entry { usage, bit_size, .. } = self[id];
        let scalar = seeds::scalar(seed, extremes, mix(seed, id as u64), usage, bit_size);
        let ty =
            usage.content.map(|own| if own == Content::Float { Type::Float } else { Type::Int });
        Value::exact(scalar).typed(ty.unwrap_or(Type::Unknown))
    }

    /// The value of a node that is no input, from those of its sources.
    pub(super) fn evaluate(
        &self,
        id: NodeId,
        jitter: u64,
        has_extremes: bool,
        value: impl Fn(NodeId) -> Value,
    ) -> Option<Value> {
        let Entry { node, bit_size, side, .. } = &self[id];
        let Node::Alu { alu, component, srcs } = node else {
            return Some(node.as_const().map_or(Value::undefined(*bit_size), Value::exact));
        };
        let rules = &[&self.pair.before, &self.pair.after][*side].float_rules;
        let shape = Shape::new(alu.op.info().result.num_components.unwrap_or(1), *bit_size);
        let srcs: SmallVec<[Vector; 3]> =
            srcs.iter().map(|src| src.iter().map(|&own| value(own)).collect()).collect();
        let result =
            Arithmetic { rules, jitter, has_extremes }.evaluate(*alu, shape, &srcs).ok()?;
        let result = *result.get(usize::from(*component))?;
        Some(if arithmetic::wraps(*alu, &srcs) { result.at_best(Quality::Open) } else { result })
    }

    /// The most that an input can be.
    pub(super) fn bound(&self, id: NodeId) -> Option<u32> {
        match self[id].usage.content {
            Some(Content::AtMost(most)) if self[id].node.is_input() => Some(most),
            _ => None,
        }
    }

    pub(super) fn origin(&self, id: NodeId) -> Origin {
        self.bodies[self[id].side][self[id].channel.def].origin
    }

    pub(super) fn is_of_entry(&self) -> bool {
        self.pair.before.shader.entry().is_some_and(|entry| std::ptr::eq(entry, self.bodies[0]))
    }

    /// Whether the first shader computes no such expression.
    pub(super) fn is_new_arithmetic(&self, id: NodeId) -> bool {
        self[id].side == 1 && matches!(self[id].node, Node::Alu { .. })
    }

    /// Whether two nodes have the same values on ordinary inputs.
    pub(super) fn look_alike(&self, old: NodeId, new: NodeId) -> bool {
        let are_close = |(a, b): (&Value, &Value)| {
            let (x, y) = (a.scalar.as_float(), b.scalar.as_float());
            let is_near = || (x - y).abs() <= 2e-3 * (x.abs() + 0.01);
            a.scalar == b.scalar || a.quality == Quality::Open || (a.ty == Type::Float && is_near())
        };
        self[old].bit_size == self[new].bit_size
            && self[old].probes.iter().zip(&self[new].probes).all(are_close)
    }

    /// The old expressions that look like a new one, the likeliest first.
    pub(super) fn lookalikes(&self, new: NodeId) -> Vec<NodeId> {
        let is_alu = |id: NodeId| matches!(self[id].node, Node::Alu { .. });
        let olds = (0..self.old_count).filter(|&old| is_alu(new) && is_alu(old));
        let olds = olds.filter(|&old| self.look_alike(old, new));
        let is_telling = |old: NodeId| self[old].probes.iter().any(|own| own.is_defined());
        olds.sorted_by_key(|&old| (!is_telling(old), old.abs_diff(self.last_kept + 2))).collect()
    }

    /// Whether it scrambles integers, so that no pass can know anything of its result.
    pub(super) fn is_scrambled(&self, id: NodeId) -> bool {
        use AluOp::*;
        let Node::Alu { alu, .. } = self[id].node else { return false };
        let bits = self[id].probes.map(Value::bits);
        let is_open_ended = |src| self[src].node.is_input() && self.bound(src).is_none();
        let varying = bits.iter().fold(0, |all, own| all | (own ^ bits[0]));
        let fills_the_word = varying.count_ones() + 2 >= self[id].bit_size.into()
            && bits.iter().filter(|&&own| (own as i32).unsigned_abs() > 1 << 24).unique().count()
                > 3;
        matches!(alu.op, Iadd | Isub | Ixor | Imul)
            && self[id].bit_size == 32
            && (fills_the_word || (alu.op != Imul && self[id].srcs().any(is_open_ended)))
    }
}
