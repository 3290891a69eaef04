//! The constant indices of intrinsics.

use std::fmt;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Access, AtomicOp, Scope};
use crate::{
    AluOp, AluType, ComponentMask, FloatControls, IndexKey, Interpolation, Location, SamplerDim,
};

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

impl fmt::Display for IoSemantics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} slots={}", self.location, self.num_slots)?;
        self.flags.iter().try_for_each(|flag| write!(f, " {flag}"))
    }
}

macro_rules! index_values {
    ($($variant:ident($ty:ty),)*) => {
        /// The value of an index.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum IndexValue {
            $($variant($ty),)*
            Mask(ComponentMask),
            Io(Arc<IoSemantics>),
            /// Any other value as it is printed: a format, or a word that is not known. For an
            /// entry with no `key=`, such as `xfb()`, or with an unknown key, the whole entry.
            Text(SmolStr),
        }

        impl fmt::Display for IndexValue {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant(value) => value.fmt(f),)*
                    Self::Mask(mask) => mask.letters(0).fmt(f),
                    Self::Io(io) => io.fmt(f),
                    Self::Text(text) => text.fmt(f),
                }
            }
        }

        $(impl From<$ty> for IndexValue {
            fn from(value: $ty) -> Self {
                Self::$variant(value)
            }
        }

        impl TryFrom<&IndexValue> for $ty {
            type Error = ();

            fn try_from(value: &IndexValue) -> Result<Self, ()> {
                if let IndexValue::$variant(value) = value { Ok(*value) } else { Err(()) }
            }
        })*
    };
}

index_values! {
    Int(i64),
    Bool(bool),
    Type(AluType),
    Access(Access),
    Scope(Scope),
    Atomic(AtomicOp),
    Alu(AluOp),
    Dim(SamplerDim),
    Interpolation(Interpolation),
    FloatControls(FloatControls),
}

impl From<ComponentMask> for IndexValue {
    fn from(mask: ComponentMask) -> Self {
        Self::Mask(mask)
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
    pub key: IndexKey,
    pub value: IndexValue,
}

impl Index {
    /// The index with all its bits zero.
    pub fn zero(key: IndexKey) -> Self {
        let value = match key {
            IndexKey::WriteMask => ComponentMask::default().into(),
            IndexKey::Access | IndexKey::SrcAccess | IndexKey::DstAccess => Access::empty().into(),
            IndexKey::Format => "none".into(),
            IndexKey::SrcType | IndexKey::DestType => "invalid".into(),
            IndexKey::ImageDim => SamplerDim::Dim1.into(),
            IndexKey::ImageArray => false.into(),
            IndexKey::InterpMode => Interpolation::None.into(),
            IndexKey::AtomicOp => AtomicOp::Iadd.into(),
            IndexKey::ExecutionScope | IndexKey::MemoryScope => Scope::None.into(),
            IndexKey::MemorySemantics => "NONE".into(),
            IndexKey::FpMathCtrl => FloatControls::empty().into(),
            IndexKey::IoXfb => "xfb()".into(),
            IndexKey::IoXfb2 => "xfb2()".into(),
            _ => IndexValue::Int(0),
        };
        Self { key, value }
    }
}

/// An instruction's indices in printed order. Cloning is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Indices(Arc<[Index]>);

impl Indices {
    pub fn iter(&self) -> std::slice::Iter<'_, Index> {
        self.0.iter()
    }

    pub fn get(&self, key: IndexKey) -> Option<&IndexValue> {
        self.iter().find(|index| index.key == key).map(|index| &index.value)
    }

    /// Replaces the value, or appends an index that is not there.
    pub fn set(&mut self, key: IndexKey, value: impl Into<IndexValue>) {
        let value = value.into();
        match self.iter().position(|index| index.key == key) {
            Some(position) => Arc::make_mut(&mut self.0)[position].value = value,
            None => *self = self.iter().cloned().chain([Index { key, value }]).collect(),
        }
    }
}

impl FromIterator<Index> for Indices {
    fn from_iter<I: IntoIterator<Item = Index>>(indices: I) -> Self {
        Self(indices.into_iter().collect())
    }
}
