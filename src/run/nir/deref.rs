//! Variables. A deref's value is a pointer into the same storage that lowered code addresses.
//!
//! The text does not give the layout of a struct, so each member is a region of its own.

use cranelift_entity::EntityRef;
use smallvec::smallvec;
use smol_str::format_smolstr;

use super::instr::Handled;
use super::{Access, At, Wave, io, storage};
use crate::memory::Address;
use crate::seeds::Usage;
use crate::value::Vector;
use crate::{Quality, Reason, Region, Space, Value, mix};
use nir_ir::{
    ArrayIndex, BaseType, DefId, Deref, DerefKind, Element, GlslType, Interpolation, Intrinsic,
    IntrinsicOp, Scalar, Stage, VarId, VarMode, Variable,
};

/// How the elements of an array lie.
#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
enum Packing {
    /// Side by side, but at least a word each.
    Words,
    /// Each vector starts a slot.
    Slots,
    FlatSlots,
    /// Slots that are interpolated without perspective.
    LinearSlots,
    /// The outermost index is a vertex. Within it, as `Slots` or `Words`.
    SlotsByVertex,
    WordsByVertex,
}

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    address: Address,
    packing: Packing,
    /// Undefined once an index is out of bounds.
    quality: Quality,
}

impl Pointer {
    const BYTE_BITS: u32 = 37;

    fn to_value(self) -> Value {
        let high = u64::from(self.address.region) << 3 | self.packing as u64;
        let bits = high << Self::BYTE_BITS | self.address.byte & ((1 << Self::BYTE_BITS) - 1);
        Value::uint(bits, 64).at_best(self.quality)
    }

    fn plus(self, bytes: u64) -> Self {
        Self { address: self.address.plus(bytes), ..self }
    }

    fn depending_on(self, index: Value) -> Self {
        Self { quality: self.to_value().depending_on(index).quality, ..self }
    }
}

impl Packing {
    fn size_of(self, ty: &GlslType) -> u64 {
        let Element::Numeric { ty: scalar, rows, columns } = ty.element else {
            return ty.flat_length().saturating_mul(4);
        };
        let column = u64::from(rows) * if scalar.bit_size == Some(64) { 8 } else { 4 };
        let column = if self == Self::Words { column } else { column.next_multiple_of(16) };
        ty.flat_length().saturating_mul(column * u64::from(columns))
    }
}

impl Wave<'_, '_> {
    pub(super) fn deref(&mut self, at: At, deref: &Deref) -> Result<Vector, Reason> {
        let pointer = match &deref.kind {
            DerefKind::Var(var) => self.root(*var)?,
            DerefKind::Cast { .. } => self.cast(at, deref)?,
            _ => self.step(at, at.id, self.pointer(at, at.scalar(0)?)?, 0)?,
        };
        Ok(smallvec![pointer.to_value()])
    }

