//! NIR in memory: one form for the dumps of every release.
//!
//! A [`Shader`] holds variables and functions. A function's [`Body`] holds its instructions and
//! control flow in arenas, and keeps use lists current. Ids are never reused, so they mean the same
//! before and after a pass, and analyses keep their results in side tables.
//!
//! The IR can hold invalid and partial shaders, since users edit them. Passes may assume that
//! theirs has passed validation, though it may still hold [`Opaque`] and external values.

pub mod cancel;
pub mod diagnostic;
pub mod limits;

mod alu_type;
mod body;
mod builder;
mod cfg;
mod constant;
mod deref;
mod describe;
pub mod eval;
mod float_controls;
mod float_mode;
mod glsl_type;
mod header;
mod ids;
mod instr;
mod intrinsic;
mod location;
pub mod op;
mod origin;
mod patch;
mod provenance;
mod query;
mod reg;
mod release;
mod shader;
mod shape;
mod src;
mod stage;
mod tex;
mod value_types;
mod var_mode;
mod variable;

pub use alu_type::{AluType, BaseType};
pub use body::{
    Block, Body, CfEvent, CfList, CfNode, CloneMap, Cursor, If, Loop, Parent, Use, User,
};
pub use builder::Builder;
pub use cfg::Cfg;
pub use constant::{Constant, Scalar};
pub use deref::{ArrayIndex, Deref, DerefKind};
pub use float_controls::FloatControls;
pub use float_mode::{FloatMode, FloatModes};
pub use glsl_type::{Element, GlslType, ImageKind, ImageType, SamplerDim};
pub use header::{Header, HeaderField, HeaderKey};
pub use ids::{BlockId, DefId, IfId, InstrId, LoopId, VarId};
pub use instr::{
    Alu, Call, CallKind, Def, Instr, InstrKind, Jump, Mark, Notes, Opaque, OpaqueKind, ParallelCopy,
};
pub use intrinsic::{Access, AtomicOp, Index, IndexValue, Indices, Intrinsic, IoSemantics, Scope};
pub use location::Location;
pub use op::{AluOp, IndexKey, IntrinsicOp};
pub use origin::{Origin, Part, Problem, Site};
pub use patch::Patch;
pub use provenance::{Basis, Driver, Provenance, Surroundings, Vendor, amd};
pub use query::Channel;
pub use reg::{RegAccess, RegDecl};
pub use release::{NoRelease, Release};
pub use shader::{Function, Param, Shader, StructType};
pub use shape::Shape;
pub use src::{ComponentMask, MAX_COMPONENTS, Src, Swizzle};
pub use stage::Stage;
pub use tex::{Tex, TexOp, TexSrcKind};
pub use value_types::ValueTypes;
pub use var_mode::VarMode;
pub use variable::{Initializer, Interpolation, Placement, Variable, Variables};
