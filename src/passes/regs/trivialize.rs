//! `nir_trivialize_registers`: adds moves until a backend can fold every register access.
//!
//! A load is trivial if its users can read the register themselves: they are in its block, and no
//! store comes between. A store is trivial if the instruction that computes its value can write
//! the register itself: the store is its only use, in the same block, and nothing between the two
//! touches the register. A move right beside the access makes either kind trivial.
//!
//! Each block is walked forwards for its loads, then backwards for its stores.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Action, Pass};
use nir_ir::{
    AluOp, BlockId, Body, Builder, CfNode, ComponentMask, Cursor, DefId, FloatControls, InstrId,
    InstrKind, RegAccess,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_trivialize_registers",
    summary: "Adds moves until every register load and store can fold into its neighbour.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(shader.transform(trivialize_registers))),
};

pub(super) fn trivialize_registers(body: &mut Body) -> bool {
    let hoisted = hoist_declarations(body);
    let first_new = body.instr_capacity();
    let mut loads = Loads::default();
    for block in body.blocks().collect::<Vec<_>>() {
        loads.trivialize(body, block);
        Stores { body, first_new, pending: FxHashMap::default() }.trivialize(block);
    }
    hoisted || body.instr_capacity() > first_new
}

/// A register must be declared before the instruction that comes to write it.
fn hoist_declarations(body: &mut Body) -> bool {
    let is_decl = |&instr: &InstrId| body.reg_decl(instr).is_some();
    let instrs = body.instrs_in(body.start_block());
    let last_in_place = instrs.clone().take_while(is_decl).last();
    let late: Vec<InstrId> = instrs.skip_while(is_decl).filter(is_decl).collect();
    let top = last_in_place.map_or(Cursor::BlockStart(body.start_block()), Cursor::After);
    for &decl in late.iter().rev() {
        body.move_to(decl, top);
    }
    !late.is_empty()
}

/// Whether `instr` moves a whole value unchanged.
fn is_copy(body: &Body, instr: InstrId) -> bool {
    let shape = body.shape(instr);
    matches!((body[instr].alu_op(), body[instr].srcs()), (Some(AluOp::Mov), [src])
        if body.shape(src.def) == shape && src.swizzle.is_identity(shape.num_components))
}

fn copy(mut builder: Builder, value: DefId) -> DefId {
    builder.float_controls = FloatControls::empty();
    let width = builder.body.num_components(value);
    let copy = builder.alu_swizzled(AluOp::Mov, [value.into()], width);
    let mark = builder.body[value].def.and_then(|def| def.mark);
    builder.body[copy].def.iter_mut().for_each(|def| def.mark = mark);
    copy
}

/// When each load ran, and when each register was last stored.
#[derive(Default)]
struct Loads {
    clock: u32,
    time: SecondaryMap<InstrId, u32>,
}

impl Loads {
    fn trivialize(&mut self, body: &mut Body, block: BlockId) {
        for instr in body.instrs_in(block).collect::<Vec<_>>() {
            for index in 0..body[instr].srcs().len() {
                self.check_use(body, block, body[instr].src(index));
            }
            self.clock += 1;
            match body.reg_access(instr) {
                Some(RegAccess { value: Some(_), reg, .. }) => self.time[reg] = self.clock,
                Some(RegAccess { indirect: Some(_), .. }) if !is_isolated_load(body, instr) => {
                    isolate_load(body, instr);
                }
                Some(_) => self.time[instr] = self.clock,
                None => {}
            }
        }
        if let Some(CfNode::If(id)) = body[block].next() {
            self.check_use(body, block, body[id].condition());
        }
    }

    fn check_use(&self, body: &mut Body, block: BlockId, def: DefId) {
        if let Some(load) = body.reg_load(def)
            && (body.block_of(def) != Some(block) || self.time[def] < self.time[load.reg])
        {
            isolate_load(body, def);
        }
    }
}

