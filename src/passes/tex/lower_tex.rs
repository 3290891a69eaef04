//! `nir_lower_tex`: rewrites the lookups that a sampler cannot do into those that it can.
//!
//! Each lookup loses its projector, then is split into planes or has its result unpacked, then gets
//! an explicit level of detail, each as far as the options ask. A fetch or size query with no level
//! gets level zero. Gradients stay where the text does not tell the texture's dimension.

use super::lookup::{Bindings, Lookup};
use super::{lod, packing, projector, yuv};
use crate::{Action, Context, Param, ParamKind, Pass};
use nir_ir::{Body, Builder, HeaderKey, SamplerDim, Shader, Stage, TexOp, TexSrcKind};

const fn mask(name: &'static str, summary: &'static str) -> Param {
    Param { name, summary, kind: ParamKind::Number(u32::MAX as u64), default: "0" }
}

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_tex",
    summary: "Lowers projectors, gradients, clamps, YUV formats and packed results of texture lookups.",
    params: &[
        Param {
            default: "0xffffffff",
            ..mask(
                "lower_txp",
                "Divide by the projector for these dimensions; bits from 0: 1D, 2D, 3D, cube, rect, buffer, external.",
            )
        },
        Param::off("lower_txd", "Turn every txd into txl."),
        Param::off("lower_txd_3d", "Turn txd on 3D textures into txl."),
        Param::off("lower_txd_cube_map", "Turn txd on cube maps into txl."),
        Param::off("lower_txd_shadow", "Turn txd with a comparator into txl."),
        Param::off("lower_txd_shadow_clamp", "Turn txd with a comparator and min_lod into txl."),
        Param::off("lower_txd_offset_clamp", "Turn txd with an offset and min_lod into txl."),
        Param::off(
            "lower_txb_shadow_clamp",
            "Turn txb with a comparator and min_lod into a lod query and txl.",
        ),
        Param::off(
            "lower_invalid_implicit_lod",
            "Turn tex and txb into txl in stages that have no derivatives.",
        ),
        mask("lower_y_uv_external", "The mask of textures with a Y plane and a UV plane."),
        mask("lower_y_u_v_external", "The mask of textures with Y, U and V planes."),
        mask("lower_yx_xuxv_external", "The mask of textures that hold YUYV."),
        mask("lower_xy_uxvx_external", "The mask of textures that hold UYVY."),
        mask("lower_ayuv_external", "The mask of textures that hold AYUV."),
        mask(
            "lower_tex_packing_16",
            "The mask of samplers that return two 16-bit values in each word.",
        ),
        mask(
            "lower_tex_packing_8",
            "The mask of samplers that return four normalized bytes in one word.",
        ),
    ],
    action: Action::Shader(|shader, context| Ok(lower_tex(shader, &Options::from(context)))),
};

type Condition = fn(&Body, Lookup) -> bool;

/// The options that make a level of detail explicit, each with the lookups that it is for.
pub(super) const EXPLICIT_LOD: [(&str, TexOp, Condition); 7] = {
    use TexSrcKind::*;
    const SHADOW_CLAMP: Condition =
        |body, lookup| lookup.has(body, Comparator) && lookup.has(body, MinLod);
    [
        ("lower_txb_shadow_clamp", TexOp::Txb, SHADOW_CLAMP),
        ("lower_txd_shadow_clamp", TexOp::Txd, SHADOW_CLAMP),
        ("lower_txd_offset_clamp", TexOp::Txd, |body, lookup| {
            lookup.has(body, Offset) && lookup.has(body, MinLod)
        }),
        ("lower_txd_shadow", TexOp::Txd, |body, lookup| lookup.has(body, Comparator)),
        ("lower_txd_3d", TexOp::Txd, |_, lookup| lookup.dim == Some(SamplerDim::Dim3)),
        ("lower_txd_cube_map", TexOp::Txd, |_, lookup| lookup.dim == Some(SamplerDim::Cube)),
        ("lower_txd", TexOp::Txd, |_, _| true),
    ]
};

