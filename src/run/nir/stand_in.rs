//! Instructions whose meaning is not known, for comparing two shaders that both have them.
//!
//! A result is an input that is named by everything on which it may depend, and an effect is an
//! output that holds the sources. Equal outcomes then hold for any meaning; others prove nothing.

use std::hash::BuildHasher;

use nir_ir::InstrKind;
use rustc_hash::FxBuildHasher;

use super::{Access, At, Wave};
use crate::seeds::Usage;
use crate::value::Vector;
use crate::{Quality, Reason, Region, Space, Value, mix};

impl Wave<'_, '_> {
    pub(super) fn stand_in(&mut self, at: At, what: String) -> Result<Vector, Reason> {
        let (is_pure, has_effect) = match &at.instr.kind {
            _ if !self.options.has_stand_ins => return Err(Reason::NotModelled(what)),
            InstrKind::Alu(_) | InstrKind::Tex(_) => (true, false),
            InstrKind::Intrinsic(own) => (own.op.info().can_reorder, !own.op.info().can_eliminate),
            InstrKind::Opaque(_) => (false, true),
            _ => return Err(Reason::NotModelled(what)),
        };
        let mut srcs = Vector::new();
        for (index, src) in at.instr.srcs().iter().enumerate() {
            // A pointer's bits mean something in one run only.
            if at.frame.body[src.def].as_deref().is_some() {
                return Err(Reason::NotModelled(what));
            }
            srcs.extend(super::swizzled(at, index)?);
        }
        self.outcome.stand_in.get_or_insert(what);
        let mut key = FxBuildHasher.hash_one(&at.instr.kind);
        if !is_pure {
            key = mix(mix(key, self.stores), self.active.0);
        }
        let name = at.instr.opcode_name();
        if has_effect {
            self.stores += 1;
            let region = Region { name: name.into(), ..Region::indexed(Space::Export, key) };
            let start = self.memory.start_of(region);
            for (slot, &value) in (0..).zip([Value::uint(1, 32)].iter().chain(&srcs)) {
                self.memory.store(start.plus(slot * 8), at.lane, false, value);
                self.note_result(at, slot as u8, start.plus(slot * 8), value);
            }
        }
        // Backends pad operands with undefs, which leave the result defined.
        srcs.retain(|value| value.quality != Quality::Undefined);
        let key = srcs.iter().fold(key, |key, value| mix(key, value.bits()));
        if at.instr.def.is_some() && srcs.iter().any(|own| own.quality == Quality::Rounded) {
            self.outcome.made_up_from = mix(self.outcome.made_up_from, key);
        }
        let basis = srcs.iter().fold(Value::uint(0, 32), |basis, &own| basis.depending_on(own));
        let region = Region { name: name.into(), ..Region::indexed(Space::System, key) };
        let usage = Usage { differs_by_lane: !is_pure, is_limited: true, ..Usage::default() };
        let access = self.start_of(region).in_words();
        Ok(self.load(at, Access { basis, usage, ..access }))
    }
}
