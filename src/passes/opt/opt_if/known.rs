//! Using what is known where a branch dominates.
//!
//! A walk down the dominator tree learns from each branch that it enters, and forgets on leaving its
//! subtree. It learns the condition's value and, from an integer comparison with a constant or with
//! one lane's value, a simpler value for the other side. Each use is looked at once, in the block
//! where it needs its value.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::is_variable_bool;
use crate::opt::branches::{before_use, ends, following_if};
use nir_analysis::Dominance;
use nir_ir::{
    AluOp, BlockId, Body, Builder, Cfg, Channel, ComponentMask, Cursor, DefId, IfId, IndexKey,
    InstrId, IntrinsicOp, Parent, Release, Use,
};

/// A condition is taken apart into at most this many terms, which keeps the walk linear.
const MOST_TERMS: usize = 16;

#[derive(Clone, Copy)]
enum Fact {
    Is(bool),
    /// It equals this channel, in blocks up to the one with this number.
    Equals(Channel, u32),
}

enum Edit {
    Constant(bool),
    /// A copy of the logic that the use reads, with a constant for this source.
    Specialize(usize, bool),
    Read(Channel),
}

pub(super) fn use_conditions(body: &mut Body, release: Release) -> bool {
    let cfg = Cfg::new(body);
    let dominance = Dominance::new(&cfg);
    let mut walk =
        Walk { body, cfg: &cfg, release, facts: FxHashMap::default(), edits: Vec::new() };
    walk.visit_all(&dominance);
    let edits = walk.edits;
    let mut edited = FxHashSet::default();
    for (at, edit) in &edits {
        edited.insert(*at);
        let def = body.used_src(*at).def;
        if !matches!(*edit, Edit::Specialize(index, _) if edited.contains(&Use::of_instr(def, index)))
        {
            apply(body, *at, edit);
        }
    }
    let ifs: Vec<IfId> = body.ifs().collect();
    ifs.into_iter().fold(!edits.is_empty(), |any, id| drop_unread_srcs(body, id, &dominance) | any)
}

struct Walk<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    release: Release,
    /// For each channel, the innermost last.
    facts: FxHashMap<Channel, SmallVec<[Fact; 1]>>,
    edits: Vec<(Use, Edit)>,
}

impl Walk<'_> {
    fn visit_all(&mut self, dominance: &Dominance) {
        let subtree = |&block: &BlockId| Some((dominance.subtree(block)?, block));
        let mut blocks: Vec<_> = self.cfg.blocks().iter().filter_map(subtree).collect();
        blocks.sort_by_key(|(subtree, _)| subtree.start);
        // What was learned about, with the end of the subtree in which it holds.
        let mut open: Vec<(u32, Channel)> = Vec::new();
        for (subtree, block) in blocks {
            while let Some((_, subject)) = open.pop_if(|own| own.0 <= subtree.start) {
                self.facts.entry(subject).or_default().pop();
            }
            for (subject, fact) in self.facts_on_entering(block) {
                self.facts.entry(subject).or_default().push(fact);
                open.push((subtree.end, subject));
            }
            if !open.is_empty() {
                let edit = |at| Some((at, self.edit(at)?));
                let edits: Vec<_> = self.uses_in(block).filter_map(edit).collect();
                self.edits.extend(edits);
            }
        }
    }

    fn facts_on_entering(&self, block: BlockId) -> Vec<(Channel, Fact)> {
        let body = self.body;
        let (id, list, value) = match body[block].parent() {
            Parent::Then(id) => (id, body[id].then_list(), true),
            Parent::Else(id) => (id, body[id].else_list(), false),
            _ => return Vec::new(),
        };
        if block != list.first || !is_variable_bool(body, id) {
            return Vec::new();
        }
        let mut terms = vec![(Channel::from(body[id].condition()), value)];
        let mut facts = Vec::new();
        for index in 0..MOST_TERMS {
            let Some(&(term, value)) = terms.get(index) else { break };
            // Before 26.0, only the whole condition is replaced.
            let is_replaced = index == 0 || self.release >= Release(26, 0);
            if is_replaced && body[term.def].as_const().is_none() {
                facts.push((term, Fact::Is(value)));
            }
            let term = body.chase_movs(term);
            let src = |index: usize| body[term.def].srcs()[index].channel(term.component);
            match (body[term.def].alu_op(), value) {
                (Some(AluOp::Inot), _) if self.release >= Release(26, 0) => {
                    terms.push((src(0), !value));
                }
                (Some(AluOp::Iand), true) | (Some(AluOp::Ior), false) => {
                    terms.extend([(src(0), value), (src(1), value)]);
                }
                (Some(AluOp::Ieq), true) | (Some(AluOp::Ine), false) => {
                    let mut orders = [(src(0), src(1)), (src(1), src(0))].into_iter();
                    let simpler = orders.find(|&(value, other)| is_simpler(body, other, value));
                    let last = self.cfg.number(list.last);
                    facts.extend(simpler.map(|(value, other)| (value, Fact::Equals(other, last))));
                }
                _ => {}
            }
        }
        facts
    }

    /// The uses that need their value in `block`.
    fn uses_in(&self, block: BlockId) -> impl Iterator<Item = Use> {
        let body = self.body;
        let own = body.instrs_in(block).filter(|&instr| !body[instr].is_phi());
        let phis = self.cfg.succs(block).iter().flat_map(|&successor| body.phis(successor));
        let srcs =
            |instr: InstrId| (0..body[instr].srcs().len()).map(move |at| Use::of_instr(instr, at));
        let uses = own.chain(phis).flat_map(srcs);
        let uses = uses.filter(move |&at| body.use_block(at) == Some(block));
        uses.chain(following_if(body, block).map(Use::of_if))
    }

    fn fact(&self, at: Use) -> Option<Fact> {
        let (read, def) = (self.body.components_read_by(at), self.body.used_src(at).def);
        let component = read.iter().next().filter(|&own| read == ComponentMask::single(own))?;
        let can_swizzle = at.instr().is_some_and(|user| self.body[user].as_alu().is_some());
        let facts = self.facts.get(&Channel { def, component })?;
        facts.last().copied().filter(|_| can_swizzle || self.body.num_components(def) == 1)
    }

    fn edit(&self, at: Use) -> Option<Edit> {
        let (body, def) = (self.body, self.body.used_src(at).def);
        match self.fact(at) {
            Some(Fact::Is(value)) => return Some(Edit::Constant(value)),
            Some(Fact::Equals(other, last)) => {
                let is_inside = self.cfg.number(body.block_of(at.instr()?)?) <= last;
                return is_inside.then_some(Edit::Read(other));
            }
            None => {}
        }
        let logic_srcs = match body[def].alu_op()? {
            AluOp::Iand | AluOp::Ior => 2,
            AluOp::Inot | AluOp::B2i32 | AluOp::Bcsel => 1,
            _ => 0,
        };
        (0..logic_srcs).find_map(|index| match self.fact(Use::of_instr(def, index))? {
            Fact::Is(value) => Some(Edit::Specialize(index, value)),
            Fact::Equals(..) => None,
        })
    }
}

