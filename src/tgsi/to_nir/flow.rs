//! Branches, loops, switches and subroutines.
//!
//! A switch is a loop that runs once, so that `BRK` leaves it. Each case is an `if` on a flag that
//! stays set from the matching case on. A subroutine is a function.

use std::ops::Range;

use nir_ir::{
    AluOp, Builder, Call, CallKind, ComponentMask, Cursor, DefId, GlslType, IfId, InstrKind, Jump,
    LoopId, Origin, Stage, VarId, VarMode, Variable,
};
use smol_str::{SmolStr, format_smolstr};

use super::{Obstacle, Translated, Translator};
use crate::{Instruction, Kind, Opcode, Program};

/// A construct whose end is yet to come.
#[derive(Clone, Copy)]
pub(super) enum Open {
    If(IfId),
    Loop(LoopId),
    Switch(Switch),
}

#[derive(Clone, Copy)]
pub(super) struct Switch {
    once: LoopId,
    selector: DefId,
    no_case_matches: DefId,
    /// The present case, and whether it runs.
    case: Option<(IfId, DefId)>,
    /// Set by a `CONT`, which has to leave the switch first.
    continues: Option<VarId>,
}

pub(super) fn subroutine_name(label: usize) -> SmolStr {
    format_smolstr!("sub_{label}")
}

/// The instructions of the main program, then those of each subroutine.
pub(super) fn routines(program: &Program) -> Result<Vec<Range<usize>>, (Obstacle, Origin)> {
    let all = &program.instructions;
    let next = |opcode, from: usize| (from..all.len()).find(|&at| all[at].opcode == opcode);
    let mut end = next(Opcode::END, 0).unwrap_or(all.len());
    let main = 0..end;
    let mut routines = vec![main];
    while let Some(start) = next(Opcode::BGNSUB, end) {
        let unended =
            (Obstacle::Invalid("a subroutine that does not end".into()), all[start].origin);
        end = next(Opcode::ENDSUB, start).ok_or(unended)?;
        routines.push(start + 1..end);
    }
    Ok(routines)
}

