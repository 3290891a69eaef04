//! Loads and stores of whole values, wherever they lie.

use nir_ir::{Channel, IndexKey, Shape};

use super::{At, Wave, content};
use crate::memory::Address;
use crate::outcome::Accessed;
use crate::seeds::{Content, Usage};
use crate::value::{Type, Vector};
use crate::{Quality, Reason, Region, Space, Value};

/// Where the components of an access lie.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub address: Address,
    /// The least distance between components, in bytes.
    pub stride: u64,
    /// A value that is defined if the address is.
    pub basis: Value,
    pub usage: Usage,
    /// For an interpolated input, the weights of the second and the third vertex.
    pub weights: Option<[f64; 2]>,
}

impl Access {
    pub(super) fn at(address: Address) -> Self {
        let basis = Value::uint(0, 32);
        Self { address, stride: 1, basis, usage: Usage::default(), weights: None }
    }

    /// Each component takes at least a word.
    pub(super) fn in_words(self) -> Self {
        Self { stride: 4, ..self }
    }

    /// Says what the words hold, unless that is known.
    pub(super) fn holding(self, content: Option<Content>) -> Self {
        let content = self.usage.content.or(content);
        Self { usage: Usage { content, is_declared: content.is_some(), ..self.usage }, ..self }
    }

    pub(super) fn plus(self, bytes: u64) -> Self {
        Self { address: self.address.plus(bytes), ..self }
    }

    /// Moves on by `count` times `unit` bytes.
    pub(super) fn offset(self, count: Value, unit: u64) -> Self {
        Self { basis: self.basis.depending_on(count), ..self.plus(count.bits().wrapping_mul(unit)) }
    }

    pub(super) fn component(self, component: u8, bit_size: u8) -> Address {
        let bytes = if bit_size == 1 { 4 } else { u64::from(bit_size).div_ceil(8) };
        self.address.plus(u64::from(component).wrapping_mul(bytes.max(self.stride)))
    }
}

impl Wave<'_, '_> {
    pub(super) fn start_of(&mut self, region: Region) -> Access {
        Access::at(self.memory.start_of(region))
    }

    /// The start of the buffer or image that `identity` picks, or of its part `name`.
    pub(super) fn resource(&mut self, space: Space, identity: Value, name: &str) -> Access {
        let region = Region { space, index: Some(identity.bits()), name: name.into() };
        Access { basis: identity, ..self.start_of(region) }
    }

    /// Loads the def of the instruction or, if it has none, stores its first source.
    pub(super) fn load_or_store(&mut self, at: At, access: Access) -> Result<Vector, Reason> {
        Ok(match at.instr.def {
            Some(_) => self.load(at, access),
            None => self.store(at, access, at.src(0)?),
        })
    }

    /// Loads the def of the instruction.
    pub(super) fn load(&mut self, at: At, access: Access) -> Vector {
        let is_frozen =
            at.instr.as_intrinsic().is_some_and(|load| load.is(nir_ir::Access::REORDERABLE));
        let wishes = &self.memory.inputs.wishes;
        at.each(|component| {
            let usage = || {
                let (channel, size) = (Channel { def: at.id, component }, at.bit_size());
                let wish = wishes.iter().find(|own| own.0 == channel).map(|own| own.1);
                let wish = wish.filter(|own| own.bit_size() == size && size > 1);
                let content = match size {
                    1 => Some(Content::Bool),
                    _ => access.usage.content.or_else(|| content::by_use(at.frame, channel)),
                };
                Usage { content, wish: access.usage.wish.or(wish), ..access.usage }
            };
            let address = access.component(component, at.bit_size());
            let value = self.load_component(at.lane, access, address, at.bit_size(), &usage);
            if is_frozen {
                self.memory.freeze(address, at.lane);
            }
            self.log_access(at, component, address, value, false);
            value
        })
    }

