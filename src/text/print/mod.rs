//! From IR to text, in the syntax of the shader's release.

mod body;
mod constant;
mod declaration;
mod deref;
mod index;
mod instr;
mod modifiers;
mod names;
mod style;
mod tex;

pub use index::index;
pub(crate) use style::{Model, Style, has_marked_def};

use super::layout::INDENT;
use nir_ir::{BlockId, CfEvent, InstrId, Origin, Shader, VarId};

/// What a printed line stands for. It is the same before and after a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Stage,
    HeaderField(Origin),
    /// Any line of a struct.
    Struct,
    Variable(VarId),
    /// The `decl_function` with this index.
    Function(usize),
    /// A line of the body of the function with this index.
    Body(usize, BodyItem),
    Blank,
    /// A line that is kept from an earlier text and is no part of the IR, such as a comment.
    Aside(Origin),
}

/// What a line of a body stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BodyItem {
    Open,
    Preamble,
    /// A block's header, or a line of control flow.
    Cf(CfEvent),
    Instr(InstrId),
    Successors(BlockId),
    Close,
}

/// A printed line, without its line break.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub item: Item,
    pub origin: Origin,
    /// How deep it is nested.
    pub depth: usize,
    pub text: String,
}

impl Line {
    fn new(item: Item, origin: Origin, depth: usize, mut text: String) -> Self {
        text.insert_str(0, &INDENT.repeat(depth));
        Self { item, origin, depth, text }
    }

    pub(crate) fn blank() -> Self {
        Self::new(Item::Blank, Origin::NONE, 0, String::new())
    }
}

/// The whole dump.
pub fn shader(shader: &Shader) -> String {
    join(&lines(shader))
}

/// The whole dump, line by line. If any def has a mark all get one, and `div?` is for those that
/// have none.
pub fn lines(shader: &Shader) -> Vec<Line> {
    styled(shader, &Style::of(shader))
}

pub(crate) fn styled(shader: &Shader, style: &Style) -> Vec<Line> {
    let mut lines = Vec::new();
    declaration::header(shader, style.dialect, &mut lines);
    lines.extend(shader.structs.iter().flat_map(declaration::struct_lines));
    for &id in &shader.globals {
        lines.push(declaration::variable_line(shader, id, 0));
    }
    for (index, function) in shader.functions.iter().enumerate() {
        let text = declaration::function(function, style.dialect);
        lines.push(Line::new(Item::Function(index), function.origin, 0, text));
        if let Some(body) = &function.body {
            lines.push(Line::blank());
            body::print(shader, index, body, style, &mut lines);
            lines.push(Line::blank());
        }
    }
    lines
}

/// The lines as one text.
pub fn join(lines: &[Line]) -> String {
    lines.iter().flat_map(|line| [&line.text, "\n"]).collect()
}
