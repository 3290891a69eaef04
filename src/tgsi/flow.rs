//! The control-flow graph of a program.
//!
//! Every control-flow instruction ends its block, and blocks stand in the order of the text, so
//! only the edges to a loop's header go backwards. Branches are matched by nesting, not by label.

use smallvec::SmallVec;

use super::{Kind, Opcode};

/// A run of instructions, `start..end`.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub start: usize,
    pub end: usize,
    /// The reachable blocks that lead here.
    pub preds: SmallVec<[usize; 2]>,
    /// The `BGNLOOP` of the innermost loop around it.
    pub(crate) in_loop: Option<usize>,
    /// The instruction that opens the innermost body around it.
    pub in_body: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub blocks: Vec<Block>,
    block_of: Vec<u32>,
    /// For each instruction that opens a body, the one that ends it.
    closers: Vec<Option<u32>>,
    /// The instructions that open a body without an end, or end or leave one that is not open.
    pub unmatched: Vec<usize>,
    /// The first instruction that is nested deeper than the limit.
    pub too_deep: Option<usize>,
}

/// A construct whose end is yet to come.
struct Open {
    at: usize,
    /// The `BGNLOOP` that a `CONT` goes back to.
    in_loop: Option<usize>,
    /// The `BGNLOOP` or `SWITCH` that a `BRK` leaves.
    breakable: Option<usize>,
}

impl Flow {
    pub fn new(opcodes: &[Opcode]) -> Self {
        let mut flow = Self { closers: vec![None; opcodes.len()], ..Self::default() };
        let exits = flow.nest(opcodes);
        flow.link(opcodes, &exits);
        flow
    }

    pub fn block_of(&self, at: usize) -> usize {
        self.block_of[at] as usize
    }

    pub fn block_at(&self, at: usize) -> &Block {
        &self.blocks[self.block_of(at)]
    }

    /// The instruction that ends the body which `at` opens.
    pub fn closer(&self, at: usize) -> Option<usize> {
        self.closers[at].map(|closer| closer as usize)
    }

    /// The loops around an instruction, from the inside out, each as its `BGNLOOP`.
    pub(crate) fn loops_around(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.block_at(at).in_loop, |&start| self.block_at(start).in_loop)
    }

    /// Cuts the blocks and matches the bodies. Returns each block's innermost loop or switch.
    fn nest(&mut self, opcodes: &[Opcode]) -> Vec<Option<usize>> {
        let mut open: Vec<Open> = Vec::new();
        let mut exits = vec![None];
        self.blocks.push(Block::default());
        for (at, &opcode) in opcodes.iter().enumerate() {
            let current = self.blocks.len() - 1;
            self.block_of.push(current as u32);
            self.blocks[current].end = at + 1;
            if opcode.info().kind != Kind::Flow {
                continue;
            }
            self.match_up(opcodes, at, &mut open);
            if open.len() > nir_ir::limits::NESTING {
                self.too_deep.get_or_insert(at);
            }
            let top = open.last();
            exits.push(top.and_then(|top| top.breakable));
            self.blocks.push(Block {
                start: at + 1,
                end: at + 1,
                preds: SmallVec::new(),
                in_loop: top.and_then(|top| top.in_loop),
                in_body: top.map(|top| top.at),
            });
        }
        self.unmatched.extend(open.iter().map(|open| open.at));
        exits
    }

    fn match_up(&mut self, opcodes: &[Opcode], at: usize, open: &mut Vec<Open>) {
        use Opcode::*;
        let opcode = opcodes[at];
        let top = open.last();
        let (in_loop, breakable) = top.map_or((None, None), |top| (top.in_loop, top.breakable));
        let fits = match (opcode, top.map(|top| opcodes[top.at])) {
            (ELSE, Some(IF | UIF))
            | (ENDIF, Some(IF | UIF | ELSE))
            | (ENDLOOP, Some(BGNLOOP))
            | (ENDSWITCH, Some(SWITCH))
            | (ENDSUB, Some(BGNSUB)) => {
                let opener = open.pop().map_or(at, |top| top.at);
                self.closers[opener] = Some(at as u32);
                true
            }
            (ELSE | ENDIF | ENDLOOP | ENDSWITCH | ENDSUB, _) => false,
            (CASE | DEFAULT, opener) => opener == Some(SWITCH),
            (BRK | BREAKC, _) => breakable.is_some(),
            (CONT, _) => in_loop.is_some(),
            _ => true,
        };
        match opcode {
            _ if !fits => self.unmatched.push(at),
            IF | UIF | ELSE => open.push(Open { at, in_loop, breakable }),
            BGNLOOP => open.push(Open { at, in_loop: Some(at), breakable: Some(at) }),
            SWITCH => open.push(Open { at, in_loop, breakable: Some(at) }),
            BGNSUB => open.push(Open { at, in_loop: None, breakable: None }),
            _ => {}
        }
    }

    fn link(&mut self, opcodes: &[Opcode], exits: &[Option<usize>]) {
        use Opcode::*;
        let mut reachable = vec![false; self.blocks.len()];
        reachable[0] = true;
        for from in 0..self.blocks.len() - 1 {
            let at = self.blocks[from].end - 1;
            let after = |at: usize| self.block_of(at) + 1;
            let past_end = |opener: Option<usize>| self.closer(opener?).map(after);
            let next = Some(from + 1);
            let targets = match opcodes[at] {
                IF | UIF => [next, past_end(Some(at))],
                SWITCH => [None, past_end(Some(at))],
                ELSE => [past_end(Some(at)), None],
                ENDLOOP | CONT => [self.blocks[from].in_loop.map(after).or(next), None],
                BRK => [past_end(exits[from]), None],
                BREAKC => [next, past_end(exits[from])],
                END | RET | ENDSUB => [None, None],
                _ => [next, None],
            };
            let selector = exits[from].filter(|_| matches!(opcodes[at], CASE | DEFAULT));
            let selected = selector.map(|switch| (self.block_of(switch), from + 1));
            reachable[from] |= opcodes[at] == BGNSUB;
            for (from, to) in targets.into_iter().flatten().map(|to| (from, to)).chain(selected) {
                if reachable[from] {
                    reachable[to] = true;
                    self.blocks[to].preds.push(from);
                }
            }
        }
    }
}