    /// Intrinsics that take a deref.
    pub(super) fn variable(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        let name = intrinsic.op.name();
        Ok(Some(match intrinsic.op {
            IntrinsicOp::LoadDeref => match self.system_value(at, intrinsic)? {
                Some(value) => value,
                None => self.load_deref(at, [0.0; 2])?,
            },
            IntrinsicOp::StoreDeref => {
                let access = self.access_through(at, [0.0; 2])?;
                self.store(at, access, at.src(1)?)
            }
            IntrinsicOp::CopyDeref => self.copy(at)?,
            _ if name == "deref_texture_src" => at.src(0)?.into(),
            _ if name.starts_with("interp_deref_at_") => {
                self.load_deref(at, at.src(1).ok().and_then(io::pair).unwrap_or_default())?
            }
            _ if name.starts_with("deref_atomic")
                || name.ends_with("_deref") && name.starts_with("atomic_") =>
            {
                let access = self.access_through(at, [0.0; 2])?;
                self.atomic(at, intrinsic, access, 1)?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn initialize(&mut self, id: VarId) -> Result<(), Reason> {
        let var = &self.executable.shader.variables[id];
        // The application can replace a uniform's initial value, so that stays an input.
        let Some(initializer) = var.initializer.as_ref().filter(|_| var.mode != VarMode::Uniform)
        else {
            return Ok(());
        };
        let unreadable =
            || Reason::NotModelled(format!("the initializer of `{}`", var.name.escape_debug()));
        let mut scalars = initializer.scalars.as_ref().ok_or_else(unreadable)?.iter();
        let is_float = var.ty.scalar_type().is_some_and(|ty| ty.base == BaseType::Float);
        let root = self.root(id)?;
        for (access, shape) in self.vectors(vec![root], &var.ty, 0)? {
            for (component, &scalar) in (0..shape.num_components).zip(&mut scalars) {
                let value =
                    if is_float { self.printed_float(scalar) } else { Value::exact(scalar) };
                let address = access.component(component, shape.bit_size);
                (0..self.width).for_each(|lane| self.memory.store(address, lane, true, value));
            }
        }
        Ok(())
    }

    /// An initializer is printed with six decimals, so jitter moves it by what those leave open.
    fn printed_float(&self, scalar: Scalar) -> Value {
        let (value, jitter) = (scalar.as_float(), self.options.jitter);
        let is_exact = jitter == 0 || (value * 64.0).fract() == 0.0;
        let error = if mix(jitter, scalar.as_uint()).is_multiple_of(2) { 5e-7 } else { -5e-7 };
        Value::float(if is_exact { value } else { value + error }, scalar.bit_size())
    }

    fn root(&mut self, id: VarId) -> Result<Pointer, Reason> {
        let var = &self.executable.shader.variables[id];
        let is_own =
            var.mode.is_temp() || var.mode == VarMode::Constant && var.initializer.is_some();
        let own = is_own.then(|| (Region::indexed(Space::Variable, id.index() as u64), 0));
        let place = own.or_else(|| self.executable.locate(var));
        let (region, byte) =
            place.ok_or_else(|| Reason::NotModelled(format!("`{}` variables", var.mode)))?;
        let address = self.memory.start_of(region).plus(byte);
        Ok(Pointer { address, packing: self.packing(var), quality: Quality::Exact })
    }

    fn packing(&self, var: &Variable) -> Packing {
        let is_by_vertex = match (self.stage(), &var.mode) {
            (_, VarMode::Uniform) if self.executable.uniform_unit == 16 => return Packing::Slots,
            (Some(Stage::Geometry | Stage::TessCtrl | Stage::TessEval), VarMode::ShaderIn)
            | (Some(Stage::TessCtrl | Stage::Mesh), VarMode::ShaderOut) => !var.is("patch"),
            (_, VarMode::ShaderIn | VarMode::ShaderOut) => var.is("per_vertex"),
            _ => return Packing::Words,
        };
        let slot = var.location().and_then(|location| location.name()).unwrap_or_default();
        let is_scalar = matches!(var.ty.element, Element::Numeric { rows: 1, .. });
        let is_compact =
            var.compact || is_scalar && (slot.contains("_DIST") || slot.contains("TESS_LEVEL"));
        match (is_by_vertex && var.ty.is_array(), is_compact) {
            (true, true) => Packing::WordsByVertex,
            (true, false) => Packing::SlotsByVertex,
            (false, true) => Packing::Words,
            _ if var.interpolation == Interpolation::Flat => Packing::FlatSlots,
            _ if var.interpolation == Interpolation::NoPerspective => Packing::LinearSlots,
            _ => Packing::Slots,
        }
    }

    pub(super) fn pointer(&self, at: At, value: Value) -> Result<Pointer, Reason> {
        let high = value.bits() >> Pointer::BYTE_BITS;
        // A cast may point before the member that it starts from.
        let byte = (value.bits() << (64 - Pointer::BYTE_BITS)) as i64 >> (64 - Pointer::BYTE_BITS);
        let address = Address { region: (high >> 3) as u32, byte: byte as u64 };
        let is_pointer =
            value.scalar.bit_size() == 64 && self.memory.region(address.region).is_some();
        let packing = Packing::from_repr(high as usize & 7).filter(|_| is_pointer);
        let packing = packing.ok_or_else(|| at.invalid("a source that is no deref"))?;
        Ok(Pointer { address, packing, quality: value.quality })
    }

    fn cast(&mut self, at: At, deref: &Deref) -> Result<Pointer, Reason> {
        let source = at.src(0)?;
        let is_deref = at.frame.body.deref_parent(at.id).is_some();
        let space = match deref.modes.first() {
            Some(VarMode::Ubo) if !is_deref => Space::Ubo,
            Some(VarMode::Ssbo) if !is_deref => Space::Ssbo,
            Some(VarMode::Global) if !is_deref => Space::Global,
            _ => return self.pointer(at, source[0]),
        };
        let name = format_smolstr!(".{}", deref.ty.without_array());
        let buffer = storage::identity(source);
        let address = self.memory.start_of(Region { space, index: Some(buffer.bits()), name });
        Ok(Pointer { address, packing: Packing::Words, quality: buffer.quality })
    }

    /// Follows the deref `id` from its parent. A wildcard takes element `wildcard`.
    pub(super) fn step(
        &mut self,
        at: At,
        id: DefId,
        parent: Pointer,
        wildcard: u64,
    ) -> Result<Pointer, Reason> {
        let body = at.frame.body;
        let outer = body.deref_parent(id).and_then(|parent| body[parent].as_deref());
        let (outer, deref) =
            outer.zip(body[id].as_deref()).ok_or_else(|| at.invalid("no parent"))?;
        let index = match (&deref.kind, body.deref_index(id)) {
            (DerefKind::Struct(member), _) => return Ok(self.member_of(parent, member)),
            (_, Some(ArrayIndex::Const(index))) => Value::uint(index as u64, 64),
            (_, Some(ArrayIndex::Dynamic(def))) => {
                *at.frame.get(def, at.lane).first().ok_or_else(|| at.invalid("no index"))?
            }
            _ => Value::uint(wildcard, 64),
        };
        match (&deref.kind, &outer.kind) {
            (DerefKind::PtrAsArray(_), &DerefKind::Cast { ptr_stride: stride @ 1.., .. }) => {
                let bytes = (index.scalar.as_int() as u64).wrapping_mul(stride.into());
                Ok(parent.plus(bytes).depending_on(index))
            }
            (DerefKind::PtrAsArray(_) | DerefKind::Cast { .. }, _) => {
                Err(Reason::NotModelled("pointer arithmetic with no stride".into()))
            }
            _ => Ok(self.element_of(parent, &outer.ty, index)),
        }
    }

    fn member_of(&mut self, parent: Pointer, member: &str) -> Pointer {
        let has_slots = self.memory.region(parent.address.region).is_some_and(Region::has_slots);
        if let Some(slot) = super::built_in_slot(member).filter(|_| has_slots) {
            let address = Address { byte: u64::from(slot) * 16, ..parent.address };
            return Pointer { address, packing: Packing::Words, ..parent };
        }
        let offset = Some(parent.address.byte).filter(|&byte| byte != 0);
        let offset = offset.map(|byte| format!("+{byte}")).unwrap_or_default();
        let address = self.sibling(parent, |region| {
            region.name = format_smolstr!("{}{offset}.{member}", region.name);
        });
        Pointer { address, ..parent }
    }

    fn sibling(&mut self, pointer: Pointer, change: impl FnOnce(&mut Region)) -> Address {
        let region = self.memory.region(pointer.address.region).cloned();
        let mut region = region.expect("a pointer names a region");
        change(&mut region);
        self.memory.start_of(region)
    }

    pub(super) fn element_of(&mut self, parent: Pointer, ty: &GlslType, index: Value) -> Pointer {
        let (element, length) = ty.indexed().unwrap_or_else(|| (ty.clone(), 0));
        let in_bounds = index.bits() < if length == 0 { 1 << 20 } else { length.into() };
        let index = if in_bounds { index } else { index.at_best(Quality::Undefined) };
        let parent = parent.depending_on(index);
        let packing = match parent.packing {
            Packing::SlotsByVertex => Packing::Slots,
            Packing::WordsByVertex => Packing::Words,
            _ => {
                let is_component = ty.shape().is_some();
                let packing = if is_component { Packing::Words } else { parent.packing };
                return parent.plus(index.bits().wrapping_mul(packing.size_of(&element)));
            }
        };
        let vertex = self.sibling(parent, |region| region.index = Some(index.bits()));
        Pointer { address: vertex.plus(parent.address.byte), packing, ..parent }
    }

    /// An input is interpolated at `offset` from the centre of the lane's pixel.
    pub(super) fn access(
        &mut self,
        pointer: Pointer,
        ty: &GlslType,
        lane: u8,
        offset: [f64; 2],
    ) -> Access {
        let content = ty.scalar_type().map(|ty| ty.base);
        let region = self.memory.region(pointer.address.region);
        let access = match region.filter(|own| own.space == Space::Input).cloned() {
            Some(region) => {
                let mode = match pointer.packing {
                    Packing::FlatSlots => None,
                    Packing::LinearSlots => Some(Interpolation::NoPerspective),
                    _ => Some(Interpolation::Smooth),
                };
                let is_plain = region.index.is_none() && region.name.is_empty();
                let weights = mode.map(|mode| io::weights(mode, lane, offset));
                let access = self.slot_access(region, pointer.address.byte, weights);
                let is_interpolated = is_plain && content == Some(BaseType::Float);
                Access { weights: access.weights.filter(|_| is_interpolated), ..access }
            }
            None => Access::at(pointer.address).in_words(),
        };
        Access { basis: pointer.to_value(), ..access.holding(content.map(Into::into)) }
    }

    fn access_through(&mut self, at: At, offset: [f64; 2]) -> Result<Access, Reason> {
        let pointer = self.pointer(at, at.scalar(0)?)?;
        let deref = at.frame.body[at.instr.src(0)].as_deref();
        let deref = deref.ok_or_else(|| at.invalid("no deref"))?;
        let mut access = self.access(pointer, &deref.ty, at.lane, offset);
        // A merged access is cast to integers, whatever its members hold.
        if let DerefKind::Cast { .. } = deref.kind {
            access.usage = Usage { content: None, is_declared: false, ..access.usage };
        }
        Ok(access)
    }

    fn load_deref(&mut self, at: At, offset: [f64; 2]) -> Result<Vector, Reason> {
        let access = self.access_through(at, offset)?;
        Ok(self.load(at, access))
    }

    /// The variable of a sampler or image, and the unit that the deref `id` picks.
    pub(super) fn unit_of(
        &self,
        at: At,
        mut id: DefId,
    ) -> Result<(Option<&Variable>, Value), Reason> {
        let body = at.frame.body;
        if let (Some(_), Some(src)) = (body[id].as_intrinsic(), body[id].srcs().first()) {
            id = src.def;
        }
        let &value = at.frame.get(id, at.lane).first().ok_or_else(|| at.invalid("no deref"))?;
        let pointer = self.pointer(at, value)?;
        let shader = &self.executable.shader;
        let name = self.memory.region(pointer.address.region).map(|region| &region.name);
        // Through a parameter, only the pointer tells which variable it is.
        let var = body.deref_var(id).or_else(|| {
            shader.globals.iter().copied().find(|&var| Some(&shader.variables[var].name) == name)
        });
        let var = var.map(|var| &shader.variables[var]).filter(|var| !var.mode.is_temp());
        let placement = var.and_then(|var| var.placement.as_ref());
        let placement = placement
            .ok_or_else(|| Reason::NotModelled("a sampler or image with no binding".into()))?;
        let set = var.and_then(|var| self.executable.made_up_sets.get(&var.name)).unwrap_or(&0);
        let unit = (set << 16) + u64::from(placement.binding) + pointer.address.byte / 4;
        Ok((var, Value::uint(unit, 64).at_best(pointer.quality)))
    }
}
