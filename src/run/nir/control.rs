//! Control flow under an execution mask. Both branches of an `if` run, each with its own lanes, and
//! a loop repeats until every lane has left it. Calls are kept on a stack of their own, so that a
//! wave can stop at a barrier and go on later.

use cranelift_entity::EntityRef;
use nir_ir::{BlockId, CallKind, CfEvent, IfId, InstrId, InstrKind, Jump};

use super::{At, Frame, Lanes, Step, Wave};
use crate::value::Vector;
use crate::{MAX_VALUES, Reason, Value};

/// Shaders cannot recurse, so real call chains are short.
const MAX_CALL_DEPTH: usize = 64;

/// A call that has not ended.
pub(super) struct Call<'a> {
    frame: Frame<'a>,
    waiting: Waiting,
    /// What comes after the block that is running.
    event: Option<CfEvent>,
    /// What is left of that block starts here.
    next: Option<InstrId>,
}

/// The lanes of one call that wait for others.
#[derive(Default)]
struct Waiting {
    /// For each open `if`, the lanes of the branch that is not running.
    ifs: Vec<Lanes>,
    loops: Vec<OpenLoop>,
    returned: Lanes,
    /// The block that each lane ran last, which picks the sources of phis.
    came_from: Vec<Option<BlockId>>,
}

#[derive(Default)]
struct OpenLoop {
    broken: Lanes,
    continued: Lanes,
}

