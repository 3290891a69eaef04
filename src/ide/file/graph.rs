//! The control-flow graph of the function at the cursor.

use nir_debug::Graph;

use super::{Dump, Preview};
use crate::{Refusal, counted};

impl Dump<'_> {
    /// The function around `offset`, or else the entry point.
    pub(super) fn function_near(&self, offset: usize) -> Option<usize> {
        let around = match self.nir().map(|nir| &nir.reading().map) {
            Some(map) => map.function_at(map.origin_at(offset)),
            None => self.value_at(offset).ok().map(|(function, _)| function),
        };
        around.or(self.readable().ok()?.shader().entry_index())
    }

    fn graph(&self, offset: usize) -> Result<(Graph, String), Refusal> {
        let nir = self.readable()?;
        let (function, body) = self
            .function_near(offset)
            .and_then(|index| Some((index, nir.shader().functions[index].body.as_ref()?)))
            .ok_or_else(|| Refusal::new("The shader has no function."))?;
        let graph = Graph::new(body, nir.divergence().function(function), |origin| {
            Some(self.source_line(origin)? as usize + 1)
        });
        // The end block holds no code, and no other count includes it.
        let summary = counted(graph.blocks.len().saturating_sub(1), "block");
        Ok((graph, summary))
    }

    pub(super) fn graph_as_svg(&self, offset: usize) -> Result<Preview, Refusal> {
        let (graph, summary) = self.graph(offset)?;
        let lines =
            graph.blocks.iter().filter_map(|node| Some((node.line? as u32 - 1, node.block)));
        let text = graph.svg().map_err(Refusal::new)?;
        Ok(Preview { text, summary, line_map: lines.collect(), ..Preview::default() })
    }

    pub(super) fn graph_as_dot(&self, offset: usize) -> Result<Preview, Refusal> {
        let (graph, summary) = self.graph(offset)?;
        Ok(Preview { text: graph.dot(), summary, ..Preview::default() })
    }
}
