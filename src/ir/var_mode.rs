//! Kinds of storage.

use smol_str::SmolStr;

/// Where a variable lives, named as a deref prints it. The order is that of declarations.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum VarMode {
    System,
    Uniform,
    ShaderIn,
    ShaderOut,
    Image,
    ShaderCallData,
    RayHitAttrib,
    Ubo,
    PushConst,
    Ssbo,
    Constant,
    TaskPayload,
    NodePayload,
    NodePayloadIn,
    ShaderTemp,
    FunctionTemp,
    Shared,
    Global,
    #[strum(default)]
    Other(SmolStr),
}

impl VarMode {
    pub fn is_temp(&self) -> bool {
        matches!(self, Self::ShaderTemp | Self::FunctionTemp)
    }
}
