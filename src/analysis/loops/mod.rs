//! What each loop does and how often: `nir_loop_analyze`.
//!
//! One walk counts each loop's instructions and jumps. A terminator is an `if` of the loop's own list
//! with a branch that ends in `break`; a loop with any other jump is complex, and nothing more is
//! claimed about it. A terminator that compares an induction variable with a constant has a trip count,
//! and the lowest one limits the loop. Invalid and partial shaders get an answer too.

mod induction;
#[cfg(test)]
mod tests;
mod trip_count;

use std::fmt;

use nir_ir::{BlockId, Body, CfEvent, CfNode, IfId, InstrKind, Jump, LoopId};

pub use induction::InductionVariable;

/// An `if` that can end its loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terminator {
    pub id: IfId,
    /// The `break` ends the then branch, not the else branch.
    pub breaks_in_then: bool,
    /// How often control passes it before it breaks, if nothing else ends the loop.
    pub trip_count: Option<u64>,
    /// Its limit is the lesser of a constant and another value, so the trip count is only a bound.
    pub may_break_sooner: bool,
}

impl Terminator {
    /// Whether it is known in which trip it breaks.
    pub fn is_exact(&self) -> bool {
        self.trip_count.is_some() && !self.may_break_sooner
    }
}

/// `nir_loop_info`. It displays as a few words, such as `at most 4 trips`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopInfo {
    pub id: LoopId,
    /// ALU, intrinsic and texture instructions, those of nested loops included.
    pub num_instructions: usize,
    pub induction_variables: Vec<InductionVariable>,
    /// In program order.
    pub terminators: Vec<Terminator>,
    /// The most times that control can go from the loop's end back to its top.
    pub max_trip_count: Option<u64>,
    /// Nothing can end the loop sooner.
    pub exact_trip_count_known: bool,
    /// It has a `continue`, a `return`, a `break` that is no terminator's, or a terminator on a phi.
    pub complex_loop: bool,
}

/// What a loop holds.
#[derive(Clone, Copy, Default)]
struct Counts {
    instructions: usize,
    own_jumps: usize,
    leaves_function: bool,
}

/// Every loop of the body, inner ones first.
pub fn analyze(body: &Body) -> Vec<LoopInfo> {
    analyze_all(body, body.walk())
}

/// One loop and those inside it, inner ones first.
pub fn analyze_nest(body: &Body, id: LoopId) -> Vec<LoopInfo> {
    let next =
        |&event: &CfEvent| (event != CfEvent::EndLoop(id)).then(|| body.event_after(event))?;
    analyze_all(body, std::iter::successors(Some(CfEvent::Loop(id)), next))
}

fn analyze_all(body: &Body, events: impl Iterator<Item = CfEvent>) -> Vec<LoopInfo> {
    let (mut open, mut loops) = (Vec::<Counts>::new(), Vec::new());
    for event in events {
        match (event, open.last_mut()) {
            (CfEvent::Loop(_), _) => open.push(Counts::default()),
            (CfEvent::Block(block), Some(counts)) => {
                body.instrs_in(block).for_each(|instr| counts.add(&body[instr].kind));
            }
            (CfEvent::EndLoop(id), Some(&mut counts)) => {
                open.pop();
                loops.push(LoopInfo::new(body, id, counts));
                if let Some(outer) = open.last_mut() {
                    outer.instructions += counts.instructions;
                    outer.leaves_function |= counts.leaves_function;
                }
            }
            _ => {}
        }
    }
    loops
}

impl Counts {
    fn add(&mut self, kind: &InstrKind) {
        match kind {
            InstrKind::Alu(_) | InstrKind::Intrinsic(_) | InstrKind::Tex(_) => {
                self.instructions += 1
            }
            InstrKind::Jump(Jump::Break | Jump::Continue) => self.own_jumps += 1,
            InstrKind::Jump(_) => self.leaves_function = true,
            _ => {}
        }
    }
}

impl LoopInfo {
    fn new(body: &Body, id: LoopId, counts: Counts) -> Self {
        let mut terminators = find_terminators(body, id);
        let ends_in_break = body.jump(body[id].list().last) == Some(Jump::Break);
        let complex_loop = counts.leaves_function
            || counts.own_jumps != terminators.len() + usize::from(ends_in_break)
            || terminators.iter().any(|own| body[body[own.id].condition()].is_phi())
            || body[id].continue_list().is_some();
        if !complex_loop {
            for terminator in &mut terminators {
                if let Some((count, is_bound)) = trip_count::of(body, id, terminator) {
                    (terminator.trip_count, terminator.may_break_sooner) = (Some(count), is_bound);
                }
            }
        }
        let limit = terminators.iter().filter_map(|own| own.trip_count).min();
        let runs_once = ends_in_break && !complex_loop;
        let max_trip_count = if runs_once { Some(0) } else { limit };
        let all_counted = terminators.iter().all(Terminator::is_exact);
        Self {
            id,
            num_instructions: counts.instructions,
            induction_variables: InductionVariable::all(body, id),
            exact_trip_count_known: max_trip_count.is_some() && all_counted,
            max_trip_count,
            terminators,
            complex_loop,
        }
    }
}

fn find_terminators(body: &Body, id: LoopId) -> Vec<Terminator> {
    let terminator = |block: BlockId| {
        let Some(CfNode::If(id)) = body[block].next() else { return None };
        let lists = [body[id].then_list(), body[id].else_list()];
        let branch = lists.iter().position(|list| body.jump(list.last) == Some(Jump::Break))?;
        let breaks_in_then = branch == 0;
        Some(Terminator { id, breaks_in_then, trip_count: None, may_break_sooner: false })
    };
    body.direct_blocks(body[id].list()).filter_map(terminator).collect()
}

impl fmt::Display for LoopInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = if self.exact_trip_count_known { "" } else { "at most " };
        match self.max_trip_count {
            Some(count) => write!(f, "{bound}{count} trip{}", if count == 1 { "" } else { "s" }),
            None if self.complex_loop => f.write_str("complex loop"),
            None => f.write_str("trip count unknown"),
        }
    }
}
