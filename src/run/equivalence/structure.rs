//! Proves two shaders equal by their structure.
//!
//! Both must have the same control flow and, block by block, the same effects in the same order.
//! Starting from these, each pair of sources is assumed equal and its own sources are paired in
//! turn, so loops need no special care. Moves, dead code, repeated expressions and the position of
//! pure instructions never come into view. An instruction that may not be reordered must stand
//! between the same two effects.

use std::mem::discriminant;

use cranelift_entity::SecondaryMap;
use itertools::{EitherOrBoth, Itertools};
use nir_ir::{
    Access, ArrayIndex, BlockId, Body, CfEvent, Channel, DefId, DerefKind, HeaderKey, InstrId,
    InstrKind, IntrinsicOp, Jump, Origin, Shader, Use, VarId, VarMode, Variable,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::unseen;

/// Phis in code that never runs may form a cycle.
const MAX_PHI_CHAIN: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Same,
    /// The same, but the second has lost float controls.
    LessExact,
    Unlike,
}

pub(super) fn likeness(before: &Shader, after: &Shader) -> Likeness {
    let is_alike = have_one_header([before, after]) && have_one_outline(before, after);
    let bodies = before.bodies().zip(after.bodies());
    let each = bodies.map(|(old, new)| Matcher::new([before, after], [old, new], false).run().0);
    if is_alike { each.max().unwrap_or(Likeness::Unlike) } else { Likeness::Unlike }
}

/// Whether both have the same functions, and an entry point.
pub(super) fn have_one_outline(before: &Shader, after: &Shader) -> bool {
    let outline = |shader: &Shader| {
        let functions = shader.functions.iter();
        let functions =
            functions.map(|own| (own.name.clone(), own.params.clone(), own.body.is_some()));
        (shader.entry_index(), functions.collect_vec())
    };
    before.entry_index().is_some() && outline(before) == outline(after)
}

/// Whether the headers agree on all that bears on what the shaders do.
pub(super) fn have_one_header([before, after]: [&Shader; 2]) -> bool {
    let modelled = [
        HeaderKey::WorkgroupSize,
        HeaderKey::FloatControlsExecutionMode,
        HeaderKey::FirstUboIsDefaultUbo,
    ];
    let mut keys = modelled.into_iter().chain(unseen::HEADER_KEYS);
    keys.all(|key| before.header.get(key) == after.header.get(key))
}

pub(super) fn is_effect(body: &Body, id: InstrId) -> bool {
    body[id].as_intrinsic().is_some_and(|own| own.is(Access::VOLATILE)) || !body.can_eliminate(id)
}

/// Whether an instruction has the same value wherever it stands.
pub(super) fn floats_freely(body: &Body, id: InstrId) -> bool {
    let is_free = match &body[id].kind {
        InstrKind::Intrinsic(own) => {
            own.op.info().can_reorder || own.is(Access::REORDERABLE) || loads_constant(body, id)
        }
        InstrKind::Alu(alu) => !alu.op.info().derivative,
        kind => !matches!(kind, InstrKind::Phi(_) | InstrKind::ParallelCopy(_)),
    };
    is_free && !is_effect(body, id)
}

fn loads_constant(body: &Body, id: InstrId) -> bool {
    use VarMode::*;
    let deref = body[id].srcs().first().and_then(|src| body[src.def].as_deref());
    let is_constant = |mode| matches!(mode, &(ShaderIn | Uniform | Ubo | PushConst | System));
    body[id].intrinsic_op() == Some(IntrinsicOp::LoadDeref)
        && deref.is_some_and(|deref| deref.modes.iter().all(is_constant))
}

/// The loads, stores and atomics of two entry points that stand for each other, whatever they
/// address. Matching goes on past what differs.
pub(super) fn accesses(before: &Shader, after: &Shader) -> Vec<[Channel; 2]> {
    let bodies = before.entry().zip(after.entry());
    bodies
        .map(|(old, new)| Matcher::new([before, after], [old, new], true).run().1)
        .unwrap_or_default()
}

