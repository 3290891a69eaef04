//! TGSI's closed vocabularies. Each parses in any case and prints as `tgsi_dump` does.

use super::WriteMask;
use nir_ir::{Access, Stage};

/// Declares an enum with its spelling. Variants stand in Mesa's numeric order.
macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $(= $text:literal)?),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr)]
        #[derive(strum::VariantArray, strum::VariantNames)]
        #[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
        pub enum $name { $($(#[strum(serialize = $text)])? $variant),* }

        impl $name {
            /// Every word, as it is printed.
            #[allow(dead_code, reason = "completion offers only some vocabularies")]
            pub const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;
        }
    };
}

vocabulary! {
    /// A register file.
    File {
        Null, Const, In, Out, Temp, Samp, Addr, Imm, Sv, Image, Sview, Buffer, Memory, Constbuf,
        Hwatomic,
    }
}

vocabulary! {
    /// What an input, an output or a system value stands for.
    SemanticName {
        Position, Color, Bcolor, Fog, Psize, Generic, Normal, Face, Edgeflag, PrimId, Instanceid,
        Vertexid, Stencil, Clipdist, Clipvertex, GridSize, BlockId, BlockSize, ThreadId, Texcoord,
        Pcoord, ViewportIndex, Layer, Sampleid, Samplepos, Samplemask, Invocationid,
        VertexidNobase, Basevertex, Patch, Tesscoord, Tessouter, Tessinner, Verticesin,
        HelperInvocation, Baseinstance, Drawid, WorkDim, SubgroupSize, SubgroupInvocation,
        SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask, SubgroupLtMask,
        CsUserDataAmd, ViewportMask, TessDefaultOuterLevel, TessDefaultInnerLevel,
    }
}

vocabulary! {
    /// The shape of a texture or an image.
    TextureTarget {
        Buffer, D1 = "1D", D2 = "2D", D3 = "3D", Cube, Rect, Shadow1D = "SHADOW1D",
        Shadow2D = "SHADOW2D", ShadowRect = "SHADOWRECT", D1Array = "1D_ARRAY",
        D2Array = "2D_ARRAY", Shadow1DArray = "SHADOW1D_ARRAY", Shadow2DArray = "SHADOW2D_ARRAY",
        ShadowCube = "SHADOWCUBE", D2Msaa = "2D_MSAA", D2ArrayMsaa = "2D_ARRAY_MSAA",
        CubeArray = "CUBEARRAY", ShadowCubeArray = "SHADOWCUBEARRAY", Unknown,
    }
}

vocabulary! {
    /// The type of a sampler view's channel.
    ReturnType { Unorm, Snorm, Sint, Uint, Float }
}

vocabulary! {
    /// How a fragment input varies across its primitive.
    Interpolation { Constant, Linear, Perspective, Color }
}

vocabulary! {
    /// Where in the pixel an input is interpolated.
    Location { Center, Centroid, Sample }
}

vocabulary! {
    /// The address space of a `MEMORY` register.
    MemoryType { Global, Shared, Private, Input }
}

vocabulary! {
    /// A qualifier of a memory access.
    Qualifier { Coherent, Restrict, Volatile, StreamCachePolicy }
}

vocabulary! {
    /// How an immediate is written.
    ImmediateType {
        Flt32 = "FLT32", Uint32 = "UINT32", Int32 = "INT32",
        Flt64 = "FLT64", Uint64 = "UINT64", Int64 = "INT64",
    }
}

/// The names of properties, in the order in which Mesa emits them.
pub const PROPERTY_NAMES: &[&str] = &[
    "GS_INPUT_PRIMITIVE",
    "GS_OUTPUT_PRIMITIVE",
    "GS_MAX_OUTPUT_VERTICES",
    "FS_COORD_ORIGIN",
    "FS_COORD_PIXEL_CENTER",
    "FS_COLOR0_WRITES_ALL_CBUFS",
    "FS_DEPTH_LAYOUT",
    "VS_PROHIBIT_UCPS",
    "GS_INVOCATIONS",
    "VS_WINDOW_SPACE_POSITION",
    "TCS_VERTICES_OUT",
    "TES_PRIM_MODE",
    "TES_SPACING",
    "TES_VERTEX_ORDER_CW",
    "TES_POINT_MODE",
    "NUM_CLIPDIST_ENABLED",
    "NUM_CULLDIST_ENABLED",
    "FS_EARLY_DEPTH_STENCIL",
    "FS_POST_DEPTH_COVERAGE",
    "NEXT_SHADER",
    "CS_FIXED_BLOCK_WIDTH",
    "CS_FIXED_BLOCK_HEIGHT",
    "CS_FIXED_BLOCK_DEPTH",
    "LEGACY_MATH_RULES",
    "VS_BLIT_SGPRS_AMD",
    "CS_USER_DATA_COMPONENTS_AMD",
    "LAYER_VIEWPORT_RELATIVE",
    "FS_BLEND_EQUATION_ADVANCED",
    "SEPARABLE_PROGRAM",
];

/// The word that opens a program of each stage.
pub const STAGE_NAMES: [(Stage, &str); 8] = [
    (Stage::Vertex, "VERT"),
    (Stage::TessCtrl, "TESS_CTRL"),
    (Stage::TessEval, "TESS_EVAL"),
    (Stage::Geometry, "GEOM"),
    (Stage::Fragment, "FRAG"),
    (Stage::Compute, "COMP"),
    (Stage::Task, "TASK"),
    (Stage::Mesh, "MESH"),
];

/// TGSI's word for a stage, if it has one.
pub fn stage_name(stage: Stage) -> Option<&'static str> {
    STAGE_NAMES.iter().find(|entry| entry.0 == stage).map(|entry| entry.1)
}

impl File {
    /// Whether its registers name a resource, and hold no value.
    pub fn is_resource(self) -> bool {
        use File::*;
        matches!(self, Samp | Image | Sview | Buffer | Memory | Constbuf | Hwatomic)
    }
}

impl Qualifier {
    pub(crate) fn access(self) -> Access {
        match self {
            Self::Coherent => Access::COHERENT,
            Self::Restrict => Access::RESTRICT,
            Self::Volatile => Access::VOLATILE,
            Self::StreamCachePolicy => Access::NON_TEMPORAL,
        }
    }
}

impl ImmediateType {
    /// Whether a value takes two channels.
    pub fn is_64_bit(self) -> bool {
        matches!(self, Self::Flt64 | Self::Uint64 | Self::Int64)
    }
}

impl TextureTarget {
    /// The channels of a coordinate, with the layer and the shadow reference.
    pub(crate) fn coordinate_mask(self) -> WriteMask {
        use TextureTarget::*;
        match self {
            Buffer | D1 => WriteMask::X,
            D2 | Rect | D1Array => WriteMask::XY,
            Shadow1D => WriteMask::X | WriteMask::Z,
            D3 | Cube | D2Array | Shadow2D | ShadowRect | Shadow1DArray => WriteMask::XYZ,
            D2Msaa => WriteMask::XY | WriteMask::W,
            Shadow2DArray | ShadowCube | D2ArrayMsaa | CubeArray | ShadowCubeArray | Unknown => {
                WriteMask::XYZW
            }
        }
    }

    /// How many channels a derivative or a texel offset has.
    pub(crate) fn dimensions(self) -> usize {
        use TextureTarget::*;
        match self {
            Buffer | D1 | Shadow1D | D1Array | Shadow1DArray => 1,
            D3 | Cube | ShadowCube | CubeArray | ShadowCubeArray | Unknown => 3,
            _ => 2,
        }
    }
}