    /// Loads a value that is no def, so that only the access knows its type.
    pub(super) fn load_shape(&mut self, lane: u8, access: Access, shape: Shape) -> Vector {
        let addresses = (0..shape.num_components).map(|own| access.component(own, shape.bit_size));
        let size = shape.bit_size.clamp(1, 64);
        addresses
            .map(|own| self.load_component(lane, access, own, size, &|| access.usage))
            .collect()
    }

    fn load_component(
        &mut self,
        lane: u8,
        access: Access,
        address: Address,
        size: u8,
        usage: &dyn Fn() -> Usage,
    ) -> Value {
        let first = self.memory.load(address, lane, size, usage).depending_on(access.basis);
        let Some(weights) = access.weights.filter(|_| matches!(size, 16 | 32)) else {
            return first;
        };
        let (mut sum, mut basis) = (first.scalar.as_float(), first);
        let has_slope = self.memory.inputs.has_slopes && !self.memory.is_given(address, lane);
        for (vertex, weight) in (1..).zip(weights) {
            let start = self.memory.start_of(Region::indexed(Space::Input, vertex));
            let address = start.plus(address.byte);
            if has_slope || self.memory.is_fixed(address, lane) {
                let other = self.memory.load(address, lane, size, usage);
                sum += weight * (other.scalar.as_float() - first.scalar.as_float());
                basis = basis.depending_on(other);
            }
        }
        let is_level = sum == first.scalar.as_float() || first.scalar.as_float().is_nan();
        if is_level { basis } else { Value::float(sum, size).depending_on(basis) }
    }

    /// Stores the components that the instruction's write mask names.
    pub(super) fn store(&mut self, at: At, access: Access, values: &[Value]) -> Vector {
        let store = at.instr.as_intrinsic();
        let mask = store.and_then(|store| {
            let enabled = store.int(IndexKey::EnabledChannels).map(|mask| mask as u16);
            enabled.or(store.write_mask().map(|mask| mask.0))
        });
        let declared = access.usage.word_type(32);
        let declared = match store.and_then(|store| store.ty(IndexKey::SrcType)) {
            Some(ty) if declared == Type::Unknown => ty.base.into(),
            _ => declared,
        };
        self.steer_by(access.basis);
        for (component, &value) in (0..).zip(values) {
            if mask.is_none_or(|mask| mask >> component & 1 == 1) && self.may_write(at, access) {
                let address = access.component(component, value.scalar.bit_size());
                // Lowered outputs of any type may say `float32`.
                let is_plausible =
                    declared != Type::Float || value.scalar.as_float() == 0.0 || value.is_float();
                let typed = if is_plausible { value.or_typed(declared) } else { value };
                self.memory.store(address, at.lane, false, typed);
                self.note_result(at, component, address, value);
                self.log_access(at, component, address, value, true);
            }
        }
        Vector::new()
    }

    pub(super) fn note_result(&mut self, at: At, component: u8, address: Address, value: Value) {
        let region = self.memory.region(address.region);
        if !region.is_some_and(|region| region.space.is_result(self.stage())) {
            return;
        }
        let store = (at.instr.origin, component);
        if value.is_defined() {
            self.outcome.stored.insert(store, None);
        } else if value.quality == Quality::Open {
            self.outcome
                .stored
                .entry(store)
                .or_insert_with(|| Some(self.memory.place_of(address, at.lane)));
        }
    }

    pub(super) fn may_write(&mut self, at: At, access: Access) -> bool {
        let region = self.memory.region(access.address.region);
        let is_private = region.is_some_and(|region| region.space.is_private(self.stage()));
        self.stores += u64::from(!is_private);
        is_private || !self.helpers.contains(at.lane.into())
    }

    pub(super) fn log_access(
        &mut self,
        at: At,
        component: u8,
        address: Address,
        value: Value,
        is_store: bool,
    ) {
        if self.options.logs_accesses {
            self.outcome.accesses.push(Accessed {
                function: at.frame.function,
                channel: Channel { def: at.id, component },
                lane: self.memory.lane_of_run(at.lane),
                place: self.memory.place_of(address, at.lane),
                value,
                is_store,
            });
        }
    }
}