/// A variable, wherever it is declared.
pub(super) fn variable(shader: &Shader, id: VarId) -> Variable {
    Variable { origin: Origin::NONE, ..shader.variables[id].clone() }
}

struct Side<'a> {
    shader: &'a Shader,
    body: &'a Body,
    /// Each block's number in the text.
    blocks: SecondaryMap<BlockId, usize>,
    /// How many effects stand before each instruction in its block.
    effects_before: SecondaryMap<InstrId, usize>,
}

impl<'a> Side<'a> {
    fn new(shader: &'a Shader, body: &'a Body) -> Self {
        let mut side =
            Self { shader, body, blocks: SecondaryMap::new(), effects_before: SecondaryMap::new() };
        for (number, block) in body.blocks().enumerate() {
            let mut count = 0;
            for id in body.instrs_in(block) {
                side.effects_before[id] = count;
                count += usize::from(is_effect(body, id));
            }
            side.blocks[block] = number + 1;
        }
        side
    }

    fn effects(&self, block: BlockId) -> impl Iterator<Item = InstrId> {
        self.body.instrs_in(block).filter(|&id| is_effect(self.body, id))
    }

    /// Where an instruction stands, if that matters to its value.
    fn position(&self, id: InstrId) -> Option<(usize, usize)> {
        let block = self.body.block_of(id).filter(|_| !floats_freely(self.body, id))?;
        Some((self.blocks[block], self.effects_before[id]))
    }

    /// Looks through moves, and through phis that have one value.
    fn chase(&self, channel: Channel) -> Channel {
        let only_value = |&phi: &Channel| {
            let srcs = self.body[phi.def].is_phi().then(|| self.body[phi.def].srcs())?;
            let values =
                srcs.iter().map(|src| self.body.chase_movs(Channel { def: src.def, ..phi }));
            values.filter(|&own| own != phi).all_equal_value().ok()
        };
        let chain = std::iter::successors(Some(self.body.chase_movs(channel)), only_value);
        chain.take(MAX_PHI_CHAIN).last().unwrap_or(channel)
    }

    /// The source that holds what a store writes, or the last one of an atomic.
    fn data(&self, id: InstrId) -> Option<DefId> {
        let (name, srcs) = (self.body[id].opcode_name(), self.body[id].srcs());
        let index = match name {
            "store_deref" => 1,
            _ if name.contains("atomic") => srcs.len().checked_sub(1)?,
            _ if name.contains("image") => 3,
            _ => name.starts_with("store_").then_some(0)?,
        };
        Some(srcs.get(index)?.def)
    }

    fn is_access(&self, id: InstrId) -> bool {
        let name = self.body[id].intrinsic_op().map_or("", IntrinsicOp::name);
        ["load", "store", "atomic"].iter().any(|word| name.contains(word))
    }
}

struct Matcher<'a> {
    sides: [Side<'a>; 2],
    /// Accesses are noted as pairs, whatever they are.
    links: Option<Vec<[Channel; 2]>>,
    pending: Vec<[Channel; 2]>,
    assumed: FxHashSet<[Channel; 2]>,
    /// The other side's register for each of a side.
    registers: FxHashMap<(usize, DefId), DefId>,
    likeness: Likeness,
}

impl<'a> Matcher<'a> {
    fn new(shaders: [&'a Shader; 2], bodies: [&'a Body; 2], notes_links: bool) -> Self {
        let (sides, links) =
            ([0, 1].map(|at| Side::new(shaders[at], bodies[at])), notes_links.then(Vec::new));
        let (pending, assumed, registers) = Default::default();
        Self { sides, links, pending, assumed, registers, likeness: Likeness::Same }
    }

