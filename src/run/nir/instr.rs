//! Executes one instruction in every active lane.

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};
use smol_str::{SmolStr, format_smolstr};

use super::{Access, At, Frame, Wave, subgroup, swizzled};
use crate::arithmetic::{self, componentwise};
use crate::value::Vector;
use crate::{Hazard, Quality, Reason, Region, Space, Value};
use nir_ir::{AluOp, DefId, IndexKey, InstrId, InstrKind, Intrinsic, IntrinsicOp, Scope};

/// What a family of intrinsics makes of an instruction: `None` if it is not one of them.
pub(super) type Handled = Result<Option<Vector>, Reason>;

impl Wave<'_, '_> {
    pub(super) fn execute(&mut self, frame: &mut Frame, id: InstrId) -> Result<(), Reason> {
        let instr = &frame.body[id];
        let shape = super::shape_of(frame.body, id);
        if instr.def.is_some() && (!shape.is_known() || shape.bit_size > 64) {
            return Err(Reason::Invalid("a value of unknown size".into()));
        }
        if let InstrKind::ParallelCopy(copy) = instr.kind {
            return if copy.joins_previous { Ok(()) } else { self.parallel_copy(frame, id) };
        }
        if !frame.code.shared.contains(id) {
            let is_pure =
                matches!(instr.kind, InstrKind::Alu(_) | InstrKind::Const(_) | InstrKind::Undef);
            let (mut last, mut value) = (None, Vector::new());
            for lane in self.active.iter() {
                let reads_alike = |last| {
                    let mut defs = instr.srcs().iter().map(|src| src.def);
                    defs.all(|def| frame.get(def, last) == frame.get(def, lane))
                };
                if !(is_pure && last.is_some_and(reads_alike)) {
                    let at = At { frame, id, instr, lane };
                    value = match self.evaluate(at) {
                        Err(Reason::NotModelled(what)) => self.stand_in(at, what)?,
                        result => result?,
                    };
                }
                frame.set(id, lane, &value);
                last = Some(lane);
            }
        } else if subgroup::is_barrier(instr) {
            self.barrier(instr.as_intrinsic());
        } else {
            let results = self.across_lanes(At { frame, id, instr, lane: 0 })?;
            self.active.iter().zip(results).for_each(|(lane, value)| frame.set(id, lane, &value));
        }
        if let Some(hazard) = self.memory.hazard.take() {
            self.outcome.hazard.get_or_insert((instr.origin, hazard));
        }
        self.report(frame, id);
        Ok(())
    }

    /// Before scopes came, only a barrier whose name says nothing of memory made waves wait.
    fn barrier(&mut self, barrier: Option<&Intrinsic>) {
        self.is_at_barrier =
            barrier.is_some_and(|own| match own.get::<Scope>(IndexKey::ExecutionScope) {
                Some(scope) => scope >= Scope::Workgroup,
                None => !own.op.name().contains("memory"),
            });
        self.memory.barrier(self.is_at_barrier);
    }

    fn evaluate(&mut self, at: At) -> Result<Vector, Reason> {
        match &at.instr.kind {
            InstrKind::Const(values) => Ok(values.iter().map(|&own| Value::exact(own)).collect()),
            InstrKind::Undef => Ok(at.each(|_| Value::undefined(at.bit_size()))),
            InstrKind::Alu(alu) => {
                let srcs = (0..at.instr.srcs().len()).map(|index| swizzled(at, index));
                let srcs = srcs.collect::<Result<SmallVec<[Vector; 3]>, _>>()?;
                if arithmetic::wraps(*alu, &srcs) {
                    self.memory.hazard = Some(Hazard::Wraps);
                }
                self.arithmetic.evaluate(*alu, at.instr.shape(), &srcs)
            }
            InstrKind::Intrinsic(intrinsic) => self.intrinsic(at, intrinsic),
            InstrKind::Deref(deref) => self.deref(at, deref),
            InstrKind::Tex(tex) => self.sample(at, tex),
            InstrKind::External => {
                let name = format_smolstr!("%{}", at.instr.def.map_or(0, |def| def.number));
                let access = self.start_of(Region::named(Space::System, name));
                Ok(self.load(at, access))
            }
            _ if at.instr.is_gap() => Err(Reason::Invalid("past lines that are left out".into())),
            _ => Err(at.not_modelled()),
        }
    }

    fn intrinsic(&mut self, at: At, intrinsic: &Intrinsic) -> Result<Vector, Reason> {
        let families = [
            Self::register,
            Self::variable,
            Self::payload,
            Self::io,
            Self::storage,
            Self::vendor,
            Self::image,
            Self::effect,
            Self::system_value,
        ];
        let result = families.iter().find_map(|family| family(self, at, intrinsic).transpose());
        result.unwrap_or_else(|| Err(at.not_modelled()))
    }

