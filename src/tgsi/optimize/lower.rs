//! Writes a [`Body`] back into its program.

use super::allocate::Allocation;
use super::body::{Body, Op, Operand, Value};
use super::immediates::Immediates;
use super::lift::Arrays;
use crate::{Declaration, Dst, File, ImmediateType, Instruction, Program, Register, Src, Swizzle};
use nir_settings::tgsi::Target;

pub(super) fn lower(
    program: &mut Program,
    body: &Body,
    allocation: &Allocation,
    arrays: &Arrays,
    target: &Target,
) {
    let temporaries = declare_temporaries(arrays, allocation.register_count);
    let lowerer = Lowerer {
        body,
        allocation,
        arrays,
        moved_arrays: &temporaries[..arrays.0.len()],
        immediates: Immediates::pack(body),
    };
    let lower_op = |op: &Op| lowerer.instruction(op, &program.instructions[op.original]);
    program.instructions = body.ops.iter().map(lower_op).collect();
    // As integers, floats print exactly.
    let ty = if target.native_integers { ImmediateType::Uint32 } else { ImmediateType::Flt32 };
    program.immediates = lowerer.immediates.declarations(ty);
    let declarations = &mut program.declarations;
    let at = declarations.iter().position(|d| d.file == File::Temp).unwrap_or(declarations.len());
    declarations.retain(|declaration| declaration.file != File::Temp);
    declarations.splice(at..at, temporaries);
    program.link_branches();
}

/// The arrays, and then the plain temporaries.
fn declare_temporaries(arrays: &Arrays, plain_count: usize) -> Vec<Declaration> {
    let plain =
        (plain_count as u32).checked_sub(1).map(|last| Declaration::new(File::Temp, 0, last));
    let mut next = 0u32;
    let place = |declaration: Declaration| {
        let first = next;
        next = first.saturating_add(declaration.register_count() as u32);
        Declaration { first, last: next.saturating_sub(1), ..declaration }
    };
    arrays.0.iter().cloned().chain(plain).map(place).collect()
}

struct Lowerer<'a> {
    body: &'a Body,
    allocation: &'a Allocation,
    arrays: &'a Arrays,
    moved_arrays: &'a [Declaration],
    immediates: Immediates,
}

impl Lowerer<'_> {
    fn instruction(&self, op: &Op, original: &Instruction) -> Instruction {
        let (register, written) = self.locate(&op.dst);
        let dst = register
            .map(|register| Dst { register, mask: written.into_iter().flatten().collect() });
        let mut srcs = (0..op.srcs.len()).filter_map(|n| self.src(op, n, written));
        let src_count = op.opcode.info().srcs.len();
        Instruction {
            opcode: op.opcode,
            saturate: op.saturate,
            precise: op.precise,
            dsts: dst.into_iter().collect(),
            srcs: srcs.by_ref().take(src_count).collect(),
            offsets: srcs.collect(),
            label: None,
            ..original.clone()
        }
    }

    /// The register of an operand that is no constant, and the channel of each lane.
    fn locate(&self, operand: &Operand) -> (Option<Register>, [Option<u8>; 4]) {
        let first_plain = self.moved_arrays.last().map_or(0, |array| array.last as usize + 1);
        let place = |value| match value {
            Value::Temp(var, _) => {
                let (index, channel) = self.allocation.places[var];
                Some((Register::new(File::Temp, (first_plain + index) as i32), channel))
            }
            Value::Fixed(id, channel) => Some((self.moved(self.body.fixed[id].register), channel)),
            Value::Const(_) => None,
        };
        let places = operand.lanes.map(|lane| place(lane?));
        (places.iter().flatten().next().map(|place| place.0), places.map(|place| Some(place?.1)))
    }

    fn moved(&self, mut register: Register) -> Register {
        if register.file == File::Temp
            && let Some(at) = self.arrays.position(&register)
        {
            let shift = self.moved_arrays[at].first.wrapping_sub(self.arrays.0[at].first);
            register.index.offset = register.index.offset.wrapping_add_unsigned(shift);
        }
        register
    }

    fn src(&self, op: &Op, n: usize, written: [Option<u8>; 4]) -> Option<Src> {
        let operand @ &Operand { negate, absolute, .. } = &op.srcs[n];
        let (register, mut channels) = match operand.is_const() {
            true => {
                let (index, channels) = self.immediates.locate(op, n);
                (Some(Register::new(File::Imm, index as i32)), channels)
            }
            false => self.locate(operand),
        };
        if op.is_per_lane() {
            let lane_of = |channel| written.iter().position(|&to| to == Some(channel));
            channels = [0, 1, 2, 3].map(|channel| channels[lane_of(channel)?]);
        }
        let swizzle = complete(channels, op.is_src_pinned(n));
        Some(Src { register: register?, swizzle, negate, absolute })
    }
}

/// Fills the unused places of a swizzle with channels that are read anyway.
fn complete(channels: [Option<u8>; 4], in_pairs: bool) -> Swizzle {
    let mut last = channels.iter().flatten().next().copied().unwrap_or(0);
    Swizzle(std::array::from_fn(|n| {
        last = channels[n].or(channels[n ^ 2].filter(|_| in_pairs)).unwrap_or(last);
        last
    }))
}
