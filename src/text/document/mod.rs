//! A text that is being edited.
