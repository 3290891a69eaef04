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
    File, ImmediateType, Interpolation, Location, MemoryType, Qualifier, ReturnType, SemanticName,
    TextureTarget,
};
pub use names::{PROPERTY_NAMES, STAGE_NAMES, stage_name};
pub use opcode::{Kind, Opcode, OpcodeInfo, Type};
pub use operand::{Dst, Index, Indirect, Register, Src, Swizzle};
pub use optimize::{Remedy, Waste, find_waste};
pub use optimize::{Skipped, optimize};
pub use print::Floats;
pub use print::nesting_depths;
pub use program::{Declaration, Immediate, Program, Property, Resource, Semantic};
pub use read::read_masked;
pub use read::{Source, read};
pub use write_mask::{CHANNEL_NAMES, WriteMask};
