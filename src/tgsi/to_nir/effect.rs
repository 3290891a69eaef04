//! Discards, barriers, vertices and subgroup operations.

use itertools::Itertools;
use nir_ir::{AluOp, DefId, IndexKey, Intrinsic, IntrinsicOp, Scope};

use super::{Translated, Translator, unsupported, written};
use crate::membar;
use crate::{Instruction, Opcode};

impl Translator<'_> {
    pub(super) fn effect(&mut self, instruction: &Instruction) -> Translated<Option<DefId>> {
        use {IntrinsicOp::*, Opcode::*};
        match instruction.opcode {
            NOP => {}
            KILL => self.perform(Intrinsic::new(Terminate), []),
            DEMOTE => self.perform(Intrinsic::new(Demote), []),
            KILL_IF => self.kill_if(instruction)?,
            BARRIER => self.perform(
                Intrinsic::new(Barrier).with(IndexKey::ExecutionScope, Scope::Workgroup),
                [],
            ),
            MEMBAR => self.order_memory(instruction),
            EMIT | ENDPRIM => {
                let stream = self.immediate(instruction, 0, 0)?;
                if instruction.opcode == EMIT {
                    self.hand_on_outputs(stream)?;
                }
                let op = if instruction.opcode == EMIT { EmitVertex } else { EndPrimitive };
                self.perform(Intrinsic::new(op).with(IndexKey::StreamId, i64::from(stream)), []);
            }
            _ => return self.query(instruction).map(Some),
        }
        Ok(None)
    }

    fn query(&mut self, instruction: &Instruction) -> Translated<DefId> {
        use {IntrinsicOp::*, Opcode::*};
        let mask = written(instruction);
        let (op, width) = match instruction.opcode {
            READ_HELPER => (IsHelperInvocation, 1),
            CLOCK => (ShaderClock, 2),
            BALLOT => (Ballot, 2),
            VOTE_ANY => (VoteAny, 1),
            VOTE_ALL => (VoteAll, 1),
            VOTE_EQ => (VoteIeq, 1),
            FBFETCH => {
                let color = self.fetch_framebuffer(instruction.srcs[0].register)?;
                return Ok(self.written_of(color, mask));
            }
            READ_FIRST | READ_INVOC => {
                let value = self.source(instruction, 0, mask.channels())?;
                let names_lane = instruction.opcode == READ_INVOC;
                let lane = names_lane.then(|| self.source(instruction, 1, [0])).transpose()?;
                let op = if names_lane { ReadInvocation } else { ReadFirstInvocation };
                let srcs = [value].into_iter().chain(lane);
                return Ok(self.load(Intrinsic::new(op), srcs, mask.len() as u8));
            }
            opcode => return Err(unsupported(opcode)),
        };
        let src = instruction.srcs.first().map(|_| self.source(instruction, 0, [0])).transpose()?;
        let value =
            self.load(Intrinsic::new(op).with(IndexKey::MemoryScope, Scope::Subgroup), src, width);
        Ok(self.written_of(value, mask))
    }

    fn kill_if(&mut self, instruction: &Instruction) -> Translated {
        let swizzle = instruction.srcs[0].swizzle;
        let mut any = None;
        for lane in (0..4).unique_by(|&lane| swizzle.get(lane)) {
            let value = self.source(instruction, 0, [lane])?;
            let is_negative = self.b.alu_imm(AluOp::Flt, value, 0);
            any = Some(any.map_or(is_negative, |any| self.b.alu(AluOp::Ior, [any, is_negative])));
        }
        self.perform(Intrinsic::new(IntrinsicOp::TerminateIf), any);
        Ok(())
    }

    /// A mask that is computed may name any kind of memory.
    fn order_memory(&mut self, instruction: &Instruction) {
        let mask = self.immediate(instruction, 0, 0).unwrap_or(membar::ALL);
        let modes =
            membar::MODES.iter().filter(|(mode, bits)| mask & bits != 0 && *mode != "global");
        let scope = if mask & membar::THREAD_GROUP != 0 { Scope::Workgroup } else { Scope::Device };
        if mask & membar::ALL != 0 {
            let barrier = Intrinsic::new(IntrinsicOp::Barrier)
                .with(IndexKey::MemoryScope, scope)
                .with(IndexKey::MemorySemantics, "ACQ|REL")
                .with(IndexKey::MemoryModes, &*modes.map(|own| own.0).join("|"));
            self.perform(barrier, []);
        }
    }
}
