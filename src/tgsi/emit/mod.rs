//! From NIR to TGSI.
