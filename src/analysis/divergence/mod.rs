//! Which values can differ between the lanes of a subgroup: `nir_divergence_analysis`.
//!
//! One walk turns Mesa's rules into a graph whose edges say "if this is divergent, so is that".
//! What can be reached from a source of divergence is divergent, what can only be reached from
//! something unknown is unknown, and a breadth-first search leaves the shortest cause of each.
//! Mesa's marks on blocks also depend on how often it iterates over a loop, which `sweep` replays.

mod blocks;
mod build;
mod explain;
mod graph;
mod invariance;
mod options;
mod report;
mod sources;
mod sweep;

use cranelift_entity::SecondaryMap;

pub use explain::Step;
pub use options::{Assumption, Basis};
pub use report::MarkCount;

use self::graph::{Node, Solution};
use self::options::Options;
use nir_ir::{BlockId, Body, DefId, IfId, LoopId, Mark, Shader};
use nir_settings::divergence::DivergenceSettings;

/// Whether lanes can differ. The greater of two levels is that of a value which depends on both.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    #[default]
    Uniform,
    Unknown,
    Divergent,
}

impl Level {
    pub fn mark(self) -> Option<Mark> {
        match self {
            Self::Uniform => Some(Mark::Uniform),
            Self::Unknown => None,
            Self::Divergent => Some(Mark::Divergent),
        }
    }

    fn or_printed(self, printed: Option<Mark>) -> Self {
        match (self, printed) {
            (Self::Unknown, Some(Mark::Divergent)) => Self::Divergent,
            (Self::Unknown, Some(Mark::Uniform)) => Self::Uniform,
            _ => self,
        }
    }
}

/// The divergence of a whole shader, valid or not.
#[derive(Clone, Debug)]
pub struct Divergence {
    /// The options that were used, and why.
    pub assumption: Assumption,
    functions: Vec<BodyDivergence>,
}

impl Divergence {
    /// With no options or driver in `settings`, uses the preset that best fits the printed marks.
    pub fn new(shader: &Shader, settings: &DivergenceSettings) -> Self {
        match Assumption::stated(settings) {
            Some(assumption) => Self::assuming(shader, assumption).0,
            None => options::best_fit(shader),
        }
    }

    /// Also tells which options a rule asked about.
    fn assuming(shader: &Shader, assumption: Assumption) -> (Self, Options) {
        let mut rules = sources::Rules::new(shader, assumption.options.iter().collect());
        let mut analyse = |body| BodyDivergence::new(body, &mut rules);
        let functions = shader.functions.iter().map(|function| function.body.as_ref());
        let functions = functions.map(|body| body.map(&mut analyse).unwrap_or_default()).collect();
        (Self { assumption, functions }, rules.consulted)
    }

    /// The results for `shader.functions[index]`.
    pub fn function(&self, index: usize) -> &BodyDivergence {
        &self.functions[index]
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

/// The divergence within one function. Its methods take the body that was analysed.
#[derive(Clone, Debug, Default)]
pub struct BodyDivergence {
    solution: Solution,
    conditions: SecondaryMap<IfId, Level>,
    blocks: SecondaryMap<BlockId, Level>,
    loops: SecondaryMap<LoopId, Level>,
}

impl BodyDivergence {
    fn new(body: &Body, rules: &mut sources::Rules) -> Self {
        let (graph, flow) = build::graph_of(body, rules);
        let timeline = sweep::replay(&graph, &flow.loops);
        let solution = graph.solve(|node| timeline.has_reached(node));
        let mut result = Self { solution, ..Self::default() };
        result.mark_control_flow(body, &flow, &timeline);
        result
    }

    /// What the analysis finds, whatever the dump's mark says.
    pub fn computed(&self, def: DefId) -> Level {
        self.solution.level(Node::of(def))
    }

    /// What the analysis finds or, where that is unknown, the printed mark.
    pub fn value(&self, body: &Body, def: DefId) -> Level {
        self.computed(def).or_printed(body[def].def.and_then(|def| def.mark))
    }

    /// Whether the def has a printed mark that the analysis contradicts.
    pub fn is_stale(&self, body: &Body, def: DefId) -> bool {
        let marks = body[def].def.and_then(|def| def.mark).zip(self.computed(def).mark());
        marks.is_some_and(|(printed, computed)| printed != computed)
    }

    /// Whether lanes can take different branches.
    pub fn branch(&self, body: &Body, id: IfId) -> Level {
        self.conditions[id].or_printed(body[body[id].condition()].def.and_then(|def| def.mark))
    }

    /// Mesa's mark: whether some lanes that entered the innermost loop, or else the function, can
    /// miss the block.
    pub fn block(&self, body: &Body, id: BlockId) -> Level {
        self.blocks[id].or_printed(body[id].mark)
    }

    /// Mesa's mark: whether lanes can leave the loop at different times.
    pub fn loop_exit(&self, body: &Body, id: LoopId) -> Level {
        self.loops[id].or_printed(body[id].mark)
    }
}
