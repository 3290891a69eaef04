//! The stages of a pipeline.

use strum::{Display, EnumString, FromRepr};

/// A shader stage, in Mesa's order. It displays as `TESS_CTRL`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, FromRepr,
)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Stage {
    Vertex,
    TessCtrl,
    TessEval,
    Geometry,
    Fragment,
    Compute,
    Task,
    Mesh,
    Raygen,
    AnyHit,
    ClosestHit,
    Miss,
    Intersection,
    Callable,
    Kernel,
}

impl Stage {
    /// Reads `MESA_SHADER_VERTEX`.
    pub fn from_name(name: &str) -> Option<Self> {
        name.strip_prefix("MESA_SHADER_")?.parse().ok()
    }

    pub fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Kernel | Self::Task | Self::Mesh)
    }

    pub fn is_ray_tracing(self) -> bool {
        (Self::Raygen..=Self::Callable).contains(&self)
    }
}
