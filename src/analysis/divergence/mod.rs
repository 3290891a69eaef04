//! Which values can differ between the lanes of a subgroup: `nir_divergence_analysis`.
//!
//! One walk turns Mesa's rules into a graph whose edges say "if this is divergent, so is that".
//! What can be reached from a source of divergence is divergent, what can only be reached from
//! something unknown is unknown, and a `search` leaves the shortest cause of each.
//! Mesa's marks on blocks also depend on how often it iterates over a loop, which `sweep` replays.
//!
//! "Uniform" is a claim, so three things that Mesa has no need of also spread along the graph: the
//! lines that an excerpt lacks (`gaps`), what is stored to registers (`registers`), and a printed
//! `div` that the rules cannot explain (`marks`).
//!
//! The graph is kept, so that an edit costs only the causes that it changes (`renew`).

mod blocks;
mod build;
mod explain;
mod fit;
mod gaps;
mod graph;
mod instr;
mod invariance;
mod marks;
mod options;
mod registers;
mod renew;
mod report;
mod resources;
mod rules;
mod search;
mod sources;
mod sweep;

use cranelift_entity::SecondaryMap;

pub use explain::Step;
pub use fit::Fit;
pub use marks::{Freshness, MarkCount};
pub use options::{Assumption, Basis};
pub use report::STALE_MARKS;

use self::graph::Node;
use self::rules::{Asked, Rules};
use self::search::Solution;
use nir_ir::{BlockId, Body, DefId, IfId, InstrId, LoopId, Mark, Shader};
use nir_settings::divergence::{DivergenceOption, DivergenceSettings};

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
    /// The options and releases that were used, and why.
    pub assumption: Assumption,
    pub freshness: Freshness,
    has_fitted_releases: bool,
    asked: Asked,
    functions: Vec<BodyDivergence>,
}

impl Divergence {
    /// For a dump as Mesa printed it. What `settings` and the shader's provenance leave open is
    /// fitted to the printed marks.
    pub fn new(shader: &Shader, settings: &DivergenceSettings) -> Self {
        fit::best(shader, Assumption::new(shader, settings))
    }

    /// As a pass would run it. A printed mark counts only where the text does not decide.
    pub fn with_options(shader: &Shader, options: &[DivergenceOption]) -> Self {
        let settings = DivergenceSettings { options: Some(options.to_vec()), driver: None };
        Self::assuming(shader, Assumption::new(shader, &settings), Freshness::Stale, &[])
    }

    /// For a dump that was changed since it gave `fit`. Its marks no longer say what printed it.
    pub fn after_edit(shader: &Shader, settings: &DivergenceSettings, fit: &Fit) -> Self {
        let mut assumption = Assumption::new(shader, settings).with(fit.basis, shader);
        if let Some(releases) = fit.releases_for(shader) {
            assumption = assumption.within(releases, shader);
        }
        let freshness = match Freshness::of(shader) {
            Freshness::Stale => Freshness::Stale,
            _ => Freshness::Edited,
        };
        let result = Self::assuming(shader, assumption, freshness, &fit.unexplained);
        Self { has_fitted_releases: fit.releases.is_some(), ..result }
    }

    fn assuming(
        shader: &Shader,
        assumption: Assumption,
        freshness: Freshness,
        unexplained: &[Vec<u32>],
    ) -> Self {
        let mut rules = Rules::new(shader, &assumption);
        let analyse = |(index, function): (usize, &nir_ir::Function)| {
            let unexplained = unexplained.get(index).map_or(&[][..], Vec::as_slice);
            let body = function.body.as_ref();
            body.map(|body| BodyDivergence::new(body, &mut rules, freshness, unexplained))
                .unwrap_or_default()
        };
        let functions = shader.functions.iter().enumerate().map(analyse).collect();
        Self { assumption, freshness, has_fitted_releases: false, asked: rules.asked, functions }
    }

    fn again(&self, shader: &Shader, assumption: Assumption) -> Self {
        Self::assuming(shader, assumption, self.freshness, &[])
    }

