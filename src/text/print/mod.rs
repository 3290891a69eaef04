//! From IR to text.