impl<'a> Wave<'a, '_> {
    /// The calls with which a wave starts: its preamble runs first.
    pub(super) fn enter(&mut self) -> Result<Vec<Call<'a>>, Reason> {
        let shader = &*self.executable.shader;
        let entry = shader.entry_index().ok_or(Reason::Invalid("a shader with no code".into()))?;
        shader.globals.iter().try_for_each(|&var| self.initialize(var))?;
        let mut calls = vec![self.new_call(entry, Vec::new())?];
        if let Some(name) = &calls[0].frame.body.preamble {
            let preamble = shader.functions.iter().position(|own| own.name == *name);
            let preamble = preamble.ok_or(Reason::Invalid("an undeclared preamble".into()))?;
            calls.push(self.new_call(preamble, Vec::new())?);
        }
        Ok(calls)
    }

    /// Runs until no call is left, or up to a barrier at which the other waves must arrive.
    pub(super) fn advance(&mut self, calls: &mut Vec<Call<'a>>) -> Result<(), Reason> {
        while let Some(call) = calls.last_mut() {
            let body = call.frame.body;
            if let Some(id) = call.next.filter(|_| self.active != Lanes(0)) {
                (call.next, self.origin) = (body.next_instr(id), body[id].origin);
                self.count_steps(self.active.count())?;
                match &body[id].kind {
                    InstrKind::Jump(jump) => self.jump(&mut call.waiting, *jump)?,
                    InstrKind::Call(callee) if callee.kind == CallKind::Direct => {
                        let callee = self.call_of(&call.frame, id, &callee.callee)?;
                        if calls.len() == MAX_CALL_DEPTH {
                            let depth = format!("calls nested more than {MAX_CALL_DEPTH} deep");
                            return Err(Reason::Invalid(depth));
                        }
                        calls.push(callee);
                    }
                    _ => self.execute(&mut call.frame, id)?,
                }
                if std::mem::take(&mut self.is_at_barrier) {
                    break;
                }
            } else if let Some(event) = call.event {
                call.next = None;
                self.count_steps(self.active.count().max(1))?;
                let target = self.pass(call, event)?;
                call.event = target.map(CfEvent::Block).or_else(|| body.event_after(event));
            } else {
                self.held -= call.frame.values.len();
                self.active.0 |= call.waiting.returned.0;
                calls.pop();
            }
        }
        Ok(())
    }

    fn new_call(&mut self, function: usize, args: Vec<Vec<Vector>>) -> Result<Call<'a>, Reason> {
        let callee = &self.executable.shader.functions[function];
        let (Some(body), Some(code)) = (&callee.body, &self.executable.code[function]) else {
            let name = callee.name.escape_debug();
            return Err(Reason::Invalid(format!("`{name}`, which has no body")));
        };
        let size = code.values_per_lane() * usize::from(self.width);
        self.held += size;
        if self.held > MAX_VALUES {
            return Err(Reason::SizeLimit(MAX_VALUES));
        }
        self.count_steps(size as u64 / 256)?;
        let values = vec![Value::undefined(32); size];
        let mut frame = Frame { function, body, code, values, args };
        body.locals.iter().try_for_each(|&var| self.initialize(var))?;
        code.outside.iter().try_for_each(|&id| self.execute(&mut frame, id))?;
        let waiting = Waiting { came_from: vec![None; self.width.into()], ..Waiting::default() };
        Ok(Call { frame, waiting, event: Some(CfEvent::Block(body.start_block())), next: None })
    }

    fn call_of(&mut self, frame: &Frame, id: InstrId, callee: &str) -> Result<Call<'a>, Reason> {
        let at = At { frame, id, instr: &frame.body[id], lane: 0 };
        let function = self.executable.shader.functions.iter().position(|own| own.name == callee);
        let args_of =
            |lane| at.instr.srcs().iter().map(|src| frame.get(src.def, lane).into()).collect();
        let args = (0..self.width).map(args_of).collect();
        self.new_call(function.ok_or_else(|| at.invalid("an undeclared function"))?, args)
    }

    pub(super) fn count_steps(&mut self, steps: u64) -> Result<(), Reason> {
        self.outcome.steps = self.outcome.steps.saturating_add(steps);
        if self.outcome.steps > self.options.max_steps {
            return Err(Reason::StepLimit(self.options.max_steps));
        }
        if self.memory.size() > MAX_VALUES {
            return Err(Reason::SizeLimit(MAX_VALUES));
        }
        self.options.cancel.check().map_err(|_| Reason::Cancelled)
    }

    /// Handles one event. Returns the block to go on with, unless that is the next in the text.
    fn pass(&mut self, call: &mut Call, event: CfEvent) -> Result<Option<BlockId>, Reason> {
        let (body, is_idle) = (call.frame.body, self.active == Lanes(0));
        let waiting = &mut call.waiting;
        match event {
            CfEvent::If(id) if is_idle => return Ok(Some(body[id].after())),
            CfEvent::Loop(id) if is_idle => return Ok(Some(body[id].after())),
            CfEvent::Block(_) if is_idle => {}
            CfEvent::Block(block) => {
                self.outcome.reached.insert((call.frame.function, block.index()));
                self.run_phis(&mut call.frame, waiting, block)?;
                for lane in self.active.iter() {
                    waiting.came_from[usize::from(lane)] = Some(block);
                }
                call.next = body.instrs_in(block).find(|&id| !body[id].is_phi());
            }
            CfEvent::If(id) => {
                let taken = self.condition(&call.frame, id)?;
                waiting.ifs.push(Lanes(self.active.0 & !taken.0));
                self.active = taken;
            }
            CfEvent::Else(_) => {
                let other = waiting.ifs.pop().unwrap_or_default();
                waiting.ifs.push(std::mem::replace(&mut self.active, other));
            }
            CfEvent::EndIf(_) => self.active.0 |= waiting.ifs.pop().unwrap_or_default().0,
            CfEvent::Loop(_) => waiting.loops.push(OpenLoop::default()),
            CfEvent::Continue(id) | CfEvent::EndLoop(id) => {
                let OpenLoop { broken, continued } = waiting.loops.pop().unwrap_or_default();
                self.active.0 |= continued.0;
                let is_end = event == CfEvent::EndLoop(id);
                if is_end && self.active == Lanes(0) {
                    self.active = broken;
                } else {
                    self.origin = body[id].origin;
                    waiting.loops.push(OpenLoop { broken, continued: Lanes(0) });
                    return Ok(is_end.then(|| body[id].header()));
                }
            }
        }
        Ok(None)
    }

    fn condition(&mut self, frame: &Frame, id: IfId) -> Result<Lanes, Reason> {
        self.origin = frame.body[id].origin;
        let mut taken = Lanes(0);
        for lane in self.active.iter() {
            let value = frame.get(frame.body[id].condition(), lane).first();
            let &value = value.ok_or(Reason::Invalid("a condition of unknown size".into()))?;
            self.steer_by(value);
            taken.0 |= u64::from(value.scalar.as_bool()) << lane;
        }
        Ok(taken)
    }

    /// All phis read before any writes.
    fn run_phis(
        &mut self,
        frame: &mut Frame,
        waiting: &Waiting,
        block: BlockId,
    ) -> Result<(), Reason> {
        let (body, mut results) = (frame.body, Vec::new());
        for phi in body.phis(block) {
            self.origin = body[phi].origin;
            self.count_steps(self.active.count())?;
            for lane in self.active.iter() {
                let pred = waiting.came_from[usize::from(lane)];
                let src = body[phi].phi_srcs().find(|&(own, _)| Some(own) == pred);
                let (_, def) = src.ok_or(Reason::Invalid("a phi that lacks a source".into()))?;
                results.push((phi, lane, Vector::from_slice(frame.get(def, lane))));
            }
        }
        results.iter().for_each(|(phi, lane, value)| frame.set(*phi, *lane, value));
        body.phis(block).for_each(|phi| self.report(frame, phi));
        Ok(())
    }

    fn jump(&mut self, waiting: &mut Waiting, jump: Jump) -> Result<(), Reason> {
        let lanes = std::mem::take(&mut self.active).0;
        match (jump, waiting.loops.last_mut()) {
            (Jump::Break, Some(open)) => open.broken.0 |= lanes,
            (Jump::Continue, Some(open)) => open.continued.0 |= lanes,
            (Jump::Break | Jump::Continue, None) => {
                return Err(Reason::Invalid("a jump outside its loop".into()));
            }
            (Jump::Return, _) => waiting.returned.0 |= lanes,
            (Jump::Halt | Jump::Abort, _) => {}
            (Jump::Goto(_) | Jump::GotoIf { .. }, _) => {
                return Err(Reason::NotModelled("unstructured control flow".into()));
            }
        }
        Ok(())
    }

    pub(super) fn report(&mut self, frame: &Frame, instr: InstrId) {
        if let Some(observe) = &mut self.observer {
            let (function, first_lane) = (frame.function, self.memory.lane_of_run(0));
            observe(&Step { function, instr, active: self.active, first_lane, frame });
        }
    }
}
