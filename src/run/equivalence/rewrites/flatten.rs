//! A body as nodes of the graph, and a list of the events that read them.
//!
//! An `if` leaves no trace but conditions: its phis become selections, and each event has the
//! condition under which it happens. So a branch and the selection that replaces it give one graph.
//! A loop stays: its start, jumps and end are events, which read what the phis at their targets take.

use cranelift_entity::{EntitySet, SecondaryMap};
use nir_ir::{
    AluOp, BlockId, Body, CfEvent, Channel, DerefKind, IfId, InstrId, InstrKind, IntrinsicOp,
    Origin, Scalar, Shape, Use,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::graph::{Node, NodeId};
use super::judge::Judge;
use crate::equivalence::structure;

/// How many old nodes a new one is held against.
const CANDIDATES: usize = 3;

/// What an instruction that is no arithmetic does with its sources.
type Operation = (InstrKind, Shape);

/// A load from memory that may change has the number of the events before it too.
type LookupKind = (Operation, Option<usize>);

/// Something whose order counts.
pub(super) struct Event {
    pub kind: EventKind,
    pub block: BlockId,
    pub origin: Origin,
    pub condition: NodeId,
    pub reads: Vec<NodeId>,
}

#[derive(PartialEq)]
pub(super) enum EventKind {
    Instr(Operation),
    /// With the shapes of the phis in its header.
    Loop(Vec<Shape>),
    /// With those of the phis after it.
    EndLoop(Vec<Shape>),
}

/// The instructions that are no arithmetic, and whose values follow from their sources alone.
#[derive(Default)]
pub(super) struct Lookups {
    /// The first shader's, each with what it reads.
    old: FxHashMap<LookupKind, Vec<(Vec<NodeId>, usize)>>,
    count: usize,
    /// The numbers of those that the second has too.
    kept: FxHashSet<usize>,
    /// Sources that must be equal for that, and where the second shader reads them.
    pub premises: Vec<([NodeId; 2], Origin)>,
}

impl Lookups {
    pub(super) fn are_all_kept(&self) -> bool {
        self.kept.len() == self.count
    }
}

struct Flattener<'a, 'b> {
    judge: &'b mut Judge<'a>,
    lookups: &'b mut Lookups,
    side: usize,
    body: &'a Body,
    live: EntitySet<InstrId>,
    nodes: FxHashMap<Channel, NodeId>,
    /// That of each open `if`, with those around it in its loop.
    conditions: Vec<NodeId>,
    /// The `if` that ends just before a block.
    merges: SecondaryMap<BlockId, Option<IfId>>,
    /// The last block that starts a loop or follows one.
    loop_edge: Option<BlockId>,
    events: Vec<Event>,
}

/// `None` if the body has something that the graph cannot hold, or a lookup that the first lacks.
pub(super) fn flatten(judge: &mut Judge, lookups: &mut Lookups, side: usize) -> Option<Vec<Event>> {
    let body = judge.graph.bodies[side];
    let (nodes, conditions, merges, loop_edge, events) = Default::default();
    let live = live_instrs(body);
    let mut flattener = Flattener {
        judge,
        lookups,
        side,
        body,
        live,
        nodes,
        conditions,
        merges,
        loop_edge,
        events,
    };
    flattener.open_scope()?;
    body.walk().try_for_each(|event| flattener.visit(event))?;
    Some(flattener.events)
}

fn live_instrs(body: &Body) -> EntitySet<InstrId> {
    let effects = body.instrs().filter(|&id| structure::is_effect(body, id));
    let mut work: Vec<_> = effects.chain(body.ifs().map(|id| body[id].condition())).collect();
    let mut live = EntitySet::new();
    while let Some(id) = work.pop() {
        if live.insert(id) {
            work.extend(body[id].srcs().iter().map(|src| src.def));
        }
    }
    live
}

impl Flattener<'_, '_> {
    fn visit(&mut self, event: CfEvent) -> Option<()> {
        let body = self.body;
        match event {
            CfEvent::Block(block) => {
                for id in body.instrs_in(block) {
                    if self.live.contains(id) {
                        self.instr(block, id)?;
                    }
                }
            }
            CfEvent::If(id) => self.open_branch(id, true)?,
            CfEvent::Else(id) => {
                self.conditions.pop();
                self.open_branch(id, false)?;
            }
            CfEvent::EndIf(id) => {
                self.conditions.pop();
                self.merges[body[id].after()] = Some(id);
            }
            CfEvent::Loop(id) => {
                let (before, header) = (body[id].before(), body[id].header());
                let reads = self.taken_by_phis(before, header)?;
                let kind = EventKind::Loop(self.phi_shapes(header));
                self.event(kind, before, body[id].origin, reads)?;
                self.loop_edge = Some(header);
                self.open_scope()?;
            }
            CfEvent::Continue(_) => return None,
            CfEvent::EndLoop(id) => {
                let last = body[id].list().last;
                let reads = match body.jump(last) {
                    Some(_) => Vec::new(),
                    None => self.taken_by_phis(last, body[id].header())?,
                };
                let kind = EventKind::EndLoop(self.phi_shapes(body[id].after()));
                self.event(kind, last, body[id].origin, reads)?;
                self.loop_edge = Some(body[id].after());
                self.conditions.pop();
            }
        }
        Some(())
    }

    fn open_scope(&mut self) -> Option<()> {
        let anywhere = Channel::from(self.body.instrs().next()?);
        let always = self.add(Node::Const(Scalar::from_bool(true, 1)), 1, anywhere)?;
        self.conditions.push(always);
        Some(())
    }

    fn open_branch(&mut self, id: IfId, is_then: bool) -> Option<()> {
        let (channel, outer) = (self.body[id].condition().into(), *self.conditions.last()?);
        let mut condition = self.condition(id)?;
        if !is_then {
            condition = self.add(Node::scalar(AluOp::Inot, [condition]), 1, channel)?;
        }
        if !self.judge.graph[outer].node.as_const().is_some_and(Scalar::as_bool) {
            condition = self.add(Node::scalar(AluOp::Iand, [outer, condition]), 1, channel)?;
        }
        self.conditions.push(condition);
        Some(())
    }

    /// As one bit.
    fn condition(&mut self, id: IfId) -> Option<NodeId> {
        let channel = Channel::from(self.body[id].condition());
        let (node, bit_size) = (*self.nodes.get(&channel)?, self.body.bit_size(channel.def));
        if bit_size == 1 {
            return Some(node);
        }
        let zero = self.add(Node::Const(Scalar::from_uint(0, bit_size)), bit_size, channel)?;
        self.add(Node::scalar(AluOp::Ine, [node, zero]), 1, channel)
    }

    fn live_phis(&self, block: BlockId) -> impl Iterator<Item = InstrId> {
        self.body.phis(block).filter(|&id| self.live.contains(id))
    }

    fn phi_shapes(&self, block: BlockId) -> Vec<Shape> {
        self.live_phis(block).map(|id| self.body[id].shape()).collect()
    }

    fn channels(&self, def: InstrId) -> impl Iterator<Item = Channel> + use<> {
        (0..self.body.num_components(def)).map(move |component| Channel { def, component })
    }

    /// What the phis of `to` take on the way from `from`.
    fn taken_by_phis(&self, from: BlockId, to: BlockId) -> Option<Vec<NodeId>> {
        let mut taken = Vec::new();
        for phi in self.live_phis(to) {
            let (_, def) = self.body[phi].phi_srcs().find(|&(pred, _)| pred == from)?;
            for channel in self.channels(def) {
                taken.push(*self.nodes.get(&channel)?);
            }
        }
        Some(taken)
    }

    fn event(
        &mut self,
        kind: EventKind,
        block: BlockId,
        origin: Origin,
        reads: Vec<NodeId>,
    ) -> Option<()> {
        let condition = *self.conditions.last()?;
        self.events.push(Event { kind, block, origin, condition, reads });
        Some(())
    }

    fn instr(&mut self, block: BlockId, id: InstrId) -> Option<()> {
        let (body, instr) = (self.body, &self.body[id]);
        let operation = || (instr.kind.clone(), instr.shape());
        match &instr.kind {
            InstrKind::External | InstrKind::Opaque(_) | InstrKind::ParallelCopy(_) => None,
            InstrKind::Alu(alu) if !alu.op.info().derivative => self.define(id, Self::arithmetic),
            InstrKind::Const(_) | InstrKind::Undef => self.define(id, Self::arithmetic),
            InstrKind::Phi(_) => match self.merges[block] {
                Some(merged) => self.define(id, |own, channel| own.selection(merged, channel)),
                None if self.loop_edge != Some(block) => None,
                None => {
                    let place = self.live_phis(block).position(|own| own == id)?;
                    let event = self.events.len();
                    self.define_fixed(id, |component| Node::Phi { event, place, component })
                }
            },
            InstrKind::Jump(_) => {
                let &[target] = &body.successors(block)[..] else { return None };
                let reads = self.taken_by_phis(block, target)?;
                self.event(EventKind::Instr(operation()), block, instr.origin, reads)
            }
            _ if structure::floats_freely(body, id)
                && instr.intrinsic_op() != Some(IntrinsicOp::DeclReg) =>
            {
                self.lookup(id, (operation(), None))
            }
            _ if instr.opcode_name().starts_with("load_") && !structure::is_effect(body, id) => {
                self.lookup(id, (operation(), Some(self.events.len())))
            }
            _ => {
                let event = self.events.len();
                self.event(EventKind::Instr(operation()), block, instr.origin, self.reads(id)?)?;
                self.define_fixed(id, |component| Node::Result(event, component))
            }
        }
    }

    fn define(
        &mut self,
        id: InstrId,
        node: impl Fn(&mut Self, Channel) -> Option<NodeId>,
    ) -> Option<()> {
        for channel in self.channels(id) {
            let node = node(self, channel)?;
            self.nodes.insert(channel, node);
        }
        Some(())
    }

    fn define_fixed(&mut self, id: InstrId, node: impl Fn(u8) -> Node) -> Option<()> {
        let bit_size = self.body.bit_size(id);
        self.define(id, |own, channel| own.add(node(channel.component), bit_size, channel))
    }

    fn arithmetic(&mut self, channel: Channel) -> Option<NodeId> {
        let (body, source) = (self.body, self.body.chase_movs(channel));
        let node = match body[channel.def].kind {
            _ if source != channel => return self.nodes.get(&source).copied(),
            InstrKind::Const(_) => Node::Const(body.const_scalar(channel)?),
            InstrKind::Alu(alu) => {
                let (info, own) = (alu.op.info(), channel.component);
                let srcs = body[channel.def].srcs().iter().zip(&info.srcs).map(|(src, operand)| {
                    let read = operand.num_components.map_or(own..own + 1, |count| 0..count);
                    read.map(|own| self.nodes.get(&src.channel(own)).copied()).collect()
                });
                let component = info.result.num_components.map_or(0, |_| own);
                Node::Alu { alu, component, srcs: srcs.collect::<Option<_>>()? }
            }
            _ => Node::Undef,
        };
        self.add(node, body.bit_size(channel.def), channel)
    }

    /// For a phi after an `if`. A branch that ends in a jump gives it no source.
    fn selection(&mut self, merged: IfId, phi: Channel) -> Option<NodeId> {
        let body = self.body;
        let [then, otherwise] = [body[merged].then_list(), body[merged].else_list()].map(|list| {
            let (_, def) = body[phi.def].phi_srcs().find(|&(pred, _)| pred == list.last)?;
            Some(self.nodes.get(&Channel { def, ..phi }).copied())
        });
        match (then, otherwise) {
            (Some(then), Some(otherwise)) if then != otherwise => {
                let srcs = [self.condition(merged)?, then?, otherwise?];
                self.add(Node::scalar(AluOp::Bcsel, srcs), body.bit_size(phi.def), phi)
            }
            _ => then.or(otherwise)?,
        }
    }

    fn reads(&self, id: InstrId) -> Option<Vec<NodeId>> {
        let mut reads = Vec::new();
        for (index, src) in self.body[id].srcs().iter().enumerate() {
            let channels: smallvec::SmallVec<[Channel; 4]> = match self.body[id].as_alu() {
                Some(_) => {
                    (0..self.body.src_width(id, index)).map(|own| src.channel(own)).collect()
                }
                // A deref or a register is one thing, whatever its width.
                None if self.body[src.def].as_deref().is_some() => smallvec![src.def.into()],
                None => {
                    let components = self.body.components_read_by(Use::of_instr(id, index));
                    components.iter().map(|component| Channel { def: src.def, component }).collect()
                }
            };
            for channel in channels {
                reads.push(*self.nodes.get(&channel)?);
            }
        }
        Some(reads)
    }

    fn lookup(&mut self, id: InstrId, kind: LookupKind) -> Option<()> {
        let number = self.lookup_number(id, kind)?;
        self.define_fixed(id, |component| Node::Lookup(number, component))
    }

    /// The number that it shares with all that do the same with equal sources.
    fn lookup_number(&mut self, id: InstrId, kind: LookupKind) -> Option<usize> {
        let reads = self.reads(id)?;
        if let Some(&DerefKind::Var(var)) = self.body[id].as_deref().map(|deref| &deref.kind) {
            let [old, new] = self.judge.graph.pair.shaders().map(|shader| {
                shader.variables.is_valid(var).then(|| structure::variable(shader, var))
            });
            (old == new).then_some(())?;
        }
        let Lookups { old, count, kept, premises } = &mut *self.lookups;
        let alike = old.entry(kind).or_default();
        let same = alike.iter().find(|own| own.0 == reads);
        if self.side == 0 {
            let number = same.map_or(*count, |own| own.1);
            if number == *count {
                alike.push((reads, number));
                *count += 1;
            }
            return Some(number);
        }
        let graph = &self.judge.graph;
        let resembles = |(old, _): &&(Vec<NodeId>, usize)| {
            old.len() == reads.len()
                && old.iter().zip(&reads).all(|(&a, &b)| graph.look_alike(a, b))
        };
        // A lookup with another source is most likely the one that is left over.
        let mut left =
            alike.iter().filter(|own| !kept.contains(&own.1) && own.0.len() == reads.len());
        let (old, number) =
            same.or_else(|| alike.iter().find(resembles)).or_else(|| left.next())?;
        let origin = self.body[id].origin;
        premises.extend(old.iter().zip(&reads).map(|(&old, &new)| ([old, new], origin)));
        kept.insert(*number);
        Some(*number)
    }

    /// A new node that equals an old one is spelled as that.
    fn add(&mut self, node: Node, bit_size: u8, channel: Channel) -> Option<NodeId> {
        let (id, is_new) = self.judge.graph.add(node, bit_size, self.side, channel)?;
        if is_new && self.side == 1 {
            for old in self.judge.graph.lookalikes(id).into_iter().take(CANDIDATES) {
                if self.judge.tell_apart([old, id])?.is_none() {
                    self.judge.graph.merge(id, old);
                    return Some(old);
                }
            }
        }
        Some(id)
    }
}
