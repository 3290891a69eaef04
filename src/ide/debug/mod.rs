//! The debugger's questions.
