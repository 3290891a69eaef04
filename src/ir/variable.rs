//! Variables.

use cranelift_entity::PrimaryMap;
use smol_str::SmolStr;

use super::{GlslType, Location, Origin, Scalar, VarId, VarMode};

/// How an input varies across a primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
pub enum Interpolation {
    #[default]
    #[strum(serialize = "INTERP_MODE_NONE")]
    None,
    #[strum(serialize = "INTERP_MODE_SMOOTH")]
    Smooth,
    #[strum(serialize = "INTERP_MODE_FLAT")]
    Flat,
    #[strum(serialize = "INTERP_MODE_NOPERSPECTIVE")]
    NoPerspective,
    #[strum(serialize = "INTERP_MODE_EXPLICIT")]
    Explicit,
    #[strum(serialize = "INTERP_MODE_COLOR")]
    Color,
}

/// The `(VARYING_SLOT_VAR2.yz, 1, 0)` of a declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    pub location: Location,
    /// The first component within the slot: `location_frac`.
    pub component: u8,
    pub driver_location: u32,
    pub binding: u32,
}

/// What follows the `=` of a declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Initializer {
    /// As written.
    pub text: SmolStr,
    /// All scalars of a numeric initializer, in order. Floats are exact to six decimals only.
    pub scalars: Option<Vec<Scalar>>,
}

/// A `decl_var`.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: SmolStr,
    pub mode: VarMode,
    pub ty: GlslType,
    /// The words before the mode: `centroid`, `patch`, `invariant`, ….
    pub qualifiers: Vec<SmolStr>,
    pub interpolation: Interpolation,
    /// Words such as `readonly`; empty for `none`.
    pub access: Vec<SmolStr>,
    pub image_format: Option<SmolStr>,
    pub precision: Option<SmolStr>,
    pub placement: Option<Placement>,
    pub compact: bool,
    pub initializer: Option<Initializer>,
    pub origin: Origin,
}

impl Variable {
    pub fn new(name: impl Into<SmolStr>, mode: VarMode, ty: GlslType) -> Self {
        Self {
            name: name.into(),
            mode,
            ty,
            qualifiers: Vec::new(),
            interpolation: Interpolation::None,
            access: Vec::new(),
            image_format: None,
            precision: None,
            placement: None,
            compact: false,
            initializer: None,
            origin: Origin::NONE,
        }
    }

    /// Whether it has this qualifier or access word.
    pub fn is(&self, word: &str) -> bool {
        self.qualifiers.iter().chain(&self.access).any(|own| own == word)
    }

    /// Its slot, if its declaration has one.
    pub fn location(&self) -> Option<&Location> {
        self.placement.as_ref().map(|placement| &placement.location)
    }
}

/// Every variable that a shader has had. Those that are declared are listed in
/// [`Shader::globals`](super::Shader::globals) or [`Body::locals`](super::Body::locals); derefs may
/// name others, as in an excerpt.
pub type Variables = PrimaryMap<VarId, Variable>;
