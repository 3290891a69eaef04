//! Intrinsics and their constant indices.

mod index;
mod words;

pub use index::{Index, IndexValue, Indices, IoSemantics};
pub use words::{Access, AtomicOp, Scope};

use crate::{AluType, ComponentMask, IndexKey, IntrinsicOp, Release};

/// An intrinsic with its indices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Intrinsic {
    pub op: IntrinsicOp,
    pub indices: Indices,
}

impl Intrinsic {
    /// The intrinsic with every index of its signature at zero.
    pub fn new(op: IntrinsicOp) -> Self {
        Self { op, indices: op.info().indices.iter().copied().map(Index::zero).collect() }
    }

    /// With the indices that the intrinsic has in `release`. Those that it lacked are zero.
    pub fn in_release(&self, release: Release) -> Self {
        let own = |&key| self.indices.iter().find(|index| index.key == key).cloned();
        let keys = &self.op.info_in(&(release..=release)).indices;
        let indices = keys.iter().map(|key| own(key).unwrap_or_else(|| Index::zero(*key)));
        Self { op: self.op, indices: indices.collect() }
    }

    /// Another intrinsic that takes over the indices which the two have in common.
    pub fn converted_to(&self, op: IntrinsicOp) -> Self {
        let shared = self.indices.iter().filter(|index| op.info().indices.contains(&index.key));
        shared.fold(Self::new(op), |new, index| new.with(index.key, index.value.clone()))
    }

    pub fn with(mut self, key: IndexKey, value: impl Into<IndexValue>) -> Self {
        self.indices.set(key, value);
        self
    }

    /// An index's value, if it is there and has this type.
    pub fn get<T: for<'a> TryFrom<&'a IndexValue>>(&self, key: IndexKey) -> Option<T> {
        self.indices.get(key)?.try_into().ok()
    }

    pub fn int(&self, key: IndexKey) -> Option<i64> {
        self.get(key)
    }

    pub fn text(&self, key: IndexKey) -> Option<&str> {
        if let IndexValue::Text(text) = self.indices.get(key)? { Some(text) } else { None }
    }

    /// `src_type` or `dest_type`.
    pub fn ty(&self, key: IndexKey) -> Option<AluType> {
        self.get(key)
    }

    /// Whether a boolean index is set, be it printed as a number or as `true`.
    pub fn flag(&self, key: IndexKey) -> bool {
        self.int(key).is_some_and(|value| value != 0) || self.get(key) == Some(true)
    }

    /// Whether a set such as `mem_modes=ssbo|shared` holds `word`.
    pub fn has(&self, key: IndexKey, word: &str) -> bool {
        self.text(key).is_some_and(|words| words.split('|').any(|own| own == word))
    }

    /// The known qualifiers in `access`, `src_access` or `dst_access`.
    pub fn access_of(&self, key: IndexKey) -> Access {
        let among_unknown = || self.text(key).map(|words| Access::from_words(words.split('|')));
        self.get(key).or_else(among_unknown).unwrap_or_default()
    }

    /// Whether the `access` index has all these qualifiers.
    pub fn is(&self, qualifiers: Access) -> bool {
        self.access_of(IndexKey::Access).contains(qualifiers)
    }

    pub fn atomic_op(&self) -> Option<AtomicOp> {
        self.get(IndexKey::AtomicOp)
    }

    pub fn base(&self) -> i64 {
        self.int(IndexKey::Base).unwrap_or(0)
    }

    pub fn component(&self) -> u8 {
        self.int(IndexKey::Component).unwrap_or(0) as u8
    }

    /// On an intrinsic that has no such index, a mask is kept but means nothing.
    pub fn write_mask(&self) -> Option<ComponentMask> {
        let IndexValue::Mask(mask) = *self.indices.get(IndexKey::WriteMask)? else { return None };
        let mut signatures = self.op.signatures().iter();
        signatures.any(|info| info.indices.contains(&IndexKey::WriteMask)).then_some(mask)
    }

    pub fn io_semantics(&self) -> Option<&IoSemantics> {
        let IndexValue::Io(io) = self.indices.get(IndexKey::IoSemantics)? else { return None };
        Some(io)
    }

    /// Which source is the offset of an input, output or memory access.
    pub fn offset_src(&self) -> Option<usize> {
        self.offset_src_in(Release::FUTURE)
    }

    /// Like [`Self::offset_src`], if that release treats the source as an offset.
    pub fn offset_src_in(&self, release: Release) -> Option<usize> {
        let (src, since) = self.op.info().offset_src?;
        (since <= release.max(Release::REFERENCE)).then_some(src)
    }
}
