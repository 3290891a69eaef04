//! An instruction, and which channels it reads.

use smallvec::SmallVec;
use smol_str::SmolStr;
use thin_vec::ThinVec;

use super::{Dst, Kind, Opcode, Qualifier, Register, Src, TextureTarget, WriteMask};
use nir_ir::{FloatControls, Origin};

/// One instruction. In a program that was read, operand counts can differ from the opcode's.
/// What few instructions have is kept out of line, since a program is the largest part of a view.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub opcode: Opcode,
    pub saturate: bool,
    pub precise: bool,
    /// Those of the NIR that it came from. The text has no place for them, but the optimizer keeps
    /// to them.
    pub controls: FloatControls,
    pub dsts: SmallVec<[Dst; 1]>,
    pub srcs: SmallVec<[Src; 2]>,
    /// Of a texture or an image. On a memory access, `BUFFER` is not printed.
    pub target: Option<TextureTarget>,
    /// Texel offsets, of which three channels are printed.
    pub offsets: ThinVec<Src>,
    pub qualifiers: ThinVec<Qualifier>,
    /// An image's format, with its `PIPE_FORMAT_` prefix. `PIPE_FORMAT_NONE` is not printed.
    pub format: Option<SmolStr>,
    /// The branch target. See `Program::link_branches`.
    pub label: Option<u32>,
    pub origin: Origin,
}

impl Instruction {
    /// An instruction with no flags and no trailing words.
    pub fn new(
        opcode: Opcode,
        dst: Option<Dst>,
        srcs: impl IntoIterator<Item = Src>,
        origin: Origin,
    ) -> Self {
        Self {
            opcode,
            saturate: false,
            precise: false,
            controls: FloatControls::empty(),
            dsts: dst.into_iter().collect(),
            srcs: srcs.into_iter().collect(),
            target: None,
            offsets: ThinVec::new(),
            qualifiers: ThinVec::new(),
            format: None,
            label: None,
            origin,
        }
    }

    /// The first destination. Only the old `DFRACEXP` has two.
    pub fn dst(&self) -> Option<Dst> {
        self.dsts.first().copied()
    }

    /// The sources, then the texel offsets.
    pub fn operands(&self) -> impl Iterator<Item = &Src> {
        self.srcs.iter().chain(&self.offsets)
    }

    /// The sources, then the texel offsets.
    pub(crate) fn operands_mut(&mut self) -> impl Iterator<Item = &mut Src> {
        self.srcs.iter_mut().chain(&mut self.offsets)
    }

    /// The registers of its destinations, then those of its [operands](Self::operands).
    pub(crate) fn registers(&self) -> impl Iterator<Item = Register> {
        self.dsts.iter().map(|dst| dst.register).chain(self.operands().map(|src| src.register))
    }

    /// Whether the opcode is known and has as many operands as it should.
    pub fn is_well_formed(&self) -> bool {
        let info = self.opcode.info();
        self.opcode != Opcode::UNKNOWN
            && self.dsts.len() == info.dsts.len()
            && self.srcs.len() == info.srcs.len()
    }

    /// Each of [`Self::operands`] with the channels that it reads of its register.
    pub fn reads(&self) -> impl Iterator<Item = (&Src, WriteMask)> {
        let operands = self.operands().enumerate();
        operands.map(|(n, src)| (src, src.swizzle.sources_of(self.used_channels(n))))
    }

    /// The channels that the nth of [`Self::operands`] reads of its register.
    pub fn channels_read(&self, n: usize) -> Option<WriteMask> {
        Some(self.operands().nth(n)?.swizzle.sources_of(self.used_channels(n)))
    }

