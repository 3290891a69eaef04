//! The marks that a dump has, and how far they are believed.

use std::ops::{Add, Sub};

use super::graph::Node;
use super::search::Verdict;
use super::{BodyDivergence, Divergence, Level};
use nir_ir::{Body, CfEvent, DefId, Instr, Mark, Release, Shader};

/// Whether the printed marks belong to the code beside them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Freshness {
    /// Up to 25.0, Mesa prints what its last analysis left, however many passes ago.
    #[default]
    Stale,
    /// Later it prints marks only while they are valid, so a `div` stands with no cause in sight.
    Current,
    /// They were current before the user's edits.
    Edited,
}

impl Freshness {
    pub(super) fn of(shader: &Shader) -> Self {
        let may_be_recent = *shader.provenance.possible().end() >= Release(25, 1);
        if may_be_recent { Self::Current } else { Self::Stale }
    }
}

/// How the printed marks compare with what the rules alone give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MarkCount {
    /// The defs that have a mark.
    pub printed: usize,
    /// Those of them that the rules contradict.
    pub differing: usize,
    /// Those of them on which the possible releases disagree.
    pub(super) disputed: usize,
    /// The blocks and loops whose mark the rules contradict.
    pub(super) differing_flow: usize,
}

impl MarkCount {
    /// What the mark of one instruction adds.
    pub(super) fn of(instr: &Instr, Verdict { level, is_disputed }: Verdict) -> Self {
        let mark = instr.def.and_then(|def| def.mark);
        Self {
            printed: usize::from(mark.is_some()),
            differing: usize::from(!is_disputed && contradicts(level, mark)),
            disputed: usize::from(is_disputed && mark.is_some()),
            differing_flow: 0,
        }
    }

    pub(super) fn misfits(self) -> usize {
        self.differing + self.differing_flow
    }

    fn zip(self, other: Self, combine: fn(usize, usize) -> usize) -> Self {
        Self {
            printed: combine(self.printed, other.printed),
            differing: combine(self.differing, other.differing),
            disputed: combine(self.disputed, other.disputed),
            differing_flow: combine(self.differing_flow, other.differing_flow),
        }
    }
}

impl Add for MarkCount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, usize::add)
    }
}

impl Sub for MarkCount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, usize::sub)
    }
}

/// Whether the instruction has a `div` that counts though the rules give only `level`. `unexplained`
/// has the numbers of those for which that was so before the dump was edited.
pub(super) fn stands(
    instr: &Instr,
    level: Level,
    freshness: Freshness,
    unexplained: &[u32],
) -> bool {
    let Some(def) = instr.def.filter(|def| def.mark == Some(Mark::Divergent)) else { return false };
    match (level, freshness) {
        (Level::Divergent, _) | (Level::Uniform, Freshness::Stale) => false,
        (Level::Unknown, _) | (Level::Uniform, Freshness::Current) => true,
        (Level::Uniform, Freshness::Edited) => unexplained.binary_search(&def.number).is_ok(),
    }
}

pub(super) fn contradicts(level: Level, printed: Option<Mark>) -> bool {
    printed.zip(level.mark()).is_some_and(|(printed, computed)| printed != computed)
}

impl BodyDivergence {
    /// Counts the marks, and gives the defs whose `div` stands though the rules do not find it.
    pub(super) fn compare_marks(&mut self, body: &Body, unexplained: &[u32]) -> Vec<DefId> {
        let mut standing = Vec::new();
        for event in body.walk() {
            let (level, mark) = match event {
                CfEvent::Block(id) => (self.blocks[id], body[id].mark),
                CfEvent::Loop(id) => (self.loops[id], body[id].mark),
                _ => continue,
            };
            self.marks.differing_flow += usize::from(contradicts(level, mark));
        }
        for (id, def) in body.instrs().filter_map(|id| Some((id, body[id].def?))) {
            let verdict = self.solution.verdict(Node::of(id));
            self.marks = self.marks + MarkCount::of(&body[id], verdict);
            if stands(&body[id], verdict.level, self.freshness, unexplained) {
                standing.push(id);
                self.unexplained.extend((verdict.level == Level::Uniform).then_some(def.number));
            }
        }
        self.unexplained.sort_unstable();
        standing
    }

    /// A block's or a loop's level, or its printed mark where that stands.
    pub(super) fn with_flow_mark(&self, level: Level, printed: Option<Mark>) -> Level {
        match (self.freshness, printed) {
            (Freshness::Current, Some(Mark::Divergent)) => Level::Divergent,
            _ => level.or_printed(printed),
        }
    }
}

impl Divergence {
    pub fn count_marks(&self) -> MarkCount {
        self.functions.iter().fold(MarkCount::default(), |all, function| all + function.marks)
    }

    /// Replaces the marks of defs, blocks and loops. What is unknown keeps its printed mark.
    pub fn write_marks(&self, shader: &mut Shader) {
        self.mark(shader, |_, computed| computed);
    }

    /// Marks only what has no mark, so that lines which a pass left alone print as before.
    pub fn write_missing_marks(&self, shader: &mut Shader) {
        self.mark(shader, Option::or);
    }

    /// `choose` gets the printed mark and the computed one.
    fn mark(&self, shader: &mut Shader, choose: fn(Option<Mark>, Option<Mark>) -> Option<Mark>) {
        for (function, result) in shader.functions.iter_mut().zip(&self.functions) {
            let Some(body) = &mut function.body else { continue };
            for id in body.instrs().collect::<Vec<_>>() {
                let mark = result.value(body, id).mark();
                body[id].def.iter_mut().for_each(|def| def.mark = choose(def.mark, mark));
            }
            for id in body.blocks().collect::<Vec<_>>() {
                body[id].mark = choose(body[id].mark, result.block(body, id).mark());
            }
            for id in body.loops().collect::<Vec<_>>() {
                body[id].mark = choose(body[id].mark, result.loop_exit(body, id).mark());
            }
        }
    }
}
