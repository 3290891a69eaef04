//! A function's implementation: `nir_function_impl`.

mod cf;
mod cf_clone;
mod cf_edit;
mod derefs;
mod instrs;
mod uses;
mod walk;

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;
use smol_str::SmolStr;

pub use cf::{Block, CfList, CfNode, If, Loop, Parent};
pub use cf_clone::CloneMap;
pub use instrs::Cursor;
pub use uses::{Use, User};
pub use walk::CfEvent;

use super::{BlockId, Def, DefId, IfId, Instr, InstrId, LoopId, Origin, Shape, VarId};

/// Instructions and control flow. Index it with any of its ids.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// The variables declared at its top.
    pub locals: Vec<VarId>,
    /// The name of the function that runs before it.
    pub preamble: Option<SmolStr>,
    /// The `impl` line.
    pub origin: Origin,
    instrs: PrimaryMap<InstrId, Instr>,
    links: SecondaryMap<InstrId, instrs::Link>,
    uses: SecondaryMap<DefId, SmallVec<[Use; 2]>>,
    blocks: PrimaryMap<BlockId, Block>,
    ifs: PrimaryMap<IfId, If>,
    loops: PrimaryMap<LoopId, Loop>,
    top: CfList,
    end_block: BlockId,
    next_number: u32,
}

impl Default for Body {
    fn default() -> Self {
        Self::new()
    }
}

impl Body {
    /// A body with one empty block.
    pub fn new() -> Self {
        let mut blocks = PrimaryMap::new();
        let start = blocks.push(Block::new(Parent::Body, Origin::NONE));
        let end_block = blocks.push(Block::new(Parent::Detached, Origin::NONE));
        Self {
            locals: Vec::new(),
            preamble: None,
            origin: Origin::NONE,
            instrs: PrimaryMap::new(),
            links: SecondaryMap::new(),
            uses: SecondaryMap::new(),
            blocks,
            ifs: PrimaryMap::new(),
            loops: PrimaryMap::new(),
            top: CfList { first: start, last: start },
            end_block,
            next_number: 0,
        }
    }

    /// Makes room for this many more instructions.
    pub fn reserve(&mut self, instrs: usize) {
        self.instrs.reserve(instrs);
        self.links.resize(self.instrs.len() + instrs);
        self.uses.resize(self.instrs.len() + instrs);
    }

    /// One more than the highest instruction id so far: the size of a dense side table.
    pub fn instr_capacity(&self) -> usize {
        self.instrs.len()
    }

    /// One more than the highest block id so far.
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// One more than the highest def number so far: `ssa_alloc`.
    pub fn next_number(&self) -> u32 {
        self.next_number
    }

    /// A def with a number that no other has.
    pub fn new_def(&mut self, shape: Shape) -> Def {
        let number = self.next_number;
        self.next_number = number.saturating_add(1);
        Def { shape, number, mark: None }
    }

    /// Takes the def of a removed instruction away, so that its number is free again.
    pub fn release_number(&mut self, instr: InstrId) {
        let def = self[instr].def.take();
        if def.is_some_and(|def| def.number.saturating_add(1) == self.next_number) {
            let numbers = self.instrs.values().filter_map(|instr| instr.def).map(|def| def.number);
            self.next_number = numbers.max().map_or(0, |last| last.saturating_add(1));
        }
    }

    pub(crate) fn origins_mut(&mut self) -> impl Iterator<Item = &mut Origin> {
        std::iter::once(&mut self.origin)
            .chain(self.instrs.values_mut().map(|instr| &mut instr.origin))
            .chain(self.blocks.values_mut().map(|block| &mut block.origin))
            .chain(self.ifs.values_mut().map(|node| &mut node.origin))
            .chain(self.loops.values_mut().map(|node| &mut node.origin))
    }
}

macro_rules! index_by {
    ($($id:ty => $arena:ident: $item:ty),*) => {$(
        impl Index<$id> for Body {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$arena[id]
            }
        }

        impl IndexMut<$id> for Body {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$arena[id]
            }
        }
    )*};
}

index_by!(InstrId => instrs: Instr, BlockId => blocks: Block, IfId => ifs: If, LoopId => loops: Loop);
