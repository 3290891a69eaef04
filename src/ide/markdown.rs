//! Markdown in which a shader's names stay text.

use std::borrow::Cow;
use std::fmt::{self, Display};

use nir_ir::Origin;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// A text under construction. Every method escapes its argument, so any of them may hold users' text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Markdown {
    text: String,
    /// Only the server knows the address of a line, so links are completed when rendered.
    links: Vec<Link>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Link {
    label: std::ops::Range<usize>,
    line: u32,
}

/// Most texts are shorter, and then never have to grow.
const USUAL_BYTES: usize = 512;

impl Markdown {
    pub(crate) fn new() -> Self {
        Self { text: String::with_capacity(USUAL_BYTES), links: Vec::new() }
    }

    pub(crate) fn of_prose(text: &str) -> Self {
        std::mem::take(Self::new().prose(text))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Plain words.
    pub(crate) fn text(&mut self, text: impl Display) -> &mut Self {
        self.escape(&text.to_string())
    }

    fn escape(&mut self, text: &str) -> &mut Self {
        let text = on_one_line(text);
        let mut done = 0;
        for (at, byte) in text.bytes().enumerate() {
            let is_special = match byte {
                b'\\' | b'`' | b'*' | b'_' | b'[' | b']' | b'<' | b'>' => true,
                b'&' | b'|' | b'~' | b'#' | b'$' | b'@' => true,
                // Some editors show the backslash, so a colon gets one only where it could make a link.
                b':' => text[at..].starts_with(":/"),
                _ => false,
            };
            if is_special {
                self.raw(&text[done..at]).raw("\\");
                done = at;
            }
        }
        self.raw(&text[done..])
    }

    /// A sentence in which backticks enclose code, as in diagnostics and opcode descriptions.
    pub(crate) fn prose(&mut self, text: impl Display) -> &mut Self {
        for (index, part) in text.to_string().split('`').enumerate() {
            _ = if index % 2 == 0 { self.escape(part) } else { self.enclose(part) };
        }
        self
    }

    pub(crate) fn bold(&mut self, text: impl Display) -> &mut Self {
        self.raw("**").text(text).raw("**")
    }

    /// Code within a line.
    pub(crate) fn code(&mut self, code: impl Display) -> &mut Self {
        self.enclose(&code.to_string())
    }

    fn enclose(&mut self, code: &str) -> &mut Self {
        let code = on_one_line(code);
        if code.is_empty() {
            return self;
        }
        if !code.contains('`') {
            return self.raw("`").raw(&code).raw("`");
        }
        let fence = fence(&code, 1);
        self.raw(&fence).raw(" ").raw(&code).raw(" ").raw(&fence)
    }

    /// Code within a line, which leads to a line of the same dump.
    pub(crate) fn link(&mut self, code: impl Display, to: Origin) -> &mut Self {
        let start = self.text.len();
        self.code(code);
        self.links.extend(to.line().map(|line| Link { label: start..self.text.len(), line }));
        self
    }

    /// Lines of code, as a paragraph. `language` is `mesa-nir`, `mesa-tgsi`, `toml` or `text`.
    pub(crate) fn code_block(&mut self, language: &'static str, code: impl Display) -> &mut Self {
        let code = code.to_string();
        let fence = fence(&code, 3);
        self.paragraph().raw(&fence).raw(language).raw("\n");
        for line in code.lines() {
            self.raw(&on_one_line(line)).raw("\n");
        }
        self.raw(&fence).paragraph()
    }

    /// A table, as a paragraph. Its cells are [`prose`](Self::prose).
    pub(crate) fn table<Row: IntoIterator<Item: Display>>(
        &mut self,
        header: &[&str],
        rows: impl IntoIterator<Item = Row>,
    ) -> &mut Self {
        self.paragraph().row(header).raw(&"|---".repeat(header.len())).raw("|\n");
        for row in rows {
            self.row(row);
        }
        self.paragraph()
    }

    fn row(&mut self, cells: impl IntoIterator<Item: Display>) -> &mut Self {
        for cell in cells {
            // In a table, a bar ends the cell even within code.
            let cell = Self::new().prose(cell).text.replace("\\|", "|").replace('|', "\\|");
            self.raw("| ").raw(&cell).raw(" ");
        }
        self.raw("|\n")
    }

    /// Starts an item of a list. A [`paragraph`](Self::paragraph) ends the list.
    pub(crate) fn item(&mut self) -> &mut Self {
        self.end_lines(1).raw("- ")
    }

    /// Ends the paragraph, if there is one.
    pub(crate) fn paragraph(&mut self) -> &mut Self {
        self.end_lines(2)
    }

    /// Appends `other` below a horizontal rule. The rule is left out if either side is empty.
    pub(crate) fn section(&mut self, other: &Self) -> &mut Self {
        if !self.is_empty() && !other.is_empty() {
            self.paragraph().raw("---").paragraph();
        }
        self.append(other)
    }

    pub(crate) fn append(&mut self, other: &Self) -> &mut Self {
        let shift = self.text.len();
        let shifted = |link: &Link| Link {
            label: link.label.start + shift..link.label.end + shift,
            line: link.line,
        };
        self.links.extend(other.links.iter().map(shifted));
        self.raw(&other.text)
    }

    /// The text, with links to the addresses that `address_of_line` gives for lines of the dump.
    pub fn render(&self, address_of_line: impl Fn(u32) -> String) -> String {
        let (mut rendered, mut done) = (String::with_capacity(2 * self.text.len()), 0);
        for Link { label, line } in &self.links {
            let (before, text) = (&self.text[done..label.start], &self.text[label.clone()]);
            let mut address = address_of_line(*line);
            if address.contains(['(', ')']) {
                address = address.replace('(', "%28").replace(')', "%29");
            }
            rendered.extend([before, "[", text, "](", &address, ")"]);
            done = label.end;
        }
        rendered + self.text[done..].trim_end()
    }

    /// The text without its markup, for an editor that cannot show that.
    pub fn plain(&self) -> String {
        let mut plain = String::new();
        for event in Parser::new_ext(&self.text, Options::ENABLE_TABLES) {
            plain += match &event {
                Event::Text(text) | Event::Code(text) => text,
                Event::Start(Tag::Item) => "- ",
                Event::End(TagEnd::TableCell) => "\t",
                Event::End(TagEnd::Paragraph) => "\n\n",
                Event::End(TagEnd::Strong) | Event::Start(_) | Event::Rule => "",
                _ => "\n",
            };
        }
        plain.replace("\t\n", "\n").trim_end().to_owned()
    }

    fn end_lines(&mut self, count: usize) -> &mut Self {
        let present = self.text.bytes().rev().take_while(|&byte| byte == b'\n').count();
        let missing = if self.is_empty() { 0 } else { count.saturating_sub(present) };
        self.text.extend(std::iter::repeat_n('\n', missing));
        self
    }

    fn raw(&mut self, markdown: &str) -> &mut Self {
        self.text.push_str(markdown);
        self
    }
}

/// The text without its links.
impl Display for Markdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text.trim_end())
    }
}

