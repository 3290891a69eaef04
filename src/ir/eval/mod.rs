//! The arithmetic of ALU opcodes, shared by constant folding and the interpreter.