/// The places of those instructions that are in no construct which opens among them.
fn outermost(instructions: &[Instruction]) -> impl Iterator<Item = usize> {
    use Opcode::*;
    let mut depth = 0usize;
    (0..instructions.len()).filter(move |&at| {
        let is_outermost = depth == 0;
        match instructions[at].opcode {
            IF | UIF | BGNLOOP | SWITCH => depth += 1,
            ENDIF | ENDLOOP | ENDSWITCH => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outermost
    })
}

impl Translator<'_> {
    pub(super) fn routine(&mut self, range: Range<usize>) -> Translated {
        use Opcode::*;
        let all = &self.context.program.instructions;
        let mut rest = &all[range.clone()];
        while let Some((instruction, following)) = rest.split_first() {
            (self.b.origin, rest) = (instruction.origin, following);
            if !instruction.is_well_formed() {
                let what = "an unknown opcode, or the wrong number of operands";
                return Err(Obstacle::Invalid(what.into()));
            }
            match instruction.opcode.info().kind {
                Kind::Flow => self.flow(instruction, rest)?,
                _ => self.instruction(range.end - rest.len() - 1, instruction)?,
            }
            // Nothing reaches what follows a jump or stands before the first case.
            if matches!(instruction.opcode, BRK | CONT | RET | END | SWITCH) {
                let is_reached = |&at: &usize| {
                    matches!(rest[at].opcode, ELSE | ENDIF | ENDLOOP | CASE | DEFAULT | ENDSWITCH)
                };
                rest = &rest[outermost(rest).find(is_reached).unwrap_or(rest.len())..];
            }
        }
        if !self.open.is_empty() {
            return Err(Obstacle::Invalid("a branch or loop that does not end".into()));
        }
        self.b.origin = all.get(range.end).map_or(Origin::NONE, |end| end.origin);
        let has_left = self.b.body.jump(self.b.body.top().last).is_some();
        if self.is_main && !has_left { self.finish_outputs() } else { Ok(()) }
    }

    /// A geometry shader hands on its outputs with each vertex instead.
    fn finish_outputs(&mut self) -> Translated {
        if self.shader.stage == Some(Stage::Geometry) { Ok(()) } else { self.hand_on_outputs(0) }
    }

    fn flow(&mut self, instruction: &Instruction, rest: &[Instruction]) -> Translated {
        use Opcode::*;
        match (instruction.opcode, self.open.last().copied()) {
            (IF | UIF, _) => {
                let condition = self.condition(instruction)?;
                self.open.push(Open::If(self.b.push_if(condition)));
            }
            (ELSE, Some(Open::If(id))) => self.b.push_else(id),
            (ENDIF, Some(Open::If(id))) => {
                self.open.pop();
                self.b.pop_if(id);
            }
            (BGNLOOP, _) => {
                let id = self.push_loop();
                self.open.push(Open::Loop(id));
            }
            (ENDLOOP, Some(Open::Loop(id))) => self.pop_loop(id),
            (SWITCH, _) => self.begin_switch(instruction, rest)?,
            (CASE | DEFAULT, Some(Open::Switch(switch))) => self.begin_case(instruction, switch)?,
            (ENDSWITCH, Some(Open::Switch(switch))) => self.end_switch(switch)?,
            (BRK, _) => self.leave()?,
            (BREAKC, _) => {
                let condition = self.condition(instruction)?;
                let branch = self.b.push_if(condition);
                self.leave()?;
                self.b.pop_if(branch);
            }
            (CONT, _) => self.repeat()?,
            (CAL, _) => self.call(instruction)?,
            (RET, _) if !self.is_main => _ = self.b.jump(Jump::Return),
            (RET | END, _) => {
                self.finish_outputs()?;
                self.b.jump(if self.is_main { Jump::Return } else { Jump::Halt });
            }
            (opcode, _) => return Err(Obstacle::Invalid(format!("an unmatched `{opcode}`"))),
        }
        Ok(())
    }

    fn condition(&mut self, instruction: &Instruction) -> Translated<DefId> {
        let value = self.source(instruction, 0, [0])?;
        let is_float = instruction.opcode == Opcode::IF;
        Ok(if is_float { self.b.alu_imm(AluOp::Fneu, value, 0) } else { value })
    }

    fn push_loop(&mut self) -> LoopId {
        let id = self.b.body.insert_loop(self.b.cursor, self.b.origin);
        self.b.cursor = Cursor::BlockEnd(self.b.body[id].header());
        id
    }

    fn pop_loop(&mut self, id: LoopId) {
        self.open.pop();
        self.b.cursor = Cursor::BlockEnd(self.b.body[id].after());
    }

    /// The place in `open` of the innermost loop or switch.
    fn innermost_loop(&self) -> Translated<usize> {
        let found = self.open.iter().rposition(|open| !matches!(open, Open::If(_)));
        found.ok_or_else(|| Obstacle::Invalid("a jump outside a loop".into()))
    }

    fn leave(&mut self) -> Translated {
        self.innermost_loop()?;
        self.b.jump(Jump::Break);
        Ok(())
    }

    fn repeat(&mut self) -> Translated {
        let at = self.innermost_loop()?;
        let Open::Switch(mut switch) = self.open[at] else {
            self.b.jump(Jump::Continue);
            return Ok(());
        };
        let flag = *switch.continues.get_or_insert_with(|| {
            let name = format_smolstr!("continue_{}", self.b.body.locals.len());
            let flag = Variable::new(name, VarMode::FunctionTemp, GlslType::from_name("bool"));
            let id = self.shader.variables.push(flag);
            self.b.body.locals.push(id);
            let before = Cursor::BlockEnd(self.b.body[switch.once].before());
            let b = &mut Builder::new(self.b.body, before, self.b.origin);
            set_flag(b, id, &self.shader.variables[id], false);
            id
        });
        self.open[at] = Open::Switch(switch);
        set_flag(&mut self.b, flag, &self.shader.variables[flag], true);
        self.leave()
    }

    fn begin_switch(&mut self, instruction: &Instruction, rest: &[Instruction]) -> Translated {
        let selector = self.source(instruction, 0, [0])?;
        let mut no_case_matches = self.b.bool(true);
        let own =
            outermost(rest).map(|at| &rest[at]).take_while(|own| own.opcode != Opcode::ENDSWITCH);
        for case in own.filter(|own| own.opcode == Opcode::CASE && own.is_well_formed()) {
            let label = self.source(case, 0, [0])?;
            let differs = self.b.alu(AluOp::Ine, [selector, label]);
            no_case_matches = self.b.alu(AluOp::Iand, [no_case_matches, differs]);
        }
        let once = self.push_loop();
        let switch = Switch { once, selector, no_case_matches, case: None, continues: None };
        self.open.push(Open::Switch(switch));
        Ok(())
    }

    fn begin_case(&mut self, instruction: &Instruction, switch: Switch) -> Translated {
        switch.case.iter().for_each(|&(branch, _)| self.b.pop_if(branch));
        let mut runs = switch.no_case_matches;
        if instruction.opcode == Opcode::CASE {
            let label = self.source(instruction, 0, [0])?;
            runs = self.b.alu(AluOp::Ieq, [switch.selector, label]);
        }
        if let Some((_, falls_through)) = switch.case {
            runs = self.b.alu(AluOp::Ior, [falls_through, runs]);
        }
        self.open.pop();
        self.open.push(Open::Switch(Switch { case: Some((self.b.push_if(runs), runs)), ..switch }));
        Ok(())
    }

    fn end_switch(&mut self, switch: Switch) -> Translated {
        switch.case.iter().for_each(|&(branch, _)| self.b.pop_if(branch));
        self.leave()?;
        self.pop_loop(switch.once);
        if let Some(flag) = switch.continues {
            let flag = self.b.deref_var(flag, &self.shader.variables[flag]);
            let continues = self.b.load_deref(flag);
            let branch = self.b.push_if(continues);
            self.repeat()?;
            self.b.pop_if(branch);
        }
        Ok(())
    }

    fn call(&mut self, instruction: &Instruction) -> Translated {
        let all = &self.context.program.instructions;
        let label = instruction.label.map(|label| label as usize);
        let starts_subroutine =
            |&label: &usize| all.get(label).is_some_and(|own| own.opcode == Opcode::BGNSUB);
        let label = label
            .filter(starts_subroutine)
            .ok_or_else(|| Obstacle::Invalid("a `CAL` whose label is no `BGNSUB`".into()))?;
        let call = Call { callee: subroutine_name(label), kind: CallKind::Direct };
        self.b.instr(InstrKind::Call(call.into()), [], None);
        Ok(())
    }
}

fn set_flag(b: &mut Builder, id: VarId, flag: &Variable, value: bool) {
    let (deref, value) = (b.deref_var(id, flag), b.bool(value));
    b.store_deref(deref, value, ComponentMask::first(1));
}
