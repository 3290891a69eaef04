//! The `DCL` lines, gathered in any order and given out in Mesa's.

use rustc_hash::FxHashMap;

use super::Emitted;
use crate::{Declaration, File, Register, Semantic, SemanticName};
use nir_ir::limits;

/// The order of the files in a program.
const FILES: [File; 12] = {
    use File::*;
    [In, Sv, Out, Samp, Sview, Image, Buffer, Memory, Const, Hwatomic, Temp, Addr]
};

/// What makes two requests one declaration.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Index(Option<u32>, u32),
    Semantic(SemanticName, u32, Option<u32>),
}

#[derive(Default)]
pub(super) struct Declarations {
    list: Vec<Declaration>,
    by_key: FxHashMap<(File, Key), usize>,
}

/// `count` registers from `first` on.
pub(super) fn range(file: File, first: impl TryInto<u32>, count: u64) -> Emitted<Declaration> {
    let most = limits::ARRAY_ELEMENTS;
    match first.try_into() {
        Ok(first) if count.saturating_add(first.into()) <= most.into() => {
            Ok(Declaration::new(file, first, first + count.max(1) as u32 - 1))
        }
        _ => Err(format!("{file} registers are limited to the first {most}")),
    }
}

impl Declarations {
    /// Adds a declaration, or widens the one that has its semantic or else its place. Returns the
    /// first register.
    pub(super) fn add(&mut self, new: Declaration) -> Register {
        let key = match new.semantic {
            Some(Semantic { name, index, .. }) => Key::Semantic(name, index, new.array_id),
            None => Key::Index(new.dimension, new.first),
        };
        let at = *self.by_key.entry((new.file, key)).or_insert(self.list.len());
        match self.list.get_mut(at) {
            Some(old) => widen(old, &new),
            None => self.list.push(new),
        }
        Register::new(self.list[at].file, self.list[at].first as i32)
    }

    /// Makes the declaration that starts where `range` does reach as far.
    pub(super) fn extend(&mut self, range: Declaration) {
        let start = (range.file, range.first);
        for own in self.list.iter_mut().filter(|own| (own.file, own.first) == start) {
            own.last = own.last.max(range.last);
        }
    }

    /// One past the highest register of a file.
    fn end_of(&self, file: File) -> u32 {
        self.list.iter().filter(|own| own.file == file).map(|own| own.last + 1).max().unwrap_or(0)
    }

    /// The register with this semantic, which is the next free one if it is new.
    pub(super) fn by_semantic(&mut self, file: File, semantic: Semantic) -> Register {
        let key = (file, Key::Semantic(semantic.name, semantic.index, None));
        let first =
            self.by_key.get(&key).map_or_else(|| self.end_of(file), |&at| self.list[at].first);
        self.add(Declaration { semantic: Some(semantic), ..Declaration::new(file, first, first) })
    }

    pub(super) fn has_system_value(&self, name: SemanticName) -> bool {
        self.by_key.contains_key(&(File::Sv, Key::Semantic(name, 0, None)))
    }

    pub(super) fn finish(mut self) -> Vec<Declaration> {
        self.list.sort_by_key(|own| {
            let by_place = matches!(own.file, File::In | File::Out | File::Const | File::Hwatomic);
            let rank = FILES.iter().position(|&file| file == own.file);
            (rank, by_place.then_some((own.dimension, own.first)))
        });
        self.list.into_iter().flat_map(split).collect()
    }
}

fn widen(old: &mut Declaration, new: &Declaration) {
    old.usage_mask |= new.usage_mask;
    old.last = old.last.max(old.first + (new.last - new.first));
    if let (Some(old), Some(new)) = (&mut old.semantic, new.semantic) {
        old.streams.iter_mut().zip(new.streams).for_each(|(old, new)| *old |= new);
    }
}

/// Each slot of an input or output has its own line.
fn split(whole: Declaration) -> Vec<Declaration> {
    let Some(semantic) = whole.semantic else { return vec![whole] };
    let slot = |first| Declaration {
        first,
        last: first,
        semantic: Some(Semantic { index: semantic.index + (first - whole.first), ..semantic }),
        array_id: None,
        ..whole.clone()
    };
    (whole.first..=whole.last).map(slot).collect()
}
