//! The debugger's questions: what changed, which pass broke it, and what each lane holds.
//!
//! Every answer is plain data that serializes to JSON and displays as text.

mod arguments;
mod bisect;
mod diff;
mod equiv;
mod export;
mod graph;
mod history;
mod lanes;
mod log;
mod reduce;
mod shaders;
mod slice;
mod stats;

pub use arguments::equiv_by_layout;
pub use bisect::{Bisection, Covered, Culprit, Request, StepVerdict, Unchecked, bisect};
pub use diff::{Change, Diff, LogDiff, RuleUse, Side, diff, diff_dumps, diff_logs};
pub use equiv::{Difference, Finding, Lapse, Parting, equiv};
pub use export::{Export, ExportForm, Omission, TestedPass, export};
pub use graph::{Graph, Node, TooLarge};
pub use history::{Event, History, Moment, counterpart_line, history};
pub use lanes::{
    Execution, LaneValues, MAX_EXECUTIONS, false_uniforms, is_marked_uniform, lane_values,
    mark_problems,
};
pub use log::{DumpLabel, Grouping, Log, LogDump, ReadDump, Store, Unreadable};
pub use reduce::{Irreducible, Progress, Reduction, Shrinkage, reduce, reduce_pair};
pub use slice::slice;
pub use stats::{
    Affected, Census, Comparison, LiveValue, Metric, Opening, Peak, Program, Series, SizeChart,
    Stats, Sums, compare, instruction_count, size_change,
};
