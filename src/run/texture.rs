//! The stand-in for textures: each unit holds a smooth function of the coordinates.
//!
//! Projectors, offsets, rectangles and gradients are resolved as the hardware would, so lowering
//! them keeps the result. The implicit level of detail is 0.

use super::mix;
use nir_ir::SamplerDim;

/// The number of mipmap levels.
pub(super) const LEVELS: u64 = 4;
/// The number of samples in a multisampled texel.
pub(super) const SAMPLES: u64 = 4;
const LAYERS: u64 = 6;

#[derive(Clone, Copy)]
pub(super) struct Texture {
    pub unit: u64,
    /// `None` if the text does not say. It is then read like a 3D texture.
    pub dim: Option<SamplerDim>,
}

/// The operands of a lookup. Absent ones are empty or `None`.
#[derive(Default)]
pub(super) struct Lookup {
    /// With the layer, if there is one.
    pub coords: Vec<f64>,
    pub offsets: Vec<f64>,
    pub gradients: Vec<Vec<f64>>,
    pub projector: Option<f64>,
    pub comparator: Option<f64>,
    /// The level of detail, its bias, or the sample.
    pub level: Option<f64>,
    pub min_level: Option<f64>,
    /// Of a planar format. 0 is the texture itself.
    pub plane: u64,
    /// Tells samplers apart.
    pub sampler: u64,
    /// Whether the coordinates count texels.
    pub is_fetch: bool,
    pub gathered: Option<u8>,
}

impl Texture {
    /// The width, height and depth of a level, with the number of layers after the last of them.
    pub(super) fn size(self, axis: usize, level: u64) -> u64 {
        let is_cube = self.dim == Some(SamplerDim::Cube);
        let axes = if is_cube { 2 } else { self.axes() };
        let scale = mix(self.unit, if is_cube { 0 } else { axis as u64 }) % 3;
        if axis < axes { (16u64 << scale >> level.min(63)).max(1) } else { LAYERS }
    }

    /// One channel of a lookup, between 0 and 1.
    pub(super) fn sample(self, lookup: &Lookup, channel: u8) -> f64 {
        let divisor = lookup.projector.unwrap_or(1.0);
        let channel = match (lookup.gathered, lookup.comparator) {
            (Some(component), _) => 4 + 4 * (component % 4) + channel,
            (None, Some(_)) => 0,
            (None, None) => channel,
        };
        let others = [self.level(lookup), lookup.comparator.unwrap_or(0.0) / divisor];
        let terms = others.into_iter().chain(self.position(lookup, divisor));
        let dice = mix(self.unit ^ lookup.sampler << 8, lookup.plane << 8 | u64::from(channel));
        let weight = |term: u64| 0.5 + (mix(dice, term) % 1024) as f64 / 1024.0;
        let phase: f64 = terms.zip(0..).map(|(value, term)| value * weight(term)).sum();
        0.5 + 0.45 * (phase + (dice % 628) as f64 / 100.0).sin()
    }

    fn axes(self) -> usize {
        self.dim.map_or(3, |dim| dim.num_coords().into())
    }

    /// What a coordinate grows by across the texture.
    fn span(self, lookup: &Lookup, axis: usize) -> f64 {
        let counts_texels = lookup.is_fetch || self.dim == Some(SamplerDim::Rect);
        if counts_texels { self.size(axis, 0) as f64 } else { 1.0 }
    }

    fn position(self, lookup: &Lookup, divisor: f64) -> impl Iterator<Item = f64> {
        let major = lookup.coords.iter().take(3).fold(0f64, |major, own| major.max(own.abs()));
        let divisor = if self.dim == Some(SamplerDim::Cube) { major } else { divisor };
        lookup.coords.iter().enumerate().map(move |(axis, coord)| {
            if axis >= self.axes() {
                return coord.round_ties_even();
            }
            let offset = lookup.offsets.get(axis).unwrap_or(&0.0) / self.size(axis, 0) as f64;
            coord / divisor / self.span(lookup, axis) + offset
        })
    }

    fn level(self, lookup: &Lookup) -> f64 {
        if matches!(self.dim, Some(SamplerDim::Buf | SamplerDim::Rect)) {
            return 0.0;
        }
        let lengths =
            lookup.gradients.iter().map(|gradient| self.texels_crossed(&lookup.coords, gradient));
        let longest = lengths.reduce(f64::max);
        let level = longest.map_or(0.0, f64::log2) + lookup.level.unwrap_or(0.0);
        lookup.min_level.map_or(level, |least| level.max(least))
    }

    /// The length of a gradient in texels. On a cube, that of its projection on the face.
    fn texels_crossed(self, coords: &[f64], gradient: &[f64]) -> f64 {
        let axes = coords.iter().zip(gradient).take(self.axes());
        let major = axes.clone().max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
        let step = |(axis, (coord, step)): (usize, (&f64, &f64))| match major {
            Some((major, major_step)) if self.dim == Some(SamplerDim::Cube) => {
                (step - coord * major_step / major) / major / 2.0 * self.size(0, 0) as f64
            }
            _ => step * self.size(axis, 0) as f64,
        };
        axes.enumerate().map(|axis| step(axis).powi(2)).sum::<f64>().sqrt()
    }
}
