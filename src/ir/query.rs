//! Questions about values: their size, their constant, and which components are read.

use super::{
    AluOp, Body, ComponentMask, DefId, Instr, InstrId, InstrKind, IntrinsicOp, Scalar, Shape, Src,
    Swizzle, Use,
};

/// One component of a value: `nir_scalar`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    pub def: DefId,
    pub component: u8,
}

impl Src {
    /// What this source gives to channel `index`.
    pub fn channel(self, index: u8) -> Channel {
        Channel { def: self.def, component: self.swizzle.get(index) }
    }
}

impl From<Channel> for Src {
    fn from(channel: Channel) -> Self {
        Self::swizzled(channel.def, Swizzle::splat(channel.component))
    }
}

/// The first component.
impl From<DefId> for Channel {
    fn from(def: DefId) -> Self {
        Self { def, component: 0 }
    }
}

impl Body {
    /// The size of a value, with zero for what the text does not say.
    pub fn shape(&self, def: DefId) -> Shape {
        self[def].shape()
    }

    /// Zero if the text does not say.
    pub fn num_components(&self, def: DefId) -> u8 {
        self.shape(def).num_components
    }

    pub fn bit_size(&self, def: DefId) -> u8 {
        self.shape(def).bit_size
    }

    /// The value of a constant's component, or of a scalar constant. Read it with
    /// [`Scalar::as_int`] and its siblings.
    pub fn const_scalar(&self, channel: impl Into<Channel>) -> Option<Scalar> {
        let Channel { def, component } = channel.into();
        self[def].as_const()?.get(usize::from(component)).copied()
    }

    /// Follows a component through `mov` and `vecN` to where it is computed.
    pub fn chase_movs(&self, mut channel: Channel) -> Channel {
        // Invalid text can hold a cycle of moves, and no real chain is longer than the body.
        for _ in 0..self.instr_capacity() {
            let instr = &self[channel.def];
            let next = match instr.alu_op() {
                Some(AluOp::Mov) => instr.srcs().first().map(|src| src.channel(channel.component)),
                Some(op) if op.is_vec() => {
                    instr.srcs().get(usize::from(channel.component)).map(|src| src.channel(0))
                }
                _ => None,
            };
            let Some(next) = next else { break };
            channel = next;
        }
        channel
    }

    /// How many channels of its swizzle an ALU instruction's source uses; for other instructions,
    /// the source's own width.
    pub fn src_width(&self, instr: InstrId, index: usize) -> u8 {
        match self[instr].alu_op() {
            Some(op) => {
                let fixed = op.info().srcs.get(index).and_then(|src| src.num_components);
                fixed.unwrap_or(self.num_components(instr))
            }
            None => self.num_components(self[instr].src(index)),
        }
    }

    /// The components that one use reads.
    pub fn components_read_by(&self, at: Use) -> ComponentMask {
        let Some(instr) = at.instr() else { return ComponentMask::single(0) };
        let (index, src) = (at.src_index(), self.used_src(at));
        let all = ComponentMask::first(self.num_components(src.def));
        match &self[instr].kind {
            InstrKind::Alu(_) => src.swizzle.take(self.src_width(instr, index)).collect(),
            InstrKind::Intrinsic(intrinsic) => {
                let value_index = usize::from(intrinsic.op == IntrinsicOp::StoreDeref);
                intrinsic.write_mask().filter(|_| index == value_index).unwrap_or(all)
            }
            _ => all,
        }
    }

    /// The components that any use reads.
    pub fn components_read(&self, def: DefId) -> ComponentMask {
        self.uses(def)
            .iter()
            .fold(ComponentMask::default(), |mask, &at| mask | self.components_read_by(at))
    }

    /// Whether the instruction can go once nothing uses its result.
    pub fn can_eliminate(&self, instr: InstrId) -> bool {
        self[instr].can_eliminate()
    }
}

impl Instr {
    /// Whether it can go once nothing uses its result.
    pub fn can_eliminate(&self) -> bool {
        match &self.kind {
            InstrKind::Intrinsic(intrinsic) => intrinsic.op.info().can_eliminate,
            InstrKind::ParallelCopy(_) => self.def.is_some(),
            InstrKind::Call(_) | InstrKind::Jump(_) | InstrKind::Opaque(_) => false,
            _ => true,
        }
    }
}
