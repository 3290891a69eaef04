//! Intrinsics and their constant indices.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{AluType, ComponentMask, IntrinsicOp, Location};

/// The `io location=… slots=…` index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IoSemantics {
    pub location: Location,
    pub num_slots: u32,
    /// The words after the slots, such as `mediump` or `gs_streams(x=0 y=0 z=1 w=1)`.
    pub flags: Vec<SmolStr>,
}

impl IoSemantics {
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }
}

/// The value of an index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum IndexValue {
    Int(i64),
    Mask(ComponentMask),
    Type(AluType),
    Io(Arc<IoSemantics>),
    /// Any other value as Mesa 25.0 spells it: `readonly|restrict`, `2D`, `iadd`. For an entry with
    /// no `key=`, such as `xfb()`, the whole entry.
    Text(SmolStr),
}

impl From<i64> for IndexValue {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<ComponentMask> for IndexValue {
    fn from(mask: ComponentMask) -> Self {
        Self::Mask(mask)
    }
}

impl From<AluType> for IndexValue {
    fn from(ty: AluType) -> Self {
        Self::Type(ty)
    }
}

impl From<IoSemantics> for IndexValue {
    fn from(io: IoSemantics) -> Self {
        Self::Io(Arc::new(io))
    }
}

impl From<&str> for IndexValue {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// One constant index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Index {
    /// The name in the opcode table (`write_mask`, `io_semantics`), which is not always the printed
    /// one. An unknown entry has its printed key, or an empty one.
    pub key: SmolStr,
    pub value: IndexValue,
}

/// An instruction's indices in printed order. Cloning is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Indices(Arc<[Index]>);

impl Indices {
    pub fn iter(&self) -> std::slice::Iter<'_, Index> {
        self.0.iter()
    }

    pub fn get(&self, key: &str) -> Option<&IndexValue> {
        self.iter().find(|index| index.key == key).map(|index| &index.value)
    }

    /// Replaces the value, or appends an index that is not there.
    pub fn set(&mut self, key: &str, value: impl Into<IndexValue>) {
        let value = value.into();
        match self.iter().position(|index| index.key == key) {
            Some(position) => Arc::make_mut(&mut self.0)[position].value = value,
            None => {
                *self = self.iter().cloned().chain([Index { key: key.into(), value }]).collect()
            }
        }
    }
}

impl FromIterator<Index> for Indices {
    fn from_iter<I: IntoIterator<Item = Index>>(indices: I) -> Self {
        Self(indices.into_iter().collect())
    }
}

/// An intrinsic with its indices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Intrinsic {
    pub op: IntrinsicOp,
    pub indices: Indices,
}

impl Intrinsic {
    /// The intrinsic with every index of its signature at zero.
    pub fn new(op: IntrinsicOp) -> Self {
        let index = |&key: &&'static str| Index { key: SmolStr::new_static(key), value: zero(key) };
        Self { op, indices: op.info().indices.iter().map(index).collect() }
    }

    /// Another intrinsic that takes over the indices which the two have in common.
    pub fn converted_to(&self, op: IntrinsicOp) -> Self {
        let shared = self.indices.iter().filter(|index| op.info().indices.contains(&&*index.key));
        shared.fold(Self::new(op), |new, index| new.with(&index.key, index.value.clone()))
    }

    pub fn with(mut self, key: &str, value: impl Into<IndexValue>) -> Self {
        self.indices.set(key, value);
        self
    }

    pub fn int(&self, key: &str) -> Option<i64> {
        if let IndexValue::Int(value) = self.indices.get(key)? { Some(*value) } else { None }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        if let IndexValue::Text(text) = self.indices.get(key)? { Some(text) } else { None }
    }

    /// `src_type` or `dest_type`.
    pub fn ty(&self, key: &str) -> Option<AluType> {
        if let IndexValue::Type(ty) = self.indices.get(key)? { Some(*ty) } else { None }
    }

    /// Whether a boolean index is set, be it printed as a number or as `true`.
    pub fn flag(&self, key: &str) -> bool {
        self.int(key).is_some_and(|value| value != 0) || self.text(key) == Some("true")
    }

    /// Whether a set such as `access=readonly|restrict` holds `word`.
    pub fn has(&self, key: &str, word: &str) -> bool {
        self.text(key).is_some_and(|words| words.split('|').any(|own| own == word))
    }

    pub fn base(&self) -> i64 {
        self.int("base").unwrap_or(0)
    }

    pub fn component(&self) -> u8 {
        self.int("component").unwrap_or(0) as u8
    }

    /// On an intrinsic that has no such index, a mask is kept but means nothing.
    pub fn write_mask(&self) -> Option<ComponentMask> {
        if let IndexValue::Mask(mask) = self.indices.get("write_mask")?
            && self.op.signatures().iter().any(|info| info.indices.contains(&"write_mask"))
        {
            Some(*mask)
        } else {
            None
        }
    }

    pub fn io_semantics(&self) -> Option<&IoSemantics> {
        if let IndexValue::Io(io) = self.indices.get("io_semantics")? { Some(io) } else { None }
    }

    /// Which source is the offset of an input, output or memory access.
    pub fn offset_src(&self) -> Option<usize> {
        use IntrinsicOp::*;
        match self.op {
            LoadInput
            | LoadPerPrimitiveInput
            | LoadOutput
            | LoadShared
            | LoadTaskPayload
            | LoadUniform
            | LoadConstant
            | LoadPushConstant
            | LoadKernelInput
            | LoadGlobal
            | LoadGlobal2x32
            | LoadGlobalConstant
            | LoadScratch
            | LoadFsInputInterpDeltas
            | SharedAtomic
            | SharedAtomicSwap
            | TaskPayloadAtomic
            | TaskPayloadAtomicSwap
            | GlobalAtomic
            | GlobalAtomicSwap
            | GlobalAtomic2x32
            | GlobalAtomicSwap2x32
            | LoadGlobalEtna
            | LoadCoefficientsAgx => Some(0),
            LoadUbo
            | LoadSsbo
            | LoadInputVertex
            | LoadPerVertexInput
            | LoadPerVertexOutput
            | LoadPerViewOutput
            | LoadPerPrimitiveOutput
            | LoadInterpolatedInput
            | LoadSmemAmd
            | StoreOutput
            | StoreShared
            | StoreTaskPayload
            | StoreGlobal
            | StoreGlobal2x32
            | StoreScratch
            | SsboAtomic
            | SsboAtomicSwap
            | StoreGlobalEtna
            | LdcNv
            | LdcxNv => Some(1),
            StoreSsbo
            | StorePerVertexOutput
            | StorePerViewOutput
            | StorePerPrimitiveOutput
            | LoadAttributePan => Some(2),
            _ => None,
        }
    }
}

/// How an index whose bits are all zero prints.
fn zero(key: &str) -> IndexValue {
    match key {
        "write_mask" => ComponentMask::default().into(),
        "access" | "src_access" | "dst_access" | "format" => "none".into(),
        "src_type" | "dest_type" => "invalid".into(),
        "image_dim" => "1D".into(),
        "image_array" => "false".into(),
        "interp_mode" => "INTERP_MODE_NONE".into(),
        "atomic_op" => "iadd".into(),
        "execution_scope" | "memory_scope" | "memory_semantics" => "NONE".into(),
        "io_xfb" => "xfb()".into(),
        "io_xfb2" => "xfb2()".into(),
        _ => IndexValue::Int(0),
    }
}