fn is_isolated_load(body: &Body, load: InstrId) -> bool {
    let user = body.sole_use(load).and_then(|at| at.instr());
    user.is_some_and(|user| body.next_instr(load) == Some(user) && is_copy(body, user))
}

fn isolate_load(body: &mut Body, load: InstrId) {
    let uses = body.uses(load).to_vec();
    let copy = copy(Builder::after(body, load), load);
    for at in uses {
        body.rewrite_use(at, copy);
    }
}

/// A store that is trivial so far, on the way back to its value.
struct Pending {
    store: InstrId,
    access: RegAccess,
    /// Mesa stops watching a store once another to its register has proved trivial. From then on
    /// only an access to the same element counts, where Mesa's result would be wrong.
    excused: bool,
}

struct Stores<'a> {
    body: &'a mut Body,
    /// The instructions from this id on are this run's moves.
    first_new: usize,
    /// By register. Their write masks are disjoint, unless they are excused.
    pending: FxHashMap<DefId, SmallVec<[Pending; 4]>>,
}

impl Stores<'_> {
    fn trivialize(mut self, block: BlockId) {
        for instr in self.body.instrs_in_reverse(block).collect::<Vec<_>>() {
            let srcs: SmallVec<[DefId; 4]> =
                self.body[instr].srcs().iter().map(|src| src.def).collect();
            self.reach_value(instr);
            match self.body.reg_access(instr) {
                Some(access @ RegAccess { value: Some(value), .. }) => {
                    self.isolate_conflicts(access, access.write_mask);
                    self.visit_store(instr, access, value);
                }
                _ => self.read(instr),
            }
            // A folded load reads its register here, and not where the load stands.
            srcs.into_iter().for_each(|src| self.read(src));
        }
    }

    fn reach_value(&mut self, def: DefId) {
        let user = self.body.sole_use(def).and_then(|at| at.instr());
        let store = user.and_then(|user| self.body.reg_store(user));
        let store = store.filter(|store| store.value == Some(def));
        if let Some(pending) = store.and_then(|store| self.pending.get_mut(&store.reg)) {
            pending.retain(|other| Some(other.store) != user);
            pending.iter_mut().for_each(|other| other.excused = true);
        }
    }

    fn read(&mut self, def: DefId) {
        if let Some(load) = self.body.reg_load(def) {
            self.isolate_conflicts(load, ComponentMask::first(self.body.num_components(def)));
        }
    }

    fn isolate_conflicts(&mut self, access: RegAccess, mask: ComponentMask) {
        let Some(pending) = self.pending.get_mut(&access.reg) else { return };
        pending.retain(|other| {
            let same_element = access.indirect.is_some() || access.base == other.access.base;
            let overlaps = !(other.access.write_mask & mask).is_empty();
            let conflicts = overlaps && (same_element || !other.excused);
            if conflicts {
                isolate_store(self.body, other.store);
            }
            !conflicts
        });
    }

    fn visit_store(&mut self, store: InstrId, access: RegAccess, value: DefId) {
        let body = &*self.body;
        let writes_all = access.write_mask == ComponentMask::first(body.num_components(value));
        let can_write_register = match body[value].kind {
            InstrKind::Alu(_) => true,
            InstrKind::Const(_) | InstrKind::Undef => false,
            _ => writes_all && body.reg_load(value).is_none(),
        };
        // Mesa adds a move to an indirect store on every run. One that is there already will do.
        let has_address = access.indirect.is_none()
            || value.index() < self.first_new
                && body.prev_instr(store) == Some(value)
                && is_copy(body, value);
        let is_local = body.uses(value).len() == 1 && body.block_of(value) == body.block_of(store);
        if can_write_register && has_address && is_local {
            let pending = Pending { store, access, excused: false };
            self.pending.entry(access.reg).or_default().push(pending);
        } else {
            isolate_store(self.body, store);
        }
    }
}

fn isolate_store(body: &mut Body, store: InstrId) {
    let value = body[store].src(0);
    let copy = copy(Builder::before(body, store), value);
    body.set_src(store, 0, copy);
}
