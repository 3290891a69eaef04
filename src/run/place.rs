//! Names for everything that a shader reads or writes, the same in every form of the shader.

use std::fmt;

use smol_str::SmolStr;

use super::mix;
use nir_ir::{Location, Stage, VarMode};

/// A kind of storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Space {
    /// Slots of four words.
    Input,
    System,
    /// A uniform that has no location yet.
    Uniform,
    /// Number 0 holds the uniforms that are in no block.
    Ubo,
    Push,
    Constant,
    Discarded,
    /// Slots of four words.
    Output,
    /// The outputs at a geometry shader's nth `emit_vertex` or `end_primitive`.
    Emitted,
    /// Which of the two that was, as twice the stream, plus one for `end_primitive`.
    Emits,
    Export,
    Ssbo,
    Global,
    Image,
    Counter,
    Payload,
    Shared,
    Scratch,
    Variable,
    Register,
}

impl Space {
    /// Whether what is written there outlives the shader. Drivers hand one stage's outputs to the next
    /// in shared memory, in stages that have no shared variables.
    pub(super) fn is_result(self, stage: Option<Stage>) -> bool {
        let hands_over = stage.is_some_and(|stage| stage < Stage::Fragment);
        (Self::Discarded..=Self::Payload).contains(&self)
            || (self == Self::Shared && hands_over)
            || self.is_stack(stage)
    }

    /// Ray tracing shaders pass their arguments in scratch memory, and resume from it.
    fn is_stack(self, stage: Option<Stage>) -> bool {
        self == Self::Scratch && stage.is_some_and(Stage::is_ray_tracing)
    }

    /// Whether it holds anything before the shader writes it. Other waves write shared memory.
    pub(super) fn has_inputs(self, stage: Option<Stage>) -> bool {
        self <= Self::Constant
            || (Self::Ssbo..=Self::Shared).contains(&self)
            || self.is_stack(stage)
    }

    /// Whether each lane has its own.
    pub(super) fn is_private(self, stage: Option<Stage>) -> bool {
        match self {
            Self::Output => !matches!(stage, Some(Stage::TessCtrl | Stage::Mesh)),
            Self::Input | Self::System | Self::Discarded | Self::Emitted | Self::Emits => true,
            _ => self == Self::Export || self >= Self::Scratch,
        }
    }
}

/// A run of words that are addressed from zero.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region {
    pub space: Space,
    /// The buffer, image or vertex.
    pub index: Option<u64>,
    /// A system value's name, or the path to data whose address the text does not give.
    pub name: SmolStr,
}

impl Region {
    pub(super) fn of(space: Space) -> Self {
        Self { space, index: None, name: SmolStr::default() }
    }

    pub(super) fn indexed(space: Space, index: u64) -> Self {
        Self { index: Some(index), ..Self::of(space) }
    }

    pub(super) fn named(space: Space, name: impl Into<SmolStr>) -> Self {
        Self { name: name.into(), ..Self::of(space) }
    }

    /// Whether its words are grouped in numbered input or output slots.
    pub(crate) fn has_slots(&self) -> bool {
        matches!(self.space, Space::Input | Space::Output | Space::Emitted) && self.name.is_empty()
    }
}

/// As `ubo0`, `push.scale` or `vertex_id`.
impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_path = self.name.is_empty() || self.name.starts_with(['.', '+']);
        if is_path || self.index.is_some() {
            f.write_str(self.space.into())?;
        }
        let name = format_args!("{}{}", if is_path { "" } else { ":" }, self.name);
        match self.index {
            Some(index @ ..0x1_0000) => write!(f, "{index}{name}"),
            Some(index) => write!(f, "_{index:x}{name}"),
            None => f.write_str(&self.name),
        }
    }
}

/// One 32-bit word.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The lane that owns the word or wrote it. `None` for what the whole wave sees.
    pub lane: Option<u8>,
    pub region: Region,
    pub word: u64,
}

impl Place {
    /// The number of the input or output slot that it is in.
    pub fn slot(&self) -> Option<u32> {
        self.region.has_slots().then_some((self.word / 4) as u32)
    }

    /// The name of its slot or region, and which word of that it is.
    pub(super) fn split(&self, stage: Option<Stage>) -> (String, u64) {
        let Some(slot) = self.slot() else { return (self.region.to_string(), self.word) };
        let is_input = self.region.space == Space::Input;
        let mode = if is_input { VarMode::ShaderIn } else { VarMode::ShaderOut };
        let name = match Location::of_slot(stage.unwrap_or(Stage::Geometry), &mode, slot) {
            Location::Named(name) => name.into(),
            _ => format!("slot{slot}"),
        };
        let vertex = self.region.index.map(|vertex| format!("[{vertex}]")).unwrap_or_default();
        (name + &vertex, self.word % 4)
    }

    /// What a seeded value depends on, apart from the lane.
    pub(super) fn fingerprint(&self) -> u64 {
        let Region { space, index, name } = &self.region;
        let numbers = [*space as u64, index.unwrap_or(u64::MAX), self.word];
        name.bytes().map(u64::from).chain(numbers).fold(0, mix)
    }
}
