//! Handles into the arenas of a shader and its bodies.

use cranelift_entity::entity_impl;

/// An instruction of a [`Body`](super::Body).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstrId(u32);
entity_impl!(InstrId, "instr");

/// An instruction defines at most one value, so it stands for that value.
pub type DefId = InstrId;

/// A basic block. Ids say nothing about order; `Cfg` has the printed numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

/// An `if`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IfId(u32);
entity_impl!(IfId, "if");

/// A loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

/// A variable of a [`Shader`](super::Shader), global or local.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VarId(u32);
entity_impl!(VarId, "var");