    fn run(mut self) -> (Likeness, Vec<[Channel; 2]>) {
        if !self.match_control_flow() {
            return (Likeness::Unlike, Vec::new());
        }
        while let Some(pair) = self.pending.pop() {
            let pair = [0, 1].map(|side| self.sides[side].chase(pair[side]));
            if self.assumed.insert(pair) && !self.match_values(pair) && self.links.is_none() {
                return (Likeness::Unlike, Vec::new());
            }
        }
        (self.likeness, self.links.unwrap_or_default())
    }

    fn match_control_flow(&mut self) -> bool {
        let [old, new] = [self.sides[0].body, self.sides[1].body];
        let mut events = old.walk().zip_longest(new.walk());
        old.preamble == new.preamble
            && events.all(|events| match events {
                EitherOrBoth::Both(CfEvent::Block(a), CfEvent::Block(b)) => {
                    self.match_effects(a, b)
                }
                EitherOrBoth::Both(CfEvent::If(a), CfEvent::If(b)) => {
                    self.pending.push([old[a].condition().into(), new[b].condition().into()]);
                    true
                }
                events => events.both().is_some_and(|(a, b)| discriminant(&a) == discriminant(&b)),
            })
    }

    fn match_effects(&mut self, old: BlockId, new: BlockId) -> bool {
        let pairs =
            self.sides[0].effects(old).zip_longest(self.sides[1].effects(new)).collect_vec();
        pairs.into_iter().all(|pair| {
            let Some((a, b)) = pair.both() else { return false };
            let data = self.sides[0].data(a).filter(|_| self.links.is_some());
            let count = data.map_or(1, |data| self.sides[0].body.num_components(data));
            let mut components =
                (0..count).map(|component| [a, b].map(|def| Channel { def, component }));
            components.all(|pair| self.match_values(pair) || self.links.is_some())
        })
    }

    /// Whether the two are equal if their sources are, which are left pending.
    fn match_values(&mut self, pair @ [a, b]: [Channel; 2]) -> bool {
        let [old, new] = &self.sides;
        let (x, y) = (&old.body[a.def], &new.body[b.def]);
        if self.links.is_some() && old.is_access(a.def) && new.is_access(b.def) {
            return self.link(pair);
        }
        let is_deref = x.as_deref().is_some();
        let (shape, other) = (x.shape(), y.shape());
        if !is_deref && shape.bit_size != other.bit_size {
            return false;
        }
        match (&x.kind, &y.kind) {
            (InstrKind::Undef, _) => true,
            _ if self.links.is_none() && old.position(a.def) != new.position(b.def) => false,
            (InstrKind::Const(_), InstrKind::Const(_)) => {
                old.body.const_scalar(a).is_some_and(|own| Some(own) == new.body.const_scalar(b))
            }
            (InstrKind::Alu(_), InstrKind::Alu(_)) => self.match_alu(pair),
            (InstrKind::Phi(_), InstrKind::Phi(_)) => self.match_phis(pair),
            (InstrKind::Deref(_), InstrKind::Deref(_)) => self.match_derefs(a.def, b.def),
            (InstrKind::Jump(Jump::Goto(_) | Jump::GotoIf { .. }) | InstrKind::External, _) => {
                false
            }
            (kind, _) if *kind != y.kind || a.component != b.component => false,
            _ if x.intrinsic_op() == Some(IntrinsicOp::DeclReg) => {
                *self.registers.entry((0, a.def)).or_insert(b.def) == b.def
                    && *self.registers.entry((1, b.def)).or_insert(a.def) == a.def
            }
            // A load may lose components that nothing reads.
            _ if shape != other && !x.opcode_name().starts_with("load_") => false,
            _ => {
                x.srcs().len() == y.srcs().len()
                    && (0..x.srcs().len()).all(|index| self.match_src(pair, index))
            }
        }
    }

    /// Pairs all that a source of an instruction other than ALU reads.
    fn match_src(&mut self, pair: [Channel; 2], index: usize) -> bool {
        let bodies = [self.sides[0].body, self.sides[1].body];
        let [mask, other] = [0, 1]
            .map(|side| bodies[side].components_read_by(Use::of_instr(pair[side].def, index)));
        let defs = [0, 1].map(|side| bodies[side][pair[side].def].src(index));
        self.pending
            .extend(mask.iter().map(|component| defs.map(|def| Channel { def, component })));
        mask == other && !mask.is_empty()
    }

