//! `nir_convert_from_ssa`: phis become registers, and other values stay as they are.
//!
//! Each phi has a carrier, which takes its source at the end of each predecessor and hands it to
//! the phi's def at the top of the block. That is always correct, and costs a copy on both sides.
//! Coalescing then lets a carrier share one register with the def and with the sources, wherever
//! their live ranges do not overlap. The copies that remain at one place happen at once, so they
//! are ordered to read each register before it is overwritten.

mod coalesce;
mod ranges;

use rustc_hash::FxHashMap;

use self::coalesce::{Group, Groups, Member};
use super::uses::load_before_uses;
use crate::{Action, Pass};
use nir_ir::{BlockId, Body, Builder, Cursor, DefId, InstrId, Origin, RegDecl, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_convert_from_ssa",
    summary: "Replaces phis by registers, and shares one register among values where it can.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(convert_from_ssa(shader))),
};

pub fn convert_from_ssa(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let phis: Vec<InstrId> = body.blocks().flat_map(|block| body.phis(block)).collect();
        if !phis.is_empty() {
            let groups = coalesce::coalesce(body, &phis);
            Rewriter { body, groups, registers: FxHashMap::default() }.rewrite(&phis);
        }
        !phis.is_empty()
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Register(DefId),
    Value(DefId),
}

#[derive(Clone, Copy)]
struct Transfer {
    from: Source,
    to: DefId,
    origin: Origin,
}

struct Rewriter<'a> {
    body: &'a mut Body,
    groups: Groups,
    /// Only a group with a carrier has one.
    registers: FxHashMap<Group, DefId>,
}

impl Rewriter<'_> {
    fn register(&self, member: Member) -> Option<DefId> {
        self.registers.get(&self.groups.of(member)?).copied()
    }

    fn carrier(&self, phi: InstrId) -> DefId {
        self.register(Member::Carrier(phi)).expect("every carrier has a register")
    }

    fn rewrite(mut self, phis: &[InstrId]) {
        for &phi in phis {
            let decl = RegDecl::new(self.body.shape(phi));
            let group = self.groups.of(Member::Carrier(phi)).expect("every phi has a carrier");
            let declare = || Builder::before(self.body, phi).decl_reg(decl);
            self.registers.entry(group).or_insert_with(declare);
        }
        for def in self.body.instrs().collect::<Vec<_>>() {
            if let Some(reg) = self.register(Member::Value(def)) {
                self.move_to_register(def, reg);
            }
        }
        let blocks: Vec<BlockId> = self.body.blocks().collect();
        let mut exits: FxHashMap<BlockId, Vec<Transfer>> = FxHashMap::default();
        blocks.iter().for_each(|&block| self.enter(block));
        for &phi in phis {
            let (to, origin) = (self.carrier(phi), self.body[phi].origin);
            let defined = self.body[phi].phi_srcs().filter(|src| !self.body[src.1].is_undef());
            for (pred, value) in defined {
                let register = self.register(Member::Value(value));
                let from = register.map_or(Source::Value(value), Source::Register);
                exits.entry(pred).or_default().push(Transfer { from, to, origin });
            }
        }
        for (block, transfers) in blocks.iter().filter_map(|block| exits.remove_entry(block)) {
            let end = self.body.before_jump(block);
            copy_at_once(self.body, end, transfers);
        }
        phis.iter().for_each(|&phi| self.body.remove(phi));
    }

    fn move_to_register(&mut self, def: DefId, reg: DefId) {
        let body = &mut *self.body;
        let uses = body.uses(def).iter().copied();
        let uses = uses.filter(|at| at.instr().is_none_or(|user| !body[user].is_phi())).collect();
        load_before_uses(body, uses, reg);
        if !body[def].is_phi() {
            Builder::after(body, def).store_reg(reg, def);
        }
    }

    /// Hands each phi of `block` its value: in a register, or else as a load.
    fn enter(&mut self, block: BlockId) {
        let mut cursor = self.body.after_phis(block);
        let mut transfers = Vec::new();
        for phi in self.body.phis(block).collect::<Vec<_>>() {
            let (carrier, origin) = (self.carrier(phi), self.body[phi].origin);
            if let Some(to) = self.register(Member::Value(phi)) {
                transfers.push(Transfer { from: Source::Register(carrier), to, origin });
            } else {
                let load = Builder::new(self.body, cursor, origin).load_reg(carrier);
                self.body.replace_uses(phi, load);
                cursor = Cursor::After(load);
            }
        }
        copy_at_once(self.body, cursor, transfers);
    }
}

/// A register is written once no other transfer has to read it. In a cycle there is no such
/// register, until one transfer loads its source early.
fn copy_at_once(body: &mut Body, cursor: Cursor, mut transfers: Vec<Transfer>) {
    transfers.retain(|transfer| transfer.from != Source::Register(transfer.to));
    let mut builder = Builder::new(body, cursor, Origin::NONE);
    let writer: FxHashMap<DefId, usize> =
        transfers.iter().enumerate().map(|(index, transfer)| (transfer.to, index)).collect();
    let waits_for = |transfer: &Transfer| match transfer.from {
        Source::Register(reg) => writer.get(&reg).copied(),
        Source::Value(_) => None,
    };
    let mut readers = vec![0u32; transfers.len()];
    transfers.iter().filter_map(waits_for).for_each(|index| readers[index] += 1);
    let mut ready: Vec<usize> = (0..transfers.len()).rev().filter(|&at| readers[at] == 0).collect();
    let mut in_cycles = 0..transfers.len();
    while let Some(index) = ready.pop().or_else(|| in_cycles.find(|&at| readers[at] > 0)) {
        let transfer = transfers[index];
        builder.origin = transfer.origin;
        let value = match transfer.from {
            Source::Register(reg) => builder.load_reg(reg),
            Source::Value(value) => value,
        };
        transfers[index].from = Source::Value(value);
        if readers[index] == 0 {
            builder.store_reg(transfer.to, value);
        }
        if let Some(other) = waits_for(&transfer) {
            readers[other] -= 1;
            ready.extend((readers[other] == 0).then_some(other));
        }
    }
}
