//! Lookups with a bias, gradients or an implicit level of detail, as `txl`.

use super::lookup::Lookup;
use nir_ir::{AluOp, Body, Builder, DefId, SamplerDim, TexOp, TexSrcKind};

/// Asks the sampler which level it would pick.
pub(super) fn lower_implicit(body: &mut Body, lookup: Lookup) -> Option<()> {
    let coord = lookup
        .src(body, TexSrcKind::Coord)
        .filter(|&coord| (1..=4).contains(&body.num_components(coord)))?;
    let b = &mut Builder::before(body, lookup.instr);
    let lod = lookup.build_lod(b, coord);
    make_explicit(b, lookup, lod);
    Some(())
}

/// With no derivatives, the level is zero.
pub(super) fn lower_to_zero(body: &mut Body, lookup: Lookup) {
    let b = &mut Builder::before(body, lookup.instr);
    let lod = b.float(0.0, 32);
    make_explicit(b, lookup, lod);
}

/// The level is the logarithm of the longer gradient, measured in texels.
pub(super) fn lower_gradients(body: &mut Body, lookup: Lookup) -> Option<()> {
    let (dim, coord) = (lookup.dim?, lookup.src(body, TexSrcKind::Coord)?);
    let gradients = [lookup.src(body, TexSrcKind::Ddx)?, lookup.src(body, TexSrcKind::Ddy)?];
    let fits =
        |def, least| body.bit_size(def) == 32 && (least..=4).contains(&body.num_components(def));
    if !gradients.iter().chain([&coord]).all(|&def| fits(def, dim.num_coords())) {
        return None;
    }
    let b = &mut Builder::before(body, lookup.instr);
    // Rectangle coordinates count texels already.
    let size = (dim != SamplerDim::Rect).then(|| lookup.build_size(b, dim));
    let point = (dim == SamplerDim::Cube).then(|| CubePoint::new(b, coord));
    let squared_lengths = gradients.map(|gradient| {
        let gradient = b.swizzle(gradient, 0..dim.num_coords());
        let gradient = point.as_ref().map_or(gradient, |point| point.project(b, gradient));
        let texels = size.map_or(gradient, |size| b.alu(AluOp::Fmul, [gradient, size]));
        let square = [AluOp::Fmul, AluOp::Fdot2, AluOp::Fdot3]
            [usize::from(b.body.num_components(texels)) - 1];
        b.alu(square, [texels, texels])
    });
    let longer = b.alu(AluOp::Fmax, squared_lengths);
    let (log, half) = (b.alu(AluOp::Flog2, [longer]), b.float(0.5, 32));
    let lod = b.alu(AluOp::Fmul, [log, half]);
    b.body.take_tex_src(lookup.instr, TexSrcKind::Ddx);
    b.body.take_tex_src(lookup.instr, TexSrcKind::Ddy);
    make_explicit(b, lookup, lod);
    Some(())
}

/// Makes the lookup a `txl` at `lod`, plus its bias and at least its `min_lod`.
fn make_explicit(b: &mut Builder, lookup: Lookup, mut lod: DefId) {
    for (kind, op) in [(TexSrcKind::Bias, AluOp::Fadd), (TexSrcKind::MinLod, AluOp::Fmax)] {
        if let Some(mut operand) = b.body.take_tex_src(lookup.instr, kind) {
            if b.body.bit_size(operand) != 32 {
                operand = b.alu(AluOp::F2f32, [operand]);
            }
            lod = b.alu(op, [lod, operand]);
        }
    }
    b.body.add_tex_src(lookup.instr, TexSrcKind::Lod, lod);
    if let Some(tex) = b.body[lookup.instr].as_tex_mut() {
        tex.op = TexOp::Txl;
    }
}

/// The face of a cube that a direction points at. With the direction's largest axis turned to `z`,
/// the place on the face is `xy / 2z`, up to signs and a constant.
struct CubeFace {
    y_is_major: DefId,
    z_is_major: DefId,
}

impl CubeFace {
    fn of(b: &mut Builder, direction: DefId) -> Self {
        let magnitude = b.alu(AluOp::Fabs, [direction]);
        let [y_is_major, z_is_major] = [[1, 0, 2], [2, 0, 1]].map(|axes| {
            let [own, first, second] = axes.map(|axis| b.channel(magnitude, axis));
            let others = b.alu(AluOp::Fmax, [first, second]);
            b.alu(AluOp::Fge, [own, others])
        });
        Self { y_is_major, z_is_major }
    }

    /// The minor components of `vector`, and the major one.
    fn turn(&self, b: &mut Builder, vector: DefId) -> (DefId, DefId) {
        let [for_x, for_y, for_z] =
            [[1, 2, 0], [0, 2, 1], [0, 1, 2]].map(|axes| b.swizzle(vector, axes));
        let unless_z = b.alu(AluOp::Bcsel, [self.y_is_major, for_y, for_x]);
        let turned = b.alu(AluOp::Bcsel, [self.z_is_major, for_z, unless_z]);
        (b.swizzle(turned, 0..2), b.channel(turned, 2))
    }
}

/// Where on its face a direction points.
struct CubePoint {
    face: CubeFace,
    /// `xy / z`.
    place: DefId,
    /// `1 / 2z`.
    scale: DefId,
}

impl CubePoint {
    fn new(b: &mut Builder, direction: DefId) -> Self {
        let face = CubeFace::of(b, direction);
        let (minor, major) = face.turn(b, direction);
        let (reciprocal, half) = (b.alu(AluOp::Frcp, [major]), b.float(0.5, 32));
        Self {
            face,
            place: b.alu(AluOp::Fmul, [minor, reciprocal]),
            scale: b.alu(AluOp::Fmul, [reciprocal, half]),
        }
    }

    /// How far the point moves on its face, by the quotient rule.
    fn project(&self, b: &mut Builder, gradient: DefId) -> DefId {
        let (minor, major) = self.face.turn(b, gradient);
        let shrinkage = b.alu(AluOp::Fmul, [self.place, major]);
        let motion = b.alu(AluOp::Fsub, [minor, shrinkage]);
        b.alu(AluOp::Fmul, [motion, self.scale])
    }
}
