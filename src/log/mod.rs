//! Finding dumps in raw text.
