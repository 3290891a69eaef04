//! Simplifies the indices of constants.
//!
//! An array index reaches `UARL` as a byte offset turned back into a slot: `(i * 16 + c) / 16`.
//! The `UARL` can load `i` itself, with `c / 16` added in the brackets, and then serves every row
//! of a matrix. The two differ only where `i` is so far out of bounds that the product wraps.

use rustc_hash::FxHashMap;

use super::body::{Body, Fixed, FixedId, Op, Operand, Value, Var};
use super::dataflow::Dataflow;
use crate::{File, Opcode, Register};

/// A slot of constants has 16 bytes.
const SLOT_SHIFT: u32 = 4;

/// Offsets stay well within the 16 bits that a TGSI index has.
const MAX_OFFSET: u32 = 1 << 13;

pub(super) fn fold_addresses(body: &mut Body, dataflow: &Dataflow) -> bool {
    let mut changed = false;
    let loads = readers_of_loads(body, dataflow).unwrap_or_default();
    let mut ids: FxHashMap<Register, FixedId> =
        body.fixed.iter().map(|(id, fixed)| (fixed.register, id)).collect();
    for (at, readers) in loads {
        let can_shift = |&(reader, n): &(usize, Option<usize>)| {
            let fixed = n.and_then(|n| body.fixed_of(&body.ops[reader].srcs[n]));
            fixed.is_some_and(|Fixed { register, addresses, .. }| {
                register.file == File::Const
                    && register.index.indirect.is_some()
                    && addresses.len() == 1
            })
        };
        let Some((index, offset)) =
            split_index(body, dataflow, at).filter(|_| readers.iter().all(can_shift))
        else {
            continue;
        };
        changed = true;
        body.ops[at].srcs[0].lanes.iter_mut().flatten().for_each(|value| *value = index);
        for (reader, n) in readers.into_iter().filter_map(|(reader, n)| Some((reader, n?))) {
            for value in body.ops[reader].srcs[n].lanes.iter_mut().flatten() {
                let Value::Fixed(id, _) = value else { continue };
                let mut shifted = body.fixed[*id].clone();
                shifted.register.index.offset =
                    shifted.register.index.offset.saturating_add_unsigned(offset);
                *id = *ids.entry(shifted.register).or_insert_with(|| body.fixed.push(shifted));
            }
        }
    }
    changed
}

/// An op, and the source of it whose brackets read an address; `None` for any other read.
type Reader = (usize, Option<usize>);

/// Each write of an address register with its readers, unless one is read in another block.
fn readers_of_loads(body: &Body, dataflow: &Dataflow) -> Option<Vec<(usize, Vec<Reader>)>> {
    let mut loads: Vec<(usize, Vec<Reader>)> = Vec::new();
    let mut latest = FxHashMap::<Var, usize>::default();
    for (at, op) in body.ops.iter().enumerate() {
        let srcs = op.srcs.iter().enumerate();
        let indexed =
            srcs.flat_map(|(n, src)| body.addresses(src).map(move |cell| (cell, Some(n))));
        let as_values = op.srcs.iter().filter(|src| body.is_in_file(src, File::Addr));
        let others = as_values.flat_map(|src| body.storage(src)).chain(body.addresses(&op.dst));
        for (cell, n) in indexed.chain(others.map(|cell| (cell, None))) {
            let (load, readers) = &mut loads[*latest.get(&cell)?];
            (dataflow.flow.block_of(*load) == dataflow.flow.block_of(at))
                .then(|| readers.push((at, n)))?;
        }
        if body.is_in_file(&op.dst, File::Addr) {
            latest.extend(body.storage(&op.dst).map(|cell| (cell, loads.len())));
            loads.push((at, Vec::new()));
        }
    }
    Some(loads)
}

/// The index and the constant that a `UARL` loads the sum of.
fn split_index(body: &Body, dataflow: &Dataflow, at: usize) -> Option<(Value, u32)> {
    let is_scalar_load =
        |op: &&Op| op.opcode == Opcode::UARL && op.dst.width() == 1 && op.srcs[0].is_plain();
    let loaded = Some(&body.ops[at]).filter(is_scalar_load)?.srcs[0].first()?;
    // The other operand and the constant, if `opcode` made the value from those.
    let undo = |value: Value, opcode: Opcode| {
        let (from, lane) = dataflow.writer(value)?;
        let op = Some(&body.ops[from])
            .filter(|op| op.opcode == opcode && op.srcs.iter().all(|src| src.is_plain()))?;
        let n = usize::from(matches!(opcode, Opcode::UADD | Opcode::AND) && op.srcs[0].is_const());
        let operand = op.srcs[n].lane_as(lane, 0);
        let constant = op.srcs[1 - n].lanes[lane]?.bits()?;
        let is_usable = dataflow.is_stable(body, &operand, from, at)
            && body.addresses(&operand).next().is_none();
        is_usable.then_some((operand.first()?, constant))
    };
    let exactly = |value, opcode, wanted| {
        undo(value, opcode).filter(|&(_, constant)| constant == wanted).map(|(value, _)| value)
    };
    let from_bytes = || {
        let bytes = exactly(loaded, Opcode::USHR, SLOT_SHIFT)?;
        let (scaled, offset) = undo(bytes, Opcode::UADD).unwrap_or((bytes, 0));
        Some((exactly(scaled, Opcode::SHL, SLOT_SHIFT)?, offset >> SLOT_SHIFT))
    };
    let masked = || {
        let index = exactly(loaded, Opcode::AND, !0 >> SLOT_SHIFT)?;
        // `i - 1` is written `i + 0x0fffffff` there, and needs the mask.
        let srcs = dataflow.writer(index).into_iter().flat_map(|(from, _)| &body.ops[from].srcs);
        let mut constants = srcs.flat_map(Operand::values).filter_map(Value::bits);
        constants.all(|bits| (bits as i32).unsigned_abs() < MAX_OFFSET).then_some((index, 0))
    };
    from_bytes()
        .or_else(masked)
        .or_else(|| undo(loaded, Opcode::UADD))
        .filter(|&(_, offset)| offset < MAX_OFFSET)
}
