//! Which part of the emitter takes an intrinsic, and those that are one instruction.

use super::{Emitted, Emitter};
use crate::{Opcode, Src, Swizzle, WriteMask};
use crate::{membar, semantics};
use nir_ir::{IndexKey, InstrId, Intrinsic, IntrinsicOp, Scope, Stage};

/// The opcode that takes the intrinsic's sources as they are.
fn direct_opcode(op: IntrinsicOp) -> Option<Opcode> {
    use IntrinsicOp::*;
    Some(match op {
        Demote => Opcode::DEMOTE,
        Terminate | Discard => Opcode::KILL,
        IsHelperInvocation => Opcode::READ_HELPER,
        VoteAll => Opcode::VOTE_ALL,
        VoteAny => Opcode::VOTE_ANY,
        VoteIeq => Opcode::VOTE_EQ,
        Ballot => Opcode::BALLOT,
        ReadFirstInvocation => Opcode::READ_FIRST,
        ReadInvocation => Opcode::READ_INVOC,
        Ddx | DdxCoarse => Opcode::DDX,
        DdxFine => Opcode::DDX_FINE,
        Ddy | DdyCoarse => Opcode::DDY,
        DdyFine => Opcode::DDY_FINE,
        ShaderClock => Opcode::CLOCK,
        _ => return None,
    })
}

impl Emitter<'_> {
    pub(super) fn emit_intrinsic(&mut self, id: InstrId, intrinsic: &Intrinsic) -> Emitted {
        use IntrinsicOp::*;
        if let Some(opcode) = direct_opcode(intrinsic.op) {
            return self.emit_direct(id, opcode);
        }
        if let Some(name) = semantics::system_value(intrinsic.op) {
            return self.emit_system_value(id, name);
        }
        match intrinsic.op {
            // These are folded into their neighbours.
            DeclReg | LoadReg | LoadRegIndirect | StoreReg | StoreRegIndirect => Ok(()),
            LoadBarycentricPixel | LoadBarycentricCentroid | LoadBarycentricSample => Ok(()),
            LoadBarycentricAtSample | LoadBarycentricAtOffset => {
                let place = self.src(self.body[id].src(0))?;
                self.copy(id, place)
            }
            LoadFragCoordXy => self.emit_frag_coord(id, 0),
            LoadFragCoordZ => self.emit_frag_coord(id, 2),
            LoadFragCoordW => self.emit_frag_coord(id, 3),
            LoadFragCoordZw => self.emit_frag_coord(id, intrinsic.component()),
            LoadFragCoordWRcp => {
                let w = self.frag_coord(id, 3);
                self.compute(id, Opcode::RCP, [w])
            }
            LoadUboVec4 => self.emit_load_constant(id, intrinsic),
            LoadInput | LoadPerVertexInput | LoadInterpolatedInput => {
                self.emit_load_input(id, intrinsic)
            }
            StoreOutput | StorePerVertexOutput => self.emit_store_output(id),
            LoadOutput | LoadPerVertexOutput => self.emit_load_output(id, intrinsic),
            TerminateIf | DiscardIf => self.emit_kill_if(id),
            EmitVertex => self.emit_with_word(Opcode::EMIT, intrinsic.int(IndexKey::StreamId)),
            EndPrimitive => self.emit_with_word(Opcode::ENDPRIM, intrinsic.int(IndexKey::StreamId)),
            Barrier => self.emit_barrier(intrinsic),
            ControlBarrier => self.emit_direct(id, Opcode::BARRIER),
            op if membar::of_old(op) != 0 => {
                self.emit_with_word(Opcode::MEMBAR, Some(membar::of_old(op).into()))
            }
            _ => self.emit_memory_access(id, intrinsic),
        }
    }

    fn emit_direct(&mut self, id: InstrId, opcode: Opcode) -> Emitted {
        let instr = &self.body[id];
        let srcs: Vec<Src> =
            instr.srcs().iter().map(|src| self.src(src.def)).collect::<Emitted<_>>()?;
        let dst = instr.def.map(|_| self.dst(id)).transpose()?;
        self.push(opcode, dst, srcs);
        Ok(())
    }

    fn emit_frag_coord(&mut self, load: InstrId, first_channel: u8) -> Emitted {
        let part = self.frag_coord(load, first_channel);
        self.copy(load, part)
    }

    fn emit_with_word(&mut self, opcode: Opcode, word: Option<i64>) -> Emitted {
        let word = self.uint(word.unwrap_or(0) as u32)?;
        self.push(opcode, None, [word]);
        Ok(())
    }

    /// `KILL_IF` looks for a negative float.
    fn emit_kill_if(&mut self, id: InstrId) -> Emitted {
        let mut condition = self.src(self.body[id].src(0))?;
        if self.target.native_integers {
            let as_float = self.temporary().masked(WriteMask::X);
            let srcs = [condition.swizzled(Swizzle::splat(0)), self.float(1.0)?];
            self.push(Opcode::AND, as_float, srcs);
            condition = as_float.register.into();
        }
        self.push(Opcode::KILL_IF, None, [condition.swizzled(Swizzle::splat(0)).negated()]);
        Ok(())
    }

    fn emit_barrier(&mut self, barrier: &Intrinsic) -> Emitted {
        let scope = |key| barrier.get::<Scope>(key).filter(|&scope| scope != Scope::None);
        let modes =
            membar::MODES.iter().filter(|(mode, _)| barrier.has(IndexKey::MemoryModes, mode));
        let modes = modes.fold(0, |all, (_, bits)| all | bits);
        if let Some(scope) = scope(IndexKey::MemoryScope).filter(|_| modes != 0) {
            let more = match self.stage {
                Stage::Compute if scope == Scope::Workgroup => membar::THREAD_GROUP,
                Stage::Compute => 0,
                _ if self.target.full_memory_barriers => membar::ALL,
                _ => 0,
            };
            self.emit_with_word(Opcode::MEMBAR, Some((modes | more).into()))?;
        }
        if scope(IndexKey::ExecutionScope).is_some() {
            self.push(Opcode::BARRIER, None, []);
        }
        Ok(())
    }
}
