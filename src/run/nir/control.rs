//! Control flow under an execution mask. Both branches of an `if` run, each with its own lanes, and
//! a loop repeats until every lane has left it.

use cranelift_entity::EntityRef;

use super::{At, Frame, Lanes, Step, Wave};
use crate::value::Vector;
use crate::{MAX_VALUES, Reason, Value};
use nir_ir::{BlockId, CfEvent, IfId, InstrId, InstrKind, Jump};

/// Shaders cannot recurse, so real call chains are short.
const MAX_CALL_DEPTH: usize = 64;

/// The lanes of one call that wait for others.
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
    pub(super) fn run_entry(&mut self) -> Result<(), Reason> {
        let shader = &*self.executable.shader;
        let entry = shader.entry_index().ok_or(Reason::Invalid("a shader with no code".into()))?;
        shader.globals.iter().try_for_each(|&var| self.initialize(var))?;
        self.call(entry, Vec::new())
    }

    fn call(&mut self, function: usize, args: Vec<Vec<Vector>>) -> Result<(), Reason> {
        let mut frame = self.new_frame(function, args)?;
        let (body, size) = (frame.body, frame.values.len());
        let came_from = vec![None; self.width.into()];
        let mut waiting =
            Waiting { ifs: Vec::new(), loops: Vec::new(), returned: Lanes(0), came_from };
        let mut event = Some(CfEvent::Block(body.start_block()));
        (self.depth, self.held) = (self.depth + 1, self.held + size);
        while let Some(current) = event {
            self.count_steps(self.active.count().max(1))?;
            let target = self.pass(&mut frame, &mut waiting, current)?;
            event = target.map(CfEvent::Block).or_else(|| body.event_after(current));
        }
        (self.depth, self.held) = (self.depth - 1, self.held - size);
        self.active.0 |= waiting.returned.0;
        Ok(())
    }

    fn new_frame(&mut self, function: usize, args: Vec<Vec<Vector>>) -> Result<Frame<'a>, Reason> {
        let (callee, code) =
            (&self.executable.shader.functions[function], &self.executable.code[function]);
        let (Some(body), Some(code)) = (&callee.body, code) else {
            return Err(Reason::Invalid(format!(
                "`{}`, which has no body",
                callee.name.escape_debug()
            )));
        };
        if self.depth == MAX_CALL_DEPTH {
            return Err(Reason::Invalid(format!("calls nested more than {MAX_CALL_DEPTH} deep")));
        }
        let size = code.values_per_lane() * usize::from(self.width);
        if self.held + size > MAX_VALUES {
            return Err(Reason::SizeLimit(MAX_VALUES));
        }
        self.count_steps(size as u64 / 256)?;
        let mut frame =
            Frame { function, body, code, values: vec![Value::undefined(32); size], args };
        body.locals.iter().try_for_each(|&var| self.initialize(var))?;
        for id in (0..body.instr_capacity()).map(InstrId::new) {
            let is_outside = matches!(body[id].kind, InstrKind::External | InstrKind::Const(_));
            if is_outside && body.block_of(id).is_none() && body.is_used(id) {
                self.execute(&mut frame, id)?;
            }
        }
        Ok(frame)
    }

    pub(super) fn count_steps(&mut self, steps: u64) -> Result<(), Reason> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > self.options.max_steps {
            return Err(Reason::StepLimit(self.options.max_steps));
        }
        if self.memory.size() > MAX_VALUES {
            return Err(Reason::SizeLimit(MAX_VALUES));
        }
        self.options.cancel.check().map_err(|_| Reason::Cancelled)
    }

    /// Handles one event. Returns the block to go on with, unless that is the next in the text.
    fn pass(
        &mut self,
        frame: &mut Frame,
        waiting: &mut Waiting,
        event: CfEvent,
    ) -> Result<Option<BlockId>, Reason> {
        let (body, is_idle) = (frame.body, self.active == Lanes(0));
        match event {
            CfEvent::If(id) if is_idle => return Ok(Some(body[id].after())),
            CfEvent::Loop(id) if is_idle => return Ok(Some(body[id].after())),
            CfEvent::Block(_) if is_idle => {}
            CfEvent::Block(block) => self.run_block(frame, waiting, block)?,
            CfEvent::If(id) => {
                let taken = self.condition(frame, id)?;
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

    fn run_block(
        &mut self,
        frame: &mut Frame,
        waiting: &mut Waiting,
        block: BlockId,
    ) -> Result<(), Reason> {
        let body = frame.body;
        self.run_phis(frame, waiting, block)?;
        self.active.iter().for_each(|lane| waiting.came_from[usize::from(lane)] = Some(block));
        for id in body.instrs_in(block).skip_while(|&id| body[id].is_phi()) {
            self.origin = body[id].origin;
            self.count_steps(self.active.count())?;
            match &body[id].kind {
                _ if self.active == Lanes(0) => break,
                InstrKind::Jump(jump) => self.jump(waiting, *jump)?,
                InstrKind::Call(call) if call.kind == nir_ir::CallKind::Direct => {
                    self.run_call(frame, id, &call.callee)?
                }
                _ => self.execute(frame, id)?,
            }
        }
        Ok(())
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

    fn run_call(&mut self, frame: &Frame, id: InstrId, callee: &str) -> Result<(), Reason> {
        let at = At { frame, id, instr: &frame.body[id], lane: 0 };
        let function = self.executable.shader.functions.iter().position(|own| own.name == callee);
        let args_of =
            |lane| at.instr.srcs().iter().map(|src| frame.get(src.def, lane).into()).collect();
        let args = (0..self.width).map(args_of).collect();
        self.call(function.ok_or_else(|| at.invalid("an undeclared function"))?, args)
    }

    pub(super) fn report(&mut self, frame: &Frame, instr: InstrId) {
        if let Some(observe) = &mut self.observer {
            observe(&Step { function: frame.function, instr, active: self.active, frame });
        }
    }
}
