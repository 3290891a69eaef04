//! From text to IR.
