//! What the user's own Mesa checkout says.

use crate::Markdown;

/// An opcode's definition there, for a hover.
pub fn source_text(place: &str, signature: &str, documentation: &str) -> Markdown {
    let mut text = Markdown::new();
    text.text("In your checkout, at ").code(place).text(":").code_block("text", signature);
    for paragraph in documentation.replace("``", "`").split("\n\n") {
        text.paragraph().prose(paragraph);
    }
    text
}
