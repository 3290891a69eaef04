//! The forms in which Mesa has printed NIR.

/// The syntax of a span of releases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Era {
    /// 18.0 and 18.1: `ssa_N`, and variable chains in place of deref instructions.
    A,
    /// 18.2 to 21.3: raw indices, explained in comments.
    B,
    /// 22.0 to 23.1: named indices.
    C,
    /// 23.2: `%N` and `@intrinsic`, still with old registers and modifiers.
    D,
    /// 23.3 on.
    #[default]
    E,
}

impl Era {
    /// Whether it has `ssa_N`, tabs and `/* */` comments.
    pub fn is_old(self) -> bool {
        self < Self::D
    }
}

/// Whether a comment is the one in which 26.1 gives an instruction's float controls.
pub(super) fn is_float_control(comment: &str) -> bool {
    nir_ir::FloatControls::parse(comment).is_some()
}