fn on_one_line(text: &str) -> Cow<'_, str> {
    match text.contains(char::is_control) {
        true => text.replace(char::is_control, " ").into(),
        false => text.into(),
    }
}

/// More backticks than `code` has in a row.
fn fence(code: &str, least: usize) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_leave_their_place() {
        let mut text = Markdown::new();
        text.text("[a](b)\n<i>").code("`x").code_block("text", "```\n\x1b[0m");
        assert_eq!(text.to_string(), "\\[a\\](b) \\<i\\>`` `x ``\n\n````text\n```\n [0m\n````");
    }

    #[test]
    fn plain_text_has_no_markup_and_no_escapes() {
        let mut text = Markdown::new();
        text.bold("a_b")
            .text(" <c>")
            .code("%1")
            .item()
            .text("d")
            .table(&["e", "f"], [["`g`", "h"]]);
        assert_eq!(text.plain(), "a_b <c>%1\n\n- d\n\ne\tf\ng\th");
    }

    #[test]
    fn an_address_is_no_link() {
        assert_eq!(Markdown::of_prose("see: a://b").to_string(), "see: a\\://b");
    }

    #[test]
    fn a_bar_stays_in_its_cell() {
        let mut text = Markdown::new();
        text.table(&["a"], [["`x|y` or x|y"]]);
        assert_eq!(text.to_string(), "| a |\n|---|\n| `x\\|y` or x\\|y |");
    }

    #[test]
    fn links_survive_appending() {
        let mut text = Markdown::new();
        text.text("a").section(Markdown::new().link("%1", Origin::at_line(7)));
        assert_eq!(
            text.render(|line| format!("file:///f#L{line}")),
            "a\n\n---\n\n[`%1`](file:///f#L7)"
        );
    }
}
