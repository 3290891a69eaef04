//! TGSI: its model, reader and printer, the translations from and to NIR, and an optimizer.

pub mod emit;
pub mod read;
pub mod to_nir;

mod flow;
mod instruction;
mod live;
mod membar;
mod names;
mod opcode;
mod operand;
mod optimize;
mod print;
mod program;
mod semantics;
mod write_mask;

pub use flow::{Block, Flow};
pub use instruction::Instruction;
pub use live::Crowd;
pub use names::{
    File, ImmediateType, Interpolation, Location, MemoryType, PROPERTY_NAMES, Qualifier,
    ReturnType, STAGE_NAMES, SemanticName, TextureTarget, stage_name,
};
pub use opcode::{Kind, Opcode, OpcodeInfo, Type};
pub use operand::{Dst, Index, Indirect, Register, Src, Swizzle};
pub use optimize::{Remedy, Skipped, Waste, find_waste, optimize};
pub use print::{Floats, nesting_depths};
pub use program::{Declaration, Immediate, Program, Property, Resource, Semantic};
pub use read::{Source, read, read_masked};
pub use write_mask::{CHANNEL_NAMES, WriteMask};
