//! Tree-sitter grammars for NIR and TGSI.
