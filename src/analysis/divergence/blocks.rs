//! The marks of blocks and loops, as Mesa's last visit of each leaves them.
//!
//! Before 26.1 a block's mark is relative to its innermost loop, and a divergent jump marks what
//! follows it. Since then a loop that only some lanes run, or stay in, has all its blocks marked.

use super::build::Flow;
use super::sweep::Timeline;
use super::{BodyDivergence, Level};
use nir_ir::{Body, CfEvent, Jump};

/// What has happened since the innermost loop's header.
#[derive(Clone, Copy, Default)]
struct State {
    /// Some lanes that are still in the loop are elsewhere.
    split: Level,
    continued: Level,
    broke: Level,
    /// Some lanes have left a loop around here, or never entered it.
    absent: Level,
    /// When the last visit of this code began.
    visit_time: u32,
}

impl BodyDivergence {
    pub(super) fn mark_control_flow(&mut self, body: &Body, flow: &Flow, timeline: &Timeline) {
        let mut state = State::default();
        let mut adrift = Level::Uniform;
        let (mut outer, mut after_then) = (Vec::new(), Vec::new());
        for event in body.walk() {
            match event {
                CfEvent::Block(id) => {
                    match body.jump(id) {
                        Some(Jump::Break) => state.broke = state.broke.max(state.split),
                        Some(Jump::Continue) => state.continued = state.continued.max(state.split),
                        _ => {}
                    }
                    if flow.first_adrift == Some(id) {
                        adrift = Level::Unknown;
                    }
                    let jumped = state.continued.max(state.broke);
                    let missing = if flow.marks_whole_loops { state.absent } else { jumped };
                    self.blocks[id] = state.split.max(missing).max(adrift);
                }
                CfEvent::If(id) => {
                    self.conditions[id] = self.solution.level(flow.branches[&id]);
                    outer.push(state);
                    state.split = state.split.max(self.conditions[id]);
                    after_then.push(state);
                }
                CfEvent::Else(_) => {
                    std::mem::swap(after_then.last_mut().expect("an `if` is open"), &mut state);
                }
                CfEvent::EndIf(_) => {
                    let (before, then) = outer.pop().zip(after_then.pop()).unwrap_or_default();
                    state.continued = state.continued.max(then.continued);
                    state.broke = state.broke.max(then.broke);
                    state.split = before.split.max(state.continued);
                }
                CfEvent::Loop(id) => {
                    outer.push(state);
                    let (nodes, repeat) = (flow.loops[&id], timeline.last_repeat[id]);
                    let carried = |node| match self.solution.level(node) {
                        Level::Unknown => Level::Unknown,
                        _ if repeat > state.visit_time && timeline.reached_before(node, repeat) => {
                            Level::Divergent
                        }
                        _ => Level::Uniform,
                    };
                    let leaving = self.solution.level(nodes.breaks);
                    state = State {
                        split: Level::Uniform,
                        continued: carried(nodes.continues),
                        broke: carried(nodes.breaks),
                        absent: state.absent.max(state.split).max(leaving),
                        visit_time: repeat.max(state.visit_time),
                    };
                }
                CfEvent::Continue(_) => {}
                CfEvent::EndLoop(id) => {
                    self.loops[id] = state.broke;
                    state = outer.pop().unwrap_or_default();
                }
            }
        }
    }
}