    /// The channels of the nth of [`Self::operands`] that matter, before its swizzle.
    pub fn used_channels(&self, n: usize) -> WriteMask {
        let written = self.dst().map_or(WriteMask::XYZW, |dst| dst.mask);
        if n >= self.srcs.len() {
            return WriteMask::first(self.target.map_or(3, TextureTarget::dimensions));
        }
        match self.opcode.info().kind {
            Kind::PerChannel | Kind::Derivative => written,
            Kind::Replicated(count) => WriteMask::first(count.into()),
            Kind::Pairs => self.used_by_pairs(n, written),
            Kind::Texture => self.used_by_texture(n),
            Kind::Load | Kind::Store | Kind::Atomic => self.used_by_memory(n, written),
            Kind::Flow => WriteMask::X,
            Kind::Vector | Kind::Sample | Kind::Effect => self.used_by_other(n, written),
        }
    }

    fn used_by_pairs(&self, n: usize, written: WriteMask) -> WriteMask {
        let info = self.opcode.info();
        let is_wide = |types: &[super::Type], n: usize| types.get(n).is_none_or(|t| t.is_64_bit());
        let by_half = |low: WriteMask, high: WriteMask| {
            let half = |pair, used| if written.intersects(pair) { used } else { WriteMask::NONE };
            half(WriteMask::XY, low) | half(WriteMask::ZW, high)
        };
        match (is_wide(info.dsts, 0), is_wide(info.srcs, n), info.srcs.len()) {
            // A narrowing conversion fills the written channels in order.
            (false, _, 1) => WriteMask::first(2 * written.len()),
            (_, true, _) => by_half(WriteMask::XY, WriteMask::ZW),
            (_, false, 1) => by_half(WriteMask::X, WriteMask::Y),
            (_, false, _) => by_half(WriteMask::X, WriteMask::Z),
        }
    }

    fn used_by_texture(&self, n: usize) -> WriteMask {
        use Opcode::*;
        let target = self.target.unwrap_or(TextureTarget::Unknown);
        match (self.opcode, n) {
            // A bindless handle can stand in the sampler's place.
            _ if n + 1 == self.srcs.len() => WriteMask::XY,
            (TXQ, _) => WriteMask::X,
            (LODQ, _) | (TXD, 1..) => WriteMask::first(target.dimensions()),
            (TXF | TXB | TXL | TXP, _) => target.coordinate_mask() | WriteMask::W,
            (_, 0) => target.coordinate_mask(),
            (TXB2 | TXL2, _) if target == TextureTarget::ShadowCubeArray => WriteMask::XY,
            _ => WriteMask::X,
        }
    }

    fn used_by_memory(&self, n: usize, written: WriteMask) -> WriteMask {
        let address = self.target.unwrap_or(TextureTarget::Buffer).coordinate_mask();
        match (self.opcode.info().kind, n) {
            (Kind::Store, 0) | (Kind::Load | Kind::Atomic, 1) => address,
            (Kind::Store, _) => written,
            (_, 0) => WriteMask::XY,
            _ => written | WriteMask::X,
        }
    }

    fn used_by_other(&self, n: usize, written: WriteMask) -> WriteMask {
        use Opcode::*;
        match (self.opcode, n) {
            (FBFETCH, _) => WriteMask::NONE,
            (INTERP_CENTROID | INTERP_SAMPLE | INTERP_OFFSET | READ_INVOC | READ_FIRST, 0) => {
                written
            }
            (INTERP_OFFSET | RESQ, _) => WriteMask::XY,
            (LIT, _) => WriteMask::XY | WriteMask::W,
            (DST, 0) => WriteMask::Y | WriteMask::Z,
            (DST, _) => WriteMask::Y | WriteMask::W,
            (XPD, _) | (DPH, 0) => WriteMask::XYZ,
            (DP2A, 0 | 1) => WriteMask::XY,
            (
                EXP | LOG | SCS | DP2A | UP2H | UP2US | UP4B | UP4UB | INTERP_SAMPLE | READ_INVOC
                | BALLOT | VOTE_ANY | VOTE_ALL | VOTE_EQ | EMIT | ENDPRIM | MEMBAR,
                _,
            ) => WriteMask::X,
            _ => WriteMask::XYZW,
        }
    }
}
