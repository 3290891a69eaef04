//! Which dumps belong to one shader. Few edits change that, so it is kept across the others.

use super::File;
use nir_debug::Grouping;
use nir_ir::diagnostic::Span;
use nir_text::log::Region;

/// What the grouping depends on, as far as an edit of one span can change it.
#[derive(PartialEq)]
pub(super) struct Clues {
    dump_count: usize,
    /// Regions less their places.
    nearby: Vec<Region>,
}

impl File {
    /// For each dump, a number from 1 that the other dumps of its shader have too.
    pub fn shader_numbers(&self) -> &[usize] {
        self.shader_numbers.get_or_init(|| {
            let mut grouping = Grouping::default();
            self.regions().map(|region| grouping.shader_of(region)).collect()
        })
    }

    /// `None` if there is no grouping to keep.
    pub(super) fn grouping_clues(&self, span: Span) -> Option<Clues> {
        self.shader_numbers.get()?;
        let dumps = self.document.dumps();
        let first = dumps.partition_point(|dump| dump.region.span.end < span.start);
        let end = dumps.partition_point(|dump| dump.region.span.start <= span.end);
        let nearby = dumps[first.saturating_sub(1)..dumps.len().min(end + 1)]
            .iter()
            .map(|dump| Region { span: 0..0, line: 0, ..dump.region.clone() });
        Some(Clues { dump_count: dumps.len(), nearby: nearby.collect() })
    }
}
