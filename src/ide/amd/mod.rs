//! What AMD's argument lowering makes of an intrinsic.
