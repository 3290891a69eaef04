//! Editor features for TGSI.