    /// What the printed marks gave away. `None` if there are none.
    pub fn fit(&self) -> Option<Fit> {
        (self.count_marks().printed > 0).then(|| Fit {
            basis: self.assumption.basis,
            releases: self.has_fitted_releases.then(|| self.assumption.releases.clone()),
            unexplained: self.functions.iter().map(|own| own.unexplained.clone()).collect(),
        })
    }

    /// The results for `shader.functions[index]`.
    pub fn function(&self, index: usize) -> &BodyDivergence {
        &self.functions[index]
    }
}

/// The divergence within one function. Its methods take the body that was analysed.
#[derive(Clone, Debug, Default)]
pub struct BodyDivergence {
    solution: Solution,
    conditions: SecondaryMap<IfId, Level>,
    blocks: SecondaryMap<BlockId, Level>,
    loops: SecondaryMap<LoopId, Level>,
    freshness: Freshness,
    marks: MarkCount,
    /// The sorted numbers of the defs whose `div` stands against the rules.
    unexplained: Vec<u32>,
    /// The instructions that pick a resource with no non-uniform flag.
    resource_users: Vec<InstrId>,
    /// `None` if no patch can be followed.
    walk: Option<renew::Walk>,
}

impl BodyDivergence {
    fn new(body: &Body, rules: &mut Rules, freshness: Freshness, unexplained: &[u32]) -> Self {
        let (mut graph, flow, walk) = build::graph_of(body, rules);
        let first_visits = std::mem::take(&mut graph.first_visits);
        let timeline = if flow.depends_on_order() {
            sweep::replay(&graph, first_visits, &flow.loops)
        } else {
            Default::default()
        };
        let mut result = Self {
            solution: Solution::unsolved(graph),
            freshness,
            resource_users: body.instrs().filter(|&id| resources::lacks_flag(body, id)).collect(),
            ..Self::default()
        };
        let solve = |result: &mut Self, marked: &[DefId]| {
            result.solution.solve(marked, |node| timeline.has_reached(node));
            result.mark_control_flow(body, &flow, &timeline);
        };
        solve(&mut result, &[]);
        let standing = result.compare_marks(body, unexplained);
        if !standing.is_empty() {
            solve(&mut result, &standing);
        }
        Self { walk: walk.filter(|_| standing.is_empty() && unexplained.is_empty()), ..result }
    }

    /// What the rules find, together with each printed `div` that stands.
    pub fn computed(&self, def: DefId) -> Level {
        self.solution.level(Node::of(def))
    }

    /// What the analysis finds or, where that is unknown, the printed mark.
    pub fn value(&self, body: &Body, def: DefId) -> Level {
        self.computed(def).or_printed(body[def].def.and_then(|def| def.mark))
    }

    /// Whether the def is divergent in only some of the releases that the dump may be of.
    pub fn is_disputed(&self, def: DefId) -> bool {
        self.solution.verdict(Node::of(def)).is_disputed
    }

    /// Whether the def has a printed mark that the analysis contradicts.
    pub fn contradicts_mark(&self, body: &Body, def: DefId) -> bool {
        marks::contradicts(self.computed(def), body[def].def.and_then(|def| def.mark))
    }

    /// Whether lanes can take different branches.
    pub fn branch(&self, body: &Body, id: IfId) -> Level {
        self.conditions[id].or_printed(body[body[id].condition()].def.and_then(|def| def.mark))
    }

    /// Mesa's mark: whether some lanes can miss the block. Before 26.1, only the lanes that entered
    /// the innermost loop count.
    pub fn block(&self, body: &Body, id: BlockId) -> Level {
        self.with_flow_mark(self.blocks[id], body[id].mark)
    }

    /// Mesa's mark: whether lanes can leave the loop at different times.
    pub fn loop_exit(&self, body: &Body, id: LoopId) -> Level {
        self.with_flow_mark(self.loops[id], body[id].mark)
    }
}
