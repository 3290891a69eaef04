//! Marks the places where lines are missing, so that no analysis or pass takes them for nothing.

use super::BodyLinker;
use crate::read::statement::Meaning;
use crate::read::token::LineKind;
use nir_ir::{BlockId, Indices, Instr, InstrKind, Opaque, OpaqueKind};

impl BodyLinker<'_, '_> {
    /// Marks the line if it says that others are left out, or is too broken to tell what it was.
    pub(super) fn note_gap(&mut self) {
        let (map, line) = (self.dump.map, self.dump.line);
        let statement = &map.statements[line];
        let is_void = matches!(statement.meaning, Meaning::Nothing);
        if self.flow.is_closed {
            return;
        }
        if is_void && statement.is_elided && statement.kind == LineKind::Other
            || map.gap(self.dump.origin()).is_some()
        {
            self.put_gap(self.flow.block, "...");
        } else if is_void && statement.is_lost() {
            self.gap_in(self.flow.block);
        }
    }

    /// A gap that the text does not state, at the end of what the block has so far.
    pub(super) fn gap_in(&mut self, block: BlockId) {
        if !self.body[block].last_instr().is_some_and(|last| self.body[last].is_gap()) {
            self.put_gap(block, "");
        }
    }

    /// A jump stays last, since the block's successors follow from it.
    fn put_gap(&mut self, block: BlockId, name: &str) {
        let gap = Opaque { kind: OpaqueKind::Gap, name: name.into(), indices: Indices::default() };
        let gap = Instr::new(InstrKind::Opaque(gap.into()), [], None, self.dump.origin());
        self.body.insert(self.body.before_jump(block), gap);
    }

    /// Whether the text stops within this line, so that `%2` may be the start of `%23`.
    pub(super) fn is_cut_line(&self) -> bool {
        let map = self.dump.map;
        self.dump.line + 1 == map.statements.len()
            && self.outline.has_impl
            && self.outline.is_cut
            && map.len < map.text.len()
    }
}
