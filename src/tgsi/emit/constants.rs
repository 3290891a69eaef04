//! Constant buffers: their loads, and their sizes, which the text does not print.
//!
//! A block's members are declared one after another, with one binding and falling locations. Its
//! size is theirs in the std140 layout. Where a member is a struct, the reads decide.

use std::collections::BTreeMap;

use super::operands::{Address, channels_of, shifted};
use super::{Emitted, Emitter};
use crate::{Declaration, File, Index, Opcode, Register, Src};
use nir_ir::{
    Element, GlslType, HeaderKey, InstrId, Intrinsic, Placement, Shader, VarMode, Variable,
};

const SLOT_BYTES: u64 = 16;
/// The slots of the largest buffer that Gallium binds.
const MOST_SLOTS: u32 = 4096;
/// `PIPE_MAX_CONSTANT_BUFFERS`.
const MOST_BUFFERS: u32 = 32;
/// The driver location of a member that is never read.
const UNASSIGNED: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Buffer {
    slots: u32,
    size_is_known: bool,
    /// The first buffer of its array of blocks.
    array_start: Option<u32>,
}

pub(super) struct ConstantBuffers {
    by_index: BTreeMap<u32, Buffer>,
    /// The first that is not the default uniform block.
    first_block: i32,
}

type Member<'a> = (&'a Variable, &'a Placement);

fn same_block((_, a): &Member, (_, b): &Member) -> bool {
    let assigned = [a, b].iter().all(|own| own.driver_location != UNASSIGNED);
    a.binding == b.binding
        && a.location.number() > b.location.number()
        && (!assigned || a.driver_location == b.driver_location)
}

/// The alignment and size of a member, in bytes.
fn std140(ty: &GlslType) -> Option<(u64, u64)> {
    let Element::Numeric { ty: scalar, rows, columns } = ty.element else { return None };
    let row_major = ty.without_array().to_string().ends_with("RM");
    let (width, vectors) = if row_major { (columns, rows) } else { (rows, columns) };
    let scalar = if scalar.bit_size == Some(64) { 8 } else { 4 };
    let alignment = scalar * u64::from(width).next_power_of_two();
    if vectors == 1 && !ty.is_array() {
        return Some((alignment, scalar * u64::from(width)));
    }
    let stride = alignment.max(SLOT_BYTES);
    Some((stride, ty.flat_length().saturating_mul(stride * u64::from(vectors))))
}

fn slots(members: &[Member]) -> Option<u32> {
    let bytes = members.iter().rev().try_fold(0u64, |end, (var, _)| {
        let (alignment, size) = std140(&var.ty)?;
        end.checked_next_multiple_of(alignment)?.checked_add(size)
    })?;
    Some(bytes.div_ceil(SLOT_BYTES).min(nir_ir::limits::ARRAY_ELEMENTS.into()) as u32)
}

/// An array of blocks is printed like an array of structs, but takes an index for each element. It
/// is one if those indices are among the `count` that the shader has, and no other block's.
fn spread_array(by_index: &mut BTreeMap<u32, Buffer>, first: u32, length: u64, count: u64) {
    if length < 2 || length.saturating_add(first.into()) > count {
        return;
    }
    let end = first + length as u32;
    if by_index.range(first + 1..end).next().is_none() {
        let element = Buffer { array_start: Some(first), ..by_index[&first] };
        by_index.extend((first..end).map(|index| (index, element)));
    }
}

impl ConstantBuffers {
    pub(super) fn new(shader: &Shader) -> Self {
        let variables = shader.globals_of(VarMode::Ubo);
        let members: Vec<Member> =
            variables.filter_map(|(_, var)| Some((var, var.placement.as_ref()?))).collect();
        let mut by_index = BTreeMap::new();
        let mut arrays = Vec::new();
        for block in members.chunk_by(same_block) {
            let mut indices = block.iter().map(|(_, placement)| placement.driver_location);
            let Some(index) = indices.find(|&index| index < MOST_BUFFERS) else { continue };
            let slots = slots(block);
            let size_is_known = slots.is_some();
            let buffer = Buffer { slots: slots.unwrap_or(1), size_is_known, array_start: None };
            by_index.insert(index, buffer);
            if let [(var, _)] = block {
                arrays.extend((!size_is_known).then_some((index, var.ty.flat_length())));
            }
        }
        let count =
            shader.header.number(HeaderKey::NumUbos).unwrap_or(0).min(MOST_BUFFERS.into()) as u64;
        for (first, length) in arrays {
            spread_array(&mut by_index, first, length, count);
        }
        let has_default = shader.header.flag(HeaderKey::FirstUboIsDefaultUbo);
        let first_block = by_index.keys().find(|&&index| index != 0 || !has_default);
        Self { first_block: first_block.map_or(0, |&index| index as i32), by_index }
    }

    /// Grows the buffers of unknown size that `register` may be in.
    fn note_read(&mut self, register: Register) {
        let Some(dimension) = register.dimension else { return };
        let slots = match register.index {
            Index { offset, indirect: None } => offset.clamp(0, MOST_SLOTS as i32 - 1) as u32 + 1,
            _ => MOST_SLOTS,
        };
        let index = dimension.offset.clamp(0, MOST_BUFFERS as i32 - 1) as u32;
        let array = self.by_index.entry(index).or_default().array_start;
        for (&own, buffer) in &mut self.by_index {
            let in_array = buffer.array_start.is_some()
                && (dimension.indirect.is_some() || buffer.array_start == array);
            if !buffer.size_is_known && (own == index && dimension.indirect.is_none() || in_array) {
                buffer.slots = buffer.slots.max(slots);
            }
        }
    }
}

impl Emitter<'_> {
    pub(super) fn declare_constant_buffers(&mut self) {
        for (&index, buffer) in self.buffers.by_index.iter().filter(|entry| entry.1.slots > 0) {
            let slots = Declaration::new(File::Const, 0, buffer.slots - 1);
            self.declarations.add(Declaration { dimension: Some(index), ..slots });
        }
    }

    pub(super) fn emit_load_constant(&mut self, load: InstrId, intrinsic: &Intrinsic) -> Emitted {
        let instr = &self.body[load];
        let dimension = Some(self.constant_buffer(instr.src(0))?);
        let index = self.index(intrinsic.base() as i32, instr.src(1), Address::Index)?;
        let register = Register { file: File::Const, dimension, index };
        self.buffers.note_read(register);
        let first = intrinsic.component().saturating_mul(instr.shape().bit_size / 32);
        let swizzle = shifted(first, channels_of(instr.shape()).len());
        self.copy(load, Src::from(register).swizzled(swizzle))
    }

    /// A computed index counts from the first block, which stands in the bracket.
    fn constant_buffer(&mut self, index: InstrId) -> Emitted<Index> {
        self.check_index(index)?;
        if let Some(constant) = self.constant_index(index) {
            return Ok(constant.into());
        }
        self.require(self.target.native_integers, "indirect addressing of constant buffers")?;
        let (first, relative) = (self.buffers.first_block, self.temporary());
        let srcs = [self.src(index)?, self.int(-first)?];
        self.push(Opcode::UADD, relative, srcs);
        let address = self.load_address(relative.register.into(), Address::Dimension);
        Ok(Index { offset: first, indirect: Some(address) })
    }
}