    fn register(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        if intrinsic.op == IntrinsicOp::DeclReg {
            return Ok(Some(Vector::new()));
        }
        let Some(reg) = at.frame.body.reg_access(at.id) else { return Ok(None) };
        let indirect = reg.indirect.map(|_| at.scalar(at.instr.srcs().len() - 1)).transpose()?;
        let access = self.element(at, reg.reg, reg.base, indirect)?;
        let modified = |mut value: Vector, modifiers: &[(IndexKey, AluOp)]| {
            for (_, op) in modifiers.iter().filter(|(key, _)| intrinsic.flag(*key)) {
                value = componentwise(*op, &[value])?;
            }
            Ok::<_, Reason>(value)
        };
        Ok(Some(if reg.value.is_some() {
            let value = modified(at.src(0)?.into(), &[(IndexKey::LegacyFsat, AluOp::Fsat)])?;
            self.store(at, access, &value)
        } else {
            let modifiers =
                [(IndexKey::LegacyFabs, AluOp::Fabs), (IndexKey::LegacyFneg, AluOp::Fneg)];
            modified(self.load(at, access), &modifiers)?
        }))
    }

    fn element(
        &mut self,
        at: At,
        reg: DefId,
        base: i64,
        indirect: Option<Value>,
    ) -> Result<Access, Reason> {
        const ELEMENT_BYTES: u64 = 8 * nir_ir::MAX_COMPONENTS as u64;
        let decl =
            at.frame.body.reg_decl(reg).ok_or_else(|| at.invalid("an undeclared register"))?;
        let indirect = indirect.unwrap_or(Value::uint(0, 32));
        let mut index = Value::uint(base.wrapping_add(indirect.scalar.as_int()) as u64, 64);
        if index.bits() >= decl.num_array_elems.max(1).into() {
            index = index.at_best(Quality::Undefined);
        }
        let number = (at.frame.function << 32 | reg.index()) as u64;
        let start = self.start_of(Region::indexed(Space::Register, number));
        Ok(start.offset(index.depending_on(indirect), ELEMENT_BYTES).in_words())
    }

    /// All entries read before any writes.
    fn parallel_copy(&mut self, frame: &mut Frame, first: InstrId) -> Result<(), Reason> {
        let body = frame.body;
        let entry = |id: InstrId| match body[id].kind {
            InstrKind::ParallelCopy(copy) if copy.joins_previous || id == first => Some((id, copy)),
            _ => None,
        };
        let entries = std::iter::successors(entry(first), |&(id, _)| entry(body.next_instr(id)?));
        let mut results = Vec::new();
        for ((id, copy), lane) in itertools::iproduct!(entries, self.active.iter()) {
            let at = At { frame, id, instr: &body[id], lane };
            let mut value = Vector::from_slice(at.src(0)?);
            if copy.src_is_reg {
                let access = self.element(at, at.instr.src(0), 0, None)?;
                let shape =
                    body.reg_decl(at.instr.src(0)).map(|decl| decl.shape).unwrap_or_default();
                value = self.load_shape(lane, access, shape);
            }
            results.push((id, lane, value));
        }
        for (id, lane, value) in results {
            frame.set(id, lane, &value);
            if let Some(reg) = body[id].srcs().get(1) {
                let at = At { frame, id, instr: &body[id], lane };
                let access = self.element(at, reg.def, 0, None)?;
                self.store(at, access, &value);
            }
        }
        Ok(())
    }

    /// Intrinsics that steer the invocation.
    fn effect(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        let (lane, name) = (at.lane, intrinsic.op.name());
        match name {
            "terminate" | "terminate_if" | "discard" | "discard_if" | "demote" | "demote_if" => {
                let condition =
                    if name.ends_with("_if") { at.scalar(0)? } else { Value::bool(true, 1) };
                self.steer_by(condition);
                if condition.scalar.as_bool() {
                    self.discard(lane, name.starts_with("demote"));
                }
            }
            "emit_vertex"
            | "emit_vertex_with_counter"
            | "end_primitive"
            | "end_primitive_with_counter" => {
                let stream = at.index(IndexKey::StreamId);
                let count = &mut self.emit_counts[usize::from(lane)];
                self.memory.emit(lane, *count, stream, name.starts_with("emit"));
                *count += 1;
                let name = format_smolstr!("counters{}", *count - 1);
                self.export_sources(at, name)?;
            }
            "is_helper_invocation" | "load_helper_invocation" => {
                let is_helper = self.helpers.contains(lane.into());
                return Ok(Some(smallvec![Value::bool(is_helper, at.bit_size())]));
            }
            "load_param" => {
                let index = at.index(IndexKey::ParamIdx) as usize;
                let arg = at.frame.args.get(usize::from(lane)).and_then(|args| args.get(index));
                return arg.cloned().map(Some).ok_or_else(|| at.invalid("no argument"));
            }
            "set_vertex_and_primitive_count" => {
                self.export_sources(at, format_smolstr!("counts{}", at.index(IndexKey::StreamId)))?;
            }
            "nop" | "nop_amd" | "begin_invocation_interlock" | "end_invocation_interlock" => {}
            _ => return Ok(None),
        }
        Ok(Some(Vector::new()))
    }

    fn export_sources(&mut self, at: At, name: SmolStr) -> Result<Vector, Reason> {
        let values = (0..at.instr.srcs().len()).map(|index| at.scalar(index));
        let access = self.start_of(Region::named(Space::Export, name)).in_words();
        Ok(self.store(at, access, &values.collect::<Result<Vector, _>>()?))
    }

    fn discard(&mut self, lane: u8, keeps_running: bool) {
        let flag = self.memory.start_of(Region::of(Space::Discarded));
        self.memory.store(flag, lane, false, Value::bool(true, 32));
        self.helpers.0 |= 1 << lane;
        if !keeps_running {
            self.active.0 &= !(1 << lane);
        }
    }
}