    fn match_alu(&mut self, [a, b]: [Channel; 2]) -> bool {
        let (x, y) = (&self.sides[0].body[a.def], &self.sides[1].body[b.def]);
        let Some((old, new)) = x.as_alu().zip(y.as_alu()) else { return false };
        let info = old.op.info();
        if !new.float_controls.contains(old.float_controls) {
            self.likeness = Likeness::LessExact;
        }
        for ((from, to), operand) in x.srcs().iter().zip(y.srcs()).zip(&info.srcs) {
            match operand.num_components {
                Some(count) => {
                    self.pending.extend((0..count).map(|own| [from.channel(own), to.channel(own)]))
                }
                None => self.pending.push([from.channel(a.component), to.channel(b.component)]),
            }
        }
        old.op == new.op
            && [x, y].iter().all(|own| own.srcs().len() == info.srcs.len())
            && (info.result.num_components.is_none() || a.component == b.component)
            && old.no_signed_wrap >= new.no_signed_wrap
            && old.no_unsigned_wrap >= new.no_unsigned_wrap
    }

    fn match_phis(&mut self, pair: [Channel; 2]) -> bool {
        let [old, new] = [0, 1].map(|side| {
            let (Channel { def, component }, side) = (pair[side], &self.sides[side]);
            let srcs = side.body[def].phi_srcs();
            let srcs = srcs.map(|(pred, def)| (side.blocks[pred], Channel { def, component }));
            srcs.sorted_by_key(|src| src.0).collect_vec()
        });
        self.pending.extend(old.iter().zip(&new).map(|(from, to)| [from.1, to.1]));
        old.iter().map(|src| src.0).eq(new.iter().map(|src| src.0))
    }

    fn match_derefs(&mut self, a: DefId, b: DefId) -> bool {
        let [old, new] = &self.sides;
        let Some((x, y)) = old.body[a].as_deref().zip(new.body[b].as_deref()) else { return false };
        let is_alike = match (&x.kind, &y.kind) {
            (&DerefKind::Var(from), &DerefKind::Var(to)) => {
                return x.ty == y.ty && variable(old.shader, from) == variable(new.shader, to);
            }
            (DerefKind::Array(_), DerefKind::Array(_))
            | (DerefKind::PtrAsArray(_), DerefKind::PtrAsArray(_)) => {
                match (old.body.deref_index(a), new.body.deref_index(b)) {
                    (Some(ArrayIndex::Dynamic(from)), Some(ArrayIndex::Dynamic(to))) => {
                        self.pending.push([from.into(), to.into()]);
                        true
                    }
                    (from, to) => from.is_some() && from == to,
                }
            }
            (from, to) => from == to,
        };
        let has_parents = !old.body[a].srcs().is_empty() && !new.body[b].srcs().is_empty();
        is_alike
            && has_parents
            && (&x.modes, &x.ty) == (&y.modes, &y.ty)
            && self.match_src([a.into(), b.into()], 0)
    }

    /// Notes two accesses, and goes on with their offsets and data.
    fn link(&mut self, pair: [Channel; 2]) -> bool {
        self.links.get_or_insert_default().push(pair);
        let offsets = [0, 1].map(|side| {
            let instr = &self.sides[side].body[pair[side].def];
            Some(instr.srcs().get(instr.as_intrinsic()?.offset_src()?)?.def)
        });
        if let [Some(from), Some(to)] = offsets {
            self.pending.push([from.into(), to.into()]);
        }
        if let [Some(from), Some(to)] = [0, 1].map(|side| self.sides[side].data(pair[side].def)) {
            self.pending
                .push([(from, pair[0]), (to, pair[1])].map(|(def, own)| Channel { def, ..own }));
        }
        true
    }
}
