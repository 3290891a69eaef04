//! The most that an unsigned 32-bit value can be, from its opcode and the bounds of its sources.

use rustc_hash::FxHashMap;

use nir_ir::{AluOp, Body, Channel, IndexKey, InstrKind, Intrinsic, IntrinsicOp};

/// A value this many instructions away is taken to have no bound.
const DEPTH: u8 = 12;

const MOST_LANES: u32 = 128;

pub(super) struct UpperBounds {
    workgroup_size: Option<[u32; 3]>,
    known: FxHashMap<Channel, u32>,
}

impl UpperBounds {
    /// For one body. `workgroup_size` is `None` unless it is fixed.
    pub(super) fn new(workgroup_size: Option<[u32; 3]>) -> Self {
        Self { workgroup_size, known: FxHashMap::default() }
    }

    pub(super) fn of(&mut self, body: &Body, value: Channel) -> u32 {
        self.within(body, value, DEPTH)
    }

    fn within(&mut self, body: &Body, value: Channel, depth: u8) -> u32 {
        let value = body.chase_movs(value);
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let bound = match &body[value.def].kind {
            _ if body.bit_size(value.def) != 32 => None,
            InstrKind::Const(_) => constant(body, value),
            InstrKind::Intrinsic(load) => self.of_load(load, value.component),
            InstrKind::Alu(alu) if depth > 0 => self.of_alu(body, alu.op, value, depth - 1),
            _ => None,
        };
        *self.known.entry(value).or_insert(bound.unwrap_or(u32::MAX))
    }

    fn of_load(&self, load: &Intrinsic, component: u8) -> Option<u32> {
        use IntrinsicOp::*;
        let count = match load.op {
            LoadLocalInvocationId => *self.workgroup_size?.get(usize::from(component))?,
            LoadLocalInvocationIndex => {
                self.workgroup_size?.into_iter().try_fold(1, u32::checked_mul)?
            }
            LoadSubgroupInvocation => MOST_LANES,
            _ => {
                let stated = load.int(IndexKey::ArgUpperBoundU32Amd)?;
                return u32::try_from(stated).ok().filter(|&bound| bound != 0);
            }
        };
        count.checked_sub(1)
    }

    fn of_alu(&mut self, body: &Body, op: AluOp, value: Channel, depth: u8) -> Option<u32> {
        use AluOp::*;
        let src = |index: usize| body[value.def].srcs()[index].channel(value.component);
        let mut most = |index| self.within(body, src(index), depth);
        let amount = |index| Some(constant(body, src(index))? % 32);
        let ones_up_to = |value: u32| u32::MAX.checked_shr(value.leading_zeros()).unwrap_or(0);
        match op {
            Iadd => most(0).checked_add(most(1)),
            Imul => most(0).checked_mul(most(1)),
            Ishl => most(0).checked_mul(1 << most(1).min(31)),
            Ushr => Some(most(0) >> amount(1).unwrap_or(0)),
            Iand | Umin => Some(most(0).min(most(1))),
            Ior | Ixor => Some(ones_up_to(most(0) | most(1))),
            Umax => Some(most(0).max(most(1))),
            Bcsel => Some(most(1).max(most(2))),
            Udiv => most(0).checked_div(constant(body, src(1))?),
            Umod => constant(body, src(1))?.checked_sub(1),
            Ubfe => Some((1 << amount(2)?) - 1),
            ExtractU8 => Some(u8::MAX.into()),
            ExtractU16 => Some(u16::MAX.into()),
            B2i32 => Some(1),
            _ => None,
        }
    }
}

pub(super) fn constant(body: &Body, value: Channel) -> Option<u32> {
    body.const_scalar(body.chase_movs(value))?.as_uint().try_into().ok()
}
