//! Copying control flow, as unrolling does.

use rustc_hash::FxHashMap;

use super::{BlockId, Body, CfEvent, CfList, Cursor, Parent};
use crate::{DefId, InstrId, InstrKind};

/// What stands for each value and block in a copy. What it does not list stands for itself.
#[derive(Clone, Debug, Default)]
pub struct CloneMap {
    pub defs: FxHashMap<DefId, DefId>,
    pub blocks: FxHashMap<BlockId, BlockId>,
}

impl CloneMap {
    pub fn def(&self, original: DefId) -> DefId {
        self.defs.get(&original).copied().unwrap_or(original)
    }

    pub fn block(&self, original: BlockId) -> BlockId {
        self.blocks.get(&original).copied().unwrap_or(original)
    }
}

impl Body {
    /// A copy of one instruction with a fresh def, placed at `cursor`.
    pub fn clone_instr(&mut self, instr: InstrId, cursor: Cursor) -> InstrId {
        let mut copy = self[instr].clone();
        copy.def = copy.def.map(|def| self.new_def(def.shape));
        self.insert(cursor, copy)
    }

    /// A detached copy of `list`. Sources are read through `map`, which gains what was copied.
    pub fn clone_list(&mut self, list: CfList, map: &mut CloneMap) -> CfList {
        let first = self.new_list(Parent::Detached, self[list.first].origin).first;
        let mut block = first;
        let mut copies = Vec::new();
        for event in self.walk_list(list).collect::<Vec<_>>() {
            let CfEvent::Block(original) = event else {
                block = self.clone_structure(event, block, map);
                continue;
            };
            map.blocks.insert(original, block);
            for instr in self.instrs_in(original).collect::<Vec<_>>() {
                let copy = self.clone_instr(instr, Cursor::BlockEnd(block));
                map.defs.insert(instr, copy);
                copies.push(copy);
            }
        }
        // Sources come last because a phi may name a later value.
        for copy in copies {
            let mut srcs = self[copy].srcs.clone();
            srcs.iter_mut().for_each(|src| src.def = map.def(src.def));
            self.set_srcs(copy, srcs);
            if let InstrKind::Phi(preds) = &mut self[copy].kind {
                preds.iter_mut().for_each(|pred| *pred = map.block(*pred));
            }
        }
        CfList { first, last: block }
    }

    /// Repeats `event` after `block`, and returns the block in which the copy goes on.
    fn clone_structure(&mut self, event: CfEvent, block: BlockId, map: &CloneMap) -> BlockId {
        match (event, self[block].parent) {
            (CfEvent::If(id), _) => {
                let condition = map.def(self[id].condition());
                let copy = self.insert_if(Cursor::BlockEnd(block), condition, self[id].origin);
                self[copy].hint = self[id].hint.clone();
                self[copy].then_list.first
            }
            (CfEvent::Loop(id), _) => {
                let copy = self.insert_loop(Cursor::BlockEnd(block), self[id].origin);
                self[copy].hint = self[id].hint.clone();
                self[copy].header()
            }
            (CfEvent::Else(_), Parent::Then(copy)) => self[copy].else_list.first,
            (CfEvent::EndIf(_), Parent::Else(copy)) => self[copy].after,
            (CfEvent::Continue(id), Parent::Loop(copy)) => {
                self.add_continue_list(copy, self[id].origin)
            }
            (CfEvent::EndLoop(_), Parent::Loop(copy) | Parent::Continue(copy)) => self[copy].after,
            _ => unreachable!("the copy is nested like the original"),
        }
    }
}
