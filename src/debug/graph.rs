//! The control-flow graph as a picture, with divergent branches and loops in colour.

use std::fmt::Write;

use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::geometry::Point;
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use serde::Serialize;

use nir_analysis::divergence::{BodyDivergence, Level};
use nir_ir::diagnostic::counted;
use nir_ir::{BlockId, Body, CfNode, Cfg, Origin, Parent};

/// The layout has a node wherever an edge meets a row, and its time grows fast with their number.
/// So a graph's size counts each edge once for each block that it passes.
const MAX_SVG_SIZE: usize = 2_000;

/// Up to this size, the layout also looks for the order with the fewest crossings.
const MAX_UNTANGLED_SIZE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the graph's edges span {0} blocks in all, and the limit for SVG is {MAX_SVG_SIZE}; DOT has no limit"
)]
/// The graph's edges span this many blocks in all, which is too many to lay out.
pub struct TooLarge(pub usize);

/// One block of a [`Graph`].
#[derive(Clone, Debug, Serialize)]
pub struct Node {
    /// The 3 of `b3`, and its index among the blocks.
    pub block: u32,
    /// In the file, from 1.
    pub line: Option<usize>,
    pub instructions: usize,
    /// The `if` that follows it: `if %7`, and whether lanes can part there.
    pub branch: Option<(String, Level)>,
    /// If it starts a loop, whether lanes can leave that at different times.
    pub loop_exit: Option<Level>,
    pub successors: Vec<u32>,
}

/// The blocks of one function.
#[derive(Clone, Debug, Serialize)]
pub struct Graph {
    pub blocks: Vec<Node>,
}

impl Node {
    /// Made of numbers and fixed words only, so no text of the shader needs escaping.
    fn label(&self) -> Vec<String> {
        let mut lines = vec![format!("b{}", self.block)];
        lines.extend(self.loop_exit.map(|level| format!("{level} loop")));
        lines.extend((self.instructions > 0).then(|| counted(self.instructions, "instruction")));
        lines.extend(self.branch.as_ref().map(|(condition, level)| format!("{level} {condition}")));
        lines
    }

    fn level(&self) -> Option<Level> {
        self.branch.as_ref().map(|(_, level)| *level).max(self.loop_exit)
    }

    fn fill(&self) -> u32 {
        match self.level() {
            Some(Level::Divergent) => 0xffc9b3,
            Some(Level::Unknown) => 0xfff0b3,
            Some(Level::Uniform) => 0xcfe5ff,
            None => 0xffffff,
        }
    }

    /// Each successor with its label, and whether the edge goes back.
    fn edges(&self) -> impl Iterator<Item = (u32, &'static str, bool)> {
        let labels = if self.branch.is_some() { ["then", "else"] } else { ["", ""] };
        self.successors.iter().zip(labels).map(|(&to, label)| (to, label, to <= self.block))
    }
}

impl Graph {
    /// `line` gives an origin's line in the file.
    pub fn new(
        body: &Body,
        divergence: &BodyDivergence,
        line: impl Fn(Origin) -> Option<usize>,
    ) -> Self {
        let cfg = Cfg::new(body);
        let node = |&block: &BlockId| Node {
            block: cfg.number(block),
            line: line(body[block].origin),
            instructions: body.instrs_in(block).count(),
            branch: match body[block].next() {
                Some(CfNode::If(id)) if body.jump(block).is_none() => {
                    let number = body[body[id].condition()].def.map_or(0, |def| def.number);
                    Some((format!("if %{number}"), divergence.branch(body, id)))
                }
                _ => None,
            },
            loop_exit: match body[block].parent() {
                Parent::Loop(id) if body[id].header() == block => {
                    Some(divergence.loop_exit(body, id))
                }
                _ => None,
            },
            successors: cfg
                .succs(block)
                .iter()
                .map(|&to| cfg.number(to))
                .filter(|&to| to != u32::MAX)
                .collect(),
        };
        Self { blocks: cfg.blocks().iter().map(node).collect() }
    }

    /// The graph in Graphviz's language.
    pub fn dot(&self) -> String {
        let mut text =
            "digraph cfg {\n  node [shape=box, style=filled, fontname=monospace];\n".to_owned();
        for node in &self.blocks {
            let (name, label, fill) = (node.block, node.label().join("\\n"), node.fill());
            let tooltip =
                node.line.map(|line| format!(", tooltip=\"line {line}\"")).unwrap_or_default();
            _ = writeln!(
                text,
                "  b{name} [label=\"{label}\", fillcolor=\"#{fill:06x}\"{tooltip}];"
            );
            for (to, label, goes_back) in node.edges() {
                let style = if goes_back { "dashed" } else { "solid" };
                _ = writeln!(text, "  b{name} -> b{to} [label=\"{label}\", style={style}];");
            }
        }
        text + "}\n"
    }

    /// Each block is a `<g>` with `data-block` and, if it has them, `data-line` and `data-level`.
    pub fn svg(&self) -> Result<String, TooLarge> {
        let spans = self
            .blocks
            .iter()
            .flat_map(|node| node.edges().map(|(to, ..)| to.abs_diff(node.block) as usize));
        let size = spans.sum();
        if size > MAX_SVG_SIZE {
            return Err(TooLarge(size));
        }
        let mut graph = VisualGraph::new(Orientation::TopToBottom);
        graph.dag.set_validate(false);
        let handles: Vec<_> =
            self.blocks.iter().map(|node| graph.add_node(element(node))).collect();
        for (node, &from) in self.blocks.iter().zip(&handles) {
            for (to, label, goes_back) in node.edges() {
                let line_style =
                    if goes_back { LineStyleKind::Dashed } else { LineStyleKind::Normal };
                let arrow = Arrow { line_style, ..Arrow::simple(label) };
                graph.add_edge(arrow, from, handles[to as usize]);
            }
        }
        let mut writer = SVGWriter::new();
        graph.do_it(false, size > MAX_UNTANGLED_SIZE, false, &mut writer);
        // A label lies over its block, and must not catch the click.
        Ok(writer.finalize().replace("<text ", "<text pointer-events=\"none\" "))
    }
}

fn element(node: &Node) -> Element {
    let lines = node.label();
    let widest = lines.iter().map(String::len).max().unwrap_or(0);
    let size = Point::new(8.0 * widest as f64 + 24.0, 15.0 * lines.len() as f64 + 18.0);
    let look =
        StyleAttr::new(Color::fast("black"), 1, Some(Color::new(node.fill() << 8 | 0xff)), 4, 14);
    let line = node.line.map(|line| format!(" data-line=\"{line}\"")).unwrap_or_default();
    let level = node.level().map(|level| format!(" data-level=\"{level}\"")).unwrap_or_default();
    let properties = format!("id=\"b{0}\" data-block=\"{0}\"{line}{level}", node.block);
    let shape = ShapeKind::new_box(&lines.join("\n"));
    Element::create_with_properties(shape, look, Orientation::LeftToRight, size, properties)
}
