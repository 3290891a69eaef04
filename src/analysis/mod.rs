//! Facts about a shader, in side tables.

pub mod loops;
