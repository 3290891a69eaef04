//! Texture instructions.

use smallvec::SmallVec;
use smol_str::SmolStr;
use strum::{AsRefStr, EnumIter, EnumString};

use super::{AluType, BaseType, SamplerDim};

/// A texture operation, named as printed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, EnumString, EnumIter, AsRefStr)]
#[strum(serialize_all = "snake_case")]
pub enum TexOp {
    #[default]
    Tex,
    Txb,
    Txl,
    Txd,
    Txf,
    TxfMs,
    TxfMsFb,
    TxfMsMcsIntel,
    Txs,
    Lod,
    Tg4,
    QueryLevels,
    TextureSamples,
    SamplesIdentical,
    #[strum(serialize = "tex (pre-dispatchable)")]
    TexPrefetch,
    FragmentFetchAmd,
    FragmentMaskFetchAmd,
    DescriptorAmd,
    SamplerDescriptorAmd,
    LodBiasAgx,
    HasCustomBorderColorAgx,
    CustomBorderColorAgx,
    HdrDimNv,
    TexTypeNv,
    #[strum(default, transparent)]
    Other(SmolStr),
}

impl TexOp {
    /// Whether it addresses texels by integer coordinates.
    pub fn is_fetch(&self) -> bool {
        use TexOp::*;
        matches!(
            self,
            Txf | TxfMs
                | TxfMsFb
                | TxfMsMcsIntel
                | SamplesIdentical
                | FragmentFetchAmd
                | FragmentMaskFetchAmd
        )
    }

    pub fn needs_sampler(&self) -> bool {
        use TexOp::*;
        !matches!(
            self,
            Txf | TxfMs | Txs | QueryLevels | TextureSamples | SamplesIdentical | DescriptorAmd
        )
    }
}

/// The role of a texture instruction's source, named as printed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, EnumString, EnumIter, AsRefStr)]
#[strum(serialize_all = "snake_case")]
pub enum TexSrcKind {
    Coord,
    Projector,
    Comparator,
    Offset,
    Bias,
    Lod,
    MinLod,
    MsIndex,
    MsMcsIntel,
    Ddx,
    Ddy,
    TextureDeref,
    SamplerDeref,
    TextureDerefIntrinsic,
    SamplerDerefIntrinsic,
    TextureOffset,
    SamplerOffset,
    TextureHandle,
    SamplerHandle,
    Plane,
    Backend1,
    Backend2,
    #[strum(default, transparent)]
    Other(SmolStr),
}

/// A texture instruction. Mesa does not print whether it is an array or shadow lookup, nor before
/// 26.0 its dimension; those come from the sampler's variable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tex {
    pub op: TexOp,
    /// `None` if the text has none, or `invalid`.
    pub dest_type: Option<AluType>,
    /// The role of each source.
    pub src_kinds: SmallVec<[TexSrcKind; 2]>,
    pub texture_index: Option<u32>,
    pub sampler_index: Option<u32>,
    pub gather_component: Option<u8>,
    pub gather_offsets: Option<[[i8; 2]; 4]>,
    pub implicit_lod: bool,
    pub texture_non_uniform: bool,
    pub sampler_non_uniform: bool,
    pub sparse: bool,
    pub dim: Option<SamplerDim>,
    /// Items that are not understood, as written.
    pub other_items: Vec<SmolStr>,
}

impl Tex {
    pub fn new(op: TexOp) -> Self {
        Self { op, ..Self::default() }
    }

    /// Which source has this role.
    pub fn src_index(&self, kind: &TexSrcKind) -> Option<usize> {
        self.src_kinds.iter().position(|own| own == kind)
    }

    /// How source `index` is read.
    pub fn src_type(&self, index: usize) -> BaseType {
        use TexSrcKind::*;
        match self.src_kinds[index] {
            Coord | Lod if self.op.is_fetch() || self.op == TexOp::Txs => BaseType::Int,
            Coord | Lod | Projector | Comparator | Bias | MinLod | Ddx | Ddy | Backend1
            | Backend2 => BaseType::Float,
            Offset | MsIndex | Plane => BaseType::Int,
            _ => BaseType::Uint,
        }
    }
}
