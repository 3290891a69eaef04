//! Reads, analyses, transforms and runs NIR and TGSI.
