//! The sizes past which input is refused. In a log, the other dumps still work.

/// Nesting of control flow, types or initializers.
pub const NESTING: usize = 2_000;

/// Bytes in one line.
pub const LINE_BYTES: usize = 4 << 20;

/// Lines in one shader.
pub const SHADER_LINES: usize = 2_000_000;

/// Elements in one register array or TGSI range.
pub const ARRAY_ELEMENTS: u32 = 1 << 20;

/// Steps of one run of the interpreter, unless the user allows more.
pub const RUN_STEPS: u64 = 10_000_000;

/// Array elements that one pass may spell out one by one.
pub const EXPANDED_ELEMENTS: u64 = 1 << 17;

/// Dumps of a log that an editor's requests about the whole text are answered from.
pub const COVERED_DUMPS: usize = 256;

/// Bytes in those dumps, if they are more than four.
pub const COVERED_BYTES: usize = 2 << 20;
