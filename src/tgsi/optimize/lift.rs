//! Turns a program into a [`Body`].

use cranelift_entity::{EntityRef, PrimaryMap};
use nir_ir::FloatControls;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Skipped;
use super::body::{Body, Def, Fixed, FixedId, Op, Operand, Value, Var};
use super::groups::Groups;
use crate::{
    Declaration, File, Instruction, Interpolation, Opcode, Program, Register, Src, WriteMask,
};

/// The `TEMP` arrays, in order. If none is addressed indirectly, all count as plain temporaries.
/// Otherwise all keep their order, since an index out of bounds reaches the next on many drivers.
pub(super) struct Arrays(pub(super) Vec<Declaration>);

impl Arrays {
    pub(super) fn of(program: &Program) -> Self {
        let is_indexed = program.registers().any(|r| r.file == File::Temp && !r.is_direct());
        let is_used = |d: &&Declaration| is_indexed && d.array_id.is_some();
        let mut arrays: Vec<_> =
            program.declarations_in(File::Temp).filter(is_used).cloned().collect();
        arrays.sort_by_key(|array| array.first);
        Self(arrays)
    }

    /// The position of the array that a temporary belongs to.
    pub(super) fn position(&self, register: &Register) -> Option<usize> {
        if let Some(address) = register.index.indirect {
            return self.0.iter().position(|array| array.array_id == Some(address.array_id));
        }
        let index = u32::try_from(register.index.offset).ok()?;
        let at = self.0.partition_point(|array| array.last < index);
        self.0.get(at).filter(|array| array.first <= index).map(|_| at)
    }
}

pub(super) fn lift(program: &Program, arrays: &Arrays) -> Result<Body, Skipped> {
    let is_indexed_output =
        |r: Register| r.file == File::Out && r != Register::new(File::Out, r.index.offset);
    let varies =
        |d: &&Declaration| d.interpolation.is_some_and(|own| own != Interpolation::Constant);
    let mut lifter = Lifter {
        program,
        arrays,
        outputs_alias: program.registers().any(is_indexed_output),
        interpolated: program.declarations.iter().filter(varies).map(|d| d.first as i32).collect(),
        fixed: PrimaryMap::new(),
        fixed_ids: FxHashMap::default(),
        cells: FxHashMap::default(),
        temporaries: FxHashMap::default(),
        groups: Groups::default(),
    };
    program.registers().try_for_each(|register| lifter.enter(&register))?;
    lifter.groups = Groups::new(lifter.cells.len());
    let ops =
        program.instructions.iter().enumerate().map(|(at, instruction)| lifter.op(at, instruction));
    let ops = ops.collect::<Result<_, _>>()?;
    Ok(Body { ops, fixed: lifter.fixed, cell_count: lifter.cells.len(), groups: lifter.groups })
}

struct Lifter<'a> {
    program: &'a Program,
    arrays: &'a Arrays,
    outputs_alias: bool,
    /// The first register of each declaration of interpolated inputs.
    interpolated: FxHashSet<i32>,
    fixed: PrimaryMap<FixedId, Fixed>,
    fixed_ids: FxHashMap<Register, FixedId>,
    cells: FxHashMap<(File, i32, u8), Var>,
    /// The group of each plain temporary.
    temporaries: FxHashMap<i32, usize>,
    groups: Groups,
}

impl Lifter<'_> {
    /// Gives a register that cannot move its id and its cells.
    fn enter(&mut self, register: &Register) -> Result<(), Skipped> {
        let (file, index) = (register.file, register.index.offset);
        let array = (file == File::Temp).then(|| self.arrays.position(register)).flatten();
        let is_movable = file == File::Imm || file == File::Temp && array.is_none();
        if register.indirects().any(|address| address.file != File::Addr)
            || (is_movable || file == File::Addr) && *register != Register::new(file, index)
        {
            return Err(Skipped::Addressing);
        }
        if is_movable || self.fixed_ids.contains_key(register) {
            return Ok(());
        }
        let cells = [0, 1, 2, 3].map(|channel| match (file, array) {
            (_, Some(array)) => Some(self.cell(file, array as i32, 0)),
            (File::Out, _) if self.outputs_alias => Some(self.cell(file, 0, 0)),
            (File::Out | File::Addr, _) => Some(self.cell(file, index, channel)),
            _ => None,
        });
        let addresses =
            register.indirects().map(|a| self.cell(a.file, a.index.into(), a.channel)).collect();
        let is_interpolated =
            file == File::In && register.is_direct() && self.interpolated.contains(&index);
        let id = self.fixed.push(Fixed { register: *register, cells, addresses, is_interpolated });
        self.fixed_ids.insert(*register, id);
        Ok(())
    }

    fn cell(&mut self, file: File, index: i32, channel: u8) -> Var {
        let next = Var::new(self.cells.len());
        *self.cells.entry((file, index, channel)).or_insert(next)
    }

    fn op(&mut self, at: usize, instruction: &Instruction) -> Result<Op, Skipped> {
        use Opcode::*;
        let opcode = instruction.opcode;
        if matches!(opcode, CAL | RET | BGNSUB | SWITCH | BREAKC | DFRACEXP) {
            return Err(Skipped::Opcode(opcode));
        }
        if !instruction.is_well_formed()
            || instruction.dsts.iter().any(|dst| dst.register.file == File::Imm)
        {
            return Err(Skipped::Malformed);
        }
        let dst = instruction.dst().map(|dst| self.operand(&dst.register.into(), dst.mask));
        let is_only_precise = instruction.precise && instruction.controls.is_empty();
        let mut op = Op {
            opcode,
            saturate: instruction.saturate,
            precise: instruction.precise,
            controls: if is_only_precise { FloatControls::BANG } else { instruction.controls },
            inverted: false,
            dst: dst.transpose()?.unwrap_or_default(),
            srcs: Default::default(),
            original: at,
        };
        for (n, src) in instruction.operands().enumerate() {
            let keeps_all = src.register.file.is_resource() || opcode == FBFETCH;
            let used = if keeps_all { WriteMask::XYZW } else { instruction.used_channels(n) };
            let operand = self.operand(src, used)?;
            let is_float = op.src_type(n).is_some_and(|ty| ty.has_float_modifiers());
            op.srcs.push(if is_float { operand.modified(false, false) } else { operand });
        }
        Ok(op)
    }

    fn operand(&mut self, src: &Src, used: WriteMask) -> Result<Operand, Skipped> {
        let mut lanes = [None; 4];
        for lane in used.channels() {
            let value = self.value(&src.register, src.swizzle.get(lane));
            lanes[usize::from(lane)] = Some(value.ok_or(Skipped::Malformed)?);
        }
        Ok(Operand { lanes, negate: src.negate, absolute: src.absolute })
    }

    fn value(&mut self, register: &Register, channel: u8) -> Option<Value> {
        let index = register.index.offset;
        if let Some(&id) = self.fixed_ids.get(register) {
            return Some(Value::Fixed(id, channel));
        }
        if register.file == File::Imm {
            let immediate = self.program.immediates.get(usize::try_from(index).ok()?)?;
            return Some(Value::Const(immediate.words[usize::from(channel)]));
        }
        let group = *self.temporaries.entry(index).or_insert_with(|| self.groups.add_group());
        Some(Value::Temp(self.groups.var_in(group, channel.into()), Def::UNDEFINED))
    }
}