#[derive(Default)]
pub(super) struct Options {
    /// A mask of [`dim_bit`]s.
    pub projector: u32,
    pub explicit_lod: [bool; EXPLICIT_LOD.len()],
    pub invalid_implicit_lod: bool,
    pub yuv: [u32; yuv::FORMATS.len()],
    pub packing_16: u32,
    pub packing_8: u32,
}

impl From<&Context<'_>> for Options {
    fn from(context: &Context) -> Self {
        let mask = |name| context.number(name) as u32;
        Self {
            projector: mask("lower_txp"),
            explicit_lod: EXPLICIT_LOD.map(|(name, ..)| context.flag(name)),
            invalid_implicit_lod: context.flag("lower_invalid_implicit_lod"),
            yuv: yuv::FORMATS.map(|(name, _)| mask(name)),
            packing_16: mask("lower_tex_packing_16"),
            packing_8: mask("lower_tex_packing_8"),
        }
    }
}

/// The dimensions are in Mesa's order. An unknown one has the last bit.
pub(super) fn dim_bit(lookup: Lookup) -> u32 {
    1 << lookup.dim.map_or(31, |dim| dim as u32)
}

pub(super) fn lower_tex(shader: &mut Shader, options: &Options) -> bool {
    let (bindings, zero_lod) =
        (Bindings::new(shader), options.invalid_implicit_lod && lacks_derivatives(shader));
    shader.transform_with_variables(|body, variables| {
        body.rewrite_instrs(|body, instr| {
            let Some(lookup) = Lookup::of(body, variables, &bindings, instr) else { return false };
            let projected =
                options.projector & dim_bit(lookup) != 0 && projector::lower(body, lookup);
            lower_yuv(body, lookup, options)
                || projected
                    | unpack(body, lookup, options)
                    | lower_lod(body, lookup, options, zero_lod)
        })
    })
}

fn lacks_derivatives(shader: &Shader) -> bool {
    let has_groups =
        shader.header.number(HeaderKey::DerivativeGroup).is_some_and(|group| group != 0);
    shader.stage.is_some_and(|stage| stage != Stage::Fragment && !has_groups)
}

fn lower_yuv(body: &mut Body, lookup: Lookup, options: &Options) -> bool {
    let index = options.yuv.iter().position(|textures| textures & lookup.texture_bit() != 0);
    index
        .filter(|_| yuv::applies(body, lookup))
        .map(|index| yuv::lower(body, lookup, &yuv::FORMATS[index].1))
        .is_some()
}

fn unpack(body: &mut Body, lookup: Lookup, options: &Options) -> bool {
    let unpack = match lookup.sampler_bit() {
        bit if bit & options.packing_16 != 0 => packing::unpack_16,
        bit if bit & options.packing_8 != 0 => packing::unpack_8,
        _ => return false,
    };
    packing::applies(body, lookup) && unpack(body, lookup).is_some()
}

fn lower_lod(body: &mut Body, lookup: Lookup, options: &Options, zero_lod: bool) -> bool {
    use TexOp::*;
    let op = lookup.tex(body).op.clone();
    let mut rules = EXPLICIT_LOD.iter().zip(options.explicit_lod);
    let wanted =
        rules.any(|((_, own, applies), is_set)| is_set && *own == op && applies(body, lookup));
    match op {
        Tex | Txb if zero_lod && lookup.dim != Some(SamplerDim::Rect) => {
            lod::lower_to_zero(body, lookup)
        }
        Txb if wanted => return lod::lower_implicit(body, lookup).is_some(),
        Txd if wanted => return lod::lower_gradients(body, lookup).is_some(),
        Txf | Txs | Txl | QueryLevels
            if !lookup.has(body, TexSrcKind::Lod) && !lookup.has(body, TexSrcKind::Backend1) =>
        {
            let level = Builder::before(body, lookup.instr).int(0, 32);
            body.add_tex_src(lookup.instr, TexSrcKind::Lod, level);
        }
        _ => return false,
    }
    true
}
