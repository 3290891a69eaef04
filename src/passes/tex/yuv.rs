//! External textures that hold YUV: sampling each plane, and converting to RGB by BT.601.

use super::lookup::Lookup;
use crate::vars::vector;
use nir_ir::{
    AluOp, BaseType, Body, Builder, Channel, DefId, SamplerDim, Scalar, Shape, TexOp, TexSrcKind,
};

/// Where a format keeps its values, each as a plane and a component.
pub(super) struct Format {
    yuv: [(usize, u8); 3],
    alpha: Option<(usize, u8)>,
}

/// Each format with the option that selects it.
pub(super) const FORMATS: [(&str, Format); 5] = [
    ("lower_y_uv_external", Format { yuv: [(0, 0), (1, 0), (1, 1)], alpha: None }),
    ("lower_y_u_v_external", Format { yuv: [(0, 0), (1, 0), (2, 0)], alpha: None }),
    ("lower_yx_xuxv_external", Format { yuv: [(0, 0), (1, 1), (1, 3)], alpha: None }),
    ("lower_xy_uxvx_external", Format { yuv: [(0, 1), (1, 0), (1, 2)], alpha: None }),
    ("lower_ayuv_external", Format { yuv: [(0, 2), (0, 1), (0, 0)], alpha: Some((0, 3)) }),
];

/// The weights of red and blue in luma.
const KR: f64 = 0.299;
const KB: f64 = 0.114;
/// In limited range, luma has 219 steps from 16 on, and chroma 224 around 128.
const LUMA: f64 = 255.0 / 219.0;
const CHROMA: f64 = 255.0 / 224.0;
const ZERO: [f64; 3] = [16.0 / 255.0, 128.0 / 255.0, 128.0 / 255.0];

const U_IN_BLUE: f64 = 2.0 * (1.0 - KB) * CHROMA;
const V_IN_RED: f64 = 2.0 * (1.0 - KR) * CHROMA;
const TO_RGB: [[f64; 3]; 3] = [
    [LUMA, 0.0, V_IN_RED],
    [LUMA, -U_IN_BLUE * KB / (1.0 - KR - KB), -V_IN_RED * KR / (1.0 - KR - KB)],
    [LUMA, U_IN_BLUE, 0.0],
];

/// Whether it is a plain lookup of a 2D colour, and not of one plane already.
pub(super) fn applies(body: &Body, lookup: Lookup) -> bool {
    lookup.tex(body).op == TexOp::Tex
        && body.shape(lookup.instr) == Shape::new(4, 32)
        && lookup.src(body, TexSrcKind::Coord).is_some_and(|coord| body.num_components(coord) == 2)
        && lookup.result_type(body) == Some(BaseType::Float)
        && !lookup.has(body, TexSrcKind::Plane)
}

pub(super) fn lower(body: &mut Body, lookup: Lookup, format: &Format) {
    let b = &mut Builder::before(body, lookup.instr);
    let planes: Vec<DefId> =
        (0..=format.yuv[2].0).map(|plane| sample_plane(b, lookup, plane)).collect();
    let channel = |(plane, component): (usize, u8)| Channel { def: planes[plane], component };
    let constant = |b: &mut Builder, values: [f64; 3]| {
        b.constant(values.map(|value| Scalar::from_float(value, 32)))
    };

    let (stored, offset) = (b.vec(format.yuv.map(channel)), constant(b, ZERO.map(|zero| -zero)));
    let yuv = b.alu(AluOp::Fadd, [stored, offset]);
    let [red, green, blue] = TO_RGB.map(|weights| {
        let weights = constant(b, weights);
        b.alu(AluOp::Fdot3, [yuv, weights])
    });
    let alpha = match format.alpha {
        Some((plane, component)) => b.channel(planes[plane], component),
        None => b.float(1.0, 32),
    };
    let color = vector::concatenate(b, &[red, green, blue, alpha]);
    body.replace(lookup.instr, color);
}

fn sample_plane(b: &mut Builder, lookup: Lookup, plane: usize) -> DefId {
    let (plane, old) = (b.int(plane as i64, 32), b.body[lookup.instr].clone());
    let sample = b.instr(old.kind.clone(), old.srcs().iter().copied(), Some(old.shape()));
    b.body.add_tex_src(sample, TexSrcKind::Plane, plane);
    if let Some(tex) = b.body[sample].as_tex_mut() {
        tex.dim = tex.dim.and(Some(SamplerDim::Dim2));
    }
    sample
}