/// Whether `other` is a constant, or what `value` is in one lane or over all lanes.
fn is_simpler(body: &Body, other: Channel, value: Channel) -> bool {
    use IntrinsicOp::*;
    let is_of_value = body[other.def].as_intrinsic().is_some_and(|own| {
        let is_whole_reduction = own.op == Reduce && own.int(IndexKey::ClusterSize) == Some(0);
        (matches!(own.op, ReadFirstInvocation | ReadInvocation) || is_whole_reduction)
            && body.chase_movs(Channel { def: body[other.def].src(0), ..other }) == value
    });
    body.const_scalar(value).is_none() && (is_of_value || body.const_scalar(other).is_some())
}

fn apply(body: &mut Body, at: Use, edit: &Edit) {
    let def = body.used_src(at).def;
    let mut builder = Builder::new(body, before_use(body, at), body[def].origin);
    match *edit {
        Edit::Constant(value) => {
            let constant = builder.bool(value);
            read_scalar(body, at, constant);
        }
        Edit::Read(other) => {
            let scalar = builder.vec([other]);
            read_scalar(body, at, scalar);
        }
        Edit::Specialize(index, value) => {
            let constant = builder.bool(value);
            let copy = body.clone_instr(def, Cursor::After(constant));
            read_scalar(body, Use::of_instr(copy, index), constant);
            body.rewrite_use(at, copy);
        }
    }
}

fn read_scalar(body: &mut Body, at: Use, scalar: DefId) {
    match at.instr().filter(|&user| body[user].as_alu().is_some()) {
        Some(user) => body.set_src(user, at.src_index(), Channel::from(scalar)),
        None => body.rewrite_use(at, scalar),
    }
}

/// A phi between two `if`s on one condition that only one branch of the second reads needs no value
/// from the other branch of the first.
fn drop_unread_srcs(body: &mut Body, id: IfId, dominance: &Dominance) -> bool {
    let next = following_if(body, body[id].after());
    let Some(next) = next.filter(|&next| body[next].condition() == body[id].condition()) else {
        return false;
    };
    let mut progress = false;
    for phi in body.phis(body[id].after()).collect::<Vec<_>>() {
        let holds_all_uses = |first: BlockId| {
            let mut blocks = body.uses(phi).iter().filter_map(|&at| body.use_block(at));
            blocks.all(|block| dominance.dominates(first, block))
        };
        let firsts = [body[next].else_list().first, body[next].then_list().first];
        let unread = firsts.into_iter().zip(ends(body, id)).find(|own| holds_all_uses(own.0));
        let index = unread.and_then(|(_, end)| body[phi].phi_srcs().position(|own| own.0 == end));
        if let Some(index) = index
            && !body[phi].srcs().iter().any(|src| body[src.def].is_undef())
        {
            let (shape, end) = (body.shape(phi), Cursor::BlockEnd(body[id].before()));
            let undef = Builder::new(body, end, body[phi].origin).undef(shape);
            body.set_src(phi, index, undef);
            progress = true;
        }
    }
    progress
}
