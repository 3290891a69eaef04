//! Tree-sitter grammars for Mesa's shader IRs, NIR and TGSI.
//!
//! ```
//! let mut parser = tree_sitter::Parser::new();
//! parser.set_language(&tree_sitter_nir::LANGUAGE_NIR.into()).unwrap();
//! let tree = parser.parse("32    %2 = fadd %0.x, %1\n", None).unwrap();
//! assert_eq!(tree.root_node().child(0).unwrap().kind(), "instruction");
//! ```

use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_nir() -> *const ();
    fn tree_sitter_tgsi() -> *const ();
}

/// The grammar of NIR, as Mesa 18.0 and later print it.
// SAFETY: the function is the one that the tree-sitter CLI generated.
pub const LANGUAGE_NIR: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_nir) };

/// The query that colours NIR.
pub const HIGHLIGHTS_QUERY_NIR: &str = include_str!("../../nir/queries/highlights.scm");

/// The grammar of TGSI, as `tgsi_dump` prints it and `tgsi_text` accepts it.
// SAFETY: the function is the one that the tree-sitter CLI generated.
pub const LANGUAGE_TGSI: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_tgsi) };

/// The query that colours TGSI.
pub const HIGHLIGHTS_QUERY_TGSI: &str = include_str!("../../tgsi/queries/highlights.scm");
