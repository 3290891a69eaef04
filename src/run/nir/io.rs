//! Inputs and outputs after `nir_lower_io`, and interpolation.
//!
//! A wave holds one primitive or patch. A pixel has one sample, at its centre.

use nir_ir::{IndexKey, Interpolation, Intrinsic, IntrinsicOp, Stage};

use super::instr::Handled;
use super::{Access, At, Wave, slot_of, system};
use crate::seeds::{Content, Usage};
use crate::{Hazard, Reason, Region, Space, Value};

/// The weights of the second and third vertex, at an offset from the centre of a lane's pixel. The
/// vertices differ in `w`, so perspective changes them.
pub(super) fn weights(mode: Interpolation, lane: u8, offset: [f64; 2]) -> [f64; 2] {
    let [x, y] = [f64::from(lane & 1) + offset[0], f64::from(lane >> 1 & 1) + offset[1]];
    let centre = if mode == Interpolation::NoPerspective { [0.5, 0.125] } else { [0.25, 0.375] };
    [centre[0] + x / 32.0 + y / 128.0, centre[1] - x / 64.0 + y / 16.0]
}

/// Two floats, or `None` if the source is an undef or has fewer.
pub(super) fn pair(values: &[Value]) -> Option<[f64; 2]> {
    let floats = values.first_chunk().filter(|pair: &&[Value; 2]| pair[0].is_defined());
    floats.map(|pair| pair.map(|own| own.scalar.as_float()))
}

impl Wave<'_, '_> {
    pub(super) fn io(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        use IntrinsicOp::*;
        let (space, vertex_src) = match intrinsic.op {
            LoadInput | LoadPerPrimitiveInput | LoadInterpolatedInput => (Space::Input, None),
            LoadPerVertexInput | LoadInputVertex => (Space::Input, Some(0)),
            LoadOutput | StoreOutput => (Space::Output, None),
            LoadPerVertexOutput | LoadPerPrimitiveOutput => (Space::Output, Some(0)),
            StorePerVertexOutput | StorePerPrimitiveOutput | StorePerViewOutput => {
                (Space::Output, Some(1))
            }
            LoadBarycentricPixel
            | LoadBarycentricCentroid
            | LoadBarycentricSample
            | LoadBarycentricAtSample
            | LoadBarycentricAtOffset => {
                let mode = intrinsic.get(IndexKey::InterpMode).unwrap_or_default();
                let offset = at.src(0).ok().and_then(pair).unwrap_or_default();
                let weights = weights(mode, at.lane, offset);
                return Ok(Some(at.each(|own| Value::float(weights[usize::from(own % 2)], 32))));
            }
            _ => return Ok(None),
        };
        let io = intrinsic.io_semantics();
        if io.is_some_and(|io| io.has("fbfetch")) && at.instr.def.is_some() {
            return Err(Reason::NotModelled("reading the framebuffer".into()));
        }
        let vertex = vertex_src.map(|index| at.scalar(index)).transpose()?;
        let region = Region { index: vertex.map(Value::bits), ..Region::of(space) };
        let slot = slot_of(intrinsic, &self.executable.shader);
        let word = u64::from(slot) * 4 + u64::from(intrinsic.component());
        let offset = at.scalar(intrinsic.offset_src().unwrap_or(0))?;
        if io.is_some_and(|io| offset.bits() >= io.num_slots.max(1).into()) {
            self.memory.hazard = Some(Hazard::OutOfRange);
        }
        let offset = Value::uint(offset.scalar.as_int() as u64, 64).depending_on(offset);
        let weights = (intrinsic.op == LoadInterpolatedInput).then(|| {
            let given = at.src(0).ok().and_then(pair);
            given.unwrap_or(weights(Interpolation::Smooth, at.lane, [0.0; 2]))
        });
        let byte = word * 4 + 2 * u64::from(io.is_some_and(|io| io.has("high_16bits")));
        let mut access = self.slot_access(region, byte, weights).offset(offset, 16);
        access.basis = vertex.map_or(access.basis, |vertex| access.basis.depending_on(vertex));
        self.load_or_store(at, access).map(Some)
    }

    /// With no `weights`, a fragment's input is flat.
    pub(super) fn slot_access(
        &mut self,
        region: Region,
        byte: u64,
        weights: Option<[f64; 2]>,
    ) -> Access {
        let is_fragment_input =
            region.space == Space::Input && self.stage() == Some(Stage::Fragment);
        let is_limited = is_fragment_input && system::is_from_rasterizer(byte / 16);
        let is_facing = is_fragment_input && byte == system::FACE_SLOT * 16;
        let differs_by_lane = match self.stage() {
            Some(Stage::Fragment) => weights.is_some() && !is_facing,
            stage => !matches!(stage, Some(Stage::TessCtrl | Stage::TessEval)),
        };
        let content = is_facing.then_some(Content::Bool);
        let inputs = self.memory.inputs;
        let may_slope = inputs.has_slopes || !inputs.given.is_empty();
        Access {
            usage: Usage { content, differs_by_lane, is_limited, ..Usage::default() },
            weights: weights.filter(|_| is_fragment_input && !is_limited && may_slope),
            ..self.start_of(region).plus(byte).in_words()
        }
    }
}
