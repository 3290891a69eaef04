//! The shaders of files, each with the size of every dump and the figures of its last.

use std::collections::BTreeMap;

use nir_text::log::{Language, Region};
use smol_str::SmolStr;

use super::{SizeChart, Stats};
use crate::{DumpLabel, Grouping};

/// The dumps of one shader in one language.
#[derive(Clone, Debug)]
pub struct Series {
    pub file: String,
    pub language: Language,
    /// Those of the NIR, for the TGSI that follows it too.
    pub(super) name: Option<SmolStr>,
    pub(super) hash: Option<u64>,
    pub last: DumpLabel,
    pub stats: Stats,
    pub sizes: SizeChart,
}

/// Takes in dumps one at a time, so that no text need be kept.
#[derive(Debug, Default)]
pub struct Census {
    grouping: Grouping,
    file: String,
    /// By the shader's number, and whether it is the TGSI.
    shaders: BTreeMap<(usize, bool), Series>,
}

impl Census {
    /// The dumps of a file come in order, and one file after another.
    pub fn add(&mut self, file: &str, number: usize, region: &Region, stats: Stats) {
        if self.file != file {
            file.clone_into(&mut self.file);
            self.grouping.start_file();
        }
        let (shader, language) = (self.grouping.shader_of(region), region.language);
        let (name, hash) = match self.shaders.get(&(shader, false)) {
            Some(nir) if language == Language::Tgsi => (nir.name.clone(), nir.hash),
            _ => (region.name.clone(), region.hash),
        };
        let (key, last) = ((shader, language == Language::Tgsi), DumpLabel::new(number, region));
        let mut sizes = self.shaders.remove(&key).map(|series| series.sizes).unwrap_or_default();
        sizes.0.push((last.clone(), stats.instructions));
        self.shaders
            .insert(key, Series { file: file.into(), language, name, hash, last, stats, sizes });
    }

    /// In the order of their first dumps.
    pub fn shaders(&self) -> impl ExactSizeIterator<Item = &Series> + Clone {
        self.shaders.values()
    }
}
