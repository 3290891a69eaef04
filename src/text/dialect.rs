//! The forms in which Mesa has printed NIR, as far as printing and formatting depend on them.

use nir_ir::{FloatControls, Provenance, Release};

/// Before it, dumps have `vec4 32 ssa_7`, tabs and `/* */` comments.
const NEW_LAYOUT: Release = Release(23, 2);

/// Before it, dumps have registers and modifiers, which the IR does not keep as written.
const OLDEST_PRINTED: Release = Release(23, 3);

/// The syntax of one release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect(Release);

impl Dialect {
    /// The one that a dump is written in.
    pub fn of(provenance: &Provenance) -> Self {
        Self(provenance.syntax())
    }

    /// The one to print it in: its own, or else that of the release whose rules old dumps get.
    pub fn printed(provenance: &Provenance) -> Self {
        Some(Self::of(provenance))
            .filter(|own| own.is_printed())
            .unwrap_or(Self(Release::REFERENCE))
    }

    pub fn release(self) -> Release {
        self.0
    }

    pub fn has_old_layout(self) -> bool {
        self.0 < NEW_LAYOUT
    }

    pub(crate) fn is_printed(self) -> bool {
        self.0 >= OLDEST_PRINTED
    }

    /// `@load_frag_coord () ()`.
    pub(crate) fn has_empty_groups(self) -> bool {
        self.0 < Release(24, 1)
    }

    /// `div loop {`.
    pub(crate) fn marks_loops(self) -> bool {
        self.0 >= Release(24, 2)
    }

    /// `interp_mode=INTERP_MODE_SMOOTH` in place of `interp_mode=1`.
    pub(crate) fn names_interpolation(self) -> bool {
        self.0 >= Release(24, 3)
    }

    /// The name of an 8-bit def lines up with the others.
    pub(crate) fn aligns_bytes(self) -> bool {
        self.0 >= Release(24, 3)
    }

    /// `// preds: b0 b5`, with no space after the last.
    pub(crate) fn trims_edges(self) -> bool {
        self.0 >= Release(25, 0)
    }

    /// `decl_function f (32x4 tint)` in place of `decl_function f (1 params)`.
    pub(crate) fn has_signatures(self) -> bool {
        self.0 >= Release(25, 0)
    }

    /// A header field says that the values have marks.
    pub(crate) fn announces_marks(self) -> bool {
        self.0 < Release(25, 1)
    }

    /// `1.000000e+07`.
    pub(crate) fn has_exponents(self) -> bool {
        self.0 >= Release(25, 1)
    }

    pub(crate) fn sorts_phi_srcs(self) -> bool {
        self.0 >= Release(25, 1)
    }

    /// `(shader_in mediump vec2)`.
    pub(crate) fn has_deref_precisions(self) -> bool {
        self.0 >= Release(25, 2)
    }

    /// A texture instruction ends in `2D`.
    pub(crate) fn has_texture_dims(self) -> bool {
        self.0 >= Release(26, 0)
    }

    /// `fadd %1, %2 // exact` in place of `fadd! %1, %2`.
    pub(crate) fn comments_on_float_controls(self) -> bool {
        self.0 >= Release(26, 1)
    }
}

/// The float controls that a comment starts with, and the words that a person added.
pub(crate) fn float_controls(comment: &str) -> Option<(FloatControls, &str)> {
    const SEPARATORS: [char; 4] = [',', ':', ' ', '/'];
    let controls = FloatControls::parse(comment).filter(|controls| !controls.is_empty())?;
    let is_control = |word: &&str| {
        let word = word.trim_end_matches(SEPARATORS);
        matches!(word, "" | "sz" | "inf" | "nan") || FloatControls::parse(word).is_some()
    };
    let length: usize =
        comment.split_inclusive(SEPARATORS).take_while(is_control).map(str::len).sum();
    Some((controls, &comment[length..]))
}
